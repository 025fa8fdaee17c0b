"""On DuckDB, a read-only command writes in a transaction that is never committed."""

import os

from tui_transform.engine.adapters.activity import current_activity
from tui_transform.engine.adapters.sandbox import RollbackSandbox, Send
from tui_transform.engine.adapters.session import QueryResult
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.warehouses.duckdb.profile import IN_MEMORY, is_local
from tui_transform.engine.warehouses.duckdb.session import DuckDBSession
from tui_transform.engine.warehouses.duckdb.statements import copies_in, reaches_files, read_attach
from tui_transform.engine.warehouses.duckdb.syntax import SYNTAX
from tui_transform.engine.warehouses.duckdb.write_turns import take_turn


class DuckDBSandbox(RollbackSandbox):
    _session: DuckDBSession
    _skipped = RollbackSandbox._skipped | {"force"}
    _sets_up = RollbackSandbox._sets_up | {"install", "attach", "detach", "secret", "pragma", "call"}

    def _take_turn(self) -> None:
        """It lasts until the connection closes, which is when the node ends."""
        self.diverge()
        if activity := current_activity.get():
            take_turn(self._session, activity, discards=True)

    def _read(self, script: str, send: Send) -> QueryResult:
        """DuckDB itself refuses the writes that no text shows, such as a `nextval` inside a macro."""
        try:
            with self._session.refusing_writes():
                result = send(script)
        except TransformError:
            self._adapter.rollback()
            raise
        self._session.execute("commit")  # which keeps temporary objects
        return result

    def _is_lasting(self, statement: str) -> bool:
        return super()._is_lasting(statement) or reaches_files(statement) or _makes_a_file(statement)


def _makes_a_file(statement: str) -> bool:
    kind = SYNTAX.kind_of(statement)
    if kind in ("export", "persistent"):
        return True
    if kind == "copy":
        return not copies_in(statement)
    if (attach := read_attach(statement)) and not attach.is_read_only:
        path = attach.path
        is_file = is_local(path) and attach.type in (None, "duckdb", "sqlite")
        return is_file and path not in ("", IN_MEMORY) and not os.path.exists(os.path.expanduser(path))
    return False
