"""A node as a table: from its SQL, or from its seed file."""

from collections import ChainMap
from collections.abc import Iterable
from functools import cached_property, partial

from tui_transform.engine.analysis.columns.offline_sql import (
    NamesOf,
    OfflineBuild,
    last_compiled,
    parents_of,
)
from tui_transform.engine.analysis.columns.origins import NOTHING
from tui_transform.engine.analysis.columns.parsing import Unreadable, parsed
from tui_transform.engine.analysis.columns.query_reader import QueryReader
from tui_transform.engine.analysis.columns.seed_columns import seed_behind, seed_header
from tui_transform.engine.analysis.columns.tables import Joined, NodeTable, Table, Uniform, opaque
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import NeedsWarehouse, TransformError
from tui_transform.engine.core.nodes import Buildable, Function, Node, Seed, Snapshot, Source, Templated
from tui_transform.engine.core.text.phrases import first_line


class NodeReader:
    def __init__(self, runtime: Runtime, names_of: NamesOf) -> None:
        self._runtime = runtime
        self._names_of = names_of
        self._read_from_disk: set[str] = set()

    def read(self, node: Node) -> Table:
        if isinstance(node, Seed):
            return Uniform(seed_header(self._runtime, node), lambda: NOTHING)
        if isinstance(node, Source) and (seed := seed_behind(self._runtime, node)):
            return self.read(seed)
        if not isinstance(node, Templated):
            return Uniform([None], lambda: NOTHING)
        if node.language != "sql":
            return opaque(f"it is written in {node.language.title()}")
        return as_built(self._runtime, node, self._query(node))

    def may_lack_columns(self, unique_id: str) -> bool:
        """Once it is read: whether its SQL may be a placeholder that `compile` or `docs generate` left."""
        return unique_id in self._read_from_disk

    def _query(self, node: Templated) -> Table:
        runtime = self._runtime
        try:
            query = parsed(self._sql(node), runtime.adapter)
        except NeedsWarehouse:
            return opaque("it queries the warehouse to compile, so run `build` first")
        except TransformError as error:
            return opaque(f"it does not compile: {first_line(error.message)}")
        except Unreadable as error:
            return opaque(str(error))
        parents = tables_of(runtime, parents_of(runtime, node), self._names_of)
        visible = ChainMap(parents, tables_of(runtime, [node], lambda _: [None]), self._inputs)
        return QueryReader(runtime.adapter.dialect, visible).query(query, None, {})

    def _sql(self, node: Templated) -> str:
        try:
            return OfflineBuild(self._runtime, node, self._names_of).render().sql
        except NeedsWarehouse:
            sql = last_compiled(self._runtime, node)
            self._read_from_disk.add(node.unique_id)
            return sql

    @cached_property
    def _inputs(self) -> dict[tuple[str, ...], Table]:
        """Macros often write out the name of a source, where they could have called `source`."""
        inputs = (node for node in self._runtime.manifest.nodes.values() if isinstance(node, Seed | Source))
        return tables_of(self._runtime, inputs, self._names_of)


def as_built(runtime: Runtime, node: Node, query: Table) -> Table:
    """With the columns that a snapshot adds."""
    if not isinstance(node, Snapshot):
        return query
    names = dict(NodeScope(runtime, node).call("get_snapshot_table_column_names"))
    if node.config.get("hard_deletes") != "new_record":
        names.pop("dbt_is_deleted", None)
    return Joined(query, Uniform(list(names.values()), lambda: NOTHING))


def tables_of(runtime: Runtime, nodes: Iterable[Node], names_of: NamesOf) -> dict[tuple[str, ...], Table]:
    """By each name that a query may give them, in lower case."""
    return {
        name: NodeTable(node.unique_id, partial(names_of, node.unique_id))
        for node in nodes
        for name in _spellings(runtime, node)
    }


def _spellings(runtime: Runtime, node: Node) -> list[tuple[str, ...]]:
    if isinstance(node, Source):
        parts = [node.database, node.schema, node.identifier]
    elif not isinstance(node, Buildable) or isinstance(node, Function):
        return []
    elif node.is_ephemeral:
        parts = [runtime.relation_of(node).identifier]
    else:
        parts = [node.database, node.schema, node.alias]
    name = tuple(runtime.adapter.dialect.bare_name(part) for part in parts if part)
    return [name, name[-2:]]
