"""Snowflake's part in incrementals."""

from collections.abc import Iterable, Sequence
from typing import Any

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.macros.columns import fold_name, paired
from tui_transform.engine.builtins.macros.creation import sql_header
from tui_transform.engine.builtins.materializations import steps
from tui_transform.engine.builtins.materializations.incremental.batch_rows import reads_one_batch
from tui_transform.engine.builtins.materializations.incremental.strategies import (
    Arguments,
    merge_arguments,
    quoted_names,
)
from tui_transform.engine.builtins.materializations.merging.keys import Fragments, Table, listed
from tui_transform.engine.builtins.materializations.merging.schema_changes import Changes
from tui_transform.engine.builtins.registry import builtin, dispatched
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import Cancelled, TransformError, refusal
from tui_transform.engine.core.relation import DRAFT_SUFFIX, Relation
from tui_transform.engine.warehouses.snowflake.column import SnowflakeColumn
from tui_transform.engine.warehouses.snowflake.macros.clauses import refuse_iceberg
from tui_transform.engine.warehouses.snowflake.macros.contracts import as_contracted
from tui_transform.engine.warehouses.snowflake.macros.tables import create_as

BUILT_WITH = ("incremental",)

_READS_ROWS_ONCE = ("default", "merge", "append", "insert_overwrite", "microbatch")
# A project's form of any of these expects the new rows to have a name.
_TAKE_THE_ROWS = (
    *(f"get_incremental_{strategy}_sql" for strategy in (*_READS_ROWS_ONCE, "delete_insert")),
    *("get_merge_sql", "get_delete_insert_merge_sql", "get_insert_into_sql", "insert_overwrite_get_sql"),
    *("get_columns_in_relation", "process_schema_changes", "check_for_schema_changes"),
    *("make_temp_relation", "resolve_incremental_tmp_relation", "snowflake__create_view_as_with_temp_flag"),
    "dbt_snowflake_get_tmp_relation_type",
)


@builtin
def snowflake__stage_new_rows(scope: NodeScope, target: Relation) -> Relation:
    """A statement that reads the new rows once holds their query, so no view is made and dropped."""
    refuse_iceberg(scope)
    strategy = scope.config.get("incremental_strategy") or "default"
    key = scope.config.get("unique_key")
    stage = scope.call("dbt_snowflake_get_tmp_relation_type", strategy, key, scope.language)
    if stage == "view" and not scope.config.get("tmp_relation_type") and _can_be_nested(scope):
        query = as_contracted(scope, scope.syntax.without_final_semicolon(scope.sql))
        return scope.dialect.relation().incorporate(external=f"(\n{query}\n)")
    rows = scope.call("make_temp_relation", target).incorporate(type="view" if stage == "view" else "table")
    named: Relation = scope.call("resolve_incremental_tmp_relation", rows)
    if stage == "view":
        ddl.send(scope, scope.call("snowflake__create_view_as_with_temp_flag", named, scope.sql, True))
    elif stage == "transient":
        ddl.send(scope, create_as(scope, "transient table", named, "", as_contracted(scope, scope.sql)))
    else:
        steps.create_table(scope, named, temporary=True, name="create_temp_relation")
    return named


@builtin
def dbt_snowflake_get_tmp_relation_type(
    scope: NodeScope, strategy: str, unique_key: Fragments, language: str
) -> str:
    """What holds the new rows. Two statements that read a view could each see other rows."""
    chosen = scope.config.get("tmp_relation_type")
    reads_twice = strategy in ("delete+insert", "microbatch") and unique_key
    for_sql = ("table", "transient") if reads_twice else ("view", "table", "transient")
    allowed = for_sql if language == "sql" else ("table",)
    if chosen and chosen not in allowed:
        raise TransformError(
            f"This model's tmp_relation_type must be {' or '.join(allowed)}, not '{chosen}'."
        )
    if not chosen and reads_one_batch(scope):  # its rows are checked and then written
        return "table"
    return str(chosen or (allowed[0] if strategy in (*_READS_ROWS_ONCE, "delete+insert") else "table"))


def _can_be_nested(scope: NodeScope) -> bool:
    if sql_header(scope) or not scope.uses_builtin(*_TAKE_THE_ROWS):
        return False
    predicates = listed(scope.config.get("predicates") or scope.config.get("incremental_predicates"))
    if any(DRAFT_SUFFIX in predicate.lower() for predicate in predicates):  # it reads the new rows by name
        return False
    if scope.config.get("on_schema_change") in (None, "ignore"):
        return True
    # Only DESCRIBE TABLE tells what an array or an object holds, which a change of schema must know.
    columns = scope.warehouse.query_columns(scope.syntax.without_final_semicolon(scope.sql))
    return all(isinstance(column, SnowflakeColumn) and column.is_scalar() for column in columns)


