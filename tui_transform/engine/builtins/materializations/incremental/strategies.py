"""The SQL that moves an incremental model's new rows into its table."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.builtins.materializations.incremental.batch_rows import (
    batch_condition,
    refuse_rows_outside_batch,
)
from tui_transform.engine.builtins.materializations.merging.keys import (
    Fragments,
    Table,
    aliased,
    key_aliases,
    key_expressions,
    listed,
    qualified,
    refuse_conflicting_rows,
)
from tui_transform.engine.builtins.materializations.merging.null_keys import (
    RowIdentity,
    has_null_keys,
    row_identity,
)
from tui_transform.engine.builtins.registry import builtin, dispatched
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError, closest, did_you_mean
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.templating.scope import MISSING

Arguments = Mapping[str, Any]

# Predicates and merge conditions refer to the two tables by these names.
SOURCE = "DBT_INTERNAL_SOURCE"
DEST = "DBT_INTERNAL_DEST"
_STRATEGIES = ("append", "delete+insert", "merge", "microbatch", "insert_overwrite")
_TARGET_ALIASES = (DEST, "DBT_INCREMENTAL_TARGET", "DBT_INTERNAL_TARGET")
_MISSPELLING = 0.85  # how alike two names must be: `created_by` is no slip for `created_at`


def merge_arguments(arguments: Arguments) -> list[Any]:
    names = ("target_relation", "temp_relation", "unique_key", "dest_columns", "incremental_predicates")
    return [arguments.get(name) for name in names]


def all_of(conditions: Iterable[str]) -> str:
    return " and ".join(f"({condition})" for condition in conditions)


def quoted_names(scope: NodeScope, columns: Iterable[Column | dict[str, str]]) -> list[str]:
    return [
        scope.dialect.quote(column["name"] if isinstance(column, dict) else column.name) for column in columns
    ]


@builtin
def adapter_valid_incremental_strategies(scope: NodeScope) -> list[str]:
    """The built-in strategies that this warehouse has."""
    return list(scope.runtime.adapter.incremental_strategies)


@builtin
def adapter_get_incremental_strategy_macro(scope: NodeScope, model_context: Any, strategy: str | None) -> Any:
    strategy = strategy or "default"
    valid = scope.provided("adapter").valid_incremental_strategies()
    name = f"get_incremental_{strategy.replace('+', '_')}_sql"
    if strategy in _STRATEGIES and strategy not in valid:
        message = f"{scope.runtime.adapter.type} has no incremental strategy '{strategy}'."
    elif (macro := scope.resolve(name)) is MISSING:  # dbt's adapter tests match the whole sentence
        message = f'dbt could not find an incremental strategy macro with the name "{name}".'
    else:
        return macro
    hint = did_you_mean(strategy, valid) or f"The built-in strategies are {', '.join(valid)}."
    raise TransformError(message, hint=hint)


@builtin
def get_quoted_csv(scope: NodeScope, column_names: Iterable[str]) -> str:
    return ", ".join(map(scope.dialect.quote, column_names))


@builtin
def get_insert_into_sql(
    scope: NodeScope, target_relation: Table, temp_relation: Table, dest_columns: Iterable[Column]
) -> str:
    columns = ", ".join(quoted_names(scope, dest_columns))
    return f"insert into {target_relation} ({columns})\nselect {columns} from {temp_relation}"


@dispatched
def get_incremental_default_sql(scope: NodeScope, arg_dict: Arguments) -> Any:
    return scope.call("get_incremental_append_sql", arg_dict)


@dispatched
def get_incremental_append_sql(scope: NodeScope, arg_dict: Arguments) -> Any:
    target, source, _, columns, _ = merge_arguments(arg_dict)
    return scope.call("get_insert_into_sql", target, source, columns)


@dispatched
def get_incremental_delete_insert_sql(scope: NodeScope, arg_dict: Arguments) -> Any:
    return scope.call("get_delete_insert_merge_sql", *merge_arguments(arg_dict))


@dispatched
def get_incremental_merge_sql(scope: NodeScope, arg_dict: Arguments) -> Any:
    return scope.call("get_merge_sql", *merge_arguments(arg_dict))


@dispatched
def get_incremental_insert_overwrite_sql(scope: NodeScope, arg_dict: Arguments) -> Any:
    target, source, _, columns, predicates = merge_arguments(arg_dict)
    return scope.call("get_insert_overwrite_merge_sql", target, source, columns, predicates)


def merges_batches(scope: NodeScope) -> bool:
    is_batch = scope.config.get("incremental_strategy") == "microbatch"
    return is_batch and bool(scope.config.get("unique_key")) and scope.runtime.adapter.batches_merge_by_key


@dispatched
def get_incremental_microbatch_sql(scope: NodeScope, arg_dict: Arguments) -> str:
    """Replaces the batch's rows. Rows of other batches are left out, or each run would add them again."""
    if merges_batches(scope):
        return str(scope.dispatch("get_incremental_merge_sql", "dbt")(arg_dict))
    target, source, _, columns, predicates = merge_arguments(arg_dict)
    in_batch = batch_condition(scope)
    refuse_rows_outside_batch(scope, str(source))
    delete = f"delete from {as_predicates_name_it(target, predicates)}"
    rows = f"(select * from {source} where {in_batch}) as dbt_batch"
    insert = scope.call("get_insert_into_sql", target, rows, columns)
    return f"{delete}\nwhere {all_of([in_batch, *listed(predicates)])};\n{insert}"


