"""Where something is used, and what renaming it would change."""

from typing import Literal

from msgspec import Struct

from tui_transform.engine.core.edits import FileEdit
from tui_transform.engine.core.errors import Location

# What to do where a snapshot's or an incremental model's table would lose its name, or a column's:
# refuse the rename, keep the old name in that table, or rename it in the code alone.
StoredRows = Literal["refuse", "keep", "abandon"]


class Usage(Struct, frozen=True):
    location: Location  # of the name alone, with both ends
    line_text: str
    unique_id: str | None = None  # the node or macro that it stands in
    is_definition: bool = False


class Remark(Struct, frozen=True):
    location: Location
    message: str

    def __str__(self) -> str:
        place = self.location
        return f"{place}{f':{place.column}' if place.line and place.column else ''}: {self.message}"


class RenamePlan(Struct, frozen=True):
    summary: str
    files: list[FileEdit]
    missed: list[Remark] = []  # uses that are not rewritten, and need a look
    notes: list[Remark] = []  # what else follows from it, such as a table that is left behind
