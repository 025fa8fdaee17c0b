"""Taking text and rows out of the screen: to the clipboard, or to a CSV file."""

import os
import re
from functools import partial
from itertools import count as count_up
from pathlib import Path

from msgspec.structs import replace

from tui_transform.engine.core.reports.queries import CUT_MARK, MAX_ROWS, Cell, CompiledSql, Rows
from tui_transform.engine.core.text.phrases import count
from tui_transform.tui.actions.queries import ask
from tui_transform.tui.dialogs.prompt import Prompt
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.paint.lines import text_of
from tui_transform.tui.paint.view import TextView
from tui_transform.tui.panes.table import TablePane
from tui_transform.tui.services import clipboard
from tui_transform.tui.services.spreadsheet import copy_text, write_csv
from tui_transform.tui.workbench import Workbench

_LONGEST_NAME = 60


def copy(bench: Workbench) -> None:
    _copy(bench, *_text_at_hand(bench))


def _text_at_hand(bench: Workbench) -> tuple[str, str]:
    panes = bench.panes
    view = bench.focused
    if isinstance(view, TablePane) and view.shown:
        cell = view.shown[view.cursor][view.column]
        _require_whole(view, [[cell]])
        return "the cell", copy_text([view.answer.columns[view.column]], [[cell]])
    if isinstance(view, TextView):
        return "the text", "\n".join(map(text_of, view.page()))
    if view is panes.compiled and isinstance(panes.compiled.content, CompiledSql):
        return "the compiled SQL", panes.compiled.content.sql
    if view is panes.sent:
        return "the SQL sent", panes.sent.sql
    if view is panes.source:
        return "the source", panes.source.text
    if view is panes.run and panes.run.problem:
        return "the error", str(panes.run.problem)
    return "the name", bench.board.catalog.label(bench.settle_cursor())


def copy_rows(bench: Workbench) -> None:
    table = bench.table()
    _require_whole(table, table.shown)
    _copy(bench, count(len(table.shown), "row"), copy_text(table.answer.columns, table.shown, header=True))


def _require_whole(table: TablePane, rows: list[list[Cell]]) -> None:
    if table.answer.cut and any(cell and cell.endswith(CUT_MARK) for row in rows for cell in row):
        raise Unavailable(
            "Nothing was copied: the preview holds only the start of a value. Y exports it whole."
        )


def _copy(bench: Workbench, what: str, text: str) -> None:
    if not text:
        raise Unavailable(f"Nothing was copied: {what} is empty.")
    bench.board.say(f"Copied {what} {clipboard.copy(text, bench.terminal.copy_to_clipboard)}.")


def export_csv(bench: Workbench) -> None:
    table = bench.table()
    advice = f"All the rows, up to {MAX_ROWS:,}. The path starts at the project."
    name = _free_name(bench, "_".join(re.findall(r"\w+", table.title))[:_LONGEST_NAME])
    bench.dialog = Prompt("Export as CSV", advice, name, partial(_fetch, bench, table))


def _free_name(bench: Workbench, stem: str) -> str:
    """In the target folder, which git is usually told to ignore."""
    project = bench.board.catalog.project
    folder = Path(project.target_path.name if project.target_path.parent == project.root else "")
    names = (folder / (f"{stem}_{n}.csv" if n > 1 else f"{stem}.csv") for n in count_up(1))
    return str(next(name for name in names if not (project.root / name).exists()))


def _fetch(bench: Workbench, table: TablePane, name: str) -> None:
    path = bench.board.catalog.project.root / os.path.expanduser(name)
    if os.path.lexists(path):
        raise Unavailable("That exists already, and is not overwritten." if name else "Give it a name.")
    write = partial(_write, bench, path, name)
    if table.answer.truncated or table.answer.cut:
        ask(bench, replace(table.query, limit=MAX_ROWS, whole=True), write)
        bench.board.say("Fetching all the rows… x cancels.", "muted")
    else:
        write(table.answer)


def _write(bench: Workbench, path: Path, name: str, rows: Rows) -> None:
    news = f"Wrote {count(len(rows.rows), 'row')} to {name}."

    def written(_: None) -> None:
        if rows.truncated:
            bench.board.say(f"{news} That is the limit: there are more.", "warning")
        else:
            bench.board.say(news)

    bench.background.start(f"export {path}", lambda: write_csv(path, rows), written, bench.show_error)
