"""One run: its results, its timeline and its log."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from tui_transform.engine.core.events import NodeResult, Status
from tui_transform.engine.core.reports.run_records import RunRecord
from tui_transform.engine.core.reports.timeline import Timeline, gist
from tui_transform.engine.core.text.phrases import count, seconds
from tui_transform.tui.history.page import ListPage, Page, Past, TextPage, outcome_mark, result_mark
from tui_transform.tui.history.run_reports import log_lines, node_lines, timeline_lines
from tui_transform.tui.model.status import state_of
from tui_transform.tui.paint.lines import Line, cells, fit, joined, pad, shorten_name, spread

_TAB_NAMES = ("Results", "Timeline", "Log")


class RunTabs:
    def __init__(self, history: Past, run: RunRecord) -> None:
        self.run = history.refreshed(run)
        self.events = history.events(self.run)
        self.timeline = Timeline(self.run, self.events)
        planned = self.timeline.planned
        self.recorded_labels = {id: node.label for id, node in planned.items()}
        planned |= {
            id: replace(planned[id], label=name) for id in planned if (name := history.test_label(id))
        }
        self.first = _Results(self)
        self.pages: list[Page] = [
            self.first,
            _Text(self, partial(timeline_lines, self.timeline)),
            _Text(self, partial(log_lines, self.timeline, self.events)),
        ]


class _Tab(Page):
    tabs: RunTabs

    def join(self, tabs: RunTabs) -> None:
        self.tabs = tabs
        self.title = f"History › {tabs.run.title}"

    def turn(self, step: int) -> Page:
        pages = self.tabs.pages
        return pages[(pages.index(self) + step) % len(pages)]

    def heading(self) -> list[Line]:
        run = self.tabs.run
        mark = outcome_mark(run)
        took = "" if run.elapsed is None else f" in {seconds(run.elapsed)}"
        facts = [(run.target, "secondary"), (run.local_time, "muted"), (run.revision, "muted")]
        summary = [[mark, (f"{run.outcome}{took}", mark[1])], *([(text, ink)] for text, ink in facts if text)]
        names = (
            [(f" {name} ", "selected underline" if page is self else "muted")]
            for name, page in zip(_TAB_NAMES, self.tabs.pages, strict=True)
        )
        given = [(f"   --vars {run.vars}", "muted")] if run.vars else []
        lines = joined(summary, ("  ", "")), joined(names, ("│", "faint")) + given
        return [fit(line, self.width) for line in lines]


class _Text(_Tab, TextPage):
    keys = (("[ ]", "tab"), ("j k", "scroll"), ("/", "search"))

    def __init__(self, tabs: RunTabs, lay_out: Callable[[int], list[Line]]) -> None:
        super().__init__(lay_out)
        self.join(tabs)


class _Results(_Tab, ListPage):
    keys = (("[ ]", "tab"), ("Enter", "details"), ("m", "trend"), ("f", "go to"), ("/", "filter"))
    empty = "No results to show. The log tells what happened."
    filters = True

    def __init__(self, tabs: RunTabs) -> None:
        self.join(tabs)
        self._all = self._results = sorted(
            tabs.timeline.results.values(),
            key=lambda result: (state_of(result), result.status is Status.REUSED),
        )
        self._longest = max((cells(self._label(result)) for result in self._all), default=0)

    def search(self, needle: str) -> None:
        self.needle = needle
        self.cursor = 0
        self._results = [result for result in self._all if needle.lower() in self._names(result)]

    def _names(self, result: NodeResult) -> str:
        return f"{self._label(result)}\n{self.tabs.recorded_labels.get(result.unique_id, '')}".lower()

    def extent(self) -> int:
        return len(self._results)

    def note(self) -> Line:
        unfinished = len(self.tabs.timeline.planned.keys() - self.tabs.timeline.results.keys())
        text = count(len(self._results), "result")
        return [(f"{text}, {unfinished:,} unfinished" if unfinished else text, "muted")]

    def row(self, index: int) -> Line:
        result = self._results[index]
        room = min(self._longest, self.width // 2)
        left = [
            result_mark(result),
            (pad(shorten_name(self._label(result), room), room), ""),
            (f"  {gist(result)}", "muted"),
        ]
        return spread(left, [(f"{seconds(result.execution_time)} ", "muted")], self.width)

    def node(self) -> str | None:
        return self._results[self.cursor].unique_id if self._results else None

    def open(self) -> Page | None:
        return _Details(self.tabs, self._results[self.cursor]) if self._results else None

    def _label(self, result: NodeResult) -> str:
        return self.tabs.timeline.label(result.unique_id)


class _Details(TextPage):
    keys = (("j k", "scroll"), ("/", "search"), ("m", "trend"), ("f", "go to"))

    def __init__(self, tabs: RunTabs, result: NodeResult) -> None:
        super().__init__(partial(node_lines, result, tabs.events))
        self._result = result
        self.title = f"History › {tabs.timeline.label(result.unique_id)}"

    def node(self) -> str:
        return self._result.unique_id
