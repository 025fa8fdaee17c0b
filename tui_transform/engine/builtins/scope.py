"""One node's view of a run: the first argument of every built-in macro."""

from collections.abc import Callable
from datetime import datetime
from functools import cached_property
from typing import Any, ClassVar, TypeVar

from tui_transform.engine.adapters.adapter import Adapter
from tui_transform.engine.builtins.runtime import Runtime, place_of
from tui_transform.engine.core.edits import edited
from tui_transform.engine.core.errors import Location, NeedsWarehouse, TransformError
from tui_transform.engine.core.events import Message
from tui_transform.engine.core.marks import Mark
from tui_transform.engine.core.nodes import Buildable, Json, Node, RefCall, Source
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.sql.dialect import Dialect
from tui_transform.engine.sql.syntax import Syntax
from tui_transform.engine.sql.table_aliases import alias_edits
from tui_transform.engine.templating.macros import MacroCallable
from tui_transform.engine.templating.scope import Scope
from tui_transform.engine.templating.template import render

Function = TypeVar("Function", bound=Callable[..., Any])


class NodeScope(Scope):
    providers: ClassVar[dict[str, Callable[[Any], Any]]] = {}

    def __init__(self, runtime: Runtime, node: Node | None = None, package: str | None = None) -> None:
        """Without a node, as in run-operation, templates may `ref` anything."""
        self.package = package or (node.package_name if node else runtime.project.name)
        super().__init__(runtime.macros.visible_from(self.package))
        self.runtime = runtime
        self.bounds = runtime.adapter.bounds
        if runtime.reads is not None:
            self.names_read = self.jinja_macros_called = runtime.reads
        if own := runtime.adapter.context_names:
            vars(self)["providers"] = runtime.shared("providers", lambda: {**NodeScope.providers, **own})
        self.subject = node
        self.execute = runtime.execute
        self.forgiving = not runtime.execute
        self.config: Json = node.config if node else {}
        self.sql = ""  # the compiled code, once there is any
        self.results: dict[str, Any] = {}  # of store_result
        self.window: tuple[datetime | None, datetime | None] | None = None  # the current microbatch
        self.is_overdue = False  # true for a batch that the run builds without having been asked to
        self.starts_afresh = False  # true once an incremental model has set out to make its table
        self.has_table: bool | None = None  # what `is_incremental` is to take for granted, unasked
        self.after_pre_hooks: Callable[[], None] | None = None  # a check that needs the session they leave
        self.mark: Mark | None = None  # for the relation that is being built; None leaves it as it is
        # What the template called, which parsing turns into edges and config.
        self.refs: list[RefCall] = []
        self.sources: list[list[str]] = []
        self.metrics: list[list[str]] = []
        self.functions: list[list[str]] = []
        self.config_calls: list[Json] = []
        self.ephemerals: dict[str, None] = {}  # unique ids of the ephemeral models that `ref` gave out
        self.stand_ins: dict[str, str] = {}  # by the SQL that replaces a table: that table's stored name

    @property
    def node(self) -> Buildable:
        """The model, seed, snapshot or test that is being built."""
        if not isinstance(self.subject, Buildable):
            raise TransformError("This macro can only be called while a node is being built.")
        return self.subject

    @cached_property
    def this(self) -> Relation:
        if isinstance(self.subject, Source):
            return self.runtime.relation_of(self.subject)
        return place_of(self.runtime.adapter, self.node)

    @property
    def is_agents_query(self) -> bool:
        """Typed by an agent, and no file of the project. The macros that it calls count as part of it."""
        return bool(self.bounds and self.subject and self.subject.unique_id.startswith("sql_operation."))

    @property
    def language(self) -> str:
        return getattr(self.node, "language", "sql")

    @property
    def has_contract(self) -> bool:
        return bool((self.config.get("contract") or {}).get("enforced"))

    @property
    def warehouse(self) -> Adapter:
        """The adapter, for sending SQL. `runtime.adapter` answers questions that need no connection."""
        if self.runtime.offline:
            raise NeedsWarehouse
        return self.runtime.adapter

    @property
    def dialect(self) -> Dialect:
        return self.runtime.adapter.dialect

    @property
    def syntax(self) -> Syntax:
        return self.runtime.adapter.dialect.syntax

    @property
    def location(self) -> Location:
        return self.runtime.manifest.location(self.subject) if self.subject else Location("dbt_project.yml")

    def nodes_in_view(self) -> int:
        walks = "results" in self.bindings or self.has_read(frozenset({"graph"}))
        return len(self.runtime.manifest.nodes) if walks else 0

    def dispatch(self, name: str, namespace: str | None = None) -> MacroCallable:
        self.names_read.add(name)
        return self.runtime.macros.dispatch(name, namespace, self.package)

    def uses_builtin(self, *names: str) -> bool:
        """True if the project overrides none of these macros, so that a shortcut gives the same result."""
        return self.runtime.macros.are_builtin(names, self.package)

    def is_dbts(self, *names: str) -> bool:
        """The same, where a plugin has brought dbt's own Jinja in the place of our macros."""
        return all(self.runtime.macros.is_dbts(name, self.package) for name in names)

    def note_stand_in(self, replacement: str, table: Relation) -> None:
        """Note that a subquery or a CTE is read in the table's place, and so should go by its name."""
        self.stand_ins[replacement] = self.runtime.adapter.fold(table)[2]

    def stand_in(self, replacement: Relation, table: Relation) -> Relation:
        self.note_stand_in(str(replacement), table)
        return replacement

    def with_aliases(self, sql: str) -> str:
        return edited(sql, alias_edits(sql, self.stand_ins, self.syntax)) if self.stand_ins else sql

    def as_sent(self, sql: str) -> str:
        """A template's own statement."""
        unbuilt = self.runtime.unbuilt
        return unbuilt.seen_by(self.with_aliases(sql)) if unbuilt else self.with_aliases(sql)

    def unbuilt_query(self, relation: Any) -> str | None:
        """What stands for a relation whose edits are not built."""
        unbuilt = self.runtime.unbuilt
        return unbuilt.query_of(self.runtime.adapter.engine_relation(relation)) if unbuilt else None

    def find_relation(self, relation: Relation) -> Relation | None:
        """As a template is to see it."""
        found = self.warehouse.find_relation(relation)
        return found or (relation.incorporate(type="view") if self.unbuilt_query(relation) else None)

    def render(self, source: str) -> str:
        """Render text that belongs to the node, such as a hook."""
        return render(source, self, Location(self.location.path))

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        """The rows of a query of our own. A dry run may read none."""
        return self.warehouse.rows(sql)

    def inform(self, text: str) -> None:
        self.runtime.emit(Message("info", text, self.subject.unique_id if self.subject else None))

    def warn(self, text: str, name: str = "JinjaLogWarning") -> None:
        self.runtime.warn(text, name, self.subject.unique_id if self.subject else None)


def provides(name: str) -> Callable[[Function], Function]:
    """Register a function of the scope as the way to compute the context name `name`."""

    def register(function: Function) -> Function:
        NodeScope.providers[name] = function
        return function

    return register


def context_function(function: Function) -> Function:
    """Register a context function such as `ref`. Like a built-in macro, it takes the scope first."""
    NodeScope.providers[function.__name__.removesuffix("_")] = lambda scope: function.__get__(scope)
    return function
