"""One reading of a project's files."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from tui_transform.engine.adapters.adapter import Adapter
from tui_transform.engine.core.events import Warn
from tui_transform.engine.core.graph.dag import Graph
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.plain import listed
from tui_transform.engine.core.reports.changes import BranchChanges, Change, GitChanges
from tui_transform.engine.core.reports.project_info import ProjectInfo
from tui_transform.engine.core.request import RunRequest
from tui_transform.engine.graph.selection import select_nodes
from tui_transform.engine.project.project import Project
from tui_transform.engine.workspace.masking import Mask, Masked

if TYPE_CHECKING:
    from tui_transform.engine.changes.branch import Branch

_PATH_KEYS = ("model-paths", "macro-paths", "seed-paths", "test-paths", "analysis-paths", "snapshot-paths")


class LoadedProject(Masked):
    """A later load leaves it as it is, so any thread may ask it, at any time.

    Its answers are worked out from the true values, and masked afterwards.
    """

    def __init__(
        self, project: Project, adapter: Adapter, graph: Graph, mask: Mask, branch: Callable[[], "Branch"]
    ) -> None:
        self._project = project
        self._bills_queries = adapter.bills_queries
        self._graph = graph
        self._manifest = graph.manifest
        self._mask = mask
        self._branch = branch

    @property
    def manifest(self) -> Manifest:
        """The same object for as long as no file changes, and so is each node that is not parsed again."""
        return self._manifest

    @property
    def graph(self) -> Graph:
        _ = self._graph.children  # found once, for the masked copy and for later loads too
        return self._graph

    @property
    def info(self) -> ProjectInfo:
        project = self._project
        packages = project.packages.values()
        folders = {
            package.root / path
            for package in packages
            for key in (*_PATH_KEYS, *["docs-paths"] * bool(package.settings.get("docs-paths")))
            for path in package.paths(key)
        }
        return ProjectInfo(
            name=project.name,
            root=project.root,
            profiles_file=project.profile.file,
            profile_name=project.profile.name,
            adapter_type=project.adapter_type,
            bills_queries=self._bills_queries,
            target_name=project.target_name,
            target_names=project.profile.target_names,
            target_path=project.target_path,
            model_paths=project.package.paths("model-paths"),
            asset_paths=[str(path) for path in listed(project.settings.get("asset-paths"))],
            source_folders=sorted(folders),
            package_roots=[package.root for package in packages],
            selects_tests_eagerly=project.flags.get("indirect_selection", "eager") == "eager",
        )

    def select(self, request: RunRequest, warn: Warn | None = None) -> list[str]:
        """The unique ids that a command would work on, sorted."""
        return select_nodes(self._graph, request, self._project, warn)

    def complete(self, text: str) -> list[str]:
        """Whole selectors, best first, that finish the one being typed."""
        from tui_transform.engine.graph.completion import completions

        return completions(self._graph, text)

    def nodes_in(self, paths: Iterable[str]) -> list[str]:
        """Those that these files define or describe, without generic tests."""
        manifest = self._manifest
        wanted = set(paths)
        names = {path.rpartition("/")[2] for path in wanted}  # far quicker to compare than a location
        defined = (
            node
            for node in manifest.nodes.values()
            if node.original_file_path.rpartition("/")[2] in names
            and not getattr(node, "test_metadata", None)
        )
        found = [node.unique_id for node in defined if manifest.location(node).path in wanted]
        described = (key for key, place in manifest.property_locations.items() if place.path in wanted)
        return list(dict.fromkeys(key for key in (*found, *described) if key in manifest.nodes))

    def reference_at(self, unique_id: str, source: str, line: int, column: int | None = None) -> str | None:
        """The node or macro called at a line (from 1) and column (from 0) of a resource's source."""
        from tui_transform.engine.analysis.references import reference_at

        return reference_at(self._manifest, unique_id, source, line, column)

    def cte_at(self, source: str, line: int) -> str | None:
        """The name of the top-level CTE that a line of a model's source belongs to."""
        from tui_transform.engine.analysis.references import cte_at

        return cte_at(source, line, self._project.syntax)

    def as_script(self, statements: Iterable[str]) -> str:
        """Each with the ending that this warehouse needs."""
        return "\n\n".join(map(self._project.syntax.terminated, statements))

    def git_changes(self) -> GitChanges | None:
        """None if the project is not in git."""
        from tui_transform.engine.changes.git import git_changes

        return git_changes(self._project.root)

    def changes_since(self, before: "LoadedProject", kinds: Iterable[Change]) -> dict[str, set[Change]]:
        """The nodes that differ in any of these ways, and in which. Not their children."""
        from tui_transform.engine.changes.baseline import ParsedBaseline
        from tui_transform.engine.changes.comparison import Comparison

        baseline = ParsedBaseline(before._manifest, before._project)
        return Comparison(baseline, self._manifest, self._project).kinds_by_node(kinds)

    def branch_changes(self) -> BranchChanges | None:
        """What differs in any way from the git base, which the first call parses. None outside git."""
        return self._branch().changes(self._manifest, self._project)

    def _is_id(self, text: str) -> bool:
        return text in self._manifest.nodes or text in self._manifest.macros
