"""A command line from the palette. A run goes to the worker, and any other to a process of its own."""

import shlex
from functools import partial

from msgspec.structs import replace

from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.events import Event, Message, RunFinished
from tui_transform.engine.core.reports.typed_commands import TypedCommand
from tui_transform.engine.core.secret_names import without_assigned_secret
from tui_transform.engine.workspace.worker import run_apart
from tui_transform.tui.actions import project, queries, runs
from tui_transform.tui.dialogs.question import Question, Reply
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.panes.output import OutputPane
from tui_transform.tui.workbench import Workbench


def run_line(bench: Workbench, line: str) -> None:
    options = replace(bench.options, project_dir=str(bench.board.catalog.project.root))
    try:
        command = bench.command_line.read(
            shlex.split(line), options, bench.board.deferral, bench.board.saved_state
        )
    except ValueError as error:
        raise Unavailable(f"{error}.") from None
    except TransformError as error:
        raise Unavailable(error.message) from None
    shown = without_assigned_secret(line)
    if request := command.request:
        again = partial(run_line, bench, line)  # read anew, since the screen's target may be another by then
        runs.offer_run(bench, command.options, request, f"Run `{shown}`", again)
    elif bench.background.is_busy("command"):
        raise Unavailable("Another command is going. x cancels it.")
    elif command.starts_runs:
        text = f"Run `{shown}`?\n\nIt builds, and may do so on production or with a full refresh."
        bench.dialog = Question(
            "Command", text, Reply("y", "go ahead", partial(_start, bench, command, shown))
        )
    else:
        _start(bench, command, shown)


def _start(bench: Workbench, command: TypedCommand, shown: str) -> None:
    output = OutputPane(shown)

    def heard(event: Event) -> None:
        if isinstance(event, Message) and output.add(event.text):
            bench.background.post(output.catch_up)

    def ended(finished: RunFinished) -> None:
        output.exit_code = finished.exit_code
        name = command.arguments[0]
        if finished.cancelled:
            bench.board.say(f"{name} was cancelled.", "warning")
        elif finished.exit_code:
            bench.board.say(f"{name} ended with code {finished.exit_code}.", "error")
        project.reload(bench)  # it may have installed packages, or written files

    queries.stop(bench)
    work = partial(run_apart, command, heard, bench.background.cancellation("command"))
    bench.background.start("command", work, ended)
    bench.panes.data = output
    bench.layout.go_to("data")
