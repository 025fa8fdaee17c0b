"""Telling statements that only read from those that change something."""

from tui_transform.engine.sql.syntax import Syntax
from tui_transform.engine.sql.tokens import Name, Reader

_SESSION = frozenset({"set", "reset", "unset", "use", "temp", "temporary", "begin", "commit", "rollback"})
_ANALYZE = ("analyze", "analyse")
# What can hide behind a harmless first word: in or after a WITH, or in a select list.
_WRITES = (
    *("insert into", "insert or replace", "insert or ignore", "insert overwrite"),
    *("merge into", "copy into", "delete from", ". nextval"),
)
_BEFORE_A_TARGET = (
    *("update", "delete from", "insert into", "alter table", "alter view", *_ANALYZE),
    *("comment on table", "comment on view"),
)
_REACHES_FURTHER = (
    "references",
    "rename",
    "cascade",
    "inherit",
    "partition",
    "set schema",
    "owned",
    "default",
)


def only_reads(statement: str, syntax: Syntax) -> bool:
    reads = syntax.kind_of(statement) in syntax.query_words | syntax.describing_words
    return reads and not _hides_a_write(statement, syntax)


def all_only_read(script: str, syntax: Syntax) -> bool:
    return all(only_reads(statement, syntax) for _, statement in syntax.statements(script))


def leaves_no_trace(statement: str, syntax: Syntax) -> bool:
    """It reads, or what it changes ends with the connection."""
    harmless = syntax.kind_of(statement) in syntax.query_words | syntax.describing_words | _SESSION
    return (harmless or sets_up_session(statement, syntax)) and not _hides_a_write(statement, syntax)


def sets_up_session(statement: str, syntax: Syntax) -> bool:
    kind = syntax.kind_of(statement)
    return kind in ("use", "set", "temp", "temporary") or syntax.read(statement).sees("alter session")


def sole_target(statement: str, syntax: Syntax) -> Name | None:
    """The relation that a statement changes, if it is of a plain kind that can change no other."""
    kind = syntax.kind_of(statement)
    reader = syntax.read(statement)
    if syntax.has(statement, *_REACHES_FURTHER) or (kind == "delete" and syntax.has(statement, "using")):
        return None
    if kind in ("grant", "revoke", "index", "unique") and reader.seek("on"):
        reader.take("table", "view")
    elif not reader.take(*_BEFORE_A_TARGET):
        return None
    name = reader.take_name()
    if reader.sees(",") or (syntax.has(statement, "with") and kind not in ("grant", "index", "unique")):
        return None
    return name


def hides_a_copy(statement: str, syntax: Syntax) -> bool:
    """In a CTE, from where it can write a file."""
    if "copy" not in statement.lower():
        return False
    reader = syntax.read(statement)
    while reader.seek("( copy", ") copy"):
        if _names_lead_to(reader, "(", "to", "from"):
            return True
    return False


def writes_rows(query: str, syntax: Syntax) -> bool:
    """In a CTE, or behind EXPLAIN ANALYZE."""
    return syntax.has(query, *_WRITES) or _updates_or_analyzes(query, syntax)


def _hides_a_write(statement: str, syntax: Syntax) -> bool:
    return (
        writes_rows(statement, syntax)
        or hides_a_copy(statement, syntax)
        or syntax.draws_a_number(statement)
        or syntax.escapes_a_transaction(statement)
    )


def _updates_or_analyzes(statement: str, syntax: Syntax) -> bool:
    if not syntax.has(statement, "update", "explain"):
        return False
    reader = syntax.read(statement)
    while found := reader.seek("update", "explain (", "explain"):
        if found == "update" and _names_lead_to(reader, "set"):
            return True
        has_options = found == "explain (" and not reader.sees(*syntax.query_words)
        if has_options and reader.seek(*_ANALYZE, ")") in _ANALYZE:
            return True
        if found == "explain" and reader.sees(*_ANALYZE):
            return True
    return False


def _names_lead_to(reader: Reader, *keys: str) -> bool:
    """Pass a table's name, which may be written as a string, and its alias."""
    while reader.next.key not in keys and (reader.next.kind not in ("symbol", "end") or reader.sees(".")):
        reader.advance()
    return reader.next.key in keys
