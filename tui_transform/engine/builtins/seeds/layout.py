"""Where the table is in a seed file: its delimiter, its header and its rows."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from string import ascii_lowercase

from tui_transform.engine.builtins.column_names import distinct_names
from tui_transform.engine.core.errors import Location, TransformError

Row = list[str]

MAX_COLUMNS = 20_000

_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_SAMPLE_CHARACTERS, _SAMPLE_ROWS, _MAX_TITLE_ROWS = 2**18, 60, 12
_CHUNK_ROWS = 500  # short-lived rows spare the garbage collector
_EXCEL_HINT = re.compile(r"sep=([,;\t|])\r?\n[^\r\n]")
_LOOKS_LIKE_DATA = re.compile(r"\s*(?:[-+]?\d[\d\s.,:/TZ+-]*|true|false)\s*", re.IGNORECASE)

csv.field_size_limit(2**31 - 1)  # the file's size is limited instead


@dataclass
class Sheet:
    """A file's text with its delimiter settled."""

    text: str
    path: str
    delimiter: str
    title_rows: int = 0  # the rows above the header, blank ones included
    spaced: bool = False  # a space follows each delimiter, and belongs to no value

    def error(self, message: str, line: int | None, hint: str | None = None) -> TransformError:
        return TransformError(message, location=Location(self.path, line), hint=hint)

    def columns(self) -> dict[str, Row]:
        _, written = next(islice(self._numbered_rows(), self.title_rows, None))
        self.spaced = len(written) > 1 and all(cell.startswith(" ") for cell in written[1:])
        rows = self._numbered_rows()
        _, header = next(islice(rows, self.title_rows, None))
        if len(header) > MAX_COLUMNS:
            raise self.error(f"The header has over {MAX_COLUMNS:,} columns.", self.title_rows + 1)
        columns: list[Row] = [[] for _ in header]
        body = (row for _, row in self._fitted(rows, len(header)))
        while chunk := list(islice(body, _CHUNK_ROWS)):
            for column, cells in zip(columns, zip(*chunk, strict=True), strict=True):
                column.extend(cells)
        return dict(zip(_column_names(header), columns, strict=True))

    def line_of(self, cell: str, column: int) -> int | None:
        rows = islice(self._numbered_rows(), self.title_rows + 1, None)
        return next((line for line, row in rows if row[column : column + 1] == [cell]), None)

    def sample(self) -> list[Row]:
        reader = _reader(self.text[:_SAMPLE_CHARACTERS], self.delimiter, strict=False)
        rows = list(islice(reader, _SAMPLE_ROWS))
        return rows[:-1] if len(self.text) > _SAMPLE_CHARACTERS and len(rows) > 1 else rows

    def _numbered_rows(self) -> Iterator[tuple[int, Row]]:
        reader, line = _reader(self.text, self.delimiter, strict=True, spaced=self.spaced), 1
        try:
            for row in reader:
                yield line, row
                line = reader.line_num + 1  # type: ignore[attr-defined]
        except csv.Error:
            hint = 'Close the quote, and write a quote inside a value twice: "5"" disk".'
            raise self.error("A quoted value does not end where it should.", line, hint) from None

    def _fitted(self, rows: Iterator[tuple[int, Row]], width: int) -> Iterator[tuple[int, Row]]:
        for line, row in rows:
            if len(row) == width:
                yield line, row
            elif width == 1 and not row:  # the only way a spreadsheet can write this empty cell
                yield line, [""]
            elif not _is_blank(row):
                raise self.error(
                    f"This row has {len(row)} {'value' if len(row) == 1 else 'values'}, "
                    f"but the header on line {self.title_rows + 1} has {width}.",
                    line,
                    f"Values are separated by {_DELIMITERS.get(self.delimiter, repr(self.delimiter))}: "
                    "quote a value that holds one, and remove any title or footer.",
                )


