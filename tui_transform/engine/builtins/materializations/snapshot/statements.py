"""The SQL of a snapshot: its first build, and applying a table of changes to it."""

from collections.abc import Iterable, Mapping
from typing import Any

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.materializations import steps
from tui_transform.engine.builtins.materializations.merging.keys import (
    Fragments,
    Table,
    aliased,
    key_aliases,
    key_expressions,
    qualified,
)
from tui_transform.engine.builtins.materializations.snapshot.strategies import Strategy
from tui_transform.engine.builtins.registry import builtin, dispatched
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.sql.syntax import Syntax
from tui_transform.engine.templating.macros import PythonMacro


def staged_key_names(syntax: Syntax, unique_key: Fragments) -> list[str]:
    keys = key_expressions(syntax, unique_key)
    return ["dbt_unique_key"] if unique_key == keys[0] else key_aliases(keys, "dbt_unique_key")


def is_current(scope: NodeScope) -> str:
    valid_to = scope.call("get_snapshot_table_column_names")["dbt_valid_to"]
    marker = scope.config.get("dbt_valid_to_current")
    return f"({valid_to} is null or {valid_to} = {marker})" if marker else f"{valid_to} is null"


@builtin
def unique_key_fields(scope: NodeScope, unique_key: Fragments) -> str:
    return aliased(key_expressions(scope.syntax, unique_key), staged_key_names(scope.syntax, unique_key))


@builtin
def unique_key_join_on(scope: NodeScope, unique_key: Fragments, identifier: str, from_identifier: str) -> str:
    names = staged_key_names(scope.syntax, unique_key)
    pairs = zip(qualified(identifier, names), qualified(from_identifier, names), strict=True)
    return " and ".join(str(scope.call("equals", *pair)) for pair in pairs)


@builtin
def unique_key_is_null(scope: NodeScope, unique_key: Fragments, identifier: str) -> str:
    return f"{identifier}.{staged_key_names(scope.syntax, unique_key)[0]} is null"


@builtin
def unique_key_is_not_null(scope: NodeScope, unique_key: Fragments, identifier: str) -> str:
    return f"{identifier}.{staged_key_names(scope.syntax, unique_key)[0]} is not null"


def open_end(scope: NodeScope, strategy: Strategy) -> str:
    """The `dbt_valid_to` of a current version, in the type of `updated_at`."""
    marker = scope.config.get("dbt_valid_to_current") or "null"
    return f"case when false then {strategy['updated_at']} else {marker} end"


@builtin
def get_dbt_valid_to_current(scope: NodeScope, strategy: Strategy, columns: Mapping[str, str]) -> str:
    return f"{open_end(scope, strategy)} as {columns['dbt_valid_to']}"


@dispatched
def build_snapshot_table(scope: NodeScope, strategy: Strategy, sql: str) -> str:
    meta = scope.call("get_snapshot_table_column_names")
    columns = [
        f"{strategy['scd_id']} as {meta['dbt_scd_id']}",
        f"{strategy['updated_at']} as {meta['dbt_updated_at']}",
        f"{strategy['updated_at']} as {meta['dbt_valid_from']}",
        scope.call("get_dbt_valid_to_current", strategy, meta),
    ]
    if strategy.get("hard_deletes") == "new_record":
        columns.append(f"'False' as {meta['dbt_is_deleted']}")
    return f"select *, {', '.join(columns)}\nfrom (\n{sql}\n) as sbq"


@builtin
def build_snapshot_staging_table(
    scope: NodeScope, strategy: Strategy, sql: str, target_relation: Table
) -> Any:
    staging = scope.call("make_temp_relation", target_relation)
    changes = scope.call("snapshot_staging_table", strategy, sql, target_relation)
    steps.create_table(scope, staging, changes, temporary=True, name="build_snapshot_staging_relation")
    return staging


@dispatched
def post_snapshot(scope: NodeScope, staging_relation: Relation) -> str:
    ddl.drop(scope, staging_relation)
    return ""


@dispatched
def create_columns(scope: NodeScope, relation: Table, columns: Iterable[Column]) -> Any:
    return scope.call("alter_relation_add_remove_columns", relation, columns, None)


def stages_as_built_in(scope: NodeScope) -> bool:
    return scope.uses_builtin("build_snapshot_staging_table", "snapshot_staging_table", "unique_key_fields")


def _stages_the_key(scope: NodeScope) -> bool:
    return stages_as_built_in(scope) and scope.uses_builtin(
        f"snapshot_{scope.config.get('strategy')}_strategy"
    )


def ends_by_key(scope: NodeScope) -> bool:
    """A changed row ends every current version of its key, so their ids need not be read.

    They are staged all the same for deletions, and wherever a project's own SQL may look for them.
    """
    return (
        _stages_the_key(scope)
        and scope.uses_builtin("snapshot_merge_sql", "post_snapshot")
        and isinstance(scope.runtime.macros.materialization("snapshot"), PythonMacro)
        and scope.call("adapter_get_hard_deletes_behavior", scope.config) == "ignore"
    )


def version_identity(scope: NodeScope) -> tuple[list[str], list[str]]:
    """What tells the versions to end: in the snapshot's table, and among the staged changes."""
    ids = [] if ends_by_key(scope) else [scope.call("get_snapshot_table_column_names")["dbt_scd_id"]]
    # Two keys can share a dbt_scd_id, as NULL and '' do, so match the key too when it is sure to be staged.
    if not _stages_the_key(scope):
        return ids, ids
    key = scope.config["unique_key"]
    return [*ids, *key_expressions(scope.syntax, key)], [*ids, *staged_key_names(scope.syntax, key)]


@dispatched
def snapshot_merge_sql(scope: NodeScope, target: Table, source: Table, insert_cols: Iterable[str]) -> str:
    """Close the versions that have ended, and add the new ones."""
    meta = scope.call("get_snapshot_table_column_names")
    columns = ", ".join(insert_cols)
    in_target, staged = version_identity(scope)
    aliases = key_aliases(staged, "dbt_ended")
    same = scope.dialect.same_key(in_target, aliases)
    if _stages_the_key(scope) and not ends_by_key(scope):
        same_id = scope.dialect.checked_after_join(scope.dialect.same_key(in_target[:1], aliases[:1]))
        same = f"{same_id} and {scope.dialect.same_key(in_target[1:], aliases[1:])}"
    return (
        f"update {target} set {meta['dbt_valid_to']} = dbt_ended_at\n"
        f"from (\n    select {aliased(staged, aliases)}, {meta['dbt_valid_to']} as dbt_ended_at\n"
        f"    from {source} where dbt_change_type in ('update', 'delete')\n) as dbt_ended\n"
        f"where {same} and {is_current(scope)};\n"
        f"insert into {target} ({columns})\nselect {columns} from {source} where dbt_change_type = 'insert'"
    )
