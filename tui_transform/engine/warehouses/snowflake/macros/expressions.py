"""Snowflake's forms of the cross-database macros."""

from collections.abc import Iterable
from typing import Any

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.builtins.macros.long_values import start_of_value
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.warehouses.snowflake.syntax import text_literal

_SPATIAL = ("geography", "geometry")
_SEMI_STRUCTURED = ("variant", "array", "object", "map", "vector")
_NEED_ARGUMENTS = ("map", "vector")  # which a query's description, and so a unit test's NULLs, lack


@builtin
def snowflake__current_timestamp(scope: NodeScope) -> str:
    return "convert_timezone('UTC', current_timestamp())"


@builtin
def snowflake__snapshot_get_time(scope: NodeScope) -> str:
    return f"to_timestamp_ntz({scope.call('current_timestamp')})"


@builtin
def snowflake__snapshot_string_as_time(scope: NodeScope, timestamp: Any) -> str:
    return f"to_timestamp_ntz({text_literal(str(timestamp))})"


@builtin
def snowflake__array_construct(scope: NodeScope, inputs: Iterable[Any] = (), data_type: Any = None) -> str:
    return f" array_construct({', '.join(map(str, inputs))})"


@builtin
def snowflake__bool_or(scope: NodeScope, expression: Any) -> str:
    return f"boolor_agg({expression})"


@builtin
def snowflake__escape_single_quotes(scope: NodeScope, expression: Any) -> str:
    return str(expression).replace("'", "\\'")


@builtin
def snowflake__right(scope: NodeScope, string_text: Any, length_expression: Any) -> str:
    return f" iff({length_expression} = 0, '', right({string_text}, {length_expression}))"


@builtin
def snowflake__cast(scope: NodeScope, field: Any, type: str) -> str:
    return f" to_{type.lower()}({field})" if type.lower() in _SPATIAL else f" cast({field} as {type})"


@builtin
def snowflake__safe_cast(scope: NodeScope, field: Any, type: str) -> str:
    """TRY_CAST takes only text, and gives only scalars."""
    if type.lower() in _SPATIAL:
        return f" try_to_{type.lower()}({field})"
    if field == "null" and type.lower() in _NEED_ARGUMENTS:
        return " null"
    if type.lower().startswith(_SEMI_STRUCTURED):
        return snowflake__cast(scope, field, type)
    return f" try_cast({_as_text(field)} as {type})"


@builtin
def snowflake__fixture_cast(scope: NodeScope, field: Any, type: str) -> str:
    return snowflake__cast(
        scope, field if type.lower().startswith(_SEMI_STRUCTURED) else _as_text(field), type
    )


def _as_text(field: Any) -> Any:
    return text_literal(str(field)) if isinstance(field, int | float) else field


@builtin
def snowflake__start_of_value(scope: NodeScope, column: Column, length: int) -> str | None:
    if column.dtype == "BINARY":
        return f"lower(hex_encode(left({column.quoted}, {length})))"
    if column.dtype in ("VARIANT", "OBJECT", "ARRAY"):
        return f"left(to_json(cast({column.quoted} as variant)), {length})"
    return start_of_value(scope, column, length)
