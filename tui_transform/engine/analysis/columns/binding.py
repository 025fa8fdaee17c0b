"""Which column a name in a query means, or why it means none.

Where warehouses differ, it takes the most forgiving one's view.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, NamedTuple

from sqlglot import exp

from tui_transform.engine.analysis.columns.scope import Scope
from tui_transform.engine.analysis.columns.tables import Joined, Named, Table, Unnamed, merged

# "group" stands for the other clauses that may read the select list's columns, and "filter" for the rest.
Clause = Literal["select", "filter", "group", "order"]
State = Literal[
    "found",
    "maybe",  # in a table whose columns are not all known
    "row",  # the name of a table
    "ambiguous",
    "missing",
    "no table",
]


class Binding(NamedTuple):
    state: State
    part: int = 0  # of the name that is the column: those before it name a table, and those after it fields
    named: Callable[[], Named] = Named
    table: Table | None = None  # where it is, may be, or was looked for


def bind(parts: tuple[str, ...], scope: Scope, clause: Clause, item: exp.Expr | None = None) -> Binding:
    """`item` is that of the select list, if the name is in one."""
    missing = None
    for index, qualifier in enumerate(parts[:-1]):
        for level in _outwards(scope):
            if table := level.tables.get(qualifier):
                binding = _in_table(parts[index + 1], table)._replace(part=index + 1)
                if binding.state != "missing":
                    return binding
                missing = missing or binding
    binding = _bare(parts[0], scope, clause, item)
    if len(parts) == 1 or binding.state == "found":
        return binding
    if missing:
        return missing
    if binding.state == "missing" and not any("" in level.tables for level in _outwards(scope)):
        return Binding("no table" if len(parts) == 2 else "maybe")
    return Binding("maybe", 0, lambda: binding.named()._replace(certain=False), binding.table)


def visible(scope: Scope) -> Iterator[tuple[str, Table]]:
    """Each table with its alias, the nearest first."""
    return iter({(alias, table): None for level in _outwards(scope) for alias, table in level.tables.items()})


def _outwards(scope: Scope | None) -> Iterator[Scope]:
    while scope:
        yield scope
        scope = scope.outer


def _in_table(name: str, table: Table) -> Binding:
    if output := table.listed(name):
        return Binding("found", 0, output.named, table)
    if table.is_open:
        return Binding("maybe", 0, partial(table.named, name), table)
    return Binding("missing", table=table)


def _bare(name: str, scope: Scope, clause: Clause, item: exp.Expr | None) -> Binding:
    result = scope.selected.listed(name) if clause in ("group", "order") else None
    if result and clause == "order":
        return Binding("found", 0, result.named)
    maybe = None
    for level in _outwards(scope):
        binding = _in_table(name, level.joined)
        alias = _alias(name, level, clause, item)
        if binding.state == "maybe":
            maybe = maybe or binding
        other = binding if binding.state == "found" else alias
        if other and maybe:
            return _either(maybe, other)
        if other is binding and level is scope and not (alias or result):
            return _if_ambiguous(name, scope) or binding
        if other:
            return other
    if maybe:
        return maybe
    if result:
        return Binding("found", 0, result.named)
    if any(name in level.tables for level in _outwards(scope)):
        return Binding("row")
    if clause in ("group", "order") and _may_be_made_up(name, scope.selected):
        return Binding("maybe")
    return Binding("missing", table=scope.joined)


def _if_ambiguous(name: str, scope: Scope) -> Binding | None:
    joined = scope.joined
    holders = joined.holders(name)
    if len(holders) < 2 or len({holder.name for holder in holders}) > 1:  # quotes may keep two apart
        return None
    forgives = scope.dialect.forgives_ambiguity
    if isinstance(joined, Joined) and joined.joins_by(None if forgives else name):
        return None
    is_selected = any(item.table and item.name.lower() == name for item in scope.bare_items)
    if forgives and (is_selected or name in scope.tables):
        return None
    return Binding("ambiguous", 0, lambda: merged([holder.named() for holder in holders]))


def _alias(name: str, scope: Scope, clause: Clause, item: exp.Expr | None) -> Binding | None:
    alias = scope.aliases.get(name)
    if alias is None or alias is item or not (scope.dialect.reads_aliases or clause in ("group", "order")):
        return None
    word = alias.args["alias"]
    return Binding("found", 0, partial(Named, (word,), (word,)))


def _either(maybe: Binding, other: Binding) -> Binding:
    def named() -> Named:
        return merged([maybe.named(), other.named()])._replace(value=None, certain=False)

    return Binding("found", 0, named)


def _may_be_made_up(name: str, selected: Table) -> bool:
    """As in `select count(*) ... order by count`."""
    return any(
        output is None
        or (isinstance(output.name, Unnamed) and name in re.findall(r"\w+", output.name.lower()))
        for output in selected.outputs
    )
