"""Questions for the warehouse. Only a key asks one, and `x` takes it back."""

from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import replace

from tui_transform.engine.core.errors import Problem, TransformError
from tui_transform.engine.core.events import Event, Message
from tui_transform.engine.core.nodes import Buildable, DataTest, Metric, Model, SavedQuery, Source, Templated
from tui_transform.engine.core.reports.queries import (
    TYPED_QUERY_PATH,
    AdHoc,
    Answer,
    CompiledSql,
    CompileNode,
    Diff,
    DiffNode,
    FailingRows,
    GroupBys,
    ListGroupBys,
    PreviewCte,
    PreviewNode,
    Query,
    QueryMetrics,
)
from tui_transform.tui.dialogs.dialog import Dialog
from tui_transform.tui.dialogs.group_by import GroupByPicker
from tui_transform.tui.dialogs.picker import Choice, Picker
from tui_transform.tui.dialogs.waiting import Waiting
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.model.board import Notice
from tui_transform.tui.model.inquiry import Inquiry, RowsWanted
from tui_transform.tui.paint.view import Hint
from tui_transform.tui.panes.diff import DiffPane
from tui_transform.tui.panes.page import Page, empty_state, problem_lines
from tui_transform.tui.panes.table import MOST_ROWS, TablePane
from tui_transform.tui.workbench import Workbench

Failed = Callable[[TransformError], None]

_NOT_BUILT = "Is that not built yet? + then b builds this with its parents, and B builds everything."
_COUNTING = Notice("Counting… x cancels.", "muted")
FIRST_ROWS = 500
_GROWTH = 5


def preview(bench: Workbench) -> None:
    """On an answer that is out of date, it asks that question again, with its filters."""
    data = bench.panes.data
    if bench.layout.focus == "data" and not isinstance(data, Page) and data.inquiry.outdated:
        show_answer(bench, data.inquiry.query, data.inquiry.title)
    elif isinstance(node := bench.node(), Metric):
        _choose_group_by(bench, node.name)
    else:
        show_answer(bench, *rows_of_node(bench))


def _choose_group_by(bench: Workbench, metric: str) -> None:
    def show(group_by: tuple[str, ...]) -> None:
        show_answer(bench, QueryMetrics(metrics=(metric,), group_by=group_by), metric)

    def picker(answer: GroupBys) -> GroupByPicker:
        return GroupByPicker(metric, answer.items, show)

    open_when_answered(bench, Waiting(metric, "Finding its dimensions…"), ListGroupBys((metric,)), picker)


def rows_of_node(bench: Workbench) -> tuple[RowsWanted, str]:
    """The query for the node under the cursor, and its title."""
    node = bench.node()
    if isinstance(node, SavedQuery):
        return QueryMetrics(saved_query=node.name), node.name
    if isinstance(node, Metric):
        raise Unavailable("p first asks what to group the metric by.")
    if not isinstance(node, Buildable | Source) or node.resource_type in ("operation", "function"):
        raise Unavailable(f"{node.label} has no rows to preview.")
    kind = FailingRows if isinstance(node, DataTest) else PreviewNode
    return kind(node.unique_id), bench.board.catalog.label(node.unique_id)


def preview_cte(bench: Workbench) -> None:
    node = bench.node()
    source = bench.panes.source
    own_file = bench.board.catalog.manifest.location(node).path == source.path
    cte = bench.board.catalog.loaded.cte_at(source.text, source.cursor + 1)
    if cte is None or not own_file or not isinstance(node, Templated):
        raise Unavailable("Put the cursor inside a CTE first: 2 goes to the code.")
    show_answer(bench, PreviewCte(node.unique_id, cte=cte), f"{cte} in {node.label}")


def show_failing_rows(bench: Workbench, unique_id: str) -> None:
    show_answer(bench, FailingRows(unique_id), bench.board.catalog.label(unique_id))


def diff(bench: Workbench, against: str | None = None) -> None:
    node = _model(bench)
    title = f"diff of {node.label}" + (f" against {against}" if against else "")
    show_answer(bench, DiffNode(node.unique_id, against=against), title)


def diff_target(bench: Workbench) -> None:
    node = _model(bench)
    project = bench.board.catalog.project
    if not (others := [name for name in project.target_names if name != project.target_name]):
        raise Unavailable("The profile has no other target.")
    bench.dialog = Picker(
        f"Diff {node.label} against", [Choice(name, partial(diff, bench, name)) for name in others]
    )


def _model(bench: Workbench) -> Model:
    if not isinstance(node := bench.node(), Model):
        raise Unavailable("Only a model can be diffed.")
    return node


def compile_node(bench: Workbench) -> None:
    pane = bench.panes.compiled
    if not isinstance(node := bench.node(), Templated):
        raise Unavailable(f"{node.label} has nothing to compile.")

    def show(content: CompiledSql | Problem) -> None:
        if bench.board.current == node.unique_id:
            pane.show(content)

    bench.layout.show("compiled")
    bench.sync.hold("compiled")
    ask(bench, CompileNode(node.unique_id), show, lambda error: show(error.problem()))
    pane.show("Compiling with the warehouse… x cancels.")


def show_answer(bench: Workbench, query: RowsWanted | DiffNode, title: str) -> None:
    """In place of whatever the data pane has."""
    inquiry = _inquiry(bench, query, title)

    def failed(error: TransformError) -> None:
        problem = error.problem()
        hints: list[Hint] = ["edit"]
        if isinstance(query, AdHoc):
            problem = _in_typed_query(problem, query.sql)
            hints = ["query", "back"]
            bench.failed_query = query.sql
        elif inquiry.unique_id and bench.board.names_unbuilt(problem, inquiry.unique_id):
            problem = replace(problem, hint=problem.hint or _NOT_BUILT)
            hints = ["widen", "build", "edit"]
        elif not isinstance(query, DiffNode) and query.where:
            problem = replace(problem, location=None)
            hints = ["where", "preview"]
            bench.failed_condition = (replace(query, where=""), query.where, error.message)
        bench.panes.data = Page(partial(problem_lines, problem), hints, title)
        if problem.location and bench.board.current == inquiry.unique_id:
            bench.board.place = problem.location

    def show_diff(answer: Diff) -> None:
        bench.panes.data = DiffPane(inquiry, answer)

    bench.failed_query = ""
    if isinstance(query, DiffNode):
        ask(bench, query, show_diff, failed)
    else:
        _fetch(bench, inquiry, query, lambda _: None, failed)
    bench.panes.data = Page(partial(empty_state, "Asking the warehouse… x cancels."), ["cancel"], title)
    bench.layout.go_to("data")


def _in_typed_query(problem: Problem, sql: str) -> Problem:
    """It is in no file, so its line is shown in the place of a path."""
    place = problem.location
    if place and place.path != TYPED_QUERY_PATH:
        return problem
    lines = sql.split("\n")
    line = place.line if place else None
    if line is None or line > len(lines):
        return replace(problem, location=None)
    return replace(problem, location=None, excerpt=f"> {line} | {lines[line - 1]}")


def ask_for_table(
    bench: Workbench,
    query: RowsWanted,
    table: TablePane,
    in_place: bool = False,
    failed: Failed | None = None,
) -> None:
    """Rows that follow from `table`, which stays until they come. Unless `in_place`, Esc returns to it."""

    def arrange(new: TablePane) -> None:
        new.previous = table.previous if in_place else table
        if new.answer.columns == table.answer.columns:
            new.take_place_of(table)
        if in_place and new.answer.total is None and not table.inquiry.outdated:
            total = table.answer.total or 0
            new.answer.total = total if total > len(new.answer.rows) else None

    _fetch(bench, _inquiry(bench, query, table.inquiry.title), query, arrange, failed)


def _inquiry(bench: Workbench, query: RowsWanted | DiffNode, title: str) -> Inquiry:
    board = bench.board
    return Inquiry(query, title, board.catalog, board.deferral, len(board.built))


