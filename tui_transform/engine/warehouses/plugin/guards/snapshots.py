"""Duplicate keys, NULL keys and lossy casts, in a plugin's snapshots."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.builtins.materializations.merging.keys import (
    key_aliases,
    key_expressions,
    qualified,
    refuse_conflicting_rows,
)
from tui_transform.engine.builtins.materializations.merging.lossy_casts import refuse_lossy_keys
from tui_transform.engine.builtins.materializations.merging.null_keys import all_null, has_doubtful_keys
from tui_transform.engine.builtins.materializations.snapshot.materialization import refuse_lossy_versions
from tui_transform.engine.builtins.materializations.snapshot.statements import is_current
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import ErrorKind, TransformError, refusal
from tui_transform.engine.warehouses.plugin.guards.attempts import (
    Macro,
    can_ask,
    comparable_columns,
    dialect_of,
    key_type,
    keys_with_nulls,
    where_possible,
)

_KEY_MACROS = ("unique_key_join_on", "unique_key_is_null", "unique_key_is_not_null")


def _keys(scope: NodeScope, *relations: Any) -> list[str]:
    """Empty where they cannot be checked. A project's own strategy may have other keys than the config."""
    is_known = can_ask(scope, *relations) and scope.config.get("strategy") in ("check", "timestamp")
    return key_expressions(scope.syntax, scope.config.get("unique_key")) if is_known else []


def _refuse_duplicates(scope: NodeScope, rows: str, keys: Sequence[str], columns: Iterable[Column]) -> None:
    """`rows` is a FROM clause. A key that is wholly NULL repeats nothing."""
    compared = comparable_columns(scope, columns)
    if set(map(scope.dialect.bare_name, compared)).issuperset(map(scope.dialect.bare_name, keys)):
        keyed = f"(select {', '.join(compared)} from {rows} and not ({all_null(keys)}))"
        refuse_conflicting_rows(scope, keyed, keys, keys)


def check_first_rows(scope: NodeScope, macro: Macro, strategy: Any, sql: str) -> Any:
    """The first build stages nothing, so this once the query runs twice."""
    if (keys := _keys(scope)) and isinstance(sql, str) and not scope.config.get("sql_header"):
        with where_possible(scope, "keys"):
            columns = scope.call("get_column_schema_from_query", sql)
            _refuse_duplicates(scope, f"(\n{sql}\n) as dbt_source where 1 = 1", keys, columns)
    return macro(strategy, sql)


def check_changes(scope: NodeScope, macro: Macro, target: Any, source: Any, insert_cols: Any) -> Any:
    """Changes that are staged as a view are read only if a column's type has changed."""
    try:
        if keys := _keys(scope, target, source):
            with where_possible(scope, "new versions"):
                _check_staged(scope, target, source, keys)
    except TransformError as error:
        if error.kind is ErrorKind.RUNTIME:  # without temporary tables, it would be in the next run's way
            scope.call("post_snapshot", source)
        raise
    return macro(target, source, insert_cols)


def _check_staged(scope: NodeScope, target: Any, staging: Any, keys: Sequence[str]) -> None:
    old = scope.warehouse.columns(target)
    meta = set(map(scope.dialect.bare_name, scope.call("get_snapshot_table_column_names").values()))
    data = {column.name.lower() for column in old} - meta
    new = [column for column in scope.warehouse.columns(staging) if column.name.lower() in data]
    refuse_lossy_keys(scope, target, old, new, keys)
    refuse_lossy_versions(scope, staging, new, old)
    if not staging.is_view:
        inserted = f"{staging} where dbt_change_type = 'insert'"
        if scope.config.get("hard_deletes") == "new_record":
            inserted += f" and {scope.call('get_snapshot_table_column_names')['dbt_is_deleted']} = 'False'"
        _refuse_duplicates(scope, inserted, keys, new)


def match_null_keys(
    scope: NodeScope, macro: Macro, strategy: Any, source_sql: str, target_relation: Any
) -> Any:
    """The plugin's query for the changes, in which a key that is partly NULL matches like any other."""
    keys = _keys(scope, target_relation)
    current = f"(select * from {target_relation} where {is_current(scope)}) as dbt_current"
    matching = {}
    if keys:
        with where_possible(scope, "end marker"):
            _refuse_old_marker(scope, target_relation)
    with where_possible(scope, "NULL keys"):
        if nullable := keys and keys_with_nulls(scope, current, keys):
            if has_doubtful_keys(scope, current, keys):
                text = (
                    f"{scope.this} has current versions whose key ({', '.join(keys)}) is NULL, or repeats "
                    "with a NULL in it. Every run records such rows again."
                )
                scope.warn(text, "AdapterEventWarning")
            keyed = f"(select * from {current} where not ({all_null(keys)})) as dbt_keyed"
            is_list = (
                isinstance(strategy["unique_key"], list) and len(strategy["unique_key"]) == len(keys) > 1
            )
            if is_list and scope.is_dbts(*_KEY_MACROS) and not has_doubtful_keys(scope, keyed, keys):
                matching = _key_macros(scope, keys, nullable, scope.warehouse.columns(target_relation))
    scope.bind(**matching)
    try:
        return macro(strategy, source_sql, target_relation)
    finally:
        for name in matching:
            del scope.bindings[name]


def _refuse_old_marker(scope: NodeScope, table: Any) -> None:
    """After `dbt_valid_to_current` has changed no version is current, and every row would get a second."""
    if scope.query(f"select 1 as n from {table} where {is_current(scope)} limit 1"):
        return
    meta = scope.call("get_snapshot_table_column_names")
    valid_to = meta["dbt_valid_to"]
    ends = f"select max({valid_to}) as dbt_end, max({meta['dbt_valid_from']}) as dbt_start from {table}"
    for end, start in scope.query(ends):
        if isinstance(end, date) and end.year > max(
            scope.runtime.started_at.year + 1, start.year if start else 0
        ):
            marker = scope.config.get("dbt_valid_to_current") or "null"
            raise refusal(
                f"The current versions in {table} end at {end}, and not at {marker}.",
                hint="Nothing was written. Set `dbt_valid_to_current` back, or change the table:\n"
                f"update {table} set {valid_to} = {marker}\n"
                f"where {valid_to} = (select max({valid_to}) from {table})",
            )


def _key_macros(
    scope: NodeScope, keys: Sequence[str], nullable: Sequence[str], columns: Sequence[Column]
) -> dict[str, Macro]:
    """dbt's take a row whose first key column is NULL for one that a join did not find."""
    names = key_aliases(keys, "dbt_unique_key")

    def join_on(unique_key: Any, identifier: str, from_identifier: str) -> str:
        pairs = zip(keys, qualified(identifier, names), qualified(from_identifier, names), strict=True)
        same = dialect_of(scope).same_value
        matches = [
            same(a, b, key_type(scope, key, columns)) if key in nullable else f"{a} = {b}"
            for key, a, b in pairs
        ]
        return " and ".join([*matches, is_not_null(unique_key, identifier)])

    def is_null(unique_key: Any, identifier: str) -> str:
        return f"({all_null(qualified(identifier, names))})"

    def is_not_null(unique_key: Any, identifier: str) -> str:
        return f"not {is_null(unique_key, identifier)}"

    return dict(zip(_KEY_MACROS, (join_on, is_null, is_not_null), strict=True))
