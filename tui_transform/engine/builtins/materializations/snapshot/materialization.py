"""Snapshots: every version that each row has had."""

from collections.abc import Mapping, Sequence
from typing import Any

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.macros.columns import fold_name, paired
from tui_transform.engine.builtins.materializations import steps
from tui_transform.engine.builtins.materializations.merging.keys import (
    key_expressions,
    refuse_conflicting_rows,
)
from tui_transform.engine.builtins.materializations.merging.lossy_casts import (
    refuse_lossy_casts,
    refuse_lossy_keys,
)
from tui_transform.engine.builtins.materializations.merging.null_keys import (
    RowIdentity,
    nulls_match,
    row_identity,
)
from tui_transform.engine.builtins.materializations.merging.schema_changes import widen_columns
from tui_transform.engine.builtins.materializations.snapshot.changes import meta_names, refuse_reserved_names
from tui_transform.engine.builtins.materializations.snapshot.comparison import NEW, OLD
from tui_transform.engine.builtins.materializations.snapshot.statements import (
    is_current,
    staged_key_names,
    stages_as_built_in,
)
from tui_transform.engine.builtins.materializations.snapshot.strategies import Strategy
from tui_transform.engine.builtins.materializations.snapshot.times import VersionTimes
from tui_transform.engine.builtins.materializations.steps import write_rows
from tui_transform.engine.builtins.registry import builtin, dispatched, materialization
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.relation import Relation

_WAY_OUT = "Cast the column in the snapshot's query, or widen it in the table with ALTER TABLE."


@materialization("snapshot")
def snapshot(scope: NodeScope) -> dict[str, list[Relation]]:
    target = scope.this.incorporate(type="table")
    existing = scope.warehouse.find_relation(target)
    if existing is not None and not existing.is_table:
        raise TransformError(f"Cannot keep a snapshot in {target}: it is a {existing.type}, not a table.")
    with steps.building(scope, target, replaces=False), steps.atomically(scope):
        if existing is None:
            _start_history(scope, target)
        else:
            _extend_history(scope, target)
    return {"relations": [target]}


def _strategy(scope: NodeScope, model: Mapping[str, Any], target_exists: bool) -> Any:
    macro = scope.call("strategy_dispatch", str(scope.config.get("strategy")))
    return scope.invoke(macro, model, OLD, NEW, model["config"], target_exists)


def _tell_apart(
    scope: NodeScope, rows: Relation, identity: RowIdentity, columns: Sequence[str]
) -> RowIdentity:
    """For rows that repeat a key. They must be identical, and then count once, unless it is wholly NULL."""
    if stages_as_built_in(scope) and not (identity.columns or nulls_match(scope)):
        identity = RowIdentity(identity.keys, columns)
    refuse_conflicting_rows(scope, str(rows), identity.keys, identity.expressions())
    return identity


def _forget_header(scope: NodeScope) -> None:
    """It has run with the snapshot's query, and every table made after that would run it again."""
    scope.config = scope.config | {"sql_header": None}


def _start_history(scope: NodeScope, target: Relation) -> None:
    strategy = _strategy(scope, scope.resolve("model"), target_exists=False)
    draft = scope.call("make_intermediate_relation", target)
    steps.create_table(scope, draft, scope.call("build_snapshot_table", strategy, scope.sql))
    _forget_header(scope)
    scope.call("check_first_snapshot", draft, strategy)
    keys = key_expressions(scope.syntax, strategy["unique_key"])
    if scope.call("has_repeated_keys", draft, keys):
        columns = [column.quoted for column in scope.call("get_columns_in_relation", draft)]
        _tell_apart(scope, draft, RowIdentity(keys), columns)
        steps.create_table(scope, target, f"select distinct * from {draft}", name="distinct_rows")
        scope.results["main"] = scope.results["distinct_rows"]  # target/run keeps the snapshot's own query
        ddl.drop(scope, draft)
    else:
        ddl.rename(scope, draft, target)


@dispatched
def check_first_snapshot(scope: NodeScope, draft: Relation, strategy: Strategy) -> None:
    """A warehouse may rename the second of two columns with one name, and say nothing."""
    if scope.uses_builtin("build_snapshot_table"):  # which puts the meta columns last
        names = scope.warehouse.execute(f"select * from {draft} limit 0", fetch=True).columns
        refuse_reserved_names(scope, strategy, names[: -len(meta_names(scope, strategy))])


@dispatched
def stage_snapshot_rows(scope: NodeScope, target: Relation) -> Relation:
    """The query runs once, so that the rows that are checked are the rows that are written."""
    source: Relation = scope.call("make_temp_relation", target, "__dbt_source")
    steps.create_table(scope, source, temporary=True, name=None)
    return source


