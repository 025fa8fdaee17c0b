"""The context names that a plugin supplies. Each answers from its `Description` for as long as it can."""

from collections.abc import Callable, Mapping
from copy import copy
from functools import partial
from types import SimpleNamespace
from typing import Any, NoReturn, cast

from msgspec.structs import asdict

from tui_transform.engine.adapters.activity import is_read_only
from tui_transform.engine.adapters.session import QueryResult
from tui_transform.engine.builtins.context.adapter import TemplateAdapter
from tui_transform.engine.builtins.context.config import Config
from tui_transform.engine.builtins.context.messages import Exceptions
from tui_transform.engine.builtins.context.project_view import project_view
from tui_transform.engine.builtins.context.results import StoredResult
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import NeedsWarehouse, TransformError
from tui_transform.engine.core.nodes import Json
from tui_transform.engine.templating.sandbox import JINJA_MARKERS, TrustedCallable
from tui_transform.engine.warehouses.plugin.bindings import changes_bound_values, with_literals
from tui_transform.engine.warehouses.plugin.node_view import Settings, node_view
from tui_transform.engine.warehouses.plugin.relations import PLAIN_NAME
from tui_transform.engine.warehouses.plugin.sandbox import is_withheld, only_looking
from tui_transform.engine.warehouses.plugin.warehouse import PluginWarehouse


def plugin_of(scope: NodeScope) -> PluginWarehouse:
    return cast(PluginWarehouse, scope.runtime.adapter)


class PluginTemplateAdapter:
    """`adapter`: the methods that the plugin marks as available to templates."""

    def __init__(self, scope: NodeScope) -> None:
        self._scope = scope
        self._adapter = plugin_of(scope)
        shared = TemplateAdapter(scope)
        self.dispatch = shared.dispatch
        self.type = shared.type
        self.commit = shared.commit

    @property
    def Relation(self) -> Any:
        return self._scope.provided("api").Relation

    @property
    def config(self) -> Any:
        # The plugin's own holds the login.
        return project_view(self._scope.runtime) if self._scope.bounds else self._adapter.instance.config

    @property
    def behavior(self) -> Any:
        scope = self._scope
        is_running = scope.execute and not scope.runtime.offline and self._adapter.is_loaded
        return self._adapter.instance.behavior if is_running else _Behavior(scope)

    def quote(self, identifier: Any) -> str:
        if isinstance(identifier, str) and PLAIN_NAME.fullmatch(identifier):
            pattern = _remembered(self._scope, _quote_format, "quote")
            return str(pattern.format(*[identifier] * 3, *[identifier.lower()] * 3))
        return str(self._call("quote", identifier))

    def quote_as_configured(self, identifier: str, quote_key: str) -> str:
        return self.quote(identifier) if getattr(self._adapter.quoting, quote_key, False) else identifier

    def execute(self, sql: Any, *args: Any, **kwargs: Any) -> Any:
        if not self._scope.execute:
            return "", StoredResult(QueryResult()).table
        return self._call("execute", self._scope.as_sent(str(sql)), *args, **kwargs)

    def add_query(self, sql: Any, *args: Any, **kwargs: Any) -> Any:
        scope = self._scope
        is_bound = (
            scope.execute and kwargs.get("bindings") and str(sql).count("%s") == len(kwargs["bindings"])
        )
        if is_bound and scope.runtime.shared("bindings", partial(changes_bound_values, self._adapter)):
            sql = with_literals(str(sql), kwargs.pop("bindings"), self._adapter.dialect)
        return self._call("add_query", sql, *args, **kwargs)

    def get_columns_in_relation(self, relation: Any) -> Any:
        if query := self._scope.unbuilt_query(relation):
            return self._scope.call("get_column_schema_from_query", query)
        return self._call("get_columns_in_relation", relation)

    def get_relation(self, *args: Any, **kwargs: Any) -> Any:
        found = self._call("get_relation", *args, **kwargs)
        if found is None and self._scope.runtime.unbuilt:
            wanted = self.Relation.create(*args, **kwargs, type="view")
            return wanted if self._scope.unbuilt_query(wanted) else None
        return found

    def __getattr__(self, name: str) -> Any:
        description = self._adapter.description
        if name not in description.methods:
            raise AttributeError(name)
        if name in description.properties:
            return getattr(self._adapter.instance, name)
        return partial(self._call, name)

    def _call(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        scope = self._scope
        adapter = self._adapter
        if name in adapter.description.queries:
            if scope.runtime.offline:
                raise NeedsWarehouse
            if not scope.execute:
                stubs = adapter.description.stubs
                if name in stubs:
                    return copy(stubs[name])
                return adapter.plugin._parse_replacements_[name](*args, **kwargs)
        only_reads = is_read_only() or scope.runtime.offline or not scope.execute
        if only_reads and is_withheld(name):
            return ""
        method = getattr(adapter.instance, name)
        return adapter.call(only_looking(name)(method) if only_reads else method, *args, **kwargs)


def _remembered(scope: NodeScope, ask: Callable[[Any], Any], *words: object) -> Any:
    return plugin_of(scope).remembered(scope.runtime.project.flags, ask, *words)


def _quote_format(instance: Any) -> str:
    from tui_transform.engine.warehouses.plugin.dbt_side.describing import quote_format

    return quote_format(instance)


class _Flag(SimpleNamespace):
    def __bool__(self) -> bool:
        return bool(self.setting)


class _Behavior:
    """`adapter.behavior`, which a plugin's naming macros may read for every node."""

    def __init__(self, scope: NodeScope) -> None:
        self._scope = scope

    def __getattr__(self, name: str) -> _Flag:
        if name.startswith("_") or name in JINJA_MARKERS:
            raise AttributeError(name)
        setting = _remembered(self._scope, lambda one: getattr(one.behavior, name).no_warn, "behavior", name)
        return _Flag(name=name, setting=setting, no_warn=setting)


class _RelationClass:
    """`api.Relation`, whose relations follow the project's quoting."""

    def __init__(self, adapter: PluginWarehouse) -> None:
        self._adapter = adapter

    def create(
        self, database: Any = None, schema: Any = None, identifier: Any = None, type: Any = None, **more: Any
    ) -> Any:
        adapter = self._adapter
        parts = (database, schema, identifier, type)
        if not more and all(part is None or isinstance(part, str) for part in parts):
            return adapter.template_relation(adapter.relation(*parts))
        more["quote_policy"] = asdict(adapter.quoting) | dict(more.get("quote_policy") or {})
        return adapter.relations.their_class.create(*parts, **more)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._adapter.relations.their_class, name)


