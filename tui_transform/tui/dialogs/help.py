"""`?`: the keys and the symbols."""

from itertools import zip_longest

from tui_transform.tui.dialogs.reader import Reader
from tui_transform.tui.keys import GROUPS
from tui_transform.tui.look import STATE_LOOK
from tui_transform.tui.paint.lines import Line, pad, spread
from tui_transform.tui.paint.wrapping import wrap

_KEY_WIDTH = 13
_COLUMN_WIDTH = 62
_MARKS = [("M", "warning", "changed in git"), ("A", "success", "new in git"), ("●", "selected", "marked")]


def help_page() -> Reader:
    return Reader("Keys", _page, widest=2 * _COLUMN_WIDTH + 2)


def _page(width: int) -> list[Line]:
    if width < 2 * _COLUMN_WIDTH:
        return [line for group in GROUPS for line in _group(group, width)] + _symbols(width)
    groups = [_group(group, _COLUMN_WIDTH) for group in GROUPS]
    half = sum(map(len, groups)) / 2
    left: list[Line] = []
    right: list[Line] = []
    for group in groups:
        (left if not right and len(left) + len(group) / 2 <= half else right).extend(group)
    rows = zip_longest(left, right, fillvalue=[("", "")])
    return [spread(first, [], _COLUMN_WIDTH) + second for first, second in rows] + _symbols(width)


def _group(name: str, width: int) -> list[Line]:
    keys = ([(pad(" ".join(key.shown), _KEY_WIDTH), "key"), (key.help, "")] for key in GROUPS[name])
    return [[(name, "title")], *(row for key in keys for row in wrap(key, width, _KEY_WIDTH)), []]


def _symbols(width: int) -> list[Line]:
    symbols = [(*look, state.name.lower()) for state, look in STATE_LOOK.items()] + _MARKS
    spans = [span for symbol, ink, name in symbols for span in ((symbol, ink), (f" {name}   ", "muted"))]
    return wrap(spans, width)
