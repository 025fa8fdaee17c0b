"""A seed once it has been read."""

import csv
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from tui_transform.engine.core.errors import Location

MAX_DIGITS = 38  # of a decimal, in every warehouse
NULLS = ("", "null", "NULL")

Respell = Callable[[str], str]


class Kind(Enum):
    INTEGER = auto()  # fits 32 bits
    BIGINT = auto()
    DOUBLE = auto()
    DECIMAL = auto()  # has more digits than the three above can keep
    BOOLEAN = auto()
    DATE = auto()
    TIMESTAMP = auto()
    TIMESTAMP_TZ = auto()
    TEXT = auto()


@dataclass
class SeedColumn:
    name: str
    kind: Kind
    values: Collection[str | None]  # spelled so that any warehouse casts them to the column's type
    scale: int = 0  # a DECIMAL's digits after the point


class CsvFormat(NamedTuple):
    delimiter: str
    newline: str
    nulls: Sequence[str]
    line_bytes: int  # no line is longer
    breaks_lines: bool = True  # a value may hold a line break
    comma_columns: Collection[int] = ()  # whose numbers are written like 1.234,5


class PlainText(NamedTuple):
    """The rows as the file has them."""

    blocks: Callable[[], Iterator[str]]
    rows: int
    format: CsvFormat


@dataclass
class SeedTable:
    columns: list[SeedColumn]
    # Given a warehouse's complaint, the line of the value that it quotes.
    locate: Callable[[str], Location | None] = lambda complaint: None
    title_rows: int = 0  # left out, above the header
    warnings: Sequence[str] = ()
    line_of: Callable[[int], int | None] = lambda row_index: None
    plain: PlainText | None = None

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]

    def __len__(self) -> int:
        return len(self.columns[0].values)

    def rows(self) -> Iterator[tuple[str | None, ...]]:
        return zip(*(column.values for column in self.columns), strict=True)

    def emptied(self) -> "SeedTable":
        return SeedTable([replace(column, values=[]) for column in self.columns])

    def write_csv(self, path: Path) -> CsvFormat:
        """Write the rows without a header, with `"` as the quote and as its escape."""
        with path.open("w", encoding="utf-8", newline="") as file:
            if self.plain:
                file.writelines(self.plain.blocks())
                return self.plain.format
            longest = max(map(csv.writer(file).writerow, self.rows()), default=0)
        return CsvFormat(",", "\r\n", [""], 4 * int(longest))