@dispatched
def get_delete_insert_merge_sql(
    scope: NodeScope,
    target: Table,
    source: Table,
    unique_key: Fragments,
    dest_columns: Iterable[Column],
    incremental_predicates: Fragments = None,
) -> str:
    dest_columns = list(dest_columns)
    insert = str(scope.call("get_insert_into_sql", target, source, dest_columns))
    if not (keys := key_expressions(scope.syntax, unique_key)):
        return insert
    identity = _identity(scope, target, source, keys, dest_columns, incremental_predicates)
    keys = identity.expressions() if identity else keys
    # The new keys are renamed, so a bare column in a key or a predicate can only be the target's.
    aliases = key_aliases(keys, "dbt_new_key")
    matches = (
        [identity.match(scope.dialect, keys, aliases)] if identity else _equalities(scope, keys, aliases)
    )
    conditions = [*matches, *listed(incremental_predicates)]
    return (
        f"delete from {as_predicates_name_it(target, incremental_predicates)}\n"
        f"using (select distinct {aliased(keys, aliases)} from {source}) as dbt_new_keys\n"
        f"where {all_of(conditions)};\n{insert}"
    )


def _equalities(scope: NodeScope, left: Iterable[str], right: Iterable[str]) -> list[str]:
    return [scope.call("equals", *pair) for pair in zip(left, right, strict=True)]


def _identity(
    scope: NodeScope,
    target: Table,
    source: Table,
    keys: Sequence[str],
    columns: Iterable[Column],
    predicates: Fragments,
) -> RowIdentity | None:
    """None if the table cannot be asked, as when a project's own SQL is yet to make it."""
    if not (scope.execute and isinstance(target, Relation) and scope.warehouse.find_relation(target)):
        return None
    if scope.dialect.has_indexes and not has_null_keys(scope, str(source), keys):
        return RowIdentity(keys, meets_nulls=False)  # and so the table need not be scanned
    stored = rows_in_reach(target, predicates)
    return row_identity(scope, stored, str(source), keys, quoted_names(scope, columns))


def rows_in_reach(target: Table, predicates: Fragments) -> str:
    """Rows that the predicates keep out of the write raise no doubt."""
    limits = [predicate for predicate in listed(predicates) if SOURCE not in predicate.upper()]
    stored = as_predicates_name_it(target, limits)
    return f"(select * from {stored} where {all_of(limits)}) as dbt_in_reach" if limits else stored


def as_predicates_name_it(target: Table, predicates: Fragments) -> str:
    """An alias would hide the table's own name, so it gets one only if a predicate uses it."""
    text = " ".join(listed(predicates)).upper()
    return next((f"{target} as {alias}" for alias in _TARGET_ALIASES if alias in text), str(target))


@dispatched
def get_merge_update_columns(
    scope: NodeScope,
    merge_update_columns: Fragments,
    merge_exclude_columns: Fragments,
    dest_columns: Iterable[Column],
) -> list[str]:
    if merge_update_columns and merge_exclude_columns:
        raise TransformError("Set merge_update_columns or merge_exclude_columns, but not both.")
    bare_name = scope.dialect.bare_name
    columns = quoted_names(scope, dest_columns)
    excluded = {bare_name(name) for name in listed(merge_exclude_columns)}
    kept = [name for name in columns if bare_name(name) not in excluded]
    for unknown in sorted(excluded.difference(map(bare_name, columns))):
        _report_unknown_exclusion(scope, unknown, kept)
    return listed(merge_update_columns) or kept


def _report_unknown_exclusion(scope: NodeScope, name: str, updated: Iterable[str]) -> None:
    """One list may serve a folder of models, so only a likely slip stops the merge."""
    text = f"merge_exclude_columns names '{name}', which is not a column of {scope.this}."
    if meant := closest(name, map(scope.dialect.bare_name, updated), _MISSPELLING):
        raise TransformError(text, hint=f"Did you mean '{meant}'? The merge would overwrite it.")
    if scope.execute:
        scope.warn(text, "AdapterEventWarning")


