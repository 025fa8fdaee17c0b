"""Compiled SQL that knows where each part of it came from."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property

from tui_transform.engine.core.edits import TextEdit, edited
from tui_transform.engine.core.errors import Location
from tui_transform.engine.sql.ctes import WITH
from tui_transform.engine.sql.syntax import Syntax
from tui_transform.engine.sql.table_aliases import offset_before
from tui_transform.engine.templating.tags import stretch_at, tag_at
from tui_transform.engine.templating.template import Text

# Where a stretch of the output starts, the template's text that it is or that it follows, and whether it is.
_Span = tuple[int, Text | None, bool]
_WORD = re.compile(r"\w+|\S|")


class Compiled:
    """One template's output. `start` is where the template begins in its file."""

    def __init__(self, chunks: Sequence[object], start: Location) -> None:
        self.start = start
        self._chunks = chunks
        self.sql = "".join(map(str, chunks))

    def location_at(self, offset: int) -> Location | None:
        """The source of the word at `offset`, or the tag that gave it."""
        if not self._spans:
            return self.start
        index = bisect_right(self._spans, offset, key=lambda span: span[0]) - 1
        begin, text, is_text = self._spans[max(index, 0)]
        if text is None:
            return self.start.whole_line
        position = text.offset + offset - begin if is_text else text.end
        line = text.line + self.sql.count("\n", begin, offset) if is_text else text.last_line
        column = self.start.column
        if column:
            column = position - text.template.rfind("\n", 0, position) if line else column + position
        word = _WORD.match(text.template, position, text.end) if is_text else None
        place = Location(self.start.path, (self.start.line or 1) + line, column)
        return stretch_at(word[0] if word else tag_at(text.template, position), place)

    def source_lines(self) -> list[int | None]:
        """For each line of `sql`, the line of this node's own file that it came from."""
        lines: list[int | None] = []
        offset = 0
        for text in self.sql.split("\n"):
            place = self.location_at(offset + len(text) - len(text.lstrip()))
            lines.append(place.line if place and place.path == self.start.path else None)
            offset += len(text) + 1
        return lines

    @cached_property
    def _spans(self) -> list[_Span]:
        spans: list[_Span] = []
        offset = 0
        text = None
        for chunk in self._chunks:
            if isinstance(chunk, Text):
                text = chunk
            spans.append((offset, text, chunk is text))
            offset += len(str(chunk))
        return spans


class Edited(Compiled):
    """A query with some stretches replaced."""

    def __init__(self, query: Compiled, edits: list[TextEdit]) -> None:
        self.start = query.start
        self.sql = edited(query.sql, edits)
        self._query = query
        self._edits = edits

    def location_at(self, offset: int) -> Location | None:
        return self._query.location_at(offset_before(self._edits, offset))


class _WithCtes(Compiled):
    """A query with the CTEs of ephemeral models put in at `position`."""

    def __init__(self, query: Compiled, position: int, inserted: list[str | Compiled]) -> None:
        self.start = query.start
        self._query = query
        self._position = position
        self._inserted = inserted
        added = "".join([part if isinstance(part, str) else part.sql for part in inserted])
        self.sql = query.sql[:position] + added + query.sql[position:]

    def location_at(self, offset: int) -> Location | None:
        if offset < self._position:
            return self._query.location_at(offset)
        offset -= self._position
        for part in self._inserted:
            length = len(part if isinstance(part, str) else part.sql)
            if offset < length:
                return None if isinstance(part, str) else part.location_at(offset)
            offset -= length
        return self._query.location_at(self._position + offset)


def with_ctes(query: Compiled, ctes: Iterable[tuple[str, Compiled]], syntax: Syntax) -> Compiled:
    """`ctes` are names and bodies, parents first."""
    parts: list[str | Compiled] = []
    for name, body in ctes:
        parts += [f"{',' if parts else ''} {name} as (\n", body, "\n)"]
    if not parts:
        return query
    reader = syntax.read(query.sql)
    if reader.take(*WITH):
        return _WithCtes(query, reader.offset, [*parts, ","])
    return _WithCtes(query, 0, ["with", *parts, " "])
