"""`review`: what this branch would do."""

from typing import Any

import click
import msgspec

from tui_transform.cli.console.reports import print_report
from tui_transform.cli.execution import interruptible
from tui_transform.cli.loading import loaded_workspace, print_messages, say
from tui_transform.cli.options import defer_flags, deferral, project_flags, project_options, selector_flags
from tui_transform.engine.core.reports.queries import Review, ReviewBranch
from tui_transform.engine.core.reports.review_report import as_markdown, report


@click.command()
@selector_flags
@click.option(
    "--data/--no-data", default=True, help="Compare rows. Without, nothing is sent to the warehouse."
)
@click.option(
    "--max-diffs", type=click.IntRange(min=0), default=20, help="The most models whose rows are compared."
)
@click.option("--against", metavar="TARGET", help="Compare rows with what this target has built.")
@click.option(
    "--samples",
    type=click.IntRange(0, 1000),
    help="Rows to show of each kind of change: 5, or in Markdown 0.",
)
@click.option("--output", "form", type=click.Choice(["text", "markdown", "json"]), default="text")
@click.option("--exit-code", is_flag=True, help="Exit with 1 if anything differs.")
@defer_flags
@project_flags
def review(
    data: bool,
    max_diffs: int,
    against: str | None,
    samples: int | None,
    form: str,
    exit_code: bool,
    **flags: Any,
) -> None:
    """Say what this branch would do, against the main one. Nothing is written to the warehouse.

    The selection is of the models whose rows are compared.
    """
    if samples is None:
        samples = 0 if form == "markdown" else 5
    query = ReviewBranch(
        **{name: flags[name] for name in ("select", "exclude", "selector", "state")},
        data=data,
        max_diffs=max_diffs,
        against=against,
        samples=samples,
        defer=deferral(flags),
    )
    with loaded_workspace(project_options(flags), despite_errors=True) as workspace, interruptible() as stop:
        found = workspace.query(query, stop, print_messages)
    assert isinstance(found, Review)
    failures = [node.failure for node in found.nodes if node.failure]
    if form == "json":
        click.echo(msgspec.json.encode(found))
    elif form == "markdown":
        click.echo(as_markdown(found, with_values=samples > 0))
        for failure in failures:
            say(str(failure), err=True)
    else:
        print_report(report(found))
    raise click.exceptions.Exit(2 if failures or found.errors else int(exit_code and bool(found.nodes)))
