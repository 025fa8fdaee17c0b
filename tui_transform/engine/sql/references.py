"""Everything outside its own text that SQL may depend on. It errs towards naming too much."""

import re

from msgspec import Struct

from tui_transform.engine.sql.syntax import Syntax
from tui_transform.engine.sql.tokens import Name, Token

_CLOCKS = frozenset({"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"})
_TIME_AND_ZONE = r"(?:\W|\d|(?:[ap]m|z|utc|gmt|[a-z]{1,2}[sd]t|[cew]et|[a-z]+/\w+)\b)*+"
_RELATIVE_DAY = re.compile(rf"e?{_TIME_AND_ZONE}(now|today|tomorrow|yesterday){_TIME_AND_ZONE}", re.I)
# Only words that no warehouse takes for an alias: one that ended FROM early would hide a table.
_AFTER_FROM = frozenset({"select", "where", "group", "order", "window", "union", "intersect", "except"})
_BEFORE_A_TABLE = frozenset({"table", "pivot", "unpivot", "pivot_wider", "pivot_longer", "summarize"})
_CALLS_WITH_FROM = frozenset({"extract", "trim", "substring", "overlay"})
_STARTS_A_QUERY = frozenset({"select", "with", "from", "values"}) | _BEFORE_A_TABLE


class References(Struct):
    tables: list[Name] = []  # without those that mean a CTE
    calls: set[str] = set()  # in lower case; keywords and types are among them
    table_calls: set[str] = set()  # those that stand where a table would
    doubt: str = ""  # as in "reads the clock"


class _Level(Struct):
    """The inside of one pair of brackets."""

    in_from: bool = False
    in_with: bool = False
    is_call: bool = False  # FROM is part of a function's arguments
    recursive: bool = False
    ctes: set[str] = set()
    next_cte: str | None = None  # named, but not visible before its body ends
    is_body: bool = False


def references(sql: str, syntax: Syntax) -> References:
    found = References()
    tokens = list(syntax.tokens(sql))
    levels = [_Level()]
    is_due = False  # a table comes next
    for at, token in enumerate(tokens):
        key = token.key
        level = levels[-1]
        previous = tokens[at - 1].key if at else ""
        following = tokens[at + 1].key if at + 1 < len(tokens) else ""
        found.doubt = found.doubt or _doubt_of(token, previous) or syntax.doubt_of(token, previous, following)
        if token.is_name and following == "(":
            found.calls.add(token.unquoted.lower())
        if previous == "." and token.is_name and not tokens[at - 2].text[:1].isdigit():
            continue
        if previous == ":" and key in _AFTER_FROM:  # a step in a path, as in `payload:order`
            continue
        if is_due and key in ("lateral", "only"):
            continue
        if is_due and key != "(" and key not in _STARTS_A_QUERY:
            _note_table(found, sql, syntax, token, levels)
        is_due = is_due and key == "("
        if key in ("(", "[", "{"):
            is_body = level.in_with and previous in ("as", "materialized")
            levels.append(_Level(in_from=is_due, is_call=previous in _CALLS_WITH_FROM, is_body=is_body))
        elif key in (")", "]", "}"):
            if len(levels) > 1 and levels.pop().is_body and (name := levels[-1].next_cte):
                levels[-1].ctes.add(name)
        elif key == "with" and following not in ("ordinality", "time", "ties"):
            level.in_with = True
            level.in_from = False
            level.recursive = following == "recursive"
        elif key == "join" or (key == "from" and not (level.is_call or _is_comparison(tokens, at))):
            level.in_from = is_due = True
            level.in_with = False
        elif key in _BEFORE_A_TABLE or (key in syntax.describing_words and previous == "("):
            is_clause = level.in_from and following in ("(", "include", "exclude") and previous != "("
            is_due = key == "table" or not is_clause
        elif key in _AFTER_FROM or key == "values":
            level.in_with = level.is_call = False
            level.in_from = level.in_from and key == "values" and previous != "("
            if key == "union" and level.is_body and levels[-2].recursive and (name := levels[-2].next_cte):
                level.ctes.add(name)
        elif key == ",":
            is_due = level.in_from
        elif level.in_with and token.is_name and previous in ("with", "recursive", ","):
            level.next_cte = _spelling(token)
    return found


def _note_table(found: References, sql: str, syntax: Syntax, token: Token, levels: list[_Level]) -> None:
    if token.key in syntax.describing_words:
        found.doubt = found.doubt or "reads the catalog"
        return
    reader = syntax.read(sql, token.start)
    if (name := reader.take_name()) is None:
        found.doubt = found.doubt or ("reads a file" if token.kind == "string" else "cannot be followed")
    elif reader.sees("("):
        found.table_calls.add(name.parts[-1].unquoted.lower())
    elif reader.sees(":") or reader.next.kind == "string":  # an alias that comes first, or e'file'
        found.doubt = found.doubt or "cannot be followed"
    elif len(name.parts) > 1 or not any(_spelling(token) in level.ctes for level in levels):
        found.tables.append(name)


def _is_comparison(tokens: list[Token], at: int) -> bool:
    """Whether this FROM ends IS DISTINCT FROM, and does not follow a column named `distinct`."""
    return [token.key for token in tokens[max(at - 2, 0) : at]] in (["is", "distinct"], ["not", "distinct"])


def _spelling(name: Token) -> str:
    """Equal only for two that are the same name on any warehouse."""
    return name.key or name.text


def _doubt_of(token: Token, previous: str) -> str:
    if token.kind == "string":
        return "reads the clock" if len(token.text) < 40 and _RELATIVE_DAY.fullmatch(token.text) else ""
    if (token.key or token.unquoted.lower()) in _CLOCKS:
        return "reads the clock"
    if token.key == "tablesample" or (token.key == "sample" and previous == "using"):
        return "takes a random sample"
    return "cannot be followed" if token.kind == "unclosed" else ""
