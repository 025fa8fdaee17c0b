"""Which stored row a new one replaces when its `unique_key` holds a NULL.

A key that is partly NULL matches like any other. One that is wholly NULL may stand for one group or
for many unrelated rows, and either guess can be wrong, so only an identical row matches it. Where
that leaves a doubt, the project's flag decides, and without the flag the write is refused.
"""

from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from tui_transform.engine.builtins.materializations.merging.keys import aliased, key_aliases, shown_value
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import refusal
from tui_transform.engine.core.text.phrases import count
from tui_transform.engine.sql.dialect import Dialect

FLAG = "enable_truthy_nulls_equals_macro"


class RowIdentity(Struct, frozen=True):
    """What two rows must share to be the same row: the key, and where that is missing, `columns`."""

    keys: Sequence[str]
    columns: Sequence[str] = ()
    needs_whole_key: bool = False  # if so, a single NULL makes the key a missing one
    functions: Mapping[str, str] = {}  # for the columns whose type has no equality
    meets_nulls: bool = True  # false if no new row has one in its key

    def match(self, dialect: Dialect, left: Iterable[str], right: Iterable[str]) -> str:
        if self.meets_nulls:
            return dialect.same_key(left, right)
        return " and ".join(f"({a}) = ({b})" for a, b in zip(left, right, strict=True))

    def values(self, prefix: str = "") -> list[str]:
        return [
            f"{self.functions[name]}({prefix}{name})" if name in self.functions else f"{prefix}{name}"
            for name in self.columns
        ]

    def lacks_key(self, prefix: str = "") -> str:
        keys = [f"{prefix}{key}" for key in self.keys]
        return any_null(keys) if self.needs_whole_key else all_null(keys)

    def expressions(self, prefix: str = "") -> list[str]:
        """Each reads one table alone, so that a join on them can be hashed."""
        stand_ins = [f"case when {self.lacks_key(prefix)} then {value} end" for value in self.values(prefix)]
        return [*(f"{prefix}{key}" for key in self.keys), *stand_ins]


def nulls_match(scope: NodeScope) -> bool | None:
    """None if the project does not say."""
    flag = scope.runtime.project.flags.get(FLAG)
    return None if flag is None else bool(flag)


def has_null_keys(scope: NodeScope, rows: str, keys: Sequence[str]) -> bool:
    return bool(scope.query(f"select 1 from {rows} where {any_null(keys)} limit 1"))


def row_identity(
    scope: NodeScope, stored: str, new: str, keys: Sequence[str], columns: Sequence[str]
) -> RowIdentity:
    """How to match the `new` rows with the `stored` ones. It raises if that would be a guess."""
    flag = nulls_match(scope)
    if flag or not has_doubtful_keys(scope, stored, keys):
        return RowIdentity(keys)
    identity = RowIdentity(keys, columns, functions=_comparing_functions(scope, stored, columns))
    groups = _null_key_groups(stored, new, keys, identity.values())
    if flag is None:
        _refuse_guesses(scope, groups, keys)
        return identity
    shared = f"select 1 from {groups} where not dbt_all_null and dbt_stored > 1 and dbt_new > 0 limit 1"
    needs_whole_key = len(keys) > 1 and bool(scope.query(shared))
    return replace(identity, needs_whole_key=needs_whole_key)


def _comparing_functions(scope: NodeScope, rows: str, columns: Sequence[str]) -> dict[str, str]:
    if not (columns and (by_type := scope.dialect.compared_through)):
        return {}
    described = scope.call("get_column_schema_from_query", f"select {', '.join(columns)} from {rows}")
    types = zip(columns, (column.dtype.lower() for column in described), strict=False)
    return {name: by_type[data_type] for name, data_type in types if data_type in by_type}


def any_null(keys: Iterable[str]) -> str:
    return " or ".join(f"({key}) is null" for key in keys)


def all_null(keys: Iterable[str]) -> str:
    return " and ".join(f"({key}) is null" for key in keys)


def has_doubtful_keys(scope: NodeScope, stored: str, keys: Sequence[str]) -> bool:
    """It leaves the new rows unread, and a warehouse skips the blocks whose keys hold no NULL."""
    names = key_aliases(keys, "dbt_key")
    query = (
        f"select 1 from (select {aliased(keys, names)} from {stored} where {any_null(keys)}) as dbt_keys\n"
        f"group by {', '.join(names)} having count(*) > 1 or ({all_null(names)}) limit 1"
    )
    return bool(scope.query(query))


def _null_key_groups(stored: str, new: str, keys: Sequence[str], columns: Sequence[str]) -> str:
    """For each key with a NULL, how many different rows are stored, are new, and are both."""
    names = key_aliases(keys, "dbt_key")
    values = key_aliases(columns, "dbt_value")
    fields = aliased([*keys, *columns], [*names, *values])
    key = ", ".join(names)
    return (
        f"(\nselect {key}, {all_null(names)} as dbt_all_null, sum(dbt_is_stored) as dbt_stored,\n"
        "    sum(dbt_is_new) as dbt_new, sum(dbt_is_stored * dbt_is_new) as dbt_both\n"
        f"from (\n    select {key}, max(dbt_side) as dbt_is_new, 1 - min(dbt_side) as dbt_is_stored\n"
        f"    from (\n        select {fields}, 0 as dbt_side from {stored} where {any_null(keys)}\n"
        f"        union all select {fields}, 1 from {new} where {any_null(keys)}\n"
        f"    ) as dbt_sides group by {', '.join([*names, *values])}\n"
        f") as dbt_rows group by {key}\n) as dbt_groups"
    )


def _refuse_guesses(scope: NodeScope, groups: str, keys: Sequence[str]) -> None:
    meets_another = "dbt_all_null and dbt_stored > 0 and dbt_new > dbt_both"
    replaces_several = "not dbt_all_null and dbt_new > 0 and dbt_stored > 1 and dbt_stored > dbt_both"
    query = (
        f"select dbt_stored, {', '.join(key_aliases(keys, 'dbt_key'))} from {groups}\n"
        f"where ({meets_another}) or ({replaces_several}) limit 1"
    )
    for stored, *values in scope.query(query):
        raise refusal(
            f"A new row has ({', '.join(map(shown_value, values))}) as its unique key ({', '.join(keys)}), "
            f"and so has the table, in {count(int(stored), 'different row')}. "
            "A NULL does not say whether they are the same thing.",
            hint="No row was written. Give such rows a key, or set this under `flags:` in dbt_project.yml:\n"
            f"{FLAG}: true   # the new row replaces them\n"
            f"{FLAG}: false  # the new row is added",
        )
