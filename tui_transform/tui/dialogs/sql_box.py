"""Typing SQL with Jinja, with completion and with recall of what was typed before."""

from collections.abc import Callable

from tui_transform.engine.core.reports.editing import Completions, Symbol
from tui_transform.tui.dialogs.text_box import TextBox
from tui_transform.tui.paint.lines import (
    Line,
    cells,
    crop,
    fit,
    key_hints,
    spread,
    tint,
    tint_range,
    width_of,
)
from tui_transform.tui.paint.syntax import Code
from tui_transform.tui.paint.view import clamp, follow
from tui_transform.tui.paint.wrapping import paragraph
from tui_transform.tui.services.recall import Recall

# It takes the text, the caret's offset, and a function to call with the offers, at once or later.
Completer = Callable[[str, int, Callable[[Completions], None]], None]

_TEXT_ROWS = 8
_OFFER_ROWS = 4
_MARGIN = 3
_NO_OFFERS = Completions(0, 0, [])
_STEPS = {"tab": 1, "shift+tab": -1}
_RECALL = {"up": -1, "ctrl+p": -1, "down": 1, "ctrl+n": 1}


class SqlBox(TextBox):
    place = "bottom"

    def __init__(
        self,
        title: str,
        text: str,
        accept: Callable[[str], None],
        complete: Completer,
        recall: Recall,
        *,
        example: str = "",
        complaint: str = "",
        edit: Callable[[str], None] | None = None,
    ) -> None:
        """Tab takes the `example` into an empty box."""
        super().__init__(text)
        self.title = title
        editing = [("Ctrl-O", "editor")] if edit else []
        self.keys = (("Enter", "run"), ("Tab", "complete"), ("↑↓", "recall"), *editing, ("Esc", "close"))
        self._accept = accept
        self._complete = complete
        self._edit = edit
        self._recall = recall
        self._example = example
        self._recalled = [*(one for one in recall.read() if one != text), text]
        self._age = len(self._recalled) - 1
        self._offers: Completions | None = _NO_OFFERS  # None while they are being found
        self._chosen = -1
        self._steps_ahead = 0  # Tabs that came before the offers
        self._complaint = complaint
        if not (text or example):
            self._ask()

    def size(self, width: int, height: int) -> tuple[int, int]:
        self.width = width
        return width, min(min(len(self._text_rows()[0]), _TEXT_ROWS) + _OFFER_ROWS, height)

    def lines(self) -> list[Line]:
        rows, caret_row = self._text_rows()
        room = max(min(len(rows), self.height - _OFFER_ROWS), 1)
        first = clamp(caret_row - room + 1, len(rows) - room)
        text = [[("   " if at else " › ", "key"), *rows[at]] for at in range(first, first + room)]
        if self._complaint:
            return text + paragraph(self._complaint, "error", self.width - 1, margin=_MARGIN)
        if not self.text and self._example:
            return [*text, [("   ", ""), *key_hints([("Tab", "starts with this")])]]
        items = self._offers.items if self._offers else []
        self.top = follow(self.top, max(self._chosen, 0), _OFFER_ROWS, len(items))
        shown = enumerate(items[self.top : self.top + _OFFER_ROWS], self.top)
        return text + [self._offer_row(item, at == self._chosen) for at, item in shown]

    def _text_rows(self) -> tuple[list[Line], int]:
        """And the one that has the caret."""
        code = Code(f"{self.text} ", "sql+jinja")
        *above, before = self.text[: self.caret].expandtabs(4).split("\n")
        lines = (
            [code.line(at) for at in range(len(code.texts))]
            if self.text
            else [[(f"{self._example} ", "faint")]]
        )
        lines[len(above)] = tint_range([*lines[len(above)], (" ", "")], len(before), len(before) + 1, "caret")
        room = max(self.width - _MARGIN - 1, 1)
        wrapped = [
            [crop(line, start, room) for start in range(0, max(width_of(line), 1), room)] for line in lines
        ]
        caret_row = sum(map(len, wrapped[: len(above)])) + cells(before) // room
        return [row for rows in wrapped for row in rows], caret_row

    def _offer_row(self, item: Symbol, chosen: bool) -> Line:
        detail = fit([(item.detail, "faint")], self.width // 2)
        line = spread([(f"   {item.name}", "" if chosen else "muted")], [*detail, (" ", "")], self.width)
        return tint(line, "cursor") if chosen else line

    def paste(self, text: str) -> None:
        """Its line ends stay, or a comment would take in the lines after it."""
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.replace(self.text[: self.caret] + text, self.text[self.caret :])

    def edited(self) -> None:
        self._complaint = ""
        self._ask()

    def _ask(self) -> None:
        asked = (self.text, self.caret)

        def offer(offers: Completions) -> None:
            if (self.text, self.caret) == asked:
                self._offers = offers
                self.move(self._steps_ahead)

        self._forget_offers()
        self._offers = None
        self._complete(*asked, offer)

    def _forget_offers(self) -> None:
        self._offers = _NO_OFFERS
        self._chosen = -1
        self._steps_ahead = 0
        self.top = 0

    def move(self, rows: int) -> None:
        if (offers := self._offers) is None:
            self._steps_ahead += rows
        elif offers.items and rows:
            end = offers.end if self._chosen < 0 else self.caret
            self._chosen = ((self._chosen if rows > 0 else max(self._chosen, 0)) + rows) % len(offers.items)
            before = self.text[: offers.start] + offers.items[self._chosen].text
            self.text = before + self.text[end:]
            self.caret = len(before)

    def cancel(self) -> None:
        """What was typed is not lost: it can be recalled."""
        super().cancel()
        self._recall.add(self.text)

    def press(self, key: str) -> None:
        if key == "enter":
            self.closed = True
            self._recall.add(self.text)
            self._accept(self.text.strip())
        elif key == "ctrl+o" and self._edit:
            self._edit(self.text or self._example)
            self.closed = True
        elif key == "tab" and not self.text and self._example:
            self._show(self._example)
        elif key in _STEPS:
            if self._offers is _NO_OFFERS:
                self.edited()
            self.move(_STEPS[key])
        elif key in _RECALL:
            self._recalled[self._age] = self.text
            self._age = clamp(self._age + _RECALL[key], len(self._recalled) - 1)
            self._show(self._recalled[self._age])
        else:
            self._forget_offers()
            super().press(key)

    def _show(self, text: str) -> None:
        self.text = text
        self.caret = len(text)
        self._complaint = ""
        self._forget_offers()
