"""A node's config: defaults, then layers from dbt_project.yml, YAML properties and `config()`."""

import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import Any, NamedTuple

from tui_transform.engine.core.errors import Location, TransformError
from tui_transform.engine.core.nodes import Json
from tui_transform.engine.core.plain import listed, plain
from tui_transform.engine.project.package import Package
from tui_transform.engine.project.project import Project

_ALIASES = {"pre_hook": "pre-hook", "post_hook": "post-hook"}
_APPENDED = frozenset({"tags", "packages"})
_UPDATED = frozenset(
    {
        "meta",
        "quoting",
        "column_types",
        "docs",
        "contract",
        "snapshot_meta_column_names",
        "latest_version_pointer",
    }
)
_SECTIONS = {
    "data_tests": ("data_tests", "tests"),
    "semantic_models": ("semantic-models",),
    "saved_queries": ("saved-queries",),
}


class Layer(NamedTuple):
    values: Json
    unrendered: Json
    location: Location | None = None


def canonical_key(key: str) -> str:
    return _ALIASES.get(key, key)


def plain_setting(value: Any) -> Any:
    return plain(value, _spelled)


def _spelled(value: object) -> str:
    return value.isoformat() if isinstance(value, date) else str(value)


def merge(config: Json, layer: Json) -> Json:
    """`config` with `layer` on top. Neither is changed."""
    merged = dict(config)
    for given, raw in layer.items():
        key = canonical_key(str(given))
        value = plain_setting(raw)
        if key != given and key in layer:
            raise TransformError(f'Invalid config: it has conflicting keys "{given}" and "{key}".')
        if key in ("pre-hook", "post-hook"):
            merged[key] = [*merged.get(key, ()), *map(_hook, listed(value))]
        elif key in _APPENDED:
            merged[key] = [*merged.get(key, ()), *listed(value)]
        elif key == "grants":
            merged[key] = _merge_grants(merged.get(key, {}), _mapping(key, value))
        elif key in _UPDATED:
            merged[key] = (merged.get(key) or {}) | _mapping(key, value)
        else:
            merged[key] = value
    return merged


def _mapping(key: str, value: object) -> Json:
    if value is not None and not isinstance(value, dict):
        raise TransformError(f"The config `{key}` must be a mapping, not {value!r}.")
    return {str(name): item for name, item in (value or {}).items()}


def _hook(hook: Any) -> Json:
    if isinstance(hook, str) and hook.lstrip().startswith('{"'):  # what before_begin and after_commit give
        try:
            hook = json.loads(hook)
        except ValueError:
            raise TransformError(f"This hook is neither SQL nor JSON: {hook}") from None
    fields = hook if isinstance(hook, dict) else {"sql": "" if hook is None else str(hook)}
    if not isinstance(fields.get("sql"), str):
        raise TransformError("A hook that is a mapping needs its text under `sql`.")
    return {"sql": fields["sql"], "transaction": fields.get("transaction", True), "index": None}


def _merge_grants(grants: Json, layer: Json) -> Json:
    merged = dict(grants)
    for key, grantees in layer.items():
        privilege = key.removeprefix("+")
        merged[privilege] = [*(merged.get(privilege, ()) if key != privilege else ()), *listed(grantees)]
    return merged


def _apply(config: Json, unrendered: Json, layers: Iterable[Layer]) -> tuple[Json, Json]:
    for layer in layers:
        try:
            config = merge(config, layer.values)
        except TransformError as error:
            error.location = error.location or layer.location
            raise
        unrendered = unrendered | plain_setting(layer.unrendered)
    return config, unrendered


def section_of(settings: Json, section: str) -> Json:
    for key in _SECTIONS.get(section, (section,)):
        if found := settings.get(key):
            return found  # type: ignore[no-any-return]
    return {}


def _settings_of(level: Json) -> Json:
    """A mapping without `+` is a folder, not a setting."""
    return {
        str(key).removeprefix("+").strip(): value
        for key, value in level.items()
        if str(key).startswith("+") or not isinstance(value, dict)
    }


class ConfigResolver:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._inherited: dict[tuple[int, int, str], tuple[Json, Json]] = {}

    def resolve(
        self, section: str, fqn: Sequence[str], defaults: Json, own: Sequence[Layer] = ()
    ) -> tuple[Json, Json]:
        """The config and the unrendered config. Nodes that set nothing themselves share the same two."""
        package = self._project.packages[fqn[0]]
        tree = section_of(package.settings, section)
        key = (id(defaults), id(_levels(tree, fqn)[-1]) if tree else 0, package.name)
        if key not in self._inherited:
            self._inherited[key] = _apply(
                defaults, {}, self._unaliased(self._project_layers(package, section, fqn))
            )
        layers = [*own, *self._root_layers(section, fqn)]
        return _apply(*self._inherited[key], self._unaliased(layers)) if layers else self._inherited[key]

    def is_named(self, section: str, fqn: Sequence[str]) -> bool:
        """Whether a dbt_project.yml has settings for this very node."""
        trees = (
            section_of(self._project.packages[name].settings, section)
            for name in {fqn[0], self._project.name}
        )
        return any(tree and len(_levels(tree, fqn)) > len(fqn) for tree in trees)

    def layers(self, section: str, fqn: Sequence[str], own: Sequence[Layer]) -> list[Layer]:
        """Every layer, weakest first."""
        package = self._project.packages[fqn[0]]
        layers = [*self._project_layers(package, section, fqn), *own, *self._root_layers(section, fqn)]
        return list(self._unaliased(layers))

    def _unaliased(self, layers: Iterable[Layer]) -> Iterator[Layer]:
        """With dbt's word for each setting that the warehouse has a word of its own for."""
        aliases = self._project.warehouse.key_aliases
        for layer in layers:
            if aliases.keys().isdisjoint(layer.values):
                yield layer
                continue
            for key in layer.values:
                if aliases.get(key) in layer.values:
                    message = f'Invalid config: it has conflicting keys "{key}" and "{aliases[key]}".'
                    raise TransformError(message, location=layer.location)
            values, unrendered = (
                {aliases.get(key, key): value for key, value in one.items()}
                for one in (layer.values, layer.unrendered)
            )
            yield Layer(values, unrendered, layer.location)

    def _root_layers(self, section: str, fqn: Sequence[str]) -> Iterable[Layer]:
        """The root project has the last word on a package's nodes."""
        if fqn[0] == self._project.name:
            return ()
        return self._project_layers(self._project.package, section, fqn)

    def _project_layers(self, package: Package, section: str, fqn: Sequence[str]) -> Iterator[Layer]:
        rendered = _levels(section_of(package.settings, section), fqn)
        unrendered = _levels(section_of(package.unrendered, section), fqn)
        for depth, level in enumerate(rendered):
            if values := _settings_of(level):
                as_written = _settings_of(unrendered[depth]) if depth < len(unrendered) else values
                yield Layer(values, as_written, package.location(level))


def _levels(tree: Json, fqn: Sequence[str]) -> list[Json]:
    levels: list[dict[Any, Any]] = [tree]
    for part in fqn:
        # YAML reads a folder named 2024 as a number.
        deeper = levels[-1].get(part) or (part.isdecimal() and levels[-1].get(int(part)))
        if not isinstance(deeper, dict):
            break
        levels.append(deeper)
    return levels
