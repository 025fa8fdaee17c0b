"""A page of text to scroll through."""

from collections.abc import Callable
from functools import cache

from tui_transform.tui.dialogs.dialog import Dialog, rows_moved
from tui_transform.tui.paint.lines import Line


class Pager(Dialog):
    keys: tuple[tuple[str, str], ...] = (("j k", "scroll"), ("Esc", "close"))

    def __init__(self, title: str, page: Callable[[int], list[Line]], widest: int = 100) -> None:
        """`page` lays the text out for a width."""
        self.title = title
        self._page = cache(page)
        self._widest = widest

    def size(self, width: int, height: int) -> tuple[int, int]:
        self.width = min(width, self._widest)
        self.height = min(self.extent(), height)
        return self.width, self.height

    def extent(self) -> int:
        return len(self._page(self.width - 2))

    def lines(self) -> list[Line]:
        self.move(0)
        return [[(" ", ""), *line] for line in self._page(self.width - 2)[self.top : self.top + self.height]]

    def note(self) -> Line:
        return [("more below", "muted")] if self.top + self.height < self.extent() else []

    def press(self, key: str) -> None:
        if key in ("q", "?", "enter", "backspace"):
            self.closed = True
        else:
            self.move(rows_moved(key, self.height))
