"""Every run goes through here, so that it takes its turn on its target and is written to history."""

import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from datetime import UTC, datetime
from typing import Self

from tui_transform.engine.core.cancellation import Cancellation, Listener
from tui_transform.engine.core.commands import Trait
from tui_transform.engine.core.errors import Cancelled, ErrorKind, TransformError
from tui_transform.engine.core.events import (
    Emit,
    Event,
    Message,
    NodeFinished,
    NodeResult,
    RunFinished,
    RunStarted,
    Status,
)
from tui_transform.engine.core.reports.run_records import Outcome, RunRecord, Step
from tui_transform.engine.core.request import RunRequest
from tui_transform.engine.history.critical_path import critical_path
from tui_transform.engine.history.git_head import read_head
from tui_transform.engine.history.journal import JournalWriter
from tui_transform.engine.history.state_paths import make_private
from tui_transform.engine.history.store import History, count_statuses
from tui_transform.engine.history.stored_flags import stored_inputs
from tui_transform.engine.history.turns import Destination, change_of, wait_for_turn
from tui_transform.engine.history.wakeup_pipe import WakeupPipe
from tui_transform.engine.project.project import Project, find_project_root
from tui_transform.engine.project.secrets import secret_vars
from tui_transform.engine.run.open_project import OpenProject

_RAN_TO_ITS_END = (Status.SUCCESS, Status.PASS, Status.WARN, Status.FAIL)


def run_recorded(
    open_project: OpenProject, request: RunRequest, emit: Emit, cancellation: Cancellation
) -> RunFinished:
    """`OpenProject.run`, recorded, once any earlier run on the target is over. It never raises."""
    with Recording(open_project, Step(open_project.options, request), emit, cancellation) as recording:
        return recording.run()


