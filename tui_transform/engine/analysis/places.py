"""Finding places in the text of a file."""

import re
from functools import lru_cache

from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.files.project_files import ProjectFiles


def text_of(files: ProjectFiles, path: str) -> str:
    """Empty for a file that is absent or unreadable, which loading has reported."""
    try:
        return files.read(path)
    except TransformError:
        return ""


def whole_word(word: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w$]){re.escape(word)}(?![\w$])", re.IGNORECASE)


def offset_at(text: str, line: int | None, column: int | None = None) -> int:
    """Both count from 1."""
    starts = _line_starts(text)
    return starts[min(line or 1, len(starts)) - 1] + (column or 1) - 1


@lru_cache(maxsize=16)
def _line_starts(text: str) -> list[int]:
    return [0, *(match.end() for match in re.finditer("\n", text))]
