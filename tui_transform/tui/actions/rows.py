"""Looking into rows: sorting, narrowing, counting values and profiling, all in the warehouse."""

import re
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.quoting import quoted
from tui_transform.engine.core.reports.editing import Completions, Symbol
from tui_transform.engine.core.reports.queries import CUT_MARK, Column, Match, Profile, Sort, Values
from tui_transform.engine.core.text.phrases import first_line
from tui_transform.tui.actions import query_box
from tui_transform.tui.actions.queries import FIRST_ROWS, ask_for_table, rows_of_node, show_answer
from tui_transform.tui.dialogs.pager import Pager
from tui_transform.tui.dialogs.sql_box import SqlBox
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.model.inquiry import RowsWanted
from tui_transform.tui.panes.table import TablePane
from tui_transform.tui.services.recall import Recall
from tui_transform.tui.workbench import Workbench

_IN_JINJA_OR_TEXT = re.compile(r"\{[{%](?:(?![}%]\}).)*\Z|\A[^']*(?:'[^']*'[^']*)*'[^']*\Z", re.DOTALL)
_WORD_SO_FAR = re.compile(r"\w*\Z")


def sort(bench: Workbench) -> None:
    """The warehouse sorts, so that the first rows of a capped preview are the true first rows."""
    table = bench.table()
    up = Sort(table.column)
    down = Sort(table.column, descending=True)
    table.wanted_sort = down if table.wanted_sort == up else None if table.wanted_sort == down else up
    bench.layout.go_to("data")
    ask_for_table(bench, replace(table.query, sort=table.wanted_sort, limit=FIRST_ROWS), table, in_place=True)
    bench.board.say("Sorting… x cancels.", "muted")


def narrow(bench: Workbench) -> None:
    query, title = _rows_meant(bench)
    recall = Recall(bench.monitor.worker.runs.private_folder, "conditions")

    def accept(where: str) -> None:
        def failed(error: TransformError) -> None:
            bench.failed_condition = (query, where, error.message)
            bench.board.say(f"W mends it: {first_line(error.message)}", "error")

        bench.failed_condition = None
        _step(bench, replace(query, where=where), title, failed)

    failure = bench.failed_condition
    text, complaint = failure[1:] if failure and failure[0] == query else (query.where, "")
    bench.dialog = SqlBox(
        f"Rows of {title} where", text, accept, partial(_complete, bench), recall, complaint=complaint
    )


def _complete(bench: Workbench, text: str, caret: int, offer: Callable[[Completions], None]) -> None:
    """The rows know their columns. Jinja and subqueries are completed as part of a whole query."""
    table = _table_at_hand(bench)
    while table and table.query.summary:
        table = table.previous
    before = text[:caret]
    if table and not (_IN_JINJA_OR_TEXT.search(before) or "select" in before.lower()):
        word = _WORD_SO_FAR.findall(before)[0].lower()
        items = _columns_with(word, table.answer.columns, bench.board.catalog.manifest.quote_character)
        offer(Completions(caret - len(word), caret, items))
        return
    start = f"{query_box.rows_of(bench, bench.board.current) or 'select 1 '}where "

    def shifted(found: Completions) -> None:
        offer(replace(found, start=found.start - len(start), end=found.end - len(start)))

    query_box.complete(bench, start + text, len(start) + caret, shifted)


def _columns_with(word: str, columns: list[Column], quote: str) -> list[Symbol]:
    usual = str.upper if all(column.name == column.name.upper() for column in columns) else str.lower
    items = []
    for column in sorted(columns, key=lambda column: not column.name.lower().startswith(word)):
        if word in column.name.lower():
            is_plain = column.name.isidentifier() and column.name == usual(column.name)
            spelling = column.name if is_plain else quoted(column.name, quote)
            items.append(Symbol(column.name, "column", column.type.lower(), spelling=spelling))
    return items


def count_values(bench: Workbench) -> None:
    table = bench.table()
    if isinstance(table.query.summary, Values):
        raise Unavailable("These are its values. Enter shows the rows that have one.")
    if (column := table.column_name) is None:
        raise Unavailable("Move to a column first.")
    if [one.name.lower() for one in table.answer.columns].count(column.lower()) > 1:
        raise Unavailable(f"Several columns are named {column}. Give this one an alias.")
    _step(bench, replace(table.query, summary=Values(column), sort=None), table.inquiry.title)


def profile(bench: Workbench) -> None:
    query, title = _rows_meant(bench)
    _step(bench, replace(query, summary=Profile(), sort=None), title)


def open_row(bench: Workbench, table: TablePane) -> None:
    """From a column of the profile to its values, from a value to its rows, and from a row to all of it."""
    match table.query.summary:
        case Profile():
            count_values(bench)
        case Values(column=column):
            value = table.shown[table.cursor][0]
            if table.answer.cut and value and value.endswith(CUT_MARK):
                raise Unavailable("That value is too long to filter by. W takes a condition.")
            matches = tuple(dict.fromkeys([*table.query.matches, Match(column, value)]))
            _step(bench, replace(table.query, matches=matches, summary=None, sort=None), table.inquiry.title)
        case None:
            bench.dialog = Pager(f"Row {table.cursor + 1}", table.whole_row)


def _table_at_hand(bench: Workbench) -> TablePane | None:
    """The rows in view, unless the cursor has since gone to another node in another pane."""
    table = bench.panes.data
    if not isinstance(table, TablePane):
        return None
    is_of_current = "data" in bench.layout.visible() and table.unique_id == bench.settle_cursor()
    return table if bench.layout.focus == "data" or is_of_current else None


def _rows_meant(bench: Workbench) -> tuple[RowsWanted, str]:
    """And their title. A key does not wait for rows that are on their way, but it is meant for those."""
    if bench.awaited and bench.layout.focus == "data" and bench.background.is_busy("query"):
        return bench.awaited
    table = _table_at_hand(bench)
    return (table.query, table.inquiry.title) if table else rows_of_node(bench)


def _step(
    bench: Workbench, query: RowsWanted, title: str, failed: Callable[[TransformError], None] | None = None
) -> None:
    """Esc comes back to the rows in view."""
    query = replace(query, limit=FIRST_ROWS)
    if table := _table_at_hand(bench):
        bench.layout.go_to("data")
        ask_for_table(bench, query, table, failed=failed)
        bench.board.say("Asking the warehouse… x cancels.", "muted")
    else:
        show_answer(bench, query, title)
