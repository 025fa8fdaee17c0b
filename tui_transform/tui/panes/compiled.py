"""The compiled SQL, which scrolls in step with its source."""

from tui_transform.engine.core.errors import Problem
from tui_transform.engine.core.reports.queries import CompiledSql
from tui_transform.tui.paint.lines import Line, tint
from tui_transform.tui.paint.syntax import code
from tui_transform.tui.paint.view import Hint
from tui_transform.tui.panes.code import CodeView
from tui_transform.tui.panes.page import empty_state, problem_lines
from tui_transform.tui.panes.source import SourcePane

Content = CompiledSql | Problem | str  # a string says why there is no SQL
Branches = tuple[Content, Content]  # of an incremental model: built in full, and adding to its table


class CompiledPane(CodeView):
    def __init__(self, source: SourcePane) -> None:
        super().__init__()
        self._source = source
        self.content: Content = ""
        self._language = "sql"
        self._followed: tuple[int, int] | None = None
        self._branches: Branches | None = None
        self._is_increment = True  # which of them is shown, for one model after another
        self._only_here: set[str] = set()  # lines that the other branch lacks

    def hints(self) -> list[Hint]:
        return ["SQL", "copy", "edit", "CTE", "zoom"]

    def note(self) -> Line:
        if self._branches is None:
            return []
        inks = ("muted", "title") if self._is_increment else ("title", "muted")
        return [("h ", "key"), ("full", inks[0]), ("  l ", "key"), ("incremental", inks[1])]

    def show_branches(self, branches: Branches, language: str) -> None:
        full, increment = branches
        shown, other = (increment, full) if self._is_increment else (full, increment)
        self.show(shown, language)
        self._branches = branches
        self._language = language
        if isinstance(other, CompiledSql):
            theirs = code(other.sql, language).texts
            self._only_here = set(map(str.strip, self.code.texts)) - set(map(str.strip, theirs))

    def move_sideways(self, step: int) -> None:
        if self._branches is None:
            super().move_sideways(step)
        else:
            self._is_increment = step > 0
            self.show_branches(self._branches, self._language)

    def decorate(self, index: int, line: Line) -> Line:
        return tint(line, "stripe bold") if self.code.texts[index].strip() in self._only_here else line

    def show(self, content: Content, language: str = "sql") -> None:
        self.content = content
        self._followed = None
        self._branches = None
        self._only_here = set()
        self.code = code(content.sql if isinstance(content, CompiledSql) else "", language)
        self.cursor = self.top = 0

    @property
    def _source_lines(self) -> list[int | None]:
        return self.content.source_lines if isinstance(self.content, CompiledSql) else []

    def lines(self) -> list[Line]:
        if isinstance(self.content, str):
            return empty_state(self.content, self.width)
        if isinstance(self.content, Problem):
            return problem_lines(self.content, self.width)
        self._follow_source()
        return self.rows(self.height)

    def _follow_source(self) -> None:
        source = self._source
        if self._followed == (source.cursor, source.top) or (self._followed and self.focused):
            return
        self._followed = (source.cursor, source.top)
        mapped = [(line, index) for index, line in enumerate(self._source_lines) if line]
        if mapped:
            _, self.cursor = min((pair for pair in mapped if pair[0] > source.cursor), default=mapped[-1])
            self.top = max(self.cursor - (source.cursor - source.top), 0)

    def shows_cursor(self) -> bool:
        return self.focused or self._source.shows_cursor()

    def move(self, rows: int) -> None:
        self._follow_source()
        super().move(rows)
        source = self._source
        if line := next(filter(None, reversed(self._source_lines[: self.cursor + 1])), None):
            source.move(line - 1 - source.cursor)
            source.top = max(source.cursor - max(min(self.cursor - self.top, self.height - 3), 2), 0)
        self._followed = (source.cursor, source.top)
