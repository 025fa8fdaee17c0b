"""DuckDB's part in incrementals and snapshots."""

from collections.abc import Mapping, Sequence
from typing import Any

from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.materializations.incremental.appends import Receipt
from tui_transform.engine.builtins.materializations.merging.keys import Table, has_repeated_keys
from tui_transform.engine.builtins.materializations.merging.schema_changes import Changes, sync_column_schemas
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.warehouses.duckdb.macros.catalog import database_type

# Of all the relations that a name could mean. A view or a generated column may give other values each time.
_ARE_STORED_TABLES = """select bool_and(is_stored) from (
    select table_name as name, type = 'duckdb' and sql not like '%GENERATED ALWAYS%' as is_stored
    from duckdb_tables() join duckdb_databases() using (database_oid)
    union all select view_name, false from duckdb_views()
) where lower(name) = lower({name})"""


@builtin
def duckdb__get_incremental_default_sql(scope: NodeScope, arg_dict: Mapping[str, Any]) -> Any:
    return scope.call("get_incremental_delete_insert_sql", arg_dict)


@builtin
def duckdb__sync_column_schemas(
    scope: NodeScope, on_schema_change: str, target_relation: Table, schema_changes_dict: Changes
) -> str:
    """An index stops its table's columns from changing, even one dropped earlier in the transaction."""
    changes = schema_changes_dict
    removed = {column.name for column in changes["target_not_in_source"]}
    types = {change["column_name"]: change["new_type"] for change in changes["new_target_types"]}
    if not (on_schema_change == "sync_all_columns" and scope.config.get("indexes") and (removed or types)):
        return sync_column_schemas(scope, on_schema_change, target_relation, changes)
    columns = [
        f"cast({column.quoted} as {types[column.name]}) as {column.quoted}"
        if column.name in types
        else column.quoted
        for column in changes["target_columns"]
        if column.name not in removed
    ]
    columns += [f"cast(null as {new.data_type}) as {new.quoted}" for new in changes["source_not_in_target"]]
    ddl.send(
        scope,
        f"create or replace table {target_relation} as select {', '.join(columns)} from {target_relation}",
    )
    scope.call("create_indexes", target_relation)
    return ""


@builtin
def duckdb__has_repeated_keys(scope: NodeScope, relation: Table, keys: Sequence[str]) -> bool:
    """Keys that only ever rise are distinct, and seeing that takes a thirtieth of the time of grouping."""
    key = keys[0] if len(keys) == 1 else f"row({', '.join(keys)})"
    rises = f"row_number() over () = 1 or lag({key}) over () < ({key})"
    falls = scope.query(f"select 1 from {relation} qualify ({rises}) is not true limit 1")
    return bool(falls) and has_repeated_keys(scope, relation, keys)


@builtin
def duckdb__stage_snapshot_rows(scope: NodeScope, target: Relation) -> Any:
    """All of one stored table needs no copy, since it cannot change during the transaction."""
    reader = scope.syntax.read(scope.sql)
    name = reader.take_name() if reader.take("select * from") else None
    is_plain = scope.uses_builtin("create_table_as") and not scope.config.get("sql_header")
    if name and reader.at_end and is_plain:
        namesakes = _ARE_STORED_TABLES.format(name=scope.dialect.text_literal(name.parts[-1].unquoted))
        if scope.query(namesakes) == [(True,)]:
            return scope.dialect.relation().incorporate(external=name.text)
    return scope.call("default__stage_snapshot_rows", target)


@builtin
def duckdb__snapshot_get_time(scope: NodeScope) -> str:
    return f"{scope.call('current_timestamp')}::timestamp"


@builtin
def duckdb__append_receipt(scope: NodeScope, relation: Relation, number: int) -> Receipt | None:
    """A sequence, which an attached database of another kind, such as DuckLake or SQLite, cannot have."""
    if database_type(scope, relation) != "duckdb":
        return None
    name = f"dbt_append_{number}"
    return Receipt(
        write=f"create sequence {relation.without_identifier()}.{name}",
        find=f"select 1 from duckdb_sequences() where sequence_name = '{name}'",
        drop=f"drop sequence if exists {relation.without_identifier()}.{name}",
    )
