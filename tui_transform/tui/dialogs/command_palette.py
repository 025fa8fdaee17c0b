"""`:`: an action by its name, or any command line."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from tui_transform.tui.dialogs.picker import ListBox
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.paint.lines import Line
from tui_transform.tui.paint.view import clamp, follow
from tui_transform.tui.paint.wrapping import paragraph

_MAX_ROWS = 14
_ENOUGH_LETTERS = 3
_PROGRAM = re.compile(r"\A(dbt|tuit|tui-transform)\s+")
_WORD = re.compile(r"\w+")


class Entry(NamedTuple):
    name: str
    key: str
    act: Callable[[], None]
    short: str = ""  # text that means it at once, as `q` does in an editor


class _Row(NamedTuple):
    text: str
    remark: tuple[str, str]
    act: Callable[[], None]
    is_good: bool  # if it comes first, Enter may take it without the cursor having been moved there


class CommandPalette(ListBox):
    """Enter takes the row under the cursor, which starts on a row only if that is a good match."""

    title = "Commands"

    def __init__(
        self, entries: Sequence[Entry], commands: Mapping[str, str], run: Callable[[str], None]
    ) -> None:
        """`commands` are the command line's, with their summaries. `run` takes a line, and may refuse it."""
        super().__init__()
        self._entries = entries
        self._commands = commands
        self._run = run
        self.edited()

    def size(self, width: int, height: int) -> tuple[int, int]:
        return min(width, 84), min(height, _MAX_ROWS + 1)

    def extent(self) -> int:
        return len(self._rows) + 1

    def note(self) -> Line:
        return [] if self.text else [("or a command line, such as build -s orders+", "muted")]

    def edited(self) -> None:
        text = self.text.strip()
        line = _PROGRAM.sub("", text)
        actions = self._actions(text.lower())
        name = line.partition(" ")[0]
        if name in self._commands:
            typed = [
                _Row(
                    f"$ {line}",
                    (self._commands[name] * (line == name), "muted"),
                    lambda: self._run(line),
                    True,
                )
            ]
            self._rows = typed if line != text or " -" in line else actions + typed
        else:
            self._rows = actions + [self._start_of(name) for name in self._commands if name.startswith(line)]
        self._cursor = 0 if self._rows and self._rows[0].is_good else -1
        self._refusal = ""

    def _actions(self, text: str) -> list[_Row]:
        """Each typed word must begin one of the name's. Those that begin with the text come first."""
        words = _WORD.findall(text)
        patterns = [re.compile(rf"\b{word}", re.IGNORECASE) for word in words]
        found = [entry for entry in self._entries if all(pattern.search(entry.name) for pattern in patterns)]
        if text:
            found.sort(key=lambda e: (e.short != text, not e.name.lower().startswith(text), not e.key))
        is_enough = len("".join(words)) >= _ENOUGH_LETTERS
        return [_Row(e.name, (e.key, "key"), e.act, is_enough or e.short == text != "") for e in found]

    def _start_of(self, name: str) -> _Row:
        def fill_in() -> None:
            self.closed = False
            self.replace(f"{name} ", "")
            self._cursor = len(self._rows) - 1

        return _Row(f"$ {name}", (self._commands[name], "muted"), fill_in, bool(self.text.strip()))

    def lines(self) -> list[Line]:
        if self._refusal:
            return [self.box(" › "), *paragraph(self._refusal, "error", self.width - 1, margin=3)]
        self.top = follow(self.top, max(self._cursor, 0), self.height - 1, len(self._rows))
        shown = range(self.top, min(self.top + self.height - 1, len(self._rows)))
        return [self.box(" › "), *([self._line(at) for at in shown] or [[("   Nothing matches.", "muted")]])]

    def _line(self, at: int) -> Line:
        row = self._rows[at]
        return self.row_line(at, row.text, [row.remark])

    def move(self, rows: int) -> None:
        self._cursor = clamp(self._cursor + rows, len(self._rows) - 1) if self._rows else -1

    def click(self, x: int, y: int) -> None:
        if 0 < y <= len(self._rows) - self.top and not self._refusal:
            self._cursor = self.top + y - 1
            self.press("enter")

    def enter(self) -> None:
        if self._cursor >= 0:
            self._choose(self._rows[self._cursor])
        elif self._rows:
            raise Unavailable("Type more of it, or choose with ↓.")

    def _choose(self, row: _Row) -> None:
        """A command line that is refused stays, to be mended."""
        self.closed = True
        try:
            row.act()
        except Unavailable as refusal:
            if not row.text.startswith("$"):
                raise
            self.closed = False
            self._refusal = str(refusal)
