"""From a seed file to typed columns: dbt's types, unless one would change a value."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice, product
from typing import Any

from tui_transform.engine.core.errors import Location, TransformError
from tui_transform.engine.core.files.project_files import ProjectFiles
from tui_transform.engine.seeds.blocks import read_blocks
from tui_transform.engine.seeds.cells import Cells, tidied
from tui_transform.engine.seeds.dates import local_readings, moment_kind
from tui_transform.engine.seeds.layout import Row, Sheet, whole_sheet
from tui_transform.engine.seeds.numbers import (
    Notation,
    groups_thousands,
    has_local_marks,
    in_full,
    number_kind,
    without_unit,
)
from tui_transform.engine.seeds.plain import DECIMAL_COMMA, form_of, plain_text, stays_text
from tui_transform.engine.seeds.spool import Spool, Stream, mapped
from tui_transform.engine.seeds.table import Kind, PlainText, Respell, SeedColumn, SeedTable

_TEXT_TYPE = re.compile(r"\s*(n?(var)?char|bpchar|text|string|enum)", re.IGNORECASE)
_WHOLE_TYPE = re.compile(
    r"\s*(u?(tiny|small|big|huge|byte)?int(eger|\d*)\b|number\s*$|(dec|num)\w*\s*\(\s*\d+\s*(,\s*0\s*)?\))",
    re.IGNORECASE,
)
_FRACTION_TYPE = re.compile(r"\s*(dec|num|float|double|real)", re.IGNORECASE)
_ZERO_FRACTION = re.compile(r"(?<=[0-9])\.0*$")
_MOMENT_TYPE = re.compile(r"\s*(date|timestamp)", re.IGNORECASE)


def read_seed_file(
    files: ProjectFiles, name: str, delimiter: Any, column_types: Mapping[str, str], *, amounts: bool = False
) -> SeedTable:
    """`delimiter` is None unless the project has configured one. With `amounts`, `$5` is a number."""
    usable = isinstance(delimiter, str) and len(delimiter) == 1 and delimiter not in '"\r\n'
    if delimiter is not None and not usable:
        raise TransformError(f"A seed's delimiter must be one character, not {delimiter!r}.")
    sheet = whole_sheet(read_blocks(files, name), name, delimiter)
    infer = partial(_TypeInference, sheet, column_types, delimiter is not None, amounts)
    whole = infer(sheet.parts())
    if len(sheet.blocks) > 1:
        with suppress(TransformError):  # later rows may settle a doubt, or have a worse fault
            start = infer(islice(sheet.parts(), 1))
            columns = start.table().columns
            if (forms := start.plain_forms(columns)) and (text := plain_text(sheet, forms)):
                return whole.plain_table(columns, text)
    return whole.table()


class _TypeInference:
    def __init__(
        self,
        sheet: Sheet,
        column_types: Mapping[str, str],
        delimiter_is_configured: bool,
        amounts: bool,
        parts: Iterable[dict[str, Row]],
    ) -> None:
        self._sheet = sheet
        self._declared = column_types
        self._amounts = amounts
        self._parts = parts
        self._maybe_european = sheet.delimiter == ";" and not delimiter_is_configured

    @cached_property
    def _columns(self) -> list[Cells]:
        spool = Spool()
        columns: list[Cells] = []
        for part in self._parts:
            columns = columns or [Cells(name, spool) for name in part]
            for column in columns:
                column.add(part[column.name])
        return columns

    def table(self) -> SeedTable:
        return self._table_of(
            [
                self._as_declared(column, str(self._declared[column.name]))
                if column.name in self._declared
                else self._inferred(column)
                for column in self._columns
            ]
        )

    def plain_table(self, start: list[SeedColumn], text: PlainText) -> SeedTable:
        """With the types of its start. The rows are split only if something asks for a value."""

        def values(index: int) -> Iterator[str | None]:
            respell = Notation.COMMA.respell if index in text.format.comma_columns else None
            cells = self._columns[index]
            yield from (cells.as_kind(Kind.DOUBLE, respell) if respell else cells.as_text()).values

        columns = [
            SeedColumn(column.name, column.kind, Stream(partial(values, index), text.rows))
            for index, column in enumerate(start)
        ]
        return self._table_of(columns, text)

    def _table_of(self, columns: list[SeedColumn], text: PlainText | None = None) -> SeedTable:
        sheet = self._sheet
        return SeedTable(columns, self._locate, sheet.title_rows, list(sheet.warnings()), sheet.line_of, text)

    def plain_forms(self, typed: list[SeedColumn]) -> list[str] | None:
        """For each column, the form of the further values that would leave its type and its reading alone."""
        forms = [self._plain_form(column, one.kind) for column, one in zip(self._columns, typed, strict=True)]
        return None if None in forms else [form or "" for form in forms]

    def _plain_form(self, column: Cells, kind: Kind) -> str | None:
        kinds = {kind}
        if column.name in self._declared:
            data_type = str(self._declared[column.name])
            if _is_text_type(data_type):
                return ""
            kinds = {Kind.DOUBLE} if _FRACTION_TYPE.match(data_type) else set(Kind) - {Kind.INTEGER}
            kinds = {Kind.BIGINT} if _WHOLE_TYPE.match(data_type) else kinds
        elif kind is Kind.TEXT:
            return "" if stays_text(column.values) else None
        if kinds == {Kind.DOUBLE} and "," in column.marks:
            is_settled = column.notations == [Notation.COMMA] and self._sheet.delimiter != ","
            return DECIMAL_COMMA if is_settled else None
        if self._points_may_group_thousands():
            kinds.discard(Kind.DOUBLE)
        return form_of(column.values, kinds)

    def _locate(self, complaint: str) -> Location | None:
        """Only a column with a declared type can hold a value that the warehouse refuses."""
        quoted = (text for _, text in re.findall(r"""(?=(['"])(.*?)\1)""", complaint))
        for text, column in product(quoted, self._columns):
            data_type = self._declared.get(column.name)
            if data_type and not _TEXT_TYPE.match(str(data_type)) and text in column.values:
                row = next(row for row, cell in enumerate(column.cells) if cell.strip() == text)
                return Location(self._sheet.path, self._sheet.line_of(row))
        return None

    def _inferred(self, column: Cells) -> SeedColumn:
        values = column.values
        if not values and column.has_odd_word:
            return column.as_text()
        respell = self._plain_numbers(column, "")
        if number := number_kind(mapped(respell, values) if respell else values):
            kind, scale = number
            if kind is Kind.DOUBLE or not column.marks:
                return column.as_kind(kind, respell, scale)
            return column.as_kind(kind, lambda value: in_full((respell or str)(value), kind), scale)
        if moment := moment_kind(values):
            return column.as_kind(*moment)
        if all(value.lower() in ("true", "false") for value in values):
            return column.as_kind(Kind.BOOLEAN)
        if self._amounts and (bare := without_unit(values)) and (number := number_kind(mapped(bare, values))):
            return column.as_kind(number[0], bare, number[1])
        return column.as_text()

    def _as_declared(self, column: Cells, data_type: str) -> SeedColumn:
        """It stays text, which the warehouse casts."""
        if _is_text_type(data_type):
            return column.as_text()
        if _WHOLE_TYPE.match(data_type) or _FRACTION_TYPE.match(data_type):
            respell = self._plain_numbers(column, data_type)
            if _WHOLE_TYPE.match(data_type) and column.marks:  # a warehouse may refuse `2.00` for an integer
                return column.as_kind(
                    Kind.TEXT, lambda value: _ZERO_FRACTION.sub("", (respell or str)(value))
                )
            return column.as_kind(Kind.TEXT, respell)
        readings = local_readings(column.values) if _MOMENT_TYPE.match(data_type) else []
        if len(readings) > 1:
            raise self._ambiguous(column, readings, "Write the column's dates as YYYY-MM-DD.")
        return column.as_kind(Kind.TEXT, readings[0] if readings else None)

    def _plain_numbers(self, column: Cells, data_type: str) -> Respell | None:
        """For numbers with decimal commas or marks between thousands."""
        possible = column.notations
        values = column.values
        if not (possible and has_local_marks(column.marks)):
            if len(possible) < 2 or not self._points_may_group_thousands():
                return None
        elif len(possible) == 2 and len(self._proven_notations) == 1:
            possible = list(self._proven_notations)
        elif len(possible) == 2 and self._sheet.delimiter == "," and groups_thousands(values):
            possible = [Notation.POINT]
        readings = [notation.respell for notation in possible]
        if len(readings) == 2:
            agree = all(readings[0](value) == readings[1](value) for value in values)
            readings = readings[:1] if agree else self._suiting(values, readings, data_type)
        elif possible == [Notation.COMMA] and self._sheet.delimiter == "," and not data_type:
            readings.append(lambda value: f"the text '{value}'" if "," in value else value)
        if len(readings) > 1:
            hint = "Give the column its type in the seed's `column_types` config, or save numbers as 1234.5."
            raise self._ambiguous(column, readings, hint)
        return readings[0]

    def _suiting(self, values: Collection[str], readings: list[Respell], data_type: str) -> list[Respell]:
        """Of 1234 and 1.234, the one that a declared type asks for."""
        whole = [reading for reading in readings if not any("." in reading(value) for value in values)]
        if _WHOLE_TYPE.match(data_type):
            return whole or readings
        if data_type and self._sheet.delimiter != "," and not self._proven_notations:
            return [reading for reading in readings if reading not in whole]
        return readings

    def _points_may_group_thousands(self) -> bool:
        proven = self._proven_notations
        return Notation.POINT not in proven and (self._maybe_european or Notation.COMMA in proven)

    @cached_property
    def _proven_notations(self) -> Collection[Notation]:
        """Those that some column of numbers can only have been written in."""
        numeric = (c for c in self._columns if not _TEXT_TYPE.match(str(self._declared.get(c.name, ""))))
        return {column.notations[0] for column in numeric if len(column.notations) == 1}

    def _ambiguous(self, column: Cells, readings: list[Respell], hint: str) -> TransformError:
        one, other = readings[:2]
        values = enumerate(map(tidied, column.cells))
        row, value = next((row, value) for row, value in values if value and one(value) != other(value))
        message = (
            f"'{value}' in column '{column.name}' is ambiguous: it could be {one(value)} or {other(value)}."
        )
        return self._sheet.error(message, self._sheet.line_of(row), hint)


def _is_text_type(data_type: str) -> bool:
    return bool(_TEXT_TYPE.match(data_type)) and "[" not in data_type
