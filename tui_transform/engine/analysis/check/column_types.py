"""The types of columns, as far as casts, YAML and the last catalog or run tell them."""

from functools import cached_property

from sqlglot import exp

from tui_transform.engine.analysis.check.column_maps import type_name
from tui_transform.engine.analysis.check.knowledge import Knowledge
from tui_transform.engine.analysis.check.queries import Query
from tui_transform.engine.analysis.columns.seed_columns import seed_behind
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.nodes import Buildable, Model, Node, Snapshot, Source
from tui_transform.engine.core.reports.catalog import CatalogTable
from tui_transform.engine.core.reports.column_lineage import ColumnId
from tui_transform.engine.run.artifacts.catalog import read_catalog

Values = dict[str, ColumnId | str]  # by a column's name in lower case: its type, or the column that it copies


class ColumnTypes:
    """It keeps what each node's SQL says for as long as the node's reading holds."""

    def __init__(self, knowledge: Knowledge, before: "ColumnTypes | None", reads_yaml: bool) -> None:
        self._reads_yaml = reads_yaml
        self.knowledge = knowledge
        self._runtime = knowledge.runtime
        self._values: dict[str, tuple[object, Values]] = before._values if before else {}
        self._stated: dict[str, dict[str, str]] = {}

    def of(self, column: ColumnId) -> str:
        """What the code says outranks the catalog, which may be older."""
        chain: dict[ColumnId, None] = {}
        value: ColumnId | str = column
        while isinstance(value, ColumnId) and value not in chain:
            if not (node := self._runtime.manifest.nodes.get(value.unique_id)):
                break
            chain[value] = None
            value = self._stated_for(node).get(value.name) or self._from_sql(node).get(value.name, "")
        if value and isinstance(value, str):
            return value
        return next(filter(None, map(self._catalogued, chain)), "")

    def _stated_for(self, node: Node) -> dict[str, str]:
        if isinstance(node, Model) and not self._reads_yaml:
            return {}
        if node.unique_id not in self._stated:
            seen = self.knowledge.sources.of(node) if isinstance(node, Source) else {}
            described = node.columns.values() if isinstance(node, Buildable | Source) else ()
            documented = {one.name: one.data_type for one in described if one.data_type}
            types = seen | (node.config.get("column_types") or {}) | documented
            bare = self._runtime.adapter.dialect.bare_name
            self._stated[node.unique_id] = {bare(str(name)): str(kind) for name, kind in types.items()}
        return self._stated[node.unique_id]

    def _from_sql(self, node: Node) -> Values:
        if isinstance(node, Source) and (seed := seed_behind(self._runtime, node)):
            names = filter(None, self.knowledge.of(seed).likely)
            return {name.lower(): ColumnId(seed.unique_id, name.lower()) for name in names}
        if not isinstance(node, Model | Snapshot) or node.language != "sql":
            return {}
        reading = self.knowledge.of(node)
        if self._values.get(node.unique_id, [None])[0] is not reading:
            self._values[node.unique_id] = (reading, self._read(node))
        return self._values[node.unique_id][1]

    def _read(self, node: Model | Snapshot) -> Values:
        likely = self.knowledge.likely
        dialect = self._runtime.adapter.dialect.name
        try:
            outputs = Query(self._runtime, node, likely, None).bound(likely).table.outputs
            values = {one.name.lower(): one.named().value for one in reversed(outputs) if one}
        except RecursionError:
            return {}
        return {
            name: type_name(value, dialect) if isinstance(value, exp.DataType) else value
            for name, value in values.items()
            if value
        }

    def _catalogued(self, column: ColumnId) -> str:
        table = self._catalog.get(column.unique_id)
        columns = table.columns.values() if table else ()
        return next((one.type for one in columns if one.name.lower() == column.name), "")

    @cached_property
    def _catalog(self) -> dict[str, CatalogTable]:
        try:
            return read_catalog(self._runtime.project.target_path)
        except TransformError:
            return {}
