"""Lossy casts and NULL keys, in a plugin's incremental models.

The new rows may be a view or a subquery, and reading them then runs the model again. So the column
types or the stored rows must first give a reason.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.builtins.materializations.incremental import strategies
from tui_transform.engine.builtins.materializations.incremental.batch_rows import refuse_rows_outside_batch
from tui_transform.engine.builtins.materializations.incremental.materialization import refuse_changed_values
from tui_transform.engine.builtins.materializations.incremental.strategies import DEST, SOURCE
from tui_transform.engine.builtins.materializations.merging.keys import (
    Fragments,
    aliased,
    key_aliases,
    key_expressions,
    listed,
)
from tui_transform.engine.builtins.materializations.merging.null_keys import (
    RowIdentity,
    any_null,
    row_identity,
)
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.warehouses.plugin.guards.attempts import (
    Macro,
    can_ask,
    comparable_columns,
    dialect_of,
    key_type,
    keys_with_nulls,
    where_possible,
)


def check_new_rows(
    scope: NodeScope, macro: Macro, on_schema_change: str, source_relation: Any, target_relation: Any
) -> Any:
    if can_ask(scope, source_relation, target_relation):
        with where_possible(scope, "new values"):
            new = scope.warehouse.columns(source_relation)
            old = scope.warehouse.columns(target_relation)
            refuse_changed_values(scope, on_schema_change, source_relation, target_relation, new, old)
        if scope.window and source_relation.is_table and not scope.config.get("unique_key"):
            with where_possible(scope, "event times"):
                refuse_rows_outside_batch(scope, str(source_relation))
    return macro(on_schema_change, source_relation, target_relation)


def check_exclusions(
    scope: NodeScope, macro: Macro, merge_update_columns: Any, merge_exclude_columns: Any, dest_columns: Any
) -> Any:
    updated = macro(merge_update_columns, merge_exclude_columns, dest_columns)
    strategies.get_merge_update_columns(scope, None, merge_exclude_columns, dest_columns)
    return updated


@dataclass
class _NullKeys:
    """How new rows match stored ones, in a table that has NULL in some parts of its key."""

    scope: NodeScope
    identity: RowIdentity
    nullable: list[str]
    columns: Sequence[Column]

    def match(self, new: Iterable[str], stored: Iterable[str]) -> str:
        """Of the identity's expressions on each side."""
        keys = self.identity.keys
        names = [*keys, *self.identity.columns]
        return " and ".join(
            f"({a}) = ({b})"
            if index < len(keys) and name not in self.nullable
            else dialect_of(self.scope).same_value(a, b, key_type(self.scope, name, self.columns))
            for index, (name, a, b) in enumerate(zip(names, new, stored, strict=True))
        )


def _null_keys(
    scope: NodeScope, target: Any, source: Any, keys: Sequence[str], columns: Any, predicates: Fragments
) -> _NullKeys | None:
    """None if the plugin's own SQL is right as it is. It raises if a match would be a guess."""
    table = scope.warehouse.engine_relation(target)
    if not (keys and can_ask(scope) and table is not None and scope.warehouse.find_relation(table)):
        return None
    staged = scope.warehouse.engine_relation(source)
    stored = strategies.rows_in_reach(target, predicates)
    columns = [column for column in columns if hasattr(column, "dtype")]
    with where_possible(scope, "NULL keys"):
        if staged is not None and staged.is_table and not keys_with_nulls(scope, str(source), keys):
            return None  # and so the whole table need not be read
        if nullable := keys_with_nulls(scope, stored, keys):
            identity = row_identity(scope, stored, str(source), keys, comparable_columns(scope, columns))
            return _NullKeys(scope, identity, nullable, columns)
    return None


def merge_null_keys(
    scope: NodeScope,
    macro: Macro,
    target: Any,
    source: Any,
    unique_key: Fragments,
    dest_columns: Any,
    incremental_predicates: Fragments = None,
    **more: Any,
) -> Any:
    """The plugin's MERGE with our match in place of its own, if that is written with dbt's aliases."""
    sql = macro(target, source, unique_key, dest_columns, incremental_predicates, **more)
    keys = key_expressions(scope.syntax, unique_key)
    equalities = [re.compile(rf"{SOURCE}\.{key}\s*=\s*{DEST}\.{key}(?!\w)") for key in map(re.escape, keys)]
    if not all(equality.search(sql) for equality in equalities):
        return sql
    predicates = more.get("predicates", incremental_predicates)
    if not (found := _null_keys(scope, target, source, keys, dest_columns, predicates)):
        return sql
    first, *others = equalities
    for equality in others:
        sql = equality.sub("1 = 1", sql)
    match = found.match(found.identity.expressions(f"{SOURCE}."), found.identity.expressions(f"{DEST}."))
    return first.sub(lambda _: f"({match})", sql)


def delete_null_keys(
    scope: NodeScope,
    macro: Macro,
    target: Any,
    source: Any,
    unique_key: Fragments,
    dest_columns: Any,
    incremental_predicates: Fragments = None,
) -> Any:
    """The plugin's statements, after one that deletes the rows which its own would miss."""
    sql = macro(target, source, unique_key, dest_columns, incremental_predicates)
    keys = key_expressions(scope.syntax, unique_key)
    if SOURCE in " ".join(listed(incremental_predicates)).upper():  # a name that our statement lacks
        return sql
    if not (found := _null_keys(scope, target, source, keys, dest_columns, incremental_predicates)):
        return sql
    values = found.identity.expressions()
    aliases = key_aliases(values, "dbt_new_key")
    new = f"(select {aliased(values, aliases)} from {source} where {any_null(keys)}) as dbt_new_keys"
    is_replaced = f"exists (select 1 from {new} where {found.match(aliases, values)})"
    conditions = strategies.all_of([any_null(keys), is_replaced, *listed(incremental_predicates)])
    table = strategies.as_predicates_name_it(target, incremental_predicates)
    start = opening.end() if (opening := re.match(r"\s*begin\s*;", sql, re.IGNORECASE)) else 0
    return f"{sql[:start]}\ndelete from {table} where {conditions};\n{sql[start:]}"
