"""From a name in rendered SQL back to its place in the file."""

import re
from functools import cached_property
from typing import NamedTuple

from sqlglot import exp

from tui_transform.engine.analysis.places import offset_at, text_of, whole_word
from tui_transform.engine.compile.compiled import Compiled
from tui_transform.engine.core.edits import span_in
from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.files.project_files import ProjectFiles
from tui_transform.engine.templating.tags import STRING, tag_at

_NODE_CALL_OR_STRING = re.compile(rf"\b(?:ref|source|var|env_var)\s*\([^()]*\)|({STRING})", re.DOTALL)


class Place(NamedTuple):
    location: Location
    written: bool  # the name stands there, and not only the tag that gave it


class SourcePlaces:
    def __init__(self, compiled: Compiled, files: ProjectFiles) -> None:
        self._compiled = compiled
        self._files = files
        self._path = compiled.start.path

    @cached_property
    def text(self) -> str:
        return text_of(self._files, self._path)

    def at(self, offset: int) -> Location:
        return self._compiled.location_at(offset) or self._compiled.start

    def of(self, word: exp.Expr) -> Place | None:
        """None for a name that the parser made up."""
        if (offset := offset_of(word)) is None:
            return None
        name = word.name
        sql = self._compiled.sql
        begin = sql.lower().find(name.lower(), offset, word.meta["end"] + 1)  # after any quote
        location = self.at(max(begin, offset))
        if not (location.line and location.column):
            return Place(location, False)
        position = offset_at(self.text, location.line, location.column)
        if self.text[position : position + len(name)].lower() == name.lower():
            return Place(self._span(position, name), True)
        qualifier = re.search(r"\w*\.?\Z", sql[max(offset - 100, 0) : offset])
        found = self._in_arguments(position, name, "") if qualifier else []
        if len(found) > 1 and qualifier and qualifier[0].endswith("."):
            found = self._in_arguments(position, name, qualifier[0])
        return Place(self._span(found[0], name), True) if len(found) == 1 else Place(location, False)

    def of_mistake(self, word: exp.Expr) -> Place | None:
        """A name that a tag gave may stand elsewhere in the file, as in a loop's list or a `set` block."""
        place = self.of(word)
        if not place or place.written or not place.location.column:
            return place
        found = [match.start() for match in whole_word(word.name).finditer(self.text)]
        rendered = _line_around(self._compiled.sql, offset_of(word) or 0)
        if len(found) > 1:
            found = [one for one in found if _line_around(self.text, one) == rendered]
        return Place(self._span(found[0], word.name), True) if len(found) == 1 else place

    def _in_arguments(self, tag_start: int, name: str, qualifier: str) -> list[int]:
        tag_end = tag_start + len(tag_at(self.text, tag_start))
        strings = (one for one in _NODE_CALL_OR_STRING.finditer(self.text, tag_start, tag_end) if one[1])
        pattern = whole_word(qualifier + name)
        return [
            match.start() + len(qualifier)
            for string in strings
            for match in pattern.finditer(self.text, *string.span())
        ]

    def _span(self, start: int, name: str) -> Location:
        return span_in(self._path, self.text, start, start + len(name))


def offset_of(word: exp.Expr) -> int | None:
    offset: int | None = word.meta.get("start")
    return offset


def _line_around(text: str, offset: int) -> tuple[str, str]:
    before = text[text.rfind("\n", 0, offset) + 1 : offset]
    return before.lstrip(), text[offset:].partition("\n")[0].rstrip()
