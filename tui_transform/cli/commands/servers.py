"""Serving an editor or an agent over standard input and output."""

import os
from importlib.util import find_spec
from typing import Any

import click

from tui_transform.cli.options import defer_flags, deferral, folder_flags, project_options
from tui_transform.engine.core.errors import refusal


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # some editors add it
@folder_flags
def lsp(**flags: Any) -> None:
    """Be a language server, for an editor that starts this command."""
    from tui_transform.lsp.server import serve

    # Whatever a plugin or a driver prints would otherwise land between the messages.
    protocol = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    serve(project_options(flags), protocol)


@click.command()
@click.option("--allow-builds", is_flag=True, help="Add the tool `build`. It refuses a production target.")
@click.option(
    "--trust-warehouse", is_flag=True, help="Let an agent's SQL read whatever the profile's login can."
)
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    default=120,
    metavar="SECONDS",
    help="When a query or a review is stopped.",
)
@folder_flags
@defer_flags
def mcp(allow_builds: bool, trust_warehouse: bool, timeout: float, **flags: Any) -> None:
    """Serve a coding agent that starts this command, over the Model Context Protocol."""
    if not find_spec("mcp"):
        hint = "Install it with: pip install 'tui-transform[mcp]'"
        raise refusal("This command needs the MCP SDK.", hint)
    from tui_transform.agents.served_project import ServedProject
    from tui_transform.agents.server import serve

    project = ServedProject(project_options(flags), deferral(flags), flags["state"], trust_warehouse, timeout)
    serve(project, allow_builds)
