"""The `adapter` object. While parsing it gives harmless answers and sends nothing."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.context.api import RelationFactory
from tui_transform.engine.builtins.context.project_view import project_view
from tui_transform.engine.builtins.context.results import Cursor, Response, StoredResult
from tui_transform.engine.builtins.scope import NodeScope, provides
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.templating.macros import MacroCallable


class _Flag(int):
    """A behaviour flag, which templates read directly or as `flag.no_warn`."""

    @property
    def no_warn(self) -> bool:
        return bool(self)


class _Behavior:
    def __init__(self, flags: Mapping[str, Any]) -> None:
        self._flags = flags

    def __getitem__(self, name: str) -> _Flag:
        return _Flag(bool(self._flags.get(name)))


@provides("adapter")
class TemplateAdapter:
    """A built-in macro named `adapter_<name>`, for one warehouse or all, adds the method `<name>`."""

    def __init__(self, scope: NodeScope) -> None:
        self._scope = scope
        self._adapter = scope.runtime.adapter
        self.Relation = RelationFactory(self._adapter)
        self.Column = self._adapter.column_class

    def __getattr__(self, name: str) -> Callable[..., Any]:
        builtins = self._scope.runtime.macros.packages["dbt"]
        for prefix in (f"{self._adapter.type}__", ""):
            if method := builtins.get(f"{prefix}adapter_{name}"):
                return partial(self._scope.invoke, method)
        raise AttributeError(name)

    @property
    def behavior(self) -> _Behavior:
        return _Behavior(self._scope.runtime.project.flags)

    @property
    def config(self) -> Any:
        return project_view(self._scope.runtime)

    def type(self) -> str:
        return self._adapter.type

    def date_function(self) -> Any:
        return self._scope.invoke(self._scope.dispatch("current_timestamp", "dbt"))

    def dispatch(
        self, macro_name: str, macro_namespace: str | None = None, packages: Any = None
    ) -> MacroCallable:
        if packages is not None or isinstance(macro_namespace, list):
            raise TransformError("adapter.dispatch takes one macro_namespace, not a list of packages.")
        if "." in macro_name:
            namespace, _, name = macro_name.partition(".")
            hint = f"Write adapter.dispatch('{name}', '{namespace}')."
            raise TransformError(f"The macro name '{macro_name}' cannot have a dot in dispatch.", hint=hint)
        return self._scope.dispatch(macro_name, macro_namespace)

    def quote(self, identifier: Any) -> str:
        return self._adapter.dialect.quote(str(identifier))

    def quote_as_configured(self, identifier: str, quote_key: str) -> str:
        return self.quote(identifier) if getattr(self._adapter.quoting, quote_key, False) else identifier

    def execute(
        self, sql: str, auto_begin: bool = False, fetch: bool = False, limit: int | None = None
    ) -> tuple[Response, Any]:
        stored = StoredResult(ddl.execute(self._scope, sql, auto_begin, fetch, limit))
        return stored.response, stored.table

    def add_query(
        self,
        sql: str,
        auto_begin: bool = True,
        bindings: Sequence[Any] | None = None,
        abridge_sql_log: bool = False,
    ) -> tuple[None, Cursor]:
        values = None if bindings is None else list(bindings)
        return None, Cursor(ddl.execute(self._scope, sql, auto_begin, fetch=True, bindings=values))

    def commit(self) -> str:
        if self._scope.execute:
            self._adapter.commit()
        return ""

    commit_if_has_connection = commit

    def get_relation(self, database: str | None, schema: str, identifier: str) -> Relation | None:
        if not self._scope.execute:
            return None
        return self._scope.find_relation(self.Relation.create(database, schema, identifier))

    def already_exists(self, schema: str, name: str) -> bool:
        return self.get_relation(self._adapter.database, schema, name) is not None

    def list_relations(self, database: str | None, schema: str) -> list[Relation]:
        if not self._scope.execute:
            return []
        return self._scope.warehouse.list_relations(self._adapter.relation(database, schema))

    def list_relations_without_caching(self, schema_relation: Relation) -> list[Relation]:
        found = self._scope.warehouse.fetch_relations([schema_relation]) if self._scope.execute else ()
        return [relation for relation in found if relation.identifier]

    def list_schemas(self, database: str | None) -> list[str]:
        return self._scope.warehouse.schema_names(database) if self._scope.execute else []

    def check_schema_exists(self, database: str | None, schema: str) -> bool:
        return str(schema).lower() in map(str.lower, self.list_schemas(database))

    def get_columns_in_relation(self, relation: Relation) -> Any:
        return self._scope.call("get_columns_in_relation", relation) if self._scope.execute else []

    def get_columns_in_table(self, schema: str, identifier: str) -> Any:
        return self.get_columns_in_relation(self._adapter.relation(None, schema, identifier))

    def get_column_schema_from_query(self, sql: str) -> list[Column]:
        scope = self._scope
        return scope.warehouse.query_columns(scope.as_sent(str(sql))) if scope.execute else []

    def get_missing_columns(self, from_relation: Relation, to_relation: Relation) -> list[Column]:
        present = {column.name for column in self.get_columns_in_relation(to_relation)}
        return [one for one in self.get_columns_in_relation(from_relation) if one.name not in present]

    def expand_target_column_types(self, from_relation: Relation, to_relation: Relation) -> str:
        """Lengthen text columns to take what `from_relation` holds."""
        current = {column.name: column for column in self.get_columns_in_relation(to_relation)}
        for wanted in self.get_columns_in_relation(from_relation):
            if wanted.name in current and current[wanted.name].can_expand_to(wanted):
                self._scope.call("alter_column_type", to_relation, wanted.name, wanted.data_type)
        return ""

    def create_schema(self, relation: Relation) -> str:
        return self._change(ddl.create_schema, relation)

    def drop_schema(self, relation: Relation) -> str:
        return self._change(ddl.drop_schema, relation)

    def drop_relation(self, relation: Relation) -> str:
        return self._change(ddl.drop, relation)

    def rename_relation(self, from_relation: Relation, to_relation: Relation) -> str:
        return self._change(ddl.rename, from_relation, to_relation)

    def truncate_relation(self, relation: Relation) -> str:
        return self._change(lambda scope, table: scope.call("truncate_relation", table), relation)

    def cache_added(self, relation: Relation) -> str:
        return self._change(lambda _, added: self._adapter.remember(added), relation)

    def cache_dropped(self, relation: Relation) -> str:
        return self._change(lambda _, dropped: self._adapter.forget(dropped), relation)

    def cache_renamed(self, from_relation: Relation, to_relation: Relation) -> str:
        return self._change(ddl.note_rename, from_relation, to_relation)

    def _change(self, action: Callable[..., Any], *relations: Relation) -> str:
        if self._scope.execute:
            action(self._scope, *map(ddl.checked_relation, relations))
        return ""

    def warn_once(self, msg: str) -> str:
        ddl.warn_once(self._scope, msg)
        return ""
