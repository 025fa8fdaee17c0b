"""`s`: typing a selector, with completions, and the count of what it selects."""

from tui_transform.tui.dialogs.picker import MOVES
from tui_transform.tui.dialogs.text_box import TextBox
from tui_transform.tui.model.board import Board
from tui_transform.tui.paint.lines import Line, fit, tint
from tui_transform.tui.paint.view import follow
from tui_transform.tui.paint.wrapping import paragraph

_ROWS = 5


class SelectorBox(TextBox):
    place = "corner"
    title = "Select"
    keys = (("Tab", "complete"), ("↑↓", "choose"), ("Enter", "accept"), ("Esc", "cancel"))

    def __init__(self, board: Board) -> None:
        super().__init__(board.selection.typed)
        self._board = board
        self._before = board.selection
        self._offers = self._complete()
        self._chosen = -1

    def cancel(self) -> None:
        self.closed = True
        self._board.selection = self._before

    def size(self, width: int, height: int) -> tuple[int, int]:
        return width, _ROWS + 1

    def _complete(self) -> list[str]:
        offers = self._board.catalog.loaded.complete(self.text[: self.caret])
        return [offer for offer in offers if offer != self.text[: self.caret]]

    def lines(self) -> list[Line]:
        complaint = self._board.selected.complaint
        if self.text.strip() and complaint and not self._offers:
            return [self.box(" › "), *paragraph(complaint, "warning", self.width - 1, margin=3)]
        self.top = follow(self.top, max(self._chosen, 0), _ROWS, len(self._offers))
        rows = list(enumerate(self._offers[self.top : self.top + _ROWS], self.top))
        return [self.box(" › "), *(self._row(offer, index == self._chosen) for index, offer in rows)]

    def _row(self, offer: str, chosen: bool) -> Line:
        line = fit([(f"   {offer.rpartition(' ')[2]}", "" if chosen else "muted")], self.width)
        return tint(line, "cursor", self.width) if chosen else line

    def note(self) -> Line:
        if not self.text.strip():
            return [("like +orders, tag:daily or path:models/marts", "muted")]
        summary = self._board.selected.summary
        return [(summary, "selected") if summary else ("nothing selected", "muted")]

    def edited(self) -> None:
        self._offers = self._complete()
        self._chosen = -1
        self.top = 0
        self._board.select_typed(self.text.strip())

    def move(self, rows: int) -> None:
        if self._offers:
            start = self._chosen if rows > 0 else max(self._chosen, 0)  # up from none is the last
            self._chosen = (start + rows) % len(self._offers)
            offer = self._offers[self._chosen]
            self.text = offer + self.text[self.caret :]
            self.caret = len(offer)
            self._board.select_typed(self.text.strip())

    def press(self, key: str) -> None:
        if key == "enter":
            self.closed = True
        elif key in MOVES:
            self.move(MOVES[key])
            if len(self._offers) == 1:
                self.edited()
        else:
            super().press(key)
