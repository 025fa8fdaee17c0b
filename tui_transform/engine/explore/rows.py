"""From a query to the rows that were asked for: filtered, summarized, sorted and capped in the warehouse."""

from tui_transform.engine.builtins.macros.limits import get_limit_sql
from tui_transform.engine.builtins.macros.long_values import fetch_starts
from tui_transform.engine.core.reports.queries import MAX_ROWS, Profile, RowQuery, Rows, Values
from tui_transform.engine.explore.cells import MAX_CELL, as_rows
from tui_transform.engine.explore.filters import filtered
from tui_transform.engine.explore.queried_node import QueriedNode
from tui_transform.engine.explore.summaries import ValueCounts, profile


def first_rows(queried: QueriedNode, sql: str, query: RowQuery, order: str | None = None) -> Rows:
    """`order` holds unless the query has a sort of its own."""
    sql = filtered(queried, sql, query)
    match query.summary:
        case Profile():
            return profile(queried.adapter, sql, query.sort)
        case Values(column=name):
            counts = ValueCounts(queried.adapter, sql, name)
            return counts.presented(_fetch(queried, counts.sql, counts.ordered(query.sort), query))
    if sort := query.sort:
        order = f"{sort.column + 1} {'desc' if sort.descending else 'asc'} nulls last"
    return _fetch(
        queried, sql, f"select * from (\n{sql}\n) as previewed\norder by {order}" if order else sql, query
    )


def _fetch(queried: QueriedNode, unordered: str, ordered: str, query: RowQuery) -> Rows:
    scope = queried.scope
    limit = min(max(query.limit, 0), MAX_ROWS)
    rows = Rows([], [])
    if limit or not query.count:
        sent = get_limit_sql(scope, ordered, limit + 1)
        result = (
            queried.adapter.execute(sent, fetch=True) if query.whole else fetch_starts(scope, sent, MAX_CELL)
        )
        rows = as_rows(scope.dialect, result, limit, query.whole, sent)
    if query.count and rows.total is None:
        rows.total = int(scope.query(f"select count(*) from (\n{unordered}\n) as counted")[0][0])
    return rows
