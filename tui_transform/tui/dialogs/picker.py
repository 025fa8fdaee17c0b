"""Choosing from a list by typing part of a name."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence

from tui_transform.tui.dialogs.text_box import TextBox
from tui_transform.tui.model.matching import MAX_MATCHES, best_matches
from tui_transform.tui.paint.lines import Line, spread, tint, tint_matches
from tui_transform.tui.paint.view import clamp, follow

MOVES = {"down": 1, "ctrl+n": 1, "tab": 1, "up": -1, "ctrl+p": -1, "shift+tab": -1}
MENU_WIDTH = 68


class ListBox(TextBox):
    """A text box above rows, one of which is under the cursor."""

    keys: tuple[tuple[str, str], ...] = (("↑↓", "move"), ("Enter", "choose"), ("Esc", "close"))
    _cursor: int

    @abstractmethod
    def enter(self) -> None: ...

    def row_line(self, row: int, text: str, remark: Line) -> Line:
        name = tint_matches([(f"   {text}", "")], self.text.strip(), "selected")
        line = spread(name, [*remark, (" ", "")], self.width)
        return tint(line, "cursor") if row == self._cursor else line

    def press(self, key: str) -> None:
        if key in MOVES:
            self.move(MOVES[key])
        elif key in ("pagedown", "pageup"):
            self.move(self.height if key == "pagedown" else -self.height)
        elif key == "enter":
            self.enter()
        else:
            super().press(key)


class Picker(ListBox):
    """Choices are known by their place in `names`, and only those in view are ever described.

    With None for names, it takes typing until they are offered.
    """

    widest = 84
    most_rows = 14
    back: Callable[[], None] | None = None  # to the list before, by Backspace in an empty box

    def __init__(
        self,
        title: str,
        names: Sequence[str] | None,
        choose: Callable[[int], None],
        describe: Callable[[int], Line] = lambda _: [],
        browse: Callable[[int], None] = lambda _: None,
        start: int = 0,
    ) -> None:
        super().__init__()
        self.title = title
        self._choose = choose
        self._describe = describe
        self._browse = browse
        self.offer(names, start)

    def offer(self, names: Sequence[str] | None, start: int = 0, is_narrowed: bool = False) -> None:
        """They are narrowed by what has been typed, unless that has been done."""
        self._is_waiting = names is None
        self._names = names or ()
        self._folded: list[str] = []
        self._matches = list(range(min(len(self._names), max(MAX_MATCHES, start + 1))))
        self._cursor = start
        if self.text and not is_narrowed:
            self._narrow()

    def _narrow(self) -> None:
        self._folded = self._folded or list(map(str.lower, self._names))
        self._matches = best_matches(self.text, self._folded)
        self._cursor = 0

    def size(self, width: int, height: int) -> tuple[int, int]:
        return min(width, self.widest), min(height, max(min(len(self._names), self.most_rows), 1) + 1)

    def extent(self) -> int:
        return len(self._matches) + 1

    def top_line(self) -> Line:
        return self.box(" › ")

    def lines(self) -> list[Line]:
        self.top = follow(self.top, self._cursor, self.height - 1, len(self._matches))
        rows = range(self.top, min(self.top + self.height - 1, len(self._matches)))
        nothing = "Looking…" if self._is_waiting else "Nothing matches." * bool(self.text)
        return [self.top_line(), *([self._row(row) for row in rows] or [[(f"   {nothing}", "muted")]])]

    def note(self) -> Line:
        return [("Backspace", "key"), (" goes back", "muted")] if self.back and not self.text else []

    def _row(self, row: int) -> Line:
        index = self._matches[row]
        return self.row_line(row, self._names[index], self._describe(index))

    def edited(self) -> None:
        self._narrow()
        self.move(0)

    def move(self, rows: int) -> None:
        if self._matches:
            self._cursor = clamp(self._cursor + rows, len(self._matches) - 1)
            self._browse(self._matches[self._cursor])

    def click(self, x: int, y: int) -> None:
        if 0 < y <= len(self._matches) - self.top:
            self._cursor = self.top + y - 1
            self.press("enter")

    def press(self, key: str) -> None:
        if key == "backspace" and self.back and not self.text:
            self.cancel()
            self.back()
        else:
            super().press(key)

    def enter(self) -> None:
        if self._matches:
            self.closed = True
            self._choose(self._matches[self._cursor])


def menu(title: str, choices: Mapping[str, Callable[[], None]], about: Sequence[str] = ()) -> Picker:
    """A few things to do, each with a remark."""
    acts = list(choices.values())
    picker = Picker(
        title,
        list(choices),
        choose=lambda index: acts[index](),
        describe=lambda index: [(about[index], "muted")] if about else [],
    )
    picker.widest = MENU_WIDTH
    return picker
