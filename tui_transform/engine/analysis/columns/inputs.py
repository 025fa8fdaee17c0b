"""What an expression reads, as far as its syntax tells.

sqlglot parses without knowing any table, so it takes some columns for keywords and some keywords for columns.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sqlglot
from sqlglot import exp

from tui_transform.engine.sql.dialect import Dialect

_DATE_PARTS = {
    *sqlglot.Dialect.DATE_PART_MAPPING,
    *sqlglot.Dialect.DATE_PART_MAPPING.values(),
    *("EPOCH", "ERA", "ISODOW", "ISOYEAR", "JULIAN", "MILLENNIA", "NANOSECONDS", "TIMEZONE", "YEARWEEK"),
}
# For the functions that sqlglot may leave as they are written, which argument can be a date part.
_DATE_PART_AT = {"trunc": 1, "truncate": 1} | dict.fromkeys(
    ("dateadd", "timeadd", "timestampadd", "timediff", "timestampdiff"), 0
)
_CONSTANT = re.compile(
    r"CURRENT_(CATALOG|DATABASE|DATE|DATETIME|PATH|ROLE|SCHEMA|TIME|TIMESTAMP|TIMEZONE|USER)"
    r"|(SESSION_|SYSTEM_)?USER|SYS(DATE|TIMESTAMP)|LOCALTIME(STAMP)?|UTC_(DATE|TIME|TIMESTAMP)"
    r"|DEFAULT|ALL|UNKNOWN|NAN|INF|\d\w*"
)
_OPTION = re.compile(r"NFK?[CD]|(MON|TUES|WEDNES|THURS|FRI|SATUR|SUN)DAY|ISOWEEK|STRING|NUMBER|INTEGER|MAX")
_TAKES_VALUES = (exp.Cast, exp.Coalesce, exp.AggFunc, exp.Case, exp.If, exp.Connector, exp.Nullif)
_SPELLED = (exp.Identifier, exp.Star)  # unlike `t.$1`


class Name(NamedTuple):
    """Such as `a.b.c`, in lower case."""

    parts: tuple[str, ...]
    words: Sequence[exp.Expr]  # the node of each part
    certain: bool = True  # if not, it is a column only where a table has it


class Unfollowed(NamedTuple):
    reason: str


Input = Name | Unfollowed | exp.Star | exp.Query | exp.Window


def inputs(expression: exp.Expr, dialect: Dialect) -> Iterator[Input]:
    """What its value depends on."""
    return _Walk(dialect).over(expression)


def mentions(expression: exp.Expr, dialect: Dialect) -> Iterator[Input]:
    """The same, with all of the query after EXISTS."""
    return _Walk(dialect, whole=True).over(expression)


def may_be_keyword(word: exp.Expr) -> bool:
    """Whether a bare word that no table has could be a constant, a date part or a type."""
    name = word.name.upper()
    if _CONSTANT.fullmatch(name):
        return True
    call = word.parent.parent if word.parent else None
    if not isinstance(call, exp.Func | exp.Interval) or isinstance(call, _TAKES_VALUES):
        return False
    return name in _DATE_PARTS or name in exp.DType.__members__ or bool(_OPTION.fullmatch(name))


def column_parts(node: exp.Expr) -> tuple[str, ...]:
    """The parts of a column's name in lower case, or none if the node is anything else."""
    if not isinstance(node, exp.Column) or not isinstance(node.this, _SPELLED) or _is_keyword(node):
        return ()
    return tuple([part.name.lower() for part in node.parts])