def open_sheet(text: str, path: str, delimiter: str | None) -> Sheet:
    """Without a configured delimiter, the one that makes a table of the text is used."""
    text = text.rstrip("\r\n")
    if not text.strip():
        raise TransformError("The seed file is empty: it needs a header.", location=Location(path, 1))
    if announced := _EXCEL_HINT.match(text):
        return Sheet(text, path, delimiter or announced[1], title_rows=1)
    sheet = _with_header(Sheet(text, path, delimiter)) if delimiter else _sniffed(text, path)
    if _may_be_a_title(sheet.sample()[sheet.title_rows :]):
        hint = "Remove the lines above the header, or give every column a name of its own."
        raise sheet.error("This line could be a title or the header.", sheet.title_rows + 1, hint)
    return sheet


def _may_be_a_title(rows: list[Row]) -> bool:
    """True if the first row names few of the columns, and a later one names them all."""
    names = {cell for cell in rows[0] if cell.strip()}
    if len(names) == len(rows[0]):
        return False
    if _filled(rows[0]) == 1 and rows[0][0].strip():
        return any(map(_is_header, rows[1:]))
    return (
        len(rows) > 2 and len(rows[1]) == len(rows[0]) and _is_header(rows[1]) and _has_data_column(rows[2:])
    )


def _sniffed(text: str, path: str) -> Sheet:
    sheets = [_with_header(Sheet(text, path, mark)) for mark in _DELIMITERS if mark == "," or mark in text]
    widths = [[len(row) for row in s.sample()[s.title_rows :] if not _is_blank(row)] or [1] for s in sheets]
    scores = [(found[0] > 1 and len(set(found)) == 1, found[0]) for found in widths]
    best, *tied = [sheet for sheet, score in zip(sheets, scores, strict=True) if score == max(scores)]
    if max(scores)[0]:
        rivals = [sheet for sheet in tied if sheet.delimiter != "|"]
    elif max(scores)[1] == 1:  # one column, unless its header is the title of a wider table
        rivals = [
            sheet
            for sheet, found in zip(sheets, widths, strict=True)
            if sheet.delimiter in ";\t" and len(found) > 2 and len(set(found[1:])) == 1 and found[1] > 1
        ]
    else:
        rivals = []
    if rivals:
        names = f"{_DELIMITERS[best.delimiter]} or by {_DELIMITERS[rivals[0].delimiter]}"
        hint = "Set the seed's `delimiter` config, and remove any title above the header."
        raise best.error(f"The values could be separated by {names}.", best.title_rows + 1, hint)
    return best


def _with_header(sheet: Sheet) -> Sheet:
    rows = sheet.sample()
    first = next((index for index, row in enumerate(rows) if _filled(row)), 0)
    later = range(first + 1, min(len(rows), first + _MAX_TITLE_ROWS))
    sheet.title_rows = next((index for index in later if _is_under_a_title(rows, index)), first)
    return sheet


def _is_under_a_title(rows: list[Row], index: int) -> bool:
    """True only on good evidence, since the rows above are then left out."""
    above, header, body = rows[:index], rows[index], [row for row in rows[index + 1 :] if _filled(row)]
    set_apart = not _filled(above[-1])
    longest = min(2 if set_apart or len(rows[0]) < len(header) else 1, len(header) - 1)
    if not (_is_header(header) and body and all(_filled(row) <= longest for row in above)):
        return False
    if any(len(row) != len(header) for row in body):
        return False
    return set_apart or _has_data_column(body)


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


def _reader(text: str, delimiter: str, strict: bool, spaced: bool = False) -> Iterator[Row]:
    if delimiter != " " and (f'{delimiter} "' in text or '" ' in text):  # spaces around a quoted value
        edge = rf"[^{re.escape(delimiter)}\r\n]"
        text = re.sub(rf'(?<!{edge}) *+("(?:[^"]++|"")*+") *+(?!{edge})', r"\1", text)
    return csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, strict=strict, skipinitialspace=spaced
    )


def _column_names(header: Row) -> list[str]:
    """As in dbt, an unnamed third column is `c`."""
    return distinct_names(
        cell.strip() or ascii_lowercase[index % 26] * (index // 26 + 1) for index, cell in enumerate(header)
    )
