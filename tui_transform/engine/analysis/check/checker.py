"""What is known of a project's columns, and what is wrong with it.

What needs sqlglot is imported late, so that a check which finds all in the cache does without it.
"""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tui_transform.engine.analysis.check.knowledge import Knowledge
from tui_transform.engine.analysis.check.project_check import check_nodes, parse_findings
from tui_transform.engine.analysis.columns.offline_sql import offline_runtime, parents_of
from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.nodes import Templated
from tui_transform.engine.core.reports.column_lineage import ColumnId
from tui_transform.engine.core.reports.column_uses import ColumnMap, ColumnUse, KnownColumn, KnownColumns
from tui_transform.engine.core.reports.findings import CheckReport, Finding
from tui_transform.engine.run.open_project import OpenProject

if TYPE_CHECKING:
    from tui_transform.engine.analysis.check.column_types import ColumnTypes
    from tui_transform.engine.analysis.check.queries import Query


class Checker:
    """Sends nothing to the warehouse. It answers for the project as it was last loaded.

    Any thread may ask it, also during a load. They take turns.
    """

    def __init__(self, open_project: OpenProject, reads_yaml_types: bool = True) -> None:
        """Without `reads_yaml_types`, a model's types are those of its SQL, whatever its YAML says."""
        self._reads_yaml_types = reads_yaml_types
        self._open = open_project
        self._lock = threading.RLock()
        self._knowledge: Knowledge | None = None
        self._types: ColumnTypes | None = None
        self._maps: dict[str, ColumnMap] = {}

    def check(
        self, unique_ids: Collection[str] | None = None, cancellation: Cancellation | None = None
    ) -> CheckReport:
        with self._known(cancellation) as knowledge:
            return check_nodes(knowledge, self._open.graph, unique_ids)

    def parse_findings(self) -> list[Finding]:
        return list(parse_findings(self._open.manifest))

    def names(self, unique_id: str) -> KnownColumns:
        """The columns without their types, which is far quicker."""
        with self._known() as knowledge:
            names = knowledge.of(knowledge.runtime.manifest.nodes[unique_id]).likely
        return KnownColumns([KnownColumn(name) for name in names if name], None not in names)

    def columns(self, unique_id: str) -> KnownColumns:
        with self._lock:
            known = self.names(unique_id)
            names = [column.name for column in known.columns]
            typed = [KnownColumn(name, self._type_of(ColumnId(unique_id, name.lower()))) for name in names]
        return KnownColumns(typed, known.complete)

    def sql(self, unique_id: str) -> list[str]:
        """As a first build sends it, and a later one if that differs. What does not compile is left out."""
        with self._known() as knowledge:
            return [query.sql for query in _queries(knowledge, unique_id) if query.sql]

    def column_map(self, unique_id: str) -> ColumnMap:
        from tui_transform.engine.analysis.check.column_maps import column_map
        from tui_transform.engine.analysis.columns.parsing import TOO_DEEP

        with self._known() as knowledge:
            if unique_id not in self._maps:
                queries = _queries(knowledge, unique_id)
                try:
                    found = column_map(queries, knowledge.likely, self._type_of)
                except RecursionError:
                    found = ColumnMap([], [], {}, [TOO_DEEP])
                self._maps[unique_id] = found if queries else ColumnMap([], [], {}, ["it has no SQL"])
            return self._maps[unique_id]

    def use_at(self, unique_id: str, line: int, column: int) -> ColumnUse | None:
        for use in self.column_map(unique_id).uses:
            place = use.location
            covers_column = (place.column or 0) <= column <= (place.end_column or 0)
            if use.written and place.line == line and covers_column:
                return use
        return None

    def in_scope(self, node: Templated, offset: int) -> list[KnownColumn]:
        """At an offset in the code of a node, which may be a draft that is not in the manifest."""
        from tui_transform.engine.analysis.check.completion import columns_in_scope

        with self._known() as knowledge:
            for parent in parents_of(knowledge.runtime, node):
                knowledge.of(parent)
            try:
                return columns_in_scope(knowledge.runtime, node, offset, knowledge.likely, self._type_of)
            except RecursionError:
                return []

    def save(self) -> None:
        """Keep what is known for the next command."""
        with self._lock:
            if self._knowledge:
                self._knowledge.save()

    @contextmanager
    def _known(self, cancellation: Cancellation | None = None) -> Iterator[Knowledge]:
        with self._lock:
            known = self._knowledge
            if not (known and known.runtime.project is self._open.project):
                known = self._knowledge = Knowledge(offline_runtime(self._open), known)
                self._maps = {}
            known.runtime.cancellation = cancellation or Cancellation()
            yield known

    def _type_of(self, column: ColumnId) -> str:
        from tui_transform.engine.analysis.check.column_types import ColumnTypes

        assert self._knowledge
        if not (self._types and self._types.knowledge is self._knowledge):
            self._types = ColumnTypes(self._knowledge, self._types, self._reads_yaml_types)
        return self._types.of(column)


def _queries(knowledge: Knowledge, unique_id: str) -> list["Query"]:
    from tui_transform.engine.analysis.check.queries import queries_of

    node = knowledge.runtime.manifest.nodes[unique_id]
    if not (isinstance(node, Templated) and node.language == "sql"):
        return []
    knowledge.of(node)
    return queries_of(knowledge.runtime, node, knowledge.likely)
