"""The selector methods that need nothing but the project itself."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable
from fnmatch import translate
from functools import cached_property
from pathlib import Path
from typing import Any

from tui_transform.engine.core.errors import did_you_mean, refusal
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import (
    Buildable,
    DataTest,
    Function,
    Metric,
    Model,
    Node,
    Source,
    UnitTest,
    Version,
)

RESOURCE_TYPES = (
    *("model", "seed", "snapshot", "test", "unit_test", "source", "analysis", "operation"),
    *("exposure", "metric", "semantic_model", "saved_query", "function"),
)
_CHOICES = {
    "resource_type": RESOURCE_TYPES,
    "test_type": ("generic", "singular", "data", "unit", "schema"),
    "version": ("latest", "prerelease", "old", "none"),
}
_NAMED_KINDS = ("source", "exposure", "metric", "semantic_model", "saved_query", "unit_test")
_WILDCARD = re.compile(r"[*?\[]")


def wildcard(pattern: str) -> Callable[[str], object]:
    return re.compile(translate(pattern)).match if _WILDCARD.search(pattern) else pattern.__eq__


def check_choice(method: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        hint = did_you_mean(value, choices) or f"It takes: {', '.join(choices)}."
        raise refusal(f"Invalid {method} selector '{value}'.", hint)


class Methods:
    def __init__(self, manifest: Manifest) -> None:
        self._project_name = manifest.project_name
        self._nodes = manifest.nodes.values()

    def search(self, method: str, value: str, root: Path) -> set[str]:
        name, *keys = method.split(".")
        found: Iterable[Node]
        if name == "fqn":
            found = self._by_fqn(value)
        elif name == "path":
            found = self._by_path(value, root)
        elif name == "config":
            found = self._by_config(keys, value)
        elif name in _NAMED_KINDS:
            found = self._by_kind_and_name(name, value)
        else:
            found = self._by_trait(name, value)
        return {node.unique_id for node in found}

    def values(self, method: str) -> set[str]:
        """What is worth typing after `method:`."""
        name, *keys = method.split(".")
        if name == "fqn":
            return {node.label for node in self._nodes if not isinstance(node, Source)}
        if name == "path":
            return _with_folders({node.original_file_path for node in self._nodes})
        if name == "config":
            return {text for node in self._configured for text in _config_texts(node, keys)}
        if name in _NAMED_KINDS:
            nodes = [node for node in self._nodes if node.resource_type == name]
            return {node.label for node in nodes} | {n.source_name for n in nodes if isinstance(n, Source)}
        return {text for node in self._nodes for text in _TRAITS[name](node)} if name in _TRAITS else set()

    def config_keys(self) -> set[str]:
        return set[str]().union(*(node.config for node in self._configured))

    @cached_property
    def _configured(self) -> list[Node]:
        """dbt's `config:` passes over functions."""
        return [
            node
            for node in self._nodes
            if isinstance(node, Buildable | Source) and type(node) is not Function
        ]

    @cached_property
    def _dotted(self) -> list[tuple[str, Node]]:
        return [(".".join(node.fqn), node) for node in self._nodes if type(node) is not Source]

    @cached_property
    def _versioned(self) -> list[Model]:
        return [node for node in self._nodes if type(node) is Model and node.version is not None]

    def _by_fqn(self, value: str) -> list[Node]:
        """A node's own name, or the start of its dotted path, with or without the package."""
        if _WILDCARD.search(value):
            return self._by_fqn_pattern(value)
        start = f"{value}."
        ending = "_".join(value.split(".")[-2:])
        found = [
            node
            for dotted, node in self._dotted
            if value in dotted
            and (_leaf(node) == value or any(f"{path}.".startswith(start) for path in _scopes(dotted)))
        ]
        return found + [
            model for model in self._versioned if value == model.label or "_".join(model.fqn[-2:]) == ending
        ]

    def _by_fqn_pattern(self, pattern: str) -> list[Node]:
        matches = wildcard(pattern)
        found = [node for dotted, node in self._dotted if any(map(matches, _scopes(dotted)))]
        if "." not in pattern:
            found += [node for _, node in self._dotted if matches(_leaf(node))]
        return found

    def _by_path(self, pattern: str, root: Path) -> list[Node]:
        paths = _existing_paths(pattern, root)
        folders = tuple("" if path == "." else f"{path}/" for path in paths)
        return [
            node
            for node in self._nodes
            if (path := node.original_file_path.removeprefix("./")) in paths
            or path.startswith(folders)
            or (getattr(node, "patch_path", None) or "").partition("://")[2] in paths
        ]

    def _by_config(self, keys: list[str], value: str) -> list[Node]:
        if keys == ["severity"] or value.lower() in ("true", "false"):
            wanted = value.lower()
            return [node for node in self._configured if wanted in map(str.lower, _config_texts(node, keys))]
        return [node for node in self._configured if value in _config_texts(node, keys)]

    def _by_kind_and_name(self, kind: str, value: str) -> list[Node]:
        form = ["package", "source", "table"] if kind == "source" else ["package", "name"]
        parts = value.split(".")
        if len(parts) > len(form):
            raise refusal(f"Invalid {kind} selector '{value}'.", f"Its longest form is {'.'.join(form)}.")
        if kind == "source" and len(parts) == 1:
            parts.append("*")
        matchers = [wildcard(part) for part in reversed(parts)]
        return [
            node
            for node in self._nodes
            if node.resource_type == kind
            and all(matches(name) for matches, name in zip(matchers, _names_inside_out(node), strict=False))
        ]

    def _by_trait(self, method: str, value: str) -> list[Node]:
        if method in _CHOICES:
            check_choice(method, value, _CHOICES[method])
        matches = wildcard(self._project_name if (method, value) == ("package", "this") else value)
        trait = _TRAITS[method]
        return [node for node in self._nodes if any(map(matches, trait(node)))]


