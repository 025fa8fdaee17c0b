"""`?`: the keys and the symbols."""

from functools import partial
from itertools import zip_longest

from tui_transform.tui.dialogs.pager import Pager
from tui_transform.tui.model.status import STATE_LOOK
from tui_transform.tui.paint.lines import Line, cells, pad, spread, width_of
from tui_transform.tui.paint.wrapping import wrap

_COLUMN_WIDTH = 52
_MOST_COLUMNS = 3
_MARKS = [
    ("▲", "error", "a problem in the code"),
    ("M", "warning", "changed in git"),
    ("A", "success", "new in git"),
    ("●", "selected", "marked"),
]

Groups = dict[str, list[tuple[str, str]]]  # under each heading, keys and what they do


def help_page(groups: Groups) -> Pager:
    return Pager("Keys", partial(_page, groups), widest=_MOST_COLUMNS * _COLUMN_WIDTH + 2)


def _page(groups: Groups, width: int) -> list[Line]:
    columns: list[list[Line]] = [[] for _ in range(max(width // _COLUMN_WIDTH, 1))]
    room = width // len(columns)
    blocks = [_group(name, keys, room - 1) for name, keys in groups.items()]
    total = sum(map(len, blocks))
    passed = 0
    for block in blocks:
        columns[int((passed + len(block) / 2) / total * len(columns))] += block
        passed += len(block)
    rows = zip_longest(*columns, fillvalue=[("", "")])
    return [[span for line in row for span in spread(line, [], room)] for row in rows] + _symbols(width)


def _group(name: str, keys: list[tuple[str, str]], width: int) -> list[Line]:
    indent = max(cells(key) for key, _ in keys) + 2
    lines = ([(pad(key, indent), "key"), (effect, "")] for key, effect in keys)
    return [[(name, "title")], *(row for line in lines for row in wrap(line, width, indent)), []]


def _symbols(width: int) -> list[Line]:
    symbols = [(*look, state.name.lower().replace("_", " ")) for state, look in STATE_LOOK.items()] + _MARKS
    lines: list[Line] = [[]]
    for symbol, ink, name in symbols:
        if width_of(lines[-1]) + cells(f"{symbol} {name}") > width:
            lines.append([])
        lines[-1] += [(symbol, ink), (f" {name}  ", "muted")]
    return lines
