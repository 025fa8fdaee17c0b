"""Choosing from a list by typing part of a name."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tui_transform.tui.dialogs.text_box import TextBox
from tui_transform.tui.model.matching import best_matches
from tui_transform.tui.paint.lines import Line, spread, tint, tint_matches
from tui_transform.tui.paint.view import clamp, follow

MOVES = {"down": 1, "ctrl+n": 1, "tab": 1, "up": -1, "ctrl+p": -1, "shift+tab": -1}
MENU_WIDTH = 68
MOST_ROWS = 14


class Choice(NamedTuple):
    name: str
    act: Callable[[], None]
    remark: str = ""
    mark: Sequence[tuple[str, str]] = ()  # spans in inks of their own, after the remark


class Picker(TextBox):
    """With None for choices, it takes typing until they are offered."""

    keys: tuple[tuple[str, str], ...] = (("↑↓", "move"), ("Enter", "choose"), ("Esc", "close"))
    back: Callable[[], None] | None = None  # to the list before, by Backspace in an empty box
    browse: Callable[[str], None] | None = None  # is told each name that the cursor comes to

    def __init__(
        self, title: str, choices: Sequence[Choice] | None, start: str = "", widest: int = 84
    ) -> None:
        super().__init__()
        self.title = title
        self._widest = widest
        self.offer(choices, start)

    def offer(self, choices: Sequence[Choice] | None, start: str = "", is_narrowed: bool = False) -> None:
        """The cursor starts on that name. They are narrowed by what has been typed, unless they are."""
        self._is_waiting = choices is None
        self._choices = self._matches = choices or ()
        self._cursor = next((at for at, choice in enumerate(self._matches) if choice.name == start), 0)
        if self.text and not is_narrowed:
            self.edited()

    def edited(self) -> None:
        names = [choice.name.lower() for choice in self._choices]
        self._matches = [self._choices[at] for at in best_matches(self.text, names)]
        self._cursor = 0
        self.move(0)

    def size(self, width: int, height: int) -> tuple[int, int]:
        return min(width, self._widest), min(height, max(min(len(self._matches), MOST_ROWS), 1) + 1)

    def extent(self) -> int:
        return len(self._matches) + 1

    def top_line(self) -> Line:
        return self.box(" › ")

    def lines(self) -> list[Line]:
        self.top = follow(self.top, max(self._cursor, 0), self.height - 1, len(self._matches))
        shown = enumerate(self._matches[self.top : self.top + self.height - 1], self.top)
        rows = [tint(self.row(choice), "cursor" * (at == self._cursor)) for at, choice in shown]
        nothing = "Looking…" if self._is_waiting else "Nothing matches." * bool(self.text)
        return [self.top_line(), *(rows or [[(f"   {nothing}", "muted")]])]

    def row(self, choice: Choice) -> Line:
        name = tint_matches([(f"   {choice.name}", "")], self.text.strip(), "selected")
        gap = " " * bool(choice.remark and choice.mark)
        return spread(name, [(choice.remark + gap, "muted"), *choice.mark, (" ", "")], self.width)

    def note(self) -> Line:
        return [("Backspace", "key"), (" goes back", "muted")] if self.back and not self.text else []

    def move(self, rows: int) -> None:
        if self._matches:
            self._cursor = clamp(self._cursor + rows, len(self._matches) - 1)
            if self.browse:
                self.browse(self._matches[self._cursor].name)

    def click(self, x: int, y: int) -> None:
        if 0 < y <= len(self._matches) - self.top:
            self._cursor = self.top + y - 1
            self.press("enter")

    def press(self, key: str) -> None:
        if key in MOVES:
            self.move(MOVES[key])
        elif key in ("pagedown", "pageup"):
            self.move(self.height if key == "pagedown" else -self.height)
        elif key == "enter":
            self.enter()
        elif key == "backspace" and self.back and not self.text:
            self.cancel()
            self.back()
        else:
            super().press(key)

    def enter(self) -> None:
        if self._matches:
            self.closed = True
            self._matches[self._cursor].act()
