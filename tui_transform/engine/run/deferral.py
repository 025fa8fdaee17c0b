"""Finding the nodes of the environment that a command defers to, and making them readable."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from tui_transform.engine.adapters.adapter import Adapter
from tui_transform.engine.builtins.runtime import Runtime, relation_of
from tui_transform.engine.core.errors import ErrorKind, TransformError
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import Function, Model, Seed, Snapshot
from tui_transform.engine.core.request import Deferral
from tui_transform.engine.graph.state import read_state_nodes


@contextmanager
def deferred_nodes(
    runtime: Runtime, deferral: Deferral, parse_for: Callable[[str], tuple[Manifest, Adapter]]
) -> Iterator[None]:
    """They are in `runtime.deferred` while the context lasts. `parse_for` takes a target's name."""
    with ExitStack() as reached:
        if deferral.target is None:
            runtime.deferred = read_state_nodes(runtime.project.root / deferral.name)
        else:
            manifest, other = parse_for(deferral.target)
            runtime.deferred = {
                unique_id: node
                for unique_id, node in manifest.nodes.items()
                if isinstance(node, Model | Seed | Snapshot | Function)
            }
            by_database = {node.database: node for node in runtime.deferred.values() if not node.is_ephemeral}
            for node in () if runtime.offline else by_database.values():
                relation = relation_of(other, node)
                if (
                    reached.enter_context(runtime.adapter.reach(other, relation)).database
                    != relation.database
                ):
                    message = f"The name '{relation.database}' means another database on '{deferral.target}'."
                    raise TransformError(message, ErrorKind.RUNTIME, hint="Name them apart to defer.")
        yield
