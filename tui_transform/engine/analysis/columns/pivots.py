"""PIVOT and UNPIVOT, as a statement or after a table."""

from functools import partial
from itertools import cycle

from sqlglot import exp

from tui_transform.engine.analysis.columns.projection import Projection
from tui_transform.engine.analysis.columns.scope import Scope
from tui_transform.engine.analysis.columns.stars import Star
from tui_transform.engine.analysis.columns.tables import (
    Joined,
    Listed,
    Named,
    Output,
    Outputs,
    Table,
    Uniform,
    Unnamed,
    opaque,
)


def pivoted(pivot: exp.Expr, scope: Scope) -> Table:
    """`scope` holds the table that is turned."""
    if not pivot.args.get("unpivot"):
        return _pivot(pivot, scope)
    if any(part.find(exp.Columns, exp.Star) for part in [*pivot.expressions, *_fields(pivot)]):
        return opaque("it unpivots columns that are picked by pattern")
    return _unpivot(pivot, scope)


def _pivot(pivot: exp.Expr, scope: Scope) -> Table:
    keys = [field.this for field in _fields(pivot)]
    used = [*pivot.expressions, *keys, *(pivot.args.get("using") or ())]
    group = pivot.args.get("group")
    kept = Projection(group.expressions, scope) if group else _without(used, scope)
    names = pivot.args.get("columns")
    if not names or any(field.find(exp.Query) for field in _fields(pivot)):  # the rows give the names
        return Joined(kept, Uniform([None], partial(scope.all_of, used)))
    made = zip(names, cycle(pivot.expressions))  # for each value, a column for each aggregate
    return Joined(
        kept, Listed([Output(Unnamed(n.name), partial(scope.all_of, [one, *keys])) for n, one in made])
    )


def _unpivot(pivot: exp.Expr, scope: Scope) -> Table:
    if fields := _fields(pivot):
        groups = fields[0].expressions
        label = fields[0].this
        values = pivot.expressions
    elif into := pivot.args.get("into"):
        groups = pivot.expressions
        label = into.this
        values = into.expressions
    else:
        groups = pivot.expressions
        label = exp.column("name")
        values = [exp.column("value")]
    names = [name for value in values for name in value.find_all(exp.Identifier)]
    # In `(a, b), (c, d) into ... value v, w`, v comes from a and c.
    sources = zip(*(_members(group) for group in groups), strict=False)
    made = [(label.find(exp.Identifier) or label, ()), *zip(names, sources, strict=False)]
    cells: Outputs = [
        Output(name.name, partial(scope.all_of, some), partial(Named, (name,), (name,)))
        for name, some in made
    ]
    return Joined(_without(groups, scope), Listed(cells))


def pivot_inputs(pivot: exp.Expr) -> list[exp.Expr]:
    """The parts that read the table's columns, unlike those that list values or give names."""
    fields = _fields(pivot)
    if pivot.args.get("unpivot"):
        return [one.unalias() for one in (fields[0].expressions if fields else pivot.expressions)]
    keys = [one.this if isinstance(one, exp.In) else one for one in (*pivot.expressions, *fields)]
    return [*keys, *(pivot.args.get("using") or ()), *filter(None, [pivot.args.get("group")])]


def _fields(pivot: exp.Expr) -> list[exp.Expr]:
    return pivot.args.get("fields") or []


def _members(group: exp.Expr) -> list[exp.Expr]:
    inner = group.unalias()
    return inner.expressions if isinstance(inner, exp.Tuple) else [inner]


def _without(used: list[exp.Expr], scope: Scope) -> Table:
    columns = [exp.column(column.name) for expression in used for column in expression.find_all(exp.Column)]
    return Star(scope.joined, exp.Star(except_=columns), scope)
