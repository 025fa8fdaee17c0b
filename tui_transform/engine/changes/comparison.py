"""The one answer to "what changed": each node against its namesake in a baseline."""

from collections.abc import Callable, Iterable
from functools import cached_property

from tui_transform.engine.changes.baseline import Baseline
from tui_transform.engine.changes.calls import CallGraph
from tui_transform.engine.changes.configs import RELATION_KEYS, TEST_KEYS, config_changed
from tui_transform.engine.changes.contracts import contract_changed, utc_time
from tui_transform.engine.changes.saved import SavedNode, as_saved, same_text, same_value
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import (
    Buildable,
    DataTest,
    Exposure,
    Function,
    Json,
    Model,
    Node,
    Seed,
    Source,
)
from tui_transform.engine.core.reports.changes import Change
from tui_transform.engine.project.project import Project

_PROPERTIES = {
    "model": ("fqn", "access", "latest_version"),
    "function": ("fqn", "arguments", "returns"),
    "source": ("fqn", "quoting", "freshness", "external"),
    "exposure": ("fqn", "type", "owner", "maturity", "url", "description", "label"),
    "metric": ("type", "description", "label"),
    "unit_test": ("model", "versions", "given", "expect", "overrides"),
    "saved_query": ("query_params", "description", "label", "group", "tags"),
    "semantic_model": (
        *("model", "description", "defaults", "entities", "dimensions", "measures"),
        *("primary_entity", "group"),
    ),
}
_RENDERED = (
    *("config", "database", "schema", "alias", "identifier", "relation_name"),
    *("loaded_at_query", "type_params", "filter", "exports"),
)
_DOCUMENTATION = ("description", "columns", "constraints", "meta", "tags", "source_description", "loader")


class Comparison:
    """Each kind of change is looked for only when it is asked about."""

    def __init__(self, baseline: Baseline, manifest: Manifest, project: Project) -> None:
        self._baseline = baseline
        self._manifest = manifest
        self._project = project
        self._found: dict[Change, set[str]] = {}

    def nodes(self, kinds: Iterable[Change]) -> set[str]:
        """Those that differ in any of these ways. Not their children."""
        return set[str]().union(*map(self._with, kinds))

    def kinds_by_node(self, among: Iterable[Change]) -> dict[str, set[Change]]:
        kinds: dict[str, set[Change]] = {}
        for kind in among:
            for unique_id in self._with(kind):
                kinds.setdefault(unique_id, set()).add(kind)
        return kinds

    @cached_property
    def pairs(self) -> list[tuple[SavedNode, Node]]:
        return list(self._baseline.pairs(self._manifest))

    def _with(self, kind: Change) -> set[str]:
        if kind not in self._found:
            self._found[kind] = self._find(kind)
        return self._found[kind]

    def _find(self, kind: Change) -> set[str]:
        match kind:
            case Change.NEW:
                return {key for key in self._manifest.nodes if key not in self._baseline.nodes}
            case Change.MACROS:
                return self._calls.using_macros(self._changed_macros)
            case Change.VARS:
                return self._calls.using_vars(self._changed_vars)
            case Change.BUILD_STEPS if self._baseline.changed_setup(self._project):
                return {key for key, node in self._manifest.nodes.items() if isinstance(node, Buildable)}
            case Change.BUILD_STEPS:
                users = self._calls.using_macros(self._changed_macros, self._calls.build_steps)
                return users | self._calls.using_vars(self._changed_vars, self._calls.build_steps)
            case _:
                return {new.unique_id for old, new in self.pairs if _DIFFERS[kind](old, new)}

    @cached_property
    def _calls(self) -> CallGraph:
        return CallGraph(self._manifest, self._project)

    @cached_property
    def _changed_macros(self) -> list[tuple[str, str]]:
        old = self._baseline.macros
        new = self._manifest.macros
        edited = [
            macro
            for key, macro in new.items()
            if key not in old or not same_text(old[key].macro_sql, macro.macro_sql)
        ]
        removed = [old[key] for key in old.keys() - new]
        return [(macro.package_name, macro.name) for macros in (edited, removed) for macro in macros]

    @cached_property
    def _changed_vars(self) -> dict[str, set[str]]:
        return self._baseline.changed_vars(self._project)


def _code(old: SavedNode, new: Node) -> bool:
    if isinstance(new, Seed):
        now = new.original_file_path if has_no_checksum(old) else new.checksum.checksum
        return not isinstance(old.checksum, dict) or old.checksum.get("checksum") != now
    if isinstance(new, Function) and not same_value(_as_built(old.overloads), _as_built(new.overloads)):
        return True
    return isinstance(new, Buildable) and not same_text(old.raw_code, new.raw_code)


def _as_built(overloads: list[Json]) -> list[Json]:
    return [overload | {"description": None, "compiled_body": None} for overload in overloads]


def has_no_checksum(seed: SavedNode) -> bool:
    """For a large seed, dbt records its path instead."""
    return isinstance(seed.checksum, dict) and seed.checksum.get("name") == "path"


def _any_of(fields: tuple[str, ...]) -> Callable[[SavedNode, Node], bool]:
    def differs(old: SavedNode, new: Node) -> bool:
        now = as_saved(new)
        return any(getattr(old, field) != getattr(now, field) for field in fields)

    return differs


def _configs(old: SavedNode, new: Node) -> bool:
    return config_changed(old, new, TEST_KEYS if isinstance(new, DataTest) else None)


def _relation(old: SavedNode, new: Node) -> bool:
    if isinstance(new, Buildable):
        return config_changed(old, new, RELATION_KEYS)
    if not isinstance(new, Source):
        return False
    # Without the unrendered text, which older manifests lack, equal results must do.
    places = (
        (old.unrendered_database, new.unrendered_database, old.database, new.database),
        (old.unrendered_schema, new.unrendered_schema, old.schema, new.schema),
    )
    return old.identifier != new.identifier or any(
        was != written and (result != now or None not in (was, written))
        for was, written, result, now in places
    )


def _persisted_descriptions(old: SavedNode, new: Node) -> bool:
    if not isinstance(new, Buildable):
        return False
    persisted = new.config.get("persist_docs") or {}
    if persisted.get("relation") and not same_text(old.description, new.description):
        return True
    return bool(persisted.get("columns")) and not same_value(
        {name: column.get("description") for name, column in old.columns.items()},
        {name: column.description for name, column in new.columns.items()},
    )


def _properties(old: SavedNode, new: Node) -> bool:
    if isinstance(new, Exposure) and set(old.depends_on.get("nodes", ())) != set(new.parents):
        return True
    if isinstance(new, Source) and not new.loaded_at_query and old.loaded_at_field != new.loaded_at_field:
        return True  # beside a query, dbt records the inherited field that it does not use
    if isinstance(new, Model) and utc_time(old.deprecation_date) != utc_time(new.deprecation_date):
        return True
    return not all(
        same_value(getattr(old, field), getattr(new, "label_text" if field == "label" else field))
        for field in _PROPERTIES.get(new.resource_type, ("fqn",))
    )


_DIFFERS: dict[Change, Callable[[SavedNode, Node], bool]] = {
    Change.CODE: _code,
    Change.CONFIG: _configs,
    Change.RELATION: _relation,
    Change.RENDERED: _any_of(_RENDERED),
    Change.CONTRACT: lambda old, new: isinstance(new, Model) and contract_changed(old, new),
    Change.PROPERTIES: _properties,
    Change.PERSISTED_DESCRIPTIONS: _persisted_descriptions,
    Change.DOCUMENTATION: _any_of(_DOCUMENTATION),
}
