"""One thread's connection, and its driver's errors as ours."""

import select
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus

from tui_transform.engine.adapters.activity import current_activity
from tui_transform.engine.adapters.session import QueryResult, Session
from tui_transform.engine.core.errors import ErrorKind, TransformError
from tui_transform.engine.warehouses.postgres import values
from tui_transform.engine.warehouses.postgres.dialect import SYNTAX, CopyRows
from tui_transform.engine.warehouses.postgres.login import log_in
from tui_transform.engine.warehouses.postgres.profile import Profile

Cursor = psycopg.Cursor[tuple[Any, ...]]
TypeNames = dict[tuple[int, int], str]  # by a type's oid and its modifier

_LEAVES_STATE = frozenset({"set", "reset", "prepare", "declare", "listen", "temp", "temporary", "do", "call"})
_CANCEL_TIMEOUT_SECONDS = 5
_TRUSTED_SECONDS = 10  # a host that has gone away says nothing until it is asked
_COPY_STEP = 5_000  # rows


class PostgresSession(Session):
    def __init__(self, profile: Profile, root: Path, type_names: TypeNames) -> None:
        super().__init__()
        self.lock_wait = 0.0  # in seconds, while it tries again for a swap's locks
        self._profile = profile
        self._root = root
        self._role = profile.role
        self._type_names = type_names
        self._prefix = ""
        self._copied: float | None = None
        self._log_in()

    def _log_in(self) -> None:
        self._connection = log_in(self._profile, self._root)
        self._last_used = time.monotonic()
        values.set_up(self._connection)
        try:
            self._take_role()
        except TransformError:
            self.close()
            raise

    def _take_role(self) -> None:
        if self._role:
            self.execute(f"set role {self._role}")
        self.reusable = True

    def _replace_if_lost(self) -> None:
        """The server may have restarted while it was idle. With nothing sent, nothing can be repeated."""
        news = select.poll()
        news.register(self._connection, select.POLLIN)
        if news.poll(0) or time.monotonic() - self._last_used > _TRUSTED_SECONDS:
            try:
                self._connection.execute("")
            except psycopg.Error:
                self.reusable = False
                self.close()
                self._log_in()

    def send(self, sql: str, bindings: Sequence[Any] | None, fetch: bool, limit: int | None) -> QueryResult:
        """A script is one request, and so one transaction. Its result is that of its last statement."""
        if self.reusable and not self.in_transaction:
            self._replace_if_lost()
        self.reusable &= _LEAVES_STATE.isdisjoint(SYNTAX.kinds(sql)) and "set_config" not in sql
        with self._cursor(sql) as cursor:
            if isinstance(bindings, CopyRows):
                self._copy(cursor, sql, bindings)
            else:
                cursor.execute(self._prefix + sql, bindings or None)
            while cursor.nextset():
                pass
            result = QueryResult(response=_response(cursor))
            if fetch and cursor.description is not None:
                result.columns = [column.name for column in cursor.description]
                result.types = self._types_of(cursor)
                result.rows = values.fetch_rows(cursor, limit)
            return result

    @contextmanager
    def refusing_writes(self) -> Iterator[None]:
        """Outside a transaction. Each request is one of its own, so this costs no round trip."""
        self._prefix = "set transaction read only; "
        try:
            yield
        finally:
            self._prefix = ""

    def _copy(self, cursor: Cursor, sql: str, rows: CopyRows) -> None:
        try:
            with cursor.copy(sql) as copy:
                for start in range(0, len(rows), _COPY_STEP):
                    self._copied = 100 * start / len(rows)
                    if activity := current_activity.get():  # the server would tell only after the last row
                        activity.cancellation.check()
                    for row in rows[start : start + _COPY_STEP]:
                        copy.write_row(row)
        finally:
            self._copied = None

    def progress(self) -> float | None:
        """The server has no measure of a query's."""
        return self._copied

    @contextmanager
    def _cursor(self, sql: str) -> Iterator[Cursor]:
        try:
            with self._connection.cursor() as cursor:
                yield cursor
        except psycopg.Error as error:
            if self._connection.closed:
                raise connection_lost(error) from None
            raise PostgresError(error, sql, len(self._prefix)) from None
        finally:
            self._last_used = time.monotonic()
            status = self._connection.pgconn.transaction_status
            if status == TransactionStatus.UNKNOWN:  # the connection is lost
                self.reusable = False
            else:  # templates may begin and commit by themselves
                self.in_transaction = status != TransactionStatus.IDLE
                self.transaction_failed = status == TransactionStatus.INERROR

    def _types_of(self, cursor: Cursor) -> list[str]:
        """A reply gives only numbers. The server is asked for each one's name once."""
        reply = cursor.pgresult
        assert reply is not None
        types = [(reply.ftype(index), reply.fmod(index)) for index in range(reply.nfields)]
        if unknown := list(set(types) - self._type_names.keys()):
            names = ", ".join(f"pg_catalog.format_type({oid}, {modifier})" for oid, modifier in unknown)
            (row,) = self._connection.execute(f"select {names}")
            self._type_names.update(zip(unknown, row, strict=True))
        return [self._type_names[one] for one in types]

    def reset(self) -> None:
        """End its settings and temporary tables, which is cheaper than a new login."""
        with suppress(TransformError):
            self.execute("discard all")
            self._take_role()

    def interrupt(self) -> None:
        with suppress(psycopg.Error):
            self._connection.cancel_safe(timeout=_CANCEL_TIMEOUT_SECONDS)

    def close(self) -> None:
        self._connection.close()


def _response(cursor: Cursor) -> dict[str, Any]:
    status = cursor.statusmessage or "OK"  # such as "INSERT 0 5"
    code = status.rstrip("0123456789 ")
    return {"_message": status, "code": code, "rows_affected": cursor.rowcount}


class PostgresError(TransformError):
    def __init__(self, error: psycopg.Error, sql: str, sent_before: int = 0) -> None:
        """`sent_before` counts the characters that the request had in front of `sql`."""
        self.sqlstate = error.sqlstate
        details = error.diag
        lines = [details.message_primary or str(error), details.message_detail, details.context]
        position = details.statement_position  # in characters, from 1
        super().__init__(
            "\n".join(filter(None, lines)),
            ErrorKind.DATABASE,
            hint=details.message_hint,
            sql=sql,
            offset=int(position) - 1 - sent_before if position else None,
        )


def connection_lost(error: psycopg.Error) -> TransformError:
    """It has no SQLSTATE, since the statement may well have been sound, and may even have been committed."""
    reason = (error.diag.message_primary or str(error)).strip().partition("\n")[0]
    return TransformError(
        f"The connection to PostgreSQL was lost: {reason}",
        ErrorKind.DATABASE,
        hint="What was not committed is undone. Once the server is back, `retry` finishes the run.",
    )
