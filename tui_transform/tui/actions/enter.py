"""Enter, which goes one step deeper from wherever the cursor is."""

from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.reports.column_lineage import ColumnFacts
from tui_transform.tui.actions.columns import complete_info
from tui_transform.tui.actions.cursor import jump
from tui_transform.tui.actions.panes import show_info
from tui_transform.tui.actions.project import try_opening
from tui_transform.tui.actions.queries import show_failing_rows
from tui_transform.tui.actions.rows import open_row
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.model.outline import is_folder
from tui_transform.tui.panes.diff import DiffPane
from tui_transform.tui.panes.info import Unknown
from tui_transform.tui.panes.run import has_failing_rows
from tui_transform.tui.panes.table import TablePane
from tui_transform.tui.workbench import Workbench


def open_current(bench: Workbench) -> None:
    match bench.layout.focus:
        case _ if bench.board.loaded is None:
            try_opening(bench)
        case "tree" if is_folder(bench.board.current):
            bench.panes.tree.toggle()
        case "tree" | "lineage":  # on a column's path, its place in the source may still be sought
            bench.after("place", lambda: bench.layout.go_to("source"))
        case "source" | "compiled":
            jump(bench, reference_here(bench))
        case "info":
            _follow_fact(bench)
        case "run":
            _open_result(bench)
        case "data" if isinstance(table := bench.panes.data, TablePane) and table.shown:
            open_row(bench, table)
        case "data" if isinstance(diff := bench.panes.data, DiffPane) and diff.target:
            jump(bench, diff.target, focus="source")
        case _:
            raise Unavailable("There is nothing to open here.")


def reference_here(bench: Workbench) -> str:
    """The node or macro that is called under the source's cursor."""
    source = bench.panes.source
    catalog = bench.board.catalog
    caller = bench.board.current if catalog.resource(bench.board.current) else f".{catalog.project.name}"
    call = source.call()
    text = source.text.expandtabs(4)  # the pane counts columns with tabs expanded
    found = catalog.loaded.reference_at(caller, text, source.cursor + 1, call.start() if call else None)
    if found is None:
        missing = f"{call[0]} is not in the project." if call else None
        raise Unavailable(missing or "This line has no ref, source or macro. l moves to the next one.")
    return found


def _follow_fact(bench: Workbench) -> None:
    match bench.panes.info.target:
        case ColumnFacts(name=column):
            unique_id = bench.node().unique_id
            jump(bench, unique_id, focus="lineage")
            bench.panes.lineage.trace(unique_id, column)
        case Unknown():
            complete_info(bench)
        case Location() as location:
            jump(bench, bench.board.current, location, "source")
        case str(unique_id):
            jump(bench, unique_id)
        case None:
            raise Unavailable("Move to a column, a test, or a config value that a file sets.")


def _open_result(bench: Workbench) -> None:
    pane = bench.panes.run
    if pane.entry is None:
        raise Unavailable("Nothing has run yet.")
    pane.move(0)
    place = pane.problem.location if pane.problem else None
    if pane.result and has_failing_rows(pane.result):
        show_failing_rows(bench, pane.result.unique_id)
    elif place is None and pane.details(pane.width):
        show_info(bench)
    else:
        jump(bench, pane.result.unique_id if pane.result else bench.board.current, place, "source")
