"""Cross-database macros for text, aggregates, arrays, set operators, types and casts.

Some results start with a space, here and in the neighbouring modules. Templates trim the whitespace
in front of those calls, and count on the macro to keep its SQL apart from the word before.
"""

from collections.abc import Iterable
from typing import Any

from tui_transform.engine.builtins.registry import dispatched
from tui_transform.engine.builtins.scope import NodeScope

BUILT_WITH = ()


@dispatched
def concat(scope: NodeScope, fields: Iterable[Any]) -> str:
    return " || ".join(map(str, fields))


@dispatched
def hash_(scope: NodeScope, field: Any) -> str:
    return f"md5(cast({field} as TEXT))"


@dispatched
def length(scope: NodeScope, expression: Any) -> str:
    return f" length({expression})"


@dispatched
def position(scope: NodeScope, substring_text: Any, string_text: Any) -> str:
    return f" position({substring_text} in {string_text})"


@dispatched
def replace(scope: NodeScope, field: Any, old_chars: Any, new_chars: Any) -> str:
    return f" replace({field}, {old_chars}, {new_chars})"


@dispatched
def right(scope: NodeScope, string_text: Any, length_expression: Any) -> str:
    return f" right({string_text}, {length_expression})"


@dispatched
def split_part(scope: NodeScope, string_text: Any, delimiter_text: Any, part_number: Any) -> str:
    return f" split_part({string_text}, {delimiter_text}, {part_number})"


@dispatched
def escape_single_quotes(scope: NodeScope, expression: Any) -> str:
    return str(expression).replace("'", "''")


@dispatched
def string_literal(scope: NodeScope, value: Any) -> str:
    """Callers escape the value first, with `escape_single_quotes`."""
    return f"'{value}'"


@dispatched
def equals(scope: NodeScope, expr1: Any, expr2: Any) -> str:
    nulls_match = scope.runtime.project.flags.get("enable_truthy_nulls_equals_macro")
    return f"({scope.dialect.same_key([expr1], [expr2])})" if nulls_match else f"({expr1} = {expr2})"


@dispatched
def any_value(scope: NodeScope, expression: Any) -> str:
    return f"any_value({expression})"


@dispatched
def bool_or(scope: NodeScope, expression: Any) -> str:
    return f"bool_or({expression})"


@dispatched
def listagg(
    scope: NodeScope,
    measure: Any,
    delimiter_text: str = "','",
    order_by_clause: str | None = None,
    limit_num: Any = None,
) -> str:
    ordering = f" within group ({order_by_clause})" if order_by_clause else ""
    if not limit_num:
        return f" listagg({measure}, {delimiter_text}){ordering}"
    return f" array_to_string(array_slice(array_agg({measure}){ordering}, 0, {limit_num}), {delimiter_text})"


def string_agg(
    measure: Any, delimiter_text: str = "','", order_by_clause: str | None = None, limit_num: Any = None
) -> str:
    """`listagg`, for warehouses that order an aggregate inside its brackets."""
    ordering = f" {order_by_clause}" if order_by_clause else ""
    if not limit_num:
        return f" string_agg({measure}, {delimiter_text}{ordering})"
    return f" array_to_string((array_agg({measure}{ordering}))[1:{limit_num}], {delimiter_text})"


@dispatched
def array_construct(scope: NodeScope, inputs: Iterable[Any] = (), data_type: str = "integer") -> str:
    items = ", ".join(map(str, inputs))
    return f" array[{items}]" if items else f" cast(array[] as {data_type}[])"


@dispatched
def array_append(scope: NodeScope, array: Any, new_element: Any) -> str:
    return f"array_append({array}, {new_element})"


@dispatched
def array_concat(scope: NodeScope, array_1: Any, array_2: Any) -> str:
    return f"array_cat({array_1}, {array_2})"


@dispatched
def except_(scope: NodeScope) -> str:
    return "\nexcept\n"


@dispatched
def intersect(scope: NodeScope) -> str:
    return "\nintersect\n"


@dispatched
def type_string(scope: NodeScope) -> str:
    return "TEXT"


@dispatched
def type_timestamp(scope: NodeScope) -> str:
    return "timestamp"


@dispatched
def type_float(scope: NodeScope) -> str:
    return "float"


@dispatched
def type_numeric(scope: NodeScope) -> str:
    return "numeric(28,6)"


@dispatched
def type_bigint(scope: NodeScope) -> str:
    return "bigint"


@dispatched
def type_int(scope: NodeScope) -> str:
    return "integer"


@dispatched
def type_boolean(scope: NodeScope) -> str:
    return "boolean"


@dispatched
def cast(scope: NodeScope, field: Any, type: str) -> str:
    return f" cast({field} as {type})"


@dispatched
def safe_cast(scope: NodeScope, field: Any, type: str) -> str:
    return f" try_cast({field} as {type})"


@dispatched
def cast_bool_to_text(scope: NodeScope, field: Any) -> str:
    return cast(scope, field, type_string(scope))
