"""What the engine needs of a warehouse."""

import builtins
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from pathlib import Path
from typing import Any, ClassVar, Self

from tui_transform.engine.adapters.activity import Activity, current_activity, is_read_only
from tui_transform.engine.adapters.column import Column
from tui_transform.engine.adapters.evidence import Evidence
from tui_transform.engine.adapters.relation_cache import RelationCache
from tui_transform.engine.adapters.sandbox import Sandbox, require_reading
from tui_transform.engine.adapters.session import QueryResult as QueryResult
from tui_transform.engine.adapters.session import Session
from tui_transform.engine.core.errors import ErrorKind, TransformError, refusal
from tui_transform.engine.core.files.bounds import Bounds
from tui_transform.engine.core.nodes import Node, Source
from tui_transform.engine.core.relation import Policy, Relation
from tui_transform.engine.core.reports.catalog import CatalogTable
from tui_transform.engine.core.time_windows import OpenWindow
from tui_transform.engine.sql.dialect import Dialect
from tui_transform.engine.sql.syntax import Syntax
from tui_transform.engine.templating.file_guard import unguarded
from tui_transform.engine.templating.library import Macros
from tui_transform.engine.templating.meter import unmetered

_last_look: ContextVar[Callable[[], None] | None] = ContextVar("last_look", default=None)


