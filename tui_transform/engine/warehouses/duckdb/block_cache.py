"""Keeping DuckDB's memory from growing with the number of tables.

However small, a stored table takes a block of 256 KiB, and DuckDB keeps each block that it has written or
read until it reaches its memory limit. Only a lower limit makes it let go, and no statement may meet that.
Every adapter of a process that opens a file shares one database, so the pause is the process's too.
"""

import resource
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_NODES_BETWEEN_LOOKS = 100
_LARGE_PROCESS_KIB = 600 * 2**10  # freeing costs a twelfth of a build's time, so a smaller one is spared it
_WORTH_FREEING = 80 * 2**20
_KEPT = 16 * 2**20
_BLOCK = 2**18
_BYTES_PER_NODE = 2 * _BLOCK  # more than this is large tables, which are worth keeping
_PAUSE_SECONDS = 0.2  # for the running statements to end
_LIMITS = "select current_setting('memory_limit'), current_setting('checkpoint_threshold')"
_USE = "select tag, memory_usage_bytes from duckdb_memory()"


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
        self.new_tables: set[object] = set()  # likewise

    def note_node(self, database: "DuckDBPyConnection") -> None:
        self._nodes += 1
        if self._nodes % _NODES_BETWEEN_LOOKS or _peak_kib() < _LARGE_PROCESS_KIB:
            return
        import duckdb

        # Such as under lock_configuration. The cursor is one that no cancellation interrupts.
        with suppress(duckdb.Error), database.cursor() as cursor:
            held = dict(cursor.execute(_USE).fetchall())["BASE_TABLE"] + len(self.new_tables) * _BLOCK
            if _WORTH_FREEING < held < self._nodes * _BYTES_PER_NODE and _has_default_limits(cursor):
                with STATEMENTS.paused() as is_idle:
                    if is_idle and _has_default_limits(cursor):
                        _free(cursor)
                        self._nodes = 0
                        self.new_tables.clear()


def _peak_kib() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak // 1024 if sys.platform == "darwin" else peak


def _free(cursor: "DuckDBPyConnection") -> None:
    """Left to itself, DuckDB stores thousands of new tables at once. It lets go of stored blocks first."""
    import duckdb

    with suppress(duckdb.TransactionException):  # a node is between two statements of its transaction
        cursor.execute("checkpoint")
    use = dict(cursor.execute(_USE).fetchall())
    try:
        cursor.execute(f"set memory_limit = '{sum(use.values()) - use['BASE_TABLE'] + _KEPT}B'")
    finally:
        cursor.execute("reset memory_limit")


def _has_default_limits(cursor: "DuckDBPyConnection") -> bool:
    """If not, the project manages the memory itself."""
    return cursor.execute(_LIMITS).fetchall() == _default_limits()


@cache
def _default_limits() -> object:
    import duckdb

    with duckdb.connect() as fresh:
        return fresh.execute(_LIMITS).fetchall()
