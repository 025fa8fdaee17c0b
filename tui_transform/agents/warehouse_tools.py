"""The tools that go through the worker. An agent reads each docstring as the tool's description."""

from typing import Annotated, Literal

from pydantic import Field

from tui_transform.agents.code_tools import Limit, Selector
from tui_transform.agents.replies import Reply, present
from tui_transform.agents.served_project import ServedProject
from tui_transform.engine.core.errors import refusal
from tui_transform.engine.core.nodes import Metric, SavedQuery
from tui_transform.engine.core.reports import queries
from tui_transform.engine.core.reports.review_report import headline, report


class WarehouseTools:
    def __init__(self, project: ServedProject) -> None:
        self._project = project

    def query(
        self,
        sql: Annotated[str, Field(description="One statement. Jinja such as {{ ref('orders') }} works.")],
        limit: Limit = 50,
    ) -> Reply:
        """Run SQL that only reads, and return its first rows, with each value as text. `ref` reads what is
        built, not a model's latest code. It cannot read the environment or files outside the project."""
        return _rows(*self._project.ask(queries.AdHoc(sql, limit=limit), queries.Rows))

    def review(
        self,
        select: Annotated[Selector, Field(description="Compare the rows of these models only.")] = "",
        data: Annotated[bool, Field(description="Compare rows, which queries the warehouse.")] = True,
        max_diffs: Annotated[int, Field(ge=0, le=100)] = 10,
        samples: Annotated[int, Field(ge=0, le=20, description="Rows to show of each difference.")] = 0,
    ) -> Reply:
        """What this git branch would do, against the main branch: changed nodes and columns, broken
        contracts, errors, affected exposures, and how each model's rows would differ. Nothing is built."""
        if select:
            with self._project.now():
                self._project.selected(select)
        question = queries.ReviewBranch(
            select=tuple(select.split()),
            state=self._project.state,
            data=data,
            max_diffs=max_diffs,
            samples=samples,
        )
        review, messages = self._project.ask(question, queries.Review)
        return present(
            summary=headline(review), report=[line.text for line in report(review)], messages=messages
        )

    def metrics(
        self,
        metrics: tuple[str, ...] = (),
        group_by: Annotated[tuple[str, ...], Field(description="Such as metric_time__month.")] = (),
        where: Annotated[
            tuple[str, ...], Field(description="Such as {{ Dimension('order__status') }} = 'paid'.")
        ] = (),
        order: Annotated[tuple[str, ...], Field(description="`-name` is descending.")] = (),
        saved_query: str = "",
        limit: Limit = 50,
        show: Annotated[Literal["rows", "sql", "group_bys"], Field(description="What to return.")] = "rows",
    ) -> Reply:
        """Query the project's metrics. With no arguments, list them and the saved queries."""
        if not (metrics or saved_query):
            with self._project.now() as workspace:
                nodes = workspace.loaded.manifest.nodes.values()
            kinds = {"metrics": Metric, "saved_queries": SavedQuery}
            return {
                key: [
                    present(name=node.name, description=node.description)
                    for node in nodes
                    if isinstance(node, kind)
                ]
                for key, kind in kinds.items()
            }
        if show == "group_bys":
            if not metrics:
                raise refusal("A saved query has its own groups.", "`describe` gives them, and its metrics.")
            found, _ = self._project.ask(queries.ListGroupBys(metrics), queries.GroupBys)
            return {
                "group_bys": [
                    present(name=one.name, kind=one.kind, description=one.description) for one in found.items
                ]
            }
        question = queries.QueryMetrics(
            metrics=metrics,
            group_by=group_by,
            saved_query=saved_query or None,
            filters=where,
            order=order,
            limit=limit,
            explain=show == "sql",
        )
        if question.explain:
            return {"sql": self._project.ask(question, queries.CompiledSql)[0].sql}
        return _rows(*self._project.ask(question, queries.Rows))


def _rows(found: queries.Rows, messages: list[str]) -> Reply:
    columns = [{"name": column.name, "type": column.type} for column in found.columns]
    return {"columns": columns, "rows": found.rows, "more_rows": found.truncated} | present(messages=messages)
