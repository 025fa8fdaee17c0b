"""Incremental models: built once, and then added to."""

from contextlib import nullcontext
from typing import Any

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.context.results import store_raw_result
from tui_transform.engine.builtins.macros.columns import fold_name, paired
from tui_transform.engine.builtins.materializations import steps
from tui_transform.engine.builtins.materializations.incremental.added_constraints import enforcing_constraints
from tui_transform.engine.builtins.materializations.incremental.appends import AppendGuard
from tui_transform.engine.builtins.materializations.incremental.batch_rows import (
    keeps_stored_batch,
    refuse_rows_outside_batch,
)
from tui_transform.engine.builtins.materializations.incremental.strategies import merges_batches
from tui_transform.engine.builtins.materializations.merging.lossy_casts import (
    refuse_lossy_casts,
    refuse_lossy_keys,
)
from tui_transform.engine.builtins.materializations.merging.schema_changes import (
    apply_changes,
    compare_columns,
    widen_columns,
)
from tui_transform.engine.builtins.materializations.steps import write_rows
from tui_transform.engine.builtins.registry import builtin, dispatched, materialization
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.templating.macros import MacroCallable

_IGNORE_KEYS = ("append", "microbatch", "insert_overwrite")
_WAY_OUT = "Run with --full-refresh to rebuild the table, or cast the column in the model."


def adds_to_table(scope: NodeScope) -> bool:
    existing = scope.warehouse.find_relation(scope.this)
    return existing is not None and existing.is_table and not scope.call("should_full_refresh")


@builtin
def is_incremental(scope: NodeScope) -> bool:
    """A first build's post-hooks find the table, and must still hear that the build is the first."""
    may_add = scope.execute and scope.config.get("materialized") == "incremental" and not scope.starts_afresh
    return may_add and (adds_to_table(scope) if scope.has_table is None else scope.has_table)


@materialization("incremental", languages=("sql", "python"))
def incremental(scope: NodeScope) -> dict[str, list[Relation]]:
    target = scope.this.incorporate(type="table")
    # A misspelled strategy should fail the first run, and not only the second.
    strategy = scope.provided("adapter").get_incremental_strategy_macro(
        None, scope.config.get("incremental_strategy")
    )
    adds = adds_to_table(scope)
    scope.starts_afresh = not adds
    # Batches that share one transaction are one build, with one round of hooks, grants and comments.
    part_of_a_build = scope.window and scope.warehouse.in_transaction
    guard = AppendGuard(scope)
    if guard.has_landed(table_exists=adds):
        return _finish_retried_build(scope, guard)
    building = steps.building(scope, target, replaces=not adds, watcher=guard.hook_watcher)
    with guard.watching(), nullcontext() if part_of_a_build else building:
        if adds:
            with steps.atomically(scope):
                _add_rows(scope, target, strategy, guard)
        elif (
            scope.window
            and scope.uses_builtin("get_incremental_microbatch_sql")
            and not merges_batches(scope)
        ):
            with steps.atomically(scope):
                steps.replace_table(scope, target)
                refuse_rows_outside_batch(scope, str(target))
        else:
            with guard.writing():
                steps.replace_table(scope, target)
    return {"relations": [target]}


def run_own_incremental(scope: NodeScope, macro: MacroCallable) -> Any:
    """A project's own `incremental` materialization, whose append a retry must not repeat either."""
    guard = AppendGuard(scope)
    if guard.has_landed(table_exists=scope.warehouse.find_relation(scope.this) is not None):
        return _finish_retried_build(scope, guard)
    with guard.watching_blindly():
        return scope.invoke(macro)


def _finish_retried_build(scope: NodeScope, guard: AppendGuard) -> dict[str, list[Relation]]:
    """The pre-hooks have run, and one that makes room for the rows would now delete them."""
    target = scope.this.incorporate(type="table")
    scope.bind(pre_hooks=[], post_hooks=guard.post_hooks_left())
    with steps.building(scope, target, replaces=False, watcher=guard):
        store_raw_result(scope, "main", "UNCHANGED: the run that is being retried had added its rows")
    return {"relations": [target]}


@dispatched
def stage_new_rows(scope: NodeScope, target: Relation) -> Relation:
    """Where the strategy reads the model's rows. An `external` relation is a query, with nothing to drop."""
    new_rows: Relation = scope.call("make_temp_relation", target)
    steps.create_table(scope, new_rows, temporary=True, name="create_temp_relation")
    return new_rows


def _add_rows(scope: NodeScope, target: Relation, strategy: MacroCallable, guard: AppendGuard) -> None:
    config = scope.config
    if not scope.window:  # batches run side by side
        scope.warehouse.await_other_writers(target)
    new_rows = scope.call("stage_new_rows", target)
    arguments = {
        "target_relation": target,
        "temp_relation": new_rows,
        "unique_key": config.get("unique_key"),
        "dest_columns": _fit_columns(scope, new_rows, target),
        "incremental_predicates": config.get("predicates") or config.get("incremental_predicates"),
    }
    sql = str(scope.invoke(strategy, arguments))
    if keeps_stored_batch(scope, new_rows, target):
        store_raw_result(scope, "main", "UNCHANGED")
    else:
        with enforcing_constraints(scope, new_rows, target), guard.writing(sql):
            write_rows(scope, sql)
    if not new_rows.external:
        ddl.drop(scope, new_rows)


def _fit_columns(scope: NodeScope, new_rows: Relation, target: Relation) -> Any:
    """Make the table ready for the new rows, and return the columns to write. Every check comes first."""
    policy = scope.call(
        "incremental_validate_on_schema_change", scope.config.get("on_schema_change"), "ignore"
    )
    new = scope.call("get_columns_in_relation", new_rows)
    old = scope.call("get_columns_in_relation", target)
    refuse_changed_values(scope, policy, new_rows, target, new, old)
    widen_columns(scope, target, new, old)
    if not scope.uses_builtin("process_schema_changes", "check_for_schema_changes"):
        return scope.call("process_schema_changes", policy, new_rows, target) or old
    if policy == "ignore":
        return old
    return apply_changes(scope, policy, target, compare_columns(scope, new, old))


def refuse_changed_values(
    scope: NodeScope, policy: str, new_rows: Relation, target: Relation, new: list[Column], old: list[Column]
) -> None:
    if policy == "sync_all_columns":  # the table takes the new types, so its own values must fit them
        changes = scope.call("diff_column_data_types", new, old)
        retyped = {fold_name(scope, change["column_name"]) for change in changes}
        changing = [column for column in old if fold_name(scope, column.name) in retyped]
        refuse_lossy_casts(scope, target, paired(scope, changing, new), _WAY_OUT)
    elif policy != "fail":
        refuse_lossy_casts(scope, new_rows, paired(scope, new, old), _WAY_OUT)
        if scope.config.get("incremental_strategy") not in _IGNORE_KEYS or merges_batches(scope):
            refuse_lossy_keys(scope, target, old, new, scope.config.get("unique_key"))
