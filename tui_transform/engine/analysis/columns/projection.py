"""The columns of a select list."""

import re
from functools import partial

from sqlglot import exp

from tui_transform.engine.analysis.columns.binding import bind
from tui_transform.engine.analysis.columns.holes import HOLE
from tui_transform.engine.analysis.columns.inputs import column_parts
from tui_transform.engine.analysis.columns.origins import Trace
from tui_transform.engine.analysis.columns.scope import Scope
from tui_transform.engine.analysis.columns.stars import starred
from tui_transform.engine.analysis.columns.tables import (
    Named,
    Output,
    Outputs,
    Table,
    Uniform,
    Unnamed,
    first_with,
    opaque,
)

_NUMBERED = re.compile(r"_\d+$")


class Projection(Table):
    def __init__(self, items: list[exp.Expr], scope: Scope) -> None:
        super().__init__()
        self._parts = [part for item in items for part in _parts(item, scope)]
        self._numbers_duplicates = scope.dialect.numbers_duplicates

    def _list(self) -> Outputs:
        outputs = [o for part in self._parts for o in (part.outputs if isinstance(part, Table) else [part])]
        return _numbered(outputs) if self._numbers_duplicates else outputs

    def has(self, name: str) -> bool | None:
        return any(_is_named(part, name) for part in self._parts) or super().has(name)

    def _find(self, name: str) -> Trace:
        """Of two columns with one name the first counts, so a star before a named one is searched."""
        if self._numbers_duplicates and _NUMBERED.search(name) and name in self._named:
            return super()._find(name)
        stars: list[Table] = []
        for part in self._parts:
            if isinstance(part, Table):
                stars.append(part)
            elif _is_named(part, name):
                earlier = next((star for star in stars if star.has(name)), None)
                return earlier.find(name) if earlier else part.trace()
        return first_with(name, stars)


def _is_named(part: Output | Table, name: str) -> bool:
    return isinstance(part, Output) and part.name.lower() == name


def _parts(item: exp.Expr, scope: Scope) -> list[Output | Table]:
    """A hole may hide any number of columns."""
    if not (scope.has_holes and any(HOLE in word.name for word in item.find_all(exp.Identifier))):
        return [_part(item, scope)]
    hidden = opaque("part of it comes from the warehouse")
    return [hidden, _part(item, scope)] if item.alias and HOLE not in item.alias else [hidden]


def _part(item: exp.Expr, scope: Scope) -> Output | Table:
    if table := starred(item, scope):
        return table
    trace = partial(scope.trace, item)
    if isinstance(item, exp.Aliases) or (scope.dialect.unnests_structs and _may_spread(item)):
        return Uniform([None], trace)
    if isinstance(item, exp.Alias | exp.Column | exp.Dot) and item.output_name:
        return Output(item.output_name, trace, partial(_named, item, scope))
    if isinstance(column := _naming_column(item, scope), exp.Column) and column.output_name:
        cast = item.find(exp.Cast)
        named = partial(_named, column, scope)
        return Output(column.output_name, trace, (lambda: named()._replace(value=cast.to)) if cast else named)
    return Output(Unnamed(item.sql(scope.dialect.name, comments=False)), trace)


def _naming_column(item: exp.Expr, scope: Scope) -> exp.Expr:
    """`distinct(id)` gives a column `id`, and on some warehouses so does `id::text`."""
    while isinstance(item, exp.Paren) or (scope.dialect.casts_keep_names and isinstance(item, exp.Cast)):
        item = item.this
    return item


def _may_spread(item: exp.Expr) -> bool:
    """The fields of a struct keep their names whatever the alias, but a list's items take it."""
    inner = item.unalias()
    return isinstance(inner, exp.Explode) and (inner is item or bool(inner.expressions))


def _named(item: exp.Expr, scope: Scope) -> Named:
    inner = item.unalias().unnest()
    parts = column_parts(inner)
    binding = bind(parts, scope, "select", item) if parts else None
    source = binding.named() if binding and binding.part == len(parts) - 1 else None
    if source and isinstance(item, exp.Column):
        return source._replace(spellers=(item.this,))
    alias = item.args.get("alias")
    own = (alias,) if alias else ()
    return Named(own, own, inner.to if isinstance(inner, exp.Cast) else source and source.value)


def _numbered(outputs: Outputs) -> Outputs:
    """A column whose name is taken gets the first free one of name_1, name_2 and so on."""
    taken: set[str] = set()
    for index, output in enumerate(outputs):
        if output:
            name = output.name
            number = 1
            while name.lower() in taken:
                name = f"{output.name}_{number}"
                number += 1
                outputs[index] = Output(name, output.trace)
            taken.add(name.lower())
    return outputs
