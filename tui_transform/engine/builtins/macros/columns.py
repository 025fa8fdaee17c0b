"""Reading, pairing and changing the columns of relations and queries."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.registry import builtin, dispatched
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.sql.dialect import TypeFamily

Typed = TypeVar("Typed", bound=Column)
ColumnPair = tuple[Column, Column]  # a column that holds values, and the one that they must fit


def declared_name(scope: NodeScope, column: Mapping[str, Any]) -> str:
    """A column of the YAML properties, as SQL names it."""
    return scope.dialect.quote(column["name"]) if column.get("quote") else str(column["name"])


@dispatched
def get_columns_in_relation(scope: NodeScope, relation: Relation) -> list[Column]:
    if query := scope.unbuilt_query(relation):
        return scope.warehouse.query_columns(query)
    return scope.warehouse.columns(ddl.checked_relation(relation)) if scope.execute else []


@builtin
def sql_convert_columns_in_relation(scope: NodeScope, table: Any) -> list[Column]:
    return [scope.runtime.adapter.column_class(*row) for row in table]


@builtin
def get_list_of_column_names(scope: NodeScope, columns: Iterable[Column]) -> list[str]:
    return [column.name for column in columns]


@dispatched
def get_empty_subquery_sql(scope: NodeScope, select_sql: str, select_sql_header: str | None = None) -> str:
    if select_sql_header:  # the query may need what it sets up, but only a lone query can be described
        ddl.send(scope, select_sql_header)
    return f"select * from (\n{select_sql}\n) as __dbt_sbq\nwhere false\nlimit 0"


@dispatched
def get_empty_schema_sql(scope: NodeScope, columns: Mapping[str, Mapping[str, Any]]) -> str:
    return select_nulls(
        scope, ((declared_name(scope, column), column["data_type"]) for column in columns.values())
    )


def select_nulls(scope: NodeScope, definitions: Iterable[tuple[str, str]]) -> str:
    """A query with these names and types. Some types have no plain CAST."""
    nulls = (f"{scope.call('cast', 'null', data_type).strip()} as {name}" for name, data_type in definitions)
    return "select " + ", ".join(nulls)


@builtin
def get_column_schema_from_query(
    scope: NodeScope, select_sql: str, select_sql_header: str | None = None
) -> list[Column]:
    if not scope.execute:
        return []
    empty = scope.call("get_empty_subquery_sql", select_sql, select_sql_header)
    return scope.warehouse.query_columns(scope.as_sent(str(empty)))


@dispatched
def get_columns_in_query(scope: NodeScope, select_sql: str) -> list[str]:
    return [column.name for column in get_column_schema_from_query(scope, select_sql)]


@dispatched
def alter_column_type(scope: NodeScope, relation: Relation, column_name: str, new_column_type: str) -> str:
    change = f"alter column {scope.dialect.quote(column_name)} set data type {new_column_type}"
    ddl.send(scope, f"alter table {relation.render()} {change}", "alter_column_type", auto_begin=True)
    return ""


@dispatched
def alter_relation_add_remove_columns(
    scope: NodeScope,
    relation: Relation,
    add_columns: Iterable[Column] | None = None,
    remove_columns: Iterable[Column] | None = None,
) -> str:
    changes = [f"add column {scope.dialect.quote(one.name)} {one.data_type}" for one in add_columns or ()]
    changes += [f"drop column {scope.dialect.quote(one.name)}" for one in remove_columns or ()]
    for change in changes:
        ddl.send(scope, f"alter table {relation.render()} {change}")
    return ""


def fold_name(scope: NodeScope, name: str) -> str:
    """Equal for two column names that the warehouse takes for the same, once they are quoted."""
    return scope.runtime.adapter.fold(scope.dialect.relation("", "", name))[2]


def paired(scope: NodeScope, columns: Iterable[Typed], others: Iterable[Typed]) -> list[tuple[Typed, Typed]]:
    """The columns that have a namesake among the others, each with it."""
    by_name = {fold_name(scope, other.name): other for other in others}
    return [
        (column, by_name[name]) for column in columns if (name := fold_name(scope, column.name)) in by_name
    ]


def is_untyped(scope: NodeScope, column: Column) -> bool:
    return scope.dialect.type_family(column.data_type) is TypeFamily.UNTYPED
