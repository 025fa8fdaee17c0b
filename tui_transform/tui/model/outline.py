"""The project's resources in folders, as the tree shows them."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from pathlib import PurePosixPath

from tui_transform.engine.core.graph.test_targets import tested_nodes
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import DataTest, Macro, Node, Resource, Source, UnitTest
from tui_transform.engine.core.text.phrases import shortened

SECTIONS = {
    "model": "models",
    "source": "sources",
    "seed": "seeds",
    "snapshot": "snapshots",
    "function": "functions",
    "test": "tests",
    "unit_test": "unit tests",
    "analysis": "analyses",
    "macro": "macros",
    "operation": "hooks",
    "exposure": "exposures",
    "metric": "metrics",
    "semantic_model": "semantic models",
    "saved_query": "saved queries",
}
DISABLED = "disabled"
_FOLDER = "folder/"
_LONGEST_ARGUMENT = 48
_IN_FOLDERS = ("model", "seed", "snapshot", "function", "analysis", "macro")


class Folder:
    def __init__(self, id: str, name: str, selector: str | None = None) -> None:
        self.id = id
        self.name = name
        self.selector = selector  # one criterion for all that is inside, if there is such a thing
        self.folders: dict[str, Folder] = {}
        self.leaves: list[Resource] = []
        self.size = 0  # all the resources inside, however deep

    def resources(self) -> Iterator[Resource]:
        for folder in self.folders.values():
            yield from folder.resources()
        yield from self.leaves

    def finish(self) -> None:
        self.leaves.sort(key=label_of)
        self.folders = dict(sorted(self.folders.items(), key=lambda item: (item[0].endswith(")"), item[0])))
        for folder in self.folders.values():
            folder.finish()
        self.size = len(self.leaves) + sum(folder.size for folder in self.folders.values())


def is_folder(id: str) -> bool:
    return id.startswith(_FOLDER)


def folders_around(id: str) -> list[str]:
    """The ids of the folders that hold a folder."""
    return [id[:end] for end in range(len(_FOLDER), len(id)) if id[end] == "/"]


def label_of(resource: Resource) -> str:
    return resource.label if isinstance(resource, Node) else resource.name


def short_label(resource: Resource) -> str:
    """Under its model or source. A test whose name was generated is shown as a call: not_null(order_id)."""
    if isinstance(resource, Source):
        return resource.name
    if not (isinstance(resource, DataTest) and (test := resource.test_metadata)):
        return label_of(resource)
    prefix = f"{test.namespace}_" if test.namespace else ""
    if not resource.name.startswith((f"{prefix}{test.name}_", f"{prefix}source_{test.name}_")):
        return resource.name
    others = (value for key, value in test.kwargs.items() if key != "model" and isinstance(value, str | list))
    subject = resource.column_name or next(others, "")
    text = ", ".join(map(str, subject)) if isinstance(subject, list) else subject
    return f"{test.name}({shortened(' '.join(text.split()), _LONGEST_ARGUMENT)})"


class Outline:
    """A section is put into folders when it is first opened: most sittings never open 25,000 tests.

    An outline outlives the saves that it `fits`, so only the names and places of its resources are current.
    """

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        members: dict[str, list[Resource]] = {kind: [] for kind in SECTIONS}
        for node in manifest.nodes.values():
            members[node.resource_type].append(node)
        members["macro"] += [
            m for m in manifest.macros.values() if m.package_name in manifest.package_folders
        ]
        members[DISABLED] = [nodes[0] for id, nodes in manifest.disabled.items() if id not in manifest.nodes]
        self.members = {kind: resources for kind, resources in members.items() if resources}
        self._folders: dict[str, Folder] = {}

    def fits(self, manifest: Manifest) -> bool:
        """Whether a later manifest has the same things in the same places, as it does after most saves."""
        old = self._manifest
        old_ids, new_ids = ([list(m.nodes), list(m.macros), list(m.disabled)] for m in (old, manifest))
        if old_ids != new_ids:
            return False
        before, after = (chain(m.nodes.values(), m.macros.values()) for m in (old, manifest))
        return all(a is b or self._path(a) == self._path(b) for a, b in zip(before, after, strict=True))

    def sections(self) -> list[tuple[str, str]]:
        """The id and the name of each."""
        return [(_FOLDER + kind, SECTIONS.get(kind, kind)) for kind in self.members]

    @cached_property
    def findable(self) -> tuple[list[str], list[str]]:
        """The ids of everything and its labels in lower case, with models first and tests last."""
        kinds = sorted(self.members, key=lambda kind: kind in ("test", "unit_test"))
        resources = [resource for kind in kinds for resource in self.members[kind]]
        return [resource.unique_id for resource in resources], [label_of(one).lower() for one in resources]

    def size(self, id: str) -> int:
        folder = self._folders.get(id)
        return folder.size if folder else len(self.members.get(id.removeprefix(_FOLDER), ()))

    def folder(self, id: str) -> Folder | None:
        if not is_folder(id):
            return None
        kind = id.split("/")[1]
        if kind in self.members and _FOLDER + kind not in self._folders:
            self._arrange(kind, self.members[kind])
        return self._folders.get(id)

    def folders_above(self, resource: Resource) -> list[str]:
        """Outermost first."""
        enabled = isinstance(resource, Macro) or resource.unique_id in self._manifest.nodes
        path = [resource.resource_type if enabled else DISABLED, *self._path(resource)]
        return [_FOLDER + "/".join(path[: depth + 1]) for depth in range(len(path))]

    def _arrange(self, kind: str, resources: Iterable[Resource]) -> None:
        selector = None if kind in ("macro", DISABLED) else f"resource_type:{kind}"
        section = Folder(_FOLDER + kind, SECTIONS.get(kind, kind), selector)
        folders = {section.id: section}
        for resource in resources:
            folder = section
            path = self._path(resource)
            for depth, name in enumerate(path, 1):
                if name not in folder.folders:
                    inner = Folder(
                        f"{folder.id}/{name}", name, selector and self._selector(resource, path, depth)
                    )
                    folders[inner.id] = folder.folders[name] = inner
                folder = folder.folders[name]
            folder.leaves.append(resource)
        section.finish()
        self._folders |= folders

    def _path(self, resource: Resource) -> list[str]:
        if isinstance(resource, Source):
            return [resource.source_name]
        own = resource.package_name == self._manifest.project_name
        package = [] if own else [f"{resource.package_name} (package)"]
        if isinstance(resource, DataTest | UnitTest):
            tested = self._manifest.nodes.get(tested_node(resource) or "")
            return [*package, tested.label] if tested else package
        if resource.resource_type not in _IN_FOLDERS:
            return package
        if isinstance(resource, Node) and resource.resource_type in ("model", "seed"):
            return package + resource.path.split("/")[:-1]
        return package + resource.original_file_path.split("/")[1:-1]

    def _selector(self, member: Resource, path: list[str], depth: int) -> str | None:
        if isinstance(member, Source):
            return f"source:{member.source_name}"
        if member.package_name != self._manifest.project_name or member.resource_type not in _IN_FOLDERS:
            return None
        return f"path:{PurePosixPath(member.original_file_path).parents[len(path) - depth]}"


def tested_node(test: DataTest | UnitTest) -> str | None:
    """The node that a test is about. A singular test of several nodes is about none in particular."""
    tested = tested_nodes(test)
    return tested[0] if len(tested) == 1 else None
