"""A project's past and live runs, whichever process made them. Each was masked before it was stored."""

import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Self

from tui_transform.engine.core.events import Event, NodeResult
from tui_transform.engine.core.reports.run_records import RunRecord
from tui_transform.engine.history.state_paths import make_private
from tui_transform.engine.history.store import History
from tui_transform.engine.project.project import find_project_root


class Runs:
    """It reads local files, and needs neither the worker nor a project that loads.

    Where a method takes a `target`, None means any.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self._history = History(root)

    @classmethod
    def of_project(cls, project_dir: str | None) -> Self:
        """By default, the nearest one at or above the working folder."""
        return cls(find_project_root(project_dir))

    @property
    def private_folder(self) -> Path:
        """Outside the project, for what else a front end keeps of it. Only this user can enter."""
        make_private(self._history.folder)
        return self._history.folder

    def all(self, target: str | None = None) -> Iterator[RunRecord]:
        """Newest first, each read when it is reached."""
        return (run for run in self._history.runs() if target in (None, run.target))

    def live(self, target: str | None = None) -> list[RunRecord]:
        """Those in progress or waiting for their target, oldest first."""
        return [run for run in self._history.live_runs() if target in (None, run.target)]

    def find(self, name: str, target: str | None = None) -> RunRecord:
        """The run with this id or short id, on whatever target, or the `last` one on `target`."""
        return self._history.find(name, target if name == "last" else None)

    def current(self, target: str | None = None) -> RunRecord:
        """The run that is going on, or else the last one."""
        live = self.live(target)
        return live[0] if live else self.find("last", target)

    def refreshed(self, run: RunRecord) -> RunRecord:
        """As it stands now."""
        return self._history.read(run.id) or run

    def events(self, run: RunRecord) -> list[Event]:
        """Everything so far. A run that is over always ends with RunFinished, even if it crashed."""
        return self._history.events(run)

    def follow(self, run: RunRecord) -> Iterator[Event]:
        """Its events from its start, and then as they happen, to its end."""
        from tui_transform.engine.history.follow import follow

        return (event for update in follow(self._history, run) for event in update.events)

    def next_step(self, run: RunRecord) -> RunRecord | None:
        """The run with which a job goes on after one that is over."""
        from tui_transform.engine.history.follow import next_step

        return next_step(self._history, self.refreshed(run))

    def find_node(self, name: str) -> str:
        """The unique id that a name had in the latest run with it."""
        return self._history.find_node(name)

    def trend(self, unique_id: str, target: str | None = None) -> Iterator[tuple[RunRecord, NodeResult]]:
        """A node's results in the runs that did not skip it, newest first."""
        points = self._history.timed_results(unique_id)
        return ((run, result) for run, result in points if target in (None, run.target))

    def last_results(self, among: Collection[str], target: str) -> dict[str, tuple[RunRecord, NodeResult]]:
        """What each node gave when it was last built or tested on all of its rows."""
        return self._history.last_results(among, target)

    def cancel(self, run_id: str) -> bool:
        """Ask a run to stop, and with it its job. Returns at once: false if it was over already."""
        return self._history.cancel(run_id)

    def wait(self, run_id: str, seconds: float) -> bool:
        """Whether the run is over within that time."""
        from tui_transform.engine.history.follow import BATCH_SECONDS

        deadline = time.monotonic() + seconds
        while self._history.is_alive(run_id):
            if time.monotonic() > deadline:
                return False
            time.sleep(BATCH_SECONDS)
        return True
