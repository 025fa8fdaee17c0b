"""One reading of the project. A save makes a new catalog, so any thread may read one."""

import re
from collections import Counter
from functools import cached_property

from tui_transform.engine.core.errors import Location, Problem
from tui_transform.engine.core.nodes import (
    Consumer,
    DataTest,
    Model,
    Resource,
    Seed,
    Snapshot,
    Source,
    UnitTest,
)
from tui_transform.engine.core.reports.changes import AFFECTS_BUILD
from tui_transform.engine.workspace.loaded_project import LoadedProject
from tui_transform.tui.model.outline import Outline, label_of, short_label, tested_node

Tabular = Model | Seed | Snapshot | Source

_FILE = "file/"


def is_test(unique_id: str) -> bool:
    return unique_id.startswith(("test.", "unit_test."))


class Catalog:
    """An id is a resource's unique id, a folder's id, or that of a broken file that made no node."""

    def __init__(self, loaded: LoadedProject, before: "Catalog | None") -> None:
        self.take_settings(loaded)
        self.graph = loaded.graph
        self.manifest = manifest = self.graph.manifest
        self.nodes = manifest.nodes
        self.outline: Outline = (
            before.outline if before and before.outline.fits(manifest) else Outline(manifest)
        )
        self.problems: dict[str, list[Problem]] = {}
        for problem in manifest.problems:
            self.problems.setdefault(self.owner(problem), []).append(problem)
        self.broken_files = [id for id in self.problems if id.startswith(_FILE)]
        places = (warning.location for warning in reversed(manifest.warnings) if warning.location)
        self.warned_files = {_FILE + place.path: place for place in places}

    def take_settings(self, loaded: LoadedProject) -> None:
        """A save can change the profile or the selectors, and leave the manifest as it is."""
        self.loaded = loaded
        self.project = loaded.info

    def edited_since(self, before: "Catalog") -> frozenset[str]:
        """The nodes that would be built differently. It can take a while, so call it in the background."""
        return frozenset(self.loaded.changes_since(before.loaded, AFFECTS_BUILD))

    def owner(self, problem: Problem) -> str:
        if problem.unique_id and self.resource(problem.unique_id):
            return problem.unique_id
        return _FILE + (problem.location.path if problem.location else "dbt_project.yml")

    def resource(self, id: str) -> Resource | None:
        found = self.nodes.get(id) or self.manifest.macros.get(id)
        return found or next(iter(self.manifest.disabled.get(id, ())), None)

    def has(self, id: str) -> bool:
        return bool(
            self.outline.folder(id) or self.resource(id) or id in self.problems or id in self.warned_files
        )

    def label(self, id: str) -> str:
        if resource := self.resource(id):
            tested = self.tested(id)
            if tested and (call := short_label(resource)) != resource.name:
                return f"{self.nodes[tested].label}: {call}"
            return label_of(resource)
        folder = self.outline.folder(id)
        return folder.name if folder else id.rpartition("/")[2]

    def test_label(self, id: str) -> str | None:
        """Runs record the names that were generated for tests."""
        return self.label(id) if is_test(id) and id in self.nodes else None

    def call(self, id: str) -> str | None:
        """The Jinja that gives a node's table. A test stands for its model."""
        match self.nodes.get(self.tested(id) or id):
            case Source(source_name=source, name=name):
                return f"{{{{ source({source!r}, {name!r}) }}}}"
            case Model(name=name, version=version) if version is not None:
                return f"{{{{ ref({name!r}, v={version!r}) }}}}"
            case Model(name=name) | Seed(name=name) | Snapshot(name=name):
                return f"{{{{ ref({name!r}) }}}}"
        return None

    def location(self, id: str) -> Location | None:
        if resource := self.resource(id):
            return self.manifest.location(resource)
        if id.startswith(_FILE):
            problems = self.problems.get(id)
            first = problems[0].location if problems else self.warned_files.get(id)
            return first or Location(id.removeprefix(_FILE))
        return None

    def tested(self, id: str) -> str | None:
        """If it is a test, the node that it is about."""
        node = self.nodes.get(id)
        tested = tested_node(node) if isinstance(node, DataTest | UnitTest) else None
        return tested if tested in self.nodes else None

    def tests_of(self, unique_id: str) -> list[str]:
        return [child for child in self.graph.children.get(unique_id, ()) if is_test(child)]

    def selector(self, unique_id: str) -> str:
        """The shortest criterion that means this node and no other."""
        node = self.nodes[unique_id]
        if isinstance(node, Source | Consumer | UnitTest):
            package = "" if node.package_name == self.manifest.project_name else f"{node.package_name}."
            criterion = f"{node.resource_type}:{package}{node.label}"
        elif self._name_uses[node.fqn[-1]] == 1 or node.label != node.name:
            criterion = node.label
        elif node.package_name == self.manifest.project_name and not isinstance(node, DataTest):
            criterion = f"path:{node.original_file_path}"
        else:
            criterion = ".".join(node.fqn)
        return as_criterion(criterion)

    @cached_property
    def _name_uses(self) -> Counter[str]:
        """A bare name also selects a package or a top folder of that name."""
        fqns = [node.fqn for node in self.nodes.values() if not isinstance(node, Source)]
        uses = Counter(fqn[-1] for fqn in fqns)
        uses.update({name for fqn in fqns for name in fqn[:-1][:2]})
        return uses

    @cached_property
    def macro_names(self) -> set[str]:
        return {macro.name for macro in self.outline.members.get("macro", ())}


def as_criterion(text: str) -> str:
    """Spaces and commas would end the criterion, so a wildcard stands in for them."""
    return re.sub(r"[\s,]", "?", text)


def kind_of(resource: Resource) -> str:
    if isinstance(resource, Model):
        return resource.materialized
    return resource.resource_type.replace("_", " ")
