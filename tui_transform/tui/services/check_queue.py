"""Checking the project a few nodes at a time, so that a save or a key never waits for the rest."""

import time
from collections.abc import Callable, Collection
from typing import NamedTuple

from tui_transform.engine.core.errors import Problem
from tui_transform.engine.core.nodes import DataTest, Model, Node, Seed, Snapshot, Source, Templated
from tui_transform.tui.model.catalog import Catalog
from tui_transform.tui.model.findings import Findings

_TURN_SECONDS = 0.05
_MOST_AT_ONCE = 64


class Checked(NamedTuple):
    problems: list[Problem]  # those of no node too
    columns: dict[str, tuple[str, ...]]


class CheckQueue:
    """One thread at a time may call `advance`. `columns` is replaced, never changed, so any may read it."""

    def __init__(self, check: Callable[[list[str]], Checked]) -> None:
        self._check = check
        self._catalog: Catalog | None = None
        self._due: list[str] = []  # the next is the last
        self._found: dict[str, list[Problem]] = {}  # by the id of the node whose check found them
        self._findings = Findings()
        self._at_once = 1
        self.columns: dict[str, tuple[str, ...]] = {}

    def advance(self, catalog: Catalog, saved: Collection[str]) -> tuple[Findings, bool]:
        """All that is known after one more turn, and whether more is due."""
        is_new = catalog is not self._catalog
        if is_new:
            self._plan(catalog, saved)
        ids = self._due[-self._at_once :]
        del self._due[-self._at_once :]
        began = time.monotonic()
        checked = self._check(ids)
        is_quick = time.monotonic() - began < _TURN_SECONDS
        self._at_once = min(self._at_once * 2, _MOST_AT_ONCE) if is_quick else max(self._at_once // 2, 1)
        self.columns = self.columns | checked.columns
        found = {id: problems for id, problems in self._found.items() if id and id not in ids}
        for problem in checked.problems:
            owner = catalog.tested(problem.unique_id or "") or problem.unique_id
            id = next((id for id in (problem.unique_id, owner) if id in ids), "")
            found.setdefault(id or "", []).append(problem)
        if is_new or found != self._found:
            self._found = found
            distinct = {(p.location, p.message): p for problems in found.values() for p in problems}
            self._findings = Findings(distinct.values(), catalog, saved)
        return self._findings, bool(self._due)

    def _plan(self, catalog: Catalog, saved: Collection[str]) -> None:
        """A node that was not parsed again is the same object. The others are due, and all behind them."""
        before = self._catalog.nodes if self._catalog else {}
        own = [id for id, node in catalog.nodes.items() if _is_checked(node, catalog)]
        changed = [id for id, node in catalog.nodes.items() if before.get(id) is not node]
        first = [id for id in own if _is_in(catalog, id, saved)] if len(changed) > 1 else changed
        behind = catalog.graph.descendants(set(changed)) if len(changed) < len(catalog.nodes) else ()
        order = dict.fromkeys([*first, *sorted(behind), *changed, *reversed(self._due)])
        wanted = set(own)
        self._due = [id for id in reversed(order) if id in wanted]
        self._found = {id: problems for id, problems in self._found.items() if id in wanted}
        self.columns = {id: names for id, names in self.columns.items() if id in wanted}
        self._catalog = catalog
        self._at_once = max(min(len(first), _MOST_AT_ONCE), 1)


def _is_checked(node: Node, catalog: Catalog) -> bool:
    """A generic test is checked with its node. A package's mistakes are not the user's to mend."""
    if node.package_name != catalog.project.name or (isinstance(node, DataTest) and node.test_metadata):
        return False
    return isinstance(node, Model | Seed | Snapshot | Source | Templated)


def _is_in(catalog: Catalog, id: str, paths: Collection[str]) -> bool:
    described = catalog.manifest.property_locations.get(id)
    return catalog.nodes[id].original_file_path in paths or (
        described is not None and described.path in paths
    )
