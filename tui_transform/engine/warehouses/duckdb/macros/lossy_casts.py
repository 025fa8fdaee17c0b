"""What DuckDB's casts from text drop without a word."""

import re

from tui_transform.engine.builtins.materializations.merging.lossy_casts import text_is_changed
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.warehouses.duckdb.column import DuckDBColumn, type_arguments
from tui_transform.engine.warehouses.duckdb.syntax import text_literal

_LIST = re.compile(r"(.+)\[\d*\]", re.DOTALL)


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
