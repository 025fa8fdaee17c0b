"""The query for what has changed since the last snapshot.

It gives dbt's staging columns, so a project may replace the steps on either side of it.
"""

import re
from collections.abc import Iterable, Sequence

from tui_transform.engine.builtins.materializations.merging.keys import Table, aliased, key_aliases, qualified
from tui_transform.engine.builtins.materializations.snapshot.comparison import NEW, OLD, Comparison
from tui_transform.engine.builtins.materializations.snapshot.statements import (
    ends_by_key,
    is_current,
    open_end,
    staged_key_names,
)
from tui_transform.engine.builtins.materializations.snapshot.strategies import Strategy
from tui_transform.engine.builtins.materializations.snapshot.times import VersionTimes
from tui_transform.engine.builtins.registry import dispatched
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError

# The columns that these queries work with. A namesake would be read in their place.
_WORKING_NAME = re.compile(
    r"dbt_(change_type|unique_key(_\d+)?|(was|is)_there|old_(key_\d+|scd_id|moment|count)"
    r"|ended_(\d+|at)|version_start|seen_at)",
    re.IGNORECASE,
)


def meta_names(scope: NodeScope, strategy: Strategy) -> list[str]:
    """The columns that this snapshot adds to its query's."""
    meta = scope.call("get_snapshot_table_column_names")
    marks = strategy.get("hard_deletes") == "new_record"
    return [scope.dialect.bare_name(name) for role, name in meta.items() if marks or role != "dbt_is_deleted"]


def refuse_reserved_names(scope: NodeScope, strategy: Strategy, names: Iterable[str]) -> None:
    meta = meta_names(scope, strategy)
    if taken := [name for name in names if name.lower() in meta or _WORKING_NAME.fullmatch(name)]:
        raise TransformError(
            f"The query gives columns that the snapshot keeps for itself: {', '.join(taken)}.",
            hint="Rename them in the query. A meta column can be renamed with snapshot_meta_column_names.",
        )


@dispatched
def snapshot_staging_table(
    scope: NodeScope, strategy: Strategy, source_sql: str, target_relation: Table
) -> str:
    return _ChangesQuery(scope, strategy, source_sql, target_relation).sql()


