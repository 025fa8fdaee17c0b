"""The four generic tests. Each selects the failing rows, under the column names that dbt stores."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from tui_transform.engine.builtins.registry import dispatched
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.plain import listed


@dispatched
def get_where_subquery(scope: NodeScope, relation: Any) -> Any:
    condition = scope.config.get("where")
    return f"(select * from {relation} where {condition}\n) dbt_subquery" if condition else relation


def binds_without_column(scope: NodeScope, model: Any, column_name: Any) -> bool:
    """Where no column has the name, a table's own name means its whole row, and `user` the login."""
    expression = str(column_name).replace(scope.dialect.quote_character, "").lower()
    if expression == "user":
        return True
    relation = scope.runtime.adapter.engine_relation(model)
    table = None if relation is None else relation.identifier
    if not table or "." in expression:
        return False
    return table.lower() in (expression, *re.findall(r"\w+", expression))


def tested(scope: NodeScope, model: Any, column_name: str) -> tuple[Any, str]:
    """The rows and the column, written so that a missing column is an error."""
    if not binds_without_column(scope, model, column_name):
        return model, column_name
    is_name = scope.syntax.is_one_name(column_name)
    return f"(select * from {model}) dbt_tested", f"dbt_tested.{column_name}" if is_name else column_name


@dispatched
def test_unique(scope: NodeScope, model: Any, column_name: str) -> str:
    model, column_name = tested(scope, model, column_name)
    return (
        f"select {column_name} as unique_field, count(*) as n_records\n"
        f"from {model}\n"
        f"where {column_name} is not null\n"
        f"group by {column_name}\n"
        "having count(*) > 1\n"
    )


@dispatched
def test_not_null(scope: NodeScope, model: Any, column_name: str) -> str:
    model, column_name = tested(scope, model, column_name)
    shown = "*" if scope.call("should_store_failures") else column_name
    return f"select {shown}\nfrom {model}\nwhere {column_name} is null\n"


@dispatched
def test_accepted_values(
    scope: NodeScope, model: Any, column_name: str, values: Any, quote: bool = True
) -> str:
    model, column_name = tested(scope, model, column_name)
    return (
        f"select {column_name} as value_field, count(*) as n_records\n"
        f"from {model}\n"
        f"where {_not_accepted(scope, column_name, values, quote)}\n"
        f"group by {column_name}\n"
    )


def _not_accepted(scope: NodeScope, column_name: str, values: Any, quote: bool = True) -> str:
    several = values if isinstance(values, Iterable) and not isinstance(values, str) else listed(values)
    accepted = ", ".join(_texts(scope, several) if quote else _expressions(several))
    return f"({column_name}) not in ({accepted})" if accepted else f"({column_name}) is not null"


def _texts(scope: NodeScope, values: Iterable[Any]) -> list[str]:
    """dbt escapes nothing here, so projects have doubled their apostrophes themselves."""
    return [scope.dialect.text_literal(str(value).replace("''", "'")) for value in values]


def _expressions(values: Iterable[Any]) -> list[str]:
    """NULL is always accepted, and one inside `not in` would make every other value pass too."""
    return [str(value) for value in values if value is not None and str(value).lower() != "null"]


@dispatched
def test_relationships(scope: NodeScope, model: Any, column_name: str, to: Any, field: str) -> str:
    model, column_name = tested(scope, model, column_name)
    to, field = tested(scope, to, field)
    return (
        "select child.from_field\n"
        f"from (select {column_name} as from_field from {model}) as child\n"
        f"left join (select {field} as to_field from {to}) as parent\n"
        "    on parent.to_field = child.from_field\n"
        "where child.from_field is not null and parent.to_field is null\n"
    )


# Aggregates over the tested relation that count a test's failures, or are NULL where only its own query can.
FAILURE_COUNTS: dict[str, Callable[..., str]] = {
    "not_null": lambda scope, column_name: f"count(*) - {scope.dialect.count_values(column_name)}",
    "unique": lambda scope, column_name: (
        f"case when {scope.dialect.count_values(column_name)} = count(distinct {column_name}) then 0 end"
    ),
    "accepted_values": lambda scope, **given: (
        f"case when count(case when {_not_accepted(scope, **given)} then 1 end) = 0 then 0 end"
    ),
}
