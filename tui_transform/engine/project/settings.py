"""Rendering the Jinja in YAML settings, which sees no macros and no nodes."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from tui_transform.engine.core.errors import ErrorKind, Location, TransformError, did_you_mean
from tui_transform.engine.core.files.project_files import ProjectFiles
from tui_transform.engine.core.files.yaml_files import YamlMapping, line_of, load_yaml
from tui_transform.engine.project.command import CommandContext
from tui_transform.engine.templating.basic_context import BASIC_PROVIDERS
from tui_transform.engine.templating.sandbox import TrustedCallable
from tui_transform.engine.templating.scope import MISSING, Scope
from tui_transform.engine.templating.template import has_jinja, render_value

HOOK_KEYS = frozenset(
    f"{plus}{when}{dash}hook" for plus in ("", "+") for when in ("pre", "post") for dash in "-_"
)


class SettingsScope(Scope):
    providers = BASIC_PROVIDERS


class ProjectScope(SettingsScope):
    """Also knows the command. `command` is called only if a template asks about it."""

    providers = BASIC_PROVIDERS | {
        "flags": lambda scope: scope.command().flags,
        "invocation_id": lambda scope: scope.command().invocation_id,
        "run_started_at": lambda scope: scope.command().run_started_at,
        "thread_id": lambda scope: "MainThread",
        **dict.fromkeys(("log", "print"), lambda scope: lambda msg, info=False: ""),
    }

    def __init__(self, command: Callable[[], CommandContext], **bindings: Any) -> None:
        super().__init__(**bindings)
        self.command = command


class Var(TrustedCallable):
    """The context's `var`."""

    def __init__(
        self, values: Mapping[str, Any], render: Callable[[str], str] = str, required: bool = True
    ) -> None:
        self._values = values
        self._render = render
        self._required = required

    def has_var(self, var_name: str) -> bool:
        return var_name in self._values

    def __call__(self, var_name: str, default: Any = MISSING) -> Any:
        if var_name in self._values:
            value = self._values[var_name]
            return self._render(value) if isinstance(value, str) else value
        if default is not MISSING:
            return default
        if not self._required:
            return None
        hint = did_you_mean(str(var_name), map(str, self._values))
        raise TransformError(
            f"The var '{var_name}' has no value and no default.",
            hint=hint or "Set it under `vars` in dbt_project.yml, or pass it with --vars.",
        )


def read_settings(files: ProjectFiles, name: str) -> dict[str, Any]:
    """A YAML file whose top level is a mapping. An empty file is an empty mapping."""
    document = load_yaml(files.read(name), name)
    if document is None:
        return {}
    if not isinstance(document, dict):
        message = "The file must hold `key: value` settings at its top level."
        raise TransformError(message, ErrorKind.PARSING, location=Location(name, 1))
    return document


def render_settings(value: Any, scope: Scope, at: Location, keep: Collection[str] = ()) -> Any:
    """A rendered copy that still knows its lines. Values under a key in `keep` stay as they are."""
    if isinstance(value, str):
        # Rendering drops the line end that `|` and `>` leave, so text without Jinja loses it too.
        return render_value(value, scope, at) if has_jinja(value) else value.removesuffix("\n")
    if isinstance(value, list):
        return [render_settings(item, scope, at, keep) for item in value]
    if not isinstance(value, dict):
        return value
    rendered = YamlMapping()
    rendered.line = line_of(value) or at.line or 1
    rendered.lines = getattr(value, "lines", {})
    rendered.origin = getattr(value, "origin", None)
    rendered.repeated = getattr(value, "repeated", [])
    for key, item in value.items():
        place = Location(at.path, line_of(value, key) or at.line)
        rendered[key] = item if key in keep else render_settings(item, scope, place, keep)
    return rendered
