"""What shared checks need to know of DuckDB's types, which may be nested to any depth."""

import re
from functools import partial

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.builtins.macros.narrowing import Member
from tui_transform.engine.builtins.materializations.merging.lossy_casts import text_is_changed
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.warehouses.duckdb.column import DuckDBColumn, type_arguments
from tui_transform.engine.warehouses.duckdb.syntax import SYNTAX, text_literal

_LIST = re.compile(r"(.*)\[\d*\](?:\s+not\s+null)?", re.IGNORECASE | re.DOTALL)
_PADDING = " \t\r\n'\""
_UNBOUNDED = ("VARCHAR", "JSON", "VARIANT", "STRUCT", "TUPLE", "MAP", "UNION", "BIT", "GEOMETRY")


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


@builtin
def duckdb__text_is_changed(scope: NodeScope, value: str, data_type: str) -> str:
    column = DuckDBColumn("", data_type)
    if column.is_string():
        return "false"
    signs = _in_parts(scope, value, column) or _in_scalar(scope, value, column)
    return f"({value} is not null and (try_cast({value} as {data_type}) is null or {' or '.join(signs)}))"


def _in_parts(scope: NodeScope, value: str, column: DuckDBColumn) -> list[str]:
    """Text such as '[1.5]' is taken apart into texts, and each is tried in the type of its place."""

    def in_any(texts: str, data_type: str) -> str:
        return f"list_bool_or([{duckdb__text_is_changed(scope, 'item', data_type)} for item in {texts}])"

    if listed := _LIST.fullmatch(column.dtype):
        return [in_any(f"try_cast({value} as varchar[])", listed[1])]
    if column.dtype.startswith("MAP("):
        entries = f"try_cast({value} as map(varchar, varchar))"
        key_type, value_type = type_arguments(column.dtype)
        return [in_any(f"map_keys({entries})", key_type), in_any(f"map_values({entries})", value_type)]
    shape = ", ".join(f"{field.quoted} varchar" for field in column.fields)
    members = f"try_cast({value} as struct({shape}))"
    return [
        duckdb__text_is_changed(scope, f"struct_extract({members}, {text_literal(field.name)})", field.dtype)
        for field in column.fields
    ]


def _in_scalar(scope: NodeScope, value: str, column: DuckDBColumn) -> list[str]:
    # No finer type has nanoseconds, so those are left to the count of digits.
    signs = [text_is_changed(scope, value, column.dtype.removesuffix("_NS"))]
    if (kept := _digits_kept(column)) is not None:
        signs.append(rf"regexp_matches({value}, '\.\d{{{kept}}}\d*[1-9]\d*([^\deE]|$)')")
    if column.dtype in ("TIME", "TIME_NS"):  # which would drop a date or an offset
        signs.append(rf"regexp_matches({value}, '\d-\d|\+0*[1-9]')")
    return signs


def _digits_kept(column: DuckDBColumn) -> int | None:
    """At most, after the point."""
    if column.is_integer() or column.dtype == "BIGNUM":
        return 0
    if column.is_numeric():
        _, scale = type_arguments(column.dtype)
        return int(scale)
    if column.dtype.startswith("TIME"):
        return 9 if column.dtype.endswith("_NS") else 6
    return None


@builtin
def duckdb__start_of_value(scope: NodeScope, column: Column, length: int) -> str | None:
    if column.dtype == "BLOB":
        return f"lower(hex({_pruned(column.quoted, column.dtype, length)}))"
    if column.dtype.startswith(_UNBOUNDED) or column.dtype.endswith("]"):
        return f"left(cast({_pruned(column.quoted, column.dtype, length)} as varchar), {length})"
    return None


def _pruned(value: str, data_type: str, length: int) -> str:
    """With each of its parts cut, since the text of a whole nested value takes several times its size."""
    if data_type.endswith("]"):
        item = _pruned("item", data_type[: data_type.rindex("[")], length)
        items = value if item == "item" else f"list_transform({value}, lambda item: {item})"
        return f"({items})[:{length}]"  # last, because a slice copies what it keeps
    if data_type == "VARCHAR":
        return f"left({value}, {length})"
    if data_type == "BLOB":
        return f"({value})[:{length}]"
    if data_type.startswith("MAP("):
        key, held = type_arguments(data_type)
        return _pruned(f"map_entries({value})", f'STRUCT("key" {key}, "value" {held})[]', length)
    members = [
        f"{name}: {_pruned(f'struct_extract({value}, {name})', field.dtype, length)}"
        for field in DuckDBColumn("", data_type).fields
        for name in [text_literal(field.name)]
    ]
    return f"{{{', '.join(members)}}}" if members else value