class Adapter(ABC):
    """Making one is cheap: the driver is imported, and a connection opened, at the first statement."""

    type: str  # the profile's `type`, and the dispatch prefix
    parent_types: Sequence[str] = ()  # whose macros serve where it has none of its own
    key_aliases: Mapping[str, str] = {}  # its own words in configs and sources, each with dbt's
    dialect: Dialect
    default_quoting: Policy
    column_class: ClassVar[builtins.type[Column]]
    # dbt's macros for this warehouse that have no function in its `macros` folder.
    macro_aliases: ClassVar[Sequence[str]] = ()
    # The context names that it provides in its own way, as functions of the scope.
    context_names: ClassVar[Mapping[str, Callable[[Any], Any]]] = {}
    revision = ""  # changes with any code outside the engine that parsing depends on
    # "module:class" of the adapter that, given this one, checks statements without writing.
    # Without it, a dry run sends the reads and withholds the rest.
    dry_run_adapter: ClassVar[str | None] = None

    # What the warehouse can do
    incremental_strategies: ClassVar[Sequence[str]]
    batches_merge_by_key = False  # a microbatch with a `unique_key` is merged, and replaces no span of time
    clones_tables = False  # without copying their rows
    transactional_ddl: ClassVar[bool]  # false where DDL commits by itself
    ddl_blocks_readers = False  # until the commit, so a new table is filled under another name
    # Each kind of constraint that can be declared, and whether the warehouse then enforces it.
    constraints: ClassVar[Mapping[str, bool]]
    auto_begins: bool  # whether hooks and `statement` blocks run in a transaction
    embedded = False  # it runs in this process
    bills_queries = False  # it may, so the screen sends none that was not asked for
    locks_out_others = False  # while connected, no other process can use the warehouse
    is_dry_run = False  # statements run on stand-ins, and write no file that they name
    keeps_query_log = False  # if so, each statement says which node sent it, in a comment
    logs_leading_comments = True  # if not, that comment follows the statement
    seeds_hold_amounts = True  # dbt loads `$5` and `5%` as 5 here, and models rely on that
    database: str
    schema: str
    bounds: Bounds | None = None  # set if it serves an agent
    is_trusted = False  # if so, the agent's SQL is not confined

    def __init__(self, profile: Mapping[str, Any], quoting: Mapping[str, Any], root: Path) -> None:
        """`profile` is one rendered output of profiles.yml, and `root` the project's folder."""
        self.profile = profile
        self.root = root
        self.quoting = self.default_quoting.replace_dict(quoting)
        self._shared_cache = RelationCache(self.fold, self.fetch_relations)
        self._sessions: dict[threading.Thread, Session] = {}
        self._sandboxes: dict[threading.Thread, Sandbox] = {}

    @staticmethod
    def is_database_file(path: Path) -> bool:
        """Whether a file holds data of this kind of warehouse, so that nothing may delete or replace it."""
        return False

    @abstractmethod
    def target_fields(self) -> dict[str, Any]:
        """What `target` shows of the profile, besides its name, type and threads. No secrets."""

    @property
    def types(self) -> tuple[str, ...]:
        return (self.type, *self.parent_types)

    def with_own_macros(self, builtins: Macros) -> Macros:
        """For one whose macros are not all in its `macros` folder."""
        return builtins

    @property
    def syntax(self) -> Syntax:
        return self.dialect.syntax

    @property
    def server(self) -> str | None:
        """Equal for two targets only if one connection can read both. None if it runs in this process."""
        return None

    def reach(self, other: Self, relation: Relation) -> AbstractContextManager[Relation]:
        """A relation of another target, under a name that this one can read while the context lasts."""
        if self.server is None or self.server != other.server:
            raise refusal(
                "The other target is in another account or on another server, and a query runs inside one."
            )
        return nullcontext(relation)

    def relation(
        self, database: str | None, schema: str | None, identifier: str | None = None, type: str | None = None
    ) -> Relation:
        return self.dialect.relation(database, schema, identifier, type, self.quoting)

    def source_relation(self, source: Source) -> Relation:
        """Sources follow their own `quoting`, not the project's."""
        quoting = self.default_quoting.replace_dict(source.quoting)
        return self.dialect.relation(source.database, source.schema, source.identifier, None, quoting)

    def template_relation(
        self, relation: Relation, node: Node | None = None, window: OpenWindow | None = None
    ) -> Any:
        """As templates get it. It may be `node`'s, with a row filter that stands for `window`."""
        return relation

    def engine_relation(self, value: Any) -> Relation | None:
        """The other way. None for what is no relation."""
        return value if isinstance(value, Relation) else None

    @abstractmethod
    def fold(self, relation: Relation) -> tuple[str, str, str]:
        """The name by the warehouse's case rules: equal for two spellings of one relation."""

    # Statements and transactions

    @abstractmethod
    def connect(self) -> Session:
        """A new connection, for the calling thread."""

    def connect_confined(self, bounds: Bounds) -> Session:
        """One on which no query reaches the environment, credentials, or a file out of bounds."""
        raise refusal(
            f"An agent's SQL cannot be confined on {self.type} through its plugin.",
            hint="To leave that to the rights of the profile's login, start with --trust-warehouse.",
        )

    def open_early(self) -> None:
        """A statement is sure to follow, so whatever can be done beside parsing may start."""
        return

    @property
    def session(self) -> Session:
        thread = threading.current_thread()
        if self.bounds and not current_activity.get():  # and so no sandbox either
            raise TransformError("An agent's Jinja cannot reach the warehouse while it is parsed.")
        if thread not in self._sessions:
            self._sessions[thread] = self._abandoned_session() or self._new_session()
        return self._sessions[thread]

    def _new_session(self) -> Session:
        with unguarded():
            return (
                self.connect_confined(self.bounds) if self.bounds and not self.is_trusted else self.connect()
            )

    def _abandoned_session(self) -> Session | None:
        """The connection of a thread that has ended, which saves a login."""
        for thread in list(self._sessions):
            if not thread.is_alive() and (session := self._sessions.pop(thread, None)):
                if session.reusable and not session.in_transaction:
                    return session
                session.close()
        return None

    @property
    def in_transaction(self) -> bool:
        session = self._sessions.get(threading.current_thread())
        return session is not None and session.in_transaction

    def execute(
        self,
        sql: str,
        *,
        fetch: bool = False,
        limit: int | None = None,
        bindings: Sequence[Any] | None = None,
    ) -> QueryResult:
        """Send statements on this thread's connection, for the current `Activity` if there is one.

        A failure is a DATABASE `TransformError` with `sql` and, if known, `offset`; or `Cancelled`.
        """
        activity = current_activity.get()
        if activity and activity.refuses_writes:
            require_reading(sql, self.syntax)
        session = self.session
        if session.unfinished:
            self._finish_before(sql)

        def send(script: str) -> QueryResult:
            if activity:
                activity.cancellation.check()
                script = activity.announce(script)
            with self.running(session):
                return session.send(script, bindings, fetch, limit)

        return self._sandbox.run(sql, send) if is_read_only() else send(sql)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self.execute(sql, fetch=True).rows

    def new_sandbox(self) -> Sandbox:
        return Sandbox(self)

    @property
    def _sandbox(self) -> Sandbox:
        thread = threading.current_thread()
        if thread not in self._sandboxes:
            self._sandboxes[thread] = self.new_sandbox()
        return self._sandboxes[thread]

    @contextmanager
    def running(self, session: Session) -> Iterator[None]:
        """Work on a connection, which the current `Activity` can watch and cancel."""
        activity = current_activity.get()
        if activity:
            activity.cancellation.enter(session.interrupt)
            activity.progress = session.progress
        try:
            with unmetered(), unguarded():
                yield
        except TransformError:
            session.transaction_failed = session.in_transaction
            if activity:
                activity.cancellation.check()
            raise
        finally:
            if activity:
                activity.progress = None
                activity.cancellation.leave()

    def begin(self) -> None:
        """dbt's `auto_begin`: open a transaction that lasts until `commit` or the end of the node."""
        if self.auto_begins:
            self._open_transaction()

    def _open_transaction(self) -> None:
        if not (self.in_transaction or is_read_only()):
            self.execute("begin")
            session = self.session
            session.in_transaction = True
            session.transaction_failed = False
            session.undo = []

    def commit(self) -> None:
        """Does nothing if no transaction is open, or in a read-only command."""
        if not self.in_transaction or is_read_only():
            return
        if self.session.transaction_failed:  # COMMIT would report success, and save nothing
            self.rollback()
            raise TransformError("An earlier statement failed, so nothing was saved.", ErrorKind.DATABASE)
        if last_look := _last_look.get():
            last_look()
        self.execute("commit")
        self.session.in_transaction = False
        self.session.undo = []

    @contextmanager
    def watching_commits(self, last_look: Callable[[], None]) -> Iterator[None]:
        """Call it at the end of each transaction that this thread commits meanwhile."""
        token = _last_look.set(last_look)
        try:
            yield
        finally:
            _last_look.reset(token)

    def rollback(self) -> None:
        """Does nothing if no transaction is open. It works after a cancellation too."""
        if not self.in_transaction:
            return
        session = self.session
        while session.undo:
            session.undo.pop()()
        try:
            session.execute("rollback")
        except TransformError:
            self._disconnect()  # which ends the transaction just as surely
        session.in_transaction = session.transaction_failed = False

    def on_rollback(self, undo: Callable[[], object]) -> None:
        """For a change outside the warehouse that stands or falls with the open transaction, if any."""
        if self.in_transaction:
            self.session.undo.append(undo)

    def before_commit(self, finish: Callable[[], None]) -> None:
        """For work without which the open transaction must not commit, even by a template's own SQL."""
        self.session.unfinished.append(finish)

    def _finish_before(self, sql: str) -> None:
        unfinished = self.session.unfinished
        if not self.in_transaction:  # it was rolled back
            unfinished.clear()
        elif not {"commit", "end"}.isdisjoint(self.syntax.kinds(sql)):
            while unfinished:
                unfinished.pop(0)()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commits when the outermost one ends, and rolls back on any error."""
        outermost = not self.in_transaction
        try:
            self._open_transaction()
            yield
            if outermost:
                self.commit()
        except BaseException:
            self.rollback()
            raise

    def turn_to_run(self, activity: Activity) -> AbstractContextManager[None]:
        """Held around a command that commits, where a `Sandbox` could get in its way."""
        return nullcontext()

    def turn_to_build(
        self, existing: Relation | None, declares_foreign_key: bool
    ) -> AbstractContextManager[Any]:
        """Held around a node's build, for relations that cannot change at the same time as others."""
        return nullcontext()

    def await_other_writers(self, table: Relation) -> None:
        """In a transaction that adds what the table lacks. A killed run's commit may still be under way."""
        return

    def finish_node(self, succeeded: bool, *, keep_state: bool = False) -> None:
        """End whatever transaction a macro left open on this thread's connection.

        Its settings and temporary tables end too, unless `keep_state` saves them for the next hook.
        """
        sandbox = self._sandboxes.pop(threading.current_thread(), None)
        session = self._sessions.get(threading.current_thread())
        if session is None:
            return
        try:
            if succeeded and not sandbox:
                self.commit()
        finally:
            self.rollback()
            if not (session.reusable or keep_state):
                self._disconnect()

    def _disconnect(self) -> None:
        self._sandboxes.pop(threading.current_thread(), None)
        if session := self._sessions.pop(threading.current_thread(), None):
            session.close()

    def close(self) -> None:
        """Close every connection and empty the cache. The next statement opens one again."""
        while self._sessions:
            self._sessions.popitem()[1].close()
        self._sandboxes.clear()
        self._cache.clear()

    # What the warehouse holds

    @property
    def _cache(self) -> RelationCache:
        sandbox = self._sandboxes.get(threading.current_thread()) if self._sandboxes else None
        return (sandbox and sandbox.cache) or self._shared_cache

    @abstractmethod
    def fetch_relations(self, schemas: list[Relation]) -> Iterable[Relation]:
        """Each of these schemas that exists, as a relation without an identifier, and what it holds."""

    @abstractmethod
    def schema_names(self, database: str | None) -> list[str]: ...

    @abstractmethod
    def columns(self, relation: Relation) -> list[Column]:
        """Asks the warehouse every time. A relation that does not exist has none."""

    @abstractmethod
    def query_columns(self, sql: str) -> list[Column]:
        """The columns that a query would give, without running it."""

    @abstractmethod
    def catalog(self, schemas: list[Relation]) -> list[CatalogTable]:
        """Every relation in these schemas, with its columns and comments."""

    def evidence(self) -> Evidence:
        """How one run can tell that relations are unchanged. Making it sends nothing."""
        return Evidence()

    def find_relation(self, relation: Relation) -> Relation | None:
        """The relation with its type if it exists, answered from a cache that fills by schema."""
        return self._cache.find(relation) if relation.schema and relation.identifier else None

    def list_relations(self, schema: Relation) -> list[Relation]:
        """Every table and view in a schema, from the same cache."""
        return self._cache.in_schema(schema)

    def schema_exists(self, schema: Relation) -> bool:
        return self._cache.find(schema.without_identifier()) is not None

    def warm_cache(self, schemas: Iterable[Relation]) -> None:
        """Start the cache afresh with these schemas, in as few round trips as can be."""
        self._cache.clear()
        self._cache.fill(schemas)

    def remember(self, relation: Relation) -> None:
        """A relation now exists; or, given one without an identifier, a schema."""
        self._record(relation, relation)

    def forget(self, relation: Relation) -> None:
        """A relation has been dropped; or, given one without an identifier, a schema."""
        if relation.identifier:
            self._record(relation, None)
        else:
            self._cache.expire(relation)

    def _record(self, name: Relation, relation: Relation | None) -> None:
        if name.schema:  # a temporary table belongs to one connection
            cache = self._sandbox.diverge() if is_read_only() else self._cache
            previous = cache.put(name, relation)
            if self.transactional_ddl:
                self.on_rollback(lambda: cache.put(name, previous))
