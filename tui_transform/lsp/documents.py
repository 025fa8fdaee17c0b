"""A file's text, and the way between the engine's positions in it and the editor's."""

import io
import os
import re
from functools import cached_property
from pathlib import Path

from lsprotocol import types
from pygls.uris import from_fs_path, to_fs_path
from pygls.workspace import PositionCodec

from tui_transform.engine.core.edits import span_in
from tui_transform.engine.core.errors import Location, TransformError
from tui_transform.engine.core.files.text import read_source

_WORD = re.compile(r"\w+|.?")


def real_path(path: str | Path) -> Path:
    """The editor may reach a project through a link. A file that is one keeps its own name."""
    return Path(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def path_of(uri: str) -> Path | None:
    path = to_fs_path(uri)
    return real_path(path) if path else None


def text_on_disk(path: Path) -> str | None:
    try:
        return read_source(path)
    except TransformError:
        return None


class Document:
    """`text` is as the engine reads files: without a byte order mark, and with `\\n` line ends."""

    def __init__(self, uri: str, text: str, codec: PositionCodec, version: int | None = None) -> None:
        self.uri = uri
        self.version = version
        self._codec = codec
        self._mark = "\ufeff" * text.startswith("\ufeff")
        self.text = io.StringIO(text, None).read().removeprefix(self._mark)

    @classmethod
    def on_disk(cls, path: Path, codec: PositionCodec, text: str | None = None) -> "Document":
        return cls(from_fs_path(str(path)) or "", text or text_on_disk(path) or "", codec)

    @cached_property
    def _lines(self) -> list[str]:
        """Not `splitlines`, which also breaks at form feeds and the like."""
        return self.text.split("\n")

    def offset(self, position: types.Position) -> int:
        if position.line >= len(self._lines):
            return len(self.text)
        line = self._lines[position.line]
        units = max(position.character - self._units_before(position.line), 0)
        within = types.Position(0, min(units, self._codec.client_num_units(line)))
        column = self._codec.position_from_client_units([line], within).character
        return sum(map(len, self._lines[: position.line])) + position.line + column

    def between(self, start: int, end: int) -> types.Range:
        return self.range(span_in("", self.text, start, end))

    def range(self, place: Location) -> types.Range:
        """Without an end it is a word, and without a column, the line."""
        number = min(place.line or 1, len(self._lines))
        line = self._lines[number - 1]
        if place.column is None:
            start = len(line) - len(line.lstrip()) + 1
            return types.Range(self._position(number, start), self._position(number, len(line) + 1))
        word = _WORD.match(line, place.column - 1)
        end = place.end_column or (word.end() + 1 if word else place.column)
        return types.Range(
            self._position(number, place.column), self._position(place.end_line or number, end)
        )

    def _position(self, line: int, column: int) -> types.Position:
        index = min(line, len(self._lines)) - 1
        units = self._codec.client_num_units(self._lines[index][: column - 1])
        return types.Position(index, self._units_before(index) + units)

    def _units_before(self, line: int) -> int:
        return 0 if line else self._codec.client_num_units(self._mark)


Buffers = dict[Path, Document]  # the files that the editor has open
