"""The key map. Help, the footer, the palette and the manual's table are all made from it."""

from typing import NamedTuple


class Key(NamedTuple):
    keys: tuple[str, ...]  # a character, or Textual's name for the key; none for a palette-only command
    action: str  # a method of the workbench, by its path
    help: str
    hint: str = ""  # its name in the footer

    @property
    def shown(self) -> list[str]:
        return [_KEY_NAMES.get(key, key) for key in self.keys]


_KEY_NAMES = {
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "enter": "Enter",
    "escape": "Esc",
    "backspace": "Backspace",
    "tab": "Tab",
    "shift+tab": "Shift-Tab",
    "space": "Space",
    "home": "Home",
    "end": "End",
    "pageup": "PgUp",
    "pagedown": "PgDn",
    "ctrl+c": "Ctrl-C",
    "ctrl+d": "Ctrl-D",
    "ctrl+u": "Ctrl-U",
}

GROUPS: dict[str, list[Key]] = {
    "Everywhere": [
        Key(("?",), "general.help", "Show the keys", "help"),
        Key((":",), "general.palette", "Open the command palette", "commands"),
        Key(("f",), "moving.find", "Find a node or macro by name", "find"),
        Key(("/",), "moving.search", "Filter or search this pane", "search"),
        Key(("escape",), "general.back_out", "Back out: filter, depth, zoom, pane, selection", "back"),
        Key(("q",), "general.quit", "Close the zoomed pane, or quit", "quit"),
    ],
    "Panes": [
        Key(("1",), "focusing.project", "Go to the project tree"),
        Key(("2",), "focusing.code", "Go to the code"),
        Key(("3",), "focusing.lineage", "Go to the lineage"),
        Key(("4",), "focusing.run", "Go to the run"),
        Key(("5",), "focusing.data", "Go to the data"),
        Key(("tab",), "focusing.next", "Next pane"),
        Key(("shift+tab",), "focusing.previous", "Previous pane"),
        Key(("]",), "focusing.next_tab", "Next tab", "tab"),
        Key(("[",), "focusing.previous_tab", "Previous tab"),
        Key(("z",), "focusing.zoom", "Zoom this pane", "zoom"),
    ],
    "Move": [
        Key(("j", "down"), "moving.down", "Down"),
        Key(("k", "up"), "moving.up", "Up"),
        Key(("h", "left"), "moving.left", "Left: fold, parent, previous ref", "parent"),
        Key(("l", "right"), "moving.right", "Right: unfold, child, next ref", "child"),
        Key(("pagedown", "ctrl+d"), "moving.page_down", "Page down"),
        Key(("pageup", "ctrl+u"), "moving.page_up", "Page up"),
        Key(("g", "home"), "moving.first", "To the top"),
        Key(("G", "end"), "moving.last", "To the bottom"),
        Key(("enter",), "opening.open", "Open or follow what is under the cursor", "open"),
        Key(("backspace",), "moving.go_back", "Return from a jump", "return"),
    ],
    "Select": [
        Key(("+",), "selecting.widen", "Widen the selection: m, +m, m+, +m+", "widen"),
        Key(("s",), "selecting.type_selector", "Type a selector", "select"),
        Key(("space",), "selecting.mark", "Mark or unmark", "mark"),
        Key(("m",), "selecting.changed", "Select what changed from main, and its children"),
    ],
    "Execute": [
        Key(("b",), "running.build", "Build the selection", "build"),
        Key(("B",), "running.build_everything", "Build the whole project", "build all"),
        Key(("r",), "running.run", "Run the selected models"),
        Key(("t",), "running.test", "Test the selection"),
        Key(("R",), "retrying.retry", "Retry what failed or did not run", "retry"),
        Key((".",), "running.repeat", "Repeat the last command"),
        Key(("F",), "running.full_refresh", "Build the selection with a full refresh"),
        Key(("w",), "rebuilding.toggle", "Rebuild on save, on or off"),
        Key(("x", "ctrl+c"), "running.cancel", "Cancel the query or the run", "cancel"),
    ],
    "Inspect": [
        Key(("p",), "querying.preview", "Preview the rows", "preview"),
        Key(("P",), "querying.preview_cte", "Preview the CTE under the cursor", "CTE"),
        Key(("c",), "inspecting.compiled", "Show the compiled SQL, then the SQL sent", "SQL"),
        Key(("C",), "querying.compile", "Compile, letting macros query the warehouse"),
        Key(("d",), "querying.diff", "Diff the code's rows against those built"),
        Key(("D",), "querying.diff_target", "Diff against another target"),
        Key(("i",), "inspecting.info", "Show docs, columns and config, or a failure", "info"),
        Key(("H",), "general.history", "Show the history of runs"),
    ],
    "Fix": [
        Key(("n",), "opening.next_failure", "Next failure", "failure"),
        Key(("N",), "opening.previous_failure", "Previous failure"),
        Key(("e",), "editing.edit_code", "Edit the SQL, at this line", "edit"),
        Key(("E",), "editing.edit_properties", "Edit the YAML", "YAML"),
        Key(("a",), "adding.add_model", "Add a model", "add a model"),
    ],
    "Lineage": [
        Key((">",), "inspecting.deeper", "Draw one step further", "deeper"),
        Key(("<",), "inspecting.shallower", "Draw one step less"),
    ],
    "Data": [
        Key(("o",), "querying.sort", "Sort by this column: up, down, off", "sort"),
        Key(("y",), "copying.copy", "Copy the cell, the SQL or the name", "copy"),
        Key(("Y",), "exporting.export", "Export the rows as CSV", "export"),
    ],
    "Target": [
        Key(("T",), "general.switch_target", "Switch the target", "target"),
    ],
}
PALETTE_ONLY = [
    Key((), "running.seed", "Load the selected seeds"),
    Key((), "running.snapshot", "Run the selected snapshots"),
    Key((), "running.freshness", "Check the freshness of the sources"),
    Key((), "copying.copy_rows", "Copy all the rows"),
    Key((), "general.reload", "Read the project again"),
    Key((), "general.choose_theme", "Choose a theme"),
]

KEYS = [key for group in GROUPS.values() for key in group]
BY_KEY = {name: key for key in KEYS for name in key.keys}
BY_ACTION = {key.action: key for key in KEYS}
