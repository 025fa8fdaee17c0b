"""Every name of a column in a query, in whichever clause, with what it means."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sqlglot import exp

from tui_transform.engine.analysis.columns.binding import Binding, Clause, bind
from tui_transform.engine.analysis.columns.inputs import Name, Unfollowed, mentions
from tui_transform.engine.analysis.columns.pivots import pivot_inputs
from tui_transform.engine.analysis.columns.query_reader import Part, QueryReader
from tui_transform.engine.analysis.columns.scope import Scope
from tui_transform.engine.analysis.columns.stars import star_of
from tui_transform.engine.analysis.columns.table_functions import is_known_function
from tui_transform.engine.analysis.columns.tables import Table, merged
from tui_transform.engine.core.reports.column_uses import Role

_CLAUSES: dict[str, Clause] = {
    **dict.fromkeys(("where", "prewhere", "connect"), "filter"),
    **dict.fromkeys(("group", "having", "qualify", "windows", "distinct", "cluster", "distribute"), "group"),
    **dict.fromkeys(("order", "sort"), "order"),
}


class Use(NamedTuple):
    name: Name
    binding: Binding
    scope: Scope
    role: Role = "read"
    sides: tuple[Table, ...] = ()  # of the join, for a name in USING

    @property
    def word(self) -> exp.Expr:
        return self.name.words[self.binding.part]


def uses_in(reader: QueryReader) -> Iterator[Use | Unfollowed]:
    """Of the queries that it has read, and of their subqueries."""
    seen = set[int]()
    for part in reader.parts:  # which grows meanwhile
        if id(part.node) not in seen:
            seen.add(id(part.node))
            yield from _in_part(part)


def _in_part(part: Part) -> Iterator[Use | Unfollowed]:
    node, scope, _ = part
    match node:
        case exp.Select():
            for item in node.expressions:
                yield from _in_item(item, scope)
            for key, value in node.args.items():
                if value and key in _CLAUSES:
                    yield from _in_clause(value if isinstance(value, list) else [value], scope, _CLAUSES[key])
        case exp.Join():
            yield from _in_clause([node.args.get("on"), node.args.get("match_condition")], scope)
            yield from (_join_key(key, part) for key in node.args.get("using") or ())
            if node.method == "NATURAL":
                yield Unfollowed("a natural join matches columns by their names")
        case exp.SetOperation():  # some warehouses sort it by the names of any branch
            yield from _in_clause([node.args.get("order")], scope, "order", certain=False)
            if node.args.get("by_name"):
                yield Unfollowed("a union matches columns by their names")
        case exp.Pivot():
            yield from _in_clause(pivot_inputs(node), scope)
            if node.args.get("unpivot"):
                yield Unfollowed("UNPIVOT turns the names of columns into values")
        case exp.Values():
            yield from _in_clause(node.expressions, scope)
        case _:
            yield from _in_clause([node], scope, certain=is_known_function(node, scope))


def _in_item(item: exp.Expr, scope: Scope) -> Iterator[Use | Unfollowed]:
    if not (star := star_of(item)):
        for use in _in_clause([item], scope, "select", item):
            is_whole = isinstance(use, Use) and isinstance(item, exp.Column) and use.word is item.this
            yield use._replace(role="selected") if is_whole and isinstance(use, Use) else use
        return
    if star.args.get("ilike") or isinstance(item, exp.Like | exp.ILike):
        yield Unfollowed("a star picks columns by pattern")
    owner = star.parent.parts[:-1] if isinstance(star.parent, exp.Column) else []
    if owner and not scope.table(owner[-1].name.lower()):  # a struct, or a slip
        yield _use(Name((*_lower(owner), "*"), [*owner, star]), scope, "select")
        return
    replaced = star.args.get("replace") or ()
    moved = [*(star.args.get("except_") or ()), *(one.this for one in star.args.get("rename") or ())]
    named = [one.parts if isinstance(one, exp.Column) else [one] for one in moved]
    for words in [*named, *([one.args["alias"]] for one in replaced if one.alias)]:
        whole = [*owner, *words] if len(words) == 1 else words
        use = _use(Name(_lower(whole), whole), scope, "select")
        is_ambiguous = use.binding.state == "ambiguous"
        yield use._replace(binding=use.binding._replace(state="found")) if is_ambiguous else use
    yield from _in_clause(replaced, scope, "select")


def _in_clause(
    expressions: Iterable[exp.Expr | None],
    scope: Scope,
    clause: Clause = "filter",
    item: exp.Expr | None = None,
    certain: bool = True,
) -> Iterator[Use | Unfollowed]:
    for expression in filter(None, expressions):
        for found in mentions(expression, scope.dialect):
            match found:
                case Name() if found.parts[-1] != "*":
                    # Inside an expression, a table's column outranks the select list's.
                    term = found.words[-1].parent
                    is_inside = clause == "order" and term and not isinstance(term.parent, exp.Ordered)
                    name = found if certain else found._replace(certain=False)
                    yield _use(name, scope, "group" if is_inside else clause, item)
                case Name() | exp.Star():
                    yield Unfollowed("it reads a whole row")
                case Unfollowed():
                    yield found
                case exp.Select() | exp.SetOperation():
                    scope.subquery(found, scope)


def _use(name: Name, scope: Scope, clause: Clause, item: exp.Expr | None = None) -> Use:
    column = name.words[-1].parent
    role: Role = "spelling" if column and _lends_its_name(column) else "read"
    return Use(name, bind(name.parts, scope, clause, item), scope, role)


def _lends_its_name(column: exp.Expr) -> bool:
    holder = column.find_ancestor(exp.Alias, exp.Select, exp.Pivot)
    if not isinstance(holder, exp.Pivot):
        return isinstance(column.parent, exp.Struct)
    aggregates = (holder.args.get("using") or []) if holder.this else holder.expressions
    return len(aggregates) > 1 and any(column is one for each in aggregates for one in each.walk())


def _join_key(key: exp.Expr, join: Part) -> Use:
    word = key.this if isinstance(key, exp.Column) else key
    name = word.name.lower()
    lacking = [side for side in join.sides if not side.listed(name)]
    closed = next((side for side in lacking if not side.is_open), None)
    binding = Binding(
        "missing" if closed else "maybe" if lacking else "found",
        named=lambda: merged([side.named(name) for side in join.sides]),
        table=closed or next(iter(lacking), None),
    )
    return Use(Name((name,), [word]), binding, join.scope, "joined", join.sides)


def _lower(words: Iterable[exp.Expr]) -> tuple[str, ...]:
    return tuple(word.name.lower() for word in words)
