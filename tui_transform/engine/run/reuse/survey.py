"""What is stale and why, without building it or changing the store."""

from collections.abc import Collection, Mapping

from tui_transform.engine.builtins.materializations.tests.materialization import should_store_failures
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.changes.build_store import Build, digest, load_store
from tui_transform.engine.changes.fingerprints import Fingerprints, is_recorded
from tui_transform.engine.changes.staleness import NO_EVIDENCE, CodeChanges, DataChanges
from tui_transform.engine.compile.compiler import compile_node
from tui_transform.engine.core.errors import Cancelled, TransformError
from tui_transform.engine.core.graph.dag import Graph
from tui_transform.engine.core.nodes import Buildable, DataTest, Node, Seed
from tui_transform.engine.core.reports.staleness import Stale
from tui_transform.engine.core.request import Deferral


def stale_nodes(
    runtime: Runtime, graph: Graph, among: Collection[str] | None, known: Mapping[str, str]
) -> dict[str, Stale]:
    """Those of `among` and upstream of it, parents first. `known` has reasons that were found earlier.

    Those behind a stale node count too, though they may be reused. With an offline runtime nothing is
    rendered, so any edit counts, and of the changes in the warehouse only the project's own builds do.
    """
    survey = _Survey(runtime)
    defers = Deferral.of(runtime.request) is not None
    nodes = graph.manifest.nodes
    wanted = nodes.keys() if among is None else graph.ancestors(among).union(among)
    stale: dict[str, Stale] = {}
    origins: dict[str, str] = {}  # also of ephemeral models, which pass them on
    for unique_id in filter(wanted.__contains__, graph.topological()):
        runtime.cancellation.check()
        node = nodes[unique_id]
        parents = graph.parents[unique_id]
        origin = next(filter(None, map(origins.get, parents)), None)
        rebuilt = survey.rebuilt_input(node, parents)
        if is_recorded(node):
            was_built = survey.was_built(node)
            if reason := survey.reason(node) or known.get(unique_id) or (not origin and rebuilt):
                stale[unique_id] = Stale(reason, None, was_built)
                origin = origin or unique_id
            elif origin:
                stale[unique_id] = Stale(f"`{nodes[origin].label}` is stale", origin, was_built)
            if defers and not was_built:  # its children read it in the other environment
                continue
        if origin:
            origins[unique_id] = origin
    return stale


class _Survey:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._store = store = load_store(runtime.project)
        self._fingerprints = Fingerprints(runtime)
        self._code = CodeChanges(runtime, store)
        self._evidence = runtime.adapter.evidence()
        self._data = DataChanges(runtime, store, self._evidence)
        self._code.note_definitions(self._data.ledger.tick())
        self._settings = ""
        self._newest: dict[str, tuple[Build, Node]] = {}  # the latest table that each node's rows come from
        if store.builds and not runtime.offline and self._evidence.is_given:
            if (seal := self._evidence.seal()) is None or seal != store.seal:
                self._data.ledger.doubt_everything()
            self._settings = digest(self._evidence.settings())

    def was_built(self, node: Node) -> bool:
        return node.unique_id in self._store.builds

    def rebuilt_input(self, node: Node, parents: list[str]) -> str | None:
        """What stands in for the rows when they cannot be compared. Call it for each node, parents first."""
        if not self._runtime.offline:
            return None
        last = self._store.builds.get(node.unique_id) if is_recorded(node) else None
        inputs = filter(None, map(self._newest.get, parents))
        newest = max(inputs, key=lambda found: found[0].finished_at, default=None)
        if last is None or last.is_view:
            self._newest |= {node.unique_id: newest} if newest else {}
            return None
        self._newest[node.unique_id] = (last, node)
        if newest is None:
            return None
        build, parent = newest
        is_later = build.finished_at > max(last.started_at, last.verified_at, last.rendered_at)
        # If one run dealt with both, the input came first, and this was then reused.
        is_later &= build.rendered_at != last.rendered_at
        return f"`{parent.label}` was built since" if is_later else None

    def reason(self, node: Buildable) -> str | None:
        last = self._store.builds.get(node.unique_id)
        if self._runtime.offline or last is None:
            return self._code.reason(node, self._fingerprints.unrendered(node)) or (
                last.unfinished if last else None
            )
        try:
            return self._rendered_reason(node)
        except Cancelled:
            raise
        except TransformError as error:
            return f"it cannot be checked: {error.message.splitlines()[0]}"

    def _rendered_reason(self, node: Buildable) -> str | None:
        last = self._store.builds[node.unique_id]
        scope = NodeScope(self._runtime, node)
        has_relation = not isinstance(node, DataTest) or should_store_failures(scope)
        recipe = self._fingerprints.recipe(
            scope, self._runtime.adapter.fold(scope.this) if has_relation else None
        )
        if recipe.doubt:
            return recipe.doubt
        if not isinstance(node, Seed):
            compile_node(scope)
        now = self._fingerprints.rendered(scope, recipe, last.fingerprint)
        now.settings = self._settings
        if changed := self._code.reason(node, now):
            return changed
        if not self._evidence.is_given:
            return NO_EVIDENCE
        if self._data.is_verified(last):
            return None
        last.inputs = last.inputs or self._data.trace(scope, recipe)
        return self._data.reason(last, self._data.reach(last))
