"""The key table. Help, the footer and the palette are all made from it."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.workspace.jobs import Jobs
from tui_transform.tui.actions import (
    adding,
    application,
    browsing,
    command_line,
    cursor,
    deferring,
    editor,
    enter,
    export,
    finding,
    panes,
    project,
    queries,
    query_box,
    renaming,
    retry,
    review,
    rows,
    runs,
    selection,
    staleness,
)
from tui_transform.tui.dialogs.command_palette import CommandPalette
from tui_transform.tui.dialogs.help import help_page
from tui_transform.tui.dialogs.picker import Choice
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.paint.view import FAR, Hint
from tui_transform.tui.workbench import Workbench

Action = Callable[[Workbench], None]

_KEY_NAMES = {"up": "↑", "down": "↓", "left": "←", "right": "→"}
_KEY_NAMES |= {"escape": "Esc", "pageup": "PgUp", "pagedown": "PgDn"}
_PALETTE_ORDER = ("Execute", "Inspect", "Fix", "Select", "Data", "Lineage", "Everywhere", "Panes")


class Key(NamedTuple):
    keys: str  # characters or Textual's names for keys, with spaces between; none for a palette-only command
    action: Action
    help: str
    hint: Hint | None = None
    needs: Literal["nothing", "project", "saves"] = "project"  # with "saves", it waits until they are read

    @property
    def shown(self) -> list[str]:
        keys = self.keys.split()
        return [_KEY_NAMES.get(key, key.title().replace("+", "-")) if key[1:] else key for key in keys]


def press(bench: Workbench, name: str) -> None:
    still_opening = bench.waiting_for and bench.board.loaded is None
    if still_opening and name in ("ctrl+c", "q") and not bench.typed_ahead:
        bench.terminal.exit()
        return
    if bench.waiting_for and name == "ctrl+c":
        bench.waiting_for = None
        bench.typed_ahead.clear()
    bench.enqueue(lambda: _dispatch(bench, name))


def _dispatch(bench: Workbench, name: str) -> None:
    bench.board.notice = None
    if bench.dialog and name in ("escape", "ctrl+c"):
        bench.dialog.cancel()
    elif bench.dialog:
        bench.dialog.press(name)
    elif name in BY_NAME:
        _invoke(bench, BY_NAME[name])
    else:
        raise Unavailable("That key does nothing. ? shows the keys.")


def _invoke(bench: Workbench, key: Key) -> None:
    if key.needs != "nothing" and bench.board.loaded is None:
        raise Unavailable("No project is open.")
    if key.needs == "saves":
        bench.after("load", partial(key.action, bench))
    else:
        key.action(bench)


def _show_help(bench: Workbench) -> None:
    groups = {name: [(" ".join(key.shown), key.help) for key in keys] for name, keys in GROUPS.items()}
    bench.dialog = help_page(groups | {"In the palette": [(":", key.help) for key in PALETTE_ONLY]})


def _open_palette(bench: Workbench) -> None:
    keys = [*(key for group in _PALETTE_ORDER for key in GROUPS[group]), *PALETTE_ONLY, *_jobs(bench)]
    keys.sort(key=lambda key: bool(key.keys))  # those that only the palette has come first
    actions = [
        Choice(key.help, partial(_invoke, bench, key), mark=[(" ".join(key.shown), "key")] * bool(key.keys))
        for key in keys
    ]

    def run(line: str) -> None:
        bench.after("load", partial(command_line.run_line, bench, line))

    bench.dialog = CommandPalette(actions, bench.command_line.summaries if bench.board.loaded else {}, run)


def _jobs(bench: Workbench) -> list[Key]:
    try:
        jobs = Jobs(bench.options).all() if bench.board.loaded else ()
    except TransformError as error:
        return [Key("", partial(Workbench.show_error, error=error), "Jobs: the file has an error")]
    return [Key("", partial(runs.start_job, job=j), f"Run the job {j.name}", needs="saves") for j in jobs]


def _run(command: Command, full_refresh: bool = False) -> Action:
    return partial(runs.run_selection, command=command, full_refresh=full_refresh)


GROUPS: dict[str, list[Key]] = {
    "Everywhere": [
        Key("?", _show_help, "Show the keys", "help", needs="nothing"),
        Key(":", _open_palette, "Run an action or a command line", needs="nothing"),
        Key("f", finding.find, "Find a name, a column, text or usages"),
        Key("T", project.choose_target, "Switch the target"),
        Key("/", cursor.search, "Filter or search this pane", "search"),
        Key("escape", application.back_out, "Back out: filter, zoom, pane, selection", "back", "nothing"),
        Key("q", application.close, "Close the zoomed pane, or quit", "quit", needs="nothing"),
    ],
    "Panes": [
        Key("1", lambda bench: bench.layout.go_to("tree"), "Go to the project tree"),
        Key("2", lambda bench: bench.layout.go_to("source"), "Go to the code"),
        Key("3", lambda bench: bench.layout.go_to("lineage"), "Go to the lineage"),
        Key("4", lambda bench: bench.layout.go_to("run"), "Go to the run"),
        Key("5", lambda bench: bench.layout.go_to("data"), "Go to the data"),
        Key("tab", partial(panes.step_pane, step=1), "Next pane"),
        Key("shift+tab", partial(panes.step_pane, step=-1), "Previous pane"),
        Key("]", partial(panes.step_tab, step=1), "Next tab", "tab"),
        Key("[", partial(panes.step_tab, step=-1), "Previous tab"),
        Key("z", panes.zoom, "Zoom this pane", "zoom"),
        Key("}", partial(panes.resize, step=1), "Make this pane larger"),
        Key("{", partial(panes.resize, step=-1), "Make this pane smaller"),
    ],
    "Move": [
        Key("j down", lambda bench: bench.focused.move(1), "Down", needs="nothing"),
        Key("k up", lambda bench: bench.focused.move(-1), "Up", needs="nothing"),
        Key("h left", partial(cursor.move_sideways, step=-1), "Left: fold, parent, previous ref", "parent"),
        Key("l right", partial(cursor.move_sideways, step=1), "Right: unfold, child, next ref", "child"),
        Key("pagedown ctrl+d", partial(cursor.turn_page, step=1), "Page down"),
        Key("pageup ctrl+u", partial(cursor.turn_page, step=-1), "Page up"),
        Key("g home", lambda bench: bench.focused.move(-FAR), "To the top"),
        Key("G end", lambda bench: bench.focused.move(FAR), "To the bottom"),
        Key("enter", enter.open_current, "Open or follow what the cursor is on", "open", needs="nothing"),
        Key("backspace", cursor.go_back, "Return from a jump"),
    ],
    "Select": [
        Key("+", selection.widen, "Widen the selection: m, +m, m+, +m+", "widen"),
        Key("s", selection.type_selector, "Type a selector", "select"),
        Key("space", selection.mark, "Mark or unmark", "mark"),
        Key("m", selection.select_changed, "Select changes from main, and children", needs="saves"),
    ],
    "Execute": [
        Key("b", _run(Command.BUILD), "Build the selection", "build", needs="saves"),
        Key("B", runs.build_everything, "Build the whole project", needs="saves"),
        Key("u", runs.update_selection, "Bring the selection up to date", "update", needs="saves"),
        Key("U", runs.update_everything, "Bring the whole project up to date", needs="saves"),
        Key("r", _run(Command.RUN), "Run the selected models", needs="saves"),
        Key("t", _run(Command.TEST), "Test the selection", needs="saves"),
        Key("R", retry.retry, "Retry what failed or did not run", "retry", needs="saves"),
        Key(".", runs.repeat, "Repeat the last command", needs="saves"),
        Key(
            "F",
            _run(Command.BUILD, full_refresh=True),
            "Build the selection with a full refresh",
            needs="saves",
        ),
        Key("w", runs.toggle_build_on_save, "Rebuild on save, on or off"),
        Key("x ctrl+c", runs.cancel, "Cancel the query or the run", "cancel", needs="nothing"),
    ],
    "Inspect": [
        Key("p", queries.preview, "Preview the rows", "preview", needs="saves"),
        Key("P", queries.preview_cte, "Preview the CTE under the cursor", "CTE", needs="saves"),
        Key("c", panes.show_sql, "Show the compiled SQL, then the SQL sent", "SQL"),
        Key("C", queries.compile_node, "Compile, letting macros query the warehouse", needs="saves"),
        Key("d", queries.diff, "Diff the code's rows against those built", needs="saves"),
        Key("D", queries.diff_target, "Diff against another target", needs="saves"),
        Key("M", review.review_branch, "Review this branch against main", needs="saves"),
        Key("i", panes.show_info, "Show docs, columns and config, or a failure", "info"),
        Key("A", runs.find_stale, "Ask the warehouse what is stale", needs="saves"),
        Key("H", application.show_history, "Show the history of runs"),
    ],
    "Fix": [
        Key("n", partial(cursor.step_to_next, step=1), "Next failure, problem or match", "failure"),
        Key("N", partial(cursor.step_to_next, step=-1), "Previous failure, problem or match"),
        Key("e", editor.edit_code, "Edit the SQL, at this line", "edit", needs="nothing"),
        Key("E", editor.edit_properties, "Edit the YAML", "YAML"),
        Key("a", adding.open_menu, "Add a model, source, YAML or test", "add", needs="saves"),
    ],
    "Lineage": [
        Key(">", partial(panes.change_depth, step=1), "Draw one step further", "deeper"),
        Key("<", partial(panes.change_depth, step=-1), "Draw one step less"),
    ],
    "Data": [
        Key("S", query_box.open_box, "Type a query, with refs and macros", "query", needs="saves"),
        Key("W", rows.narrow, "Filter the rows in the warehouse", "where", needs="saves"),
        Key("v", rows.count_values, "Count the values of this column", "values", needs="saves"),
        Key("V", rows.profile, "Profile every column", "profile", needs="saves"),
        Key("#", queries.count_rows, "Count all the rows", needs="saves"),
        Key("o", rows.sort, "Sort by this column: up, down, off", "sort", needs="saves"),
        Key("y", export.copy, "Copy the cell, the SQL or the name", "copy"),
        Key("Y", export.export_csv, "Export the rows as CSV", "export"),
    ],
}
PALETTE_ONLY = [
    Key("", _run(Command.SEED), "Load the selected seeds", needs="saves"),
    Key("", _run(Command.SNAPSHOT), "Run the selected snapshots", needs="saves"),
    Key("", runs.check_freshness, "Check the freshness of the sources", needs="saves"),
    Key("", deferring.choose_deferral, "Defer to another target or a saved state"),
    Key("", browsing.browse, "Browse the warehouse"),
    Key("", partial(finding.find, tab="Columns"), "Find a column"),
    Key("", partial(finding.find, tab="Text"), "Find text in the project's files"),
    Key("", partial(finding.find, tab="Usages"), "Find the usages of this", needs="saves"),
    Key("", renaming.rename_model, "Rename this model", needs="saves"),
    Key("", renaming.rename_column, "Rename a column", needs="saves"),
    Key("", staleness.select_stale, "Select what is stale"),
    Key("", export.copy_rows, "Copy all the rows"),
    Key("", project.reload, "Read the project again", needs="nothing"),
    Key("", application.choose_theme, "Choose a theme", needs="nothing"),
]

KEYS = [key for group in GROUPS.values() for key in group]
BY_NAME = {name: key for key in KEYS for name in key.keys.split()}
HINTED_KEYS: dict[Hint, str] = {key.hint: key.shown[0] for key in KEYS if key.hint}
