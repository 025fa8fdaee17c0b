"""`diff`: what the selected models would hold, against what they hold."""

import json
from typing import Any

import click
import msgspec

from tui_transform.cli.console.reports import print_report
from tui_transform.cli.execution import interruptible
from tui_transform.cli.loading import loaded_workspace, output_flag, print_messages, print_warning, say
from tui_transform.cli.options import (
    defer_flags,
    deferral,
    project_flags,
    project_options,
    run_request,
    selection_flags,
)
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.errors import Cancelled, TransformError, refusal
from tui_transform.engine.core.nodes import Node
from tui_transform.engine.core.reports.diff_report import Line, report
from tui_transform.engine.core.reports.queries import Diff, DiffNode
from tui_transform.engine.core.text.terminal import printable
from tui_transform.engine.workspace.workspace import Workspace

_READS_BUILT_PARENTS = "A model upstream differs too. This diff reads it as it is built."


@click.command()
@selection_flags
@click.option("--against", metavar="TARGET", help="Compare with what this target has built.")
@click.option(
    "--key", multiple=True, metavar="COLUMNS", help="The columns that identify a row, such as id,day."
)
@click.option(
    "--samples", type=click.IntRange(0, 1000), default=5, help="Rows to show of each kind of change."
)
@output_flag("json: a line a model.")
@click.option("--exit-code", is_flag=True, help="Exit with 1 if anything differs.")
@defer_flags
@project_flags
def diff(
    against: str | None, key: tuple[str, ...], samples: int, form: str, exit_code: bool, **flags: Any
) -> None:
    """Compare what a model would build with what is built. Nothing is written to the warehouse."""
    if not (flags["select"] or flags["selector"]):
        raise click.UsageError("Name the models to compare, with --select or --selector.")
    columns = tuple(name.strip() for text in key for name in text.split(","))
    status = 0
    affected: set[str] = set()
    with loaded_workspace(project_options(flags)) as workspace, interruptible() as cancellation:
        for model in _models(workspace, flags):
            query = DiffNode(
                model.unique_id,
                against=against,
                key=columns,
                samples=samples,
                whole=form == "json",
                defer=deferral(flags),
            )
            try:
                found = workspace.query(query, cancellation, print_messages)
            except Cancelled:
                raise
            except TransformError as error:
                problem = workspace.explain(error)
                say(f"{model.label}: {problem}\n", err=True)
                status = 2
            else:
                assert isinstance(found, Diff)
                if model.unique_id in affected and not found.recomputed:
                    found.notes.append(_READS_BUILT_PARENTS)
                affected.update(node.unique_id for node in found.downstream)
                (_print_json if form == "json" else _print_text)(model, found)
                status = max(status, int(exit_code and not found.identical))
    raise click.exceptions.Exit(status)


def _models(workspace: Workspace, flags: dict[str, Any]) -> list[Node]:
    """Parents first. Ephemeral models are left out, unless that leaves nothing."""
    loaded = workspace.loaded
    graph = loaded.graph
    selected = set(loaded.select(run_request(Command.RUN, flags), print_warning))
    models: list[Node] = [graph.manifest.nodes[key] for key in graph.topological() if key in selected]
    if not models:
        raise refusal("The selection holds no model.")
    return [model for model in models if model.config["materialized"] != "ephemeral"] or models


def _print_text(model: Node, found: Diff) -> None:
    print_report([Line("heading", printable(model.label)), *report(found), Line("plain", "")])


def _print_json(model: Node, found: Diff) -> None:
    fields = {"unique_id": model.unique_id, "identical": found.identical} | msgspec.structs.asdict(found)
    click.echo(json.dumps(msgspec.to_builtins(fields)))
