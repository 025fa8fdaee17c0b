"""What a model's code would change in the data, with the nodes downstream to go to."""

from functools import lru_cache, partial

from tui_transform.engine.core.reports.diff_report import listed_downstream, report
from tui_transform.engine.core.reports.queries import Diff
from tui_transform.tui.model.inquiry import Inquiry
from tui_transform.tui.paint.lines import Line, tint
from tui_transform.tui.paint.view import Hint, TextView, clamp
from tui_transform.tui.panes.page import outdated_lines, report_lines


class DiffPane(TextView):
    """It scrolls like any page, until the list at its end is in view. Then a cursor walks that list."""

    def __init__(self, inquiry: Inquiry, diff: Diff) -> None:
        self.inquiry = inquiry
        self.title = inquiry.title
        self._report = lru_cache(2)(partial(report_lines, report(diff)))
        self._downstream = listed_downstream(diff)
        self._tail = len(self._downstream) + (len(diff.downstream) > len(self._downstream))
        self._chosen = 0

    def hints(self) -> list[Hint]:
        return ["open" if self.target else "zoom", "build", "copy", "back"]

    def page(self) -> list[Line]:
        return [*outdated_lines(self.inquiry, self.width), *self._report(self.width)]

    @property
    def _cursor_row(self) -> int:
        """Counted from the top of the pane."""
        return self.extent() - self._tail + self._chosen - self.top

    @property
    def target(self) -> str | None:
        in_view = self._downstream and 0 <= self._cursor_row < self.height
        return self._downstream[self._chosen].unique_id if in_view else None

    def lines(self) -> list[Line]:
        lines = super().lines()
        if self.focused and self.target:
            lines[self._cursor_row] = tint(lines[self._cursor_row], "cursor", self.width)
        return lines

    def move(self, rows: int) -> None:
        chosen = clamp(self._chosen + rows, len(self._downstream) - 1)
        if abs(rows) == 1 and self.target and chosen != self._chosen:
            self._chosen = chosen
            rows = 0 if self.target else rows
        super().move(rows)
        if rows and self._downstream:
            first = self._chosen - self._cursor_row  # the entry on the pane's first row
            self._chosen = clamp(
                min(max(self._chosen, first), first + self.height - 1), len(self._downstream) - 1
            )

    def click(self, x: int, y: int) -> None:
        if 0 <= (chosen := self._chosen + y - self._cursor_row) < len(self._downstream):
            self._chosen = chosen
