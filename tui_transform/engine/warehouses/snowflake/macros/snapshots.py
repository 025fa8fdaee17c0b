"""Snowflake's part in snapshots."""

from collections.abc import Iterable
from typing import Any

from tui_transform.engine.builtins.materializations.incremental.strategies import (
    SOURCE,
    insert_action,
    merge_heading,
)
from tui_transform.engine.builtins.materializations.merging.keys import Table, aliased, key_aliases, qualified
from tui_transform.engine.builtins.materializations.snapshot.statements import is_current, version_identity
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.relation import Relation


@builtin
def snowflake__snapshot_merge_sql(
    scope: NodeScope, target: Table, source: Table, insert_cols: Iterable[str]
) -> str:
    """One MERGE, where an UPDATE and an INSERT would need a transaction and four round trips."""
    valid_to = scope.call("get_snapshot_table_column_names")["dbt_valid_to"]
    columns = list(insert_cols)
    in_target, staged = version_identity(scope)
    # Every staged column is renamed, so a bare one in a key can only be the table's.
    values = key_aliases(columns, "dbt_value")
    identity = key_aliases(staged, "dbt_version")
    is_new = "dbt_change_type = 'insert'"
    fields = aliased(
        [*columns, *staged, valid_to, is_new], [*values, *identity, "dbt_ended_at", "dbt_is_new"]
    )
    # MERGE fails if two rows end one version, as they do when the table holds that version twice.
    place = f"row_number() over (partition by {is_new}, {', '.join(staged)} order by {valid_to})"
    changes = f"(\n    select {fields}\n    from {source}\n    qualify {is_new} or {place} = 1\n)"
    same_version = scope.dialect.same_key(in_target, qualified(SOURCE, identity))
    ends_it = f"{same_version} and {is_current(scope)} and not {SOURCE}.dbt_is_new"
    return (
        f"{merge_heading(target, changes, ends_it)}\n"
        f"when matched then update set {valid_to} = {SOURCE}.dbt_ended_at\n"
        f"when not matched and {SOURCE}.dbt_is_new then {insert_action(columns, qualified(SOURCE, values))}"
    )


@builtin
def snowflake__check_first_snapshot(scope: NodeScope, draft: Relation, strategy: Any) -> None:
    """CREATE TABLE has already refused a column that is named like a meta column."""
