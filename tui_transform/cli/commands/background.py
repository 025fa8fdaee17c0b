"""Runs in the background: `--detach`, `attach`, `cancel`, and the worker's own entry."""

from collections.abc import Callable
from contextlib import closing

import click

from tui_transform.cli.console.choice import console
from tui_transform.cli.options import project_flags
from tui_transform.engine.core.errors import refusal
from tui_transform.engine.core.events import RunFinished
from tui_transform.engine.core.reports.run_records import RunRecord
from tui_transform.engine.core.request import ProjectOptions, RunRequest
from tui_transform.engine.core.text.terminal import printable
from tui_transform.engine.workspace.runs import Runs
from tui_transform.engine.workspace.worker import Worker, serve

_SECONDS_TO_STOP = 30


def detach(options: ProjectOptions, request: RunRequest) -> None:
    if click.get_current_context().obj:
        raise click.UsageError("A job's step cannot be detached. Detach the whole job.")
    start_detached(options, lambda worker: worker.start_run(options, request))


def start_detached(options: ProjectOptions, start: Callable[[Worker], str]) -> None:
    """`start` returns the id of the run that it has started."""
    history = Runs.of_project(options.project_dir)
    with closing(Worker(history)) as worker:
        run = history.find(start(worker))
    # The profile cannot be read, and the user is still here to be told.
    if run.target is None and not run.job:
        click.get_current_context().exit(_show(history, run))
    click.echo(f"Started {_named(run)} in the background.")
    click.echo("`tui-transform attach` follows it, and `tui-transform cancel` stops it.")


@click.command()
@click.argument("run_name", metavar="[RUN]", required=False)
@project_flags
def attach(run_name: str | None, project_dir: str | None, target: str | None, **_: object) -> None:
    """Show a run from its start, follow it to its end, and exit with its code. Ctrl-C leaves it running.

    RUN is an id from `history`. By default it is the run that is going on, or else the last one.
    """
    history = Runs.of_project(project_dir)
    run: RunRecord | None = history.find(run_name) if run_name else history.current(target)
    try:
        while run:
            click.echo(f"Attached to {_named(run)}, started {run.local_time}.", err=True)
            if exit_code := _show(history, run):
                click.get_current_context().exit(exit_code)
            run = history.next_step(run)
    except KeyboardInterrupt:
        click.echo("\nDetached. The run goes on: `tui-transform cancel` stops it.", err=True)
        click.get_current_context().exit(130)


@click.command()
@click.argument("run_name", metavar="[RUN]", required=False)
@click.option("--all", "everything", is_flag=True, help="Also the runs that are waiting, on every target.")
@project_flags
def cancel(
    run_name: str | None, everything: bool, project_dir: str | None, target: str | None, **_: object
) -> None:
    """Stop a run, wherever it was started, and wait until it has stopped."""
    history = Runs.of_project(project_dir)
    runs = [history.find(run_name)] if run_name else history.live(target)
    if len(runs) > 1 and not everything:
        listing = "\n".join(map(_named, runs))
        hint = "Name one, or give --all."
        raise refusal(f"Several runs are going on:\n{listing}", hint)
    # The waiting ones first, or they would start.
    if not (stopping := [run for run in reversed(runs) if history.cancel(run.id)]):
        click.echo("Nothing to cancel: that run is over." if run_name else "Nothing to cancel.")
    for run in stopping:
        _wait_until_stopped(history, run)
        click.echo(f"Stopped {_named(run)}.")


@click.command(hidden=True)
@click.argument("listener", type=int)
def worker(listener: int) -> None:
    """Serve on an inherited socket. Clients start this themselves."""
    from tui_transform.cli.job_steps import plan_job

    serve(listener, plan_job)


def _named(run: RunRecord) -> str:
    return printable(f"run {run.short_id} (`{run.title}`{f' on {run.target}' if run.target else ''})")


def _show(history: Runs, run: RunRecord) -> int:
    exit_code = 2
    with console() as emit:
        for event in history.follow(run):
            emit(event)
            if isinstance(event, RunFinished):
                exit_code = event.exit_code
    return exit_code


def _wait_until_stopped(history: Runs, run: RunRecord) -> None:
    if not history.wait(run.id, _SECONDS_TO_STOP):
        hint = f"`kill -9 {run.pid}` ends it, and `tui-transform retry` can resume it afterwards."
        raise refusal(f"The {_named(run)} has not stopped yet.", hint)
