"""What decides a node's build besides its data, and what puts a build in doubt before any SQL is read."""

from dataclasses import replace
from functools import cached_property
from hashlib import file_digest
from pathlib import Path
from typing import TypeGuard

import msgspec
from msgspec import Struct

from tui_transform.engine.adapters.evidence import Key
from tui_transform.engine.builtins.marks.stored import is_microbatch
from tui_transform.engine.builtins.materializations.version_pointer import latest_version_pointer
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.changes.build_store import Fingerprint, digest
from tui_transform.engine.changes.calls import CallGraph
from tui_transform.engine.changes.configs import build_setup
from tui_transform.engine.changes.inputs import key_of_name
from tui_transform.engine.core.errors import NeedsWarehouse
from tui_transform.engine.core.events import ignore
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import Buildable, DataTest, Json, Macro, Model, Node, Seed, Snapshot
from tui_transform.engine.core.plain import map_strings
from tui_transform.engine.sql.read_only import sole_target
from tui_transform.engine.sql.references import references
from tui_transform.engine.sql.syntax import Syntax
from tui_transform.engine.templating.macros import PythonMacro

_TRACEABLE = frozenset({"view", "table", "incremental", "snapshot", "seed", "test"})
_NOT_BUILT_WITH = frozenset({"tags", "meta", "docs", "group", "access", "enabled", "freshness"})
_NOT_SQL = _NOT_BUILT_WITH | {"pre-hook", "post-hook", "materialized", "store_failures_as", "grants"}
_NAMES = frozenset({"alias", "schema", "database", "target_schema", "target_database"})
_ROW_WRITES = ("insert", "update", "delete")
_NAMING_MACROS = ("generate_schema_name", "generate_alias_name", "generate_database_name")
# With these a hook may render one way before the build, and another after it.
_READ_LATE = frozenset({"load_result", "sql", "compiled_code", "model", "graph"})


class Recipe(Struct):
    """How a node is built, apart from its query."""

    doubt: str = ""
    disturbs: bool = False  # it may change other relations than its own
    hooks: list[str] = []  # rendered
    hook_macros: set[str] = set()


class _BeforeBuild(NodeScope):
    """It gives up early: a hook that walks `graph` can take longer to render than its model to build."""

    def provided(self, name: str) -> object:
        if name in _READ_LATE:
            raise NeedsWarehouse
        return super().provided(name)


