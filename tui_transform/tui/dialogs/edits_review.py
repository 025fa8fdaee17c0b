"""A rename's edits, with what it leaves undone. Only `y` makes them."""

from collections.abc import Callable, Iterator
from functools import partial

from tui_transform.engine.core.reports.renames import RenamePlan
from tui_transform.tui.dialogs.pager import Pager
from tui_transform.tui.paint.lines import Line
from tui_transform.tui.paint.wrapping import paragraph, wrap

_INKS = {"+": "success", "-": "error"}


class EditsReview(Pager):
    keys = (("y", "make these edits"), ("j k", "scroll"), ("Esc", "cancel"))

    def __init__(self, plan: RenamePlan, diff: list[str], agree: Callable[[], None]) -> None:
        super().__init__("Rename", partial(_page, plan, diff), widest=110)
        self._agree = agree

    def press(self, key: str) -> None:
        if key == "y":
            self.closed = True
            self._agree()
        elif key == "n":
            self.cancel()
        elif key != "enter":  # which has just accepted the name
            super().press(key)


def _page(plan: RenamePlan, diff: list[str], width: int) -> list[Line]:
    lines = paragraph(plan.summary, "bold", width)
    for heading, remarks, ink in (("Not rewritten", plan.missed, "warning"), ("Note", plan.notes, "muted")):
        if remarks:
            lines += [[], [(heading, "title")]]
            lines += [row for remark in remarks for row in wrap([(str(remark), ink)], width, 2)]
    return lines + [row for line in _edits(plan, diff) for row in wrap(line, width, 4) or [[]]]


def _edits(plan: RenamePlan, diff: list[str]) -> Iterator[Line]:
    """The two lines that name a file give way to one."""
    headings = {
        f"+++ {file.final_path}": " → ".join(filter(None, (file.path, file.moved_to))) for file in plan.files
    }
    for line, following in zip(diff, [*diff[1:], ""], strict=False):
        if line in headings:
            yield from ([], [(headings[line], "title")])
        elif following not in headings and not line.startswith("@@"):
            yield [(f"{line[:1]} {line[1:].expandtabs(4)}", _INKS.get(line[:1], "muted"))]
