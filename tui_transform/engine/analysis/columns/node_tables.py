"""Nodes as tables, each read from its SQL or its seed file only when a question needs it."""

from collections import ChainMap
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import TypeVar

from tui_transform.engine.analysis.columns.offline_sql import (
    Names,
    NamesOf,
    OfflineBuild,
    last_compiled,
    offline_runtime,
    parents_of,
)
from tui_transform.engine.analysis.columns.origins import NOTHING, Trace, unknown
from tui_transform.engine.analysis.columns.parsing import TOO_DEEP, Unreadable, parsed
from tui_transform.engine.analysis.columns.query_reader import QueryReader
from tui_transform.engine.analysis.columns.seed_columns import seed_behind, seed_header
from tui_transform.engine.analysis.columns.tables import Joined, NodeTable, Table, Uniform, distinct, opaque
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import NeedsWarehouse, TransformError
from tui_transform.engine.core.nodes import Buildable, Function, Node, Seed, Snapshot, Source, Templated
from tui_transform.engine.core.reports.catalog import CatalogTable
from tui_transform.engine.core.text.phrases import first_line
from tui_transform.engine.run.artifacts.catalog import read_catalog
from tui_transform.engine.run.open_project import OpenProject

Answer = TypeVar("Answer")


class _ParentFirst(BaseException):
    """Puts a question off until a parent's columns are listed, so as not to recurse over the DAG.

    It is no Exception, because it has to pass through templates, which turn those into errors.
    """


class NodeTables:
    def __init__(self, open_project: OpenProject) -> None:
        self._runtime = offline_runtime(open_project)
        self._manifest = open_project.manifest
        self._read_from_disk: set[str] = set()  # their SQL may be a placeholder that `compile` left
        self._tables: dict[str, Table] = {}
        self._names: dict[str, Names] = {}

    def names(self, unique_id: str) -> Names:
        return self._answer(partial(self._listed, unique_id), [None])

    def has(self, unique_id: str, name: str) -> bool | None:
        return self._answer(lambda: self._table(unique_id).has(name), None)

    def trace(self, unique_id: str, name: str) -> Trace:
        return self._answer(lambda: self._table(unique_id).find(name), unknown(TOO_DEEP))

    def _answer(self, question: Callable[[], Answer], too_deep: Answer) -> Answer:
        waiting: dict[str, None] = {}
        while True:
            unique_id = next(reversed(waiting), None)
            try:
                if unique_id is None:
                    return question()
                self._names[unique_id] = self._list(unique_id)
            except _ParentFirst as delay:
                if (parent := delay.args[0]) not in waiting:
                    waiting[parent] = None
                    continue
                self._names[parent] = [None]  # a cycle
            except RecursionError:
                if unique_id is None:
                    return too_deep
                self._names[unique_id] = [None]
            if unique_id in self._names:
                del waiting[unique_id]

    def _listed(self, unique_id: str) -> Names:
        if unique_id not in self._names:
            raise _ParentFirst(unique_id)
        return self._names[unique_id]

    def _list(self, unique_id: str) -> Names:
        """Where the code leaves a gap, the catalog fills it, or else the YAML adds what it knows."""
        names = distinct([output and output.name for output in self._table(unique_id).outputs])
        has_gap = None in names
        if (has_gap or unique_id in self._read_from_disk) and (built := self._catalog.get(unique_id)):
            return distinct([*(column.name for column in built.columns.values()), *filter(None, names)])
        described = getattr(self._manifest.nodes[unique_id], "columns", {}) if has_gap else {}
        return distinct([*names, *described])

    @cached_property
    def _catalog(self) -> dict[str, CatalogTable]:
        folder = self._runtime.project.target_path
        return read_catalog(folder) if (folder / "catalog.json").exists() else {}

    def _table(self, unique_id: str) -> Table:
        if unique_id not in self._tables:
            self._tables[unique_id] = self._read(self._manifest.nodes[unique_id])
        return self._tables[unique_id]

    def _read(self, node: Node) -> Table:
        if isinstance(node, Seed):
            return Uniform(seed_header(self._runtime, node), lambda: NOTHING)
        if isinstance(node, Source) and (seed := seed_behind(self._runtime, node)):
            return self._read(seed)
        if not isinstance(node, Templated):
            return Uniform([None], lambda: NOTHING)
        if node.language != "sql":
            return opaque(f"it is written in {node.language.title()}")
        return as_built(self._runtime, node, self._query(node))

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
        parents = tables_of(runtime, parents_of(runtime, node), self._listed)
        visible = ChainMap(parents, tables_of(runtime, [node], lambda _: [None]), self._inputs)
        return QueryReader(runtime.adapter.dialect, visible).query(query, None, {})

    def _sql(self, node: Templated) -> str:
        try:
            return OfflineBuild(self._runtime, node, self._listed).render().sql
        except NeedsWarehouse:
            sql = last_compiled(self._runtime, node)
            self._read_from_disk.add(node.unique_id)
            return sql

    @cached_property
    def _inputs(self) -> dict[tuple[str, ...], Table]:
        """Macros often write out the name of a source, where they could have called `source`."""
        inputs = (node for node in self._runtime.manifest.nodes.values() if isinstance(node, Seed | Source))
        return tables_of(self._runtime, inputs, self._listed)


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
