"""PostgreSQL's forms of the cross-database macros. Each gives the type that it has under dbt."""

from typing import Any

from tui_transform.engine.builtins.macros.expressions import string_agg
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError

_A_YEAR = {"quarter": 4, "month": 12}
# Each unit: the larger one that it is counted within, and how many of it that holds.
_CLOCK_UNITS = {
    "hour": ("day", 24),
    "minute": ("hour", 60),
    "second": ("minute", 60),
    "millisecond": ("minute", 60_000),
    "microsecond": ("minute", 60_000_000),
}
_A_SUNDAY = "date '0001-01-07'"


@builtin
def postgres__current_timestamp(scope: NodeScope) -> str:
    return "now()"


@builtin
def postgres__current_timestamp_in_utc_backcompat(scope: NodeScope) -> str:
    return " (current_timestamp at time zone 'utc')::timestamp"


@builtin
def postgres__current_timestamp_backcompat(scope: NodeScope) -> str:
    return " current_timestamp::timestamp"


@builtin
def postgres__date(scope: NodeScope, year: Any, month: Any, day: Any) -> str:
    return f" make_date({year}, {month}, {day})"


@builtin
def postgres__dateadd(scope: NodeScope, datepart: str, interval: Any, from_date_or_timestamp: Any) -> str:
    step = "3 months" if datepart.lower() == "quarter" else f"1 {datepart}"
    return f" {from_date_or_timestamp} + (interval '{step}' * ({interval})) "


@builtin
def postgres__datediff(scope: NodeScope, first_date: Any, second_date: Any, datepart: str) -> str:
    """How many of the unit's boundaries lie between the two. A week starts on Sunday."""

    def change(expression: str) -> str:
        return f"{expression.format(second_date)} - {expression.format(first_date)}"

    def counted(unit: str) -> str:
        if unit == "day":
            return change("cast({} as date)")
        if unit == "week":
            return change(f"(cast({{}} as date) - {_A_SUNDAY}) / 7")
        if unit == "year":
            return change("date_part('year', cast({} as date))")
        if unit in _A_YEAR:
            within_year = change(f"date_part('{unit}', cast({{}} as date))")
            return f"({counted('year')}) * {_A_YEAR[unit]} + {within_year}"
        larger, count = _CLOCK_UNITS[unit]
        within_larger = change(f"floor(date_part('{unit}', cast({{}} as timestamp)))")
        return f"({counted(larger)}) * {count} + {within_larger}"

    units = ("year", *_A_YEAR, "week", "day", *_CLOCK_UNITS)
    if datepart.lower() not in units:
        raise TransformError(f"datediff cannot count in '{datepart}'.", hint=f"Use {', '.join(units)}.")
    return f" ({counted(datepart.lower())}) "


@builtin
def postgres__any_value(scope: NodeScope, expression: Any) -> str:
    """The function of that name needs PostgreSQL 16."""
    return f"min({expression})"


@builtin
def postgres__listagg(scope: NodeScope, *args: Any, **kwargs: Any) -> str:
    return string_agg(*args, **kwargs)


@builtin
def postgres__safe_cast(scope: NodeScope, field: Any, type: str) -> str:
    """There is no cast that gives NULL instead of failing."""
    return f" cast({field} as {type})"
