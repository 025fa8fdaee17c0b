"""What a branch has changed: the project against a parse of it as it was at its git base."""

from collections.abc import Callable

from tui_transform.engine.changes.baseline import ParsedBaseline
from tui_transform.engine.changes.comparison import Comparison
from tui_transform.engine.changes.git import files_at_base, git_changes
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.files.project_files import Unsaved
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.reports.changes import ANY_CHANGE, BranchChanges
from tui_transform.engine.project.package import PROJECT_FILE
from tui_transform.engine.project.project import Project

_OUTSIDE_GIT = (".env", "package-lock.yml")  # these change how any commit parses


class Branch:
    """Parses its base once, however often it is asked."""

    def __init__(self, parse: Callable[[Unsaved], tuple[Manifest, Project]]) -> None:
        self._parse = parse
        self._remembered: tuple[object, ParsedBaseline] | None = None

    def changes(self, manifest: Manifest, project: Project) -> BranchChanges | None:
        """None outside git. A node that was broken at the base, or has lost a parent, counts as changed."""
        if (git := git_changes(project.root)) is None:
            return None
        if git.marks.get(PROJECT_FILE) == "A":
            return BranchChanges(git.main, frozenset(manifest.nodes))
        key = (git.base, project.output, *map(project.files.stamp, _OUTSIDE_GIT))
        if not self._remembered or self._remembered[0] != key:
            try:
                self._remembered = key, ParsedBaseline(*self._parse(files_at_base(project.root, git)))
            except TransformError as error:
                return BranchChanges(git.main, frozenset(manifest.nodes), error.message)
        base = self._remembered[1]
        changed = Comparison(base, manifest, project).nodes(ANY_CHANGE)
        if gone := base.nodes.keys() - manifest.nodes.keys():
            kept = base.nodes.keys() - gone
            changed |= {unique_id for unique_id in kept if not gone.isdisjoint(base.nodes[unique_id].parents)}
        return BranchChanges(git.main, frozenset(changed))
