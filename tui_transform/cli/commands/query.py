"""`query`: the rows of metrics."""

import json
import re
from typing import Any

import click

from tui_transform.cli.console.tables import aligned, table
from tui_transform.cli.execution import interruptible
from tui_transform.cli.loading import loaded_workspace, output_flag, print_messages, say
from tui_transform.cli.options import defer_flags, deferral, project_flags, project_options
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.reports import queries
from tui_transform.engine.core.reports.queries import Cell, Column, Rows
from tui_transform.engine.core.text.phrases import first_line

_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")


def _names(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name.strip() for text in given for name in text.split(",") if name.strip())


_NAMES: dict[str, Any] = {"multiple": True, "metavar": "NAMES", "callback": _names}


@click.command()
@click.option("--metrics", help="The metrics, such as revenue,order_count.", **_NAMES)
@click.option("--group-by", help="Dimensions and entities, such as metric_time__month.", **_NAMES)
@click.option(
    "--where",
    multiple=True,
    metavar="CONDITION",
    help="Such as \"{{ Dimension('sale__status') }} = 'paid'\".",
)
@click.option("--order", "--order-by", help="What to sort by. -revenue is descending.", **_NAMES)
@click.option("--limit", type=click.IntRange(min=0), help="The most rows to give.")
@click.option("--saved-query", metavar="NAME", help="A saved query, instead of --metrics and --group-by.")
@click.option("--explain", is_flag=True, help="Print the SQL, and send nothing.")
@click.option("--list-group-by", is_flag=True, help="List what --metrics can be grouped by.")
@output_flag("json: a line a row.")
@defer_flags
@project_flags
def query(
    metrics: tuple[str, ...],
    group_by: tuple[str, ...],
    where: tuple[str, ...],
    order: tuple[str, ...],
    limit: int | None,
    saved_query: str | None,
    explain: bool,
    list_group_by: bool,
    form: str,
    **flags: Any,
) -> None:
    """Print the rows of metrics. Nothing is written to the warehouse."""
    if bool(metrics) == bool(saved_query) or (saved_query and (group_by or list_group_by)):
        raise click.UsageError("Give either --metrics, with any --group-by, or --saved-query.")
    asked: queries.Query = queries.QueryMetrics(
        metrics=metrics,
        group_by=group_by,
        filters=where,
        order=order,
        first=limit,
        saved_query=saved_query,
        explain=explain,
        limit=queries.MAX_ROWS,
        whole=True,
        defer=deferral(flags),
    )
    if list_group_by:
        asked = queries.ListGroupBys(metrics)
    with loaded_workspace(project_options(flags)) as workspace, interruptible() as cancellation:
        try:
            answer = workspace.query(asked, cancellation, print_messages)
        except TransformError as error:
            say(str(workspace.explain(error)), err=True)
            raise click.exceptions.Exit(2) from None
    match answer:
        case queries.CompiledSql():
            say(answer.sql)
        case queries.GroupBys():
            click.echo(aligned([(by.name, by.kind, first_line(by.description)) for by in answer.items]))
        case queries.Rows():
            _print_rows(answer, form)


def _print_rows(answer: Rows, form: str) -> None:
    names = [column.name for column in answer.columns]
    if form == "json":
        for row in answer.rows:
            values = map(_as_json, answer.columns, row)
            fields = (f"{json.dumps(name)}: {value}" for name, value in zip(names, values, strict=True))
            click.echo(f"{{{', '.join(fields)}}}")
    else:
        click.echo(table(names, answer.rows))
    if answer.truncated:
        click.echo(f"These are the first {len(answer.rows):,} rows, which is the limit.", err=True)


def _as_json(column: Column, cell: Cell) -> str:
    """A number keeps all its digits, which it would not as a float."""
    return cell if column.numeric and cell and _NUMBER.fullmatch(cell) else json.dumps(cell)