def _extend_history(scope: NodeScope, target: Relation) -> None:
    scope.warehouse.await_other_writers(target)
    source = scope.call("stage_snapshot_rows", target)
    _forget_header(scope)
    query = f"select * from {source}"
    strategy = _strategy(scope, scope.resolve("model") | {"compiled_code": query}, target_exists=True)
    old = scope.call("get_columns_in_relation", target)
    _require_meta_columns(scope, old, strategy)
    names = scope.call("get_columns_in_query", query)
    refuse_reserved_names(scope, strategy, names)
    keys = key_expressions(scope.syntax, strategy["unique_key"])
    VersionTimes(scope, str(target), old).replace_old_markers(keys)
    in_table = {fold_name(scope, column.name) for column in old}
    shared = [scope.dialect.quote(name) for name in names if fold_name(scope, name) in in_table]
    identity = RowIdentity(keys)
    if stages_as_built_in(scope):
        identity = row_identity(scope, _live_versions(scope, target, old), str(source), keys, shared)
    if scope.call("has_repeated_keys", source, keys):
        identity = _tell_apart(scope, source, identity, shared)
        query = f"select distinct * from {source}"
    strategy = {**strategy, "query_columns": names, "stored_columns": old}
    if identity.columns:
        strategy["unique_key"] = identity.expressions()
    _write_changes(scope, strategy, query, source, target)
    if not source.external:
        ddl.drop(scope, source)


def _live_versions(scope: NodeScope, target: Relation, columns: Sequence[Column]) -> str:
    """The current versions, without those that record a deletion."""
    condition = is_current(scope)
    is_deleted = scope.call("get_snapshot_table_column_names")["dbt_is_deleted"]
    if any(column.name.lower() == scope.dialect.bare_name(is_deleted) for column in columns):
        condition += f" and {is_deleted} is distinct from 'True'"
    return f"(select * from {target} where {condition}) as dbt_live"


def _write_changes(
    scope: NodeScope, strategy: Strategy, query: str, source: Relation, target: Relation
) -> None:
    old = strategy["stored_columns"]
    staging = scope.call("build_snapshot_staging_table", strategy, query, target)
    new = scope.call("get_columns_in_relation", staging)
    # Records of deletions are old rows, which bring the table's types to the staged columns.
    mixed = strategy.get("hard_deletes") == "new_record"
    given = scope.call("get_columns_in_relation", source) if mixed else new
    refuse_lossy_keys(scope, target, old, given, strategy["unique_key"])
    columns = _fit_columns(scope, staging, target, old, new, strategy)
    config = scope.config
    scope.config = config | {"unique_key": strategy["unique_key"]}  # the merge is not given the strategy
    merge = scope.call("snapshot_merge_sql", target, staging, columns)
    scope.config = config
    write_rows(scope, merge)
    scope.call("post_snapshot", staging)


def _fit_columns(
    scope: NodeScope,
    staging: Relation,
    target: Relation,
    old: list[Column],
    staged: list[Column],
    strategy: Strategy,
) -> list[str]:
    """Make the table ready for the new versions, and return the columns to write."""
    helpers = {"dbt_change_type", *staged_key_names(scope.syntax, strategy["unique_key"])}
    new = [one for one in staged if one.name.lower() not in helpers]
    meta = meta_names(scope, strategy)
    data = [column for column in new if column.name.lower() not in meta]
    refuse_lossy_versions(scope, staging, data, old)
    widen_columns(scope, target, new, old)
    scope.call("create_columns", target, scope.call("diff_columns", new, old))
    return [scope.dialect.quote(column.name) for column in new]


def refuse_lossy_versions(scope: NodeScope, staging: Relation, new: list[Column], old: list[Column]) -> None:
    inserted = f"{staging} where dbt_change_type = 'insert'"
    refuse_lossy_casts(scope, inserted, paired(scope, new, old), _WAY_OUT)


def _require_meta_columns(scope: NodeScope, columns: list[Column], strategy: Strategy) -> None:
    needed = ["dbt_scd_id", "dbt_valid_from", "dbt_valid_to"]
    if strategy.get("hard_deletes") == "new_record":
        needed.append("dbt_is_deleted")
    meta = scope.call("get_snapshot_table_column_names")
    present = {column.name.lower() for column in columns}
    if missing := [
        f'"{meta[name]}"' for name in needed if scope.dialect.bare_name(meta[name]) not in present
    ]:
        raise TransformError(
            f"Snapshot target is missing configured columns: {', '.join(missing)}.",
            hint="Add or rename them in the table, or change the snapshot's config to match it.",
        )


@builtin
def adapter_assert_valid_snapshot_target_given_strategy(
    scope: NodeScope, relation: Relation, column_names: Any, strategy: Strategy
) -> str:
    if scope.execute:
        _require_meta_columns(scope, scope.call("get_columns_in_relation", relation), strategy)
    return ""


@builtin
def adapter_valid_snapshot_target(scope: NodeScope, relation: Relation, column_names: Any = None) -> str:
    return adapter_assert_valid_snapshot_target_given_strategy(scope, relation, column_names, {})


@builtin
def check_time_data_types(scope: NodeScope, sql: str) -> str:
    """Warn if deletions would be stamped in another type than `updated_at` has."""
    if scope.execute and scope.provided("adapter").get_hard_deletes_behavior(scope.config) != "ignore":
        name = scope.call("get_snapshot_table_column_names")["dbt_updated_at"].lower()
        now = scope.call("get_snapshot_get_time_data_type")
        for column in scope.call("get_column_schema_from_query", sql):
            if column.name.lower() == name and column.dtype != now:
                text = f"updated_at is a {column.dtype}, but deletions are stamped with a {now}."
                scope.warn(text, "SnapshotTimestampWarning")
    return ""
