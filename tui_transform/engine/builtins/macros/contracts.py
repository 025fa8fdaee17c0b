"""Contracts: a model's query must give exactly the columns that its properties declare."""

from collections.abc import Iterable, Mapping
from typing import Any

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.builtins.macros.columns import declared_name
from tui_transform.engine.builtins.registry import builtin, dispatched
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.text.terminal import aligned_lines

Described = Iterable[Mapping[str, Any]]  # as format_columns gives them

_HEADINGS = ("column_name", "definition_type", "contract_type", "mismatch_reason")


def declared_columns(scope: NodeScope) -> dict[str, dict[str, Any]]:
    """The contract's columns, with types such as `string` in the warehouse's spelling."""
    columns = scope.resolve("model")["columns"]
    if not columns:
        raise TransformError("A contract needs `columns` in the model's YAML properties.")
    if untyped := [name for name, column in columns.items() if not column.get("data_type")]:
        raise TransformError(f"A contract needs a data_type for every column. It is missing for {untyped}.")
    aliased = (scope.config.get("contract") or {}).get("alias_types", True)
    translate = scope.runtime.adapter.column_class.translate_type if aliased else str
    return {name: column | {"data_type": translate(column["data_type"])} for name, column in columns.items()}


@dispatched
def get_assert_columns_equivalent(scope: NodeScope, sql: str) -> Any:
    return scope.call("assert_columns_equivalent", sql)


@builtin
def assert_columns_equivalent(scope: NodeScope, sql: str) -> str:
    sides = _promised_and_given(scope, sql)
    if _mismatches(*sides):
        raise broken_contract(*sides)
    return ""


def contract_mismatches(scope: NodeScope, sql: str) -> list[tuple[str, ...]]:
    """Each column with its type in the query and in the contract, which is "" where it is absent."""
    return [row[:3] for row in _mismatches(*_promised_and_given(scope, sql))]


def _promised_and_given(scope: NodeScope, sql: str) -> tuple[Described, Described]:
    """The warehouse describes both sides, so that two spellings of a type are equal."""
    promise = scope.call("get_empty_schema_sql", declared_columns(scope))
    actual = scope.call("get_column_schema_from_query", sql, scope.config.get("sql_header"))
    declared = scope.call("get_column_schema_from_query", promise)
    return scope.call("format_columns", declared), scope.call("format_columns", actual)


def broken_contract(declared: Described, actual: Described) -> TransformError:
    table = "\n".join(aligned_lines([_HEADINGS, *_mismatches(declared, actual)], " | "))
    return TransformError(
        f"The query breaks the model's contract.\n{table}",
        hint="Make the query and the columns in its YAML properties agree in names and types.",
    )


def _mismatches(declared: Described, actual: Described) -> list[tuple[str, ...]]:
    promised = {column["name"]: column for column in declared}
    given = {column["name"]: column for column in actual}
    rows: list[tuple[str, ...]] = []
    for name in sorted(promised.keys() | given.keys()):
        if name not in promised:
            rows.append((name, given[name]["data_type"], "", "missing in contract"))
        elif name not in given:
            rows.append((name, "", promised[name]["data_type"], "missing in definition"))
        elif given[name]["formatted"] != promised[name]["formatted"]:
            rows.append((name, given[name]["data_type"], promised[name]["data_type"], "data type mismatch"))
    return rows


@builtin
def format_columns(scope: NodeScope, columns: Iterable[Column]) -> list[Any]:
    return list(map(scope.dispatch("format_column", "dbt"), columns))


@builtin
def default__format_column(scope: NodeScope, column: Column) -> dict[str, str]:
    return {
        "name": column.name,
        "data_type": column.dtype,
        "formatted": f"{column.name.lower()} {column.dtype}",
    }


@dispatched
def get_select_subquery(scope: NodeScope, sql: str) -> str:
    """The query's columns in the contract's order."""
    return f"select {scope.dispatch('get_column_names', 'dbt')()}\nfrom (\n{sql}\n) as model_subq"


@builtin
def default__get_column_names(scope: NodeScope) -> str:
    return ", ".join(declared_name(scope, column) for column in declared_columns(scope).values())
