"""Running a build's statements on stand-ins, so that the server checks every name and type."""

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tui_transform.engine.adapters.dry_run_state import node_state, with_real_rows
from tui_transform.engine.adapters.session import QueryResult, Session
from tui_transform.engine.core.edits import TextEdit
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.sql.read_only import only_reads
from tui_transform.engine.sql.statements import (
    IN_TRANSACTION_AFTER,
    Change,
    Create,
    filling_query,
    read_change,
    read_create,
    without_last_clause,
)
from tui_transform.engine.sql.tokens import Name
from tui_transform.engine.warehouses.postgres.dialect import SYNTAX, CopyRows, stored_name
from tui_transform.engine.warehouses.postgres.dry_run.stand_ins import (
    StandIns,
    function_key,
    key_of,
    names_in,
)
from tui_transform.engine.warehouses.postgres.session import PostgresSession

Bindings = Sequence[Any] | None

_RELATIONS = ("table", "view", "materialized view")
_COLUMN_CHANGES = ("add", "drop", "alter", "rename")
_SETS_UP = ("set search_path", "set schema", "set time", "set timezone", "set datestyle")


class BindingSession(Session):
    """Whatever it has no safe way to check, such as GRANT, DO or CALL, it withholds."""

    def __init__(
        self, stand_ins: StandIns, turn: threading.Lock, connect: Callable[[], PostgresSession]
    ) -> None:
        super().__init__()
        self._stand_ins = stand_ins
        self._turn = turn
        self._connect = connect
        self._reader: PostgresSession | None = None

    def send(self, sql: str, bindings: Bindings, fetch: bool, limit: int | None) -> QueryResult:
        result = None
        for start, statement in SYNTAX.statements(sql):
            try:
                with self._turn:
                    result = self._check(statement, bindings, fetch)
            except TransformError as error:
                error.offset = None if error.offset is None else error.offset + start
                error.sql = sql
                raise
        result = result or QueryResult(response={"_message": "OK"})
        result.rows = result.rows if limit is None or limit < 0 else result.rows[:limit]
        return result

    def _check(self, sql: str, bindings: Bindings, fetch: bool) -> QueryResult | None:
        kind = SYNTAX.kind_of(sql)
        reader = SYNTAX.read(sql)
        if kind in SYNTAX.query_words and fetch and node_state().step != "test" and only_reads(sql, SYNTAX):
            return self._answer(sql, bindings)
        if kind in SYNTAX.query_words:
            self._explain(sql, bindings)
        elif kind in IN_TRANSACTION_AFTER and not reader.sees("rollback to"):
            self.in_transaction = IN_TRANSACTION_AFTER[kind]
        elif reader.sees(*_SETS_UP):
            self._stand_ins.send(sql)
        elif create := read_create(sql, SYNTAX):
            self._create(sql, create, bindings)
        elif change := read_change(sql, SYNTAX):
            self._change_rows(sql, change, bindings)
        elif isinstance(bindings, CopyRows):
            if reader.take("copy") and (table := reader.take_name()):
                stand_in = self._stand_ins.of(table)
                stand_in.query = None  # it holds its rows, since templates may ask what they are
                self._stand_ins.send_redirected(
                    sql, [TextEdit(table.start, table.end, str(stand_in))], bindings
                )
        elif reader.take("create index", "create unique index") and reader.seek("on"):
            if (table := reader.take_name()) and not SYNTAX.has(sql, "concurrently", "only"):
                self._on_stand_in(sql, table)
        elif reader.take("drop") and reader.take(*_RELATIONS):
            reader.take("if exists")
            while name := reader.take_name():
                self._stand_ins.drop(key_of(name.parts))
                if not reader.take(","):
                    break
        elif reader.take("alter") and reader.take(*_RELATIONS):
            self._alter(sql, reader.offset)
        return None

    def _explain(self, sql: str, bindings: Bindings, changes: Sequence[TextEdit] = ()) -> None:
        self._stand_ins.send_redirected(sql, [TextEdit(0, 0, "explain (costs off) "), *changes], bindings)

    def _on_stand_in(self, sql: str, table: Name, changes: Sequence[TextEdit] = ()) -> None:
        renamed = TextEdit(table.start, table.end, str(self._stand_ins.of(table)))
        self._stand_ins.send_redirected(sql, [renamed, *changes])

    def _create(self, sql: str, create: Create, bindings: Bindings) -> None:
        """A view's stand-in is a table too."""
        stand_ins = self._stand_ins
        name = create.name
        key = key_of(name.parts)
        if create.kind not in ("table", "view", "function") or (create.if_missing and stand_ins.exists(name)):
            return
        if create.kind == "function":
            if key[0]:  # its overloads share one stand-in
                function = stand_ins.get(function_key(key)) or stand_ins.new(key, is_function=True)
                stand_ins.send_redirected(sql, [TextEdit(name.start, name.end, str(function))])
                stand_ins.keep(function_key(key), function)
            return
        if not create.query and SYNTAX.has(sql, "partition of", "inherits", "server"):
            return
        for parent in _referenced(sql) if not create.query else ():
            if key_of(parent.parts) != key:
                stand_ins.of(parent)  # a temporary table can refer only to another
        stand_ins.drop(key)
        query = create.query and without_last_clause(create.query, SYNTAX)
        table = stand_ins.new(key, query)
        changes = [TextEdit(0, name.end, f"create table {table}")]
        if create.query and query:
            start = len(sql) - len(create.query)
            reader = SYNTAX.read(sql, name.end)
            reader.take_parentheses()  # the columns' names, after which come options
            changes += [
                TextEdit(reader.offset, start, " as "),
                TextEdit(start + len(query), len(sql), "\nwith no data"),
            ]
        stand_ins.send_redirected(sql, changes, bindings)
        stand_ins.keep(key, table)

    def _change_rows(self, sql: str, change: Change, bindings: Bindings) -> None:
        state = node_state()
        if change.table.text.lower() == "only":
            return
        stand_in = self._stand_ins.of(change.table)
        renamed = [TextEdit(change.table.start, change.table.end, str(stand_in))]
        if change.verb != "truncate":
            self._explain(sql, bindings, renamed)
        if stand_in.query is None and (query := filling_query(sql, change, SYNTAX)):
            stand_in.query = self._stand_ins.redirected(query)
        elif not (state.step == "seed" and change.verb == "delete from"):
            state.withheld.add(key_of(change.table.parts)[1])

    def _alter(self, sql: str, offset: int) -> None:
        reader = SYNTAX.read(sql, offset)
        if_present = reader.take("if exists")
        reader.take("only")
        name = reader.take_name()
        if not name or (if_present and not self._stand_ins.exists(name)):
            return
        if reader.take("rename to"):
            self._stand_ins.rename(name, stored_name(reader.next.text))
        elif reader.sees(*_COLUMN_CHANGES) and not SYNTAX.has(sql, "constraint", "references", "inherit"):
            self._on_stand_in(sql, name, [TextEdit(0, offset, "alter table")])

    def _answer(self, query: str, bindings: Bindings) -> QueryResult:
        stand_ins = self._stand_ins
        state = node_state()
        if state.step == "add":
            self._explain(query, bindings)
            try:
                with stand_ins.with_rows(query) as texts:
                    if not any(
                        SYNTAX.has(text, "nextval") or names_in(text) & state.withheld for text in texts
                    ):
                        return stand_ins.send_redirected(query, bindings=bindings)
            except TransformError:
                pass
            state.unchecked = True
        empty = stand_ins.send_redirected(query, [TextEdit(0, 0, "set transaction read only; ")], bindings)
        if state.step != "compile" or not stand_ins.may_be_read_by(query):
            return empty
        reader = self._reader = self._reader or self._connect()
        with reader.refusing_writes():
            return with_real_rows(empty, lambda: reader.send(query, bindings, True, None))

    def interrupt(self) -> None:
        for session in filter(None, (self._stand_ins.session, self._reader)):
            session.interrupt()

    def close(self) -> None:
        if self._reader:
            self._reader.close()


def _referenced(create: str) -> Iterator[Name]:
    reader = SYNTAX.read(create)
    while reader.seek("references"):
        if name := reader.take_name():
            yield name
