"""What the source, compiled and sent tabs share: numbered, highlighted lines that wrap."""

from tui_transform.tui.paint.lines import Line, tint, tint_matches
from tui_transform.tui.paint.syntax import Code, code
from tui_transform.tui.paint.view import SearchedView, clamp, follow
from tui_transform.tui.paint.wrapping import wrap

_NUMBER_INKS = {None: "faint", "error": "danger", "warning": "match"}


class CodeView(SearchedView):
    def __init__(self) -> None:
        self.code: Code = code("", None)
        self.cursor = 0
        self.faulty_lines: dict[int, str] = {}  # "error" or "warning"; counted from 0, like the cursor
        self._line_at_row: list[int] = []

    def extent(self) -> int:
        return len(self.code.texts)

    def decorate(self, index: int, line: Line) -> Line:
        return line

    def rows(self, height: int) -> list[Line]:
        self.cursor = min(self.cursor, self.extent() - 1)
        wrapped = self._settle(height)
        rows: list[Line] = []
        self._line_at_row = []
        for index in range(self.top, self.extent()):
            if len(rows) >= height:
                break
            rows += wrapped.get(index) or self._wrapped(index)
            self._line_at_row += [index] * (len(rows) - len(self._line_at_row))
        return rows[:height]

    def _settle(self, height: int) -> dict[int, list[Line]]:
        """Scroll until the cursor's line is in view, allowing for the lines that wrap above it."""
        top = follow(self.top, self.cursor, height, self.extent() + height)
        # The wheel or wrapped lines may have scrolled past the last full page. That is kept, not added to.
        kept = self.top if self.top <= self.cursor else 0
        top = min(top, max(self.extent() - height, kept))
        wrapped = {index: self._wrapped(index) for index in range(top, min(self.cursor + 2, self.extent()))}
        while top < self.cursor and sum(map(len, wrapped.values())) > height:
            del wrapped[top]
            top += 1
        self.top = top
        return wrapped

    def _wrapped(self, index: int) -> list[Line]:
        text = self.code.texts[index]
        digits = max(len(str(self.extent())), 2)
        line = tint_matches(self.decorate(index, self.code.line(index)), self.needle)
        rows = wrap(line, self.width - digits - 1, len(text) - len(text.lstrip()) + 2)
        number = (f"{index + 1:>{digits}}", _NUMBER_INKS[self.faulty_lines.get(index)])
        rows = [[(" " * digits, "") if n else number, (" ", ""), *row] for n, row in enumerate(rows)]
        if index == self.cursor and self.shows_cursor():
            return [tint(row, "cursor" if self.focused else "rest", self.width) for row in rows]
        return rows

    def shows_cursor(self) -> bool:
        return self.focused or self.cursor > 0

    def move(self, rows: int) -> None:
        self.cursor = clamp(self.cursor + rows, self.extent() - 1)

    def scroll(self, rows: int) -> None:
        self.top = clamp(self.top + rows, self.extent() - self.height // 2)
        self.move(rows)

    def click(self, x: int, y: int) -> None:
        if 0 <= y < len(self._line_at_row):
            self.move(self._line_at_row[y] - self.cursor)

    def searched_texts(self) -> list[str]:
        return self.code.texts

    def search_start(self) -> int:
        return self.cursor