@dispatched
def get_merge_unique_key_match(scope: NodeScope, source_unique_key: str, target_unique_key: str) -> Any:
    return scope.call("equals", source_unique_key, target_unique_key)


def merge_match(
    scope: NodeScope,
    target: Table,
    source: Table,
    keys: Sequence[str],
    columns: Iterable[Column],
    predicates: Fragments,
) -> tuple[RowIdentity, str]:
    """What makes a new row and a stored one the same, and the condition of a MERGE that says so."""
    is_ours = keys and scope.uses_builtin("get_merge_unique_key_match", "equals")
    if is_ours and (identity := _identity(scope, target, source, keys, columns, predicates)):
        matches = [
            identity.match(
                scope.dialect, identity.expressions(f"{SOURCE}."), identity.expressions(f"{DEST}.")
            )
        ]
    else:
        identity = RowIdentity(keys)
        matches = [
            scope.call("get_merge_unique_key_match", f"{SOURCE}.{key}", f"{DEST}.{key}") for key in keys
        ]
    return identity, all_of([*(matches or ["false"]), *listed(predicates)])


@dispatched
def refuse_rival_updates(
    scope: NodeScope, target: Table, source: Table, identity: RowIdentity, condition: str
) -> None:
    """When two new rows update one old row, a warehouse may keep either and say nothing."""
    is_staged = scope.execute and (
        scope.config.get("incremental_strategy") == "merge" or merges_batches(scope)
    )
    if is_staged and identity.keys and scope.call("has_repeated_keys", source, identity.keys):
        is_matched = f"exists (select 1 from {target} as {DEST} where {condition})"
        matched = f"(select * from {source} as {SOURCE} where {is_matched})"
        refuse_conflicting_rows(scope, matched, identity.keys, identity.expressions())
        scope.call("drop_repeated_updates", source, identity, is_matched)


@dispatched
def drop_repeated_updates(scope: NodeScope, source: Table, identity: RowIdentity, is_matched: str) -> None:
    """For a warehouse that will not update a row twice, even from identical rows."""


def merge_heading(target: Table, source: Table, condition: str) -> str:
    return f"merge into {target} as {DEST}\nusing {source} as {SOURCE}\non {condition}"


def update_action(
    scope: NodeScope, columns: Iterable[str], expressions: Mapping[str, str] | None = None
) -> str:
    """Each column takes the new row's value, unless it has an expression of its own."""
    expressions = expressions or {}
    bare_name = scope.dialect.bare_name
    computed = {bare_name(column) for column in expressions}
    values = {column: f"{SOURCE}.{column}" for column in columns if bare_name(column) not in computed}
    return "update set " + ", ".join(f"{name} = {value}" for name, value in {**values, **expressions}.items())


def insert_action(columns: Sequence[str], values: Sequence[str] = ()) -> str:
    return f"insert ({', '.join(columns)}) values ({', '.join(values or qualified(SOURCE, columns))})"


@dispatched
def get_merge_sql(
    scope: NodeScope,
    target: Table,
    source: Table,
    unique_key: Fragments,
    dest_columns: Iterable[Column],
    incremental_predicates: Fragments = None,
    *,
    predicates: Fragments = None,
) -> str:
    keys = key_expressions(scope.syntax, unique_key)
    dest_columns = list(dest_columns)
    identity, condition = merge_match(
        scope, target, source, keys, dest_columns, predicates or incremental_predicates
    )
    lines = [merge_heading(target, source, condition)]
    chosen = (scope.config.get("merge_update_columns"), scope.config.get("merge_exclude_columns"))
    if keys and (updated := scope.call("get_merge_update_columns", *chosen, dest_columns)):
        scope.call("refuse_rival_updates", target, source, identity, condition)
        lines.append(f"when matched then {update_action(scope, updated)}")
    return "\n".join([*lines, f"when not matched then {insert_action(quoted_names(scope, dest_columns))}"])


@dispatched
def get_insert_overwrite_merge_sql(
    scope: NodeScope,
    target: Table,
    source: Table,
    dest_columns: Iterable[Column],
    predicates: Fragments = None,
    include_sql_header: bool = False,
) -> str:
    header = (include_sql_header and scope.config.get("sql_header")) or ""
    delete = f"delete from {as_predicates_name_it(target, predicates)}"
    insert = scope.call("get_insert_into_sql", target, source, dest_columns)
    return f"{header}\n{delete} where {all_of(listed(predicates)) or 'true'};\n{insert}".lstrip()
