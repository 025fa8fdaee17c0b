"""Reading a job's command lines with the commands' own flags, all before the first one runs."""

import shlex
from itertools import pairwise

import click
from msgspec.structs import replace

from tui_transform.cli.arguments import normalize
from tui_transform.cli.main import COMMANDS, cli
from tui_transform.cli.options import project_options
from tui_transform.engine.core.commands import Command, Trait
from tui_transform.engine.core.errors import ErrorKind, TransformError, did_you_mean
from tui_transform.engine.core.reports.jobs import Job
from tui_transform.engine.core.reports.run_records import Step
from tui_transform.engine.core.request import ProjectOptions, RunRequest
from tui_transform.engine.workspace.jobs import Jobs

# Those that history does not record by themselves run as processes of their own.
_STEPS = {command.as_typed: command for command in Command if command not in (Command.SHOW, Command.LIST)}
PASSED_ON = ("project_dir", "profiles_dir", "profile", "target", "threads", "target_path", "log_path")
_THE_JOBS_OWN = ("project_dir", "target")


def plan_job(options: ProjectOptions, name: str, target: str | None) -> list[Step]:
    jobs = Jobs(options)
    job = jobs.find(name)
    options = replace(options, project_dir=str(jobs.root), target=target or job.target or options.target)
    return [_checked_step(job, number, options) for number in range(1, len(job.steps) + 1)]


def _checked_step(job: Job, number: int, options: ProjectOptions) -> Step:
    try:
        return replace(_step(job.steps[number - 1], options), job=job.place(number), job_options=options)
    except click.ClickException as error:
        message = f"Step {number} of the job '{job.name}': {error.format_message()}"
        raise TransformError(message, ErrorKind.PARSING, location=job.location) from None


def _step(words: list[str], base: ProjectOptions) -> Step:
    command, arguments = _split(normalize(words, COMMANDS, ""))
    given = ((name, getattr(base, name)) for name in PASSED_ON)
    arguments = [
        *(f"--{name.replace('_', '-')}={value}" for name, value in given if value is not None),
        *arguments,
    ]
    context = _parsed(command, arguments)
    options = project_options(context.params)
    if any(getattr(options, name) != getattr(base, name) for name in _THE_JOBS_OWN):
        raise click.UsageError("A step cannot choose a target or a project. Give the job a `target`.")
    options = replace(options, vars=base.vars | options.vars)
    if not _STEPS[command].has(Trait.RECORDED):
        arguments = [*command.split(), *without_vars(arguments)]
        return Step(options, RunRequest(command=_STEPS[command]), arguments=arguments)
    return Step(options, request_of(context))


def request_of(context: click.Context) -> RunRequest:
    """What a command that is one run would ask of the engine."""
    requests: list[RunRequest] = []
    context.obj = lambda _, request: requests.append(request)  # `execute` hands it over, and runs nothing
    with context:
        context.command.invoke(context)
    return requests[0]


def without_vars(arguments: list[str]) -> list[str]:
    """They may hold secrets, so they go through the environment."""
    pairs = pairwise(["", *arguments])
    return [word for previous, word in pairs if "--vars" not in (previous, word.partition("=")[0])]


def _split(words: list[str]) -> tuple[str, list[str]]:
    names = list(_STEPS)
    for name in names:
        if words[: len(name.split())] == name.split():
            return name, words[len(name.split()) :]
    hint = did_you_mean(words[0], names) or f"A step is one of: {', '.join(names)}."
    raise click.UsageError(f"{shlex.quote(words[0])} cannot be a step. {hint}")


def _parsed(name: str, arguments: list[str]) -> click.Context:
    command: click.Command | None = cli
    for word in name.split():
        assert isinstance(command, click.Group)
        command = command.get_command(click.Context(command), word)
    assert command
    return command.make_context(name, list(arguments), help_option_names=[])  # click empties the list
