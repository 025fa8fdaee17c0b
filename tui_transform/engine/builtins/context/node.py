"""The names that describe the current node and the project around it."""

from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any

import msgspec

from tui_transform.engine.builtins.scope import NodeScope, context_function, provides
from tui_transform.engine.core.manifest import SECTIONS
from tui_transform.engine.core.nodes import Buildable, Json, Operation, Resource, Source, shown_fields
from tui_transform.engine.core.time_windows import batch_id
from tui_transform.engine.project.settings import Var
from tui_transform.engine.templating.scope import MISSING

_DEFERRED = (
    *("database", "schema", "alias", "relation_name", "resource_type", "name"),
    *("description", "compiled_code", "meta", "tags", "config"),
)


def _without_nones(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value is not None}


def node_as_dict(node: Resource) -> Json:
    """A node as `model` shows it, without the fields that are not set."""
    fields = _without_nones(shown_fields(node))
    fields["config"] = _without_nones(fields.get("config", {}))
    if "columns" in fields:
        fields["columns"] = {name: _without_nones(column) for name, column in fields["columns"].items()}
    return fields


def _deferral(other: Buildable) -> Json:
    """A node's `defer_relation`: what and where it is in the other environment."""
    fields = msgspec.to_builtins(other)
    return {"defer_relation": None if other.is_ephemeral else {name: fields.get(name) for name in _DEFERRED}}


@provides("model")
def _model(scope: NodeScope) -> Json:
    if scope.subject is None:
        macro = (scope.runtime.request.macro or "run-operation").rpartition(".")[2]
        identity = {"name": macro, "unique_id": f"macro.{scope.package}.{macro}"}
        return identity | {"resource_type": "macro", "package_name": scope.package}
    fields = node_as_dict(scope.subject)
    if other := scope.runtime.deferred.get(scope.subject.unique_id):
        fields |= _without_nones(_deferral(other))
    if scope.sql:
        fields["compiled_sql"] = fields["compiled_code"] = scope.sql
    if scope.window:
        start, end = scope.window
        fields["config"] = _without_nones(scope.config)  # which holds the batch too
        name = start and batch_id(start, scope.config["batch_size"])
        fields["batch"] = {"id": name, "event_time_start": start, "event_time_end": end}
    return fields


@provides("this")
def _this(scope: NodeScope) -> Any:
    if isinstance(scope.subject, Operation) or not isinstance(scope.subject, (Buildable, Source)):
        return None
    return scope.runtime.adapter.template_relation(scope.this, scope.subject)


@provides("graph")
def _graph(scope: NodeScope) -> Any:
    manifest = scope.runtime.manifest

    def flatten() -> Json:
        graph: Json = {section: {} for section in ("nodes", *SECTIONS.values())}
        for unique_id, node in (manifest.nodes | manifest.stranded_tests).items():
            fields = shown_fields(node)
            graph[SECTIONS.get(node.resource_type, "nodes")][unique_id] = fields
            if node.resource_type in ("model", "seed", "snapshot"):
                other = scope.runtime.deferred.get(unique_id)
                fields.update(_deferral(other) if other else {"defer_relation": None})
        return graph | {"groups": msgspec.to_builtins(manifest.groups)}

    return scope.runtime.shared("graph", flatten if scope.execute else dict)


@provides("var")
def _var(scope: NodeScope) -> Var:
    return Var(scope.runtime.project.vars_for(scope.package), scope.render, required=scope.execute)


@context_function
def render(scope: NodeScope, string: Any) -> Any:
    return scope.render(string) if isinstance(string, str) else string


@context_function
def write(scope: NodeScope, payload: str) -> str:
    """Keep the statement that built the node, under target/run."""
    if isinstance(scope.subject, Buildable):
        scope.subject.build_path = scope.runtime.files.add("run", scope.subject, str(payload))
    return ""


@provides("defer_relation")
def _defer_relation(scope: NodeScope) -> Any:
    other = scope.runtime.deferred.get(scope.subject.unique_id) if scope.subject else None
    if other is None or other.is_ephemeral:
        return None
    return scope.runtime.adapter.template_relation(scope.runtime.relation_of(other), other)


def _place(scope: NodeScope) -> Any:
    return scope.subject if isinstance(scope.subject, Buildable) else scope.runtime.adapter


class _Context(MutableMapping[str, Any]):
    """`context`: every name in scope, which packages also use to look macros up and as a cache."""

    def __init__(self, scope: NodeScope) -> None:
        self._scope = scope

    def __getitem__(self, name: str) -> Any:
        if (value := self._scope.resolve(name)) is MISSING:
            raise KeyError(name)
        return value

    def __setitem__(self, name: str, value: Any) -> None:
        self._scope.bindings[name] = value

    def __delitem__(self, name: str) -> None:
        del self._scope.bindings[name]

    def __iter__(self) -> Iterator[str]:
        return iter({**self._scope.providers, **self._scope.macros, **self._scope.bindings})

    def __len__(self) -> int:
        return sum(1 for _ in self)


class _Builtins(Mapping[str, Any]):
    """`builtins`: the context's own names, under whatever macros override them."""

    def __init__(self, scope: NodeScope) -> None:
        self._scope = scope

    def __getitem__(self, name: str) -> Any:
        if (value := self._scope.provided(name)) is MISSING:
            raise KeyError(name)
        return value

    def __iter__(self) -> Iterator[str]:
        return iter(self._scope.providers)

    def __len__(self) -> int:
        return len(self._scope.providers)


NodeScope.providers.update(
    builtins=_Builtins,
    column=lambda scope: scope.runtime.adapter.column_class,
    compiled_code=lambda scope: scope.sql or None,
    context=_Context,
    database=lambda scope: _place(scope).database,
    execute=lambda scope: scope.execute,
    post_hooks=lambda scope: scope.config.get("post-hook", []),
    pre_hooks=lambda scope: scope.config.get("pre-hook", []),
    schema=lambda scope: _place(scope).schema,
    sql=lambda scope: scope.sql or None,
    sql_now=lambda scope: scope.provided("adapter").date_function(),
)
