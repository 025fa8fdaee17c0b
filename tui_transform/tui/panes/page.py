"""Tabs that only have something to say: a wait, an error, or how to begin."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache

from tui_transform.engine.core.errors import Problem
from tui_transform.engine.core.reports import diff_report
from tui_transform.tui.model.findings import Caution, ink_of
from tui_transform.tui.model.inquiry import Inquiry
from tui_transform.tui.paint.lines import Line, fit, key_hints, spread
from tui_transform.tui.paint.view import Hint, TextView
from tui_transform.tui.paint.wrapping import paragraph, wrap

_INKS = {"heading": "title", "added": "success", "removed": "error", "changed": "warning", "note": "muted"}


class Page(TextView):
    def __init__(
        self, page: Callable[[int], list[Line]], hints: Sequence[Hint] = (), title: str = ""
    ) -> None:
        """`page` lays the text out for a width."""
        self._page = cache(page)
        self._hints = list(hints)
        self.title = title

    def hints(self) -> list[Hint]:
        return self._hints

    def page(self) -> list[Line]:
        return self._page(self.width)


def empty_state(text: str, width: int, ways_on: Sequence[tuple[str, str]] = ()) -> list[Line]:
    """Why a pane has nothing to show, and the keys that would fill it."""
    keys = ([(" ", ""), *key_hints([way])] for way in ways_on)
    return [[], *paragraph(text, "muted", width - 1, margin=1), [], *keys]


def problem_lines(problem: Problem, width: int) -> list[Line]:
    place = [(" in ", "muted"), (str(problem.location), "underline")] if problem.location else []
    kind = "Warning" if isinstance(problem, Caution) else str(problem.kind)
    heading = wrap([(kind, f"{ink_of(problem)} bold"), *place], width - 1)
    excerpt = (problem.excerpt or "").splitlines()
    return [
        *([(" ", ""), *row] for row in heading),
        *paragraph(problem.message.strip(), "", width, margin=1),
        *(fit([(f" {line}", "" if line.startswith(">") else "muted")], width) for line in excerpt),
        *(row for step in problem.trail for row in paragraph(f"through {step}", "muted", width, margin=1)),
        *(paragraph(problem.hint, "secondary", width, margin=1) if problem.hint else []),
    ]


def report_lines(report: Iterable[diff_report.Line], width: int) -> list[Line]:
    lines: list[Line] = []
    for style, text in report:
        ink = _INKS.get(style, "")
        in_table = text.startswith(" ")  # it keeps its columns, and scrolls sideways
        lines += [[(f" {text}", ink)]] if in_table else paragraph(text, ink, width, margin=1)
    return lines


def outdated_lines(inquiry: Inquiry, width: int) -> list[Line]:
    if not inquiry.outdated:
        return []
    return [
        spread([(f" ↻ Out of date: {inquiry.outdated}", "warning")], [*key_hints([("p", "again ")])], width)
    ]
