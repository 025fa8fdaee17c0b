"""`:`: an action by its name, or any command line."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from tui_transform.tui.dialogs.picker import Choice, Picker
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.paint.lines import Line
from tui_transform.tui.paint.wrapping import paragraph

_ENOUGH_LETTERS = 3
_PROGRAM = re.compile(r"\A(dbt|tuit|tui-transform)\s+")
_WORD = re.compile(r"\w+")
_QUIT = [("q", "key")]  # the mark of the action that `q` means at once, as in an editor


class CommandPalette(Picker):
    """Enter takes the row under the cursor, which starts on a row only if that is a good match."""

    def __init__(
        self, actions: Sequence[Choice], commands: Mapping[str, str], run: Callable[[str], None]
    ) -> None:
        """Actions are marked with their keys. `commands` are the command line's, with their summaries."""
        super().__init__("Commands", None)
        self._actions = actions
        self._commands = commands
        self._run = run
        self.edited()

    def note(self) -> Line:
        return [] if self.text else [("or a command line, such as build -s orders+", "muted")]

    def edited(self) -> None:
        text = self.text.strip()
        line = _PROGRAM.sub("", text)
        name = line.partition(" ")[0]
        actions = self._actions_for(text.lower())
        if name in self._commands:
            lines = [Choice(f"$ {line}", partial(self._submit, line), self._commands[name] * (line == name))]
            actions = [] if line != text or " -" in line else actions
        else:
            names = (name for name in self._commands if name.startswith(line))
            lines = [
                Choice(f"$ {name}", partial(self._fill_in, name), self._commands[name]) for name in names
            ]
        self.offer(actions + lines, is_narrowed=True)
        if actions and text != "q" and len("".join(_WORD.findall(text))) < _ENOUGH_LETTERS:
            self._cursor = -1
        self._refusal = ""

    def _actions_for(self, text: str) -> list[Choice]:
        """Each typed word must begin one of the name's. Those that begin with the text come first."""

        def rank(action: Choice) -> tuple[bool, ...]:
            is_meant = text == "q" and action.mark == _QUIT
            return not is_meant, not action.name.lower().startswith(text), not action.mark

        patterns = [re.compile(rf"\b{word}", re.IGNORECASE) for word in _WORD.findall(text)]
        found = [one for one in self._actions if all(pattern.search(one.name) for pattern in patterns)]
        return sorted(found, key=rank) if text else found

    def _fill_in(self, name: str) -> None:
        self.closed = False
        self.replace(f"{name} ", "")
        self._cursor = len(self._matches) - 1

    def _submit(self, line: str) -> None:
        """One that is refused stays, to be mended."""
        try:
            self._run(line)
        except Unavailable as refusal:
            self.closed = False
            self._refusal = str(refusal)

    def size(self, width: int, height: int) -> tuple[int, int]:
        self.width, rows = super().size(width, height)
        return self.width, min(len(self.lines()), height) if self._refusal else rows

    def lines(self) -> list[Line]:
        if self._refusal:
            return [self.top_line(), *paragraph(self._refusal, "error", self.width - 1, margin=3)]
        return super().lines()

    def click(self, x: int, y: int) -> None:
        if not self._refusal:
            super().click(x, y)

    def enter(self) -> None:
        if self._cursor < 0:
            raise Unavailable("Type more of it, or choose with ↓.")
        super().enter()
