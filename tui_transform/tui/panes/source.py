"""The file that the current node comes from."""

import re
from itertools import islice
from posixpath import splitext

from msgspec.structs import replace

from tui_transform.engine.core.errors import Location, Problem
from tui_transform.engine.core.nodes import Resource
from tui_transform.engine.core.text.phrases import first_line
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.model.board import Board
from tui_transform.tui.model.catalog import kind_of
from tui_transform.tui.model.findings import Mistake, ink_of
from tui_transform.tui.model.outline import label_of
from tui_transform.tui.paint.lines import Line, cells, fit, pad, tint_range
from tui_transform.tui.paint.syntax import code
from tui_transform.tui.paint.view import Hint, clamp
from tui_transform.tui.panes.code import CodeView
from tui_transform.tui.panes.page import empty_state, problem_lines

_LANGUAGES = {".sql": "sql+jinja", ".yml": "yaml", ".yaml": "yaml", ".py": "python", ".js": "javascript"}
_CALL = re.compile(r"\b(?:ref|source|function)\s*\([^()]*\)|\b(?:\w+\.)?(\w+)(?=\s*\()")


class SourcePane(CodeView):
    note_gives_way = True

    def __init__(self, board: Board) -> None:
        super().__init__()
        self._board = board
        self.path: str | None = None
        self.text = ""
        self.column = 0
        self.explained_elsewhere: Problem | None = None  # one that another pane is showing in full

    def hints(self) -> list[Hint]:
        return ["open", "edit", "CTE", "SQL", "info"]

    def show(self, path: str | None, text: str) -> None:
        if path != self.path:
            self.needle = ""
            self.column = 0
        self.path = path
        self.text = text
        self.code = code(text, _LANGUAGES.get(splitext(path or "")[1]))
        self.cursor = min(self.cursor, self.extent() - 1)

    def go_to_line(self, line: int) -> None:
        self.move(line - 1 - self.cursor)
        self.top = clamp(self.cursor - self.height // 4, self.extent() - self.height)

    @property
    def location(self) -> Location | None:
        return Location(self.path, self.cursor + 1) if self.path else None

    def lines(self) -> list[Line]:
        if self.path is None:
            return self._folder_contents()
        problems = self._problems()
        self.faulty_lines = {_line_of(problem): ink_of(problem) for problem in reversed(problems)}
        problem = self._explained(problems)
        if problem is None or problem is self.explained_elsewhere:
            return self.rows(self.height)
        brief = replace(problem, excerpt=None, trail=[], location=None)
        where = f"line {_line_of(problem) + 1}" if _line_of(problem) >= 0 else ""
        rule = [(f"── {where} ".ljust(self.width, "─") if where else "─" * self.width, ink_of(problem))]
        text = problem_lines(brief, self.width)[isinstance(problem, Mistake) :]  # its colour says what kind
        banner = [rule, *text][: self.height // 2]
        rows = self.rows(self.height - len(banner))
        return rows + [[]] * (self.height - len(banner) - len(rows)) + banner

    def _problems(self) -> list[Problem]:
        board = self._board
        failures = filter(None, (board.problem(board.current), board.load_problem))
        here = [problem for problem in failures if problem.location and problem.location.path == self.path]
        return here + board.findings.in_file(self.path)

    def _explained(self, problems: list[Problem]) -> Problem | None:
        """That of the cursor's line, or else the first, unless it is about another entry of a YAML file."""
        board = self._board
        on_line = (problem for problem in problems if _line_of(problem) == self.cursor)
        own = (board.problem(board.current), board.load_problem, board.findings.worst(board.current))
        return next(on_line, None) or next((problem for problem in problems if problem in own), None)

    def _folder_contents(self) -> list[Line]:
        board = self._board
        if not board.catalog.outline.members:
            return empty_state("The project has no models yet.", self.width, [("a", "add one")])
        folder = board.catalog.outline.folder(board.current)
        ids = [resource.unique_id for resource in islice(folder.resources(), self.height)] if folder else []
        width = min(max((cells(board.catalog.label(id)) for id in ids), default=0), self.width - 16)
        return [fit(self._summary(r, width), self.width) for r in map(board.catalog.resource, ids) if r]

    def _summary(self, resource: Resource, name_width: int) -> Line:
        about = f"{kind_of(resource):<12}{first_line(getattr(resource, 'description', ''))}"
        name = f" {pad(label_of(resource), name_width)}  "
        return [(" ", ""), self._board.symbol(resource.unique_id), (name, ""), (about, "muted")]

    def note(self) -> Line:
        return [(self.path, "muted")] if self.path and cells(self.path) < self.width - 6 else []

    def _calls(self, index: int) -> list[re.Match[str]]:
        macros = self._board.catalog.macro_names
        return [call for call in _CALL.finditer(self.code.texts[index]) if not call[1] or call[1] in macros]

    def call(self) -> re.Match[str] | None:
        """The ref, source or macro that Enter would follow."""
        calls = self._calls(self.cursor)
        return next((call for call in calls if call.start() >= self.column), None)

    def decorate(self, index: int, line: Line) -> Line:
        for problem in self._board.findings.in_file(self.path) if index in self.faulty_lines else ():
            place = problem.location
            if place and place.column and place.end_column and place.line == place.end_line == index + 1:
                text = "".join(self.text.split("\n")[index : index + 1])
                ends = (len(text[: column - 1].expandtabs(4)) for column in (place.column, place.end_column))
                line = tint_range(line, next(ends), next(ends), f"{ink_of(problem)} underline")
        call = self.call() if self.focused and index == self.cursor else None
        return tint_range(line, *call.span(), "underline bold") if call else line

    def move(self, rows: int) -> None:
        super().move(rows)
        self.column = 0

    def move_sideways(self, step: int) -> None:
        call = self.call()
        here = (self.cursor, call.start() if call else 0)
        places = [(index, call.start()) for index in range(self.extent()) for call in self._calls(index)]
        if not places:
            raise Unavailable("This file calls no ref, source or macro.")
        further = [place for place in places[::step] if (place > here if step > 0 else place < here)]
        self.cursor, self.column = (further or places[::step])[0]


def _line_of(problem: Problem) -> int:
    """Counted from 0, like the cursor."""
    return (problem.location.line or 0 if problem.location else 0) - 1
