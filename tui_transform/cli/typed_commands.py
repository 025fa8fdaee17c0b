"""Reading a command line that is typed in the screen, with the commands' own flags."""

import click
from msgspec.structs import replace

from tui_transform.cli.arguments import normalize
from tui_transform.cli.job_steps import PASSED_ON, request_of, without_vars
from tui_transform.cli.main import COMMANDS, cli
from tui_transform.cli.options import project_options
from tui_transform.engine.core.errors import ErrorKind, TransformError
from tui_transform.engine.core.reports.typed_commands import CommandLine, TypedCommand
from tui_transform.engine.core.request import Deferral, ProjectOptions

_OWN_DEFERRAL = ("--defer", "--no-defer", "--defer-state", "--defer-target")
_NEED_THE_TERMINAL = ("screen", "lsp", "mcp")


def read_command(
    words: list[str], base: ProjectOptions, deferral: Deferral | None, state: str | None
) -> TypedCommand:
    name, command, typed = _split(normalize(words, COMMANDS, ""))
    if isinstance(command, click.Group) or {"-h", "--help"}.intersection(typed):
        return TypedCommand(base, None, [*name, *typed, "--help"])
    settings = {setting: getattr(base, setting) for setting in PASSED_ON}
    if name != ["retry"]:  # which would take that folder's run in place of the last
        settings["state"] = state
    if not any(word.partition("=")[0] in _OWN_DEFERRAL for word in typed):
        settings |= _defer_settings(deferral)
    taken = {param.name for param in command.params if param.expose_value}
    arguments = [
        *(_flag(key, value) for key, value in settings.items() if key in taken and value is not None),
        *typed,
    ]
    try:
        context = command.make_context(" ".join(name), list(arguments))
        options = project_options(context.params)
        options = replace(options, vars=base.vars | options.vars)
        if options.project_dir not in (None, base.project_dir):
            raise click.UsageError("The screen works on one project.")
        if COMMANDS[name[0]][0] == "running" and not context.params.get("dry_run"):
            context.params["detach"] = False  # as every run of the screen's is
            return TypedCommand(options, request_of(context), [])
    except click.ClickException as error:
        raise TransformError(error.format_message(), ErrorKind.RUNTIME) from None
    detach = ["--detach"] * (name == ["job", "run"])
    return TypedCommand(
        options, None, [*name, *detach, *without_vars(arguments)], name in (["retry"], ["job", "run"])
    )


def _split(words: list[str]) -> tuple[list[str], click.Command, list[str]]:
    """The command's name, the command, and its arguments."""
    command: click.Command = cli
    depth = 0
    while isinstance(command, click.Group) and depth < len(words):
        if (inner := command.get_command(click.Context(command), words[depth])) is None:
            break
        command = inner
        depth += 1
    return words[:depth], command, words[depth:]


def _defer_settings(deferral: Deferral | None) -> dict[str, object]:
    """The screen's choice also overrides the environment's."""
    if deferral is None:
        return {"defer": False}
    return {
        "defer": True,
        "defer_target": deferral.target,
        "defer_state": deferral.state,
        "favor_state": deferral.favor,
    }


def _flag(setting: str, value: object) -> str:
    name = setting.replace("_", "-")
    return f"--{'' if value else 'no-'}{name}" if isinstance(value, bool) else f"--{name}={value}"


COMMAND_LINE = CommandLine(
    {name: summary for name, (_, summary) in COMMANDS.items() if summary and name not in _NEED_THE_TERMINAL},
    read_command,
)
