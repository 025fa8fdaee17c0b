"""Our `Adapter`, with a plugin's behind it."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from copy import copy
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from msgspec.structs import replace

from tui_transform.engine.adapters.activity import current_activity, is_read_only
from tui_transform.engine.adapters.adapter import Adapter, QueryResult
from tui_transform.engine.adapters.column import Column
from tui_transform.engine.adapters.profiles import profile_error
from tui_transform.engine.adapters.sandbox import require_reading
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.errors import ErrorKind, NeedsWarehouse, TransformError, refusal
from tui_transform.engine.core.nodes import Operation, Source
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.core.reports.catalog import CatalogTable
from tui_transform.engine.sql.read_only import all_only_read
from tui_transform.engine.templating.file_guard import unguarded
from tui_transform.engine.templating.scope import current_scope
from tui_transform.engine.warehouses.plugin.catalog import catalog_tables
from tui_transform.engine.warehouses.plugin.conversion import Relations
from tui_transform.engine.warehouses.plugin.description import DescriptionCache, question
from tui_transform.engine.warehouses.plugin.dialect import PluginDialect
from tui_transform.engine.warehouses.plugin.node_view import PlaceView
from tui_transform.engine.warehouses.plugin.sandbox import harmless_script

if TYPE_CHECKING:
    from tui_transform.engine.warehouses.plugin.dbt_side.session import PluginSession

Place = tuple[str | None, str | None]  # a database and a schema


class PluginWarehouse(Adapter):
    column_class = Column  # for the engine's own use; templates get the plugin's
    incremental_strategies = ()  # the plugin checks them
    transactional_ddl = False  # no plugin says, and it is safe to assume not
    auto_begins = False
    bills_queries = True
    keeps_query_log = True
    dry_run_adapter = f"{__package__}.dry_run:DryAdapter"

    def __init__(self, profile: Mapping[str, Any], quoting: Mapping[str, Any], root: Path) -> None:
        self.type = str(profile["type"])
        self._stored = DescriptionCache(self.type, profile)
        if (description := self._stored.read()) is None:
            from tui_transform.engine.warehouses.plugin.dbt_side.describing import describe

            description = describe(self.type, profile)
            self._stored.write(description)
        self.description = description
        self.relations = Relations(description, lambda: self._credentials)
        self.dialect = PluginDialect(description.sql)
        self.default_quoting = description.quoting
        self.constraints = description.constraints  # type: ignore[misc]
        self.parent_types = description.prefixes[1:]
        self.key_aliases = description.key_aliases
        self.revision = self._stored.versions
        self.database = description.target["database"]
        self.schema = description.target["schema"]
        super().__init__(profile, quoting, root)
        self._instances: dict[str, Any] = {}
        self._loading = threading.RLock()
        self._schemas: dict[str | None, set[str]] = {}  # by database, since the cache was last warmed

    def target_fields(self) -> dict[str, Any]:
        return dict(self.description.target)

    @property
    def server(self) -> str | None:
        return self.description.server

    @cached_property
    def plugin(self) -> Any:
        """Its classes. Asking for them imports it."""
        from tui_transform.engine.warehouses.plugin.dbt_side.describing import imported

        with unguarded():
            return imported(self.type).adapter

    def relation(
        self, database: str | None, schema: str | None, identifier: str | None = None, type: str | None = None
    ) -> Relation:
        return self.relations.new(database, schema, identifier, type, quoting=self.quoting)

    def source_relation(self, source: Source) -> Relation:
        relations = self.relations
        quoting = self.default_quoting.replace_dict(source.quoting)
        named = relations.new(source.database, source.schema, source.identifier, None, quoting=quoting)
        if not self.description.places_sources:
            return named
        theirs = relations.theirs(named, source)
        ours = relations.ours(theirs)
        return ours if ours.render() == theirs.render() else replace(ours, external=theirs.render())

    def fold(self, relation: Relation) -> tuple[str, str, str]:
        """Without regard to case, as the cache of any plugin."""
        database = relation.database if self.description.inclusion.database else None
        bare = self.dialect.bare_name
        return bare(database or ""), bare(relation.schema or ""), bare(relation.identifier or "")

    # The plugin's own adapter

    @cached_property
    def _credentials(self) -> Any:
        from tui_transform.engine.warehouses.plugin.dbt_side.describing import credentials_of, target_of

        credentials = credentials_of(self.type, self.profile)
        if (target := target_of(credentials)) != self.description.target:
            self.description = replace(self.description, target=target)
            self.database = target["database"]
            self.schema = target["schema"]
            self._stored.write(self.description)
            raise profile_error(
                "A default that the plugin finds outside the profile has changed since the last command.",
                "Nothing was built. Start again, to use the new one.",
            )
        return credentials

    @property
    def is_loaded(self) -> bool:
        return bool(self._instances)

    @property
    def instance(self) -> Any:
        """One for as long as the settings that it reads stay the same."""
        scope = _scope_at_work()
        if scope is None:
            return self._instance_for(None)
        return scope.runtime.shared(f"plugin {id(self)}", lambda: self._instance_for(scope))

    def remembered(self, flags: Mapping[str, Any], ask: Callable[[Any], Any], *words: object) -> Any:
        """A plain answer of the instance, which the project's flags may sway, kept for later starts."""
        answers = self.description.answers
        if (key := question(flags, *words)) not in answers:
            answers[key] = ask(self.instance)
            self._stored.write(self.description)
        return answers[key]

    @unguarded()
    def _instance_for(self, scope: NodeScope | None) -> Any:
        from tui_transform.engine.warehouses.plugin.dbt_side.loaded import new_instance, translated

        project = scope.runtime.project if scope else None
        key = repr(project and (project.settings, project.flags, project.options.vars, project.catalogs))
        with self._loading:
            if key not in self._instances:
                runtime = scope.runtime if scope else None
                try:
                    self._instances[key] = new_instance(
                        self._credentials, self.quoting, runtime, self._run_macro, self._before_statement
                    )
                except Exception as error:  # a plugin may check more of the profile here
                    raise translated(error, None) from None
            return self._instances[key]

    def _run_macro(
        self,
        macro_name: str,
        macro_resolver: Any = None,
        project: str | None = None,
        context_override: Mapping[str, Any] | None = None,
        kwargs: Mapping[str, Any] | None = None,
        needs_conn: bool = False,
    ) -> Any:
        caller = _scope_at_work()
        scope = NodeScope(caller.runtime).bind(**context_override or {}) if caller else None
        macros = scope and (scope.runtime.macros.packages.get(project) or scope.macros)  # type: ignore[arg-type]
        if not (scope and macros and macro_name in macros):
            raise refusal(f"The plugin needs the macro '{macro_name}'.")
        if needs_conn:
            self.session.instance.connections.open(self.session.connection)
        return scope.invoke(macros[macro_name], **kwargs or {})

    # Statements and transactions

    def connect(self) -> "PluginSession":
        from tui_transform.engine.warehouses.plugin.dbt_side.session import PluginSession

        activity = current_activity.get()
        scope = cast(NodeScope, activity.scope()) if activity and activity.scope else _scope_at_work()
        return PluginSession(self.instance, scope)

    @property
    def session(self) -> "PluginSession":
        is_new = threading.current_thread() not in self._sessions
        session = cast("PluginSession", super().session)
        if is_new and _is_outside_transactions():
            self.call(session.instance.clear_transaction)
        return session

    def call(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """The plugin's code, with this thread's connection, where the current `Activity` can cancel it."""
        argument = self.relations.argument
        call = partial(function, *map(argument, args), **{key: argument(one) for key, one in kwargs.items()})
        if not _may_connect():
            from tui_transform.engine.warehouses.plugin.dbt_side.loaded import call_unconnected

            return call_unconnected(call)
        session = self.session
        with nullcontext() if session.depth else self.running(session):
            return session.call(call)

    def _before_statement(self, sql: str) -> str:
        """Every statement passes here, whether the engine, a template or the plugin sends it."""
        if not _may_connect():
            raise NeedsWarehouse
        if activity := current_activity.get():
            activity.cancellation.check()
            if activity.refuses_writes:
                require_reading(sql, self.syntax)
            if activity.read_only:
                sql = harmless_script(sql, self.syntax)
                if not all_only_read(sql, self.syntax):
                    self.session.holds_state = True
            self.session.will_send(sql)
        return sql

    def execute(
        self,
        sql: str,
        *,
        fetch: bool = False,
        limit: int | None = None,
        bindings: Sequence[Any] | None = None,
    ) -> QueryResult:
        result: QueryResult = self.call(self.session.send, sql, bindings, fetch, limit)
        return result

    @property
    def in_transaction(self) -> bool:
        return threading.current_thread() in self._sessions and self.session.connection.transaction_open

    def _open_transaction(self) -> None:
        if not (self.in_transaction or is_read_only()):
            self.call(self.session.instance.connections.begin)

    def commit(self) -> None:
        if self.in_transaction and not is_read_only():
            self.call(self.session.instance.connections.commit)

    def rollback(self) -> None:
        if self.in_transaction:
            self.session.call(self.session.instance.connections.rollback_if_open)

    def close(self) -> None:
        super().close()
        self._schemas.clear()
        for instance in list(self._instances.values()):
            instance.cache.clear()
            with suppress(Exception):  # a connection that is broken is closed enough
                instance.cleanup_connections()

    # What the warehouse holds, from the plugin's own cache, which its materializations keep

    def fetch_relations(self, schemas: list[Relation]) -> Iterable[Relation]:
        for schema in schemas:
            listed = self.call(self.instance.list_relations_without_caching, schema.without_identifier())
            yield from map(self.relations.ours, listed)

    def schema_names(self, database: str | None) -> list[str]:
        """dbt gives the name in its quotes, with which some plugins find nothing."""
        quoted = database and self.relation(database, None).include(database=True).render()
        listings = (self.call(self.instance.list_schemas, name) for name in dict.fromkeys([quoted, database]))
        return list(next(filter(None, listings), ()))

    def columns(self, relation: Relation) -> list[Column]:
        return list(self.call(self.instance.get_columns_in_relation, relation))

    def query_columns(self, sql: str) -> list[Column]:
        scope = _scope_at_work()
        assert scope
        columns = list(NodeScope(scope.runtime).call("get_column_schema_from_query", f"\n{sql}\n"))
        for column in columns:
            if column.dtype.endswith("_TYPE"):  # as HiveServer2's protocol names them: INT_TYPE is int
                column.dtype = column.dtype.removesuffix("_TYPE").lower()
        return columns

    def catalog(self, schemas: list[Relation]) -> list[CatalogTable]:
        used = frozenset((schema.database, schema.schema) for schema in schemas)
        table, failures = self.call(self.instance.get_catalog, list(map(PlaceView, schemas)), used)
        for failure in failures:
            raise TransformError(f"The catalog could not be read: {failure}", ErrorKind.DATABASE)
        return catalog_tables(dict(row.items()) for row in table.rows)

    def find_relation(self, relation: Relation) -> Relation | None:
        if not (relation.schema and relation.identifier):
            return None
        cache = self.instance.cache
        database = relation.database
        if type(cache).__module__ != "dbt.adapters.cache":  # the plugin's own may have other keys
            theirs = self.call(self.instance.get_relation, database, relation.schema, relation.identifier)
            return None if theirs is None else self.relations.ours(theirs)
        if (database, relation.schema) not in cache:
            self.list_relations(relation)
        key = tuple(part and part.lower() for part in (database, relation.schema, relation.identifier))
        found = cache.relations.get(key)  # where `get_relation` would compare every relation in the schema
        return None if found is None else self.relations.ours(found.inner)

    def list_relations(self, schema: Relation) -> list[Relation]:
        listed = self.call(self.instance.list_relations, schema.database, schema.schema)
        return list(map(self.relations.ours, listed))

    def schema_exists(self, schema: Relation) -> bool:
        if schema.database not in self._schemas:
            self._schemas[schema.database] = set(map(str.lower, self.schema_names(schema.database)))
        return str(schema.schema).lower() in self._schemas[schema.database]

    def warm_cache(self, schemas: Iterable[Relation]) -> None:
        self._schemas.clear()
        self.instance.cache.clear()
        wanted = {(schema.database, schema.schema): schema for schema in schemas}
        existing = {key: schema for key, schema in wanted.items() if self.schema_exists(schema)}
        self.instance.cache.update_schemas(wanted.keys() - existing.keys())
        if existing:
            from tui_transform.engine.warehouses.plugin.dbt_side.loaded import fill_cache

            self.call(
                fill_cache, self.instance, list(map(PlaceView, existing.values())), self._listed(existing)
            )

    def _listed(self, schemas: Mapping[Place, Relation]) -> dict[Place, Any]:
        """Side by side, since each can take a second on a cloud warehouse."""
        activity = current_activity.get()
        threads = min(len(schemas), self.instance.config.threads)
        if activity is None or threads < 2:
            return {}

        def listing(schema: Relation) -> Any:
            with copy(activity):
                try:
                    return self.call(self.instance.list_relations_without_caching, schema)
                finally:
                    self.finish_node(False)

        with ThreadPoolExecutor(threads) as pool:
            return dict(zip(schemas, pool.map(listing, schemas.values()), strict=True))

    def remember(self, relation: Relation) -> None:
        if relation.identifier:
            self.find_relation(relation)  # or its schema would pass for listed
            self.call(self.instance.cache_added, self.relations.theirs(relation).replace(dbt_created=True))

    def forget(self, relation: Relation) -> None:
        if relation.identifier:
            self.call(self.instance.cache_dropped, relation)


def _scope_at_work() -> NodeScope | None:
    """That of the template being rendered, or else of whatever the thread is sending statements for."""
    scope = current_scope.get(None)
    if not isinstance(scope, NodeScope) and (activity := current_activity.get()) and activity.scope:
        scope = activity.scope()
    return scope if isinstance(scope, NodeScope) else None


def _may_connect() -> bool:
    scope = _scope_at_work()
    return scope is None or (scope.execute and not scope.runtime.offline)


def _is_outside_transactions() -> bool:
    """As under dbt, a project's hooks and operations begin none unless they ask, and so can VACUUM."""
    scope = _scope_at_work()
    if scope is None or is_read_only():
        return False
    return isinstance(scope.subject, Operation) or scope.runtime.request.command is Command.RUN_OPERATION