class Fingerprints:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._configs: dict[int, tuple[Json, bytes]] = {}  # by the id of a config, which nodes share

    def unrendered(self, node: Buildable) -> Fingerprint:
        rendered = with_ephemerals(node, self._runtime.manifest)
        file = digest("\0".join([one.raw_code or one.checksum.checksum for one in rendered]))
        return Fingerprint(file, self._config(node), self._setup)

    def rendered(self, scope: NodeScope, recipe: Recipe, last: Fingerprint | None) -> Fingerprint:
        """The node must have been compiled. It lacks only the warehouse's settings."""
        node = scope.node
        found = self.unrendered(node)
        found.hooks = digest(repr(recipe.hooks)) if recipe.hooks else ""
        if isinstance(node, Seed):
            found.text = found.code = seed_digest(self._runtime, node)
        else:
            found.text = found.code = digest(scope.sql)
            if last and last.text == found.text:
                found.code = last.code
            elif _has_layout(scope):
                found.code = digest(scope.syntax.without_layout(scope.sql))
        return found

    def _config(self, node: Buildable) -> str:
        config = node.config
        if id(config) not in self._configs:
            kept = {key: value for key, value in config.items() if key not in _NOT_BUILT_WITH}
            self._configs[id(config)] = (config, _encoded(kept))
        persists = config.get("persist_docs")
        columns = [
            (one.name, one.data_type, one.constraints, one.quote, persists and one.description)
            for one in node.columns.values()
            if persists or one.data_type or one.constraints or one.quote
        ]
        place = (node.database, node.schema, node.alias)
        rest = (place, node.parents, columns, getattr(node, "constraints", ()), persists and node.description)
        return digest(self._configs[id(config)][1] + _encoded(rest))

    @cached_property
    def _calls(self) -> CallGraph:
        return CallGraph(self._runtime.manifest, self._runtime.project)

    @cached_property
    def _overrides(self) -> list[Macro]:
        """Those that only name a relation count through the name."""
        found = self._calls.overrides(
            self._runtime.macros.packages["dbt"].keys() | NodeScope.providers.keys()
        )
        return [macro for macro in found if not macro.name.endswith(_NAMING_MACROS)]

    @cached_property
    def overridden_kinds(self) -> set[str]:
        """The resource types and materializations that may be built with a macro of the project's."""
        return {kind for macro in self._overrides for kind in self._calls.built_with(macro.name)}

    @cached_property
    def _setup(self) -> str:
        project = self._runtime.project
        request = self._runtime.request
        warnings = (request.warn_error, request.warn_error_options)
        overrides = sorted((macro.unique_id, macro.macro_sql) for macro in self._overrides)
        return digest(_encoded((build_setup(project), warnings, overrides)))

    @cached_property
    def _traceable(self) -> set[str]:
        find = self._runtime.macros.materialization
        return {name for name in _TRACEABLE if isinstance(find(name), PythonMacro)}

    def recipe(self, scope: NodeScope, own: Key | None) -> Recipe:
        node = scope.node
        name = node.materialized
        if scope.language != "sql":
            return Recipe("it is a Python model", disturbs=True)
        if name not in self._traceable:
            return Recipe(f"the `{name}` materialization may read or write anything", disturbs=True)
        if node.config.get("sql_header"):
            return Recipe("its `sql_header` may read or write anything", disturbs=True)
        if latest_version_pointer(scope):
            return Recipe("it also builds the view of its latest version", disturbs=True)
        if is_microbatch(scope):
            return Recipe("its batches follow the clock", disturbs=True)
        has_hooks = node.config.get("pre-hook") or node.config.get("post-hook")
        recipe = self._with_hooks(node, own) if has_hooks else Recipe()
        request = self._runtime.request
        if request.empty or request.sample:
            recipe.doubt = "--empty or --sample makes it partial"
        return recipe

    @cached_property
    def _silent(self) -> Runtime:
        return replace(self._runtime, offline=True, emit=ignore)

    def _with_hooks(self, node: Buildable, own: Key | None) -> Recipe:
        scope = _BeforeBuild(self._silent, node)
        syntax = scope.syntax
        hooks = [*node.config.get("pre-hook", ()), *node.config.get("post-hook", ())]
        unforeseeable = Recipe("a hook cannot be known before it runs", disturbs=True)
        try:
            scripts = [scope.render(hook["sql"]) for hook in hooks]
        except Exception:  # the build will say what is wrong with it, if anything is
            return unforeseeable
        statements = [statement for script in scripts for _, statement in syntax.statements(script)]
        for statement in statements:
            read = references(statement, syntax).tables if has_expressions(statement, syntax) else []
            names = [sole_target(statement, syntax), *read]
            is_own = all(name and key_of_name(scope.runtime.adapter, name) == own for name in names)
            # What is written to a view lands in its table.
            if not is_own or (node.materialized == "view" and syntax.kind_of(statement) in _ROW_WRITES):
                return Recipe("a hook reads or writes elsewhere", disturbs=True)
        return Recipe(hooks=statements, hook_macros=scope.jinja_macros_called)


def _has_layout(scope: NodeScope) -> bool:
    """Nobody can edit the comments or the spacing of a built-in generic test."""
    is_generic = isinstance(scope.node, DataTest) and scope.node.test_metadata
    return bool(not is_generic or scope.jinja_macros_called or scope.ephemerals)


def is_recorded(node: Node) -> TypeGuard[Buildable]:
    return isinstance(node, Model | Seed | Snapshot | DataTest) and not node.is_ephemeral


def with_ephemerals(node: Buildable, manifest: Manifest) -> list[Buildable]:
    """The node, and the models whose code becomes part of its own."""
    found = [node]
    seen = set()
    for reader in found:
        for unique_id in reader.parents:
            parent = manifest.nodes.get(unique_id)
            if isinstance(parent, Model) and parent.is_ephemeral and unique_id not in seen:
                seen.add(unique_id)
                found.append(parent)
    return found


def has_expressions(statement: str, syntax: Syntax) -> bool:
    return syntax.kind_of(statement) not in ("grant", "revoke", "comment")


def sql_in_config(node: Buildable) -> list[str]:
    """Any setting may be an expression that a materialization puts into a statement."""
    texts: list[str] = []
    settings = [value for key, value in node.config.items() if value and key not in _NOT_SQL | _NAMES]
    constraints = [getattr(node, "constraints", []), *(one.constraints for one in node.columns.values())]
    map_strings([settings, constraints], texts.append)
    return texts


def seed_digest(runtime: Runtime, seed: Seed) -> str:
    """Its checksum in the manifest is dbt's, which leaves space at the ends of the file out."""
    try:
        with Path(seed.root_path or runtime.project.root, seed.original_file_path).open("rb") as file:
            return file_digest(file, "sha256").hexdigest()[:24]
    except OSError:  # loading it will say so
        return ""


def _encoded(value: object) -> bytes:
    try:
        return msgspec.json.encode(value, enc_hook=str)
    except (TypeError, ValueError):  # a config can hold any value of a template's
        return ascii(value).encode()
