"""Reading what another target has built, over this target's connection."""

from contextlib import AbstractContextManager

from tui_transform.engine.builtins.runtime import relation_of
from tui_transform.engine.core.errors import refusal
from tui_transform.engine.core.nodes import Buildable
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.run.open_project import OpenProject


def built_in_target(
    open_project: OpenProject, unique_id: str, target: str
) -> AbstractContextManager[Relation]:
    """The node's relation there, readable while the context lasts."""
    manifest, other = open_project.parse_for(target)
    node = manifest.nodes.get(unique_id)
    if not isinstance(node, Buildable) or node.is_ephemeral:
        raise refusal(f"Target '{target}' builds no table or view for {unique_id}.")
    return open_project.adapter.reach(other, relation_of(other, node))
