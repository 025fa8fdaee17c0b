"""`retry`: resuming the last run."""

import sys
from typing import Any

import click
from msgspec.structs import replace

from tui_transform.cli.console.choice import console
from tui_transform.cli.execution import execute
from tui_transform.cli.flag_kinds import YamlMapping
from tui_transform.cli.options import detach_flag, engine_flags, project_options
from tui_transform.engine.core.events import Message
from tui_transform.engine.core.terminal import printable
from tui_transform.engine.worker.retry import RetryPlan, plan_retry

_OVERRIDING_FLAGS = ("fail_fast", "write_json", "warn_error_options", "defer_state", "full_refresh")


@click.command()
@click.option("--args", "macro_args", type=YamlMapping(), help="A macro's secret arguments, again.")
@click.option("-f", "--full-refresh", is_flag=True, default=None, help="Rebuild what is left from nothing.")
@detach_flag
@engine_flags
def retry(**flags: Any) -> None:
    """Run the nodes that failed, were skipped or cancelled, or never started in the last run.

    It keeps that run's target, vars and flags. --target picks the last run on a target, and --state
    the run_results.json in a folder.
    """
    plan = plan_retry(project_options(flags), flags["state"], bool(flags["warn_error"]), flags["macro_args"])
    with console() as emit:
        emit(Message("info", _intention(plan)))
    if plan.is_empty and (plan.masked or plan.request.command == "run-operation"):
        return
    options, request = plan.completed(_ask_for(plan.masked))
    request = replace(request, **{name: flags[name] for name in _OVERRIDING_FLAGS if flags[name] is not None})
    if flags["detach"]:
        from tui_transform.cli.commands.background import detach

        detach(options, request)
    else:
        execute(options, request)


def _intention(plan: RetryPlan) -> str:
    if plan.is_empty:
        return f"Nothing to do: no node is left of the {plan.resumes}."
    return f"Retrying the {plan.resumes}."


def _ask_for(names: list[str]) -> dict[str, str]:
    if not sys.stdin.isatty():
        return {}
    return {
        name: click.prompt(f"The value of {printable(name)}", hide_input=True, err=True) for name in names
    }
