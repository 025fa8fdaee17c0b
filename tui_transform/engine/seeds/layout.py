"""Where the table is in a seed file: its delimiter, its header and its rows."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from string import ascii_lowercase
from typing import NamedTuple

from tui_transform.engine.core.column_names import distinct_names
from tui_transform.engine.core.errors import Location, TransformError
from tui_transform.engine.core.text.phrases import count
from tui_transform.engine.seeds.blocks import Block, csv_rows

Row = list[str]

MAX_COLUMNS = 20_000

_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_SAMPLE_CHARACTERS = 2**18
_SAMPLE_ROWS = 60
_MAX_TITLE_ROWS = 12
_CHUNK_ROWS = 500  # short-lived rows spare the garbage collector
_EXCEL_HINT = re.compile(r"sep=([,;\t|])\r?\n[^\r\n]")
_LOOKS_LIKE_DATA = re.compile(r"\s*(?:[-+]?\d[\d\s.,:/TZ+-]*|true|false)\s*", re.IGNORECASE)


@dataclass
class Sheet:
    """A file's text with its delimiter settled."""

    text: str  # its start, which decides the layout
    path: str
    delimiter: str
    title_rows: int = 0  # the rows above the header, blank ones included
    spaced: bool = False  # a space follows each delimiter, and belongs to no value
    may_have_title: bool = False  # the header looks like one
    short_rows: int = 0
    first_short_line: int | None = None
    blocks: list[Block] = field(default_factory=list)  # all of it

    def error(self, message: str, line: int | None, hint: str | None = None) -> TransformError:
        return TransformError(message, location=Location(self.path, line), hint=hint)

    def parts(self) -> Iterator[dict[str, Row]]:
        """The cells by column, about a block's worth at a time. There is at least one part."""
        self.spaced = False
        self.short_rows = 0
        _, written = next(islice(self._numbered_rows(), self.title_rows, None))
        self.spaced = len(written) > 1 and all(cell.startswith(" ") for cell in written[1:])
        rows = self._numbered_rows()
        _, header = next(islice(rows, self.title_rows, None))
        if len(header) > MAX_COLUMNS:
            raise self.error(f"The header has over {MAX_COLUMNS:,} columns.", self.title_rows + 1)
        names = _column_names(header)
        part_rows = max(map(self.blocks[0]().count, "\r\n"))
        body = self._fitted(rows, len(header))
        columns: list[Row] = [[] for _ in header]
        while chunk := list(islice(body, _CHUNK_ROWS)):
            if len(columns[0]) > part_rows:
                yield dict(zip(names, columns, strict=True))
                columns = [[] for _ in header]
            for column, cells in zip(columns, zip(*chunk, strict=True), strict=True):
                column.extend(cells)
        yield dict(zip(names, columns, strict=True))

    def warnings(self) -> Iterator[str]:
        """Complete once the columns have been read."""
        if self.may_have_title:
            yield (
                f"{Location(self.path, self.title_rows + 1)}: this line is taken as the header. "
                "If it is a title, remove it."
            )
        if self.short_rows:
            yield (
                f"{Location(self.path, self.first_short_line)}: this row has fewer values than the header. "
                f"Padded {count(self.short_rows, 'short row')} with NULL."
            )

    def line_of(self, row_index: int) -> int:
        rows = islice(self._numbered_rows(), self.title_rows, None)
        _, header = next(rows)
        lines = (line for line, row in rows if _is_data(row, len(header)))
        return next(islice(lines, row_index, None))

    def sample(self) -> list[Row]:
        reader = csv_rows([lambda: self.text[:_SAMPLE_CHARACTERS]], self.delimiter, strict=False)
        rows = list(islice(reader, _SAMPLE_ROWS))
        return rows[:-1] if len(self.text) > _SAMPLE_CHARACTERS and len(rows) > 1 else rows

    def _numbered_rows(self) -> Iterator[tuple[int, Row]]:
        reader = csv_rows(self.blocks, self.delimiter, strict=True, spaced=self.spaced)
        line = 1
        try:
            for row in reader:
                yield line, row
                line = reader.line_num + 1  # type: ignore[attr-defined]
        except csv.Error:
            hint = 'Close the quote, and write a quote inside a value twice: "5"" disk".'
            raise self.error("A quoted value does not end where it should.", line, hint) from None

    def _fitted(self, rows: Iterator[tuple[int, Row]], width: int) -> Iterator[Row]:
        for line, row in rows:
            if len(row) == width:
                yield row
            elif len(row) > width or self._has_other_delimiter(row, width):
                raise self.error(
                    f"This row has {count(len(row), 'value')}, "
                    f"but the header on line {self.title_rows + 1} has {width}.",
                    line,
                    f"Values are separated by {_DELIMITERS.get(self.delimiter, repr(self.delimiter))}: "
                    "quote a value that holds one, and remove any title or footer.",
                )
            elif _is_data(row, width):
                if row:
                    self.short_rows += 1
                    self.first_short_line = self.first_short_line or line
                yield row + [""] * (width - len(row))

    def _has_other_delimiter(self, row: Row, width: int) -> bool:
        """Such a row only seems short, and padding would put all of it into the first column."""
        marks = (mark for mark in _DELIMITERS if mark != self.delimiter and row and mark in row[0])
        return any(len(row) == 1 or "".join(row).count(mark) == width - 1 for mark in marks)


