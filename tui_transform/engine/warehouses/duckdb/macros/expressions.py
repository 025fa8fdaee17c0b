"""DuckDB's forms of the cross-database macros."""

import re
from typing import Any

from tui_transform.engine.builtins.macros.expressions import string_agg
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope

_QUOTED = re.compile(r"\s*'[^']*'\s*")
_WITH_ZONE = re.compile(r":[\d.]+\s*[-+A-Za-z]")


def _typed_moment(expression: Any) -> str:
    """DuckDB cannot choose among its date functions for a date in quotes."""
    text = str(expression)
    if not _QUOTED.fullmatch(text):
        return text
    return f"cast({text} as {'timestamptz' if _WITH_ZONE.search(text) else 'timestamp'})"


@builtin
def duckdb__type_float(scope: NodeScope) -> str:
    return "DOUBLE" if scope.runtime.project.flags.get("duckdb_float_as_double") else "float"


@builtin
def duckdb__any_value(scope: NodeScope, expression: Any) -> str:
    """DuckDB's `any_value` skips NULLs, which the macro does not."""
    return f"first({expression})"


@builtin
def duckdb__listagg(scope: NodeScope, *args: Any, **kwargs: Any) -> str:
    return string_agg(*args, **kwargs)


@builtin
def duckdb__split_part(scope: NodeScope, string_text: Any, delimiter_text: Any, part_number: Any) -> str:
    """A part past the end is NULL, where DuckDB's `split_part` gives an empty string."""
    return f" list_extract(string_split({string_text}, {delimiter_text}), {part_number})"


@builtin
def duckdb__current_timestamp(scope: NodeScope) -> str:
    return "now()"


@builtin
def duckdb__current_timestamp_in_utc_backcompat(scope: NodeScope) -> str:
    return f" cast(timezone('UTC', {scope.call('current_timestamp')}) as timestamp)"


@builtin
def duckdb__date(scope: NodeScope, year: Any, month: Any, day: Any) -> str:
    return f" make_date({year}, {month}, {day})"


@builtin
def duckdb__dateadd(scope: NodeScope, datepart: str, interval: Any, from_date_or_timestamp: Any) -> str:
    return f"({_typed_moment(from_date_or_timestamp)} + interval 1 {datepart} * cast({interval} as bigint))"


@builtin
def duckdb__date_trunc(scope: NodeScope, datepart: str, date: Any) -> str:
    return f"date_trunc('{datepart}', {_typed_moment(date)})"


@builtin
def duckdb__datediff(scope: NodeScope, first_date: Any, second_date: Any, datepart: str) -> str:
    moments = [f"cast({moment} as timestamp)" for moment in (first_date, second_date)]
    if datepart == "week":
        # The macro counts the Sundays crossed. DuckDB's weeks start on Monday, a day later.
        moments = [f"date_trunc('week', {moment} + interval 1 day)" for moment in moments]
    return f" date_diff('{datepart}', {', '.join(moments)})"


@builtin
def duckdb__generate_series(scope: NodeScope, upper_bound: Any) -> str:
    return f"\nselect generated_number from generate_series(1, {upper_bound}) as series (generated_number)\n"
