"""The first rows of a node, of one of its CTEs, or of a query that a user has typed."""

from tui_transform.engine.adapters.activity import refusing_writes
from tui_transform.engine.adapters.sandbox import require_reading
from tui_transform.engine.core.errors import did_you_mean, refusal
from tui_transform.engine.core.nodes import Snapshot
from tui_transform.engine.core.reports.queries import MAX_ROWS, AdHoc, PreviewCte, RowQuery, Rows
from tui_transform.engine.explore.cells import as_rows
from tui_transform.engine.explore.queried_node import QueriedNode
from tui_transform.engine.explore.rows import first_rows
from tui_transform.engine.sql.ctes import top_level_ctes


def preview_node(queried: QueriedNode, query: RowQuery) -> Rows:
    runs_code = queried.is_sql and not _is_built_snapshot(queried)
    return first_rows(queried, queried.query() if runs_code else queried.stored_rows(), query)


def _is_built_snapshot(queried: QueriedNode) -> bool:
    """A snapshot's history is worth more than its query, but only once it has some."""
    return isinstance(queried.node, Snapshot) and bool(queried.adapter.find_relation(queried.relation))


def preview_cte(queried: QueriedNode, query: PreviewCte) -> Rows:
    """What follows the CTE is not sent, so it may be unfinished."""
    sql = queried.query()
    ctes = {cte.name.lower(): cte for cte in top_level_ctes(sql, queried.scope.syntax)}
    if not (cte := ctes.get(query.cte.lower())):
        message = f"The compiled SQL of {queried.node.label} has no CTE named '{query.cte}'."
        raise refusal(message, did_you_mean(query.cte, ctes))
    queried.cut_at(cte.end)
    closing = ")" * cte.depth
    return first_rows(queried, f"{sql[: cte.end]}\nselect * from {cte.spelling}{closing}", query)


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
