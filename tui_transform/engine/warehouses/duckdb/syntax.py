"""DuckDB's spelling of text and values, and its statements that no rollback undoes."""

from collections.abc import Mapping
from typing import Any

from tui_transform.engine.core.quoting import quoted
from tui_transform.engine.sql.syntax import DOLLAR_STRING, NESTING_COMMENT, Syntax
from tui_transform.engine.sql.tokens import Token

_LASTING = ("export database", "analyze copy", "analyse copy", "verbose copy")
_LASTING_CALLS = frozenset({"checkpoint", "force_checkpoint", "setval"})
_LASTING_FAMILIES = ("ducklake_cleanup", "ducklake_delete", "ducklake_expire")


class DuckDBSyntax(Syntax):
    query_words = Syntax.query_words | {"pivot", "unpivot", "summarize"}

    def escapes_a_transaction(self, statement: str) -> bool:
        return self.has(statement, *_LASTING) or any(map(_is_lasting, self.calls(statement)))


SYNTAX = DuckDBSyntax(comment=NESTING_COMMENT, string=DOLLAR_STRING)


def _is_lasting(function: str) -> bool:
    runs_elsewhere = function.endswith("_execute")  # in an attached server
    return runs_elsewhere or function in _LASTING_CALLS or function.startswith(_LASTING_FAMILIES)


def text_literal(text: str) -> str:
    string = quoted(text, "'")
    # The parser takes a NUL for the end of the statement.
    return "(" + string.replace("\0", "' || chr(0) || '") + ")" if "\0" in text else string


def text_of(string: Token) -> str:
    """What a string holds. Backslash escapes stay as they are."""
    if string.text.startswith("$"):
        tag = string.text[: string.text.index("$", 1) + 1]
        return string.text.removeprefix(tag).removesuffix(tag)
    return string.text.partition("'")[2][:-1].replace("''", "'")


def literal(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{text_literal(str(key))}: {literal(value[key])}" for key in value) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(literal, value)) + "]"
    if value is None:
        return "null"
    return str(value).lower() if isinstance(value, int | float) else text_literal(str(value))


def is_quoted(text: str) -> bool:
    """True for a setting that its author has already written as a SQL string."""
    return len(text) > 1 and text[0] == text[-1] == "'"
