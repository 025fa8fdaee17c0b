"""One node's duration, run by run."""

from itertools import islice

from tui_transform.engine.core.text.phrases import count, seconds
from tui_transform.tui.history.page import ListPage, Page, Past, result_mark
from tui_transform.tui.history.run_tabs import RunTabs
from tui_transform.tui.paint.lines import Line, bar, cells, fit, pad

_MAX_RUNS = 50


class TrendPage(ListPage):
    keys = (("Enter", "open the run"), ("f", "go to"))
    empty = "No recorded run has this node."

    def __init__(self, history: Past, unique_id: str) -> None:
        self._history = history
        self._unique_id = unique_id
        self.title = f"History › duration of {history.test_label(unique_id) or unique_id.split('.', 2)[-1]}"
        self._points = list(islice(history.trend(unique_id), _MAX_RUNS))
        self._longest = max((result.execution_time for _, result in self._points), default=0) or 1
        self._target_width = min(max((cells(run.target or "") for run, _ in self._points), default=0), 12)

    def extent(self) -> int:
        return len(self._points)

    def note(self) -> Line:
        return [(f"{count(len(self._points), 'run')}, newest first", "muted")]

    def row(self, index: int) -> Line:
        run, result = self._points[index]
        line = [
            result_mark(result),
            (f"{run.local_time}  ", "muted"),
            (pad(run.target or "", self._target_width), "secondary"),
            (f"{seconds(result.execution_time):>9} ", ""),
            *bar(result.execution_time / self._longest, self.width // 3),
            (f"  {(run.git_commit or '')[:7]:7}  ", "muted"),
            (run.title, "muted"),
        ]
        return fit(line, self.width)

    def node(self) -> str:
        return self._unique_id

    def open(self) -> Page | None:
        return RunTabs(self._history, self._points[self.cursor][0]).first if self._points else None
