"""What a frame shows. A view is asked for its visible lines after every change, and for no others."""

from collections.abc import Sequence
from typing import Literal

from tui_transform.tui.errors import Unavailable
from tui_transform.tui.paint.lines import Line, text_of, tint, tint_matches, width_of, window

FAR = 10**9  # a move that reaches either end

# The footer's word for a key. The key table says which key each one is.
Hint = (
    Literal["help", "search", "back", "quit", "tab", "zoom", "parent", "child", "open", "deeper", "failure"]
    | Literal["widen", "select", "mark", "build", "retry", "cancel", "preview", "CTE", "SQL", "info"]
    | Literal["edit", "YAML", "add", "sort", "copy", "export", "update"]
    | Literal["query", "where", "values", "profile"]
)


class View:
    keys: tuple[tuple[str, str], ...] = ()  # a dialog's own keys, and what each does
    width = 0
    height = 0
    focused = False
    top = 0
    needle = ""  # what `/` was last given
    missed = False  # whether a search found nothing
    note_gives_way = False  # to the frame's signpost, if there is no room for both
    filters = False  # whether `/` hides what does not match, or only moves to what does

    def lines(self) -> list[Line]:
        """At most `height` lines. Longer ones than `width` are cut."""
        raise NotImplementedError

    def hints(self) -> list[Hint]:
        """The keys that the footer offers while the view has the focus."""
        return []

    def note(self) -> Line:
        """A remark for the bottom border."""
        return []

    def extent(self) -> int:
        """The number of lines in all, for the scroll bar."""
        return 0

    def move(self, rows: int) -> None:
        self.top = clamp(self.top + rows, self.extent() - self.height)

    def move_sideways(self, step: int) -> None:
        """Left is -1 and right is 1."""
        raise Unavailable("There is nothing to the side here.")

    def scroll(self, rows: int) -> None:
        self.move(rows)

    def click(self, x: int, y: int) -> None:
        """A click on the content, counted from its top left."""

    def search(self, needle: str) -> None:
        self.needle = needle

    def next_match(self, step: int) -> None:
        self.move(step)


class ListView(View):
    """Rows of one line each, with a cursor."""

    cursor = 0

    def row(self, index: int) -> Line:
        raise NotImplementedError

    def lines(self) -> list[Line]:
        return self.rows(self.height)

    def rows(self, height: int) -> list[Line]:
        total = self.extent()
        self.cursor = clamp(self.cursor, total - 1)
        self.top = follow(self.top, self.cursor, height, total)
        return [self._shown(index) for index in range(self.top, min(self.top + height, total))]

    def shows_cursor(self) -> bool:
        return True

    def _shown(self, index: int) -> Line:
        if index != self.cursor or not self.shows_cursor():
            return self.row(index)
        return tint(self.row(index), "cursor" if self.focused else "rest", self.width)

    def move(self, rows: int) -> None:
        self.cursor = clamp(self.cursor + rows, self.extent() - 1)

    def click(self, x: int, y: int) -> None:
        if y >= 0 and self.top + y < self.extent():
            self.move(self.top + y - self.cursor)


def clamp(value: int, most: int) -> int:
    """Never negative, even if `most` is, as the last index of an empty list would be."""
    return max(min(value, most), 0)


def follow(top: int, cursor: int, height: int, total: int) -> int:
    """The first row to show so that the cursor is in view, with a little around it."""
    if not top - height < cursor < top + 2 * height:
        top = cursor - height // 2
    margin = min(2, (height - 1) // 3)
    top = min(max(top, cursor + margin + 1 - height), cursor - margin)
    return clamp(top, total - height)


class SearchedView(View):
    """`/` moves to what matches, going round at either end."""

    def searched_texts(self) -> Sequence[str]:
        raise NotImplementedError

    def search_start(self) -> int:
        """The index of the text that the user is at."""
        raise NotImplementedError

    def go_to_match(self, index: int) -> None:
        self.move(index - self.search_start())

    def search(self, needle: str) -> None:
        self.needle = needle
        self.missed = False
        if needle:
            self._seek(self.search_start() - 1, 1)

    def next_match(self, step: int) -> None:
        self._seek(self.search_start(), step)

    def _seek(self, after: int, step: int) -> None:
        texts = self.searched_texts()
        wanted = self.needle.lower()
        order = ((after + step * distance) % len(texts) for distance in range(1, len(texts) + 1))
        found = next((index for index in order if wanted in texts[index].lower()), None)
        self.missed = found is None
        if found is not None:
            self.go_to_match(found)


class TextView(SearchedView):
    """A page of lines, with no cursor."""

    left = 0
    _match = 0  # not always the top line, since the last page cannot scroll further

    def page(self) -> list[Line]:
        raise NotImplementedError

    def extent(self) -> int:
        return len(self.page())

    def lines(self) -> list[Line]:
        self.move(0)
        shown = self.page()[self.top : self.top + self.height]
        return [window(tint_matches(line, self.needle), self.left, self.width) for line in shown]

    def move_sideways(self, step: int) -> None:
        widest = max(map(width_of, self.page()), default=0)
        self.left = clamp(self.left + step * (self.width // 3), widest - self.width)

    def searched_texts(self) -> list[str]:
        return [text_of(line) for line in self.page()]

    def search_start(self) -> int:
        return self._match if self.top <= self._match < self.top + self.height else self.top

    def go_to_match(self, index: int) -> None:
        self._match = index
        self.move(index - self.top)
