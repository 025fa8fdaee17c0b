"""`rename model` and `rename column`."""

from collections.abc import Callable
from typing import Any, get_args

import click

from tui_transform.cli.loading import loaded_workspace, say
from tui_transform.cli.options import project_flags, project_options
from tui_transform.engine.core.reports.renames import RenamePlan, StoredRows
from tui_transform.engine.core.text.phrases import count
from tui_transform.engine.core.text.terminal import printable
from tui_transform.engine.workspace.workspace import Workspace

_COLORS = {"+": "green", "-": "red", "@": "cyan"}
_yes = click.option("--yes", "-y", is_flag=True, help="Apply the edits without asking.")
_stored_rows = click.option(
    "--stored-rows",
    type=click.Choice(get_args(StoredRows)),
    default="refuse",
    show_default=True,
    help="Where a snapshot or an incremental model stores the old name: refuse, keep the name in that "
    "table, or abandon its rows.",
)


@click.group()
def rename() -> None:
    """Rename a model or a column, wherever it is used. Nothing is sent to the warehouse."""


@rename.command()
@click.argument("old")
@click.argument("new")
@_yes
@_stored_rows
@project_flags
def model(old: str, new: str, yes: bool, stored_rows: StoredRows, **flags: Any) -> None:
    """Rename a model, seed or snapshot: its file, refs, YAML, config paths and selectors."""
    _carry_out(lambda workspace: workspace.rename_model(old, new, stored_rows), yes, flags)


@rename.command()
@click.argument("old", metavar="MODEL.OLD")
@click.argument("new")
@_yes
@_stored_rows
@project_flags
def column(old: str, new: str, yes: bool, stored_rows: StoredRows, **flags: Any) -> None:
    """Rename a column, also in the models that pass it on under its own name."""
    _carry_out(lambda workspace: workspace.rename_named_column(old, new, stored_rows), yes, flags)


def _carry_out(planner: Callable[[Workspace], RenamePlan], yes: bool, flags: dict[str, Any]) -> None:
    with loaded_workspace(project_options(flags)) as workspace:
        plan = planner(workspace)
        for line in workspace.shown_edits(plan.files):
            is_heading = line.startswith(("--- ", "+++ "))
            click.secho(printable(line), bold=is_heading, fg=None if is_heading else _COLORS.get(line[:1]))
        for heading, remarks in (("Note:", plan.notes), ("Not rewritten:", plan.missed)):
            is_warning = remarks is plan.missed  # which must show even where a script discards the diff
            if remarks:
                click.secho(f"\n{heading}", bold=True, fg="yellow" if is_warning else None, err=is_warning)
                say("\n".join(f"  {remark}" for remark in remarks), err=is_warning)
        files = count(len(plan.files), "file")
        click.echo()
        if not (yes or _agrees(printable(f"{plan.summary}, in {files}?"))):
            click.echo("No file was changed. --yes applies the edits without asking.")
            raise click.exceptions.Exit(1)
        workspace.apply_edits(plan.files)
        click.echo(f"Changed {files}.")
        if plan.missed:
            left = count(len(plan.missed), "place")
            click.secho(f"Look at the {left} not rewritten before the next run.", fg="yellow", err=True)


def _agrees(question: str) -> bool:
    try:
        return click.confirm(question)
    except click.Abort:  # there is no input, or it was interrupted
        click.echo()
        return False
