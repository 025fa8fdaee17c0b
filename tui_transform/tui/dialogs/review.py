"""A branch's changes: a list of nodes, and for each its code diff and its data diff."""

from collections.abc import Callable, Iterable
from functools import partial

from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.reports import diff_report
from tui_transform.engine.core.reports.queries import Diff, Review, ReviewedNode
from tui_transform.engine.core.reports.review_report import SIGNS, headline, outcome, report, rows_of
from tui_transform.engine.core.text.terminal import one_line
from tui_transform.tui.dialogs.dialog import Dialog, rows_moved
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.paint.lines import Line, shorten_name, spread, width_of
from tui_transform.tui.paint.view import ListView, View
from tui_transform.tui.paint.wrapping import paragraph
from tui_transform.tui.panes.page import Page, problem_lines, report_lines

_OUTDATED = "Out of date: a file was saved. M reviews again."
_LIST_WIDTH = 48
_SIDE_BY_SIDE = 120
_STATUS_INKS = {"added": "success", "changed": "warning", "deleted": "error", "downstream": "muted"}
_CODE_INKS = {"+": "success", "-": "error", "@": "muted"}
_STEPS = {"]": 1, "[": -1}
_SIDEWAYS = {"l": 1, "right": 1, "h": -1, "left": -1}


class ReviewDialog(Dialog):
    """Moving in the list sends no SQL: `d` asks for the rows."""

    def __init__(
        self,
        review: Review,
        ask_for_rows: Callable[["ReviewDialog", ReviewedNode], None],
        stop: Callable[[], object],
        go_to: Callable[[str], None],
        is_outdated: Callable[[], bool],
        again: Callable[[], None],
    ) -> None:
        self.title = f"Review of {review.branch} against {review.base}"
        self._review = review
        self._ask_for_rows = ask_for_rows
        self._stop = stop
        self._go_to = go_to
        self._is_outdated = is_outdated
        self._again = again
        self._list = _NodeList(review)
        self._is_reading = False  # the keys move in the page, and not in the list
        self._shown: tuple[int, Page] | None = None  # with its row in the list

    @property
    def keys(self) -> tuple[tuple[str, str], ...]:  # type: ignore[override]
        rows = ("x", "cancel") if self._list.asking else ("d", "diff rows")
        if self._is_reading:
            return (rows, ("] [", "next, previous"), ("f", "go to it"), ("Esc", "back"))
        return (("Enter", "open"), rows, ("f", "go to it"), ("Esc", "close"))

    def size(self, width: int, height: int) -> tuple[int, int]:
        return width, height

    def show_rows(self, node: ReviewedNode, found: Diff | TransformError) -> None:
        node.diff = found if isinstance(found, Diff) else None
        node.failure = None if isinstance(found, Diff) else found.problem()
        self._stop_asking()

    @property
    def _page(self) -> Page:
        if not self._shown or self._shown[0] != self._list.cursor:
            node = self._list.node
            lay_out = partial(self._node_lines, node) if node else self._summary_lines
            self._shown = self._list.cursor, Page(lay_out)
        page = self._shown[1]
        page.width = self.width - (_LIST_WIDTH + 1) * self._is_wide
        page.height = self.height
        return page

    @property
    def _is_wide(self) -> bool:
        return self.width >= _SIDE_BY_SIDE

    @property
    def _active(self) -> View:
        return self._page if self._is_reading else self._list

    def lines(self) -> list[Line]:
        self._list.width = _LIST_WIDTH if self._is_wide else self.width
        self._list.height = self.height
        self._list.focused = not self._is_reading
        if self._is_wide:
            left, right = (_filled(view.lines(), self.height) for view in (self._list, self._page))
            lines = [
                [*spread(a, [], _LIST_WIDTH), ("│", "edge"), *b] for a, b in zip(left, right, strict=True)
            ]
        else:
            lines = self._active.lines()
        self.top = self._active.top
        return lines

    def extent(self) -> int:
        return self._active.extent()

    def note(self) -> Line:
        if self._is_outdated():
            return [(_OUTDATED, "warning")]
        return [(headline(self._review), "muted")] if self._is_wide else []

    def move(self, rows: int) -> None:
        self._active.move(rows)

    def click(self, x: int, y: int) -> None:
        self._is_reading = x > _LIST_WIDTH if self._is_wide else self._is_reading
        self._active.click(x, y)

    def press(self, key: str) -> None:
        node = self._list.node
        if rows := rows_moved(key, self.height):
            self.move(rows)
        elif key in _STEPS:
            self._list.move(_STEPS[key])
        elif key in _SIDEWAYS:
            self._page.move_sideways(_SIDEWAYS[key])
        elif key in ("enter", "tab", "shift+tab"):
            self._is_reading = key == "enter" or not self._is_reading
        elif key == "d":
            self._diff_rows(node)
        elif key == "x":
            self._stop_asking()
        elif key == "f" and node and node.status != "deleted":
            self._close()
            self._go_to(node.unique_id)
        elif key == "backspace":
            self.cancel()
        elif key == "M" and self._is_outdated():
            self._close()
            self._again()
        elif key in ("q", "M"):
            self._close()

    def cancel(self) -> None:
        if self._is_reading:
            self._is_reading = False
        else:
            self._close()

    def _close(self) -> None:
        self._stop_asking()
        self.closed = True

    def _diff_rows(self, node: ReviewedNode | None) -> None:
        if self._is_outdated():  # the rows would be those of other code than is shown
            raise Unavailable(_OUTDATED)
        if not (node and node.is_comparable):
            reason = (node and node.left_out) or "it is no model whose rows may differ"
            raise Unavailable(f"It cannot be diffed: {reason}.")
        self._ask_for_rows(self, node)
        self._list.asking = node
        self._is_reading |= not self._is_wide
        self._shown = None

    def _stop_asking(self) -> None:
        if asking := self._list.asking:
            self._stop()
            self._list.asking = None
            if self._list.node is asking or self._list.node is None:
                self._shown = None

    def _summary_lines(self, width: int) -> list[Line]:
        """Errors lose their indent, so that they are wrapped like any sentence."""
        errors = {f"  {one_line(str(error))}" for error in self._review.errors}
        lines = report(self._review)
        return report_lines(
            (line._replace(text=line.text[2:]) if line.text in errors else line for line in lines), width
        )

    def _node_lines(self, node: ReviewedNode, width: int) -> list[Line]:
        errors = [str(error) for error in self._review.errors if error.unique_id == node.unique_id]
        has_exact_columns = node.diff and node.diff.built
        sections = {
            "Errors": _wrapped(errors, "error", width),
            "Broken contract": _wrapped(node.broken_contract, "error", width),
            "Columns": report_lines(
                diff_report.column_lines([] if has_exact_columns else node.columns), width
            ),
            "Data": self._rows(node, width),
            "Code": [[(f" {line.expandtabs(4)}", _CODE_INKS.get(line[:1], ""))] for line in node.code_diff],
        }
        what = ": ".join(filter(None, [node.status, "; ".join(node.changes)]))
        lines = [[(f" {node.label}", "title"), (f"  {node.path}", "muted")]]
        lines += paragraph(what, _STATUS_INKS[node.status], width, margin=1)
        for heading, body in sections.items():
            lines += [[], [(f" {heading}", "title")], *body] if body else []
        return lines

    def _rows(self, node: ReviewedNode, width: int) -> list[Line]:
        if self._list.asking is node:
            return _wrapped(["Asking the warehouse… x cancels."], "muted", width)
        if node.failure:
            return problem_lines(node.failure, width)
        if node.diff:
            return report_lines(rows_of(node), width)
        if node.is_comparable:
            return _wrapped([f"d compares its rows with those on {self._review.base}."], "muted", width)
        return _wrapped([f"Not compared, since {node.left_out}."] if node.left_out else [], "muted", width)


