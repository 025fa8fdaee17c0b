"""The `tui-transform` command. It imports nothing heavy until it knows what is asked."""

import atexit
import gc
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from tui_transform import DBT_VERSION, __version__
from tui_transform.cli.arguments import normalize

# Name: the module in commands/ that defines it, and its line in --help. None hides it there.
COMMANDS: dict[str, tuple[str, str | None]] = {
    "build": ("running", "Build and test the project, parents first."),
    "run": ("running", "Build models."),
    "test": ("running", "Run data tests and unit tests."),
    "seed": ("running", "Load CSV files."),
    "snapshot": ("running", "Record changes in snapshots."),
    "retry": ("retry", "Resume the last run where it failed or stopped."),
    "compile": ("inspecting", "Render SQL without running it."),
    "show": ("inspecting", "Preview a model's rows."),
    "ls": ("inspecting", "List nodes."),
    "list": ("inspecting", None),
    "parse": ("inspecting", "Check the project and write its manifest."),
    "check": ("check", "Find mistakes in SQL, columns and YAML, without the warehouse."),
    "lineage": ("lineage", "Draw the graph, or trace a column."),
    "rename": ("rename", "Rename a model or a column, wherever it is used."),
    "diff": ("diff", "Compare what a model would build with what is built."),
    "review": ("review", "Say what this branch would do."),
    "query": ("query", "Print the rows of metrics."),
    "status": ("status", "List what is stale, and why."),
    "orphans": ("orphans", "List relations that no node owns."),
    "docs": ("docs", "Generate or serve the documentation site."),
    "source": ("running", "Check the freshness of sources."),
    "run-operation": ("running", "Call a macro."),
    "clone": ("running", "Copy relations from another environment."),
    "attach": ("background", "Follow a run that is going on."),
    "cancel": ("background", "Stop a run that is going on."),
    "history": ("history", "Show past runs."),
    "job": ("jobs", "List, run and schedule jobs."),
    "generate": ("generate", "Write sources, staging models and YAML from the warehouse."),
    "init": ("setup", "Start a new project."),
    "deps": ("setup", "Install packages."),
    "debug": ("setup", "Check the project, the profile and the connection."),
    "clean": ("setup", "Delete the folders in clean-targets."),
    "lsp": ("servers", "Be a language server for an editor."),
    "mcp": ("servers", "Serve a coding agent."),
    "screen": ("screen", "Open the screen, as no command does."),
    "worker": ("background", None),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name, (_, summary) in COMMANDS.items() if summary]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"tui_transform.cli.commands.{COMMANDS[cmd_name][0]}")
        wanted = "ls" if cmd_name == "list" else cmd_name
        return next(
            item for item in vars(module).values() if isinstance(item, click.Command) and item.name == wanted
        )

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items() if summary])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args if ctx.resilient_parsing else normalize(args, COMMANDS, "screen"))

    def invoke(self, ctx: click.Context) -> Any:
        from tui_transform.engine.core.errors import TransformError, from_os_error

        try:
            if os.path.exists(".env"):
                from tui_transform.engine.workspace.dotenv import take_flags_from_dotenv

                take_flags_from_dotenv()
            return super().invoke(ctx)
        except click.UsageError as error:
            from tui_transform.engine.core.secret_names import without_assigned_secret

            typed = " ".join(sys.argv[1:])
            if error.message.startswith("Got unexpected") and without_assigned_secret(typed) != typed:
                message = "There are extra arguments. Put the value of --vars or --args in quotes."
                raise click.UsageError(message, error.ctx) from None
            raise
        except BrokenPipeError:  # click ends quietly on this one
            raise
        except (TransformError, OSError) as error:
            from tui_transform.engine.core.text.terminal import printable

            click.echo(
                printable(str(from_os_error(error) if isinstance(error, OSError) else error)), err=True
            )
            ctx.exit(2)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(  # dagster-dbt takes the first number for dbt's
    __version__, "-V", "--version", message=f"For dbt {DBT_VERSION}: tui-transform %(version)s"
)
def cli() -> None:
    """Explore, build and test a dbt project. With no command, open the screen."""


def main() -> None:
    gc.set_threshold(100_000, 20, 20)  # nearly all that a command allocates lives until it ends
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    endings: list[SystemExit] = []
    atexit.register(_leave_at_once, endings)  # the first to be registered is the last to be called
    try:
        cli(prog_name="tuit" if os.path.basename(sys.argv[0]) == "tuit" else "tui-transform")
    except SystemExit as ending:
        endings.append(ending)
        raise


def _leave_at_once(endings: list[SystemExit]) -> None:
    """Threads have ended and files are closed. The interpreter would now free each object in turn."""
    if endings and isinstance(code := endings[0].code, int):
        with suppress(OSError, ValueError):  # the interpreter has its own way to tell of these
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(code)
