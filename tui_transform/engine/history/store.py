"""A project's recorded runs, past and live. Reading them needs no worker.

A run is three files: `ID.json` (its record), `ID.jsonl` (its journal) and, while it lives, `ID.bell`
(its wake-up pipe).
"""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tui_transform.engine.core.commands import Trait
from tui_transform.engine.core.errors import ErrorKind, Problem, did_you_mean, refusal
from tui_transform.engine.core.events import Event, NodeResult, RunFinished, Status, results_in
from tui_transform.engine.core.files.text import write_atomically
from tui_transform.engine.core.reports.run_records import FORMAT_VERSION, Outcome, RunRecord
from tui_transform.engine.history.journal import LOST_APPEND, JournalReader, find_plan, find_results
from tui_transform.engine.history.state_paths import digest, state_folder
from tui_transform.engine.history.wakeup_pipe import has_listener, wake_listener

MAX_RUNS = 500
MAX_BYTES = 256 * 2**20
ALWAYS_KEPT = 5


class History:
    def __init__(self, root: Path) -> None:
        self.folder = state_folder(root)
        # The version is in the name, so that releases with different formats leave each other's runs alone.
        self.runs_folder = self.folder / f"runs-v{FORMAT_VERSION}"
        self.watchers_folder = self.folder / "watchers"

    def ids(self) -> list[str]:
        """Newest first."""
        return sorted(self._ids_with(".json"), reverse=True)

    def runs(self) -> Iterator[RunRecord]:
        """Newest first, each read when it is reached."""
        return filter(None, map(self.read, self.ids()))

    def live_runs(self) -> list[RunRecord]:
        """Oldest first."""
        runs = filter(None, map(self.read, filter(self.is_alive, sorted(self._ids_with(".bell")))))
        return [run for run in runs if run.outcome is Outcome.RUNNING]

    def read(self, run_id: str) -> RunRecord | None:
        """None for a run that is gone or damaged."""
        alive = self.is_alive(run_id)  # asked first, since a run saves its outcome before it goes
        try:
            run = msgspec.json.decode(self._path(run_id, ".json").read_bytes(), type=RunRecord)
        except (OSError, ValueError, msgspec.DecodeError):
            return None
        if alive or run.outcome is not Outcome.RUNNING:
            return run
        results = results_in(JournalReader(self.journal_path(run_id)).read())
        return replace(run, outcome=Outcome.CRASHED, counts=count_statuses(results))

    def find(self, name: str, target: str | None = None) -> RunRecord:
        """The run called `last`, or the one with this id or short id."""
        ids = (id for id in self.ids() if name in ("last", id) or id.endswith(f"-{name}"))
        for run in filter(None, map(self.read, ids)):
            if target in (None, run.target):
                return run
        if name == "last":
            raise refusal(f"No run on {target or 'any target'} is recorded yet.")
        hint = "`tui-transform history` lists the runs."
        raise refusal(f"There is no run '{name}'.", hint)

    def is_alive(self, run_id: str) -> bool:
        return has_listener(self.pipe_path(run_id))

    def lost_an_append(self, run_id: str) -> bool:
        return self._path(run_id, LOST_APPEND).exists()

    def cancel(self, run_id: str) -> bool:
        """Ask a run to stop, whichever process has it. False if it is over already."""
        return wake_listener(self.pipe_path(run_id))

    def announce(self) -> None:
        """Tell every watcher that there is a new run, and sweep away the pipes of those that died."""
        for name in _names(self.watchers_folder):
            if not wake_listener(self.watchers_folder / name):
                (self.watchers_folder / name).unlink(missing_ok=True)

    def events(self, run: RunRecord) -> list[Event]:
        """Everything so far. A run that is over always ends with RunFinished, even if it crashed."""
        events = JournalReader(self.journal_path(run.id)).read()
        if run.outcome is Outcome.RUNNING or (events and isinstance(events[-1], RunFinished)):
            return events
        return [*events, missing_ending(run)]

    def find_node(self, name: str) -> str:
        """The unique id that a name had in the latest run with it."""
        labels: set[str] = set()
        for run_id in self.ids():
            plan = find_plan(self.journal_path(run_id))
            if found := [node.unique_id for node in plan if name in (node.label, node.unique_id)]:
                return found[0]
            labels.update(node.label for node in plan)
        message = f"No recorded run has a node named '{name}'."
        raise refusal(message, did_you_mean(name, labels))

    def timed_results(self, unique_id: str) -> Iterator[tuple[RunRecord, NodeResult]]:
        """A node's results in the runs that did not skip it, newest first."""
        for run_id in self.ids():
            result = next(find_results(self.journal_path(run_id), [unique_id]), None)
            if result and result.timing and (run := self.read(run_id)):
                yield run, result

    def last_results(self, among: Collection[str], target: str) -> dict[str, tuple[RunRecord, NodeResult]]:
        """A skip did nothing, so the result before it stands."""
        found = {}
        missing = set(among)
        for run in takewhile(lambda _: missing, self.runs()):
            request = run.request
            is_whole = request.command.has(Trait.BUILDS) and not (request.empty or request.sample)
            plan = find_plan(self.journal_path(run.id)) if is_whole and run.target == target else []
            wanted = missing.intersection(node.unique_id for node in plan)
            for result in find_results(self.journal_path(run.id), wanted) if wanted else ():
                if result.status is not Status.SKIPPED:
                    missing.discard(result.unique_id)
                    found[result.unique_id] = (run, result)
        return found

    def save(self, run: RunRecord) -> None:
        write_atomically(self._path(run.id, ".json"), msgspec.json.encode(run))

    def durations(self, target: str) -> dict[str, float]:
        """The seconds that each node took when it last ran to its end."""
        try:
            return msgspec.json.decode(self._durations_path(target).read_bytes(), type=dict[str, float])
        except (OSError, ValueError, msgspec.DecodeError):
            return {}

    def save_durations(self, target: str, durations: dict[str, float]) -> None:
        write_atomically(self._durations_path(target), msgspec.json.encode(durations))

    def prune(self) -> None:
        """Forget the oldest runs, beyond MAX_RUNS or MAX_BYTES."""
        size = 0
        for age, run_id in enumerate(sorted(self._ids_with(".jsonl"), reverse=True)):
            with suppress(FileNotFoundError):
                size += os.stat(f"{self.runs_folder}/{run_id}.jsonl").st_size
            if age >= ALWAYS_KEPT and (age >= MAX_RUNS or size > MAX_BYTES) and not self.is_alive(run_id):
                for suffix in (".json", ".bell", LOST_APPEND, ".jsonl"):
                    self._path(run_id, suffix).unlink(missing_ok=True)

    def journal_path(self, run_id: str) -> Path:
        return self._path(run_id, ".jsonl")

    def pipe_path(self, run_id: str) -> Path:
        return self._path(run_id, ".bell")

    def lock_path(self, target: str | None) -> Path:
        return self.folder / f"target-{digest(target or '')}.lock"

    def _path(self, run_id: str, suffix: str) -> Path:
        return self.runs_folder / (run_id + suffix)

    def _durations_path(self, target: str) -> Path:
        return self.folder / f"durations-{digest(target)}.json"

    def _ids_with(self, suffix: str) -> list[str]:
        return [name.removesuffix(suffix) for name in _names(self.runs_folder) if name.endswith(suffix)]


def _names(folder: Path) -> list[str]:
    """Without drafts."""
    try:
        return [name for name in os.listdir(folder) if name[0] != "."]
    except OSError:
        return []


def missing_ending(run: RunRecord) -> RunFinished:
    """Stands in for the last event of a journal that was cut short."""
    if run.outcome is Outcome.CRASHED:
        message = f"The run crashed: its process ({run.pid}) went away before it ended."
    else:
        message = f"The run {run.outcome}, but the end of its log could not be written."
    problem = Problem(kind=ErrorKind.RUNTIME, message=message, hint="A retry resumes it.")
    return RunFinished(2, run.elapsed or 0.0, [problem])


def count_statuses(results: Iterable[NodeResult]) -> dict[str, int]:
    return dict(Counter(result.status.value for result in results))
