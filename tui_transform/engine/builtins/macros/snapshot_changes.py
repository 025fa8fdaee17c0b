"""The query for what has changed since the last snapshot.

It gives dbt's staging columns, so a project may replace the steps on either side of it.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tui_transform.engine.builtins.macros.column_pairs import fold_name
from tui_transform.engine.builtins.macros.keys import aliased, bare_name, key_aliases, qualified, same_key
from tui_transform.engine.builtins.macros.snapshot_sql import is_current, open_end, staged_key_names
from tui_transform.engine.builtins.registry import dispatched
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.relation import quote_identifier

# A strategy's `row_changed` refers to the two versions of a row by these names.
OLD, NEW = "snapshotted_data", "source_data"

# The columns that these queries work with. A namesake would be read in their place.
_WORKING_NAME = re.compile(
    r"dbt_(change_type|unique_key(_\d+)?|(was|is)_there|old_(key_\d+|scd_id)|ended_(\d+|at))", re.IGNORECASE
)


def meta_names(scope: NodeScope, strategy: Mapping[str, Any]) -> list[str]:
    """The columns that this snapshot adds to its query's."""
    meta, marks = scope.call("get_snapshot_table_column_names"), strategy.get("hard_deletes") == "new_record"
    return [bare_name(name) for role, name in meta.items() if marks or role != "dbt_is_deleted"]


def refuse_reserved_names(scope: NodeScope, strategy: Mapping[str, Any], names: Iterable[str]) -> None:
    meta = meta_names(scope, strategy)
    if taken := [name for name in names if name.lower() in meta or _WORKING_NAME.fullmatch(name)]:
        raise TransformError(
            f"The query gives columns that the snapshot keeps for itself: {', '.join(taken)}.",
            hint="Rename them in the query. A meta column can be renamed with snapshot_meta_column_names.",
        )


@dispatched
def snapshot_staging_table(
    scope: NodeScope, strategy: Mapping[str, Any], source_sql: str, target_relation: Any
) -> str:
    return _ChangesQuery(scope, strategy, source_sql, target_relation).sql()


