"""Changes to a text, and to a project's files as renames and scaffolds plan them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from tui_transform.engine.core.errors import Location


class TextEdit(NamedTuple):
    """`text` takes the place of the characters from `start` up to `end`."""

    start: int
    end: int
    text: str


class FileEdit(Struct, frozen=True):
    """All that happens to one file. Text has no byte order mark, and its lines end in `\\n`."""

    path: str  # from the root project's folder
    before: str | None  # the text that the edits were planned on; None for a new file
    edits: tuple[TextEdit, ...] = ()  # in order, and apart
    moved_to: str | None = None
    is_partial: bool = False  # `before` is only how the file begins, such as a seed's header

    @classmethod
    def creating(cls, path: str, text: str) -> "FileEdit":
        return cls(path, None, (TextEdit(0, 0, text),))

    @classmethod
    def changing(cls, path: str, before: str, edits: Iterable[TextEdit]) -> "FileEdit":
        """The edits may come in any order, and more than once."""
        return cls(path, before, tuple(sorted(dict.fromkeys(edits), key=lambda edit: (edit.start, edit.end))))

    @property
    def after(self) -> str:
        return edited(self.before or "", self.edits)

    @property
    def final_path(self) -> str:
        return self.moved_to or self.path

    def location(self, edit: TextEdit) -> Location:
        return span_in(self.path, self.before or "", edit.start, edit.end)


def span_in(path: str, text: str, start: int, end: int) -> Location:
    """The lines and columns of a stretch of a file's text."""
    line = text.count("\n", 0, start) + 1
    end_line = line + text.count("\n", start, end)
    return Location(path, line, start - text.rfind("\n", 0, start), end_line, end - text.rfind("\n", 0, end))


def edited(text: str, edits: Iterable[TextEdit]) -> str:
    parts = []
    position = 0
    for edit in edits:
        if edit.start < position:
            raise ValueError(f"Edits overlap at character {edit.start}.")
        parts += [text[position : edit.start], edit.text]
        position = edit.end
    return "".join([*parts, text[position:]])


def diff_lines(files: Sequence[FileEdit], context: int = 1) -> Iterator[str]:
    """A unified diff, without line ends."""
    from difflib import unified_diff

    for file in files:
        yield "--- /dev/null" if file.before is None else f"--- {file.path}"
        yield f"+++ {file.final_path}"
        lines = unified_diff(_lines(file.before or ""), _lines(file.after), n=context, lineterm="")
        yield from list(lines)[2:]


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []
