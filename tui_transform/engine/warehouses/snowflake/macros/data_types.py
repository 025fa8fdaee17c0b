"""What Snowflake's own type names mean, and how their long values are cut short."""

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.builtins.macros.long_values import start_of_value
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope


@builtin
def snowflake__start_of_value(scope: NodeScope, column: Column, length: int) -> str | None:
    if column.dtype == "BINARY":
        return f"lower(hex_encode(left({column.quoted}, {length})))"
    if column.dtype in ("VARIANT", "OBJECT", "ARRAY"):
        return f"left(to_json(cast({column.quoted} as variant)), {length})"
    return start_of_value(scope, column, length)
