"""The names that describe the command being run."""

import sys
import threading
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NoReturn

import msgspec

from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.builtins.scope import NodeScope, provides
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.plain import plain
from tui_transform.engine.core.secret_names import MASK, is_secret_var
from tui_transform.engine.project.command import SWITCHES, flags_object

# What a node's parse can depend on that is not the same for the next command.
VOLATILE_NAMES = frozenset({"flags", "invocation_args_dict", "invocation_id", "run_started_at"})

_CUSTOM_PREFIX = "DBT_ENV_CUSTOM_ENV_"
_INTERNAL_FIELDS = (
    "command",
    "only",
    "previous_batches",
    "previous_appends",
    "macro_args",
    "longest_value",
    "confinement",
)
_PLACE = ("name", "target_name", "profile_name", "type", "threads", "database", "dbname", "schema")


def invocation_arguments(runtime: Runtime) -> dict[str, Any]:
    """Without secrets, since packages store them whole in the warehouse. `var` gives the values."""
    project = runtime.project
    request = runtime.request
    given = msgspec.structs.asdict(request) | msgspec.structs.asdict(project.options)
    arguments = {
        key: value
        for key, value in given.items()
        if value is not None and key not in _INTERNAL_FIELDS and (value or key not in SWITCHES)
    }
    arguments |= {
        "which": request.command,
        "project_dir": str(project.root),
        "profiles_dir": str(project.profile.file.parent),
        "indirect_selection": request.indirect_selection or project.flags.get("indirect_selection", "eager"),
        "invocation_command": project.secrets.mask(" ".join(["tui-transform", *sys.argv[1:]])),
    }
    if hidden := dict.fromkeys(filter(is_secret_var, project.options.vars), MASK):
        arguments["vars"] = project.options.vars | hidden
        arguments["invocation_command"] = f"tui-transform {request.command}"  # a short one escapes masking
    if request.macro:
        arguments["args"] = request.macro_args
    return plain(arguments)  # type: ignore[no-any-return]


def custom_environment(runtime: Runtime) -> dict[str, str]:
    values = {} if runtime.project.options.confinement else runtime.project.environment.values
    return {
        name.removeprefix(_CUSTOM_PREFIX): value
        for name, value in values.items()
        if name.startswith(_CUSTOM_PREFIX)
    }


def _arguments(scope: NodeScope) -> Any:
    return scope.runtime.shared("arguments", lambda: invocation_arguments(scope.runtime))


@provides("flags")
def _flags(scope: NodeScope) -> Any:
    def flags() -> SimpleNamespace:
        return flags_object(scope.runtime.project.flags, _arguments(scope))

    return scope.runtime.shared("flags", flags)


@provides("env")
@provides("target")
def _target(scope: NodeScope) -> dict[str, Any]:
    target = scope.runtime.project.target
    return {key: target[key] for key in _PLACE if key in target} if scope.is_agents_query else target


def _no_variable(var: str, default: Any = None) -> NoReturn:
    raise TransformError(f"An agent's query cannot read the environment, and so not '{var}'.")


@provides("env_var")
def _env_var(scope: NodeScope) -> Callable[..., Any]:
    return _no_variable if scope.is_agents_query else scope.runtime.project.environment.env_var


NodeScope.providers.update(
    dbt_metadata_envs=lambda scope: custom_environment(scope.runtime),
    invocation_args_dict=_arguments,
    invocation_id=lambda scope: scope.runtime.invocation_id,
    otel_span_id=lambda scope: None,
    otel_trace_id=lambda scope: None,
    project_name=lambda scope: scope.runtime.project.name,
    run_started_at=lambda scope: scope.runtime.started_at,
    selected_resources=lambda scope: scope.runtime.selected,
    thread_id=lambda scope: threading.current_thread().name,
)
