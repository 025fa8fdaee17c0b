"""The first rows of a node or of one of its CTEs."""

from tui_transform.engine.core.errors import did_you_mean, refusal
from tui_transform.engine.core.nodes import Snapshot
from tui_transform.engine.core.reports.queries import PreviewCte, RowQuery, Rows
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
