"""The rows that a model's code gives on this branch, against those that it gave at the base."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from tui_transform.engine.builtins.macros.columns import select_nulls
from tui_transform.engine.builtins.macros.contracts import contract_mismatches
from tui_transform.engine.builtins.materializations.seed.loading import (
    column_definitions,
    read_seed,
    values_batches,
)
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.errors import Cancelled, TransformError
from tui_transform.engine.core.events import Emit, Message
from tui_transform.engine.core.graph.dag import Graph
from tui_transform.engine.core.nodes import Buildable, Model, Node, Seed
from tui_transform.engine.core.reports.queries import ColumnChange, Diff, DiffBranch
from tui_transform.engine.core.request import RunRequest, deferring
from tui_transform.engine.core.text.phrases import first_line
from tui_transform.engine.explore.queried_node import QueriedNode
from tui_transform.engine.review.branch.comparison import BranchComparison
from tui_transform.engine.review.diff.compare import RowComparison, built_in_target, rows_in
from tui_transform.engine.review.diff.keys import candidate_keys
from tui_transform.engine.review.diff.upstream import Upstream
from tui_transform.engine.run.open_project import OpenProject
from tui_transform.engine.seeds.agate_tables import to_agate


def why_not_compared(node: Node) -> str | None:
    if not isinstance(node, Model):
        return f"it is a {node.resource_type}"
    if node.is_ephemeral:
        return "it is ephemeral"
    return None if node.language == "sql" else "it is a Python model, which cannot run without writing"


class Compared(NamedTuple):
    diff: Diff
    against_contract: list[ColumnChange]  # from what the contract says to what the query gives


def diff_branch(
    branch: BranchComparison, query: DiffBranch, cancellation: Cancellation, emit: Emit
) -> Compared:
    """Both sides are computed from the same inputs, so neither new data nor a build of the branch shows."""
    model = branch.now.manifest.nodes.get(query.unique_id)
    if model is None or (reason := why_not_compared(model)):
        raise TransformError(f"It cannot be compared: {reason if model else 'it is deleted'}.")
    assert isinstance(model, Model)
    request = deferring(RunRequest(command=Command.BUILD), query.defer)

    @contextmanager
    def on(side: OpenProject, unique_id: str) -> Iterator[tuple[QueriedNode, _Edited]]:
        with side.session(request, cancellation, emit) as runtime:
            runtime.started_at = branch.started_at
            queried = QueriedNode(runtime, side.manifest.nodes[unique_id])
            with queried.locating():
                yield queried, _Edited(queried, branch.graph_of(side), branch.edited, bool(query.against))

    def compared(before: str | None, *, reads_built: bool = False) -> Compared:
        with on(branch.now, model.unique_id) as (queried, upstream), ExitStack() as reached:
            name = branch.name
            after = upstream.applied_to(queried.query())
            if reads_built:
                there = query.against and built_in_target(branch.now, model.unique_id, query.against)
                relation = reached.enter_context(there) if there else queried.relation
                name, before = relation.render(), rows_in(queried, relation)
            comparison = RowComparison(queried, name, before, after)
            key = comparison.first_usable(candidate_keys(branch.now.graph, model, queried.adapter.syntax))
            diff = comparison.run(key, query.samples, whole=False)
            mismatches = contract_mismatches(queried.scope, after) if queried.scope.has_contract else []
        diff.notes += upstream.notes
        return Compared(diff, [ColumnChange(n, said or None, given or None) for n, given, said in mismatches])

    old = branch.before(model.unique_id)
    if query.against or not (branch.base and old):
        return compared(None, reads_built=bool(query.against))
    try:
        with on(branch.base, old.unique_id) as (was, upstream):
            before = upstream.applied_to(was.query())
        return compared(before)
    except Cancelled:
        raise
    except TransformError as error:  # if the branch is at fault, it fails again
        found = compared(None, reads_built=True)
        # A note goes into pull requests, and an error can quote a value.
        emit(Message("warn", f"{model.label} on {branch.name}: {first_line(error.message)}"))
        found.diff.notes.append(
            f"Its code on {branch.name} fails here, so it is compared with what is built."
        )
        return found


class _Edited(Upstream):
    """Whatever the branch reaches is computed from its code, built or not. So is what is not built at all."""

    def __init__(self, queried: QueriedNode, graph: Graph, edited: Collection[str], says_all: bool) -> None:
        """If both sides read a table, it does not matter how fresh it is, so only `says_all` tells."""
        self._edited = edited
        self._unfollowed: list[str] = []
        super().__init__(queried, graph)
        self.notes = [*self._unfollowed, *(self.notes if says_all else ())]

    def _examine(self, node: Buildable) -> None:
        ancestor = QueriedNode(self._runtime, node)
        is_edited = node.unique_id in self._edited
        is_missing = (
            node.has_table and not is_edited and not ancestor.adapter.find_relation(ancestor.relation)
        )
        if node.is_ephemeral or not (is_edited or is_missing):
            super()._examine(node)
        elif sql := _as_query(ancestor):
            self._queries[node.unique_id] = self._redirected(sql)
            self._changed.add(node.unique_id)
        elif is_edited:
            self._unfollowed.append(f"{node.label} is read as built, so no change through it is seen.")


def _as_query(node: QueriedNode) -> str | None:
    if isinstance(node.node, Seed):
        return _seed_rows(node.scope)
    return node.query().strip() if isinstance(node.node, Model) and node.is_sql else None


def _seed_rows(scope: NodeScope) -> str | None:
    """None if they do not fit one statement."""
    table = read_seed(scope)
    batches = values_batches(scope, table)
    values = next(batches, None)
    if next(batches, None):
        return None
    is_plugins = "adapter" in scope.runtime.adapter.context_names  # which types only agate's tables
    columns = column_definitions(scope, scope.resolve("model"), to_agate(table) if is_plugins else table)
    if values is None:
        return f"select * from ({select_nulls(scope, columns)}) as seed where false"
    names = [f"seed_{position}" for position in range(len(columns))]
    casts = (f"cast({text} as {kind}) as {name}" for text, (name, kind) in zip(names, columns, strict=True))
    return f"select {', '.join(casts)} from (values\n{values}\n) as seed ({', '.join(names)})"
