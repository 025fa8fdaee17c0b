"""What a project is compared with: a saved manifest.json, or an earlier parse that is still in memory."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from pathlib import Path

from tui_transform.engine.changes.configs import build_setup
from tui_transform.engine.changes.saved import SavedMacro, SavedManifest, SavedNode, as_saved
from tui_transform.engine.changes.variables import (
    changed_vars,
    compares_vars,
    recorded_vars,
    var_digests,
    var_texts,
)
from tui_transform.engine.core.errors import refusal
from tui_transform.engine.core.events import Warn
from tui_transform.engine.core.files.artifacts import read_artifact
from tui_transform.engine.core.manifest import SECTIONS, Manifest
from tui_transform.engine.core.nodes import Macro, Node
from tui_transform.engine.project.project import Project


class Baseline(ABC):
    nodes: Mapping[str, SavedNode | Node]
    macros: Mapping[str, SavedMacro | Macro]

    @abstractmethod
    def pairs(self, manifest: Manifest) -> Iterator[tuple[SavedNode, Node]]:
        """The earlier and the present form of each node that has both, and may differ."""

    @abstractmethod
    def changed_vars(self, project: Project) -> dict[str, set[str]]:
        """Their names, by package."""

    def changed_setup(self, project: Project) -> bool:
        """Whether `flags:` or `dispatch:` differ, which can change any build. A manifest has neither."""
        return False


class ParsedBaseline(Baseline):
    nodes: Mapping[str, Node]

    def __init__(self, manifest: Manifest, project: Project) -> None:
        self.nodes = manifest.nodes
        self.macros = manifest.macros
        self._vars = var_texts(project)
        self._setup = build_setup(project)

    def changed_setup(self, project: Project) -> bool:
        return build_setup(project) != self._setup

    def pairs(self, manifest: Manifest) -> Iterator[tuple[SavedNode, Node]]:
        # A partial parse keeps the very objects of the nodes that it left alone.
        for unique_id, new in manifest.nodes.items():
            old = self.nodes.get(unique_id, new)
            if old is not new and old != new:
                yield as_saved(old), new

    def changed_vars(self, project: Project) -> dict[str, set[str]]:
        return changed_vars(self._vars, var_texts(project))


class SavedBaseline(Baseline):
    nodes: dict[str, SavedNode]

    def __init__(self, path: Path, project: Project, warn: Warn) -> None:
        saved = read_artifact(path, SavedManifest)
        self.nodes = saved.nodes
        for section in SECTIONS.values():
            self.nodes |= getattr(saved, section)
        built_in = {"dbt", f"dbt_{saved.metadata.get('adapter_type')}"} - project.packages.keys()
        self.macros = {
            key: macro for key, macro in saved.macros.items() if macro.package_name not in built_in
        }
        self._metadata = saved.metadata
        self._warn = warn

    def pairs(self, manifest: Manifest) -> Iterator[tuple[SavedNode, Node]]:
        return ((self.nodes[key], node) for key, node in manifest.nodes.items() if key in self.nodes)

    def changed_vars(self, project: Project) -> dict[str, set[str]]:
        if not compares_vars(project):
            message = "state:modified.vars needs the flag state_modified_compare_vars in dbt_project.yml."
            raise refusal(message)
        before = recorded_vars(self._metadata.get("env") or {})
        if before is None:
            self._warn(
                "The saved manifest records no vars, so every node that reads one counts as modified.",
                "StateWithoutVars",
            )
        return changed_vars(before or {}, var_digests(project))