class _ChangesQuery:
    """One join of the two tables finds the new, changed and deleted rows, and only those are hashed."""

    def __init__(self, scope: NodeScope, strategy: Strategy, source_sql: str, target: Table) -> None:
        self._scope = scope
        self._dialect = scope.dialect
        self._strategy = strategy
        self._target = target
        self._source = f"(\n{source_sql}\n) as snapshot_query"
        self._meta = scope.call("get_snapshot_table_column_names")
        # The built-in materialization has already asked for both lists.
        self._names = strategy.get("query_columns") or scope.call("get_columns_in_query", source_sql)
        stored = strategy.get("stored_columns") or scope.call("get_columns_in_relation", target)
        self._times = VersionTimes(scope, str(target), stored)
        self._comparison = Comparison(scope, strategy, self._names, stored)
        self._seen_at = f"{scope.call('snapshot_get_time')} as dbt_seen_at"
        self._columns = [self._dialect.quote(name) for name in self._names]
        self._keys = staged_key_names(scope.syntax, strategy["unique_key"])
        self._key_fields = scope.call("unique_key_fields", strategy["unique_key"])
        self._old_keys = key_aliases(self._keys, "dbt_old_key")
        legacy = "invalidate" if strategy.get("invalidate_hard_deletes") else "ignore"
        self._hard_deletes = strategy.get("hard_deletes") or legacy
        self._records_deletions = self._hard_deletes == "new_record"

    def sql(self) -> str:
        refuse_reserved_names(self._scope, self._strategy, self._names)
        tables = {
            "dbt_changed": self._changed_rows(),
            "dbt_arrived": self._once_a_key("dbt_changed where dbt_is_there"),
            "dbt_past": self._past_versions(),
            "dbt_started": self._started_rows(),
        }
        selects = [self._new_versions(), self._ended_versions()]
        if self._hard_deletes != "ignore":
            tables["dbt_deleted"] = self._deleted_rows()
            selects += self._deletions()
        ctes = ",\n".join(f"{name} as (\n{query}\n)" for name, query in tables.items())
        return f"with {ctes}\n" + "\nunion all\n".join(selects)

    def _current_versions(self) -> str:
        columns = f"*, {self._key_fields}, true as dbt_was_there"
        if moment := self._comparison.old_moment():
            columns += f", {moment} as dbt_old_moment"
        return f"(select {columns} from {self._target} where {is_current(self._scope)}) as {OLD}"

    def _changed_rows(self) -> str:
        meta = self._meta
        times = aliased([self._strategy["updated_at"]] * 2, [meta["dbt_updated_at"], meta["dbt_valid_from"]])
        new = f"select *, {self._key_fields}, {times}, true as dbt_is_there from {self._source}"
        return (
            f"select {NEW}.*, {self._seen_at}, dbt_was_there,\n"
            f"{aliased(qualified(OLD, self._keys), self._old_keys)}\n"
            f"from ({new}) as {NEW}\n"
            f"{'left' if self._hard_deletes == 'ignore' else 'full'} join {self._current_versions()}\n"
            f"on {self._dialect.same_key(qualified(OLD, self._keys), qualified(NEW, self._keys))}\n"
            f"where dbt_was_there is null or dbt_is_there is null or {self._comparison.changed(self._times)}"
        )

    def _once_a_key(self, rows: str) -> str:
        """A table that dbt filled may hold several current versions of one key."""
        latest = f"{self._meta['dbt_valid_from']} desc"
        return self._dialect.first_rows("*", rows, ", ".join(self._keys), latest)

    def _past_versions(self) -> str:
        """Every stored version of the keys that get a new one."""
        versions = (
            f"select {self._key_fields}, {self._meta['dbt_scd_id']} as dbt_old_scd_id,\n"
            f"{is_current(self._scope)} as dbt_was_there, {self._times.reached()} as dbt_old_moment\n"
            f"from {self._target}"
        )
        keys = qualified(OLD, self._keys)
        ids = "" if ends_by_key(self._scope) else "dbt_old_scd_id, "
        return (
            f"select {aliased(keys, self._old_keys)}, {ids}{OLD}.dbt_was_there, dbt_old_moment\n"
            f"from ({versions}) as {OLD}\n"
            f"join dbt_arrived on {self._dialect.same_key(keys, qualified('dbt_arrived', self._keys))}"
        )

    def _started_rows(self) -> str:
        keys = ", ".join(self._old_keys)
        reach = f"select {keys}, max(dbt_old_moment) as dbt_old_moment, count(*) as dbt_old_count"
        moment = self._times.as_stored(self._meta["dbt_updated_at"])
        later = self._times.start(moment, "dbt_seen_at", "dbt_old_moment")
        return (
            f"select dbt_arrived.*,\n"
            f"case when dbt_old_count is null then {moment} else {later} end as dbt_version_start\n"
            f"from dbt_arrived left join ({reach} from dbt_past group by {keys}) as dbt_reach\n"
            f"on {self._dialect.same_key(self._keys, qualified('dbt_reach', self._old_keys))}"
        )

    def _deleted_rows(self) -> str:
        unmarked = f"\nwhere {OLD}.{self._meta['dbt_is_deleted']} is distinct from 'True'"
        gone = f"select distinct {', '.join(self._old_keys)} from dbt_changed where dbt_is_there is null"
        same = self._dialect.same_key(qualified(OLD, self._keys), self._old_keys)
        return (
            f"select {OLD}.*, {self._seen_at} from {self._current_versions()}\n"
            f"join ({gone}) as dbt_gone on {same}"
        ) + (unmarked if self._records_deletions else "")

    def _select(self, change: str, values: Sequence[str], meta: Sequence[str], deleted: bool = False) -> str:
        """`meta` is the time of the change, the start and the end of the version, and its id."""
        roles = ("dbt_updated_at", "dbt_valid_from", "dbt_valid_to", "dbt_scd_id")
        fields = [
            f"'{change}' as dbt_change_type",
            *values,
            *self._keys,
            aliased(meta, [self._meta[role] for role in roles]),
        ]
        if self._records_deletions:
            fields.append(f"'{deleted}' as {self._meta['dbt_is_deleted']}")
        return f"select {', '.join(fields)}"

    def _moment(self) -> str:
        return self._times.as_stored(f"dbt_started.{self._meta['dbt_updated_at']}")

    def _new_versions(self) -> str:
        valid_to = open_end(self._scope, {"updated_at": "dbt_version_start"})
        meta = (self._moment(), "dbt_version_start", valid_to, self._new_id())
        return f"{self._select('insert', self._columns, meta)}\nfrom dbt_started"

    def _new_id(self) -> str:
        """A row that comes back with its old `updated_at` must not get its old version's id."""
        scd_id = str(self._strategy["scd_id"])
        if not self._comparison.has_text_ids:
            return scd_id
        is_moved = f"dbt_version_start is distinct from {self._moment()}"
        moved_id = self._scope.call("snapshot_hash_arguments", [scd_id, "dbt_version_start"])
        return self._comparison.tagged(f"case when {is_moved} then {moved_id} else {scd_id} end")

    def _ended_versions(self) -> str:
        times = (self._moment(), "dbt_version_start", "dbt_version_start")
        if ends_by_key(self._scope):
            ended = self._select("update", ["null"] * len(self._columns), (*times, "null"))
            return f"{ended}\nfrom dbt_started where dbt_was_there"
        same = self._dialect.same_key(self._keys, qualified("dbt_past", self._old_keys))
        return (
            f"{self._select('update', self._columns, (*times, 'dbt_old_scd_id'))}\n"
            f"from dbt_started join dbt_past on {same} where dbt_past.dbt_was_there"
        )

    def _deletions(self) -> list[str]:
        meta = self._meta
        now = self._times.not_before("dbt_seen_at", f"dbt_deleted.{meta['dbt_valid_from']}")
        scd_id = f"dbt_deleted.{meta['dbt_scd_id']}"
        ended = self._select("delete", ["null"] * len(self._columns), (now, now, now, scd_id))
        if not self._records_deletions:
            return [f"{ended}\nfrom dbt_deleted"]
        values = [
            self._dialect.quote(name) if name in self._comparison.shared else "null" for name in self._names
        ]
        new_id = self._scope.call("snapshot_hash_arguments", [scd_id, "dbt_seen_at"])
        record = self._select("insert", values, (now, now, meta["dbt_valid_to"], new_id), deleted=True)
        latest = self._once_a_key("dbt_deleted")
        return [f"{ended}\nfrom dbt_deleted", f"{record}\nfrom ({latest}) as dbt_deleted"]
