"""A workspace for commands that ask questions and start no run."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from tui_transform.engine.core.common_causes import merged_problems
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.events import Event, Message
from tui_transform.engine.core.request import ProjectOptions
from tui_transform.engine.core.text.terminal import printable
from tui_transform.engine.workspace.workspace import Workspace


def print_messages(event: Event) -> None:
    """Such as the notice that a login is waiting in the browser. Standard output is for the answer."""
    if isinstance(event, Message) and event.level != "debug":
        click.echo(printable(event.text), err=True)


def print_warning(text: str, name: str) -> None:
    click.echo(printable(f"Warning: {text}"), err=True)


@contextmanager
def loaded_workspace(options: ProjectOptions, despite_errors: bool = False) -> Iterator[Workspace]:
    """Prints the project's errors, or one raised inside, and exits with 2."""
    workspace = Workspace(options)
    try:
        manifest = workspace.load().manifest
        if not (problems := [] if despite_errors else merged_problems(manifest.problems)):
            yield workspace
    except TransformError as error:
        problems = [error.problem()]
    finally:
        workspace.release()
    if problems:
        click.echo(printable("\n\n".join(map(str, problems))), err=True)
        raise click.exceptions.Exit(2)
