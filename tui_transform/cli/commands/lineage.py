"""`lineage`: the graph of a selection, or the path of one column."""

import gc
import sys
from typing import Any

import click

from tui_transform.cli.column_report import ColumnReport
from tui_transform.cli.loading import loaded_workspace, print_warning, say
from tui_transform.cli.options import engine_flags, project_options, run_request, selection_flags
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.drawing.formats import graph_as
from tui_transform.engine.workspace.workspace import Workspace


@click.command()
@selection_flags
@click.option("--column", metavar="MODEL.COLUMN", help="Show what this column comes from, and what it feeds.")
@click.option(
    "--output",
    "--format",
    "form",
    type=click.Choice(["text", "ascii", "mermaid", "json"]),
    default="text",
    help="text draws with Unicode lines, and ascii without.",
)
@engine_flags
def lineage(column: str | None, form: str, **flags: Any) -> None:
    """Draw the graph of the selected nodes, or trace a column. Nothing is sent to the warehouse."""
    if column is not None and (flags["select"] or flags["exclude"] or flags["selector"]):
        raise click.UsageError(
            "--column follows one column through the whole project, and takes no selection."
        )
    if form == "text" and "utf" not in (sys.stdout.encoding or "").lower():
        form = "ascii"
    with loaded_workspace(project_options(flags)) as workspace:
        text = _nodes(workspace, flags, form) if column is None else _column(workspace, column, form)
    if text:
        say(text)


def _nodes(workspace: Workspace, flags: dict[str, Any], form: str) -> str:
    if not flags["resource_types"]:  # tests would outnumber everything else
        flags["exclude_resource_types"] += ("test", "unit_test")
    loaded = workspace.loaded
    selected = loaded.select(run_request(Command.LIST, flags), print_warning)
    return graph_as(form, loaded.graph, selected)


def _column(workspace: Workspace, name: str, form: str) -> str:
    gc.disable()  # every syntax tree is kept to the end, so collecting would only scan them again
    return ColumnReport(workspace.named_column_lineage(name), workspace.loaded.manifest).as_form(form)
