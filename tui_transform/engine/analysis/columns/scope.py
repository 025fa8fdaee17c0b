"""Following the names in an expression to the tables that a query can see."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from sqlglot import exp

from tui_transform.engine.analysis.columns.inputs import Input, Name, Unfollowed, column_parts, inputs
from tui_transform.engine.analysis.columns.origins import NOTHING, Trace, derived, unknown
from tui_transform.engine.analysis.columns.tables import EMPTY, Table
from tui_transform.engine.sql.dialect import Dialect


@dataclass
class Scope:
    dialect: Dialect
    subquery: Callable[[exp.Expr, "Scope"], Table]
    outer: "Scope | None" = None
    tables: dict[str, Table] = field(default_factory=dict)  # by alias
    joined: Table = EMPTY  # all of the FROM clause
    windows: dict[str, exp.Expr] = field(default_factory=dict)
    # The select list's own names, which its other expressions may use.
    aliases: dict[str, exp.Expr] = field(default_factory=dict)
    selected: Table = EMPTY  # what the select list gives
    bare_items: list[exp.Column] = field(default_factory=list)
    has_holes: bool = False
    _following: list[exp.Expr] = field(default_factory=list)
    _followed: dict[int, Trace] = field(default_factory=dict)  # by id, since equal expressions can differ

    def trace(self, expression: exp.Expr) -> Trace:
        if id(expression) not in self._followed:
            self._following.append(expression)
            try:
                self._followed[id(expression)] = self._trace(expression)
            finally:
                self._following.pop()
        return self._followed[id(expression)]

    def all_of(self, expressions: Iterable[exp.Expr]) -> Trace:
        return derived(map(self.trace, expressions))

    def table(self, alias: str) -> Table | None:
        return self.tables.get(alias) or (self.outer.table(alias) if self.outer else None)

    def _trace(self, expression: exp.Expr) -> Trace:
        while isinstance(expression, exp.Alias | exp.Paren):
            expression = expression.this
        if parts := column_parts(expression):
            return self._dotted(parts)
        return derived(map(self._input, inputs(expression, self.dialect)))

    def _input(self, found: Input) -> Trace:
        match found:
            case Name(parts, _, certain):
                return self._dotted(parts) if certain else self._if_column(parts)
            case Unfollowed(reason):
                return unknown(reason)
            case exp.Star():
                return self.joined.whole_row()
            case exp.Window():
                named = self.windows.get(found.alias.lower())
                return self.trace(named) if named else NOTHING
        return self.subquery(found, self).whole_row()

    def _dotted(self, parts: tuple[str, ...]) -> Trace:
        """`a.b.c` is a column of a table that may have a schema, or a field within a column."""
        for index, name in enumerate(parts[:-1]):
            if table := self.table(name):
                column, *fields = parts[index + 1 :]
                trace = table.whole_row() if column == "*" else table.find(column)
                return derived([trace]) if fields else trace
        return derived([self._name(parts[0])]) if parts[1:] else self._name(parts[0])

    def _if_column(self, parts: tuple[str, ...]) -> Trace:
        present = any(map(self.table, parts[:-1])) or self._has(parts[0])
        if present is None:
            reason = f"{parts[0]} may be a column of a table whose columns are not known"
            return unknown(reason, self._dotted(parts))
        return self._dotted(parts) if present else NOTHING

    def _has(self, name: str) -> bool | None:
        """Whether this query or one around it has the column. None if it cannot be told."""
        here = self._alias(name) is not None or self.joined.has(name)
        return self.outer._has(name) if here is False and self.outer else here

    def _name(self, name: str) -> Trace:
        """A table's column outranks an alias in the select list, which outranks an outer query."""
        alias = self._alias(name)
        joined = self.joined
        outer = self.outer
        if not (alias or outer or name in self.tables):
            return joined.find(name)  # without `has`, which would read the parents to list their columns
        present = joined.has(name)
        if present is None and alias:
            reason = f"{name} is an alias, and may also be a column of a table whose columns are not known"
            return unknown(reason, joined.find(name), self.trace(alias))
        if present is None and outer and outer._has(name):
            reason = f"{name} is in the outer query, and may also be in a table whose columns are not known"
            return unknown(reason, joined.find(name), outer._name(name))
        if present is not False:
            return joined.find(name)
        if alias:
            return self.trace(alias)
        if name in self.tables:
            return self.tables[name].whole_row()
        return outer._name(name) if outer else joined.find(name)

    def _alias(self, name: str) -> exp.Expr | None:
        """Only an earlier item's alias can be meant, and not one that itself reads a column of that name."""
        alias = self.aliases.get(name)
        item = self._following[-1] if self._following else None
        if not (alias and item) or item.parent is not alias.parent or (alias.index or 0) >= (item.index or 0):
            return None
        return None if any(column.name.lower() == name for column in alias.find_all(exp.Column)) else alias
