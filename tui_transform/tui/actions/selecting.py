"""Choosing what the next command works on."""

from tui_transform.engine.insight.changes import changed_nodes, git_changes
from tui_transform.tui.actions.base import Actions
from tui_transform.tui.dialogs.selector_box import SelectorBox
from tui_transform.tui.model.selection import Selection, members
from tui_transform.tui.paint.view import Unavailable


class Selecting(Actions):
    def widen(self) -> None:
        selection = self.board.selection
        self.board.selection = _widened_text(selection.typed) if selection.typed else selection.widened()

    def type_selector(self) -> None:
        self.bench.open(SelectorBox(self.board))

    def mark(self) -> None:
        catalog, selection = self.board.catalog, self.board.selection
        ids = catalog.nodes.keys() & members(catalog, self.board.subject)
        if not ids:
            raise Unavailable("Only nodes of the DAG can be marked.")
        marks = selection.marks - ids if ids <= selection.marks else selection.marks | ids
        self.board.selection = Selection(marks=frozenset(marks), reach=selection.reach)

    def changed(self) -> None:
        catalog = self.board.catalog

        def find() -> tuple[str | None, list[str]]:
            changes = git_changes(catalog.project.root)
            if changes is None:
                return None, []
            return changes.main or "the last commit", changed_nodes(
                catalog.project.root, catalog.manifest, changes
            )

        def found(answer: tuple[str | None, list[str]]) -> None:
            base, ids = answer
            if not ids:
                raise Unavailable(f"Nothing differs from {base}." if base else "The project is not in git.")
            self.board.selection = Selection(marks=frozenset(ids), reach="{}+", name="changed")

        self.background.start("changed", find, found, self.bench.show_error)
        self.bench.hold_keys("changed")


def _widened_text(text: str) -> Selection:
    """A typed selector is widened in its own words, if it is a single plain criterion."""
    core = text.removeprefix("+").removesuffix("+")
    if not core or any(sign in core for sign in " ,+@"):
        raise Unavailable("Put the + into the selector itself: s edits it.")
    reach = "+" * text.startswith("+") + "{}" + "+" * text.endswith("+")
    return Selection(typed=Selection(reach=reach).widened().reach.format(core))
