"""Output for terminals without UTF-8."""

from rich.cells import cell_len
from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter

_LOOK_ALIKES = {
    "─━╌–—": "-",
    "│": "|",
    "╭╮╰╯┌┐└┘├┤┬┴┼": "+",
    "▶▸→›": ">",
    "←‹": "<",
    "▾↓": "v",
    "↑▲": "^",
    "✓•": "*",
    "✗": "x",
    "≠": "T",
    "⊘": "-",
    "○": "o",
    "·░": ".",
    "█▐●▄▅▆▇": "#",
    "▁▂▃": "_",
    "…↻": "~",
    "↵": "$",
}
_TABLE = {ord(symbol): stand_in for symbols, stand_in in _LOOK_ALIKES.items() for symbol in symbols}


class AsciiOnly(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [s if s.text.isascii() else Segment(_to_ascii(s.text), s.style) for s in segments]


def _to_ascii(text: str) -> str:
    return "".join(c if c.isascii() else "?" * cell_len(c) for c in text.translate(_TABLE))
