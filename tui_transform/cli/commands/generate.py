"""`generate`: sources, staging models and YAML, drafted from what the warehouse holds."""

from collections.abc import Callable
from typing import Any

import click

from tui_transform.cli.execution import interruptible
from tui_transform.cli.loading import loaded_workspace, print_messages, print_warning, say
from tui_transform.cli.options import (
    defer_flags,
    deferral,
    project_flags,
    project_options,
    run_request,
    selection_flags,
)
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.reports.scaffolds import (
    AddSource,
    AddStaging,
    AddYaml,
    Scaffold,
    ScaffoldQuery,
)
from tui_transform.engine.workspace.workspace import Workspace

_dry_run_flag = click.option("--dry-run", is_flag=True, help="Print the edits, and write nothing.")


@click.group()
def generate() -> None:
    """Write sources, staging models and YAML from the warehouse. Nothing is overwritten."""


@generate.command()
@click.argument("schema")
@click.argument("tables", nargs=-1)
@click.option("--database", help="The schema's, if it is not the target's.")
@click.option("--name", help="The source's, if it is not to follow the schema's.")
@click.option("--staging", is_flag=True, help="Also write a staging model for each table.")
@_dry_run_flag
@project_flags
def source(
    schema: str, tables: tuple[str, ...], database: str | None, name: str | None, staging: bool, **flags: Any
) -> None:
    """Declare a schema's tables as sources, with their columns: those named, or else all."""
    _write(flags, lambda _: AddSource(schema, tables, database, name, staging))


@generate.command()
@click.argument("sources", nargs=-1, metavar="[SOURCE[.TABLE]]...")
@selection_flags
@_dry_run_flag
@project_flags
def staging(sources: tuple[str, ...], **flags: Any) -> None:
    """Write a model that selects every column of each source table."""
    criteria = [name if ":" in name else f"source:{name}" for name in sources]
    _write(flags, lambda workspace: AddStaging(_selected(workspace, flags, criteria, "source")))


@generate.command()
@click.argument("nodes", nargs=-1, metavar="[SELECTOR]...")
@selection_flags
@defer_flags
@_dry_run_flag
@project_flags
def yaml(nodes: tuple[str, ...], **flags: Any) -> None:
    """Add the entries and columns that the YAML of models, seeds, snapshots and sources lacks."""
    kinds = ("model", "seed", "snapshot", "source")
    defer = deferral(flags)
    _write(flags, lambda workspace: AddYaml(_selected(workspace, flags, list(nodes), *kinds), defer=defer))


def _selected(
    workspace: Workspace, flags: dict[str, Any], criteria: list[str], *kinds: str
) -> tuple[str, ...]:
    """Nodes of packages are left out, unless they are sources to be read."""
    select = (*flags["select"], *criteria)
    if not (select or flags["selector"]):
        raise click.UsageError("Name the nodes, or select them with --select.")
    loaded = workspace.loaded
    ids = loaded.select(run_request(Command.LIST, flags | {"select": select}), print_warning)
    found = tuple(
        node.unique_id
        for node in map(loaded.manifest.nodes.__getitem__, ids)
        if node.resource_type in kinds and (node.package_name == loaded.info.name or kinds == ("source",))
    )
    if not found:
        raise click.UsageError(f"The selection has no {' or '.join(kinds)} of this project.")
    return found


def _write(flags: dict[str, Any], query_for: Callable[[Workspace], ScaffoldQuery]) -> None:
    # A model that reads the missing source is an error, and no reason to stop.
    with loaded_workspace(project_options(flags), despite_errors=True) as workspace, interruptible() as stop:
        scaffold = workspace.query(query_for(workspace), stop, print_messages)
    assert isinstance(scaffold, Scaffold)
    for note in [*scaffold.notes, *map(str, scaffold.problems)]:
        say(note, err=True)
    if flags["dry_run"]:
        lines = workspace.shown_edits(scaffold.files)
    else:
        workspace.apply_edits(scaffold.files)
        lines = [f"{'Wrote' if file.before is None else 'Added to'} {file.path}" for file in scaffold.files]
    for line in lines:
        say(line)
    if scaffold.problems:
        raise click.exceptions.Exit(1)
