"""What all dialogs share."""

from collections.abc import Callable
from typing import Literal

from tui_transform.tui.paint.view import FAR, View

Place = Literal["centre", "corner", "bottom", "footer"]  # the bottom is a corner that may cover the tree

_MOVES = {"j": 1, "down": 1, "k": -1, "up": -1, "g": -FAR, "home": -FAR, "G": FAR, "end": FAR}
_PAGE_MOVES = {"pagedown": 1, "ctrl+d": 1, "space": 1, "pageup": -1, "ctrl+u": -1}


class Dialog(View):
    """Dialogs get keys straight from the application, in order, so that nothing typed ahead is
    lost or taken for a command, as it can be while one of Textual's screens mounts."""

    focused = True
    place: Place = "centre"
    title = ""
    keys: tuple[tuple[str, str], ...] = (("Esc", "close"),)
    closed = False
    tallest = 0  # so far: its top stays where it is while it shrinks
    on_cancel: Callable[[], object] | None = None

    def size(self, width: int, height: int) -> tuple[int, int]:
        """The room wanted for the content, given the most that there is."""
        raise NotImplementedError

    def press(self, key: str) -> None:
        """`key` is a character, or the name of a special key."""
        raise NotImplementedError

    def paste(self, text: str) -> None:
        """Only dialogs with a text box take pasted text."""

    def refresh(self) -> None:
        """A run has begun or ended."""

    def cancel(self) -> None:
        self.closed = True
        if self.on_cancel:
            self.on_cancel()


def rows_moved(key: str, height: int) -> int:
    """How far a key moves in a dialog that has no text box."""
    return _MOVES.get(key) or _PAGE_MOVES.get(key, 0) * height
