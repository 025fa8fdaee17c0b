"""Questions about any node's columns, answered by reading as few other nodes as can be."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TypeVar

from msgspec import Struct

from tui_transform.engine.analysis.columns.node_reader import NodeReader
from tui_transform.engine.analysis.columns.offline_sql import Names, offline_runtime
from tui_transform.engine.analysis.columns.origins import Trace, unknown
from tui_transform.engine.analysis.columns.parsing import TOO_DEEP
from tui_transform.engine.analysis.columns.tables import Table
from tui_transform.engine.core.files.artifacts import read_artifact
from tui_transform.engine.run.open_project import OpenProject

Answer = TypeVar("Answer")


class _CatalogColumn(Struct):
    name: str


class _CatalogTable(Struct):
    columns: dict[str, _CatalogColumn]


class _Catalog(Struct):
    nodes: dict[str, _CatalogTable] = {}
    sources: dict[str, _CatalogTable] = {}


class _ParentFirst(BaseException):
    """Puts a question off until a parent's columns are listed, so as not to recurse over the DAG.

    It is no Exception, because it has to pass through templates, which turn those into errors.
    """


class NodeTables:
    def __init__(self, open_project: OpenProject) -> None:
        self._open_project = open_project
        self._manifest = open_project.manifest
        self._reader = NodeReader(offline_runtime(open_project), self._listed)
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
        names = _distinct([output and output.name for output in self._table(unique_id).outputs])
        has_gap = None in names
        if (has_gap or self._reader.may_lack_columns(unique_id)) and (built := self._catalog.get(unique_id)):
            return _distinct([*(column.name for column in built.columns.values()), *filter(None, names)])
        described = getattr(self._manifest.nodes[unique_id], "columns", {}) if has_gap else {}
        return _distinct([*names, *described])

    @cached_property
    def _catalog(self) -> dict[str, _CatalogTable]:
        path = self._open_project.project.target_path / "catalog.json"
        catalog = read_artifact(path, _Catalog) if path.exists() else _Catalog()
        return catalog.nodes | catalog.sources

    def _table(self, unique_id: str) -> Table:
        if unique_id not in self._tables:
            self._tables[unique_id] = self._reader.read(self._manifest.nodes[unique_id])
        return self._tables[unique_id]


def _distinct(names: Names) -> Names:
    first: dict[str | None, str | None] = {}
    for name in names:
        first.setdefault(name and name.lower(), name)
    return list(first.values())
