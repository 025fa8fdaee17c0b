"""The latest run: one row a node, failures first. Errors in the code come before them, warnings after."""

import time
from itertools import takewhile

from tui_transform.engine.core.common_causes import merged_problems
from tui_transform.engine.core.errors import Problem
from tui_transform.engine.core.events import Message, NodeResult, Status
from tui_transform.engine.core.text.phrases import count, first_line, seconds
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.model.board import Board
from tui_transform.tui.model.catalog import is_test
from tui_transform.tui.model.findings import MARK, Mistake, ink_of
from tui_transform.tui.model.run_log import RunLog
from tui_transform.tui.model.status import STATE_LOOK, State, status_mark
from tui_transform.tui.paint.lines import Line, bar, fit, key_hints, pad, shorten_name
from tui_transform.tui.paint.view import Hint, ListView
from tui_transform.tui.paint.wrapping import paragraph
from tui_transform.tui.panes.page import empty_state, problem_lines

Entry = str | Problem  # a node of the run, or an error that is no node's result

_FIRST_STEPS = [("b", "build the selection"), ("B", "build everything"), ("H", "past runs")]
_ROOMY = 80  # from this width on, a row has the node's kind too
_SHORTEST_NAME = 24
_TIME_AND_OUTCOME = 24


class RunPane(ListView):
    filters = True

    def __init__(self, board: Board) -> None:
        self._board = board
        self._entries: list[Entry] = []
        self._made_from: tuple[object, ...] = ()
        self._problem_count = 0
        self._earlier: dict[str, State] = {}  # failures of earlier runs, which stay until those nodes run
        self._held: Entry | None = None  # the cursor stays on this while the rows change places

    def hints(self) -> list[Hint]:
        return ["open", "retry", "edit", "SQL", "search"]

    @property
    def entries(self) -> list[Entry]:
        board = self._board
        run = board.outcomes.run
        known = (board.loaded, board.load_problem, board.findings, board.edited, board.outcomes)
        made_from = (run, run and run.version, known, self.needle)
        if made_from != self._made_from:
            problems = self._problems()
            warnings = board.findings.warnings
            # After a new run or one more error, `n` starts from the top.
            fresh = self._made_from[:1] != (run,) or len(problems) + len(warnings) > self._problem_count
            held = self._held = None if fresh else self._held
            self._made_from = made_from
            self._problem_count = len(problems) + len(warnings)
            earlier = board.outcomes.earlier_trouble()
            self._earlier = {
                id: earlier[id]
                for id in sorted(earlier, key=earlier.__getitem__)
                if id in board.catalog.nodes
            }
            rows = run.rows() if run else []
            rows = [id for id in rows if id not in earlier] if earlier else rows
            failed = sum(1 for _ in takewhile(lambda id: board.outcomes.state(id) <= State.WARNED, rows))
            self._entries = [*problems, *rows[:failed], *self._earlier, *warnings, *rows[failed:]]
            if needle := self.needle.lower():
                self._entries = [entry for entry in self._entries if self._matches(entry, needle)]
            self.cursor = self._entries.index(held) if held and held in self._entries else 0
        return self._entries

    def _matches(self, entry: Entry, needle: str) -> bool:
        """A test also by the name that was generated for it."""
        node = self._board.catalog.nodes.get(entry) if isinstance(entry, str) else None
        if node and (needle in node.label.lower() or needle.isidentifier()):
            return needle in node.label.lower()
        return needle in self._label(entry).lower()

    def _problems(self) -> list[Problem]:
        board = self._board
        run = board.outcomes.run
        unparsed = [*filter(None, [board.load_problem]), *merged_problems(board.catalog.manifest.problems)]
        known = {(problem.location, problem.message) for problem in unparsed}
        ended_with = run.finished.problems if run and run.finished else []
        unreported = [p for p in board.findings.errors if not board.problem(p.unique_id or "")]
        return unparsed + [p for p in ended_with if (p.location, p.message) not in known] + unreported

    @property
    def entry(self) -> Entry | None:
        return self.entries[self.cursor] if self.entries else None

    @property
    def result(self) -> NodeResult | None:
        return self._board.outcomes.result(self.entry) if isinstance(self.entry, str) else None

    @property
    def problem(self) -> Problem | None:
        if isinstance(self.entry, Problem):
            return self.entry
        return self.result.problem if self.result else None

    def extent(self) -> int:
        return len(self.entries)

    def note(self) -> Line:
        if self.needle:
            return [(f"/{self.needle}", "key")]
        return [(run.title, "muted")] if (run := self._board.outcomes.run) else []

    def shows_cursor(self) -> bool:
        return self.focused or self._held == self._board.current

    def lines(self) -> list[Line]:
        if not self.entries:
            return self._without_rows()
        details = self.details(self.width) if self.focused and self.height > 4 else []
        room = max(self.height - self.extent() - 1, self.height * 3 // 5)
        if len(details) > room:
            details[room - 1 :] = [[(" … ", "muted"), *key_hints([("i", "shows all of it")])]]
        below = [[("─" * self.width, "faint")], *details] if details else []
        return self.rows(self.height - len(below)) + below

    def _without_rows(self) -> list[Line]:
        run = self._board.outcomes.run
        if run is None:
            return empty_state("Nothing has run yet.", self.width, _FIRST_STEPS)
        if self.needle:
            return empty_state("Nothing matches.", self.width)
        said = "\n".join(entry.text for entry in run.entries if isinstance(entry, Message))
        return empty_state(said or ("Starting…" if run.live else "Nothing to do."), self.width)

    def details(self, width: int) -> list[Line]:
        """What went wrong with the row under the cursor, and why it ran."""
        result = self.result
        why = reason_lines(result, width) if result else []
        if self.problem:
            return problem_lines(self.problem, width) + why
        if result is None or self._board.outcomes.state(result.unique_id) is State.DONE:
            return why if width < _ROOMY else []
        return [
            *paragraph(self._label(result.unique_id), "bold", width, margin=1),
            *paragraph((result.message or "").strip(), "", width, margin=1),
            *why,
            *[[(" ", ""), *key_hints([("Enter", "shows the rows")])]] * has_failing_rows(result),
        ]

    def _label(self, entry: Entry) -> str:
        if isinstance(entry, Problem):
            return _problem_label(entry)
        run = self._board.outcomes.run
        return run.label(entry) if run and entry in run.planned else self._board.catalog.label(entry)

    def row(self, index: int) -> Line:
        entry = self._entries[index]
        run = self._board.outcomes.run
        if isinstance(entry, Problem):
            return _problem_row(entry, self.width)
        if run and entry in self._earlier:
            return self._earlier_row(run, entry)
        return node_row(run, entry, self.width) if run else []

    def _earlier_row(self, run: RunLog, unique_id: str) -> Line:
        name = pad(self._label(unique_id), _room_for_names(run, self.width))
        mark = status_mark(self._earlier[unique_id])
        return fit([mark, (f"{name} ", ""), ("in an earlier run", "muted")], self.width)

    def move(self, rows: int) -> None:
        super().move(rows)
        board = self._board
        entry = self.entry
        self._held = entry
        id = board.catalog.owner(entry) if isinstance(entry, Problem) else entry or ""
        place = self.problem.location if self.problem else None
        if board.catalog.has(id) or place:
            board.point_at(id if board.catalog.has(id) else board.current, place)

    def step_to_failure(self, step: int) -> None:
        self.needle = ""
        state = self._board.outcomes.state
        failures = sum(isinstance(e, Problem) or state(e) <= State.WARNED for e in self.entries)
        if not failures:
            raise Unavailable("Nothing failed in the last run, and no problem is known.")
        on_one = self._held is not None and self.cursor < failures
        target = self.cursor + step if on_one else min(step, 0)
        self.move(target % failures - self.cursor)


def _problem_label(problem: Problem) -> str:
    return str(problem.location).rpartition("/")[2] if problem.location else str(problem.kind)


def _problem_row(problem: Problem, width: int) -> Line:
    label = f" {_problem_label(problem)}  "
    ink = ink_of(problem)
    symbol = f" {MARK}" if isinstance(problem, Mistake) else " ✗"
    return fit([(symbol, ink), (label, ""), (first_line(problem.message), ink)], width)


def node_row(run: RunLog, unique_id: str, width: int) -> Line:
    roomy = width >= _ROOMY
    state = run.states[unique_id]
    label = run.label(unique_id)
    room = _room_for_names(run, width)
    name = pad(label if is_test(unique_id) else shorten_name(label, room), room)
    kind = f"{run.kind(unique_id):<12}" if roomy else ""
    timing = f"{_time(run, unique_id):>6}  " if roomy or state is not State.SKIPPED else ""
    line = [status_mark(state), (f"{name} ", ""), (kind + timing, "muted")]
    return fit(line + _outcome(run, unique_id, roomy), width)


def _room_for_names(run: RunLog, width: int) -> int:
    """Names give way to error messages, which one long test name would otherwise cut short."""
    if width < _ROOMY:
        most = max(width - _TIME_AND_OUTCOME, width // 2)
    else:
        most = width // (3 if run.has_errors else 2)
    return min(max(run.longest_label, _SHORTEST_NAME), most)


def reason_lines(result: NodeResult, width: int) -> list[Line]:
    return paragraph(f"It ran because {result.reason}.", "muted", width, margin=1) if result.reason else []


def has_failing_rows(result: NodeResult) -> bool:
    return bool(result.failures) and result.unique_id.startswith("test.")


def _time(run: RunLog, unique_id: str) -> str:
    state = run.states[unique_id]
    result = run.results.get(unique_id)
    if state is State.RUNNING and (running := time.time() - run.running_since[unique_id]) >= 1:
        return f"{running:.0f}s"
    return seconds(result.execution_time) if result and state is not State.SKIPPED else ""


def _outcome(run: RunLog, unique_id: str, roomy: bool) -> Line:
    state = run.states[unique_id]
    result = run.results.get(unique_id)
    if result is None:
        if state is State.RUNNING and (percent := run.progress.get(unique_id)) is not None:
            return [*bar(percent / 100, 20 if roomy else 7), (f" {percent:.0f}%", "")]
        return [("did not finish" if state is State.SKIPPED else state.name.lower(), "muted")]
    ink = STATE_LOOK[state][1] if state <= State.WARNED else "muted"
    if has_failing_rows(result):
        return [(count(result.failures or 0, "failure"), ink)]
    if result.status is Status.REUSED:
        return [("reused", ink)]
    if state is State.DONE and result.reason and roomy:
        return [(result.reason, ink)]
    if state is State.DONE and (is_test(unique_id) or unique_id.startswith("operation.")):
        return [("passed", ink)]
    message = first_line(result.problem.message if result.problem else result.message)
    return [(message if roomy else message.removeprefix("Skipped because "), ink)]
