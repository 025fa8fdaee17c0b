"""The project as it is, beside the project as it was at the git base."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cached_property

from tui_transform.engine.changes.baseline import ParsedBaseline
from tui_transform.engine.changes.comparison import Comparison
from tui_transform.engine.changes.git import files_at_base, git_changes
from tui_transform.engine.core.errors import TransformError, refusal
from tui_transform.engine.core.graph.dag import Graph
from tui_transform.engine.core.nodes import Model, Node, Source
from tui_transform.engine.core.reports.changes import AFFECTS_BUILD, Change
from tui_transform.engine.project.package import PROJECT_FILE
from tui_transform.engine.run.guards.collisions import on_one_relation
from tui_transform.engine.run.open_project import OpenProject

_AFFECTS_ROWS = AFFECTS_BUILD - {Change.PROPERTIES, Change.PERSISTED_DESCRIPTIONS, Change.RENDERED}
_LEAVES_ROWS_ALONE = {"tags", "meta", "docs", "group", "access", "grants", "persist_docs"}


class BranchComparison:
    def __init__(self, open_project: OpenProject) -> None:
        if (git := git_changes(open_project.project.root)) is None:
            raise refusal("The project is not in git, so it has no branch.")
        self.git = git
        self.name = git.main if git.main and git.main != git.branch else "the last commit"
        self.now = open_project
        self.started_at = datetime.now(UTC)  # `run_started_at`, on both sides
        self.base: OpenProject | None = None  # if the project was not there yet
        self.kinds = {unique_id: {Change.NEW} for unique_id in open_project.manifest.nodes}
        if git.marks.get(PROJECT_FILE) != "A":
            try:
                self.base = open_project.apart(files_at_base(open_project.project.root, git))
            except TransformError as error:
                message = f"The project cannot be read as it was on {self.name}: {error.message}"
                raise refusal(message) from None
            self.base.project.command = open_project.project.command  # and so its `invocation_id`
            baseline = ParsedBaseline(self.base.manifest, self.base.project)
            comparison = Comparison(baseline, open_project.manifest, open_project.project)
            self.kinds = comparison.kinds_by_node(Change)
        self._graphs = {side: _through_sources(side) for side in (self.now, self.base) if side}
        self.old = self.base.manifest.nodes if self.base else {}
        self.deleted = [key for key in self.old if key not in open_project.manifest.nodes]
        gone = _models_by_code(self.old[key] for key in self.deleted)
        new = _models_by_code(
            node for key, node in open_project.manifest.nodes.items() if key not in self.old
        )
        self.renamed = {new[code]: gone[code] for code in new.keys() & gone.keys()}  # from new id to old

    def before(self, unique_id: str) -> Node | None:
        return self.old.get(self.renamed.get(unique_id, unique_id))

    def graph_of(self, side: OpenProject) -> Graph:
        return self._graphs[side]

    @cached_property
    def distances(self) -> dict[str, int]:
        """The nodes whose rows may differ, each with its steps from the nearest edit."""
        graph = self.graph_of(self.now)
        found = {key: 0 for key in self.kinds if self._may_change_rows(key)}
        for key in self.deleted:
            children = self.graph_of(self.base).children[key] if self.base else ()
            found = {child: 1 for child in children if child in graph.manifest.nodes} | found
        for key in graph.topological():
            if steps := [found[parent] + 1 for parent in graph.parents[key] if parent in found]:
                found[key] = min(found.get(key, steps[0]), *steps)
        return found

    @cached_property
    def edited(self) -> set[str]:
        return {*self.distances, *self.deleted}

    def changed_settings(self, node: Node) -> Iterator[tuple[str, object, object]]:
        """The key, and its value before and after."""
        before = self.old[self.renamed.get(node.unique_id, node.unique_id)].config
        for key in before | node.config:
            if before.get(key) != node.config.get(key):
                yield key, before.get(key), node.config.get(key)

    def _may_change_rows(self, unique_id: str) -> bool:
        kinds = self.kinds[unique_id]
        if not kinds.isdisjoint(_AFFECTS_ROWS):
            return True
        node = self.now.manifest.nodes[unique_id]
        if Change.PROPERTIES in kinds and node.resource_type in ("function", "semantic_model"):
            return True
        settings = {key for key, *_ in self.changed_settings(node)}
        return Change.RENDERED in kinds and not (settings and settings <= _LEAVES_ROWS_ALONE)


def _models_by_code(nodes: Iterable[Node]) -> dict[str, str]:
    """The ids of those whose code no other of them has."""
    models = [(node.raw_code, node.unique_id) for node in nodes if isinstance(node, Model)]
    uses = Counter(code for code, _ in models)
    return {code: unique_id for code, unique_id in models if uses[code] == 1}


def _through_sources(side: OpenProject) -> Graph:
    """In which a source is a child of the node that builds its table, such as a seed."""
    graph = Graph(side.manifest)
    for sharing in on_one_relation(side.manifest, side.adapter):
        builders = [node.unique_id for node in sharing if not isinstance(node, Source)]
        for source in (node.unique_id for node in sharing if isinstance(node, Source)):
            if source not in graph.ancestors(builders):  # else it reads what the last run left
                graph.parents[source] = builders
    return graph
