"""What a command from the palette prints."""

from collections import deque

from tui_transform.tui.paint.lines import Line
from tui_transform.tui.paint.view import FAR, Hint
from tui_transform.tui.panes.page import Page

_MAX_LINES = 20_000
_MAX_LINE_LENGTH = 4000


class OutputPane(Page):
    """Its lines keep their columns, and scroll sideways."""

    def __init__(self, command: str) -> None:
        super().__init__(lambda _: self._lines, title=command)
        self.exit_code: int | None = None
        self._lines: list[Line] = []
        self._waiting: deque[str] = deque()
        self._left_out = 0
        self._is_due = False

    def add(self, text: str) -> bool:
        """From any thread. True if `catch_up` must be called, which is seldom in a flood of lines."""
        self._waiting.append(text)
        was_due = self._is_due
        self._is_due = True
        return not was_due

    def catch_up(self) -> None:
        self._is_due = False
        follows = self.top > 0 and self.top + self.height >= len(self._lines)
        while self._waiting:
            self._lines.append([(f" {self._waiting.popleft()[:_MAX_LINE_LENGTH].expandtabs()}", "")])
        self._left_out += max(len(self._lines) - _MAX_LINES, 0)
        del self._lines[:-_MAX_LINES]
        self.top = FAR if follows else self.top

    def hints(self) -> list[Hint]:
        return ["cancel", "back"] if self.exit_code is None else ["search", "copy", "zoom", "back"]

    def note(self) -> Line:
        left_out = [(f"the first {self._left_out:,} lines are left out · ", "muted")] * bool(self._left_out)
        if self.exit_code is None:
            return [*left_out, ("▶ running", "primary")]
        return [*left_out, (f"✗ code {self.exit_code}", "error") if self.exit_code else ("✓ done", "success")]
