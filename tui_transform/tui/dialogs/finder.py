"""`f`: one box that finds names, columns, text and usages."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from tui_transform.tui.dialogs.picker import MOST_ROWS, MOVES, Choice, Picker
from tui_transform.tui.paint.lines import Line, spread, width_of

_TABS = ("Names", "Columns", "Text", "Usages")
_TURNS = {"tab": 1, "shift+tab": -1}
_WIDEST = 110


class Results(NamedTuple):
    choices: Sequence[Choice]
    remark: str = ""


class Finder(Picker):
    """`look` is called when the tab or the text changes, and has `show` called then or later.

    The usages are of what is under the cursor, so there the text only narrows them.
    """

    keys = (("Tab", "next kind"), ("↑↓", "move"), ("Enter", "go there"), ("Esc", "close"))

    def __init__(
        self, tab: str, look: Callable[[str, str], None], when_found: Callable[[Callable[[], None]], None]
    ) -> None:
        """`when_found` takes a key that must not act on outdated results."""
        super().__init__("Find", None)
        self._tab = tab
        self._look = look
        self._when_found = when_found
        self._remark = ""

    def show(self, results: Results) -> None:
        self._remark = results.remark
        self.offer(results.choices, is_narrowed=self._tab != "Usages")

    def edited(self) -> None:
        if self._tab == "Usages":
            super().edited()
        else:
            self._look(self._tab, self.text)

    def size(self, width: int, height: int) -> tuple[int, int]:
        return min(width, _WIDEST), min(height, MOST_ROWS + 1)

    def top_line(self) -> Line:
        tabs = [(f" {tab} ", "badge" if tab == self._tab else "muted") for tab in _TABS]
        return spread(self.box(" › ", self.width - width_of(tabs) - 1), tabs, self.width)

    def note(self) -> Line:
        return [(self._remark, "muted")] if self._remark else []

    def press(self, key: str) -> None:
        if key in _TURNS:
            self._tab = _TABS[(_TABS.index(self._tab) + _TURNS[key]) % len(_TABS)]
            if self._tab == "Usages":
                self.replace("", "")
            self._remark = ""
            self.offer(None, is_narrowed=True)
            self._look(self._tab, self.text)
        elif key == "enter" or key in MOVES:
            self._when_found(partial(super().press, key))
        else:
            super().press(key)
