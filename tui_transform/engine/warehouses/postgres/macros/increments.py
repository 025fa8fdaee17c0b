"""PostgreSQL's part in incrementals and snapshots."""

from typing import Any

from tui_transform.engine.builtins.materializations.incremental.added_constraints import StoredConstraints
from tui_transform.engine.builtins.materializations.incremental.appends import Receipt
from tui_transform.engine.builtins.materializations.incremental.strategies import SOURCE, Arguments
from tui_transform.engine.builtins.materializations.merging.keys import Table
from tui_transform.engine.builtins.materializations.merging.null_keys import RowIdentity
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.warehouses.postgres.adapter import postgres_of
from tui_transform.engine.warehouses.postgres.dialect import text_literal
from tui_transform.engine.warehouses.postgres.macros.replacing import changes_last
from tui_transform.engine.warehouses.postgres.swap.locks import sqlstate


@builtin
def postgres__get_incremental_default_sql(scope: NodeScope, arg_dict: Arguments) -> Any:
    return scope.call("get_incremental_delete_insert_sql", arg_dict)


@builtin
def postgres__drop_repeated_updates(
    scope: NodeScope, source: Table, identity: RowIdentity, is_matched: str
) -> None:
    if isinstance(source, Relation) and not source.schema:  # only a temporary table is ours to change
        rank = f"row_number() over (partition by {', '.join(identity.expressions())}) as dbt_rank"
        ranked = f"select ctid, {rank} from {source} as {SOURCE} where {is_matched}"
        repeats = f"select ctid from ({ranked}) as dbt_ranked where dbt_rank > 1"
        scope.warehouse.execute(f"delete from {source} where ctid = any(array({repeats}))")


@builtin
def postgres__snapshot_get_time(scope: NodeScope) -> str:
    return f"{scope.call('current_timestamp')}::timestamp without time zone"


@builtin
def postgres__get_stored_constraints(scope: NodeScope, relation: Relation) -> StoredConstraints:
    table = postgres_of(scope).oid_of(relation)
    return scope.query(
        f"""select 'not_null', array[attname] from pg_catalog.pg_attribute
where attrelid = {table} and attnotnull
union all
select case contype when 'f' then 'foreign_key' else 'unique' end,
    array(select attname from pg_catalog.pg_attribute where attrelid = conrelid and attnum = any(conkey))
from pg_catalog.pg_constraint where conrelid = {table} and contype in ('p', 'u', 'f')"""
    )


@builtin
def postgres__append_receipt(scope: NodeScope, relation: Relation, number: int) -> Receipt | None:
    """An empty type. A transaction's id would not do: after a crash the server can give it out again."""
    if not changes_last(scope):
        return None
    name = f"{scope.dialect.quote(scope.warehouse.fold(relation)[1])}.dbt_append_{number}"
    lock = f"select pg_advisory_xact_lock({number});\n"  # a commit can outlive its client
    return Receipt(
        write=f"{lock}create type {name} as enum ()",
        find=f"{lock}select 1 where to_regtype({text_literal(name)}) is not null",
        drop=f"drop type if exists {name}",
    )


@builtin
def postgres__statement_had_no_effect(scope: NodeScope, error: TransformError) -> bool:
    """The server's own refusal is certain. A connection can break after the commit."""
    return bool(sqlstate(error))