def _scopes(dotted: str) -> tuple[str, str]:
    return dotted, dotted.partition(".")[2]


def _leaf(node: Node) -> str:
    return node.name if isinstance(node, Model) else node.fqn[-1]


def _names_inside_out(node: Node) -> list[str]:
    if isinstance(node, Source):
        return [node.name, node.source_name, node.package_name]
    return [node.name, node.package_name]


def _existing_paths(pattern: str, root: Path) -> set[str]:
    relative = posixpath.relpath(root / pattern, root)
    if not _WILDCARD.search(relative):
        return {relative} if posixpath.exists(root / relative) else set()
    if relative.startswith("../"):
        return set()
    try:
        return {path.relative_to(root).as_posix() for path in root.glob(relative)}
    except ValueError as error:
        raise refusal(f"Invalid path selector '{pattern}'. {error}.") from None


def _with_folders(paths: set[str]) -> set[str]:
    return paths | {path[: slash.start()] for path in paths for slash in re.finditer("/", path)}


def _config_texts(node: Node, keys: list[str]) -> list[str]:
    value: Any = node.config
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    items = value if isinstance(value, list) else [value]
    return [
        str(item).lower() if isinstance(item, bool) else str(item)
        for item in items
        if isinstance(item, (str, int, float))
    ]


def _tags(node: Node) -> Iterable[str]:
    tags = node.config.get("tags") if isinstance(node, UnitTest) else getattr(node, "tags", None)
    return [tags] if isinstance(tags, str) else map(str, tags or ())


def _groups(node: Node) -> list[str]:
    group = isinstance(node, (Buildable, Metric)) and node.config.get("group")
    return [group] if group else []


def _file_names(node: Node) -> list[str]:
    name = node.original_file_path.rpartition("/")[2]
    return [name, name.rpartition(".")[0]]


def _test_names(node: Node) -> list[str]:
    if isinstance(node, DataTest) and node.test_metadata:
        return [node.test_metadata.name]
    return [node.name] if isinstance(node, UnitTest) else []


def _test_types(node: Node) -> list[str]:
    if isinstance(node, DataTest):
        return ["data", "generic", "schema"] if node.test_metadata else ["data", "singular"]
    return ["unit"] if isinstance(node, UnitTest) else []


def _version_standing(node: Node) -> list[str]:
    if not isinstance(node, Model):
        return []
    if node.version is None or node.latest_version is None:
        return ["none"]
    if str(node.version) == str(node.latest_version):
        return ["latest"]
    return ["old" if _is_older(node.version, node.latest_version) else "prerelease"]


def _is_older(version: Version, other: Version) -> bool:
    try:
        return float(version) < float(other)
    except ValueError:
        return str(version) < str(other)


# For each of these methods, the words that a node answers to.
_TRAITS: dict[str, Callable[[Node], Iterable[str]]] = {
    "tag": _tags,
    "group": _groups,
    "file": _file_names,
    "test_name": _test_names,
    "test_type": _test_types,
    "version": _version_standing,
    "package": lambda node: [node.package_name],
    "resource_type": lambda node: [node.resource_type],
    "access": lambda node: [node.access] if isinstance(node, Model) else [],
}
