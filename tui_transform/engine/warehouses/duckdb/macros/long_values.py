"""Cutting long values short on DuckDB."""

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.warehouses.duckdb.column import DuckDBColumn, type_arguments
from tui_transform.engine.warehouses.duckdb.syntax import text_literal

_UNBOUNDED = ("VARCHAR", "JSON", "VARIANT", "STRUCT", "TUPLE", "MAP", "UNION", "BIT", "GEOMETRY")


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
