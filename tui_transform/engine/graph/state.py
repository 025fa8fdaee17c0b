"""Selecting and deferring by the artifacts in the --state folder."""

from __future__ import annotations

from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Raw, Struct

from tui_transform.engine.core.errors import refusal
from tui_transform.engine.core.events import Warn
from tui_transform.engine.core.files.artifacts import decode_artifact, read_artifact
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import Buildable, Function, Model, Seed, Snapshot
from tui_transform.engine.graph.methods import check_choice
from tui_transform.engine.project.project import Project

if TYPE_CHECKING:
    from tui_transform.engine.changes.state_selector import StateSelector

_ASPECTS = ("body", "configs", "relation", "persisted_descriptions", "macros", "contract", "vars")
ARTIFACT_VALUES = {
    "state": ("modified", *(f"modified.{aspect}" for aspect in _ASPECTS), "new", "old", "unmodified"),
    "result": ("error", "fail", "warn", "skipped", "success", "pass", "no-op", "reused", "partial success"),
    "source_status": ("fresher",),
}
_RELATIONS: dict[str, type[Buildable]] = {
    "model": Model,
    "seed": Seed,
    "snapshot": Snapshot,
    "function": Function,
}


class _Nodes(Struct):
    nodes: dict[str, Raw]
    functions: dict[str, Raw] = {}


class _Result(Struct):
    unique_id: str
    status: str
    max_loaded_at: datetime | None = None


class _Results(Struct):
    results: list[_Result]


def read_state_nodes(folder: Path) -> dict[str, Buildable]:
    """The models, seeds, snapshots and functions of the folder's manifest.json."""
    path = folder / "manifest.json"
    saved = read_artifact(path, _Nodes)
    return {
        unique_id: decode_artifact(content, kind, path)
        for unique_id, content in (saved.nodes | saved.functions).items()
        if (kind := _RELATIONS.get(unique_id.partition(".")[0]))
    }


class SavedState:
    def __init__(self, folder: str | None, manifest: Manifest, project: Project, warn: Warn) -> None:
        if not folder:
            raise refusal(
                "The selection has no earlier run to compare with.",
                "state:, result: and source_status: need --state, a folder with an earlier run's artifacts.",
            )
        self._folder = project.root / folder
        self._manifest = manifest
        self._project = project
        self._warn = warn

    def search(self, method: str, value: str) -> set[str]:
        if method == "result":
            return {result.unique_id for result in self._results if result.status == value} & self._current
        check_choice(method, value, ARTIFACT_VALUES[method])
        return self._selector.search(value) if method == "state" else self._fresher() & self._current

    @cached_property
    def _current(self) -> set[str]:
        return set(self._manifest.nodes)

    @cached_property
    def _results(self) -> list[_Result]:
        return read_artifact(self._folder / "run_results.json", _Results).results

    @cached_property
    def _selector(self) -> StateSelector:
        from tui_transform.engine.changes.state_selector import StateSelector

        return StateSelector(self._folder / "manifest.json", self._manifest, self._project, self._warn)

    def _fresher(self) -> set[str]:
        before = _load_times(self._folder)
        now = _load_times(self._project.target_path)
        return {source for source, time in now.items() if source not in before or time > before[source]}


def _load_times(folder: Path) -> dict[str, datetime]:
    return {
        result.unique_id: time if time.tzinfo else time.replace(tzinfo=UTC)
        for result in read_artifact(folder / "sources.json", _Results).results
        if (time := result.max_loaded_at)
    }
