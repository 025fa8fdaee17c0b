"""Backing out, quitting, the history and the theme."""

from functools import partial

from tui_transform.tui.actions import cursor, queries, runs
from tui_transform.tui.dialogs.picker import Choice, Picker
from tui_transform.tui.dialogs.question import Question, Reply
from tui_transform.tui.model.selection import Selection
from tui_transform.tui.panes.table import TablePane
from tui_transform.tui.services.preferences import save_theme
from tui_transform.tui.workbench import Workbench


def back_out(bench: Workbench) -> None:
    layout = bench.layout
    lineage = bench.panes.lineage
    if bench.focused.needle:
        bench.focused.search("")
    elif layout.focus == "lineage" and lineage.traced:
        lineage.traced = None
        cursor.go_back(bench)
    elif layout.focus == "lineage" and lineage.depth:
        lineage.depth = None
    elif layout.focus == "data" and isinstance(data := bench.panes.data, TablePane) and data.previous:
        queries.stop(bench)
        bench.panes.data = data.previous
    elif layout.zoomed:
        layout.zoomed = False
    elif layout.focus == "data":
        queries.stop(bench)
        layout.go_to(layout.came_from)
    elif layout.focus != "tree":
        layout.go_to("tree")
    elif bench.board.selection != Selection():
        bench.board.selection = Selection()
    else:
        layout.show("source")


def close(bench: Workbench) -> None:
    def cancel_and_quit() -> None:
        if bench.monitor.busy:
            runs.cancel_run(bench)
        bench.terminal.exit()

    if bench.layout.zoomed:
        bench.layout.zoomed = False
    elif bench.background.is_busy("start"):
        bench.after("start", partial(close, bench))
    elif bench.monitor.busy:
        text = "A run is going. Left alone, it carries on, and opening the screen again shows it."
        leave = Reply("l", "leave it running", bench.terminal.exit)
        bench.dialog = Question("Quit", text, leave, Reply("c", "cancel it", cancel_and_quit))
    else:
        bench.terminal.exit()


def show_history(bench: Workbench) -> None:
    from tui_transform.tui.history.dialog import HistoryDialog

    catalog = bench.board.catalog
    node = bench.board.current if bench.board.current in catalog.nodes else None
    bench.dialog = HistoryDialog(catalog, node, partial(cursor.jump, bench, focus="tree"))


def choose_theme(bench: Workbench) -> None:
    terminal = bench.terminal

    def choose(name: str) -> None:
        terminal.use_theme(name)
        save_theme(name)

    choices = [Choice(name, partial(choose, name)) for name in sorted(terminal.available_themes)]
    bench.dialog = picker = Picker("Theme", choices, start=terminal.theme)
    picker.browse = terminal.use_theme
    picker.on_cancel = partial(terminal.use_theme, terminal.theme)
