"""Checking the project a few nodes at a time, those of the latest save first."""

import gc
import time
from collections.abc import Collection, Iterator

from msgspec.structs import asdict, replace

from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.errors import Problem, TransformError
from tui_transform.engine.core.nodes import DataTest, Node, Seed, Source, Templated
from tui_transform.engine.core.reports.findings import Finding
from tui_transform.engine.workspace.workspace import Workspace
from tui_transform.tui.model.catalog import Catalog
from tui_transform.tui.model.findings import Caution, Findings, Mistake

_TURN_SECONDS = 0.01  # what else needs the columns waits for the end of a turn
_MOST_AT_ONCE = 256


class CheckQueue:
    """One thread at a time may call `advance`. `columns` is replaced, never changed, so any may read it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._cancellation = Cancellation()
        self._catalog: Catalog | None = None
        self._due: list[str] = []  # the next is the last
        self._at_once = 1
        self._is_reread = False
        self._found: dict[str, list[Finding]] = {}  # by the node whose check found them
        self._explained: dict[Finding, Problem] = {}
        self._findings: Findings | None = None  # None once it is out of date
        self.columns: dict[str, tuple[str, ...]] = {}

    def interrupt(self) -> None:
        """The turn under way raises Cancelled, and its nodes stay due. A reading follows."""
        self._is_reread = True
        self._cancellation.cancel()

    def advance(self, catalog: Catalog, saved: Collection[str]) -> tuple[Findings, bool]:
        """All that is known after one more turn, and whether more is due."""
        self._cancellation = Cancellation()
        if catalog is not self._catalog:
            self._plan(catalog, saved)
        if self._is_reread:  # a run may have seen other columns in a source, though no file has changed
            self._is_reread = False
            self._due = [*(self._found.keys() - self._due), *self._due]
        if ids := self._due[-self._at_once :]:
            began = time.thread_time()
            self._check(catalog, ids)
            gc.collect(1)  # syntax trees are circular, and collecting many at once would hold up a key
            del self._due[-len(ids) :]
            is_quick = time.thread_time() - began < _TURN_SECONDS
            self._at_once = min(len(ids) * 2, _MOST_AT_ONCE) if is_quick else max(len(ids) // 2, 1)
        if self._findings is None:
            found = [*(one for findings in self._found.values() for one in findings), *_warnings(catalog)]
            self._findings = Findings(map(self._explain, dict.fromkeys(found)), catalog, saved)
        return self._findings, bool(self._due)

    def _plan(self, catalog: Catalog, saved: Collection[str]) -> None:
        """A save of nodes' own files can only affect what lies behind them. Any other can affect all."""
        own = {id: node for id, node in catalog.nodes.items() if _is_checked(node, catalog)}
        before = self._catalog.nodes if self._catalog else {}
        changed = {id for id, node in own.items() if before.get(id) is not node}
        described = catalog.manifest.property_locations
        first = [
            id
            for id in changed
            if own[id].original_file_path in saved or (id in described and described[id].path in saved)
        ]
        code = {own[id].original_file_path for id in first if not isinstance(own[id], Source)}
        behind = catalog.graph.descendants(first)
        is_local = saved and code.issuperset(saved) and len(first) == len(changed)
        rest = reversed(self._due) if is_local else own
        self._due = [id for id in reversed(dict.fromkeys([*first, *behind, *rest])) if id in own]
        self._at_once = max(min(len(first), _MOST_AT_ONCE), 1)
        self._found = {id: findings for id, findings in self._found.items() if id in own}
        self.columns = {id: names for id, names in self.columns.items() if id in own}
        self._explained = {}
        self._findings = None
        self._catalog = catalog

    def _check(self, catalog: Catalog, ids: list[str]) -> None:
        found: dict[str, list[Finding]] = {}
        for finding in self._workspace.check(ids, self._cancellation).findings:
            if finding.rule != "project":
                about = finding.unique_id or ""
                related = [about, catalog.tested(about), *catalog.graph.parents.get(about, ())]
                found.setdefault(next((id for id in related if id in ids), ids[0]), []).append(finding)
        if found != {id: self._found[id] for id in ids if id in self._found}:
            self._found = {id: findings for id, findings in self._found.items() if id not in ids} | found
            self._findings = None
        tables = (id for id in ids if not id.startswith(("test.", "analysis.")))
        self.columns = self.columns | {id: tuple(self._workspace.column_names(id)) for id in tables}

    def _explain(self, finding: Finding) -> Problem:
        if finding not in self._explained:
            error = TransformError(finding.message, location=finding.location)
            fields = asdict(replace(self._workspace.explain(error), unique_id=finding.unique_id))
            self._explained[finding] = (Caution if finding.severity == "warning" else Mistake)(**fields)
        return self._explained[finding]


def _is_checked(node: Node, catalog: Catalog) -> bool:
    """A generic test is checked with its node. A package's mistakes are not the user's to mend."""
    if node.package_name != catalog.project.name or (isinstance(node, DataTest) and node.test_metadata):
        return False
    return isinstance(node, Seed | Source | Templated) and node.resource_type not in ("operation", "function")


def _warnings(catalog: Catalog) -> Iterator[Finding]:
    """The parser's, about the project's own files. Its errors are the catalog's."""
    packages = tuple(filter(None, catalog.manifest.package_folders.values()))
    for warning in catalog.manifest.warnings:
        if warning.level == "warn" and (place := warning.location) and not place.path.startswith(packages):
            text = warning.text.removeprefix(f"{place}: ")
            yield Finding(place, "warning", "project", text, warning.unique_id)
