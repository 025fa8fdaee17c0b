"""A page of text to scroll through."""

from collections.abc import Callable

from tui_transform.tui.dialogs.dialog import Dialog, rows_moved
from tui_transform.tui.paint.lines import Line
from tui_transform.tui.panes.page import Page


class Pager(Page, Dialog):
    keys: tuple[tuple[str, str], ...] = (("j k", "scroll"), ("Esc", "close"))

    def __init__(self, title: str, page: Callable[[int], list[Line]], widest: int = 100) -> None:
        super().__init__(lambda width: [[(" ", ""), *line] for line in page(width - 2)], title=title)
        self._widest = widest

    def size(self, width: int, height: int) -> tuple[int, int]:
        self.width = min(width, self._widest)
        self.height = min(self.extent(), height)
        return self.width, self.height

    def note(self) -> Line:
        return [("more below", "muted")] if self.top + self.height < self.extent() else []

    def press(self, key: str) -> None:
        if key in ("q", "?", "enter", "backspace"):
            self.closed = True
        else:
            self.move(rows_moved(key, self.height))
