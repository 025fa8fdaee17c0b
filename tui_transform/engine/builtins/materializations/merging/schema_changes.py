"""`on_schema_change`: what happens when an incremental model's columns are not its table's."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.builtins.macros.columns import fold_name, is_untyped, paired
from tui_transform.engine.builtins.materializations.merging.keys import Table
from tui_transform.engine.builtins.registry import builtin, dispatched
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError, did_you_mean

BUILT_WITH = ("incremental",)

Changes = Mapping[str, Any]

POLICIES = ("ignore", "fail", "append_new_columns", "sync_all_columns")


@builtin
def incremental_validate_on_schema_change(
    scope: NodeScope, on_schema_change: Any, default: str = "ignore"
) -> str:
    if on_schema_change and on_schema_change not in POLICIES:
        hint = did_you_mean(str(on_schema_change), POLICIES) or f"It is one of {', '.join(POLICIES)}."
        scope.warn(f"on_schema_change cannot be '{on_schema_change}', so it is '{default}'. {hint}")
    return str(on_schema_change) if on_schema_change in POLICIES else default


@builtin
def diff_columns(
    scope: NodeScope, source_columns: Iterable[Column], target_columns: Iterable[Column]
) -> list[Column]:
    known = {fold_name(scope, column.name) for column in target_columns}
    return [column for column in source_columns if fold_name(scope, column.name) not in known]


@dispatched
def diff_column_data_types(
    scope: NodeScope, source_columns: Iterable[Column], target_columns: Iterable[Column]
) -> list[dict[str, str]]:
    """Text of another length is not another type, and a column of bare NULLs has no type."""
    return [
        {"column_name": old.name, "new_type": new.data_type}
        for new, old in paired(scope, source_columns, target_columns)
        if new.data_type != old.data_type
        and not is_untyped(scope, new)
        and not (new.is_string() and old.is_string())
    ]


def compare_columns(
    scope: NodeScope, source_columns: Sequence[Column], target_columns: Sequence[Column]
) -> Changes:
    differences = {
        "source_not_in_target": scope.call("diff_columns", source_columns, target_columns),
        "target_not_in_source": scope.call("diff_columns", target_columns, source_columns),
        "new_target_types": scope.call("diff_column_data_types", source_columns, target_columns),
    }
    columns = {"source_columns": source_columns, "target_columns": target_columns}
    return {"schema_changed": any(differences.values()), **differences, **columns}


@dispatched
def check_for_schema_changes(scope: NodeScope, source_relation: Table, target_relation: Table) -> Changes:
    source = scope.call("get_columns_in_relation", source_relation)
    target = scope.call("get_columns_in_relation", target_relation)
    if not source:  # which would otherwise read as every column having been removed
        raise TransformError(f"Could not read any columns of {source_relation}.")
    return compare_columns(scope, source, target)


@dispatched
def sync_column_schemas(
    scope: NodeScope, on_schema_change: str, target_relation: Table, schema_changes_dict: Changes
) -> str:
    everything = on_schema_change == "sync_all_columns"
    added = schema_changes_dict["source_not_in_target"]
    removed = schema_changes_dict["target_not_in_source"] if everything else []
    if added or removed:
        scope.call("alter_relation_add_remove_columns", target_relation, added, removed)
    for change in schema_changes_dict["new_target_types"] if everything else ():
        scope.call("alter_column_type", target_relation, change["column_name"], change["new_type"])
    return ""


@dispatched
def process_schema_changes(
    scope: NodeScope, on_schema_change: str, source_relation: Table, target_relation: Table
) -> Any:
    """Returns the columns to write, or nothing if they are the table's own."""
    if on_schema_change == "ignore":
        return {}
    changes = scope.call("check_for_schema_changes", source_relation, target_relation)
    return apply_changes(scope, on_schema_change, target_relation, changes)


def apply_changes(scope: NodeScope, policy: str, target: Table, changes: Changes) -> Any:
    if changes["schema_changed"]:
        if policy == "fail":
            raise _out_of_sync(changes)
        scope.call("sync_column_schemas", policy, target, changes)
    return changes["source_columns"]


def widen_columns(
    scope: NodeScope, target: Table, source_columns: Iterable[Column], target_columns: Iterable[Column]
) -> None:
    for new, old in paired(scope, source_columns, target_columns):
        if old.can_expand_to(new):
            longer = replace(old, char_size=new.char_size)  # which keeps its collation
            scope.call("alter_column_type", target, old.name, longer.expanded_data_type)
        elif is_untyped(scope, old) and not is_untyped(scope, new):
            scope.call("alter_column_type", target, old.name, new.data_type)


def _out_of_sync(changes: Changes) -> TransformError:
    lists = {
        "Only in the query": [column.name for column in changes["source_not_in_target"]],
        "Only in the table": [column.name for column in changes["target_not_in_source"]],
        "Of another type now": [f"{c['column_name']} {c['new_type']}" for c in changes["new_target_types"]],
    }
    lines = [f"{title}: {', '.join(names)}" for title, names in lists.items() if names]
    return TransformError(
        "\n".join(["The query's columns are no longer the table's, and on_schema_change is 'fail'.", *lines]),
        hint="Run with --full-refresh, or set on_schema_change to append_new_columns or sync_all_columns.",
    )
