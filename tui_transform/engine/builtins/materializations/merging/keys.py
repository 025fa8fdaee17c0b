"""`unique_key`, for incrementals and snapshots."""

from collections.abc import Iterable, Sequence

from tui_transform.engine.builtins.registry import dispatched
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import refusal
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.core.text.terminal import aligned_lines
from tui_transform.engine.sql.syntax import Syntax

Table = Relation | str  # a project's macro may pass a name or a subquery
Fragments = str | Sequence[str] | None  # a config that takes one piece of SQL or several

_ROWS_SHOWN = 10
_CELL_WIDTH = 40


def listed(value: Fragments) -> list[str]:
    return [value] if value and isinstance(value, str) else [str(item) for item in value or ()]


def key_expressions(syntax: Syntax, unique_key: Fragments) -> list[str]:
    """`'a, b'` is the same key as `['a', 'b']`."""
    return [part for text in listed(unique_key) for part in syntax.split_at_commas(text)]


def key_aliases(keys: Sequence[str], prefix: str) -> list[str]:
    return [f"{prefix}_{number}" for number in range(1, len(keys) + 1)]


def aliased(expressions: Iterable[str], aliases: Iterable[str]) -> str:
    return ", ".join(
        f"{expression} as {alias}" for expression, alias in zip(expressions, aliases, strict=True)
    )


def qualified(table: str, columns: Iterable[str]) -> list[str]:
    return [f"{table}.{column}" for column in columns]


@dispatched
def has_repeated_keys(scope: NodeScope, relation: Table, keys: Sequence[str]) -> bool:
    query = f"select 1 from {relation} group by {', '.join(keys)} having count(*) > 1 limit 1"
    return bool(scope.query(query))


def refuse_conflicting_rows(
    scope: NodeScope, rows: str, keys: Sequence[str], identity: Sequence[str]
) -> None:
    """Raise an error that shows the rows which share their `identity` and differ, if there are any."""
    key = ", ".join(keys)
    conflicts = scope.warehouse.execute(
        f"select * from (select *, count(*) over (partition by {', '.join(identity)}) as __dbt_count\n"
        f"from (select distinct * from {rows} as dbt_rows) as dbt_rows) as dbt_rows where __dbt_count > 1\n"
        f"order by {key} limit {_ROWS_SHOWN + 1}",
        fetch=True,
    )
    if conflicts.rows:
        shown = (conflicts.columns, *conflicts.rows[:_ROWS_SHOWN])
        cells = [list(map(shown_value, row[:-1])) for row in shown]
        table = "\n".join(aligned_lines(cells, " | "))
        more = "\n... and more" if len(conflicts.rows) > _ROWS_SHOWN else ""
        raise refusal(
            f"The query gives duplicate values of the unique key ({key}) in rows that differ:\n{table}{more}",
            hint="Nothing was written. Give each key one row, or add a column to `unique_key`.",
        )


def shown_value(value: object) -> str:
    return "NULL" if value is None else " ".join(str(value).split())[:_CELL_WIDTH]
