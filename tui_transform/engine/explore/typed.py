"""A query that a user has typed."""

from tui_transform.engine.adapters.activity import refusing_writes
from tui_transform.engine.adapters.sandbox import require_reading
from tui_transform.engine.core.errors import refusal
from tui_transform.engine.core.reports.queries import MAX_ROWS, AdHoc, Rows
from tui_transform.engine.explore.cells import as_rows
from tui_transform.engine.explore.queried_node import QueriedNode
from tui_transform.engine.explore.rows import first_rows


def ad_hoc_rows(queried: QueriedNode, query: AdHoc) -> Rows:
    syntax = queried.scope.syntax
    with refusing_writes():
        sql = syntax.without_final_semicolon(queried.compile().sql)
        require_reading(sql, syntax)
        if (statements := len(list(syntax.statements(sql)))) != 1:
            raise refusal("Give one statement at a time." if statements else "There is no query to run.")
        if syntax.is_query(sql) or query.where or query.matches or query.summary or query.sort:
            return first_rows(queried, sql, query)
        # Such as EXPLAIN or SHOW, which cannot take a limit.
        described = queried.adapter.execute(sql, fetch=True, limit=MAX_ROWS + 1)
        return as_rows(queried.scope.dialect, described, MAX_ROWS, query.whole, sql)
