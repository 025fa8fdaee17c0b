"""Tables that the warehouse itself may empty, as some do in a crash, and that must not pass for empty."""

from collections.abc import Iterable
from itertools import compress

from tui_transform.engine.builtins.context.references import deferred_relation
from tui_transform.engine.builtins.marks.partial_inputs import PASS_THROUGH
from tui_transform.engine.builtins.marks.stored import accumulates
from tui_transform.engine.builtins.registry import dispatched
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import refusal
from tui_transform.engine.core.graph.traversal import depth_first
from tui_transform.engine.core.nodes import Buildable, Node, Snapshot
from tui_transform.engine.core.relation import Relation


@dispatched
def volatile_config(scope: NodeScope) -> str | None:
    """The config that makes such a table, if there is one."""
    return None


@dispatched
def were_emptied(scope: NodeScope, tables: list[Relation]) -> list[bool]:
    return [False] * len(tables)


@dispatched
def note_rows_held(scope: NodeScope, table: Relation) -> None:
    """After a build, so that `were_emptied` can tell."""


def volatile_nodes(runtime: Runtime) -> dict[str, Buildable]:
    """By unique id. Most projects have none, and are asked nothing."""

    def find() -> dict[str, Buildable]:
        if (key := NodeScope(runtime).call("volatile_config")) is None:
            return {}
        nodes = (node for node in runtime.manifest.nodes.values() if isinstance(node, Buildable))
        return {
            node.unique_id: node
            for node in nodes
            if node.config.get(key) and node.has_table and node.materialized not in PASS_THROUGH
        }

    found: dict[str, Buildable] = runtime.shared("volatile nodes", find)
    return found


def emptied_among(scope: NodeScope, unique_ids: Iterable[str]) -> list[Buildable]:
    """Asked afresh, since a run can outlast a crash."""
    volatile = volatile_nodes(scope.runtime)
    nodes = [volatile[key] for key in unique_ids if key in volatile]
    if not nodes:
        return []
    return list(compress(nodes, scope.call("were_emptied", [_table_read(scope, node) for node in nodes])))


def _table_read(scope: NodeScope, node: Buildable) -> Relation:
    other = deferred_relation(scope, node)
    return scope.runtime.relation_of(node) if other is None else other


def was_emptied(scope: NodeScope) -> bool:
    """The node's own table, as its build found it."""
    key = scope.node.unique_id
    return key in volatile_nodes(scope.runtime) and scope.runtime.shared(
        f"{key} was emptied", lambda: scope.call("were_emptied", [scope.this])[0]
    )


def refuse_emptied_inputs(scope: NodeScope) -> None:
    if not volatile_nodes(scope.runtime):
        return
    nodes = scope.runtime.manifest.nodes

    def read_through(node: Node | None) -> list[str]:
        return list(node.parents) if isinstance(node, Buildable) and node.materialized in PASS_THROUGH else []

    inputs = depth_first(scope.node.parents, lambda key: read_through(nodes.get(key)))
    if emptied := emptied_among(scope, inputs):
        names = " ".join(sorted(node.name for node in emptied))
        raise refusal(
            f"A crash of the server emptied what '{scope.node.name}' reads: {names}.",
            hint=f"`retry` builds it again if it was part of this run. Otherwise: build --select {names}",
        )


def refuse_adding_to_emptied(scope: NodeScope) -> None:
    """An incremental model is built afresh instead, unless its config forbids that."""
    cannot_refresh = isinstance(scope.node, Snapshot) or scope.config.get("full_refresh") is False
    if accumulates(scope) and cannot_refresh and was_emptied(scope):
        raise refusal(
            f"A crash of the server emptied {scope.this}, and new rows would not bring the old ones back.",
            hint="Restore its rows, or drop the table to start over.",
        )
