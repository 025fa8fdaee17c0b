"""What stands for a dialog until its content has come."""

from tui_transform.tui.dialogs.dialog import Dialog
from tui_transform.tui.paint.lines import Line, cells


class Waiting(Dialog):
    keys = (("Esc", "cancel"),)

    def __init__(self, title: str, text: str) -> None:
        self.title = title
        self._text = text
        self._typed: list[str] = []

    def size(self, width: int, height: int) -> tuple[int, int]:
        return min(width, max(cells(self._text), cells(self.title)) + 4), 1

    def lines(self) -> list[Line]:
        return [[(f" {self._text}", "muted")]]

    def press(self, key: str) -> None:
        self._typed.append(key)

    def hand_over(self, dialog: Dialog) -> None:
        """The keys that were typed ahead were meant for it."""
        for key in self._typed:
            if not dialog.closed:
                dialog.press(key)
