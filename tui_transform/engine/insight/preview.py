"""The first rows of a node or of one of its CTEs."""

from tui_transform.engine.core.errors import did_you_mean
from tui_transform.engine.core.nodes import Snapshot
from tui_transform.engine.insight.cells import cell, typed_column
from tui_transform.engine.insight.ctes import top_level_ctes
from tui_transform.engine.insight.queries import MAX_ROWS, PreviewCte, RowQuery, Rows
from tui_transform.engine.insight.subject import Subject


def preview_node(subject: Subject, query: RowQuery) -> Rows:
    runs_code = subject.is_sql and not _is_built_snapshot(subject)
    return first_rows(subject, subject.query() if runs_code else subject.stored_rows(), query)


def _is_built_snapshot(subject: Subject) -> bool:
    """A snapshot's history is worth more than its query, but only once it has some."""
    return isinstance(subject.node, Snapshot) and bool(subject.adapter.find_relation(subject.scope.this))


def preview_cte(subject: Subject, query: PreviewCte) -> Rows:
    """What follows the CTE is not sent, so it may be unfinished."""
    sql = subject.query()
    ctes = {cte.name.lower(): cte for cte in top_level_ctes(sql, subject.scope.syntax)}
    if not (cte := ctes.get(query.cte.lower())):
        message = f"The compiled SQL of {subject.node.label} has no CTE named '{query.cte}'."
        raise subject.refusal(message, did_you_mean(query.cte, ctes))
    subject.cut_at(cte.end)
    closing = ")" * cte.depth
    return first_rows(subject, f"{sql[: cte.end]}\nselect * from {cte.spelling}{closing}", query)


def first_rows(subject: Subject, sql: str, query: RowQuery, order: str | None = None) -> Rows:
    """`sql` is nested, which keeps its own limit and any comment at its end out of the way."""
    limit, sort = min(max(query.limit, 0), MAX_ROWS), query.sort
    if sort:
        order = f"{sort.column + 1} {'desc' if sort.descending else 'asc'} nulls last"
    ordering = f"order by {order}\n" if order else ""
    sent = f"select * from (\n{sql}\n) as previewed\n{ordering}limit {limit + 1}"
    result = subject.adapter.execute(sent, fetch=True)
    return Rows(
        columns=list(map(typed_column, result.columns, result.types)),
        rows=[list(map(cell, row)) for row in result.rows[:limit]],
        total=len(result.rows) if len(result.rows) <= limit else None,
        sql=sent,
    )
