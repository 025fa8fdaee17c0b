"""What a statement makes or changes."""

from typing import NamedTuple

from tui_transform.engine.sql.syntax import Syntax
from tui_transform.engine.sql.tokens import Name

OBJECT_KINDS = ("table", "view", "function", "sequence", "stage", "file format")
TEMPORARY = frozenset({"temp", "temporary", "volatile"})

# By a statement's kind, for those that open or end one.
IN_TRANSACTION_AFTER = {
    **dict.fromkeys(("begin", "start"), True),
    **dict.fromkeys(("commit", "end", "rollback", "abort"), False),
}
_LAST_CLAUSES = ("data", "no data", "check option", "local check option", "cascaded check option")
_CHANGES = ("insert into", "insert overwrite into", "merge into", "delete from", "update", "truncate")


class Create(NamedTuple):
    kind: str
    name: Name
    modifiers: frozenset[str]  # the words before the kind, such as "temp"
    replaces: bool
    if_missing: bool
    query: str | None  # what follows the AS of a table or a view

    @property
    def is_temporary(self) -> bool:
        return not TEMPORARY.isdisjoint(self.modifiers)


class Change(NamedTuple):
    verb: str
    table: Name
    if_present: bool


def read_create(statement: str, syntax: Syntax) -> Create | None:
    reader = syntax.read(statement)
    if not reader.take("create"):
        return None
    replaces = bool(reader.take("or replace"))
    modifiers = set()
    while not (kind := reader.take(*OBJECT_KINDS)):
        if reader.next.kind != "word" or reader.sees("as"):
            return None
        modifiers.add(reader.advance().key)
    if_missing = bool(reader.take("if not exists"))
    if not (name := reader.take_name()):
        return None
    while not (reader.at_end or reader.sees("as")):
        if not reader.take_parentheses():
            reader.advance()
    query = statement[reader.offset :] if kind in ("table", "view") and reader.take("as") else None
    return Create(kind, name, frozenset(modifiers), replaces, if_missing, query)


def read_change(statement: str, syntax: Syntax) -> Change | None:
    """One that changes the rows of one table."""
    reader = syntax.read(statement)
    verb = reader.take(*_CHANGES)
    if verb == "truncate":
        reader.take("table")
    if_present = bool(reader.take("if exists"))
    table = reader.take_name()
    return Change(verb, table, if_present) if verb and table else None


def filling_query(statement: str, change: Change, syntax: Syntax) -> str | None:
    """That of `insert into table (columns) (query)`, which is how a table with a contract is filled."""
    reader = syntax.read(statement, change.table.end)
    is_filling = change.verb == "insert into" and reader.take_parentheses() and reader.sees("(")
    return statement[reader.next.start :] if is_filling else None


def without_last_clause(create: str, syntax: Syntax) -> str:
    """The WITH NO DATA or the like that may follow the query of a CREATE."""
    reader = syntax.read(create)
    while reader.seek("with"):
        start = reader.offset - len("with")
        if reader.take(*_LAST_CLAUSES) and reader.at_end:
            return create[:start]
    return create
