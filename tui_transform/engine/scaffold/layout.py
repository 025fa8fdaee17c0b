"""Where a new file goes and what it is called, learned from the files that the project has."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import PurePosixPath

from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import Buildable, Model, Node, Source
from tui_transform.engine.scaffold.names import node_name

_TABLE = "\0"  # stands for a table's name while its source's is replaced


def _word(name: str) -> str:
    """A pattern for a name between underscores, slashes, dots or ends."""
    return rf"(?<![^\W_]){re.escape(name)}(?![^\W_])"


def _swapped(text: str, old: str, new: str) -> str:
    return re.sub(_word(old), lambda _: new, text) if old else text


def _commonest(choices: Iterable[str], default: str) -> str:
    return next((choice for choice, _ in Counter(choices).most_common(1)), default)


class Layout:
    """Each file of the same kind proposes its own path with the names exchanged. The commonest wins."""

    def __init__(self, manifest: Manifest, model_paths: list[str]) -> None:
        self._manifest = manifest
        self._models = PurePosixPath(next(iter(model_paths), "models"))
        own = [node for node in manifest.nodes.values() if node.package_name == manifest.project_name]
        self._built = [node for node in own if isinstance(node, Buildable) and node.patch_path]
        self._sources = {node.source_name: node for node in own if isinstance(node, Source)}
        self.staged = [
            (source, node)
            for node in own
            if isinstance(node, Model) and len(node.parents) == 1
            if isinstance(source := manifest.nodes.get(node.parents[0]), Source)
        ]

    def source_name(self, schema: str) -> str:
        """If the source `shop` has the schema `raw_shop`, that of `raw_crm` is `crm`."""
        name = node_name(schema)
        patterns = (
            re.sub(_word(source.source_name), "(.+)", node_name(source.schema), count=1)
            for source in self._sources.values()
        )
        matches = (re.fullmatch(pattern, name) for pattern in patterns)
        return _commonest((match[1] for match in matches if match and match.groups()), name)

    def source_file(self, name: str) -> str:
        paths = {old: self._manifest.location(source).path for old, source in self._sources.items()}
        return _path_for(name, paths, str(self._models / "staging" / name / f"_{name}__sources.yml"))

    def staging_files(self, source: str, table: str) -> list[PurePosixPath]:
        """The usual path, and one to take if its name belongs to another node."""
        new = node_name(source)
        siblings = [pair for pair in self.staged if pair[0].source_name == source]
        folders = defaultdict(list)
        for read, model in siblings or self.staged:
            folders[read.source_name].append(str(self._path(model).parent))
        usual_folders = {old: _commonest(paths, "") for old, paths in folders.items()}
        folder = PurePosixPath(_path_for(new, usual_folders, str(self._models / "staging" / new)))
        full = f"stg_{new}__{_TABLE}"
        usual = _commonest(_staging_names(siblings, new) or _staging_names(self.staged, new), full)
        return [folder / f"{name.replace(_TABLE, node_name(table))}.sql" for name in (usual, full)]

    def properties_file(self, node: Node) -> str:
        """Only the described nodes that are nearest in the tree of folders have a say."""
        folder = self._path(node).parent
        nearness = {
            other: (sum(map(other.is_relative_to, [folder, *folder.parents])), other == folder)
            for kind, other in self._described
            if kind == node.resource_type
        }
        best = max(nearness.values(), default=None)
        proposals = (
            self._proposal(other, node)
            for other_folder, near in nearness.items()
            if near == best
            for other in self._described[node.resource_type, other_folder]
        )
        stem = f"_{folder.name}" + (f"__{node.resource_type}s" if len(folder.parts) > 1 else "")
        return _commonest(filter(None, proposals), str(folder / f"{stem}.yml"))

    @cached_property
    def _described(self) -> dict[tuple[str, PurePosixPath], list[Buildable]]:
        """By their kind and folder."""
        described: dict[tuple[str, PurePosixPath], list[Buildable]] = {}
        for node in self._built:
            described.setdefault((node.resource_type, self._path(node).parent), []).append(node)
        return described

    def _proposal(self, example: Node, node: Node) -> str | None:
        theirs = self._path(example).parent
        folder = self._path(node).parent
        file = PurePosixPath(self._manifest.property_locations[example.unique_id].path)
        is_its_own = file.stem.strip("_") == example.name and example.name != theirs.name
        name = _swapped(file.name, example.name, node.name) if is_its_own else file.name
        if file.is_relative_to(theirs):
            name = name if is_its_own else _swapped(name, theirs.name, folder.name)
            return str(folder / file.parent.relative_to(theirs) / name)
        is_shared = theirs == folder or folder.is_relative_to(file.parent)
        return str(file.with_name(name)) if is_shared else None

    def _path(self, node: Node) -> PurePosixPath:
        return PurePosixPath(self._manifest.location(node).path)


def _path_for(source: str, paths: dict[str, str], default: str) -> str:
    """`paths` are those of other sources, by name. One that lacks the name counts if most share it."""
    proposals = []
    shared = Counter(paths.values())
    for old, path in paths.items():
        top, slash, rest = path.partition("/")  # the top folder stays, whatever it is called
        if re.search(_word(old), rest) or shared[path] * 2 > len(paths):
            proposals.append(path if shared[path] > 1 else top + slash + _swapped(rest, old, source))
    return _commonest(proposals, default)


def _staging_names(staged: list[tuple[Source, Model]], source: str) -> list[str]:
    ends = ((read, re.fullmatch(f"(.*){_word(read.name.lower())}(.*)", model.name)) for read, model in staged)
    return [_swapped(_TABLE.join(end.groups()), read.source_name, source) for read, end in ends if end]
