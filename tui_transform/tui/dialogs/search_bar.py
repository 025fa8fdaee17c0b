"""`/`: filtering or searching the focused pane as the text is typed."""

from tui_transform.tui.dialogs.text_box import TextBox
from tui_transform.tui.paint.lines import Line, key_hints, spread
from tui_transform.tui.paint.view import View


class SearchBar(TextBox):
    place = "footer"
    keys = (("↑↓", "next"), ("Enter", "keep"), ("Esc", "clear"))

    def __init__(self, pane: View) -> None:
        super().__init__()
        self._pane = pane
        self.on_cancel = lambda: pane.search("")

    def lines(self) -> list[Line]:
        return [spread(self.prompt(), [*key_hints(self.keys), (" ", "")], self.width)]

    def prompt(self) -> Line:
        remark = [(" no match", "warning")] if self.text and self._pane.missed else []
        return self.box(" filter: " if self._pane.filters else " search: ") + remark

    def edited(self) -> None:
        self._pane.search(self.text)

    def press(self, key: str) -> None:
        if key == "enter":
            self.closed = True
            if not self.text and self._pane.needle:
                self._pane.next_match(1)
        elif key in ("up", "down"):
            self._pane.next_match(1 if key == "down" else -1)
        else:
            super().press(key)
