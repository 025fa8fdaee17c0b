"""The workspace and the output of commands that ask questions and start no run."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from tui_transform.cli.flag_kinds import Decorator
from tui_transform.engine.core.common_causes import merged_problems
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.events import Event, Message
from tui_transform.engine.core.request import ProjectOptions
from tui_transform.engine.core.text.terminal import printable
from tui_transform.engine.workspace.workspace import Workspace


def output_flag(help: str) -> Decorator:
    return click.option("--output", "form", type=click.Choice(["text", "json"]), default="text", help=help)


def say(text: str, err: bool = False) -> None:
    click.echo(printable(text), err=err)


def print_messages(event: Event) -> None:
    """Such as the notice that a login is waiting in the browser. Standard output is for the answer."""
    if isinstance(event, Message) and event.level != "debug":
        say(event.text, err=True)


def print_warning(text: str, name: str) -> None:
    say(f"Warning: {text}", err=True)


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
        say("\n\n".join(map(str, problems)), err=True)
        raise click.exceptions.Exit(2)