def whole_sheet(blocks: list[Block], path: str, delimiter: str | None) -> Sheet:
    start = ""
    for block in blocks:
        start += (text := block())
        if text.strip() and len(start.rstrip()) > _SAMPLE_CHARACTERS:
            break
    return replace(open_sheet(start, path, delimiter), blocks=blocks)


def open_sheet(text: str, path: str, delimiter: str | None) -> Sheet:
    """Without a configured delimiter, the one that makes a table of a file's start is used."""
    text = text.rstrip("\r\n")
    if not text.strip():
        raise TransformError("The seed file is empty: it needs a header.", location=Location(path, 1))
    if announced := _EXCEL_HINT.match(text):
        return Sheet(text, path, delimiter or announced[1], title_rows=1)
    sheet = _with_header(Sheet(text, path, delimiter), sniffed=False) if delimiter else _sniffed(text, path)
    header, *body = [row for row in sheet.sample()[sheet.title_rows :] if not _is_blank(row)] or [[]]
    if _may_be_a_title(header, body):
        if all(len(row) < len(header) for row in body):
            hint = "Remove the lines above the header, or give every row a value for each column."
            raise sheet.error("This line could be a title or the header.", sheet.title_rows + 1, hint)
        sheet.may_have_title = True
    return sheet


def _may_be_a_title(first: Row, later: list[Row]) -> bool:
    """True if the first row does not name the columns well, and a later one does."""
    names = {cell for cell in first if cell.strip()}
    filled = list(filter(_filled, later))
    if len(names) == len(first) and any(len(row) == len(first) for row in later[:1] + filled[-1:]):
        return False
    if _filled(first[1:]) == 0 and first and first[0].strip():
        return any(map(_is_header, filled))
    return len(filled) > 1 and _is_header(filled[0]) and _has_data_column(filled[1:])


class _Fit(NamedTuple):
    """How well a delimiter makes a table of the text. The greater fits better."""

    splits: bool  # the header, and most rows
    full_share: float  # of the rows that are as wide as the header
    width: int


def _fit(sheet: Sheet, widths: list[int]) -> _Fit:
    header = widths[0]
    # Commas are the default, so only they are believed on the word of the header alone.
    enough = sheet.delimiter == "," or sum(width > 1 for width in widths) * 2 > len(widths)
    if header > 1 and enough:
        return _Fit(True, widths.count(header) / len(widths), header)
    return _Fit(False, 0, 1)


