"""The names that a project gives a file to use, kind by kind."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tui_transform.engine.analysis.jinja_text import parameters
from tui_transform.engine.builtins.macro_aliases import MissingMacro
from tui_transform.engine.builtins.materializations.merging.schema_changes import POLICIES
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.files.yaml_files import line_of
from tui_transform.engine.core.nodes import Buildable, Function, Macro, Model, Node, Source
from tui_transform.engine.core.reports.editing import Symbol, SymbolKind
from tui_transform.engine.core.text.phrases import shortened
from tui_transform.engine.parse.defaults import BATCH_SIZES, BY_TYPE, CHOICES
from tui_transform.engine.project.package import PROJECT_FILE
from tui_transform.engine.templating.macros import MacroCallable

REFERABLE = ("model", "seed", "snapshot")

_HEADER = re.compile(r"\{%[-+]?\s*\w+\s+\w+\s*(\(.*?\))?\s*[-+]?%\}", re.DOTALL)
_NOT_CALLED_BY_NAME = re.compile(r"__|^(?:_|test_|materialization_|adapter_)")
_MATERIALIZATION = re.compile(r"materialization_(\w+)_[^\W_]+")
_NOT_FOR_MODELS = frozenset({"seed", "snapshot", "test", "unit", "clone", "function"})
_LONGEST_DETAIL = 200
# The configs that have no default, and so are in no node's until they are set.
_WITHOUT_DEFAULT = {
    "model": "sql_header on_error incremental_predicates merge_update_columns merge_exclude_columns",
    "snapshot": "sql_header hard_deletes",
}
_SWITCHES = frozenset({"enabled", "full_refresh", "store_failures", "quote_columns", "concurrent_batches"})
_VALUES = {
    **{key: choices for key, (choices, _) in CHOICES.items()},
    **dict.fromkeys(_SWITCHES, ("true", "false")),
    "batch_size": BATCH_SIZES,
    "on_schema_change": POLICIES,
    "strategy": ("timestamp", "check"),
}


def plain(kind: SymbolKind, names: Any) -> list[Symbol]:
    return [Symbol(str(name), kind) for name in names]


class Vocabulary:
    """Where two have one name, the first is the one that a file of `package` would get."""

    def __init__(self, runtime: Runtime, package: str) -> None:
        self._runtime = runtime
        self._manifest = runtime.manifest
        self._project = runtime.project
        self._package = package

    def node(self, node: Node) -> Symbol:
        words = [node.resource_type.replace("_", " ")]
        if isinstance(node, Model):
            words.append(node.materialized)
        if isinstance(node, Function):
            words.append(node.signature)
        elif isinstance(node, Buildable | Source):
            words.append(self._manifest.plain_relation_name(node))
        place = self._manifest.location(node)
        return Symbol(
            node.name, "node", ", ".join(filter(None, words)), node.description, place, node.unique_id
        )

    def nodes(self, *kinds: str, package: str | None = None) -> list[Symbol]:
        found = [
            node
            for node in self._manifest.nodes.values()
            if node.resource_type in kinds and package in (None, node.package_name)
        ]
        found.sort(key=self._remoteness)
        return list(map(self.node, found))

    def sources(self) -> Iterator[Symbol]:
        for table in self._tables():
            place = self._manifest.location(table)
            yield Symbol(table.source_name, "namespace", "source", table.source_description, place)

    def tables(self, source: str) -> list[Symbol]:
        return [self.node(table) for table in self._tables() if table.source_name == source]

    def relations(self) -> Iterator[Symbol]:
        """As they are written after FROM."""
        for node in self._manifest.nodes.values():
            if isinstance(node, Source):
                call = f"source('{node.source_name}', '{node.name}')"
                yield Symbol(node.label, "node", "source", node.description, spelling=f"{{{{ {call} }}}}")
            elif node.resource_type in REFERABLE:
                spelling = f"{{{{ ref('{node.name}') }}}}"
                yield Symbol(node.name, "node", node.resource_type, node.description, spelling=spelling)

    def docs(self) -> Iterator[Symbol]:
        for doc in self._manifest.docs.values():
            yield Symbol(doc.name, "doc", "docs block", doc.block_contents, self._manifest.location(doc))

    def vars(self) -> Iterator[Symbol]:
        project = self._project
        for name, value in project.vars_for(self._package).items():
            if not (name in project.packages and isinstance(value, dict)):
                shown = shortened(json.dumps(value, default=str, ensure_ascii=False), _LONGEST_DETAIL)
                yield Symbol(str(name), "var", shown, location=self._place_of_var(name))

    def macro(self, macro: Macro, name: str | None = None) -> Symbol:
        header = _HEADER.match(macro.macro_sql)
        signature = " ".join(((header and header[1]) or "()").split())
        described = {argument.get("name"): argument for argument in macro.arguments}
        names = parameters(signature, 0)
        arguments = tuple(_argument(found[0], described.get(found[0], {})) for found in names)
        place = self._manifest.location(macro)
        return Symbol(
            name or macro.name, "macro", signature, macro.description, place, macro.unique_id, arguments
        )

    def macros(self, package: str | None = None) -> Iterator[Symbol]:
        """Those of a package, or else those that need none named. The project's come before the built-in."""
        library = self._runtime.macros
        visible = library.packages.get(package, {}) if package else library.visible_from(self._package)
        callables = [found for found in visible.values() if isinstance(found, MacroCallable)]
        for found in sorted(callables, key=lambda macro: macro.package_name == "dbt"):
            if macro := self._manifest.macros.get(found.unique_id):
                yield self.macro(macro)
            elif not (isinstance(found, MissingMacro) or _NOT_CALLED_BY_NAME.search(found.name)):
                yield Symbol(found.name, "macro", "built in")

    def packages(self) -> list[Symbol]:
        return plain("namespace", self._runtime.macros.packages)

    def generic_tests(self) -> Iterator[Symbol]:
        library = self._runtime.macros
        visible = library.visible_from(self._package)
        for package, macros in library.packages.items():
            for name, found in macros.items():
                if name.startswith("test_"):
                    short = ("" if visible.get(name) is found else f"{package}.") + name.removeprefix("test_")
                    macro = self._manifest.macros.get(found.unique_id)
                    yield self.macro(macro, short) if macro else Symbol(short, "macro", "built-in test")

    def context(self) -> list[Symbol]:
        return plain("variable", sorted({*NodeScope.providers, "return"}))

    def members(self, name: str) -> list[Symbol]:
        """What can follow a context name and a dot."""
        if name == "target":
            return plain("key", self._project.target)
        if name not in ("adapter", "this", "exceptions", "config", "modules"):
            return []
        runtime = self._runtime
        value = runtime.adapter.relation(None, None) if name == "this" else NodeScope(runtime).provided(name)
        found = value if name == "modules" else dir(value)
        return plain("key", (member for member in found if not member.startswith("_")))

    def config_keys(self, resource_type: str) -> list[Symbol]:
        _, defaults = BY_TYPE.get(resource_type, BY_TYPE["model"])
        keys = [*defaults, *_WITHOUT_DEFAULT.get(resource_type, "").split()]
        return plain("key", (key.replace("-", "_") for key in keys))

    def config_values(self, key: str) -> list[Symbol]:
        if key == "materialized":
            names = (name for macros in self._runtime.macros.packages.values() for name in macros)
            kinds = {found[1] for name in names if (found := _MATERIALIZATION.fullmatch(name))}
            return plain("value", sorted({*kinds, "ephemeral"} - _NOT_FOR_MODELS))
        if key == "incremental_strategy":
            return plain("value", self._runtime.adapter.incremental_strategies)
        if key == "group":
            return plain("value", (group.name for group in self._manifest.groups.values()))
        if key == "tags":
            tags = {tag for node in self._manifest.nodes.values() for tag in getattr(node, "tags", ())}
            return plain("value", sorted(tags))
        return plain("value", _VALUES.get(key, ()))

    def _tables(self) -> list[Source]:
        tables = [node for node in self._manifest.nodes.values() if isinstance(node, Source)]
        return sorted(tables, key=self._remoteness)

    def _remoteness(self, node: Node) -> tuple[bool, ...]:
        is_old = isinstance(node, Model) and node.is_versioned and not node.is_latest_version
        return node.package_name != self._project.name, node.package_name != self._package, is_old

    def _place_of_var(self, name: str) -> Location | None:
        project = self._project
        package = project.packages[self._package]
        own = (PROJECT_FILE, project.settings.get("vars"))
        if project.file_vars:
            own = ("vars.yml", project.file_vars)
        for path, given in (own, (package.folder + PROJECT_FILE, package.settings.get("vars"))):
            for scoped in ((given or {}).get(self._package), given):
                if isinstance(scoped, dict) and name in scoped:
                    return Location(path, line_of(scoped, name))
        return None


def _argument(name: str, described: dict[str, Any]) -> Symbol:
    kind = str(described.get("type") or "")
    return Symbol(name, "key", kind, str(described.get("description") or ""), spelling=f"{name}=")
