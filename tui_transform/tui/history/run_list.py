"""The list of runs."""

from collections import Counter

from tui_transform.engine.core.events import Status
from tui_transform.engine.core.reports.run_records import Outcome, RunRecord
from tui_transform.engine.core.text.phrases import count, seconds
from tui_transform.tui.history.page import ListPage, Page, Past, outcome_mark
from tui_transform.tui.history.run_tabs import RunTabs
from tui_transform.tui.model.status import State, state_of_status, tally
from tui_transform.tui.paint.lines import Line, cells, joined, pad, spread

_RESULTS_WIDTH = 17
_WIDE = 110


class RunsPage(ListPage):
    title = "History"
    keys = (("Enter", "open"), ("/", "filter"), ("m", "model's trend"))
    empty = "No runs to show. Every build, run and test is recorded here."
    filters = True

    def __init__(self, history: Past, node: str | None) -> None:
        self._history = history
        self._node = node
        self._runs: list[RunRecord] = []
        self.reload()

    def reload(self) -> None:
        current = self._runs[self.cursor].id if self._runs else None
        self._all = list(self._history.all())
        self._target_width = min(max([6, *(cells(run.target or "") for run in self._all)]), 12)
        self.search(self.needle)
        self.cursor = next((index for index, run in enumerate(self._runs) if run.id == current), 0)

    def search(self, needle: str) -> None:
        self.needle = needle
        self.cursor = 0
        words = needle.lower().split()
        self._runs = [run for run in self._all if all(word in _searched_text(run) for word in words)]

    def extent(self) -> int:
        return len(self._runs)

    def note(self) -> Line:
        return [(count(len(self._runs), "run"), "muted")]

    def heading(self) -> list[Line]:
        left = f"   {pad('Started', 16)}  {pad('Target', self._target_width)}  Command"
        right = f"{self._revision('Commit')}{pad('Nodes', _RESULTS_WIDTH)}{pad('Time', 8, right=True)} "
        return [spread([(left, "muted")], [(right, "muted")], self.width)]

    def row(self, index: int) -> Line:
        run = self._runs[index]
        left = [
            outcome_mark(run),
            (f"{run.local_time}  ", "muted"),
            (f"{pad(run.target or '', self._target_width)}  ", "secondary"),
            (run.title, ""),
        ]
        took = "" if run.elapsed is None else seconds(run.elapsed)
        right = [
            (self._revision(run.revision), "muted"),
            *spread(_results(run), [], _RESULTS_WIDTH),
            (f"{pad(took, 8, right=True)} ", "muted"),
        ]
        return spread(left, right, self.width)

    def _revision(self, text: str) -> str:
        return f"{pad(text, 24)}  " if self.width >= _WIDE else ""

    def node(self) -> str | None:
        return self._node

    def open(self) -> Page | None:
        return RunTabs(self._history, self._runs[self.cursor]).first if self._runs else None


def _searched_text(run: RunRecord) -> str:
    return f"{run.local_time} {run.target} {run.title} {run.outcome} {run.revision}".lower()


def _results(run: RunRecord) -> Line:
    """The worst comes first, because the column may cut off the end."""
    states: Counter[State] = Counter()
    for status, number in run.counts.items():
        states[state_of_status(Status(status))] += number
    evident = run.outcome is Outcome.SUCCEEDED or (run.outcome is Outcome.FAILED and states)
    outcome = [] if evident else [(run.outcome.value, outcome_mark(run)[1])]
    return joined([outcome, tally(dict(sorted(states.items())))], (" ", ""))
