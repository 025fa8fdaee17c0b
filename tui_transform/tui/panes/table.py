"""Rows from the warehouse, under their column names and types."""

from collections.abc import Callable
from functools import cached_property

from tui_transform.engine.core.nodes import Metric
from tui_transform.engine.core.reports.queries import (
    AdHoc,
    Cell,
    Column,
    FailingRows,
    Profile,
    QueryMetrics,
    Rows,
    Values,
)
from tui_transform.engine.core.text.phrases import count
from tui_transform.tui.model.inquiry import Inquiry, RowsWanted
from tui_transform.tui.paint.chart import chart
from tui_transform.tui.paint.lines import Line, bar, cells, crop, fit, joined, pad, tint, tint_matches
from tui_transform.tui.paint.view import Hint, View, clamp, follow
from tui_transform.tui.paint.wrapping import paragraph
from tui_transform.tui.panes.page import outdated_lines

MOST_ROWS = 10_000  # that scrolling fetches
_MAX_COLUMN_WIDTH = 40
_MAX_CHARACTERS = 20_000
_BAR_WIDTH = 20
_CHART_HEIGHT = 6
_NULL = "‹null›"  # not a bare word, which a string could be too


class TablePane(View):
    """Making one reads every cell, so make it in the background."""

    filters = True

    def __init__(self, inquiry: Inquiry, query: RowsWanted, answer: Rows) -> None:
        self.inquiry = inquiry
        self.query = query
        self.answer = answer
        self.sort = query.sort
        self.wanted_sort = query.sort  # ahead of `sort` while the warehouse works
        self.previous: TablePane | None = None  # the one that it was narrowed or summarized from
        self.near_end: Callable[[], None] = lambda: None
        self.shown = answer.rows
        self.cursor = self.column = self.first_column = 0
        self._widths = [self._natural_width(index) for index in range(len(answer.columns))]
        self._searched = ["\0".join(filter(None, row)).lower() for row in answer.rows]
        self._heading_rows = 2
        self._metrics = self._metric_columns()

    @property
    def title(self) -> str:
        match self.query.summary:
            case Values(column=column):
                return f"values of {column} in {self.inquiry.title}"
            case Profile():
                return f"profile of {self.inquiry.title}"
        return self.inquiry.title

    @property
    def unique_id(self) -> str | None:
        return self.inquiry.unique_id

    @property
    def column_name(self) -> str | None:
        """The column of the data that the cursor is on."""
        match self.query.summary:
            case Values():
                return self.answer.columns[0].name
            case Profile():
                return self.shown[self.cursor][0] if self.shown else None
        return self.answer.columns[self.column].name if self.answer.columns else None

    def _metric_columns(self) -> list[int]:
        if not isinstance(self.query, QueryMetrics) or self.query.summary:
            return []
        names = {
            node.name.lower() for node in self.inquiry.catalog.nodes.values() if isinstance(node, Metric)
        }
        columns = enumerate(self.answer.columns)
        return [index for index, column in columns if column.numeric and column.name.lower() in names]

    @cached_property
    def _commonest(self) -> int:
        """Among counted values, the number of rows that a full bar stands for."""
        return max(int(row[1] or 0) for row in self.answer.rows)

    def _natural_width(self, index: int) -> int:
        column = self.answer.columns[index]
        values = {_cell_look(row[index], column)[0][: _MAX_COLUMN_WIDTH + 1] for row in self.answer.rows}
        sorted_by = 2 * (self.sort is not None and self.sort.column == index)
        widest = max(cells(column.name) + sorted_by, cells(column.type), *map(cells, values))
        return min(widest, _MAX_COLUMN_WIDTH)

    def take_place_of(self, other: "TablePane") -> None:
        """At the same column, and at the same row unless the rows are others."""
        self.first_column = other.first_column
        self.move_sideways(other.column)
        self.search(other.needle)
        if (self.sort, self.query.where) == (other.sort, other.query.where):
            self.cursor = clamp(other.cursor, len(self.shown) - 1)
            self.top = other.top

    def hints(self) -> list[Hint]:
        if self.query.summary:
            return ["open", "back", "where", "sort", "export"]
        return ["open", "where", "values", "profile", "sort"]

    def extent(self) -> int:
        return len(self.shown) + self._heading_rows

    def lines(self) -> list[Line]:
        columns = self._visible_columns()
        names = [span for index in columns for span in self._heading(index)]
        types = [self._cell(index, self.answer.columns[index].type.lower(), "muted") for index in columns]
        headings = [names] if isinstance(self.query.summary, Profile) else [names, types]
        above = [*outdated_lines(self.inquiry, self.width), *self._question(), *self._chart()]
        above += [tint(self._within_edge(heading, columns), "bar", self.width) for heading in headings]
        self._heading_rows = len(above)
        height = self.height - len(above)
        self.top = follow(self.top, self.cursor, height, len(self.shown))
        rows = [
            self._row(index, columns) for index in range(self.top, min(self.top + height, len(self.shown)))
        ]
        return [*above, *(rows or [[(" No rows.", "muted")]])]

    def _question(self) -> list[Line]:
        """What the title cannot say of where the rows come from."""
        query = self.query
        conditions = [[(_on_one_line(query.where).removeprefix("where "), "")]] if query.where else []
        for match in query.matches:
            value = (
                [(" is ", "muted"), (_NULL, "null")]
                if match.value is None
                else [(" = ", "muted"), (match.value[:200], "string")]
            )
            conditions.append([(match.column, ""), *value])
        lines = [[(f" {_on_one_line(query.sql)}", "muted")]] if isinstance(query, AdHoc) else []
        lines += [[(" where ", "key"), *joined(conditions, (" · ", "muted"))]] if conditions else []
        return [fit(line, self.width) for line in lines]

    def _chart(self) -> list[Line]:
        """Of the metric under the cursor, or else of the first."""
        if not (metrics := self._metrics) or len(self.shown) < 2:
            return []
        charted = self.column if self.column in metrics else metrics[0]
        height = min(max(self.height // 3, 1), _CHART_HEIGHT)
        return chart([row[charted] for row in self.shown], self.cursor, self.width, height)

    def _visible_columns(self) -> list[int]:
        """A profile's first column stays in view, since it says what each row is about."""
        kept = [0] if isinstance(self.query.summary, Profile) else []
        self.first_column = max(min(self.first_column, self.column), len(kept))
        while (
            self.first_column < self.column
            and self._span([*kept, *range(self.first_column, self.column + 1)]) > self.width
        ):
            self.first_column += 1
        columns = kept
        for index in range(self.first_column, len(self._widths)):
            if self._span(columns) >= self.width:
                break
            columns.append(index)
        return columns

    def _span(self, columns: list[int]) -> int:
        return sum(self._widths[index] + 2 for index in columns)

    def _heading(self, index: int) -> Line:
        arrow = (" ↓" if self.sort.descending else " ↑") if self.sort and self.sort.column == index else ""
        ink = "title" if index == self.column and self.focused else "bold"
        return [self._cell(index, self.answer.columns[index].name + arrow, ink)]

    def _cell(self, index: int, text: str, ink: str) -> tuple[str, str]:
        return f" {pad(text, self._widths[index], self.answer.columns[index].numeric)} ", ink

    def _row(self, number: int, columns: list[int]) -> Line:
        row = self.shown[number]
        on_cursor = number == self.cursor and self.focused
        line: Line = []
        for index in columns:
            text, ink = _cell_look(row[index], self.answer.columns[index])
            here = (" cursor" if index == self.column else " stripe") if on_cursor else ""
            line.append(self._cell(index, text[: 2 * _MAX_COLUMN_WIDTH], ink + here))
        line = tint_matches(line, self.needle)
        if isinstance(self.query.summary, Values):
            room = min(self.width - self._span(columns) - 1, _BAR_WIDTH)
            line += bar(int(row[1] or 0) / self._commonest, room)[:1] if room > 0 else []
        return self._within_edge(line, columns)

    def _within_edge(self, line: Line, columns: list[int]) -> Line:
        """A number that is cut off would read as a smaller number, and a name as another."""
        cut_off = self._span(columns) > self.width + 1
        return [*crop(line, 0, self.width - 1), ("›", "faint")] if cut_off else line

    def whole_row(self, width: int) -> list[Line]:
        """The row under the cursor, a column to a line, with nothing cut short."""
        columns = self.answer.columns
        names = min(max(cells(column.name) for column in columns), width // 3)
        types = min(max(cells(column.type) for column in columns), width // 5)
        lines: list[Line] = []
        for column, cell in zip(columns, self.shown[self.cursor], strict=True):
            text, ink = _cell_look(cell, column)
            if len(text) > _MAX_CHARACTERS:
                text = f"{text[:_MAX_CHARACTERS]}… (Y exports all of it)"
            (_, *first), *others = paragraph(text, ink, width, margin=names + types + 4)
            head = [(pad(column.name, names), "bold"), (f"  {pad(column.type.lower(), types)}  ", "muted")]
            lines += [head + first, *others]
        return lines

    def note(self) -> Line:
        answer = self.answer
        held = len(self.answer.rows)
        nouns = {Values: "value", Profile: "column", FailingRows: "failing row"}
        noun = nouns.get(type(self.query.summary or self.query), "row")
        if self.needle:
            size = f"/{self.needle} {len(self.shown):,} of {held:,}"
        elif answer.total is None:
            size = f"first {count(held, noun)}, # counts all"
        else:
            size = f"{held:,} of " * answer.truncated + count(answer.total, noun)
        place = "" if self.query.summary else f" · column {self.column + 1}/{len(answer.columns)}"
        return [(size, ""), (place, "muted")]

    def move(self, rows: int) -> None:
        self.cursor = clamp(self.cursor + rows, len(self.shown) - 1)
        if rows > 0 and self.cursor + self.height >= len(self.shown) and not self.needle:
            self.near_end()

    def move_sideways(self, step: int) -> None:
        self.column = clamp(self.column + step, len(self._widths) - 1)

    def click(self, x: int, y: int) -> None:
        if y >= self._heading_rows:
            self.move(self.top + y - self._heading_rows - self.cursor)
        columns = self._visible_columns()
        under = (index for at, index in enumerate(columns) if x < self._span(columns[: at + 1]))
        self.column = next(under, self.column)

    def search(self, needle: str) -> None:
        self.needle = needle
        self.cursor = 0
        wanted = needle.lower()
        self.shown = [
            row for row, text in zip(self.answer.rows, self._searched, strict=True) if wanted in text
        ]


def _on_one_line(sql: str) -> str:
    return " ".join(sql[:_MAX_CHARACTERS].split())


def _cell_look(cell: Cell, column: Column) -> tuple[str, str]:
    return (_NULL, "null") if cell is None else (cell, "number" if column.numeric else "")
