"""What the pages of the history share."""

from tui_transform.engine.core.events import NodeResult
from tui_transform.engine.core.reports.run_records import Outcome, RunRecord
from tui_transform.engine.workspace.runs import Runs
from tui_transform.tui.model.catalog import Catalog
from tui_transform.tui.model.status import State, state_of, status_mark
from tui_transform.tui.paint.lines import Line, Span
from tui_transform.tui.paint.view import ListView, View
from tui_transform.tui.panes import page

_OUTCOME_STATES = {
    Outcome.RUNNING: State.RUNNING,
    Outcome.SUCCEEDED: State.DONE,
    Outcome.FAILED: State.FAILED,
    Outcome.CRASHED: State.FAILED,
    Outcome.CANCELLED: State.SKIPPED,
}


class Past(Runs):
    """With the project as it is now, which has better names for tests than a run records."""

    def __init__(self, catalog: Catalog) -> None:
        super().__init__(catalog.project.root)
        self.test_label = catalog.test_label


class Page(View):
    focused = True
    title = ""
    keys: tuple[tuple[str, str], ...] = ()

    def heading(self) -> list[Line]:
        """The lines that stay above the scrolling ones. `width` is set."""
        return []

    def node(self) -> str | None:
        """The unique id under the cursor."""
        return None

    def open(self) -> "Page | None":
        """The page that Enter leads to."""
        return None

    def turn(self, step: int) -> "Page":
        """The next or the previous tab."""
        return self


class ListPage(ListView, Page):
    empty = ""

    def lines(self) -> list[Line]:
        return super().lines() or [[(f" {self.empty}", "muted")]]


class TextPage(page.Page, Page):
    pass


def outcome_mark(run: RunRecord) -> Span:
    return status_mark(_OUTCOME_STATES[run.outcome])


def result_mark(result: NodeResult) -> Span:
    return status_mark(state_of(result))
