"""`orphans`: relations that the project has left behind."""

import json
from typing import Any

import click
import msgspec

from tui_transform.cli.execution import interruptible
from tui_transform.cli.loading import loaded_workspace, output_flag, print_messages, say
from tui_transform.cli.options import project_flags, project_options
from tui_transform.engine.core.reports.orphans import script


@click.command()
@output_flag("text is a SQL script.")
@project_flags
def orphans(form: str, **flags: Any) -> None:
    """List the relations in the project's schemas that no node or source owns. Nothing is dropped."""
    with loaded_workspace(project_options(flags)) as workspace, interruptible() as cancellation:
        found = workspace.orphans(cancellation, print_messages)
    target = workspace.loaded.info.target_name
    say(json.dumps(msgspec.to_builtins(found)) if form == "json" else script(found, target))