class _NodeList(ListView):
    """The summary, and then the nodes. Tests are only in the summary."""

    def __init__(self, review: Review) -> None:
        self._nodes = [None, *(node for node in review.nodes if not node.kind.endswith("test"))]
        self._errors = len(review.errors)
        self._broken = {error.unique_id for error in review.errors}
        self.asking: ReviewedNode | None = None
        self.cursor = min(len(self._nodes) - 1, 0 if review.errors or review.notes else 1)

    @property
    def node(self) -> ReviewedNode | None:
        return self._nodes[self.cursor]

    def extent(self) -> int:
        return len(self._nodes)

    def row(self, index: int) -> Line:
        if (node := self._nodes[index]) is None:
            return spread(
                [("   Summary", "bold")], [("errors " if self._errors else "", "error")], self.width
            )
        right = [self._remark(node), (" ", "")]
        name = shorten_name(node.label, self.width - width_of(right) - 4)
        return spread([(f" {SIGNS[node.status]} ", _STATUS_INKS[node.status]), (name, "")], right, self.width)

    def _remark(self, node: ReviewedNode) -> tuple[str, str]:
        if node is self.asking:
            return "asking…", "muted"
        if node.failure or node.unique_id in self._broken:
            return "error", "error"
        if node.broken_contract:
            return "broken contract", "error"
        if node.diff and self.width > _LIST_WIDTH:
            return outcome(node), ""
        if node.diff:
            return ("the same", "success") if node.diff.identical else ("differs", "warning")
        return node.status if node.kind == "model" else f"{node.status} {node.kind}", "muted"


def _wrapped(texts: Iterable[str], ink: str, width: int) -> list[Line]:
    return [line for text in texts for line in paragraph(text, ink, width, margin=1)]


def _filled(lines: list[Line], height: int) -> list[Line]:
    return lines + [[]] * (height - len(lines))
