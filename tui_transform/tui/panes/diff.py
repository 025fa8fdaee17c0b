"""What a model's code would change in the data."""

from tui_transform.engine.insight.diff_report import report
from tui_transform.engine.insight.queries import Diff
from tui_transform.tui.paint.lines import Line
from tui_transform.tui.paint.wrapping import paragraph
from tui_transform.tui.panes.page import Page

_INKS = {"heading": "title", "added": "success", "removed": "error", "changed": "warning", "note": "muted"}


def diff_page(diff: Diff, title: str) -> Page:
    def page(width: int) -> list[Line]:
        lines: list[Line] = []
        for style, text in report(diff):
            ink = _INKS.get(style, "")
            in_table = text.startswith(" ")  # it keeps its columns, and scrolls sideways
            lines += [[(f" {text}", ink)]] if in_table else paragraph(text, ink, width, margin=1)
        return lines

    return Page(page, ["focusing.zoom", "running.build", "copying.copy", "general.back_out"], title)