class _ColumnClass(TrustedCallable):
    """`api.Column`. It is the instance's, since a plugin may choose it by the project's flags."""

    def __init__(self, scope: NodeScope) -> None:
        self._scope = scope

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return plugin_of(self._scope).instance.Column(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        if name in JINJA_MARKERS:
            raise AttributeError(name)
        if name in ("translate_type", "numeric_type", "string_type"):
            return partial(self._answer, name)
        return getattr(plugin_of(self._scope).instance.Column, name)

    def _answer(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        def ask(instance: Any) -> Any:
            return getattr(instance.Column, name)(*args, **kwargs)

        if all(type(value) in (str, int) for value in (*args, *kwargs.values())):
            return _remembered(self._scope, ask, name, args, kwargs)
        return ask(plugin_of(self._scope).instance)


class _Config(Config):
    @property
    def model(self) -> Any:
        scope = self._scope
        if scope.subject is None:
            return None
        return node_view(scope.subject, config=Settings(scope.config), compiled_code=scope.sql or None)


class _Exceptions(Exceptions):
    def raise_contract_error(self, yaml_columns: Any, sql_columns: Any) -> NoReturn:
        from tui_transform.engine.builtins.macros.contracts import broken_contract

        if not yaml_columns:
            raise TransformError("A contract needs `columns` in the model's YAML properties.")
        raise broken_contract(yaml_columns, sql_columns)


def _model(scope: NodeScope) -> Json:
    """dbt's macros expect a contract's types and foreign keys to be ready for SQL."""
    model: Json = NodeScope.providers["model"](scope)
    if scope.execute and scope.has_contract and not scope.runtime.offline:
        from tui_transform.engine.builtins.macros.constraints import referenced_table

        columns = model["columns"].values()
        for holder in (model, *columns):
            for constraint in holder.get("constraints") or ():
                if constraint.get("to"):
                    constraint["to"] = referenced_table(scope, constraint["to"])
        for column in columns if scope.config["contract"].get("alias_types", True) else ():
            if "data_type" in column:
                column["data_type"] = scope.provided("api").Column.translate_type(column["data_type"])
    return model


def _api(scope: NodeScope) -> SimpleNamespace:
    return SimpleNamespace(Relation=_RelationClass(plugin_of(scope)), Column=_ColumnClass(scope))


CONTEXT_NAMES: Mapping[str, Callable[[NodeScope], Any]] = {
    "adapter": PluginTemplateAdapter,
    "api": _api,
    "column": lambda scope: scope.provided("api").Column,
    "config": _Config,
    "exceptions": _Exceptions,
    "model": _model,
}
