"""Keeping what a read-only command sends from changing the warehouse.

Templates can send any statement while they compile, and so can a `sql_header`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Protocol

from tui_transform.engine.adapters.activity import current_activity
from tui_transform.engine.adapters.relation_cache import RelationCache
from tui_transform.engine.adapters.session import QueryResult, Session
from tui_transform.engine.core.errors import ErrorKind, TransformError
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.core.text.phrases import shortened
from tui_transform.engine.sql.read_only import leaves_no_trace, only_reads
from tui_transform.engine.sql.statements import read_create
from tui_transform.engine.sql.syntax import Syntax

Send = Callable[[str], QueryResult]


class Warehouse(Protocol):
    """As much of an adapter as a sandbox uses."""

    @property
    def session(self) -> Session: ...

    @property
    def syntax(self) -> Syntax: ...

    def fold(self, relation: Relation) -> tuple[str, str, str]: ...

    def fetch_relations(self, schemas: list[Relation]) -> Iterable[Relation]: ...

    def rollback(self) -> None: ...


class Sandbox:
    """One node's, on one connection. It refuses every write; a subclass runs those that it can discard."""

    def __init__(self, adapter: Warehouse) -> None:
        self._adapter = adapter
        self._session = adapter.session
        self._has_told = False
        self.cache: RelationCache | None = None  # its own, once it sees what other connections do not

    def run(self, script: str, send: Send) -> QueryResult:
        syntax = self._adapter.syntax
        for _, statement in syntax.statements(script):
            if not leaves_no_trace(statement, syntax):
                raise refusal(statement)
            if not only_reads(statement, syntax):
                self.diverge()
        return send(script)

    def diverge(self) -> RelationCache:
        """From now on, neither the connection nor what it has seen may reach a real run."""
        self._session.reusable = False
        self.cache = self.cache or RelationCache(self._adapter.fold, self._adapter.fetch_relations)
        return self.cache

    def _tell_discarded(self, statement: str) -> None:
        if not self._has_told and (activity := current_activity.get()):
            activity.tell(f"This command only reads, so this change is not kept: {excerpt(statement)}")
        self._has_told = True


class RollbackSandbox(Sandbox, ABC):
    """Where DDL can be rolled back, writes are made in a transaction that is never committed."""

    _begin = "begin"
    _skipped = frozenset({"begin", "start", "commit", "end", "checkpoint", "vacuum", "analyze"})
    _sets_up = frozenset({"load", "prepare"})  # these change nothing that the user would miss
    _has_own_sequence = False

    def run(self, script: str, send: Send) -> QueryResult:
        syntax = self._adapter.syntax
        statements = list(syntax.statements(script))
        for _, statement in statements:
            if self._is_lasting(statement):
                raise refusal(statement)
        writes = False
        # Last first, so that the offsets hold. Blanks keep those of errors right too.
        for start, statement in reversed(statements):
            kind = syntax.kind_of(statement)
            rolls_back = kind in ("rollback", "abort") and not syntax.has(statement, "to")
            if rolls_back or kind in self._skipped:
                instead = f"rollback; {self._begin}" if rolls_back else ""
                script = script[:start] + instead.ljust(len(statement)) + script[start + len(statement) :]
                writes |= rolls_back
            elif not leaves_no_trace(statement, syntax):
                writes = True
                if kind not in self._sets_up:
                    self._tell_discarded(statement)
                    self._take_turn()
            elif not only_reads(statement, syntax):
                self.diverge()
        if writes:
            self._open_transaction()
        return send(script) if self._session.in_transaction else self._read(script, send)

    def _open_transaction(self) -> None:
        self.diverge()
        if not self._session.in_transaction:
            self._session.execute(self._begin)

    def _is_lasting(self, statement: str) -> bool:
        syntax = self._adapter.syntax
        if (create := read_create(statement, syntax)) and create.kind == "sequence":
            self._has_own_sequence |= not create.if_missing
        draws = syntax.draws_a_number(statement) and not self._has_own_sequence
        return draws or syntax.escapes_a_transaction(statement)

    def _take_turn(self) -> None:
        """Before a write, where two at once would conflict."""
        return

    @abstractmethod
    def _read(self, script: str, send: Send) -> QueryResult:
        """Send what seems only to read, in such a way that the warehouse refuses a hidden write."""


class Irreversible(TransformError):
    """A statement that a read-only command does not send."""


def refusal(statement: str) -> Irreversible:
    return Irreversible(
        f"This statement would change the warehouse, and could not be undone: {excerpt(statement)}",
        ErrorKind.RUNTIME,
        hint="This command only reads. Move the statement to a hook, or build the node.",
    )


def require_reading(script: str, syntax: Syntax) -> None:
    """For what a user types. A plugin may begin a transaction around a read."""
    for _, statement in syntax.statements(script):
        if not only_reads(statement, syntax) and statement.strip().lower() not in ("begin", "rollback"):
            raise Irreversible(
                f"A query can only read, so this was not sent: {excerpt(statement)}", ErrorKind.RUNTIME
            )


def excerpt(statement: str) -> str:
    return shortened(" ".join(statement.split()), 200)
