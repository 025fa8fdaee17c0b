"""A cycle stops the project. A node that would overwrite something it should not stops only itself."""

from collections import defaultdict
from collections.abc import Iterator

from tui_transform.engine.adapters.adapter import Adapter
from tui_transform.engine.builtins.marks.partial_inputs import ancestors, rebuilds_unasked
from tui_transform.engine.builtins.marks.stored import accumulates
from tui_transform.engine.builtins.runtime import relation_of
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import ErrorKind, Problem, TransformError
from tui_transform.engine.core.events import Message
from tui_transform.engine.core.graph.dag import Graph
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import Buildable, DataTest, Snapshot, Source
from tui_transform.engine.core.relation import WORKING_SUFFIXES

_Sharing = list[Buildable | Source]
_RENAME = "Give it another name, alias or schema."


def cycles(graph: Graph) -> Iterator[Problem]:
    if cycle := graph.cycle():
        nodes = [graph.manifest.nodes[unique_id] for unique_id in cycle]
        route = " --> ".join(node.label for node in [*nodes, nodes[0]])
        yield Problem(
            kind=ErrorKind.COMPILATION,
            message=f"Found a cycle: {route}",
            location=graph.manifest.location(nodes[-1]),
            hint="Remove one of these refs.",
            unique_id=nodes[-1].unique_id,
        )


def collision_warnings(manifest: Manifest, adapter: Adapter) -> Iterator[Message]:
    """So that `parse` and the screen tell of them before a run does."""
    for sharing in on_one_relation(manifest, adapter):
        last = next((node for node in reversed(sharing) if isinstance(node, Buildable)), None)
        if last and (text := _collision(manifest, last, sharing)):
            yield Message("warn", f"{manifest.location(last).path}: {text}", last.unique_id)


def refuse_collisions(scope: NodeScope) -> None:
    """Of two models on one relation neither is built, since its rows may be those of either."""
    node = scope.node
    if node.relation_name and node.alias.lower().endswith(WORKING_SUFFIXES):
        message = f"The name '{node.alias}' is of the kind that a rebuild uses for its draft, and drops."
        raise TransformError(message, hint="Give it another name or alias.")
    longest = scope.dialect.longest_name
    if node.relation_name and longest and len(node.alias.encode()) > longest:  # it might be cut, to another's
        message = f"Relation name '{node.alias}' is longer than {longest} characters."
        raise TransformError(message, hint="Give it a shorter name or alias. The limit is in bytes of UTF-8.")
    if text := _collision(scope.runtime.manifest, node, _sharing_with(scope)):
        raise TransformError(text, hint="Change the alias or the schema of one of them.")


def refuse_replacing_own_source(scope: NodeScope) -> None:
    node = scope.node
    fold = scope.runtime.adapter.fold
    sources = [
        one
        for one in _sharing_with(scope)
        if isinstance(one, Source) and fold(scope.runtime.relation_of(one)) == fold(scope.this)
    ]
    upstream = ancestors(scope.runtime, node) if sources else set()
    for source in sources:
        if source.unique_id in upstream and replaces_its_table(scope):
            hint = "Run it without a full refresh, or drop the table." if accumulates(scope) else _RENAME
            message = f"'{node.name}' would overwrite {node.relation_name}, its source {source.label}."
            raise TransformError(message, hint=hint)


def replaces_its_table(scope: NodeScope) -> bool:
    """False for a node that only adds rows, and for one whose table has none but a partial build's."""
    if not accumulates(scope):
        return True
    existing = scope.warehouse.find_relation(scope.this)
    if existing is None or isinstance(scope.node, Snapshot) or rebuilds_unasked(scope):
        return False
    return not existing.is_table or bool(scope.call("should_full_refresh"))


def _collision(manifest: Manifest, node: Buildable, sharing: _Sharing) -> str | None:
    """A test yields to any other node. Tests that share a name store their failures under different ones."""
    for other in sharing:
        if (
            isinstance(other, Buildable)
            and not isinstance(other, DataTest)
            and other.unique_id != node.unique_id
        ):
            path = manifest.location(other).path
            return f"'{node.name}' and '{other.name}' ({path}) both build {node.relation_name}."
    return None


def _sharing_with(scope: NodeScope) -> _Sharing:
    runtime = scope.runtime

    def by_node() -> dict[str, _Sharing]:
        groups = on_one_relation(runtime.manifest, runtime.adapter)
        return {node.unique_id: sharing for sharing in groups for node in sharing}

    sharing: _Sharing = runtime.shared("nodes on one relation", by_node).get(scope.node.unique_id, [])
    return sharing


def on_one_relation(manifest: Manifest, adapter: Adapter) -> Iterator[list[Buildable | Source]]:
    mark = adapter.dialect.quote_character
    alike: defaultdict[str, list[Buildable | Source]] = defaultdict(list)
    for node in manifest.nodes.values():  # a cheap first pass, since nearly all names differ
        if getattr(node, "relation_name", None) and isinstance(node, (Buildable, Source)) and node.has_table:
            alike[str(node.relation_name).rpartition(".")[2].strip(mark).lower()].append(node)
    for candidates in [nodes for nodes in alike.values() if len(nodes) > 1 and _has_built(nodes)]:
        same: defaultdict[object, list[Buildable | Source]] = defaultdict(list)
        for candidate in candidates:
            relation = relation_of(adapter, candidate)
            # Quotes may tell `Sales` from `sales`, but dbt cannot, and nor can a query that omits them.
            same[relation.external or tuple(map(str.lower, adapter.fold(relation)))].append(candidate)
        yield from same.values()


def _has_built(nodes: _Sharing) -> bool:
    """Sources alone cannot harm each other."""
    return not all(type(node) is Source for node in nodes)
