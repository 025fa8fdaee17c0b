"""Creating, replacing and dropping tables, views and indexes."""

import os
from contextlib import nullcontext
from typing import Any

from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.context.results import StoredResult
from tui_transform.engine.builtins.macros.creation import (
    Index,
    create_view_as,
    default__create_table_as,
    sql_header,
)
from tui_transform.engine.builtins.macros.relations import get_rename_sql, script
from tui_transform.engine.builtins.materializations import steps
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.relation import DRAFT_SUFFIX, Relation
from tui_transform.engine.warehouses.duckdb.adapter import duckdb_of
from tui_transform.engine.warehouses.duckdb.macros import foreign_keys

_SWAPS_A_VIEW = (
    *("get_create_view_as_sql", "create_view_as", "statement", "make_intermediate_relation"),
    *("swap_in_relation", "drop_relation", "get_drop_sql", "drop_view", "rename_relation", "get_rename_sql"),
)


@builtin
def duckdb__create_table_as(
    scope: NodeScope,
    temporary: bool,
    relation: Relation,
    compiled_code: str,
    language: str = "sql",
    **layout: Any,
) -> Any:
    if scope.config.get("table_properties") or any(layout.values()):
        raise TransformError("table_properties, partitioned_by and sorted_by are not supported on DuckDB.")
    if scope.config.get("catalog_name"):
        raise TransformError(
            "catalog_name is not supported on DuckDB.", hint="Attach the catalog, and set `database`."
        )
    if language == "python":
        return scope.call("py_write_table", temporary, relation, compiled_code)
    if temporary or not scope.has_contract:
        return default__create_table_as(scope, temporary, relation, compiled_code, language)
    # CREATE TABLE AS cannot declare constraints.
    scope.call("get_assert_columns_equivalent", compiled_code)
    name = relation.render()
    query = scope.call("get_select_subquery", compiled_code)
    return (
        f"{sql_header(scope)}create table {name} {scope.call('get_table_columns_and_constraints')} ;\n"
        f"insert into {name} {scope.call('get_column_names')} (\n{query}\n);"
    )


@builtin
def get_column_names(scope: NodeScope) -> str:
    return f"({scope.dispatch('get_column_names', 'dbt')()})"


@builtin
def duckdb__replace_node_table(scope: NodeScope, target: Relation, code: str | None) -> None:
    warehouse = duckdb_of(scope)
    existing = warehouse.find_relation(target)
    keyed = warehouse.had_foreign_key(existing)
    with warehouse.transaction() if keyed or scope.has_contract else nullcontext():
        if keyed:
            foreign_keys.release_from_children(scope, target)
        if existing is not None and steps.declares_foreign_key(scope):
            foreign_keys.replace_without_renaming(scope, target, existing, code)
        else:
            in_place = scope.uses_builtin("create_table_as") and not scope.has_contract
            steps.replace_with_rows(scope, target, code, in_place)


@builtin
def duckdb__replace_node_view(scope: NodeScope, target: Relation, sql: str) -> None:
    """The usual statements as one script, since sending each takes longer than running it."""
    warehouse = scope.warehouse
    existing = warehouse.find_relation(target)
    is_plain = scope.uses_builtin(*_SWAPS_A_VIEW) and not (
        scope.config.get("sql_header") or scope.has_contract
    )
    if not is_plain or warehouse.in_transaction or (existing is not None and not existing.is_view):
        steps.replace_node_view(scope, target, sql)
        return
    draft = steps.vacant_draft(scope, target)
    create = create_view_as(scope, draft, sql)
    drop = [] if existing is None else [duckdb__get_drop_sql(scope, existing)]
    rename = get_rename_sql(scope, draft, str(target.identifier))
    scope.call("write", create)
    scope.results["main"] = StoredResult(ddl.execute(scope, script("begin", create, *drop, rename, "commit")))
    warehouse.remember(target)


@builtin
def duckdb__apply_grants(
    scope: NodeScope, relation: Relation, grant_config: Any, should_revoke: bool = True
) -> str:
    if grant_config:
        ddl.warn_once(scope, "DuckDB has no grants, so the `grants` config has no effect.")
    return ""


@builtin
def duckdb__make_temp_relation(
    scope: NodeScope, base_relation: Relation, suffix: str = DRAFT_SUFFIX
) -> Relation:
    """Temporary tables have a schema of their own. Templates expect a new name from each call."""
    identifier = f"{base_relation.identifier}{suffix}{os.urandom(6).hex()}"
    return base_relation.replace_path(database=None, schema=None, identifier=identifier)


@builtin
def duckdb__get_drop_sql(scope: NodeScope, relation: Relation) -> Any:
    sql = scope.call("default__get_drop_sql", relation)
    refuses_cascade = duckdb_of(scope).settings.is_ducklake_database(relation.database)
    return sql.removesuffix(" cascade") if refuses_cascade else sql


@builtin
def duckdb__get_create_index_sql(scope: NodeScope, relation: Relation, index_dict: Any) -> str:
    return f"{Index(scope, index_dict).statement(relation)};"


@builtin
def drop_indexes_on_relation(scope: NodeScope, relation: Relation) -> str:
    """DuckDB cannot rename or alter a table that has indexes."""
    query = "select database_name, schema_name, table_name, index_name from duckdb_indexes()"
    fold = scope.runtime.adapter.fold
    for database, schema, table, index in ddl.execute(scope, query, fetch=True).rows:
        if fold(scope.dialect.relation(database, schema, table)) == fold(relation):
            ddl.send(scope, f"drop index {scope.dialect.relation(database, schema, index)}")
    return ""
