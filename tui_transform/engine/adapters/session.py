"""One thread's connection to a warehouse."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct


class QueryResult(Struct):
    columns: list[str] = []
    types: list[str] = []  # as the warehouse names them
    rows: list[tuple[Any, ...]] = []
    response: dict[str, Any] = {}  # run_results.json's adapter_response; "_message" is the status text


class Session(ABC):
    def __init__(self) -> None:
        self.in_transaction = False
        self.transaction_failed = False
        self.reusable = True  # false once it holds state that must not reach the next node
        self.undo: list[Callable[[], object]] = []  # to call, last first, if the transaction rolls back
        self.unfinished: list[Callable[[], None]] = []  # to call before it commits

    @abstractmethod
    def send(self, sql: str, bindings: Sequence[Any] | None, fetch: bool, limit: int | None) -> QueryResult:
        """Run one or more statements. A failure is a DATABASE `TransformError`."""

    def execute(self, sql: str, fetch: bool = False) -> QueryResult:
        """A statement of our own, which is not announced and passes no sandbox."""
        return self.send(sql, None, fetch, None)

    @abstractmethod
    def interrupt(self) -> None:
        """Called from another thread, perhaps repeatedly, to stop `send`."""

    def progress(self) -> float | None:
        """Called from another thread: how far the running statement is, in percent."""
        return None

    @abstractmethod
    def close(self) -> None: ...
