"""A tab that only has something to say: a wait, an error, a report, or how to begin."""

from collections.abc import Callable, Sequence
from functools import cache

from tui_transform.tui.paint.lines import Line, key_hints
from tui_transform.tui.paint.view import TextView
from tui_transform.tui.paint.wrapping import paragraph


class Page(TextView):
    def __init__(self, page: Callable[[int], list[Line]], hints: Sequence[str] = (), title: str = "") -> None:
        """`page` lays the text out for a width."""
        self._page, self._hints, self.title = cache(page), list(hints), title

    def hints(self) -> list[str]:
        return self._hints

    def page(self) -> list[Line]:
        return self._page(self.width)


def empty_state(text: str, width: int, ways_on: Sequence[tuple[str, str]] = ()) -> list[Line]:
    """Why a pane has nothing to show, and the keys that would fill it."""
    keys = ([(" ", ""), *key_hints([way])] for way in ways_on)
    return [[], *paragraph(text, "muted", width - 1, margin=1), [], *keys]
