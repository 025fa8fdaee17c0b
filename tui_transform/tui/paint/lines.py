"""A line is a list of (text, ink) spans. An ink is palette names separated by spaces, never markup."""

import re
from collections.abc import Iterable
from sys import maxsize

from rich.cells import set_cell_size
from rich.segment import Segment

from tui_transform.engine.core.text.terminal import one_line, text_width

Span = tuple[str, str]
Line = list[Span]


def cells(text: str) -> int:
    return text_width(one_line(text))


def width_of(line: Line) -> int:
    return sum(cells(text) for text, _ in line)


def text_of(line: Line) -> str:
    return "".join(text for text, _ in line)


def shorten(text: str, width: int) -> str:
    if cells(text) <= width:
        return text
    return set_cell_size(one_line(text), width - 1).rstrip() + "…" if width > 0 else ""


def shorten_name(name: str, width: int) -> str:
    """Names in one folder tend to share their start, so the end is what must survive."""
    if cells(name) <= width or width < 8:
        return shorten(name, width)
    head = (width - 1) // 3
    tail = width - 1 - head
    start = crop([(name, "")], 0, head)
    end = crop([(name, "")], cells(name) - tail, tail)
    return f"{text_of(start).rstrip()}…{text_of(end).lstrip()}"  # half of a wide letter leaves a space


def pad(text: str, width: int, right: bool = False) -> str:
    text = shorten(text, width)
    gap = " " * (width - cells(text))
    return gap + text if right else text + gap


def crop(line: Line, start: int, width: int) -> Line:
    """The cells from `start` on, at most `width` of them."""
    shown: Line = []
    for text, ink in line:
        if width <= 0:
            break
        size = cells(text)
        if start >= size:
            start -= size
            continue
        if start or size > width:
            size = min(size - start, width)
            text = set_cell_size(Segment(one_line(text)).split_cells(start)[1].text, size)
        shown.append((text, ink))
        start = 0
        width -= size
    return shown


def window(line: Line, start: int, width: int) -> Line:
    """Like `crop`, with a mark at the edge if the line goes on."""
    if width_of(line) <= start + width:
        return crop(line, start, width)
    return [*crop(line, start, width - 1), ("›", "muted")]


def fit(line: Line, width: int) -> Line:
    """The line, ending in an ellipsis if it is too long."""
    if width_of(line) <= width:
        return line
    return [*crop(line, 0, width - 1), ("…", "muted")] if width > 0 else []


def spread(left: Line, right: Line, width: int) -> Line:
    """Exactly `width` cells, with one part at each end. The left part gives way."""
    right = fit(right, width)
    room = width - width_of(right)
    left = fit(left, room - bool(right))
    return [*left, (" " * (room - width_of(left)), ""), *right]


def tint(line: Line, ink: str, width: int = 0) -> Line:
    """The line with `ink` laid over it, filled out to `width`."""
    filled = [*line, (" " * (width - width_of(line)), "")] if width else line
    return [(text, f"{own} {ink}") for text, own in filled]


def between(line: Line, start: int, end: int) -> Line:
    """`start` and `end` count characters."""
    part: Line = []
    for text, ink in line:
        if kept := text[max(start, 0) : max(end, 0)]:
            part.append((kept, ink))
        start -= len(text)
        end -= len(text)
    return part


def tint_range(line: Line, start: int, end: int, ink: str) -> Line:
    return [*between(line, 0, start), *tint(between(line, start, end), ink), *between(line, end, maxsize)]


def tint_matches(line: Line, needle: str, ink: str = "match") -> Line:
    if needle:
        for match in re.finditer(re.escape(needle), text_of(line), re.IGNORECASE):
            line = tint_range(line, match.start(), match.end(), ink)
    return line


def joined(parts: Iterable[Line], separator: Span) -> Line:
    return [span for part in parts if part for span in (separator, *part)][1:]


def key_hints(hints: Iterable[tuple[str, str]]) -> Line:
    return joined(([(key, "key"), (f" {label}", "muted")] for key, label in hints), ("  ", ""))


def bar(fraction: float, width: int) -> Line:
    filled = round(min(max(fraction, 0), 1) * width)
    return [("█" * filled, "primary"), ("░" * (width - filled), "faint")]
