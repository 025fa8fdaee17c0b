"""What DuckDB's own type names mean, and the values inside a nested one that is written as text."""

import re
from functools import partial

from tui_transform.engine.builtins.macros.narrowing import Member
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.warehouses.duckdb.column import DuckDBColumn, type_arguments
from tui_transform.engine.warehouses.duckdb.syntax import SYNTAX

_LIST = re.compile(r"(.*)\[\d*\](?:\s+not\s+null)?", re.IGNORECASE | re.DOTALL)
_PADDING = " \t\r\n'\""


@builtin
def duckdb__members_of_type(scope: NodeScope, data_type: str) -> list[Member]:
    data_type = data_type.strip()
    if listed := _LIST.fullmatch(data_type):
        return [Member(listed[1], _items)]
    if data_type.upper().startswith("MAP("):
        sides = enumerate(type_arguments(data_type))
        return [Member(side_type, partial(_side, index)) for index, side_type in sides]
    fields = DuckDBColumn("", data_type).fields
    return [Member(field.dtype, partial(_field, field.column)) for field in fields]


def _items(text: str) -> list[str]:
    return [item.strip(_PADDING) for item in SYNTAX.split_at_commas(text.strip()[1:-1])]


def _pairs(text: str, mark: str) -> list[list[str]]:
    items = SYNTAX.split_at_commas(text.strip()[1:-1])
    return [[side.strip(_PADDING) for side in item.split(mark, 1)] for item in items if mark in item]


def _side(index: int, text: str) -> list[str]:
    """A map's keys, or its values."""
    return [pair[index] for pair in _pairs(text, "=")]


def _field(name: str, text: str) -> list[str]:
    return [value for key, value in _pairs(text, ":") if key.lower() == name.lower()]
