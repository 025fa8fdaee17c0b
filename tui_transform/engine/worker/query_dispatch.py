"""Answering a query without writing to the warehouse."""

from tui_transform.engine.compile.compiler import inline_node
from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.errors import Cancelled, TransformError, refusal
from tui_transform.engine.core.events import Emit
from tui_transform.engine.core.nodes import Node
from tui_transform.engine.core.reports import queries
from tui_transform.engine.core.reports.scaffolds import ScaffoldQuery
from tui_transform.engine.core.request import RunRequest, deferring
from tui_transform.engine.explore.failing_rows import failing_rows
from tui_transform.engine.explore.preview import preview_cte, preview_node
from tui_transform.engine.explore.queried_node import QueriedNode
from tui_transform.engine.explore.typed import ad_hoc_rows
from tui_transform.engine.review.diff.compare import diff_node
from tui_transform.engine.run.open_project import OpenProject


def answer(
    open_project: OpenProject, query: queries.Query, cancellation: Cancellation, emit: Emit
) -> queries.Answer:
    """On the calling thread, with secrets masked. A failure is located at its source line."""
    secrets = open_project.secrets
    if isinstance(query, queries.FindStale):
        with secrets.masking_errors():
            building = deferring(RunRequest(command=Command.BUILD), query.defer)
            stale = open_project.stale(True, None, building, cancellation, emit)
            return queries.StaleNodes({id: secrets.mask_struct(found) for id, found in stale.items()})
    if isinstance(query, queries.ReviewBranch | queries.DiffBranch):
        from tui_transform.engine.review.branch.review import answer_about_branch

        with secrets.masking_errors():
            return secrets.mask_struct(answer_about_branch(open_project, query, cancellation, emit))
    # Packages test `flags.WHICH`, and compile to placeholders unless it names a command that builds.
    request = RunRequest(command=Command.COMPILE if isinstance(query, queries.CompileNode) else Command.BUILD)
    request = deferring(request, query.defer)
    with secrets.masking_errors(), open_project.session(request, cancellation, emit) as runtime:
        if isinstance(query, ScaffoldQuery):
            from tui_transform.engine.scaffold.planning import answer_scaffold

            return secrets.mask_struct(answer_scaffold(open_project, runtime, query))
        if isinstance(query, queries.QueryMetrics | queries.ListGroupBys):
            from tui_transform.engine.explore.metrics.querying import answer_about_metrics

            return secrets.mask_struct(answer_about_metrics(runtime, open_project.graph, query))
        if isinstance(query, queries.AdHoc):
            queried = QueriedNode(runtime, inline_node(runtime, query.sql))
        else:
            queried = QueriedNode(runtime, _node(open_project, query.unique_id))
        try:
            return secrets.mask_struct(_answer(open_project, queried, query))
        except TransformError as error:
            if not isinstance(error, Cancelled):
                queried.locate(error)
            raise


def _answer(
    open_project: OpenProject, queried: QueriedNode, query: queries.NodeQuery | queries.AdHoc
) -> queries.Answer:
    match query:
        case queries.AdHoc():
            return ad_hoc_rows(queried, query)
        case queries.PreviewNode():
            return preview_node(queried, query)
        case queries.PreviewCte():
            return preview_cte(queried, query)
        case queries.FailingRows():
            return failing_rows(queried, query)
        case queries.CompileNode():
            compiled = queried.compile()
            return queries.CompiledSql(compiled.sql, compiled.source_lines())
        case queries.DiffNode():
            return diff_node(open_project, queried, query)


def _node(open_project: OpenProject, unique_id: str) -> Node:
    """A node that did not parse is answered with the reason."""
    for problem in open_project.manifest.problems:
        if problem.unique_id == unique_id:
            raise problem.as_error()
    if unique_id not in open_project.manifest.nodes:
        raise refusal(f"{unique_id} is no longer in the project.")
    return open_project.manifest.nodes[unique_id]
