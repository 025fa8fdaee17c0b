"""Fetching rows as text, which is what screens show and what can cross a socket."""

from decimal import Decimal

import msgspec

from tui_transform.engine.adapters.adapter import Adapter, QueryResult
from tui_transform.engine.core.reports.queries import CUT_MARK, Cell, Column, Rows
from tui_transform.engine.sql.dialect import NUMBERS, Dialect

MAX_CELL = 100_000


def typed_column(dialect: Dialect, name: str, type: str) -> Column:
    return Column(name, type, dialect.type_family(type) in NUMBERS)


def columns_of(adapter: Adapter, query: str) -> list[Column]:
    """Selecting from the query makes repeated names distinct."""
    described = adapter.query_columns(f"select * from (\n{query}\n) as described")
    return [
        typed_column(adapter.dialect, c.name, c.data_type if c.is_numeric() else c.dtype) for c in described
    ]


def cell(value: object) -> Cell:
    match value:
        case None | str():
            return value
        case bool():
            return str(value).lower()
        case bytes() | bytearray():
            return value.hex()
        case list() | tuple() | dict():
            compact = msgspec.json.encode(_textual_keys(value), enc_hook=str)
            return msgspec.json.format(compact, indent=0).decode()
    return format(value, "f") if isinstance(value, Decimal) else str(value)


def as_rows(dialect: Dialect, result: QueryResult, limit: int, whole: bool, sql: str) -> Rows:
    """`result` was asked for one row more than `limit`, which tells whether there are others."""
    rows = result.rows[:limit]
    return Rows(
        columns=[typed_column(dialect, *both) for both in zip(result.columns, result.types, strict=False)],
        rows=[list(map(cell if whole else short_cell, row)) for row in rows],
        total=len(result.rows) if len(result.rows) <= limit else None,
        sql=sql,
        cut=not whole and any(is_long(value) for row in rows for value in row),
    )


def is_long(value: object) -> bool:
    return isinstance(value, str | bytes | bytearray) and len(value) > MAX_CELL


def short_cell(value: object) -> Cell:
    text = cell(value)
    return f"{text[:MAX_CELL]}{CUT_MARK}" if text and is_long(value) else text


def _textual_keys(value: object) -> object:
    if isinstance(value, dict):
        return {cell(key): _textual_keys(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_textual_keys(item) for item in value]
    return value
