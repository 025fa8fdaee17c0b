"""Creating tables and indexes."""

from typing import Any

from tui_transform.engine.builtins.macros.creation import Index, check_contract, sql_header
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.relation import BACKUP_SUFFIX, Relation
from tui_transform.engine.warehouses.postgres.adapter import postgres_of
from tui_transform.engine.warehouses.postgres.dialect import stored_name, text_literal


@builtin
def postgres__create_table_as(
    scope: NodeScope, temporary: bool, relation: Relation, sql: str, language: str = "sql"
) -> str:
    if language != "sql":
        raise TransformError(f"PostgreSQL cannot build a table from {language}.")
    kind = "temporary " if temporary else "unlogged " if scope.config.get("unlogged") else ""
    name = (relation.include(database=False, schema=False) if temporary else relation).render()
    create = f"{sql_header(scope)}create {kind}table {name}"
    check_contract(scope, sql)
    if temporary or not scope.has_contract:
        return f"{create} as (\n{sql}\n);"
    _free_key_names(scope, relation)
    # CREATE TABLE AS cannot declare constraints.
    return (
        f"{create} {scope.call('get_table_columns_and_constraints')} ;\n"
        f"insert into {name} ({scope.dispatch('get_column_names', 'dbt')()}) (\n"
        f"{scope.call('get_select_subquery', sql)}\n);"
    )


def _free_key_names(scope: NodeScope, draft: Relation) -> None:
    """A key's name is its index's, which a schema has only one of. Renaming it stops no reader."""
    declared = scope.resolve("model").get("constraints") or ()
    names = [text_literal(stored_name(one["name"])) for one in declared if one.get("name")]
    if not (names and scope.execute and draft.identifier != scope.this.identifier):
        return
    warehouse = postgres_of(scope)
    taken = warehouse.rows(
        "select conindid::regclass::text, conname from pg_catalog.pg_constraint\n"
        f"where conrelid = {warehouse.oid_of(scope.this)} and contype in ('p', 'u', 'x')\n"
        f"    and conname in ({', '.join(names)})"
    )
    for index, name in taken:
        retired = scope.dialect.quote(scope.dialect.working_name(name, BACKUP_SUFFIX))
        warehouse.execute(f"alter index {index} rename to {retired}")


@builtin
def postgres__get_create_index_sql(scope: NodeScope, relation: Relation, index_dict: Any) -> str:
    index = Index(scope, index_dict)
    return index.statement(relation, index.type)
