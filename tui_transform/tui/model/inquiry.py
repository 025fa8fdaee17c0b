"""A question whose answer the data pane shows, and whether that answer still holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tui_transform.engine.core.nodes import Buildable, Consumer, Model, Seed, Snapshot
from tui_transform.engine.core.reports.queries import (
    AdHoc,
    DiffNode,
    FailingRows,
    PreviewCte,
    PreviewNode,
    QueryMetrics,
)
from tui_transform.engine.core.request import Deferral
from tui_transform.tui.model.catalog import Catalog

RowsWanted = PreviewNode | PreviewCte | FailingRows | AdHoc | QueryMetrics


@dataclass(eq=False)
class Inquiry:
    """With the project as it was when the question was asked."""

    query: RowsWanted | DiffNode
    title: str
    catalog: Catalog
    deferral: Deferral | None
    builds: int  # how many nodes had been built since the screen opened
    outdated: str = ""  # why the answer may be another now

    @property
    def unique_id(self) -> str | None:
        return None if isinstance(self.query, AdHoc | QueryMetrics) else self.query.unique_id

    def why_outdated(self, now: Catalog, deferral: Deferral | None, built: Sequence[str]) -> str:
        """It can take a while, so call it in the background."""
        if deferral != self.deferral:
            return "parents are read elsewhere now"
        graph = self.catalog.graph
        nodes = self.catalog.nodes
        subjects = self._subjects()
        above = graph.ancestors(subjects) - subjects
        if isinstance(self.query, DiffNode):
            rendered = stored = subjects | above
        else:
            read = subjects if self.unique_id is None else set(filter(self._is_stored, subjects))
            stored = above | read
            rendered = subjects - read
            rendered |= {id for id in stored if isinstance(node := nodes[id], Model) and node.is_ephemeral}
            rendered |= {id for id in stored if isinstance(nodes[id], Consumer)}
        edited = now.edited_since(self.catalog) if now is not self.catalog and rendered else frozenset()
        if id := min(rendered & edited, default=None):
            return f"{self.catalog.label(id)} was edited"
        rebuilt = next((id for id in reversed(built[self.builds :]) if id in stored), None)
        return f"{self.catalog.label(rebuilt)} was built" if rebuilt else ""

    def _subjects(self) -> set[str]:
        """Those of a typed query are the nodes that it names, by `ref` or as tables."""
        nodes = self.catalog.nodes
        if isinstance(self.query, QueryMetrics):
            names = {*self.query.metrics, self.query.saved_query}
            return {id for id, node in nodes.items() if isinstance(node, Consumer) and node.name in names}
        if not isinstance(self.query, AdHoc):
            return {self.query.unique_id} & nodes.keys()
        words = set(re.findall(r"\w+", self.query.sql.lower()))
        return {
            id
            for id, node in nodes.items()
            if isinstance(node, Buildable) and not words.isdisjoint((node.name.lower(), node.alias.lower()))
        }

    def _is_stored(self, unique_id: str) -> bool:
        node = self.catalog.nodes[unique_id]
        return isinstance(node, Seed | Snapshot) or (isinstance(node, Model) and node.language != "sql")
