"""Telling statements that only read from those that change something."""

import re

from tui_transform.engine.core.sql_text import GAP, Syntax, kind_of

QUERIES = frozenset({"select", "with", "from", "values", "pivot", "unpivot", "summarize"})

_METADATA = frozenset({"show", "describe", "desc", "explain"})
_SESSION = frozenset({"set", "reset", "use", "temp", "temporary", "begin", "commit", "rollback"})
_ALTER_SESSION = re.compile(rf"{GAP}alter\s+session\b", re.DOTALL | re.IGNORECASE)
# What can hide behind a harmless first word: in or after a WITH, under EXPLAIN ANALYZE, or in a function.
_HIDDEN_WRITE = re.compile(
    r"""\b(?: (?:insert(?:\s+or\s+\w+|\s+overwrite)?|merge|copy)\s+into\b | delete\s+from\b
    | update\s+[\w\s.$]{1,200}?\bset\b | explain\s*(?:\([^()]{0,200}?)?\banaly[sz]e\b | as\s+procedure\b
    | nextval\b | (?:(?:force_)?checkpoint|\w+_execute)\s*\( | system\$(?!type) )""",
    re.IGNORECASE | re.VERBOSE,
)
_NESTED_COPY = re.compile(r"[()]\s*copy(?:\s*\(|\s[\w\s.$]*(?:\(|\b(?:to|from)\b))", re.IGNORECASE)


def only_reads(statement: str, syntax: Syntax) -> bool:
    return kind_of(statement) in QUERIES | _METADATA and not _hides_a_write(statement, syntax)


def leaves_no_trace(statement: str, syntax: Syntax) -> bool:
    """It reads, or what it changes ends with the connection."""
    harmless = kind_of(statement) in QUERIES | _METADATA | _SESSION or _ALTER_SESSION.match(statement)
    return bool(harmless) and not _hides_a_write(statement, syntax)


def hides_a_copy(statement: str, syntax: Syntax) -> bool:
    """DuckDB lets a CTE write a file."""
    return "copy" in statement.lower() and _NESTED_COPY.search(syntax.bare(statement)) is not None


def _hides_a_write(statement: str, syntax: Syntax) -> bool:
    return _HIDDEN_WRITE.search(syntax.bare(statement)) is not None or hides_a_copy(statement, syntax)
