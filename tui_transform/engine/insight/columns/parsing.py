"""Handing SQL to sqlglot, which must not crash on a half-written model."""

import logging
import re
from itertools import accumulate

import sqlglot
from sqlglot.errors import SqlglotError

from tui_transform.engine.core.phrases import first_line
from tui_transform.engine.core.sql_text import OPAQUE, without_final_semicolon

TOO_DEEP = "its SQL nests too deeply"

# The compiled parser can overflow the C stack, where Python would raise RecursionError.
_MAX_DEPTH = 500
_PARENTHESIS = re.compile(rf"{OPAQUE}|([()])", re.DOTALL)

logging.getLogger("sqlglot").addHandler(logging.NullHandler())  # or its warnings land on the screen


class Unreadable(Exception):
    pass


def parsed(sql: str, dialect: str) -> sqlglot.exp.Expr:
    if sql.count("(") > _MAX_DEPTH and _depth(sql) > _MAX_DEPTH:
        raise Unreadable(TOO_DEEP)
    try:
        return sqlglot.parse_one(without_final_semicolon(sql), dialect)
    except (SqlglotError, IndexError, TypeError, ValueError) as error:  # a call with too few arguments, say
        raise Unreadable(f"its SQL could not be read: {first_line(str(error))}") from None


def _depth(sql: str) -> int:
    steps: list[int] = [(mark == "(") - (mark == ")") for mark in _PARENTHESIS.findall(sql)]
    return max(accumulate(steps))
