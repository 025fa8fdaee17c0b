"""A small chart of a column of numbers, with a bar for each row."""

from collections.abc import Sequence
from math import isfinite

from tui_transform.engine.core.reports.queries import Cell
from tui_transform.tui.paint.lines import Line, cells, pad

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_WIDEST_BAR = 6
_LONGEST_LABEL = 14


def chart(values: Sequence[Cell], cursor: int, width: int, height: int) -> list[Line]:
    """Bars rise from zero, and a negative one has another colour. Rows that do not fit go by in pages."""
    numbers = list(map(_number, values))
    tallest = max(range(len(numbers)), key=lambda index: abs(numbers[index]))
    label = (values[tallest] or "").removeprefix("-")
    if cells(label) > _LONGEST_LABEL:
        label = f"{abs(numbers[tallest]):.6g}"
    room = max(width - cells(label) - 4, 1)
    step = min(max(room // len(numbers), 1), _WIDEST_BAR)
    first = cursor - cursor % (room // step)
    scale = height * 8 / (abs(numbers[tallest]) or 1)
    lines = []
    for level in reversed(range(height)):
        axis = label if level == height - 1 else "" if level else "0"
        line: Line = [(f" {pad(axis, cells(label), right=True)} │", "muted")]
        for index, number in enumerate(numbers[first : first + room // step], first):
            eighths = max(round(abs(number) * scale), bool(number))
            ink = "key" if index == cursor else "error" if number < 0 else "primary"
            line.append(((_EIGHTHS[min(max(eighths - level * 8, 0), 8)] * max(step - 1, 1)).ljust(step), ink))
        lines.append(line)
    return lines


def _number(cell: Cell) -> float:
    number = float(cell or 0)
    return number if isfinite(number) else 0.0
