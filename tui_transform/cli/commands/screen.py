"""Opening the screen."""

import sys
from typing import Any

import click

from tui_transform.cli.options import defer_flags, deferral, folder_flags, project_options


@click.command()
@click.option("--ascii", "ascii_only", is_flag=True, help="Draw with ASCII characters only.")
@folder_flags
@defer_flags
def screen(ascii_only: bool, **flags: Any) -> None:
    """Open the screen. `tui-transform` with no command does the same."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise click.UsageError("The screen needs a terminal. See `tui-transform --help` for the commands.")
    from tui_transform.cli.typed_commands import COMMAND_LINE
    from tui_transform.tui.app import open_screen

    open_screen(
        project_options(flags), deferral(flags), COMMAND_LINE, state=flags["state"], ascii_only=ascii_only
    )
