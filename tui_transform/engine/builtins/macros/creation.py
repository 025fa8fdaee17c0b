"""The statements that create tables, views and indexes."""

import os
from collections.abc import Mapping
from typing import Any

from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.macros.relations import script
from tui_transform.engine.builtins.registry import builtin, dispatched
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.relation import Relation


def sql_header(scope: NodeScope) -> str:
    """The node's `sql_header`, ready to stand before a statement."""
    header = scope.config.get("sql_header")
    return f"{header}\n" if header else ""


def check_contract(scope: NodeScope, sql: str) -> None:
    if scope.has_contract:
        scope.call("get_assert_columns_equivalent", sql)


def table_from_query(temporary: bool, relation: Relation, sql: str) -> str:
    if temporary:
        relation = relation.include(database=False, schema=False)
    return f"create or replace {'temporary ' if temporary else ''}table {relation.render()} as (\n{sql}\n);"


@builtin
def create_table_as(
    scope: NodeScope,
    temporary: bool,
    relation: Relation,
    compiled_code: str,
    language: str = "sql",
    **options: Any,
) -> Any:
    extra = () if language == "sql" else (language,)  # older overrides take three arguments
    return scope.dispatch("create_table_as", "dbt")(temporary, relation, compiled_code, *extra, **options)


@builtin
def default__create_table_as(
    scope: NodeScope, temporary: bool, relation: Relation, sql: str, language: str = "sql"
) -> str:
    if language != "sql":
        raise TransformError(f"This warehouse cannot build a table from {language}.")
    check_contract(scope, sql)
    if temporary or not scope.has_contract:
        return sql_header(scope) + table_from_query(temporary, relation, sql)
    definition = scope.call("get_table_columns_and_constraints")
    query = scope.call("get_select_subquery", sql)
    return f"{sql_header(scope)}create or replace table {relation.render()} {definition} as (\n{query}\n);"


@dispatched
def get_create_table_as_sql(scope: NodeScope, temporary: bool, relation: Relation, sql: str) -> Any:
    return scope.call("create_table_as", temporary, relation, sql)


@dispatched
def create_view_as(scope: NodeScope, relation: Relation, sql: str) -> str:
    check_contract(scope, sql)
    return f"{sql_header(scope)}create view {relation.render()} as (\n{sql}\n);"


@dispatched
def get_create_view_as_sql(scope: NodeScope, relation: Relation, sql: str) -> Any:
    return scope.call("create_view_as", relation, sql)


@dispatched
def get_create_sql(scope: NodeScope, relation: Relation, sql: str) -> Any:
    if relation.is_view:
        return scope.call("get_create_view_as_sql", relation, sql)
    if relation.is_table:
        return scope.call("get_create_table_as_sql", False, relation, sql)
    raise TransformError(f"get_create_sql cannot create {relation}, whose type is {relation.type}.")


@dispatched
def get_create_intermediate_sql(scope: NodeScope, relation: Relation, sql: str) -> str:
    draft = scope.call("make_intermediate_relation", relation)
    return script(scope.call("get_drop_sql", draft), scope.call("get_create_sql", draft, sql))


@dispatched
def get_replace_sql(
    scope: NodeScope, existing_relation: Relation, target_relation: Relation, sql: str
) -> str:
    """The new relation is built beside the old one, since its query may read it."""
    return script(
        scope.call("get_create_intermediate_sql", target_relation, sql),
        scope.call("get_drop_sql", existing_relation),
        scope.call("get_rename_intermediate_sql", target_relation),
    )


@dispatched
def get_replace_view_sql(scope: NodeScope, relation: Relation, sql: str) -> Any:
    created: str = scope.call("default__create_view_as", relation, sql)
    return created.replace("create view ", "create or replace view ", 1)


@dispatched
def get_replace_table_sql(scope: NodeScope, relation: Relation, sql: str) -> Any:
    return scope.call("create_table_as", False, relation, sql)


@dispatched
def create_indexes(scope: NodeScope, relation: Relation) -> str:
    for index in scope.config.get("indexes") or ():
        if sql := scope.call("get_create_index_sql", relation, index):
            ddl.send(scope, sql)
    return ""


@dispatched
def get_create_index_sql(scope: NodeScope, relation: Relation, index_dict: Mapping[str, Any]) -> str | None:
    """None, on a warehouse that has no indexes."""
    return None


class Index:
    """An entry of the `indexes` config."""

    def __init__(self, scope: NodeScope, entry: Any) -> None:
        given = entry if isinstance(entry, dict) else {}
        columns = given.get("columns")
        self.unique = given.get("unique", False)
        self.type = given.get("type")
        has_columns = columns and isinstance(columns, list)
        if not (has_columns and type(self.unique) is bool and isinstance(self.type, str | None)):
            hint = "Write each one like {'columns': ['id'], 'unique': true}."
            raise TransformError(f"{entry!r} does not describe an index.", hint=hint)
        self.columns = list(map(str, given["columns"]))
        self._dialect = scope.dialect

    def render(self, relation: Relation) -> str:
        """A name, and a new one each time, since the old table's index may still exist."""
        return self._dialect.working_name(str(relation.identifier), f"_{os.urandom(6).hex()}")

    def statement(self, relation: Relation, method: str | None = None) -> str:
        kind = "unique index" if self.unique else "index"
        name = self._dialect.quote(self.render(relation))
        using = f" using {method}" if method else ""
        return f"create {kind} if not exists {name} on {relation.render()}{using} ({', '.join(self.columns)})"


@builtin
def adapter_parse_index(scope: NodeScope, raw_index: Any) -> Index | None:
    return None if raw_index is None else Index(scope, raw_index)
