"""`*`, `table.*` and `columns(...)` in a select list."""

import re
from collections.abc import Callable
from functools import partial

from sqlglot import exp

from tui_transform.engine.analysis.columns.origins import Trace, unknown
from tui_transform.engine.analysis.columns.scope import Scope
from tui_transform.engine.analysis.columns.tables import Named, Output, Outputs, Table, Uniform, opaque

Filter = Callable[[str], object]


def starred(item: exp.Expr, scope: Scope) -> Table | None:
    """The columns that an item of a select list picks, or None if it is an ordinary one."""
    if _is_star(item):
        return _star(item, scope)
    if isinstance(item, exp.Column):
        return None
    if isinstance(item, exp.Like | exp.ILike) and _is_star(item.this) and not item.args.get("negate"):
        return _star(item.this, scope, _like(item.expression.name, isinstance(item, exp.ILike)))
    if isinstance(item, exp.Columns) and _is_star(item.this):
        return _star(item.this, scope)
    if isinstance(item, exp.Columns) and item.this.is_string and (pattern := _regex(item.this.name)):
        return Star(scope.joined, exp.Star(), scope, pattern.search)
    if _may_be_several(item):
        return opaque(f"{item.sql(scope.dialect.name)[:60]} picks its columns by pattern")
    return None


def star_of(item: exp.Expr) -> exp.Star | None:
    """The star of such an item, which holds its EXCLUDE, REPLACE and RENAME."""
    if isinstance(item, exp.Columns | exp.Like | exp.ILike):
        item = item.this
    return (item if isinstance(item, exp.Star) else item.this) if _is_star(item) else None


def _is_star(item: exp.Expr) -> bool:
    return isinstance(item, exp.Star) or (isinstance(item, exp.Column) and item.is_star)


def _may_be_several(item: exp.Expr) -> bool:
    if isinstance(item, exp.Binary | exp.Not) and any(map(_is_star, item.iter_expressions())):
        return True
    return any(not columns.args.get("unpack") for columns in item.find_all(exp.Columns))


def _star(item: exp.Expr, scope: Scope, keeps: Filter | None = None) -> Table:
    star = item if isinstance(item, exp.Star) else item.this
    if like := star.args.get("ilike"):
        keeps = _like(like.name, True)
    table = _table_or_struct(item, scope) if isinstance(item, exp.Column) else scope.joined
    return Star(table, star, scope, keeps) if keeps or any(star.args.values()) else table


def _table_or_struct(star: exp.Column, scope: Scope) -> Table:
    return scope.table(star.table.lower()) or Uniform(
        [None], partial(scope.all_of, [exp.column(star.table, star.db or None)])
    )


def _like(pattern: str, ignore_case: bool) -> Filter:
    regex = re.escape(pattern).replace("%", ".*").replace("_", ".")
    return re.compile(regex, re.IGNORECASE if ignore_case else 0).fullmatch


def _regex(pattern: str) -> re.Pattern[str] | None:
    try:
        return re.compile(pattern)
    except re.error:
        return None


class Star(Table):
    """A table's columns, after EXCLUDE, REPLACE, RENAME and a pattern."""

    def __init__(self, table: Table, star: exp.Expr, scope: Scope, keeps: Filter | None = None) -> None:
        super().__init__()
        self._table = table
        self._scope = scope
        self._keeps = keeps
        self._replaced = {item.alias.lower(): item for item in star.args.get("replace") or ()}
        renames = [item for item in star.args.get("rename") or () if isinstance(item, exp.Alias)]
        self._aliases = {item.alias: item.args["alias"] for item in renames}
        # By a table's alias, or "", and a column: its new name, or None if it is excluded.
        self._moved: dict[tuple[str, str], str | None] = {
            **{_key(item.this): item.alias for item in renames},
            **{_key(column): None for column in star.args.get("except_") or ()},
        }

    def _list(self) -> Outputs:
        outputs: Outputs = []
        for output in self._table.outputs:
            if output is None:
                outputs.append(None)
            elif name := self._new_name(output):
                replacement = self._replaced.get(output.name.lower())
                trace = partial(self._scope.trace, replacement) if replacement else output.trace
                outputs.append(Output(name, trace, partial(self._renamed, output, name)))
        return outputs

    def _renamed(self, output: Output, name: str) -> Named:
        named = output.named()
        value = None if output.name.lower() in self._replaced else named.value
        alias = self._aliases.get(name) if name != output.name else None
        return Named((alias,), (alias,), value) if alias else named._replace(value=value)

    def _new_name(self, output: Output) -> str | None:
        if self._keeps and not self._keeps(output.name):
            return None
        for (owner, name), new in self._moved.items():
            if name == output.name.lower():
                table = self._scope.table(owner)
                if not table or table is self._table or output in table.outputs:
                    return new
        return output.name

    def _renamed_from(self, name: str) -> str | None:
        return next((old for (_, old), new in self._moved.items() if new and new.lower() == name), None)

    def has(self, name: str) -> bool | None:
        if self._renamed_from(name) or (name in self._replaced and ("", name) not in self._moved):
            return True
        present = super().has(name)
        removed = ("", name) in self._moved or (self._keeps and not self._keeps(name))
        return False if present is None and removed else present

    def _find(self, name: str) -> Trace:
        old = self._renamed_from(name)
        if any(owner and moved == (old or name) for owner, moved in self._moved) and name in self._named:
            return super()._find(name)  # only the listing tells apart two tables' columns of one name
        if not old and ("", name) in self._moved:
            return unknown(f"no column {name} was found")
        name = old or name
        return self._scope.trace(self._replaced[name]) if name in self._replaced else self._table.find(name)


def _key(column: exp.Expr) -> tuple[str, str]:
    return column.text("table").lower(), column.name.lower()
