"""A model's SQL, without asking the warehouse anything."""

import re
from collections.abc import Callable
from typing import Any

from tui_transform.engine.analysis.columns.holes import Unanswered
from tui_transform.engine.analysis.columns.seed_columns import seed_at
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.compile.compiled import Compiled, Edited
from tui_transform.engine.compile.compiler import render_node
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.edits import TextEdit, edited
from tui_transform.engine.core.errors import NeedsWarehouse
from tui_transform.engine.core.files.text import read_source
from tui_transform.engine.core.nodes import Buildable, Node, Seed, Source, Templated
from tui_transform.engine.core.relation import Policy
from tui_transform.engine.core.request import RunRequest
from tui_transform.engine.run.open_project import OpenProject

Names = list[str | None]  # None stands for columns whose names are not known
NamesOf = Callable[[str], Names]


def offline_runtime(open_project: OpenProject) -> Runtime:
    # Packages test `flags.WHICH`, and compile to placeholders unless it names a command that builds.
    with open_project.session(RunRequest(command=Command.BUILD)) as runtime:
        runtime.offline = True
    return runtime


def parents_of(runtime: Runtime, node: Node) -> list[Node]:
    """In a project with errors, some may be missing."""
    nodes = runtime.manifest.nodes
    return [nodes[parent] for parent in node.parents if parent in nodes]


class OfflineBuild:
    """One rendering of a node, with its parents taken as built. Its table exists only on a `later` run."""

    def __init__(self, runtime: Runtime, node: Templated, names_of: NamesOf, later: bool = False) -> None:
        self._runtime = runtime
        self._node = node
        self._names_of = names_of
        self._later = later
        self.scope = NodeScope(runtime, node)
        self.varies = node.config.get("materialized") == "incremental"  # a later run may render another
        self.listed: set[str] = set()  # the nodes whose columns the template was told
        self.was_answered = False  # in the warehouse's place
        self.has_holes = False
        self.other_seeds: list[Seed] = []  # that it looked for, and that are not its parents
        self.scope.bind(
            adapter=_Adapter(self),
            get_columns_in_relation=self.columns,
            load_cached_relation=self.find,
        )
        self.scope.has_table = later

    def render(self) -> Compiled:
        """Without the bodies of ephemeral parents."""
        compiled = render_node(self.scope)
        edits = _naming_external_sources(self._runtime, self._node, compiled.sql)
        return Edited(compiled, edits) if edits else compiled

    def leave_holes(self) -> None:
        """From now on, a macro that needs the warehouse does not stop the rendering."""

        def unanswered() -> Unanswered:
            self.has_holes = self.was_answered = True
            return Unanswered()

        self.scope.unanswered = unanswered

    def find(self, relation: Any) -> Any:
        try:
            node = self._built(relation)
        except NeedsWarehouse:
            wanted = self._runtime.adapter.engine_relation(relation)
            if not (node := seed_at(self._runtime, wanted) if wanted else None):
                raise
            self.other_seeds.append(node)
        if not node:
            return None
        kind = "view" if node.config.get("materialized") == "view" else "table"
        found = self._runtime.relation_of(node).incorporate(type=kind)
        return self._runtime.adapter.template_relation(found, node)

    def columns(self, relation: Any) -> list["_NamedColumn"]:
        if not (node := self._built(relation)):
            return []
        names = self._names_of(node.unique_id)
        if None in names:
            raise NeedsWarehouse
        self.listed.add(node.unique_id)
        return [_NamedColumn(self._as_stored(name), self.scope) for name in names if name]

    def _built(self, relation: Any) -> Buildable | Source | None:
        self.was_answered = True
        adapter = self._runtime.adapter
        wanted = adapter.engine_relation(relation)
        for node in (*parents_of(self._runtime, self._node), self._node):
            if not (wanted and isinstance(node, Source | Buildable) and node.has_table):
                continue
            if adapter.fold(self._runtime.relation_of(node)) == adapter.fold(wanted):
                self.varies |= node is self._node
                return node if self._later or node is not self._node else None
        raise NeedsWarehouse

    def _as_stored(self, name: str) -> str:
        """A warehouse that folds names to capitals also reports them so."""
        unquoted = self.scope.dialect.relation(identifier=name, quoting=Policy(identifier=False))
        _, _, folded = self._runtime.adapter.fold(unquoted)
        return folded if folded.isupper() else name


class _Adapter:
    """`adapter`, with the questions that the project's own code can answer."""

    def __init__(self, build: OfflineBuild) -> None:
        self._build = build

    def __getattr__(self, name: str) -> Any:
        return getattr(self._build.scope.provided("adapter"), name)

    def get_relation(self, database: str | None, schema: str, identifier: str) -> Any:
        return self._build.find(self._build.scope.runtime.adapter.relation(database, schema, identifier))

    def get_columns_in_relation(self, relation: Any) -> Any:
        scope = self._build.scope
        try:
            return self._build.columns(relation)
        except NeedsWarehouse:
            if scope.macro_depth or not scope.unanswered:
                raise
            return scope.unanswered()


class _NamedColumn:
    """A template that wants more than the name, such as the type, does need the warehouse."""

    def __init__(self, name: str, scope: NodeScope) -> None:
        self.name = self.column = name
        self.quoted = scope.dialect.quote(name)
        # The one macro that is known to use types only to write casts.
        if "macro.dbt_utils.default__union_relations" in scope.jinja_macros_called:
            self.data_type = "unknown"
            self.is_string = bool

    def __getattr__(self, attribute: str) -> Any:
        raise AttributeError(attribute) if attribute.startswith("_") else NeedsWarehouse


def last_compiled(runtime: Runtime, node: Templated) -> str:
    """What the last run or `compile` wrote, unless the model has been edited since."""
    project = runtime.project
    source = project.root / runtime.manifest.location(node).path
    compiled = project.target_path / "compiled" / node.package_name / node.original_file_path
    if not (compiled.is_file() and source.is_file()) or compiled.stat().st_mtime < source.stat().st_mtime:
        raise NeedsWarehouse
    sql = read_source(compiled)
    return edited(sql, _naming_external_sources(runtime, node, sql))


def _naming_external_sources(runtime: Runtime, node: Templated, sql: str) -> list[TextEdit]:
    """A source with an external location compiles to a file name or a function call."""
    names = {
        text: ".".join(map(runtime.adapter.dialect.quote, (source.schema, source.identifier)))
        for source in parents_of(runtime, node)
        if isinstance(source, Source) and (text := runtime.relation_of(source).external)
    }
    found = re.finditer("|".join(map(re.escape, sorted(names, key=len, reverse=True))), sql) if names else ()
    return [TextEdit(*match.span(), names[match[0]]) for match in found]