def _sniffed(text: str, path: str) -> Sheet:
    marks = [mark for mark in _DELIMITERS if mark == "," or mark in text]
    sheets = [_with_header(Sheet(text, path, mark), sniffed=mark != ",") for mark in marks]
    widths = [[len(row) for row in s.sample()[s.title_rows :] if not _is_blank(row)] or [1] for s in sheets]
    fits = list(map(_fit, sheets, widths))
    best, *tied = [sheet for sheet, fit in zip(sheets, fits, strict=True) if fit == max(fits)]
    if not max(fits).splits:  # one column, though its header may be the title of a wider table
        others = (found for mark, found in zip(marks, widths, strict=True) if mark in ";\t")
        best.may_have_title = any(found.count(max(found)) > found.count(1) for found in others)
        return _table_under_title(best, marks) or best
    if rivals := [sheet for sheet in tied if sheet.delimiter != "|"]:
        names = f"{_DELIMITERS[best.delimiter]} or by {_DELIMITERS[rivals[0].delimiter]}"
        hint = "Set the seed's `delimiter` config, and remove any title above the header."
        raise best.error(f"The values could be separated by {names}.", best.title_rows + 1, hint)
    return best


def _table_under_title(column: Sheet, marks: list[str]) -> Sheet | None:
    """The table below the first line of one column. If dbt could load that column, either may be meant."""
    rows = column.sample()[column.title_rows :]
    name = "".join(rows[0]) if rows else ""
    for mark in marks:
        table = _with_header(Sheet(column.text, column.path, mark), sniffed=False)
        if table.title_rows <= column.title_rows:
            continue
        if any(len(row) > 1 for row in rows):
            return table
        if not name.isidentifier() or name.istitle():  # `tags` is a column's name, and no title
            raise column.error(
                f"This line could be a title above a table separated by {_DELIMITERS[mark]}, "
                "or the header of a single column.",
                column.title_rows + 1,
                f"Remove what is above line {table.title_rows + 1}. "
                "For a single column, set the seed's `delimiter` config to ','.",
            )
    return None


def _with_header(sheet: Sheet, sniffed: bool) -> Sheet:
    """The first line is the header wherever it can be, since a wrong guess loses rows.

    With a sniffed delimiter the file is no table to dbt, and an empty row may set a title apart.
    """
    rows = sheet.sample()
    first = next((index for index, row in enumerate(rows) if not _is_blank(row)), 0)
    later = list(range(first + 1, min(len(rows), first + _MAX_TITLE_ROWS)))
    if sniffed:
        later = [index for index in later if not _filled(rows[index - 1])]
    elif all(len(row) <= len(rows[first]) for row in rows):
        later = []
    sheet.title_rows = next((index for index in later if _is_under_a_title(rows, index)), first)
    return sheet


def _is_under_a_title(rows: list[Row], index: int) -> bool:
    """True only on good evidence, since the rows above are then left out."""
    above = rows[:index]
    header = rows[index]
    body = [row for row in rows[index + 1 :] if _filled(row)]
    set_apart = not _filled(above[-1])
    longest = min(2 if set_apart or len(rows[0]) < len(header) else 1, len(header) - 1)
    if not (_is_header(header) and body and all(_filled(row) <= longest for row in above)):
        return False
    if any(len(row) != len(header) for row in body):
        return False
    are_comments = all(len(row) == 1 and row[0].startswith("#") for row in above)
    return set_apart or are_comments or _has_data_column(body)


def _has_data_column(rows: list[Row]) -> bool:
    """Numbers or dates all the way down, which shows that a word above them is their name."""
    columns = zip(*filter(_filled, rows), strict=False)
    return any(any(cells) and all(map(_LOOKS_LIKE_DATA.fullmatch, filter(None, cells))) for cells in columns)


def _is_header(row: Row) -> bool:
    return 1 < len(row) == _filled(row) and not any(map(_LOOKS_LIKE_DATA.fullmatch, row))


def _filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def _is_blank(row: Row) -> bool:
    """A row of only delimiters is not blank: it is a row of NULLs."""
    return len(row) <= 1 and not _filled(row)


def _is_data(row: Row, width: int) -> bool:
    """An empty line is the only way a spreadsheet can write the empty cell of a single column."""
    return width == 1 or not _is_blank(row)


def _column_names(header: Row) -> list[str]:
    """As in dbt, an unnamed third column is `c`."""
    return distinct_names(
        cell.strip() or ascii_lowercase[index % 26] * (index // 26 + 1) for index, cell in enumerate(header)
    )
