"""A dialog with one line of text to edit, by the shell's keys."""

import re

from tui_transform.tui.dialogs.dialog import Dialog
from tui_transform.tui.paint.lines import Line, cells, crop
from tui_transform.tui.paint.view import clamp

_LAST_WORD = re.compile(r"(\w+\W*|\W+)$")


class TextBox(Dialog):
    secret = False

    def __init__(self, text: str = "") -> None:
        self.text = text
        self.caret = len(text)

    def edited(self) -> None:
        """The text has changed."""

    def press(self, key: str) -> None:
        before = self.text[: self.caret]
        after = self.text[self.caret :]
        match key:
            case "left" | "right":
                self.caret = clamp(self.caret + (1 if key == "right" else -1), len(self.text))
            case "home" | "ctrl+a":
                self.caret = 0
            case "end" | "ctrl+e":
                self.caret = len(self.text)
            case "backspace":
                self.replace(before[:-1], after)
            case "delete" | "ctrl+d":
                self.replace(before, after[1:])
            case "ctrl+w":
                self.replace(_LAST_WORD.sub("", before), after)
            case "ctrl+u":
                self.replace("", after)
            case "ctrl+k":
                self.replace(before, "")
            case _ if len(key) == 1 or key == "space":
                self.paste(" " if key == "space" else key)

    def paste(self, text: str) -> None:
        self.replace(self.text[: self.caret] + " ".join(text.splitlines()), self.text[self.caret :])

    def replace(self, before_caret: str, after_caret: str) -> None:
        self.text = before_caret + after_caret
        self.caret = len(before_caret)
        self.edited()

    def box(self, label: str, width: int | None = None) -> Line:
        text = "•" * len(self.text) if self.secret else self.text
        before = text[: self.caret]
        after = text[self.caret :] + " "
        room = (width or self.width) - cells(label)
        line = [(before, ""), (after[0], "caret"), (after[1:], "")]
        return [(label, "key"), *crop(line, max(cells(before) + 2 - room, 0), room)]