def _fetch(
    bench: Workbench,
    inquiry: Inquiry,
    query: RowsWanted,
    arrange: Callable[[TablePane], None],
    failed: Failed | None,
) -> None:
    def show(table: TablePane) -> None:
        arrange(table)
        table.near_end = partial(_fetch_more, bench, table)
        bench.panes.data = table
        if table.answer.total is None and not inquiry.catalog.project.bills_queries:
            _count(bench, table, lambda _: None)

    ask(bench, query, show, failed, prepare=partial(TablePane, inquiry, query))
    bench.awaited = (query, inquiry.title)


def count_rows(bench: Workbench) -> None:
    table = bench.table()
    if table.inquiry.outdated:
        raise Unavailable("These rows are out of date. p asks again.")
    bench.layout.go_to("data")
    if table.answer.total is None:
        stop(bench)
        _count(bench, table, bench.show_error)
        bench.board.notice = _COUNTING


def _count(bench: Workbench, table: TablePane, failed: Failed) -> None:
    """After the rows are shown, since it may take far longer. If it fails, they stay "the first"."""

    def counted(answer: Any) -> None:
        table.answer.total = answer.total
        if bench.board.notice is _COUNTING:
            bench.board.notice = None

    query = replace(table.query, limit=0, count=True, defer=table.inquiry.deferral)
    count = partial(bench.monitor.worker.query, bench.options, query, bench.background.cancellation("count"))
    bench.background.start("count", count, counted, failed)


def _fetch_more(bench: Workbench, table: TablePane) -> None:
    """From the first row again: without an order, an offset could repeat some rows and miss others."""
    if not table.answer.truncated or bench.background.is_busy("query"):
        return
    if table.query.limit >= MOST_ROWS:
        bench.board.say(f"{MOST_ROWS:,} rows are the most. W narrows them, and Y exports more.", "muted")
        return
    ask_for_table(bench, replace(table.query, limit=min(table.query.limit * _GROWTH, MOST_ROWS)), table, True)
    bench.board.say("Fetching more rows… x cancels.", "muted")


def open_when_answered(
    bench: Workbench, waiting: Waiting, query: Query, make: Callable[[Any], Dialog]
) -> None:
    def answered(answer: Answer) -> None:
        if bench.dialog is waiting:
            waiting.closed = True
            bench.dialog = make(answer)
            waiting.hand_over(bench.dialog)

    waiting.on_cancel = partial(stop, bench)
    bench.dialog = waiting
    ask(bench, query, answered)


def ask(
    bench: Workbench,
    query: Query,
    done: Callable[[Any], None],
    failed: Failed | None = None,
    prepare: Callable[[Any], object] = lambda answer: answer,
) -> None:
    """`done` gets the kind of answer that the query has, or what `prepare` made of it in the background."""

    def answered(prepared: object) -> None:
        bench.board.notice = None
        done(prepared)

    stop(bench)
    send = sending(bench, "query", query)
    bench.background.start("query", lambda: prepare(send()), answered, failed or bench.show_error)


def sending(bench: Workbench, topic: str, query: Query) -> Callable[[], Any]:
    """Work for the background, to be started under this topic."""

    def heard(event: Event) -> None:
        if isinstance(event, Message) and event.level != "debug":
            bench.background.post(lambda: bench.board.say(event.text, "warning"))

    query = replace(query, defer=bench.board.deferral)
    return partial(
        bench.monitor.worker.query, bench.options, query, bench.background.cancellation(topic), heard
    )


def stop(bench: Workbench) -> bool:
    """Whether there was a query to stop. A count of rows is stopped too, but does not stand for a run."""
    background = bench.background
    was_asking = background.cancel("query")
    was_counting = background.cancel("count")
    bench.awaited = None
    background.drop("query")
    background.drop("count")
    if not was_asking:
        return was_counting and not bench.monitor.busy
    data = bench.panes.data
    if type(data) is Page and "cancel" in data.hints():
        bench.panes.data = Page(partial(empty_state, "Cancelled."), ["preview"], data.title)
    elif isinstance(data, TablePane):
        data.wanted_sort = data.sort
    if isinstance(bench.panes.compiled.content, str):
        bench.sync.forget("compiled")
    return True
