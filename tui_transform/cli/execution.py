"""Running one request in this process, shown on the console."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from tui_transform.cli.console.choice import console
from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.events import Emit, RunFinished
from tui_transform.engine.core.request import ProjectOptions, RunRequest
from tui_transform.engine.workspace.workspace import Workspace

Perform = Callable[[Workspace, RunRequest, Emit, Cancellation], RunFinished]


def execute(options: ProjectOptions, request: RunRequest, perform: Perform = Workspace.run) -> Workspace:
    """Exits with the run's code, unless that is 0."""
    context = click.get_current_context()
    if intercept := context.obj:  # a job reads its commands through the same flags
        return intercept(options, request)  # type: ignore[no-any-return]
    workspace = Workspace(options, for_one_run=True)
    context.meta["workspace"] = workspace  # kept to the end, since the system frees it faster than Python
    try:
        with interruptible() as cancellation, console() as emit:
            finished = perform(workspace, request, emit, cancellation)
    finally:
        workspace.release()
    if finished.exit_code:
        context.exit(finished.exit_code)
    return workspace


@contextmanager
def interruptible() -> Iterator[Cancellation]:
    """Ctrl-C or SIGTERM cancels; a second one ends the process at once, which loses no data either."""
    cancellation = Cancellation()

    def cancel(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        cancellation.cancel()

    previous = {number: signal.signal(number, cancel) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield cancellation
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
