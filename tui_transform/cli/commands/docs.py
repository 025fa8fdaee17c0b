"""`docs generate` and `docs serve`."""

from contextlib import suppress
from typing import Any

import click

from tui_transform.cli.options import (
    engine_flags,
    project_flags,
    project_options,
    run_request,
    selection_flags,
)
from tui_transform.engine.core.commands import Command


@click.group()
def docs() -> None:
    """Generate or serve the documentation site."""


@docs.command()
@click.option("--compile/--no-compile", default=True, help="Include compiled SQL.")
@click.option("--empty-catalog", is_flag=True, help="Do not ask the warehouse for columns and types.")
@click.option("--static", is_flag=True, help="Also write the page as static_index.html.")
@selection_flags
@engine_flags
def generate(static: bool, **flags: Any) -> None:
    """Write the site as one file, target/index.html, beside manifest.json and catalog.json."""
    from tui_transform.cli.console.choice import console
    from tui_transform.cli.execution import execute
    from tui_transform.engine.core.events import Message
    from tui_transform.site.page import write_site

    request = run_request(Command.GENERATE, flags | {"write_json": True})
    page = write_site(execute(project_options(flags), request), request, static)
    with console() as emit:
        emit(Message("info", f"Wrote {page}. Open it, or run `tui-transform docs serve`."))


@docs.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8080, show_default=True, help="0 takes any free one."
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--browser/--no-browser", default=True, help="Open the site in a browser.")
@project_flags
def serve(host: str, port: int, browser: bool, **flags: Any) -> None:
    """Serve the generated site until Ctrl-C."""
    import threading
    import webbrowser

    from tui_transform.engine.workspace.setup import Setup
    from tui_transform.site.server import SiteServer

    page = Setup(project_options(flags)).target_path() / "index.html"
    with SiteServer(page, host, port) as server, suppress(KeyboardInterrupt):
        click.echo(f"Serving the docs at {server.url} (Ctrl-C stops)")
        if browser:  # opening some browsers blocks until they have the page
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever()
