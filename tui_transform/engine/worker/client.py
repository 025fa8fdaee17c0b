"""The way to the project's background worker, and to the runs that any process records.

Only `query`, `look` and the `start_` methods start the worker. They block, so call them from a thread, and
raise `TransformError`. `watch` reads local files. All methods are safe on any thread.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from msgspec.structs import replace

from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.errors import Cancelled, ErrorKind, TransformError
from tui_transform.engine.core.events import Emit, ignore
from tui_transform.engine.core.reports.run_records import RunUpdate
from tui_transform.engine.core.request import ProjectOptions, RunRequest
from tui_transform.engine.history.follow import Watch
from tui_transform.engine.history.retry import RetryPlan
from tui_transform.engine.history.store import History
from tui_transform.engine.worker.launch import connect, log_path
from tui_transform.engine.worker.protocol import Ask, Look, Reply, Request, StartJob, StartRetry, StartRun

if TYPE_CHECKING:
    from tui_transform.engine.core.reports.queries import Answer, Query


class WorkerClient:
    def __init__(self, root: Path) -> None:
        """`root` is the folder that holds dbt_project.yml. Making a client touches nothing."""
        self._root = root.resolve()
        self._history = History(root)
        self._watches: list[Watch] = []
        self._keep_alive: Connection | None = None  # held open, it keeps the worker and its login
        self._lock = threading.Lock()

    def watch(self, on_update: Callable[[RunUpdate], None]) -> None:
        """Report every live run from its start, and every later one, until `close`.

        That includes runs of other screens, of `--detach` and of the plain command line. `on_update`
        is called on a thread of ours, at most every 50 ms for a run, and never while nothing happens.
        Runs on one target are reported one after another. Runs on different targets can overlap: tell
        them apart by `update.run.id` and `update.run.target`.
        """
        self._watches.append(Watch(self._history, on_update))

    def start_run(self, options: ProjectOptions, request: RunRequest) -> str:
        """Start a run that outlives this process, and return its id. Its events come through `watch`.

        If another run has the target, this one waits its turn.
        """
        return str(self._call(StartRun(options=self._rooted(options), request=request)))

    def start_planned_retry(self, plan: RetryPlan, answers: dict[str, str]) -> str:
        """Start what is left of a run, and then of its job. Returns the first run's id."""
        return str(self._call(StartRetry(options=plan.options, plan=plan, answers=answers)))

    def start_job(self, options: ProjectOptions, name: str, target: str | None = None) -> str:
        """Start a job and return its first run's id. Each step comes through `watch` as one run.

        It runs on `target` if that is given, else on the job's own, else on that of `options`.
        """
        return str(self._call(StartJob(options=self._rooted(options), name=name, target=target)))

    def query(
        self,
        options: ProjectOptions,
        query: "Query",
        cancellation: Cancellation | None = None,
        emit: Emit = ignore,
    ) -> "Answer":
        """Put a query to the warehouse, also during a run. `cancellation.cancel()` raises `Cancelled` here.

        `emit` gets the query's `Message` events on the calling thread, such as a notice to log in.
        """
        return cast("Answer", self._call(Ask(options=self._rooted(options), query=query), cancellation, emit))

    def look(
        self, options: ProjectOptions, work: Callable[..., Any], cancellation: Cancellation, emit: Emit
    ) -> Any:
        """As `Look` describes. `emit` gets every event."""
        return self._call(Look(options=self._rooted(options), work=work), cancellation, emit)

    def close(self) -> None:
        """Stop watching and let the worker go. Runs carry on."""
        while self._watches:
            self._watches.pop().close()
        with self._lock:
            if self._keep_alive:
                self._keep_alive.close()
            self._keep_alive = None

    def _rooted(self, options: ProjectOptions) -> ProjectOptions:
        return replace(options, project_dir=str(self._root))

    def _call(self, request: Request, cancellation: Cancellation | None = None, emit: Emit = ignore) -> Any:
        self._hold_worker()
        with connect(self._root) as connection:
            try:
                reply = _exchange(connection, request, cancellation or Cancellation(), emit)
            except (EOFError, OSError):
                hint = f"Try again. Its log is {log_path(self._root)}."
                raise TransformError(
                    "The background worker gave no answer.", ErrorKind.RUNTIME, hint=hint
                ) from None
        if reply.cancelled:
            raise Cancelled
        if reply.problem:
            raise reply.problem.as_error()
        return reply.value

    def _hold_worker(self) -> None:
        with self._lock:
            # The worker sends nothing on this connection, so it is readable only once the worker is gone.
            if self._keep_alive is None or self._keep_alive.poll():
                self._keep_alive = connect(self._root)


def _exchange(connection: Connection, request: Request, cancellation: Cancellation, emit: Emit) -> Reply:
    def interrupt() -> None:
        with suppress(OSError):
            connection.send(None)

    cancellation.check()
    connection.send(request)
    cancellation.enter(interrupt)
    try:
        while not isinstance(message := connection.recv(), Reply):
            emit(message)
        return message
    finally:
        cancellation.leave()