class _Walk(NamedTuple):
    dialect: Dialect
    variables: frozenset[str] = frozenset()  # of the lambdas and list comprehensions around
    before_method: bool = False  # there, sqlglot turns every column into a plain identifier
    whole: bool = False

    def over(self, *expressions: exp.Expr | None) -> Iterator[Input]:
        pending = list(filter(None, expressions))  # `a + b + ...` can be too deep to recurse into
        while pending:
            match node := pending.pop():
                case exp.Column() if isinstance(node.this, _SPELLED):
                    if not _is_keyword(node):
                        yield from self._name(node.parts)
                case exp.Literal() | exp.DataType() | exp.Count(this=exp.Star()):
                    pass
                case exp.Column() | exp.Columns() | exp.PositionalColumn() | exp.Parameter():
                    yield Unfollowed(f"{node.sql(self.dialect.name)} picks columns by pattern or position")
                case exp.DynamicIdentifier():
                    yield Unfollowed(f"{node.sql(self.dialect.name)} gives a name as text")
                case exp.Select() | exp.SetOperation() if self.before_method:
                    yield Unfollowed("it calls a method on a subquery")
                case exp.Star() | exp.Select() | exp.SetOperation():
                    yield node
                case exp.Exists() if not self.whole:
                    yield from self.over(_conditions(node.this))
                case exp.Lambda():
                    yield from self._lambda(node)
                case exp.Comprehension():
                    yield from self.over(node.args["iterator"])
                    inside = self._binding(node.expression, node.args.get("position"))
                    yield from inside.over(node.this, node.args.get("condition"))
                case exp.Identifier() | exp.Dot() if self.before_method and (parts := _identifiers(node)):
                    yield from self._name(parts, certain=False)
                case exp.Dot(expression=exp.Func()) if self.dialect.method_calls:
                    yield from self._replace(before_method=True).over(node.this)
                    pending.append(node.expression)
                case exp.Dot(expression=exp.Identifier()):
                    pending.append(node.this)
                case exp.PropertyEQ(this=exp.Identifier()) | exp.Kwarg():
                    pending.append(node.expression)
                case exp.Var(arg_key="unit") if not self.dialect.bare_date_parts:
                    if node.name.upper() not in _DATE_PARTS:
                        yield from self._name([node], certain=False)
                case _:
                    pending += node.iter_expressions()
                    if isinstance(node, exp.Window):
                        yield node

    def _name(self, words: Sequence[exp.Expr], certain: bool = True) -> Iterator[Name]:
        parts = tuple([word.name.lower() for word in words])
        if parts[0] not in self.variables:
            yield Name(parts, words, certain)

    def _lambda(self, function: exp.Lambda) -> Iterator[Input]:
        """As an argument, `payload -> 'key'` is parsed as a lambda that never uses its variable."""
        variable, *others = function.expressions
        is_used = any(word.name == variable.name for word in function.this.find_all(exp.Identifier))
        if self.dialect.json_arrow and not (others or is_used):
            yield from self._name([variable], certain=False)
        yield from self._binding(*function.expressions).over(function.this)

    def _binding(self, *variables: exp.Expr | None) -> "_Walk":
        names = (word.name.lower() for one in variables if one for word in one.find_all(exp.Identifier))
        return self._replace(variables=self.variables.union(names))


def _identifiers(node: exp.Expr) -> list[exp.Expr] | None:
    parts = list(node.flatten(unnest=False)) if isinstance(node, exp.Dot) else [node]
    return parts if all(isinstance(part, exp.Identifier) for part in parts) else None


def _is_keyword(column: exp.Column) -> bool:
    """A sequence's next value, the depth in CONNECT BY, or a date part."""
    word = column.name.upper()
    parent = column.parent
    if column.table:
        return word == "NEXTVAL"
    if word == "LEVEL":
        return bool(column.parent_select and column.parent_select.args.get("connect"))
    if word in _DATE_PARTS and isinstance(parent, exp.Anonymous):
        return _DATE_PART_AT.get(parent.name.lower()) == column.index
    return False


def _conditions(query: exp.Expr) -> exp.Expr:
    """What EXISTS answers depends on its query's condition, not on its select list."""
    query = query.unnest() if isinstance(query, exp.Subquery) else query
    if not isinstance(query, exp.Select):
        return query
    where = query.args.get("where")
    return query.select(where.this.copy() if where else exp.true(), append=False)
