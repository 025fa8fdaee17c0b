"""Answering a query without writing to the warehouse."""

from tui_transform.engine.compile.compiler import inline_node
from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.events import Emit
from tui_transform.engine.core.reports import queries
from tui_transform.engine.core.reports.scaffolds import ScaffoldQuery
from tui_transform.engine.core.request import RunRequest, deferring
from tui_transform.engine.explore.failing_rows import failing_rows
from tui_transform.engine.explore.preview import ad_hoc_rows, preview_cte, preview_node
from tui_transform.engine.explore.queried_node import QueriedNode, parsed_node
from tui_transform.engine.review.diff.compare import diff_node
from tui_transform.engine.run.open_project import OpenProject


def answer(
    open_project: OpenProject, query: queries.Query, cancellation: Cancellation, emit: Emit
) -> queries.Answer:
    """On the calling thread, with secrets masked. A failure is located at its source line."""
    with open_project.secrets.masking_errors():
        return open_project.secrets.mask_struct(_answer(open_project, query, cancellation, emit))


def _answer(
    open_project: OpenProject, query: queries.Query, cancellation: Cancellation, emit: Emit
) -> queries.Answer:
    # Packages test `flags.WHICH`, and compile to placeholders unless it names a command that builds.
    request = RunRequest(command=Command.COMPILE if isinstance(query, queries.CompileNode) else Command.BUILD)
    request = deferring(request, query.defer)
    if isinstance(query, queries.FindStale):
        return queries.StaleNodes(open_project.stale(True, None, request, cancellation, emit))
    if isinstance(query, queries.ReviewBranch | queries.DiffBranch):
        from tui_transform.engine.review.branch.review import answer_about_branch

        return answer_about_branch(open_project, query, cancellation, emit)
    with open_project.session(request, cancellation, emit) as runtime:
        if isinstance(query, ScaffoldQuery):
            from tui_transform.engine.scaffold.planning import answer_scaffold

            return answer_scaffold(open_project, runtime, query)
        if isinstance(query, queries.QueryMetrics | queries.ListGroupBys):
            from tui_transform.engine.explore.metrics.querying import answer_about_metrics

            return answer_about_metrics(runtime, open_project.graph, query)
        if isinstance(query, queries.AdHoc):
            queried = QueriedNode(runtime, inline_node(runtime, query.sql))
        else:
            queried = QueriedNode(runtime, parsed_node(open_project.manifest, query.unique_id))
        with queried.locating():
            return _about_node(open_project, queried, query)


def _about_node(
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
