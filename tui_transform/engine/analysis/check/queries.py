"""A node's SQL as a first build sends it, and as a later one does."""

from collections.abc import Iterator
from functools import cached_property

from sqlglot import exp

from tui_transform.engine.analysis.check.source_places import SourcePlaces
from tui_transform.engine.analysis.columns.holes import HOLE, Fillings
from tui_transform.engine.analysis.columns.inputs import Unfollowed
from tui_transform.engine.analysis.columns.node_tables import as_built, tables_of
from tui_transform.engine.analysis.columns.offline_sql import Names, NamesOf, OfflineBuild, parents_of
from tui_transform.engine.analysis.columns.parsing import Unreadable, parsed
from tui_transform.engine.analysis.columns.query_reader import QueryReader
from tui_transform.engine.analysis.columns.tables import Unnamed
from tui_transform.engine.analysis.columns.uses import Use, uses_in
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.compile.compiled import Compiled, Edited
from tui_transform.engine.core.errors import Cancelled, NeedsWarehouse, TransformError
from tui_transform.engine.core.nodes import Templated
from tui_transform.engine.core.text.phrases import first_line

NEEDS_WAREHOUSE = "it queries the warehouse to compile"

_MOST_FILLINGS = 40
_KEEPS_ITS_COLUMNS = (None, "ignore", "fail")  # values of `on_schema_change`


class Query:
    """One rendering. It has a `tree`, or else a `failure`."""

    def __init__(self, runtime: Runtime, node: Templated, names_of: NamesOf, first: "Query | None") -> None:
        self.runtime = runtime
        self.node = node
        self._first = first
        self.build = OfflineBuild(runtime, node, self._with_own(names_of), later=first is not None)
        self.build.leave_holes()
        self.sql = self._rendered = ""
        self.tree: exp.Expr | None = None
        self.failure: TransformError | Unreadable | None = None
        try:
            compiled = self.build.render()
            self._rendered = compiled.sql
            if not (first and first._rendered == compiled.sql):
                self._parse(compiled)
        except Cancelled:
            raise
        except (TransformError, Unreadable) as error:
            self.failure = error

    def _parse(self, compiled: Compiled) -> None:
        fillings = Fillings(compiled.sql if self.build.has_holes else "")
        for _ in range(_MOST_FILLINGS):
            filled = Edited(compiled, fillings.edits) if self.build.has_holes else compiled
            self.sql = filled.sql
            self.places = SourcePlaces(filled, self.runtime.project.files)
            try:
                self.tree = parsed(self.sql, self.runtime.adapter)
                return
            except Unreadable as error:
                if not self.build.has_holes:
                    raise
                if not fillings.try_another(error.offset):
                    break
        raise NeedsWarehouse

    @property
    def why_unread(self) -> str:
        if isinstance(self.failure, NeedsWarehouse) or (self.failure and self.build.has_holes):
            return NEEDS_WAREHOUSE
        if isinstance(self.failure, TransformError):
            return f"it does not compile: {first_line(self.failure.message)}"
        if self.failure:
            return str(self.failure)
        is_query = isinstance(self.tree, exp.Query | exp.Values | exp.Pivot)
        return "" if is_query else "its SQL is not a query"

    def bound(self, names_of: NamesOf) -> "Bound":
        return Bound(self, self._with_own(names_of))

    def _with_own(self, names_of: NamesOf) -> NamesOf:
        """A later run finds the table that the first one built."""

        def names(unique_id: str) -> Names:
            if unique_id != self.node.unique_id:
                return names_of(unique_id)
            if not self._first:
                return [None]
            may_grow = self.node.config.get("on_schema_change") not in _KEEPS_ITS_COLUMNS
            return [*self._first.bound(names_of).names, *[None] * may_grow]

        return names


class Bound:
    """A query, given the columns of the nodes that it reads."""

    def __init__(self, query: Query, names_of: NamesOf) -> None:
        runtime = query.runtime
        self.query = query
        nodes = [query.node, *parents_of(runtime, query.node), *query.build.other_seeds]
        self.reader = QueryReader(
            runtime.adapter.dialect, tables_of(runtime, nodes, names_of), query.build.has_holes
        )
        self.table = as_built(runtime, query.node, self.reader.query(query.tree or exp.Null(), None, {}))

    @cached_property
    def names(self) -> Names:
        outputs = self.table.outputs
        return [None if not one or isinstance(one.name, Unnamed) else one.name for one in outputs]

    @cached_property
    def mentions(self) -> list[Use | Unfollowed]:
        found = uses_in(self.reader)
        if not self.query.build.has_holes:
            return list(found)
        known = (one for one in found if not (isinstance(one, Use) and HOLE in ".".join(one.name.parts)))
        return [Unfollowed(NEEDS_WAREHOUSE), *known]

    @property
    def uses(self) -> Iterator[Use]:
        return (use for use in self.mentions if isinstance(use, Use))


def queries_of(runtime: Runtime, node: Templated, names_of: NamesOf) -> list[Query]:
    """A later build's only if it differs."""
    first = Query(runtime, node, names_of, None)
    if not first.build.varies:
        return [first]
    later = Query(runtime, node, names_of, first)
    return [first, later] if later.tree or later.failure else [first]
