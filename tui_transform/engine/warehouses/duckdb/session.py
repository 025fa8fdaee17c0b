"""One thread's cursor."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import duckdb

from tui_transform.engine.adapters.activity import pause
from tui_transform.engine.adapters.session import QueryResult, Session
from tui_transform.engine.sql.statements import IN_TRANSACTION_AFTER
from tui_transform.engine.warehouses.duckdb.errors import database_error
from tui_transform.engine.warehouses.duckdb.profile import Profile, Retries
from tui_transform.engine.warehouses.duckdb.syntax import SYNTAX, text_literal
from tui_transform.engine.warehouses.duckdb.write_turns import end_turn

Result = TypeVar("Result")

CONVENIENCES = {
    "errors_as_json": True,
    "enable_progress_bar": True,
    "enable_progress_bar_print": False,
    "progress_bar_time": 0,
}
_REPORTING = "; ".join(f"set {name} = {value}" for name, value in CONVENIENCES.items())
_LEAVES_STATE = frozenset({"set", "reset", "use", "pragma", "prepare", "temp", "temporary"})
_BEGIN_READING = "begin transaction read only"


class DuckDBSession(Session):
    def __init__(self, database: duckdb.DuckDBPyConnection, profile: Profile, root: Path) -> None:
        super().__init__()
        self.cursor = database.cursor()
        self._retries = profile.retries
        self._refuses_writes = False
        with suppress(duckdb.InvalidInputException):  # lock_configuration forbids these conveniences
            self.cursor.execute(_REPORTING)
            if Path.cwd() != root and "file_search_path" not in profile.config_options:
                self.cursor.execute(f"set file_search_path = {text_literal(str(root))}")
        try:
            for key, value in profile.session_settings().items():
                self.cursor.execute(f"set {key} = {text_literal(str(value))}")
        except duckdb.Error as error:
            self.cursor.close()
            failure = database_error(error)
            failure.message = f"The profile's setting '{key}' failed. {failure.message}"
            raise failure from None

    def send(self, sql: str, bindings: Sequence[Any] | None, fetch: bool, limit: int | None) -> QueryResult:
        # Templates may begin and commit by themselves.
        kinds = SYNTAX.kinds(sql)
        self.reusable &= _LEAVES_STATE.isdisjoint(kinds)
        self.in_transaction |= any(map(IN_TRANSACTION_AFTER.get, kinds))
        repeatable = len(kinds) == 1 and (self._refuses_writes or not self.in_transaction)
        attempts = (repeatable and self._retries.query_attempts) or 1
        try:
            result = retrying(lambda: self._attempt(sql, bindings, fetch, limit), attempts, self._retries)
        except duckdb.Error as error:
            raise database_error(error, sql) from None
        for kind in kinds:
            self.in_transaction = IN_TRANSACTION_AFTER.get(kind, self.in_transaction)
        return result

    @contextmanager
    def refusing_writes(self) -> Iterator[None]:
        """Opens a read-only transaction, which the caller ends. Each attempt gets a new one."""
        self.execute(_BEGIN_READING)
        self._refuses_writes = True
        try:
            yield
        finally:
            self._refuses_writes = False

    def _attempt(
        self, sql: str, bindings: Sequence[Any] | None, fetch: bool, limit: int | None
    ) -> QueryResult:
        try:
            return self._run(sql, bindings, fetch, limit)
        except duckdb.Error:
            if self._refuses_writes:
                self._run(f"rollback; {_BEGIN_READING}", None, False, None)
            raise

    def _run(self, sql: str, bindings: Sequence[Any] | None, fetch: bool, limit: int | None) -> QueryResult:
        result = QueryResult(response={"_message": "OK"})
        cursor = self.cursor
        if not cursor.execute(sql, bindings):  # nothing but comments
            return result
        if (affected := cursor.rowcount) >= 0:
            result.response = {"_message": f"OK {affected}", "rows_affected": affected}
        if not fetch:
            cursor.complete()  # a query runs, and fails, only as far as it is read
            return result
        description = cursor.description or ()
        result.columns = [column[0] for column in description]
        result.types = [str(column[1]) for column in description]
        if limit is None or limit < 0:
            result.rows = cursor.fetchall()
        else:
            result.rows = cursor.fetchmany(limit)
            cursor.execute("select 1").fetchall()  # ends the half-read query, which would hold its snapshot
        return result

    def report_errors_as_json(self, wanted: bool) -> None:
        with suppress(duckdb.InvalidInputException):  # lock_configuration
            self.cursor.execute(f"set errors_as_json = {wanted}").complete()

    def interrupt(self) -> None:
        with suppress(duckdb.ConnectionException):
            self.cursor.interrupt()

    def progress(self) -> float | None:
        with suppress(duckdb.ConnectionException):
            if (percent := self.cursor.query_progress()) >= 0:
                return percent
        return None

    def close(self) -> None:
        self.cursor.close()
        end_turn(self)


def retrying(action: Callable[[], Result], attempts: int, retries: Retries) -> Result:
    for attempt in range(attempts - 1):
        try:
            return action()
        except duckdb.Error as error:
            if type(error).__name__ not in retries.retryable_exceptions:
                raise
            pause(2**attempt)
    return action()