@dispatched
def resolve_incremental_tmp_relation(scope: NodeScope, tmp_relation: Relation) -> Relation:
    """For a project to put the new rows in another schema."""
    return tmp_relation


@builtin
def snowflake__statement_had_no_effect(scope: NodeScope, error: TransformError) -> bool:
    """Snowflake itself has answered that the statement failed, or that it was cancelled."""
    cause = error.__context__ if isinstance(error, Cancelled) else error
    return getattr(cause, "connection_failed", None) is False


@builtin
def snowflake__may_lose_values(scope: NodeScope, held: SnowflakeColumn, fitted: SnowflakeColumn) -> bool:
    """Snowflake rounds away the digits after a point, but fails on a number that is too large."""
    if held.is_numeric() and fitted.is_numeric():
        return (held.numeric_scale or 0) > (fitted.numeric_scale or 0)
    if fitted.is_finer_time_than(held):
        return False
    return fitted.is_scalar() and bool(scope.call("default__may_lose_values", held, fitted))


@builtin
def snowflake__diff_column_data_types(
    scope: NodeScope, source_columns: Sequence[SnowflakeColumn], target_columns: Sequence[SnowflakeColumn]
) -> Any:
    """A time with fewer digits of a second is not another type: its column holds it as it is."""
    coarser = {
        new.name for new, old in paired(scope, source_columns, target_columns) if old.is_finer_time_than(new)
    }
    others = [column for column in source_columns if column.name not in coarser]
    return scope.call("default__diff_column_data_types", others, target_columns)


@builtin
def snowflake__sync_column_schemas(
    scope: NodeScope, on_schema_change: str, target_relation: Table, schema_changes_dict: Changes
) -> Any:
    """Each ALTER commits, so one that is bound to fail is refused before the first."""
    changes = schema_changes_dict
    retyped = {fold_name(scope, change["column_name"]) for change in changes["new_target_types"]}
    for new, old in paired(scope, changes["source_columns"], changes["target_columns"]):
        is_retyped = on_schema_change == "sync_all_columns" and fold_name(scope, old.name) in retyped
        if is_retyped and not _can_alter(old, new):
            raise refusal(
                f"Snowflake cannot change the column '{old.name}' from {old.data_type} to {new.data_type}.",
                hint="Run with --full-refresh to rebuild the table, or cast the column in the model.",
            )
    return scope.call("default__sync_column_schemas", on_schema_change, target_relation, changes)


def _can_alter(old: SnowflakeColumn, new: SnowflakeColumn) -> bool:
    if old.is_numeric() and new.is_numeric():
        return old.numeric_scale == new.numeric_scale
    return not old.is_time() and old.dtype.partition("(")[0] == new.dtype.partition("(")[0]


@builtin
def snowflake__get_incremental_default_sql(scope: NodeScope, arg_dict: Arguments) -> Any:
    return scope.call("get_incremental_merge_sql", arg_dict)


@builtin
def snowflake__get_merge_sql(
    scope: NodeScope,
    target: Table,
    source: Table,
    unique_key: Fragments,
    dest_columns: Iterable[Column],
    *args: Any,
    **kwargs: Any,
) -> Any:
    """Snowflake refuses a MERGE whose condition is always false."""
    if not listed(unique_key):
        return scope.call("get_insert_into_sql", target, source, dest_columns)
    return scope.call("default__get_merge_sql", target, source, unique_key, dest_columns, *args, **kwargs)


@builtin
def snowflake__refuse_rival_updates(scope: NodeScope, *merge: object) -> None:
    """Snowflake refuses them by itself."""


@builtin
def snowflake__get_incremental_insert_overwrite_sql(scope: NodeScope, arg_dict: Arguments) -> Any:
    return scope.call("insert_overwrite_get_sql", *merge_arguments(arg_dict)[:4])


@dispatched
def insert_overwrite_get_sql(
    scope: NodeScope, target: Table, source: Table, unique_key: Fragments, dest_columns: Iterable[Column]
) -> str:
    """Replaces every row, in one statement. Columns are matched by name, whatever their order."""
    columns = ", ".join(listed(scope.config.get("overwrite_columns")) or quoted_names(scope, dest_columns))
    return f"insert overwrite into {target} ({columns})\nselect {columns} from {source}"


@builtin
def snowflake_dml_explicit_transaction(scope: NodeScope, dml: Any) -> str:
    return f"begin;\n{dml}\n;\ncommit;"
