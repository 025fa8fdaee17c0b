"""`f`: one box that finds names, columns, text and usages."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tui_transform.tui.dialogs.picker import MOVES, Picker
from tui_transform.tui.paint.lines import Line, joined, spread, width_of

_TURNS = {"tab": 1, "shift+tab": -1}


class Results(NamedTuple):
    names: Sequence[str]
    choose: Callable[[int], None]
    describe: Callable[[int], Line]
    is_narrowed: bool = False  # these are what matches, and not all that there is
    remark: str = ""


class Finder(Picker):
    """`look` is called when the tab or the text changes, and has `show` called then or later."""

    keys = (("Tab", "next kind"), ("↑↓", "move"), ("Enter", "go there"), ("Esc", "close"))
    widest = 110

    def __init__(
        self,
        tabs: Sequence[str],
        look: Callable[[str, str], None],
        wait: Callable[[Callable[[], None]], bool],
    ) -> None:
        """`wait` takes a key that must not act on outdated results, and says whether it has kept it."""
        super().__init__("Find", None, choose=lambda _: None)
        self._tabs = tabs
        self._look = look
        self._wait = wait
        self._results: Results | None = None
        self.tab = tabs[0]

    def show(self, results: Results) -> None:
        self._results = results
        self._choose = results.choose
        self._describe = results.describe
        self.offer(results.names, is_narrowed=results.is_narrowed)

    def edited(self) -> None:
        if self._results and not self._results.is_narrowed:
            super().edited()
        else:
            self._look(self.tab, self.text)

    def size(self, width: int, height: int) -> tuple[int, int]:
        return min(width, self.widest), min(height, self.most_rows + 1)

    def top_line(self) -> Line:
        names = ([(f" {tab} ", "badge" if tab == self.tab else "muted")] for tab in self._tabs)
        tabs = joined(names, ("", ""))
        return spread(self.box(" › ", self.width - width_of(tabs) - 1), tabs, self.width)

    def note(self) -> Line:
        return [(self._results.remark, "muted")] if self._results and self._results.remark else []

    def press(self, key: str) -> None:
        if key in _TURNS:
            self.tab = self._tabs[(self._tabs.index(self.tab) + _TURNS[key]) % len(self._tabs)]
            if self.tab == self._tabs[-1]:  # it lists the uses of what is under the cursor, not of the text
                self.text = ""
                self.caret = 0
            self._results = None
            self.offer(None)
            self._look(self.tab, self.text)
        elif not ((key == "enter" or key in MOVES) and self._wait(lambda: self.press(key))):
            super().press(key)
