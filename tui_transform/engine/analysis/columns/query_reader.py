"""Turning a query's syntax tree into the table that it produces."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from sqlglot import exp

from tui_transform.engine.analysis.columns.pivots import pivoted
from tui_transform.engine.analysis.columns.projection import Projection
from tui_transform.engine.analysis.columns.scope import Scope
from tui_transform.engine.analysis.columns.table_functions import function_table
from tui_transform.engine.analysis.columns.tables import (
    EMPTY,
    Joined,
    Recursive,
    Renamed,
    Table,
    Union,
    foreign,
    opaque,
)
from tui_transform.engine.core.relation import CTE_PREFIX
from tui_transform.engine.sql.dialect import Dialect

Ctes = dict[str, Table]

_WRAPPERS = exp.Table | exp.Subquery | exp.Lateral | exp.TableFromRows  # each gives its content an alias


class Part(NamedTuple):
    """A select, join, union, pivot, table function or VALUES, with what its expressions can see."""

    node: exp.Expr
    scope: Scope
    sides: tuple[Table, ...] = ()  # of a join


class QueryReader:
    def __init__(
        self, dialect: Dialect, nodes: Mapping[tuple[str, ...], Table], has_holes: bool = False
    ) -> None:
        """`nodes` has the ones that the query may read, by the parts of their names in lower case."""
        self._dialect = dialect
        self._nodes = nodes
        self._has_holes = has_holes
        self.parts: list[Part] = []  # as they are met: a subquery in an expression only once it is asked for
        self.unknown_tables: list[exp.Table] = []
        self.has_unread_parts = False

    def query(self, query: exp.Expr, outer: Scope | None, ctes: Ctes) -> Table:
        ctes = self._with(query, outer, ctes)
        match query:
            case exp.Select():
                return self._select(query, outer, ctes)
            case exp.SetOperation():
                branches = [self.query(branch, outer, ctes) for branch in _branches(query)]
                scope = self._met(query, self._scope(outer, ctes))
                by_name = bool(query.args.get("by_name"))
                scope.selected = branches[0] if isinstance(query, exp.Except) else Union(branches, by_name)
                return scope.selected
            case exp.Pivot():
                return pivoted(query, self._met(query, self._from(query.this, [], outer, ctes)))
            case exp.Values():
                return self._values(query, self._met(query, self._scope(outer, ctes)))
            case exp.Subquery() | exp.Table():
                return self._from(query, [], outer, ctes).joined
        return self._unread("its SQL is not a query")

    def _unread(self, reason: str) -> Table:
        self.has_unread_parts = True
        return opaque(reason)

    def _met(self, node: exp.Expr, scope: Scope, *sides: Table) -> Scope:
        self.parts.append(Part(node, scope, sides))
        return scope

    def _with(self, query: exp.Expr, outer: Scope | None, ctes: Ctes) -> Ctes:
        clause = query.args.get("with_")
        if not clause:
            return ctes
        ctes = dict(ctes)
        for cte in clause.expressions:
            name = cte.alias.lower()
            ephemeral = self._nodes.get((name,)) if name.startswith(CTE_PREFIX) else None
            # Tables are read lazily, so each CTE is given the names as they stand now.
            ctes[name] = ephemeral or self._cte(cte, outer, dict(ctes), bool(clause.recursive))
        return ctes

    def _cte(self, cte: exp.CTE, outer: Scope | None, ctes: Ctes, recursive: bool) -> Table:
        name = cte.alias.lower()
        body = cte.this.unnest()

        def read(query: exp.Expr, itself: Table | None = None) -> Table:
            return _aliased(self.query(query, outer, ctes | {name: itself} if itself else ctes), cte)

        if not (isinstance(body, exp.Union) and (recursive or not self._known([name], ctes))):
            return read(cte.this)
        if all(table.name.lower() != name or table.db for table in body.find_all(exp.Table)):
            return read(body)
        return Recursive(read(_branches(body)[0]), partial(read, body))

    def _select(self, select: exp.Select, outer: Scope | None, ctes: Ctes) -> Table:
        clause = select.args.get("from_")
        views = [exp.Join(this=view) for view in select.args.get("laterals") or ()]
        joins = [*(select.args.get("joins") or ()), *views]
        scope = self._from(clause.this, joins, outer, ctes) if clause else self._scope(outer, ctes)
        scope.windows = {window.name.lower(): window for window in select.args.get("windows") or ()}
        scope.aliases = {i.alias.lower(): i for i in reversed(select.expressions) if isinstance(i, exp.Alias)}
        scope.bare_items = [item for item in select.expressions if isinstance(item, exp.Column)]
        if select.args.get("match"):  # later versions of sqlglot put it in the FROM clause
            return self._unread("MATCH_RECOGNIZE is not followed")
        scope.selected = Projection(select.expressions, self._met(select, scope))
        return scope.selected

    def _scope(self, outer: Scope | None, ctes: Ctes) -> Scope:
        return Scope(self._dialect, partial(self.query, ctes=ctes), outer, has_holes=self._has_holes)

    def _from(self, first: exp.Expr, joins: list[exp.Join], outer: Scope | None, ctes: Ctes) -> Scope:
        scope = self._scope(outer, ctes)
        scope.joined = self._joined(first, joins, scope, ctes)
        return scope

    def _joined(self, first: exp.Expr, joins: list[exp.Join], scope: Scope, ctes: Ctes) -> Table:
        table = nearest = self._item(first, scope, EMPTY, ctes)  # `nearest` begins after the last comma
        for join in [*(first.args.get("joins") or ()), *joins]:
            using = [column.name.lower() for column in join.args.get("using") or ()]
            keys = None if join.method == "NATURAL" else using
            right = self._item(join.this, scope, table, ctes)
            both = Joined(table, right, join.side, keys, self._dialect.join_keys_first)
            if not (using or join.args.get("on")):
                near = right
            else:
                near = both if nearest is table else Joined(nearest, right, join.side, keys)
            self._met(join, Scope(self._dialect, scope.subquery, scope, scope.tables, near), table, right)
            if join.args.get("pivots"):
                table = nearest = self._unread("it pivots a join")
            elif join.kind not in ("SEMI", "ANTI"):
                table = both
                nearest = near
        return table

    def _item(self, item: exp.Expr, scope: Scope, left: Table, ctes: Ctes) -> Table:
        """One table of a FROM clause. It can see the tables to its left."""
        if isinstance(item, exp.Subquery) and isinstance(item.this, exp.Table) and not item.alias:
            return self._joined(item.this, [], scope, ctes)
        visible = scope.outer
        if left is not EMPTY:
            visible = Scope(self._dialect, scope.subquery, scope.outer, dict(scope.tables), left)
        table = _aliased(self._source(item, visible, ctes), item)
        name = item.alias_or_name.lower()
        namesake = scope.tables.get(name)  # from another schema
        scope.tables[name] = Joined(namesake, table) if namesake else table
        for pivot in item.args.get("pivots") or ():
            turned = Scope(self._dialect, scope.subquery, None, dict(scope.tables), table)
            table = _aliased(pivoted(pivot, self._met(pivot, turned)), pivot)
            scope.tables[(pivot.alias or item.alias_or_name).lower()] = table
        return table

    def _source(self, item: exp.Expr, visible: Scope | None, ctes: Ctes) -> Table:
        if not isinstance(item, _WRAPPERS | exp.Unnest | exp.Values):
            return self._unread("its FROM clause has syntax that is not followed")
        inner = item.this if isinstance(item, _WRAPPERS) else item
        if isinstance(inner, exp.Identifier | exp.DynamicIdentifier) and isinstance(item, exp.Table):
            name = ".".join(part.name for part in item.parts)
            parts = [part.name.lower() for part in item.parts]
            if known := self._known(parts, ctes):
                return known
            self.unknown_tables.append(item)
            return foreign(f"it reads {name}, which is not a ref, a source or a seed")
        if isinstance(inner, exp.Func):
            return function_table(inner, item, self._met(inner, visible or self._scope(None, ctes)))
        return self.query(inner, visible, ctes)

    def _known(self, parts: list[str], ctes: Ctes) -> Table | None:
        return (ctes.get(parts[0]) if len(parts) == 1 else None) or self._nodes.get(tuple(parts))

    def _values(self, values: exp.Values, scope: Scope) -> Table:
        rows = [row.expressions if isinstance(row, exp.Tuple) else [row] for row in values.expressions]
        prefix, first = self._dialect.values_column
        names = [exp.Identifier(this=f"{prefix}{first + index}") for index in range(len(rows[0]))]
        return Renamed(Union([Projection(row, scope) for row in rows]), names)


def _aliased(table: Table, item: exp.Expr) -> Table:
    alias = item.args.get("alias")
    return Renamed(table, alias.columns) if isinstance(alias, exp.TableAlias) and alias.columns else table


def _branches(operation: exp.SetOperation) -> list[exp.Expr]:
    """A long chain of unions leans left, too deep to recurse into."""
    branches = [operation.expression]
    left = operation.this
    while type(left) is type(operation) and left.args.get("by_name") == operation.args.get("by_name"):
        branches.append(left.expression)
        left = left.this
    return [left, *reversed(branches)]
