"""Handing SQL to sqlglot, which must not crash on a half-written model."""

import logging

import sqlglot
from sqlglot.errors import ParseError, SqlglotError

from tui_transform.engine.adapters.adapter import Adapter
from tui_transform.engine.core.text.phrases import first_line
from tui_transform.engine.sql.syntax import Syntax
from tui_transform.engine.sql.tokens import with_depths

TOO_DEEP = "its SQL nests too deeply"

# The compiled parser can overflow the C stack, where Python would raise RecursionError.
_MAX_DEPTH = 500

logging.getLogger("sqlglot").addHandler(logging.NullHandler())  # or its warnings land on the screen


class Unreadable(Exception):
    def __init__(self, reason: str, offset: int | None = None) -> None:
        super().__init__(reason)
        self.offset = offset  # in the token at which the parser gave up


def parsed(sql: str, adapter: Adapter) -> sqlglot.exp.Expr:
    if sql.count("(") > _MAX_DEPTH and _depth(sql, adapter.syntax) > _MAX_DEPTH:
        raise Unreadable(TOO_DEEP)
    try:
        return sqlglot.parse_one(adapter.syntax.without_final_semicolon(sql), adapter.dialect.name)
    except RecursionError:
        raise Unreadable(TOO_DEEP) from None
    except (SqlglotError, AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
        reason = f"its SQL could not be read: {first_line(str(error))}"  # a call with too few arguments, say
        raise Unreadable(reason, _offset(sql, error)) from None


def _offset(sql: str, error: Exception) -> int | None:
    place = error.errors[0] if isinstance(error, ParseError) and error.errors else {}
    if not place.get("line"):
        return None
    lines_before = sql.split("\n")[: place["line"] - 1]
    return sum(map(len, lines_before)) + len(lines_before) + int(place["col"]) - 1


def _depth(sql: str, syntax: Syntax) -> int:
    return max((depth for depth, _ in with_depths(syntax.symbols(sql, "()"))), default=0)
