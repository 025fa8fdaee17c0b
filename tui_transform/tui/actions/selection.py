"""Choosing what the next command works on."""

from tui_transform.engine.core.reports.changes import BranchChanges
from tui_transform.tui.dialogs.selector_box import SelectorBox
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.model.selection import Selection, members
from tui_transform.tui.workbench import Workbench


def widen(bench: Workbench) -> None:
    board = bench.board
    if board.selection.typed:
        board.select_typed(_widened_text(board.selection.typed))
    else:
        board.selection = board.selection.widened()


def _widened_text(text: str) -> str:
    """A typed selector is widened in its own words, if it is a single plain criterion."""
    core = text.removeprefix("+").removesuffix("+")
    if not core or any(sign in core for sign in " ,+@"):
        raise Unavailable("Put the + into the selector itself: s edits it.")
    reach = "+" * text.startswith("+") + "{}" + "+" * text.endswith("+")
    return Selection(reach=reach).widened().reach.format(core)


def type_selector(bench: Workbench) -> None:
    bench.dialog = SelectorBox(bench.board)


def mark(bench: Workbench) -> None:
    board = bench.board
    ids = board.catalog.nodes.keys() & members(board.catalog, board.tree_cursor)
    if not ids:
        raise Unavailable("Only nodes of the DAG can be marked.")
    marks = board.selection.marks
    marks = marks - ids if ids <= marks else marks | ids
    board.selection = Selection(marks=marks, reach=board.selection.reach)


def select_changed(bench: Workbench) -> None:
    def found(changes: BranchChanges | None) -> None:
        if changes is None:
            raise Unavailable("The project is not in git.")
        base = changes.main or "the last commit"
        if not changes.nodes:
            raise Unavailable(f"Nothing differs from {base}.")
        bench.board.selection = Selection(marks=changes.nodes, reach="{}+", name="changed")
        if changes.failure:
            bench.board.say(
                f"Every node is marked, since {base} cannot be read: {changes.failure}", "warning"
            )

    bench.wait_for("changed", bench.board.catalog.loaded.branch_changes, found)
