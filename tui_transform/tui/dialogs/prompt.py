"""Asking for one line of text."""

from collections.abc import Callable

from tui_transform.tui.dialogs.text_box import TextBox
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.paint.lines import Line
from tui_transform.tui.paint.wrapping import paragraph


class Prompt(TextBox):
    """If `accept` refuses, or a path that was typed fails, it stays open with the reason."""

    keys = (("Enter", "accept"), ("Esc", "cancel"))

    def __init__(
        self, title: str, advice: str, text: str, accept: Callable[[str], None], secret: bool = False
    ) -> None:
        super().__init__(text)
        self.secret = secret
        self.title = title
        self._advice = advice
        self._accept = accept
        self._refusal = ""

    def size(self, width: int, height: int) -> tuple[int, int]:
        return min(width, 70), 3

    def lines(self) -> list[Line]:
        remark = (self._refusal, "error") if self._refusal else (self._advice, "muted")
        return [self.box(" › "), *paragraph(*remark, self.width - 1, margin=1)]

    def edited(self) -> None:
        self._refusal = ""

    def press(self, key: str) -> None:
        if key != "enter":
            super().press(key)
            return
        try:
            self._accept(self.text if self.secret else self.text.strip())
            self.closed = True
        except Unavailable as refusal:
            self._refusal = str(refusal)
        except OSError as error:
            self._refusal = f"{error.strerror}."
