"""Breaking a long line into rows."""

import re
from collections.abc import Iterator

from tui_transform.engine.core.text.terminal import one_line, text_width
from tui_transform.tui.paint.lines import Line, between, text_of, width_of

_WORD = re.compile(r"\s*\S+|\s+")
_UP_TO_PUNCTUATION = re.compile(r"[^(./,]*[(./,]|.+")


def wrap(line: Line, width: int, indent: int = 0) -> list[Line]:
    """Break between words where that is possible. Rows after the first start `indent` cells in."""
    if width_of(line) <= width or width < 4:
        return [line]
    indent = min(indent, width // 2)
    line = [(one_line(text), ink) for text, ink in line]
    first, *rest = (between(line, start, end) for start, end in _rows(text_of(line), width, indent))
    return [first, *([(" " * indent, ""), *row] for row in rest)]


def _rows(text: str, width: int, indent: int) -> Iterator[tuple[int, int]]:
    """Where each starts and ends."""
    start = end = used = 0
    for word in _words(text, width - indent):
        size = text_width(word)
        if used + size > width and used > indent and size <= width - indent:
            yield start, end
            start = end + len(word) - len(word.lstrip())
            used = indent
            size = text_width(word.lstrip())
        end += len(word)
        used += size
        while used > width:
            room = width - indent * bool(start)
            cuts = range(min(start + room, end), start, -1)
            cut = next(cut for cut in cuts if text_width(text[start:cut]) <= room)
            yield start, cut
            start = cut
            used = indent + text_width(text[start:end])
    yield start, end


def _words(text: str, room: int) -> Iterator[str]:
    """With the spaces before them. One too long for a row is better broken after its punctuation."""
    for word in _WORD.findall(text):
        yield from [word] if text_width(word) <= room else _UP_TO_PUNCTUATION.findall(word)


def paragraph(text: str, ink: str, width: int, margin: int = 0) -> list[Line]:
    """Text of several lines, wrapped."""
    rows = (row for line in text.expandtabs(4).split("\n") for row in wrap([(line, ink)], width - margin))
    return [[(" " * margin, ""), *row] for row in rows]
