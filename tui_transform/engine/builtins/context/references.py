"""`ref`, `source`, `function` and `metric`: recorded while parsing, resolved while running."""

from functools import partial
from typing import Any

from msgspec.structs import replace

from tui_transform.engine.builtins.context.project_view import project_view
from tui_transform.engine.builtins.scope import NodeScope, context_function, provides
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.nodes import Buildable, Function, Operation, RefCall, Source
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.core.time_windows import OpenWindow, parse_sample, row_filter
from tui_transform.engine.templating.sandbox import TrustedCallable


@provides("ref")
class Ref(TrustedCallable):
    """An object and not a function, because packages read the project's settings from it."""

    def __init__(self, scope: NodeScope) -> None:
        self._scope = scope

    def __call__(self, *names: Any, version: Any = None, v: Any = None, **ignored: Any) -> Any:
        return _ref(self._scope, names, v if version is None else version)

    @property
    def config(self) -> Any:
        return project_view(self._scope.runtime)


def _ref(scope: NodeScope, names: tuple[Any, ...], version: Any) -> Any:
    _check_names("ref", names)
    package = str(names[0]) if len(names) == 2 else None
    call = RefCall(str(names[-1]), package, version)
    if not scope.execute:
        scope.refs.append(call)
        return _placeholder(scope)
    node = scope.runtime.names.ref(call, scope.package)
    if node is None:
        raise scope.runtime.names.missing_ref(call, scope.runtime.manifest)
    _check_was_parsed(scope, node, f"ref('{call.name}')")
    if node.is_ephemeral:
        scope.ephemerals[node.unique_id] = None
    return _narrowed(scope, node, deferred_relation(scope, node) or scope.runtime.relation_of(node))


@context_function
def source(scope: NodeScope, *names: Any) -> Any:
    if len(names) != 2 or not all(isinstance(name, str) for name in names):
        given = ", ".join(map(repr, names))
        raise TransformError(f"source() takes a source's name and a table's, as strings. It got ({given}).")
    if not scope.execute:
        scope.sources.append([str(name) for name in names])
        return _placeholder(scope)
    node = scope.runtime.names.source(names[0], names[1], scope.package)
    if node is None:
        raise scope.runtime.names.missing_source(names[0], names[1], scope.runtime.manifest)
    return _narrowed(scope, node, scope.runtime.relation_of(node))


@context_function
def metric(scope: NodeScope, *names: str) -> str:
    scope.metrics.append([str(name) for name in names])
    return names[-1]


@context_function
def function(scope: NodeScope, *names: Any) -> Any:
    _check_names("function", names)
    if not scope.execute:
        scope.functions.append([str(name) for name in names])
        return _placeholder(scope).incorporate(type="function")
    runtime = scope.runtime
    node = runtime.names.function(names, scope.package)
    if node is None:
        raise runtime.names.missing_function(names, runtime.manifest)
    _check_was_parsed(scope, node, f"function('{names[-1]}')")
    relation = deferred_relation(scope, node) or runtime.relation_of(node)
    return runtime.adapter.template_relation(relation.incorporate(type="function"), node)


def _check_names(caller: str, names: tuple[Any, ...]) -> None:
    if len(names) not in (1, 2) or not all(isinstance(name, str) for name in names):
        given = ", ".join(map(repr, names))
        raise TransformError(
            f"{caller}() takes a name, or a package and a name, as strings. It got ({given})."
        )


def ref_from_python(scope: NodeScope, *names: str, **version: Any) -> str:
    """What a Python model reads. As in dbt, --empty and --sample leave it whole."""
    relation = scope.call("ref", *names, **version)
    if not isinstance(relation, Relation):  # a project's own `ref` may give anything
        return str(relation)
    if relation.is_cte:
        raise TransformError(f"A Python model cannot ref '{names[-1]}', which is ephemeral.")
    return str(relation) if scope.window else relation.render()


def _placeholder(scope: NodeScope) -> Any:
    relation = scope.this if isinstance(scope.subject, Buildable) else scope.dialect.relation()
    return scope.runtime.adapter.template_relation(relation)


def _check_was_parsed(scope: NodeScope, node: Buildable, call: str) -> None:
    """A ref that parsing did not see made no edge, so its model may not be built yet."""
    caller = scope.subject
    if not isinstance(caller, Buildable) or isinstance(caller, Operation):
        return
    if node.unique_id not in caller.parents and caller.unique_id in scope.runtime.manifest.nodes:
        raise TransformError(
            f"Unable to infer all dependencies: {call} is called only at run time.",
            hint=f"Add this line at the top of the file:\n-- depends_on: {{{{ {call} }}}}",
        )


def deferred_relation(scope: NodeScope, node: Buildable) -> Relation | None:
    runtime = scope.runtime
    other = runtime.deferred.get(node.unique_id)
    defers = runtime.request.defer or runtime.request.defer_target
    if other is None or not defers or node.is_ephemeral or other.is_ephemeral:
        return None
    selected = runtime.shared("selected", lambda: frozenset(runtime.selected))
    favoured = runtime.request.favor_state and node.unique_id not in selected
    return runtime.relation_of(other) if favoured or not _exists(scope, node, selected) else None


def _exists(scope: NodeScope, node: Buildable, selected: frozenset[str]) -> bool:
    runtime = scope.runtime
    relation = runtime.relation_of(node)
    if not isinstance(node, Function):
        return scope.warehouse.find_relation(relation) is not None
    if node.unique_id in selected and runtime.request.command is Command.BUILD:
        return True
    listing = partial(scope.call, "list_function_signatures", relation)
    return bool(runtime.shared(f"signatures of {node.unique_id}", listing))


def _narrowed(scope: NodeScope, node: Buildable | Source, relation: Relation) -> Any:
    """Only the rows that --empty, --sample and the current microbatch let through."""
    shown = scope.runtime.adapter.template_relation
    limit = 0 if scope.runtime.request.empty else None
    window = _time_window(scope, node)
    condition = window and row_filter(node.config["event_time"], *window)
    if limit is None and not condition:
        return shown(relation, node)
    narrowed = replace(relation, limit=limit, row_filter=condition, on_subquery=scope.note_stand_in)
    return shown(narrowed, node, window)


def _time_window(scope: NodeScope, node: Buildable | Source) -> OpenWindow | None:
    request = scope.runtime.request
    if not node.config.get("event_time") or not (request.sample or scope.window):
        return None
    windows = [scope.window] if scope.window else []
    if request.sample and scope.subject and scope.subject.resource_type in ("model", "snapshot"):
        windows.append(scope.runtime.shared("sample", lambda: parse_sample(str(request.sample))))
    start = max((start for start, _ in windows if start), default=None)
    end = min((end for _, end in windows if end), default=None)
    return start, end
