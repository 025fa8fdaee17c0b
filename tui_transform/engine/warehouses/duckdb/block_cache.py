"""Keeping DuckDB's memory from growing with the number of tables.

However small, a stored table takes a block of 256 KiB, and DuckDB keeps each block that it has written or
read until it reaches its memory limit. Only a lower limit makes it let go, and no statement may meet that.
Every adapter of a process that opens a file shares one database, so the pause is the process's too.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_NODES_BETWEEN_LOOKS = 250
_WORTH_FREEING = 96 * 2**20
_KEPT = 16 * 2**20
_BYTES_PER_NODE = 2**19  # a fuller cache holds large tables, and is of use
_PAUSE_SECONDS = 0.2  # for the running statements to end
# A checkpoint takes a block for each new table at once. This is about 400 of them.
_CHECKPOINT_SOONER = "set wal_autocheckpoint_entries = 1600"
_LIMITS = "select current_setting('memory_limit'), current_setting('checkpoint_threshold')"
_USE = (
    "select sum(memory_usage_bytes) filter (tag = 'BASE_TABLE'), sum(memory_usage_bytes) from duckdb_memory()"
)


class _Statements:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._running = 0
        self._pauses = 0

    def __enter__(self) -> None:
        with self._changed:
            while self._pauses:
                self._changed.wait()
            self._running += 1

    def __exit__(self, *exception: object) -> None:
        with self._changed:
            self._running -= 1
            if self._pauses:
                self._changed.notify_all()

    @contextmanager
    def paused(self) -> Iterator[bool]:
        """True if none runs. None starts meanwhile."""
        with self._changed:
            self._pauses += 1
            try:
                yield self._changed.wait_for(lambda: not self._running, _PAUSE_SECONDS)
            finally:
                self._pauses -= 1
                self._changed.notify_all()


STATEMENTS = _Statements()  # held around each


class BlockCache:
    def __init__(self) -> None:
        self._nodes = 0  # since it was last freed

    def note_node(self, database: "DuckDBPyConnection") -> None:
        self._nodes += 1
        if self._nodes % _NODES_BETWEEN_LOOKS:
            return
        import duckdb

        # Such as under lock_configuration. The cursor is one that no cancellation interrupts.
        with suppress(duckdb.Error), database.cursor() as cursor:
            if not _has_default_limits(cursor):  # then the project manages its memory
                return
            cursor.execute(_CHECKPOINT_SOONER)
            [(cached, _)] = cursor.execute(_USE).fetchall()
            if _WORTH_FREEING < cached < self._nodes * _BYTES_PER_NODE:
                self._free(cursor)

    def _free(self, cursor: "DuckDBPyConnection") -> None:
        """Stored blocks are the first to go, so nothing else has to be written out."""
        with STATEMENTS.paused() as is_idle:
            if not (is_idle and _has_default_limits(cursor)):
                return
            [(cached, used)] = cursor.execute(_USE).fetchall()
            try:
                cursor.execute(f"set memory_limit = '{used - cached + _KEPT}B'")
            finally:
                cursor.execute("reset memory_limit")
            self._nodes = 0


def _has_default_limits(cursor: "DuckDBPyConnection") -> bool:
    return cursor.execute(_LIMITS).fetchall() == _default_limits()


@cache
def _default_limits() -> object:
    import duckdb

    with duckdb.connect() as fresh:
        return fresh.execute(_LIMITS).fetchall()
