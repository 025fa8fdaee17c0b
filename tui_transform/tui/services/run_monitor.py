"""Following the runs on this target, whichever process started them."""

from collections.abc import Callable
from itertools import islice

from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.events import NodeFinished, Status
from tui_transform.engine.core.reports.run_records import Outcome, RunUpdate
from tui_transform.engine.core.text.phrases import count
from tui_transform.engine.workspace.runs import Runs
from tui_transform.engine.workspace.worker import Worker
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.model.board import Board
from tui_transform.tui.model.run_log import Outcomes, RunLog
from tui_transform.tui.model.status import State
from tui_transform.tui.services.background import Background

_RECALLED_RUNS = 20
_RECALLED_NODES = 5000


class RunMonitor:
    def __init__(self, board: Board, background: Background) -> None:
        self.board = board
        self.background = background
        self._worker: Worker | None = None
        self._ticking = False
        self._heard_of: set[str] = set()
        self._expected: str | None = None

    @property
    def worker(self) -> Worker:
        if self._worker is None:
            raise Unavailable("No project is open.")
        return self._worker

    @property
    def live_id(self) -> str | None:
        run = self.board.outcomes.run
        if run and run.live:
            return run.id
        return None if self._expected in self._heard_of else self._expected

    @property
    def busy(self) -> bool:
        """A run counts from the key press, which is a little before its first event."""
        return self.background.is_busy("start") or self.live_id is not None

    def expect(self, run_id: str) -> None:
        self._expected = run_id

    def close(self) -> None:
        if self._worker:
            self._worker.close()

    def attach(self, began_or_ended: Callable[[], None]) -> None:
        """Follow what is running, and show what ran last. The callback hears of runs on any target."""

        def heard(update: RunUpdate) -> None:
            if worker is self._worker:
                self._heard(update)
                if update.first or update.last:
                    began_or_ended()

        self.close()
        self.board.reset_baseline()
        catalog = self.board.catalog
        self._expected = None
        self._worker = worker = Worker(Runs(catalog.project.root))
        self.board.outcomes = Outcomes()
        try:
            worker.watch(lambda update: self.background.post(lambda: heard(update)))
        except (OSError, TransformError) as error:
            raise Unavailable(f"Runs cannot be followed: {error}") from None
        target = catalog.project.target_name
        self.background.start(
            "past runs", lambda: _recent_runs(worker.runs, target, self._test_name), self._show_past
        )

    def _test_name(self, unique_id: str) -> str | None:
        return self.board.catalog.test_label(unique_id)

    def _show_past(self, runs: list[RunLog]) -> None:
        live = self.board.outcomes.run
        outcomes = Outcomes()
        for run in [*runs, *filter(None, [live])]:
            outcomes.begin(run)
        self.board.outcomes = outcomes
        self.board.spread_trouble()
        if outcomes.run and outcomes.run.crashed:
            self.board.say("The last run crashed. R retries what it left.", "error")

    def _heard(self, update: RunUpdate) -> None:
        board = self.board
        record = update.run
        self._heard_of.add(record.id)
        if record.target not in (None, board.catalog.project.target_name):
            if update.first or update.last:
                news = record.outcome.value if update.last else "is running"
                board.say(f"On {record.target}: {record.title} {news}. T switches target.")
            return
        if update.first:
            board.outcomes.begin(RunLog(record.id, record.title, self._test_name))
            board.reset_baseline()
            board.notice = None
            self._tick()
        if (run := board.outcomes.run) and run.id == record.id:
            _apply(run, update)
            ended = (event.result for event in update.events if isinstance(event, NodeFinished))
            board.built += [result.unique_id for result in ended if result.status is Status.SUCCESS]
            board.spread_trouble()
            if update.last:
                board.say(*_verdict(run))

    def _tick(self) -> None:
        """Repaint the clock each second, and only while a run is live."""

        def tick() -> None:
            self._ticking = False
            self._tick()

        if self.board.outcomes.live and not self._ticking:
            self._ticking = True
            self.background.later(1, tick)


def _apply(run: RunLog, update: RunUpdate) -> None:
    for event in update.events:
        run.apply(event)
    run.crashed = update.run.outcome is Outcome.CRASHED


def _recent_runs(history: Runs, target: str, name_of: Callable[[str], str | None]) -> list[RunLog]:
    """Oldest first."""
    over = (run for run in history.all(target) if run.outcome is not Outcome.RUNNING)
    runs: list[RunLog] = []
    for record in islice(over, _RECALLED_RUNS):
        if runs and sum(len(run.planned) for run in runs) + sum(record.counts.values()) > _RECALLED_NODES:
            break
        runs.insert(0, RunLog(record.id, record.title, name_of))
        _apply(runs[0], RunUpdate(record, history.events(record), first=True))
    return runs


def _verdict(run: RunLog) -> tuple[str, str]:
    failed, warned, done = (len(run.by_state[state]) for state in (State.FAILED, State.WARNED, State.DONE))
    done -= sum(id.startswith("operation.") for id in run.by_state[State.DONE])
    if run.crashed:
        return "The run crashed. R retries what it left.", "error"
    if run.finished and run.finished.cancelled:
        return "Cancelled. R retries what is left.", "warning"
    if failed:
        return f"{failed:,} failed. n goes to the first, R retries.", "error"
    if run.finished and run.finished.problems:
        return "The run stopped with an error. n goes to it.", "error"
    if warned:
        return f"Done, with {count(warned, 'warning')}. n goes to the first.", "warning"
    if not run.planned:
        return "Done. No node was run.", ""
    return f"Done: {count(done, 'node')}.", "success"
