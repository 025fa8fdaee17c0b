"""A contract compares kinds of type, so its numbers and times may be coarser than the query's."""

import re

from tui_transform.engine.builtins.macros.columns import declared_name, paired
from tui_transform.engine.builtins.macros.contracts import declared_columns
from tui_transform.engine.builtins.macros.creation import check_contract
from tui_transform.engine.builtins.materializations.incremental.added_constraints import StoredConstraints
from tui_transform.engine.builtins.materializations.merging.lossy_casts import refuse_lossy_casts
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.warehouses.snowflake.adapter import snowflake_of
from tui_transform.engine.warehouses.snowflake.column import SnowflakeColumn
from tui_transform.engine.warehouses.snowflake.syntax import stored_name

_HAS_PRECISION = re.compile(r"\s*(num|dec|(date)?time|\w*int(eger)?\b)", re.IGNORECASE)
_WITHOUT_SCALE = ("number", "numeric", "decimal", "dec")


@builtin
def snowflake__format_column(scope: NodeScope, column: SnowflakeColumn) -> dict[str, str]:
    """As under dbt, a DECFLOAT is a kind of NUMBER."""
    fields: dict[str, str] = scope.call("default__format_column", column)
    return fields | {"formatted": f"{column.name.lower()} NUMBER"} if column.dtype == "DECFLOAT" else fields


def check_contract_for_table(scope: NodeScope, sql: str) -> None:
    """A bare `number` has no digits after the point, and its author has seldom asked for rounding."""
    if not scope.has_contract:
        return
    check_contract(scope, sql)
    whole_numbers = [
        SnowflakeColumn.from_description(stored_name(declared_name(scope, column)), "NUMBER(38,0)")
        for column in declared_columns(scope).values()
        if column["data_type"].strip().lower() in _WITHOUT_SCALE
    ]
    if whole_numbers:
        pairs = paired(scope, scope.call("get_column_schema_from_query", sql), whole_numbers)
        way_out = "In the contract, give the type a scale, such as number(38, 2), or number(38, 0) to round."
        refuse_lossy_casts(scope, f"(\n{sql}\n)", pairs, way_out)


def as_contracted(scope: NodeScope, sql: str) -> str:
    """New rows in the types that the first build gave to the table, so that a rerun sees no change."""
    if not scope.has_contract:
        return sql
    check_contract_for_table(scope, sql)
    types = {declared_name(scope, column): column["data_type"] for column in declared_columns(scope).values()}
    fields = (
        f"cast({name} as {data_type}) as {name}" if _HAS_PRECISION.match(data_type) else name
        for name, data_type in types.items()
    )
    return f"select {', '.join(fields)}\nfrom (\n{sql}\n) as model_subq"


@builtin
def snowflake__get_stored_constraints(scope: NodeScope, relation: Relation) -> StoredConstraints:
    rows = snowflake_of(scope).records(f"describe table {relation.render()}")
    return [("not_null", [row["name"]]) for row in rows if row.get("null?") == "N"]