class Recording:
    """A run that is in history from the moment that this is made, and live until its `with` block ends."""

    def __init__(
        self,
        open_project: OpenProject,
        step: Step,
        emit: Emit,
        cancellation: Cancellation,
        destination: Destination | None = None,
    ) -> None:
        """`destination` is that of a job's earlier steps."""
        self._open_project = open_project
        self._step = step
        self._emit = emit
        self._cancellation = cancellation
        self._results: list[NodeResult] = []
        self._cleanup = ExitStack()
        self._project = self._read_project()
        self.destination = destination or (self._project.destination if self._project else None)
        self.failure: TransformError | None = None  # why it cannot be recorded; it can still run
        try:
            self._root = find_project_root(open_project.options.project_dir)
        except TransformError as error:
            self.failure = error  # the run itself will say so
            return
        self._history = History(self._root)
        self._record = self._new_record()
        self.id = self._record.id
        try:
            self._open()
        except (OSError, TransformError) as error:
            self._cleanup.close()
            self.failure = TransformError(self._warn_unrecorded(error), ErrorKind.RUNTIME)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def run(self, using_warehouse: Callable[[], AbstractContextManager[object]] = nullcontext) -> RunFinished:
        """`using_warehouse` is entered while the engine runs, and not while the run waits for its turn."""
        if self.failure:
            return self._perform(self._emit, {}, using_warehouse)
        began = time.monotonic()
        durations = {}
        try:
            self._take_turn()
        except Cancelled:
            self._forward(finished := RunFinished(2, time.monotonic() - began, cancelled=True))
        else:
            durations = self._history.durations(self._record.target or "")
            finished = self._perform(self._forward, durations, using_warehouse)
        self._conclude(self._record, finished, durations)
        return finished

    def _read_project(self) -> Project | None:
        try:
            return self._open_project.load_project()
        except TransformError:
            return None  # the run itself says why

    def _new_record(self) -> RunRecord:
        secrets = self._open_project.secrets
        now = datetime.now(UTC)
        secrets.add(secret_vars(self._step.request.macro_args))
        commit, branch = read_head(self._root)
        return RunRecord(
            id=f"{now:%Y%m%d-%H%M%S-%f}",
            started_at=now,
            pid=os.getpid(),
            target=self.destination["name"] if self.destination else None,
            git_commit=commit,
            git_branch=branch,
            **stored_inputs(self._step, secrets),
        )

    def _take_turn(self) -> None:
        """Models are read when the turn comes, so the settings and the commit must be of that moment too."""
        if wait_for_turn(self._history, self._record, self._lock, self._cancellation, self._forward):
            self._project = self._read_project()
            self._record.git_commit, self._record.git_branch = read_head(self._root)

    def _perform(
        self,
        emit: Emit,
        durations: dict[str, float],
        using_warehouse: Callable[[], AbstractContextManager[object]],
    ) -> RunFinished:
        open_project = self._open_project
        step = self._step
        if self._project and (problem := change_of(self.destination, self._project)):
            emit(finished := RunFinished(2, 0.0, [open_project.secrets.mask_struct(problem)]))
            return finished
        if step.arguments:
            from tui_transform.engine.history.step_process import run_as_process

            return run_as_process(
                step.arguments, step.options, open_project.environ, emit, self._cancellation
            )
        with using_warehouse():
            return open_project.run(step.request, emit, self._cancellation, durations, project=self._project)

    def _open(self) -> None:
        make_private(self._history.folder)
        self._history.runs_folder.mkdir(exist_ok=True)
        self._listen_for_cancel(WakeupPipe(self._history.pipe_path(self.id)))
        self._journal = JournalWriter(self._history.journal_path(self.id))
        self._cleanup.callback(self._journal.close)
        self._lock = self._cleanup.enter_context(self._history.lock_path(self._record.target).open("ab"))
        self._history.save(self._record)
        self._history.announce()

    def _listen_for_cancel(self, pipe: WakeupPipe) -> None:
        over = False

        def listen() -> None:
            pipe.wait()
            if not over:
                self._cancellation.cancel()

        def stop() -> None:
            nonlocal over
            over = True
            pipe.wake()
            listener.join()
            pipe.close()

        listener = Listener(target=listen, name="cancel", daemon=True)
        listener.start()
        self._cleanup.callback(stop)

    def _forward(self, event: Event) -> None:
        self._journal.append(event)
        if type(event) is NodeFinished:
            self._results.append(event.result)
        elif type(event) is RunStarted:
            self._record.invocation_id = event.invocation_id
        elif type(event) is RunFinished and self._journal.failure:
            self._warn_unrecorded(self._journal.failure)
        self._emit(event)

    def _conclude(self, record: RunRecord, finished: RunFinished, durations: dict[str, float]) -> None:
        record.outcome = _outcome(finished)
        record.elapsed = finished.elapsed
        record.counts = count_statuses(self._results)
        if self._results:
            record.critical_path = critical_path(self._results, self._open_project.manifest.nodes)
        with suppress(OSError):  # on a full disk, the journal's failure has been reported
            self._history.prune()
            self._history.save(record)
            if record.target and (measured := self._measured_durations()):
                nodes = self._open_project.manifest.nodes
                still_known = {key: seconds for key, seconds in durations.items() if key in nodes}
                self._history.save_durations(record.target, still_known | measured)

    def _measured_durations(self) -> dict[str, float]:
        request = self._step.request
        if not request.command.has(Trait.HOOKS) or request.empty or request.sample:
            return {}
        whole = (result for result in self._results if result.status in _RAN_TO_ITS_END)
        return {result.unique_id: round(result.execution_time, 3) for result in whole}

    def _warn_unrecorded(self, error: OSError | TransformError) -> str:
        reason = error.strerror if isinstance(error, OSError) else error.message
        text = f"History cannot be written to {self._history.folder}: {reason}"
        self._emit(Message("warn", text))
        return text


def _outcome(finished: RunFinished) -> Outcome:
    if finished.cancelled:
        return Outcome.CANCELLED
    return Outcome.FAILED if finished.exit_code else Outcome.SUCCEEDED