class _ChangesQuery:
    """One join of the two tables finds the new, changed and deleted rows, and only those are hashed."""

    def __init__(self, scope: NodeScope, strategy: Mapping[str, Any], source_sql: str, target: Any) -> None:
        self._scope, self._strategy, self._target = scope, strategy, target
        self._source = f"(\n{source_sql}\n) as snapshot_query"
        self._meta = scope.call("get_snapshot_table_column_names")
        self._names = scope.call("get_columns_in_query", source_sql)
        self._columns = [quote_identifier(name) for name in self._names]
        self._keys = staged_key_names(scope.syntax, strategy["unique_key"])
        self._key_fields = scope.call("unique_key_fields", strategy["unique_key"])
        self._old_keys = key_aliases(self._keys, "dbt_old_key")
        legacy = "invalidate" if strategy.get("invalidate_hard_deletes") else "ignore"
        self._hard_deletes = strategy.get("hard_deletes") or legacy
        self._records_deletions = self._hard_deletes == "new_record"

    def sql(self) -> str:
        refuse_reserved_names(self._scope, self._strategy, self._names)
        tables = {"dbt_changed": self._changed_rows()}
        selects = [self._new_versions(), self._ended_versions()]
        if self._hard_deletes != "ignore":
            tables["dbt_deleted"] = self._deleted_rows()
            selects += self._deletions()
        ctes = ",\n".join(f"{name} as (\n{query}\n)" for name, query in tables.items())
        return f"with {ctes}\n" + "\nunion all\n".join(selects)

    def _current_versions(self) -> str:
        columns = f"*, {self._key_fields}, true as dbt_was_there"
        return f"(select {columns} from {self._target} where {is_current(self._scope)}) as {OLD}"

    def _changed_rows(self) -> str:
        meta, updated_at = self._meta, self._strategy["updated_at"]
        times = aliased([updated_at] * 2, [meta["dbt_updated_at"], meta["dbt_valid_from"]])
        new = f"select *, {self._key_fields}, {times}, true as dbt_is_there from {self._source}"
        changed = f"dbt_was_there is null or dbt_is_there is null or ({self._strategy['row_changed']})"
        old_keys = aliased(qualified(OLD, self._keys), self._old_keys)
        revived = f" or {OLD}.{meta['dbt_is_deleted']} = 'True'" if self._records_deletions else ""
        return (
            f"select {NEW}.*, dbt_was_there, {old_keys}, {OLD}.{meta['dbt_scd_id']} as dbt_old_scd_id\n"
            f"from ({new}) as {NEW}\n"
            f"{'left' if self._hard_deletes == 'ignore' else 'full'} join {self._current_versions()}\n"
            f"on {same_key(qualified(OLD, self._keys), qualified(NEW, self._keys))}\n"
            f"where {changed}{revived}"
        )

    def _deleted_rows(self) -> str:
        unmarked = f"\nwhere {OLD}.{self._meta['dbt_is_deleted']} is distinct from 'True'"
        gone = f"select distinct {', '.join(self._old_keys)} from dbt_changed where dbt_is_there is null"
        return (
            f"select {OLD}.* from {self._current_versions()}\n"
            f"join ({gone}) as dbt_gone on {same_key(qualified(OLD, self._keys), self._old_keys)}"
        ) + (unmarked if self._records_deletions else "")

    def _select(self, change: str, values: Sequence[str], meta: Sequence[str], deleted: bool = False) -> str:
        """`meta` is the moment, the end of the version, and its id."""
        moment, valid_to, scd_id = meta
        names = [
            self._meta[name] for name in ("dbt_updated_at", "dbt_valid_from", "dbt_valid_to", "dbt_scd_id")
        ]
        fields = [
            f"'{change}' as dbt_change_type",
            *values,
            *self._keys,
            aliased([moment, moment, valid_to, scd_id], names),
        ]
        if self._records_deletions:
            fields.append(f"'{deleted}' as {self._meta['dbt_is_deleted']}")
        return f"select {', '.join(fields)}"

    def _once_a_key(self, rows: str) -> str:
        """A table that dbt filled may hold several current versions of one key."""
        keys = ", ".join(self._keys)
        first = f"row_number() over (partition by {keys} order by {keys}) = 1"
        return f"(select * from {rows} qualify {first}) as dbt_rows"

    def _new_versions(self) -> str:
        strategy = self._strategy
        meta = (strategy["updated_at"], open_end(self._scope, strategy), strategy["scd_id"])
        rows = self._once_a_key("dbt_changed where dbt_is_there")
        return f"{self._select('insert', self._columns, meta)}\nfrom {rows}"

    def _ended_versions(self) -> str:
        moment = self._strategy["updated_at"]
        select = self._select("update", self._columns, (moment, moment, "dbt_old_scd_id"))
        return f"{select}\nfrom dbt_changed where dbt_was_there and dbt_is_there"

    def _deletions(self) -> list[str]:
        scope, meta = self._scope, self._meta
        now = scope.call("snapshot_get_time")
        ended = self._select("delete", ["null"] * len(self._columns), (now, now, meta["dbt_scd_id"]))
        if not self._records_deletions:
            return [f"{ended}\nfrom dbt_deleted"]
        known = {
            fold_name(scope, column.name) for column in scope.call("get_columns_in_relation", self._target)
        }
        values = [
            quote_identifier(name) if fold_name(scope, name) in known else "null" for name in self._names
        ]
        scd_id = scope.call("snapshot_hash_arguments", [meta["dbt_scd_id"], now])
        record = self._select("insert", values, (now, meta["dbt_valid_to"], scd_id), deleted=True)
        return [f"{ended}\nfrom dbt_deleted", f"{record}\nfrom {self._once_a_key('dbt_deleted')}"]
