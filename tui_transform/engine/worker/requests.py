"""The worker's side of one connection."""

import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.errors import Cancelled, TransformError, refusal
from tui_transform.engine.core.events import Event, Message, ignore
from tui_transform.engine.core.reports.run_records import JobPlanner, Step
from tui_transform.engine.history.recording import Recording
from tui_transform.engine.run.open_project import OpenProject
from tui_transform.engine.worker.open_projects import OpenProjects
from tui_transform.engine.worker.protocol import (
    GREETING,
    Ask,
    Environment,
    Look,
    Reply,
    Request,
    StartJob,
    StartRetry,
    StartRun,
)
from tui_transform.engine.worker.query_dispatch import answer


class RequestHandler:
    def __init__(self, accepted: socket.socket, open_projects: OpenProjects, plan_job: JobPlanner) -> None:
        self._socket = accepted
        self._open_projects = open_projects
        self._plan_job = plan_job
        self._connection = Connection(os.dup(accepted.fileno()))
        self._cancellation = Cancellation()
        self._sending = threading.Lock()
        # Closed before the client hears of the end, so that its next request finds the worker free.
        self._under_way = ExitStack()

    def handle(self) -> None:
        with self._socket, self._connection:
            self._send(GREETING)
            if request := self._receive():
                self._serve(request)

    def cancel(self) -> None:
        self._cancellation.cancel()
        self._stop_receiving()

    def _serve(self, request: Request) -> None:
        try:
            with self._under_way:
                self._under_way.enter_context(self._open_projects.entered(request.environment))
                match request:
                    case Ask():
                        self._reply(partial(self._answer, request))
                    case Look():
                        self._reply(partial(self._look, request))
                    case StartRun():
                        self._run([Step(request.options, request.request)], request.environment)
                    case StartJob():
                        _check_flag_variables(request.environment)
                        steps = self._plan_job(request.options, request.name, request.target)
                        self._run(steps, request.environment)
                    case StartRetry(plan=plan):
                        if plan.job:
                            _check_flag_variables(request.environment)
                        self._under_way.enter_context(plan.claimed())
                        self._run(plan.steps(request.answers, self._plan_job), request.environment)
        except Cancelled:
            self._send(Reply(cancelled=True))
        except TransformError as error:
            self._send(Reply(problem=error.problem()))

    def _reply(self, find: Callable[[], object]) -> None:
        listener = threading.Thread(target=self._cancel_on_request, name="cancel query")
        listener.start()
        try:
            found = find()
            self._under_way.close()
            self._send(Reply(found))
        finally:
            self._stop_receiving()
            listener.join()

    def _answer(self, ask: Ask) -> object:
        open_project = self._open_projects.get(ask.options, ask.environment)
        with self._loaded(open_project):
            return answer(open_project, ask.query, self._cancellation, self._send_message)

    def _look(self, look: Look) -> object:
        """In a project of its own, since a command writes into the nodes that a run is using."""
        open_project = OpenProject(look.options, look.environment.variables)
        with self._loaded(open_project):
            try:
                found = look.work(open_project, cancellation=self._cancellation, emit=self._send)
                return open_project.secrets.mask_struct(found)
            finally:
                open_project.release()

    @contextmanager
    def _loaded(self, open_project: OpenProject) -> Iterator[None]:
        with open_project.secrets.masking_errors():
            open_project.load()
            # A database in this process is confined as a whole.
            alone = bool(open_project.adapter.bounds) and open_project.locks_out_others
            with self._open_projects.using_warehouse(alone, self._cancellation, open_project.adapter):
                yield

    def _cancel_on_request(self) -> None:
        self._receive()
        self._cancellation.cancel()

    def _run(self, steps: list[Step], environment: Environment) -> None:
        destination = None
        for step in steps:
            open_project = self._open_projects.get(step.options, environment)
            with Recording(open_project, step, ignore, self._cancellation, destination) as recording:
                if recording.failure:  # nobody could watch or cancel it
                    raise recording.failure
                if step is steps[0]:
                    self._send(Reply(recording.id))
                if recording.run(self._open_projects.using_warehouse).exit_code or step is steps[-1]:
                    self._under_way.close()
                    return
            destination = recording.destination

    def _send_message(self, event: Event) -> None:
        if isinstance(event, Message):
            self._send(event)

    def _send(self, message: object) -> None:
        with self._sending, suppress(OSError):  # a run outlives its client
            self._connection.send(message)

    def _receive(self) -> Any:
        with suppress(EOFError, OSError):
            return self._connection.recv()

    def _stop_receiving(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RD)


def _check_flag_variables(environment: Environment) -> None:
    """A job's flags are read in this process, which keeps the variables of a request that is under way."""
    names = (name for name in {*os.environ, *environment.variables} if name.startswith("DBT_"))
    if differing := sorted(name for name in names if os.environ.get(name) != environment.variables.get(name)):
        message = f"The worker is busy with other values of {', '.join(differing)}."
        raise refusal(message, "Start the job when that work is over.")
