"""The rows that a model's code gives on this branch, against those that it gave at the base."""

from collections.abc import Collection
from contextlib import ExitStack

from tui_transform.engine.builtins.macros.columns import select_nulls
from tui_transform.engine.builtins.materializations.seed.loading import (
    column_definitions,
    read_seed,
    values_batches,
)
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.errors import Cancelled, TransformError
from tui_transform.engine.core.events import Emit
from tui_transform.engine.core.graph.dag import Graph
from tui_transform.engine.core.nodes import Buildable, Model, Node, Seed
from tui_transform.engine.core.reports.queries import Diff, DiffBranch
from tui_transform.engine.core.request import RunRequest, deferring
from tui_transform.engine.core.text.phrases import first_line
from tui_transform.engine.explore.cells import columns_of
from tui_transform.engine.explore.queried_node import QueriedNode
from tui_transform.engine.review.branch.comparison import BranchComparison
from tui_transform.engine.review.diff.compare import RowComparison, rows_in
from tui_transform.engine.review.diff.keys import candidate_keys
from tui_transform.engine.review.diff.other_target import built_in_target
from tui_transform.engine.review.diff.upstream import Upstream


def why_not_compared(node: Node) -> str | None:
    if not isinstance(node, Model):
        return f"it is a {node.resource_type}"
    if node.is_ephemeral:
        return "it is ephemeral"
    return None if node.language == "sql" else "it is a Python model, which cannot run without writing"


def diff_branch(branch: BranchComparison, query: DiffBranch, cancellation: Cancellation, emit: Emit) -> Diff:
    """Both sides are computed from the same inputs, so neither new data nor a build of the branch shows."""
    request = deferring(RunRequest(command=Command.BUILD), query.defer)
    model = branch.now.manifest.nodes.get(query.unique_id)
    if model is None or (reason := why_not_compared(model)):
        raise TransformError(f"It cannot be compared: {reason if model else 'it is deleted'}.")
    assert isinstance(model, Model)
    edited = {*branch.distances, *branch.deleted}
    notes = []
    name, before = branch.name, None
    old = branch.old.get(model.unique_id)
    reads_built = False
    if branch.base and old and not query.against:
        try:
            with branch.base.session(request, cancellation, emit) as runtime:
                was = QueriedNode(runtime, old)
                before = _Edited(was, branch.base.graph, edited).applied_to(was.query())
                columns_of(was.adapter, before)
        except Cancelled:
            raise
        except TransformError as error:
            notes.append(f"Its code on {name} fails here: {first_line(error.message)}")
            reads_built = True
    with branch.now.session(request, cancellation, emit) as runtime, ExitStack() as reached:
        queried = QueriedNode(runtime, model)
        try:
            sql = queried.query()
            upstream = _Edited(queried, branch.now.graph, edited, says_all=bool(query.against))
            if query.against or reads_built:
                there = query.against and built_in_target(branch.now, model.unique_id, query.against)
                relation = reached.enter_context(there) if there else queried.relation
                name, before = relation.render(), rows_in(queried, relation)
            comparison = RowComparison(queried, name, before, upstream.applied_to(sql))
            key = comparison.first_usable(candidate_keys(branch.now.graph, model, runtime.adapter.syntax))
            diff = comparison.run(key, query.samples, whole=False)
        except TransformError as error:
            if not isinstance(error, Cancelled):
                queried.locate(error)
            raise
    diff.notes += [*notes, *upstream.notes]
    if model.materialized == "incremental":
        diff.notes.append("This model is incremental: the diff shows what a full refresh would do.")
    return diff


class _Edited(Upstream):
    """Whatever the branch reaches is computed from its code, built or not. So is what is not built at all."""

    def __init__(
        self, queried: QueriedNode, graph: Graph, edited: Collection[str], says_all: bool = False
    ) -> None:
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
    columns = column_definitions(scope, scope.resolve("model"), table)
    batches = values_batches(scope, table)
    if (values := next(batches, None)) is None:
        return f"select * from ({select_nulls(scope, columns)}) as seed where false"
    if next(batches, None):
        return None
    names = [f"seed_{position}" for position in range(len(columns))]
    casts = (f"cast({text} as {kind}) as {name}" for text, (name, kind) in zip(names, columns, strict=True))
    return f"select {', '.join(casts)} from (values\n{values}\n) as seed ({', '.join(names)})"
