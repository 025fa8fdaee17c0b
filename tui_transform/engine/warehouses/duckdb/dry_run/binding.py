"""Running a build's statements on stand-ins, so that DuckDB checks every name and type."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from tui_transform.engine.adapters.dry_run_state import empty_select, node_state, with_real_rows
from tui_transform.engine.adapters.session import QueryResult, Session
from tui_transform.engine.core.edits import TextEdit, edited
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.sql.read_only import only_reads
from tui_transform.engine.sql.statements import Create, read_create, without_last_clause
from tui_transform.engine.warehouses.duckdb.dialect import DIALECT
from tui_transform.engine.warehouses.duckdb.dry_run.real_rows import Definitions, RealRows
from tui_transform.engine.warehouses.duckdb.profile import Attachment
from tui_transform.engine.warehouses.duckdb.statements import (
    files_read,
    reaches_files,
    read_attach,
    read_copy_to,
)
from tui_transform.engine.warehouses.duckdb.syntax import SYNTAX

_CHANGES_ROWS = frozenset({"insert", "update", "delete", "merge", "truncate"})
# What touches only the database in memory. All else (COPY, EXPORT, CALL, INSTALL, PRAGMA...) is withheld.
_CONTAINED = SYNTAX.query_words | {
    *("table", "view", "schema", "macro", "function", "type", "sequence", "index", "unique", "secret"),
    *("temp", "temporary", "recursive", "drop", "alter", "comment", "describe", "desc", "show", "load"),
    *("begin", "start", "commit", "end", "rollback", "abort", "use", "set", "reset"),
}
_CATALOGS = ("information_schema", "duckdb_", "pragma_", "pg_catalog", "sqlite_master")


class StandIns(Protocol):
    """What the connections of one dry run share."""

    root: Path
    exports: dict[str, str]
    definitions: Definitions

    def attach(self, database: Attachment) -> None: ...

    def reading_session(self) -> Session: ...


class BindingSession(Session):
    def __init__(self, adapter: StandIns, memory: Session) -> None:
        super().__init__()
        self._adapter = adapter
        self._memory = memory
        self._reader: Session | None = None
        self._rows = RealRows(adapter.definitions, memory)

    def send(self, sql: str, bindings: Sequence[Any] | None, fetch: bool, limit: int | None) -> QueryResult:
        result = QueryResult()
        memory = self._memory
        memory.in_transaction = self.in_transaction
        memory.reusable = self.reusable
        for start, statement in SYNTAX.statements(sql):
            try:
                result = self._rehearse(statement, bindings, fetch, limit)
            except TransformError as error:
                shift = (error.sql or "").find(statement)
                error.offset = None if shift < 0 or error.offset is None else error.offset - shift + start
                error.sql = sql
                raise
            finally:
                self.in_transaction = memory.in_transaction
                self.reusable = memory.reusable
        return result

    def _rehearse(
        self, statement: str, bindings: Sequence[Any] | None, fetch: bool, limit: int | None
    ) -> QueryResult:
        kind = SYNTAX.kind_of(statement)
        step = node_state().step
        result = QueryResult(response={"_message": "OK"})
        sql = self._without_unwritten_files(statement) if self._adapter.exports else statement
        if reaches_files(sql):
            return result
        if attach := read_attach(sql):
            self._adapter.attach(Attachment(attach.path, attach.type, attach.alias))
        elif copy := read_copy_to(sql):
            source, path = copy
            self._adapter.exports[path] = _like(self._memory, f"from {source}")
        elif kind in SYNTAX.query_words and (step == "test" or not fetch) and only_reads(sql, SYNTAX):
            self._memory.send(f"describe {sql}", bindings, False, None)
        elif kind in _CHANGES_ROWS:
            # A seed does load, since templates may ask what it holds.
            self._memory.send(sql if step == "seed" else f"explain {sql}", bindings, False, None)
        elif (create := read_create(sql, SYNTAX)) and create.kind == "table" and create.query:
            self._create_empty(sql, create, bindings)
        elif kind in _CONTAINED:
            result = self._memory.send(sql, bindings, fetch, limit)
            if kind in SYNTAX.query_words and step == "compile" and not _reads_the_catalog(sql):
                return with_real_rows(
                    result, lambda: self._real(statement).send(statement, bindings, True, limit)
                )
            if kind in SYNTAX.query_words and step == "add" and not _reads_the_catalog(sql):
                return self._with_rows_to_come(result, sql, bindings, limit)
        self._rows.note(sql, node_state().withheld, step == "seed")
        return result

    def _create_empty(self, sql: str, create: Create, bindings: Sequence[Any] | None) -> None:
        query = create.query or ""
        self._memory.send(f"{without_last_clause(sql, SYNTAX)}\nwith no data", bindings, False, None)
        if SYNTAX.has(query, "pivot"):  # its columns come from its rows
            try:
                columns = _like(self._real(query), query)
            except TransformError:
                node_state().guessed = True
            else:
                kind = "temp table" if create.is_temporary else "table"
                self._memory.execute(f"create or replace {kind} {create.name.text} as {columns}")

    def _with_rows_to_come(
        self, empty: QueryResult, query: str, bindings: Sequence[Any] | None, limit: int | None
    ) -> QueryResult:
        try:
            reader = self._real(query)
            return reader.send(
                self._rows.redirected(query, reader, node_state().withheld), bindings, True, limit
            )
        except TransformError:
            node_state().unchecked = True
            return empty

    def _real(self, query: str) -> Session:
        if not only_reads(query, SYNTAX):
            raise TransformError("Only reads reach the warehouse.")
        self._reader = self._reader or self._adapter.reading_session()
        return self._reader

    def _without_unwritten_files(self, sql: str) -> str:
        exports = self._adapter.exports
        edits = []
        for read in files_read(sql):
            path = read.paths[0].partition("/*")[0]
            if query := exports.get(path) or exports.get(str(self._adapter.root / path)):
                edits.append(TextEdit(read.start, read.end, f"({query})"))
        return edited(sql, edits)

    def interrupt(self) -> None:
        for session in filter(None, (self._memory, self._reader)):
            session.interrupt()

    def close(self) -> None:
        for session in filter(None, (self._memory, self._reader)):
            session.close()


def _reads_the_catalog(query: str) -> bool:
    return any(token.unquoted.lower().startswith(_CATALOGS) for token in SYNTAX.tokens(query))


def _like(session: Session, query: str) -> str:
    """A query with the same columns, that reads nothing."""
    shape = session.execute(f"select * from (\n{query}\n) limit 0", fetch=True)
    return empty_select(list(zip(map(DIALECT.quote, shape.columns), shape.types, strict=True)))
