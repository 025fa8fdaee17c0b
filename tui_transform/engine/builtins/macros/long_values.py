"""Fetching rows to be looked at, of whose long values only the start leaves the warehouse."""

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.adapters.session import QueryResult
from tui_transform.engine.builtins.registry import dispatched
from tui_transform.engine.builtins.scope import NodeScope


@dispatched
def start_of_value(scope: NodeScope, column: Column, length: int) -> str | None:
    """SQL for the first characters of the column's text. None for a type whose values are all short."""
    return f"left({column.quoted}, {length})" if column.is_string() else None


def fetch_starts(scope: NodeScope, query: str, length: int) -> QueryResult:
    """Values of more than `length` characters come as text that is still longer than that, but not by much.

    They come whole only where the select that cuts them could disturb the order of the rows.
    """
    warehouse = scope.warehouse
    can_nest = scope.dialect.subqueries_keep_order or not scope.syntax.has_clause(query, "order")
    columns = warehouse.query_columns(query) if can_nest else []
    starts = {
        position: start
        for position, column in enumerate(columns)
        if (start := scope.call("start_of_value", column, length + 1))
    }
    if not starts or len({column.name.lower() for column in columns}) < len(columns):
        return warehouse.execute(query, fetch=True)
    result = warehouse.execute(_cutting(query, columns, starts, length), fetch=True)
    width = len(columns)
    rows = []
    for row in result.rows:
        cut = {at: text for at, text in zip(starts, row[width:], strict=True) if text is not None}
        rows.append(tuple(cut.get(at, value) for at, value in enumerate(row[:width])))
    return QueryResult(result.columns[:width], result.types[:width], rows, result.response)


def _cutting(query: str, columns: list[Column], starts: dict[int, str], length: int) -> str:
    """Each column, with NULL for its long values, and then the starts of those."""
    kept = [
        f"case when length(value_start_{at}) <= {length} then {column.quoted} end as {column.quoted}"
        if at in starts
        else column.quoted
        for at, column in enumerate(columns)
    ]
    kept += [f"case when length(value_start_{at}) > {length} then value_start_{at} end" for at in starts]
    measured = ", ".join(f"{start} as value_start_{at}" for at, start in starts.items())
    return f"select {', '.join(kept)} from (select *, {measured} from (\n{query}\n) as whole) as measured"
