"""Finding the node that a `ref`, `source`, `function` or `metric` call means."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from tui_transform.engine.core.errors import TransformError, did_you_mean
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import (
    Buildable,
    Function,
    Metric,
    Model,
    Node,
    RefCall,
    Seed,
    Snapshot,
    Source,
)

Found = TypeVar("Found", bound=Node)


class NameIndex:
    def __init__(self, root: str, nodes: Iterable[Node], own_package_first: bool = False) -> None:
        self._root = root
        self._own_package_first = own_package_first
        self._refs: dict[tuple[str, str | None], dict[str, Buildable]] = {}
        self._sources: dict[tuple[str, str], dict[str, Source]] = {}
        self._metrics: dict[str, dict[str, Metric]] = {}
        self._functions: dict[str, dict[str, Function]] = {}
        for node in nodes:
            if node.resource_type != "test":  # most nodes are, and nothing refers to one
                self.add(node)

    def with_nodes(self, nodes: Iterable[Node]) -> "NameIndex":
        """A copy, in which these replace their namesakes."""
        twin = NameIndex(self._root, (), self._own_package_first)
        twin._refs = dict(self._refs)
        twin._sources = dict(self._sources)
        twin._metrics = dict(self._metrics)
        twin._functions = dict(self._functions)
        for node in nodes:
            twin.add(node)
        return twin

    def add(self, node: Node) -> None:
        if isinstance(node, Model) and node.version is not None:
            _put(self._refs, (node.name, str(node.version)), node)
            if not node.is_latest_version:
                return
        if isinstance(node, (Model, Seed, Snapshot)):
            _put(self._refs, (node.name, None), node)
        elif isinstance(node, Source):
            _put(self._sources, (node.source_name, node.name), node)
        elif isinstance(node, Metric):
            _put(self._metrics, node.name, node)
        elif isinstance(node, Function):
            _put(self._functions, node.name, node)

    def ref(self, call: RefCall, caller: str) -> Buildable | None:
        """`caller` names the calling node's package."""
        found = self._refs.get((call.name, None if call.version is None else str(call.version)), {})
        return found.get(call.package) if call.package else self._nearest(found, caller)

    def source(self, source_name: str, table_name: str, caller: str) -> Source | None:
        return self._nearest(self._sources.get((source_name, table_name), {}), caller)

    def metric(self, name: str, caller: str) -> Metric | None:
        return self._nearest(self._metrics.get(name, {}), caller)

    def function(self, names: Sequence[str], caller: str) -> Function | None:
        """`names` are a name, or a package and a name."""
        found = self._functions.get(names[-1], {})
        return found.get(names[0]) if len(names) > 1 else self._nearest(found, caller)

    def missing_function(self, names: Sequence[str], manifest: Manifest) -> TransformError:
        package = f" in package '{names[0]}'" if len(names) > 1 else ""
        wanted = f"a function named '{names[-1]}'{package}"
        return _missing(wanted, names[-1], list(self._functions), manifest)

    def missing_ref(self, call: RefCall, manifest: Manifest) -> TransformError:
        version = "" if call.version is None else f" with version '{call.version}'"
        package = f" in package '{call.package}'" if call.package else ""
        wanted = f"a node named '{call.name}'{version}{package}"
        return _missing(wanted, call.name, [name for name, _ in self._refs], manifest)

    def missing_source(self, source_name: str, table_name: str, manifest: Manifest) -> TransformError:
        label = f"{source_name}.{table_name}"
        known = [".".join(key) for key in self._sources]
        return _missing(f"a source named '{label}'", label, known, manifest)

    def _nearest(self, by_package: dict[str, Found], caller: str) -> Found | None:
        first, second = (caller, self._root) if self._own_package_first else (self._root, caller)
        found = by_package.get(first) or by_package.get(second)
        if found or len(by_package) < 2:
            return found or next(iter(by_package.values()), None)
        node = next(iter(by_package.values()))
        hint = (
            f"Name the package: {'function' if isinstance(node, Function) else 'ref'}('package', 'name')."
            if isinstance(node, Buildable)
            else "Disable all but one."
        )
        name = node.label if isinstance(node, Source) else node.name
        raise TransformError(f"'{name}' is in several packages: {', '.join(by_package)}.", hint=hint)


def _put(table: dict[Any, dict[str, Any]], key: Any, node: Node) -> None:
    table[key] = table.get(key, {}) | {node.package_name: node}  # a new entry, since copies share them


def _missing(wanted: str, name: str, known: list[str], manifest: Manifest) -> TransformError:
    if any(name == (one.label if isinstance(one, Source) else one.name) for one in manifest.disabled_nodes):
        return TransformError(f"This depends on {wanted} which is disabled.")
    hint = None if name in known else did_you_mean(name, known)
    return TransformError(f"This depends on {wanted} which was not found.", hint=hint)
