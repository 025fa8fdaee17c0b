"""The rows that the relations of a dry run would hold, computed from the real ones on demand.

A build's guards look at rows, and the stand-ins have none. So each relation that the dry run has made
becomes a view of its query, in a database in memory beside the real, read-only one.
"""

import os

from tui_transform.engine.adapters.session import Session
from tui_transform.engine.core.edits import TextEdit, edited
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.sql.statements import filling_query, read_change, read_create
from tui_transform.engine.sql.table_aliases import uses_of
from tui_transform.engine.warehouses.duckdb.dialect import DIALECT
from tui_transform.engine.warehouses.duckdb.syntax import SYNTAX

DATABASE = "dry_run_rows"

# By name, as the statements spell it: a query, or None for a table whose rows its stand-in holds.
Definitions = dict[str, str | None]


class RealRows:
    """One connection's. `definitions` is shared by all."""

    def __init__(self, definitions: Definitions, memory: Session) -> None:
        self._definitions = definitions
        self._memory = memory
        self._views: dict[tuple[str, str | None], str] = {}

    def note(self, statement: str, withheld: set[str], is_seed: bool) -> None:
        """A statement has been rehearsed. `withheld` collects the tables whose rows it would have changed."""
        definitions = self._definitions
        if (create := read_create(statement, SYNTAX)) and create.kind in ("table", "view"):
            if create.query or not (create.if_missing or create.is_temporary):
                definitions[create.name.text] = create.query
        elif (rename := _read_rename(statement)) and rename[0] in definitions:
            old, new = rename
            definitions[new] = definitions.pop(old)
        elif change := read_change(statement, SYNTAX):
            table = change.table.text
            if is_seed:
                definitions[table] = None
            elif definitions.get(table, "") is None and (query := filling_query(statement, change, SYNTAX)):
                definitions[table] = query
            else:
                withheld.add(change.table.parts[-1].unquoted.lower())

    def redirected(
        self, query: str, reader: Session, withheld: set[str], within: tuple[str, ...] = ()
    ) -> str:
        """The query as `reader` can answer it. `within` are the relations that are being defined by it."""
        if any(token.unquoted.strip("'").lower() in withheld for token in SYNTAX.tokens(query)):
            raise TransformError("The query reads rows that a withheld statement would have changed.")
        for name, definition in list(self._definitions.items()):
            if name in query and name not in within:
                uses = list(uses_of(name, query, SYNTAX))
                if uses and (name, definition) not in self._views:
                    inner = definition and self.redirected(definition, reader, withheld, (*within, name))
                    self._views[name, definition] = self._make(name, inner, reader)
                query = edited(query, [TextEdit(*use, self._views[name, definition]) for use in uses])
        return query

    def _make(self, name: str, query: str | None, reader: Session) -> str:
        """In a schema of its own, so that it keeps the name by which columns may be qualified."""
        schema = f"{DATABASE}.s{os.urandom(6).hex()}"
        made = f"{schema}.{list(SYNTAX.tokens(name))[-1].text}"
        reader.execute(f"create schema {schema}")
        if query:
            reader.execute(f"create view {made} as {query}")
            return made
        held = self._memory.execute(f"from {name}", fetch=True)
        columns = ", ".join(
            f"unnest(?::{kind}[]) as {DIALECT.quote(column)}"
            for column, kind in zip(held.columns, held.types, strict=True)
        )
        values = [[row[at] for row in held.rows] for at in range(len(held.columns))]
        reader.send(f"create table {made} as select {columns}", values, False, None)
        return made


def _read_rename(statement: str) -> tuple[str, str] | None:
    """The old name and the new one, in the same schema."""
    reader = SYNTAX.read(statement)
    if reader.take("alter table", "alter view") and (old := reader.take_name()) and reader.take("rename to"):
        return old.text, statement[old.start : old.parts[-1].start] + reader.next.text
    return None
