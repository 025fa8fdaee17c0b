"""dbt's flags, and their DBT_* environment variables.

A command takes `**flags`, and hands them to `project_options` and `run_request`.
"""

from collections.abc import Callable
from typing import Any

import click

from tui_transform.cli.flag_kinds import (
    FOR_CONSOLE,
    Decorator,
    YamlMapping,
    dbt_flag,
    from_working_folder,
    ignored_flags,
    moment_flag,
    switch,
    together,
)
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.request import VARS_VARIABLE, Deferral, ProjectOptions, RunRequest

_RESOURCE_TYPES = """
    all default model seed snapshot test unit_test source analysis exposure metric semantic_model saved_query
    function
"""
# These tune dbt's own parser, cache, telemetry and layout, and change no result.
_WITHOUT_EFFECT = """
    send-anonymous-usage-stats static-parser use-experimental-parser use-v2-parser populate-cache
    cache-selected-only log-cache-events use-colors-file show-all-deprecations hints-enabled
    partial-parse-file-diff use-fast-test-edges macro-debugging single-threaded export-saved-queries
    include-saved-query snowflake-projects-otel upload-to-artifacts-ingest-api printer-width=
    log-format-file= log-level-file= log-file-max-bytes= maximum-seed-size-mib= partial-parse-file-path=
    record-timing-info= sqlparse= v2-parser=
"""


def project_options(flags: dict[str, Any]) -> ProjectOptions:
    return ProjectOptions(**_fields(flags, ProjectOptions))


def run_request(command: Command, flags: dict[str, Any]) -> RunRequest:
    return RunRequest(command=command, **_fields(flags, RunRequest))


def deferral(flags: dict[str, Any]) -> Deferral | None:
    return Deferral.of(run_request(Command.RUN, flags))


def _fields(flags: dict[str, Any], struct: type[ProjectOptions | RunRequest]) -> dict[str, Any]:
    return {
        name: value for name, value in flags.items() if name in struct.__struct_fields__ and value is not None
    }


def _complete_selector(ctx: click.Context, param: click.Parameter, text: str) -> list[str]:
    from tui_transform.engine.workspace.workspace import Workspace

    try:
        return Workspace(project_options(ctx.params)).load().complete(text)
    except TransformError:
        return []


def _resource_type_flags(option: Callable[..., Decorator]) -> Decorator:
    def flag(name: str, help: str) -> Decorator:
        choice = click.Choice(_RESOURCE_TYPES.split(), case_sensitive=False)
        names = (f"--{name}", f"--{name}s", f"{name}s".replace("-", "_"))
        return option(*names, multiple=True, type=choice, metavar="TYPE", help=help)

    return together(
        flag("resource-type", "Only these kinds of node."),
        flag("exclude-resource-type", "Not these kinds of node."),
    )


def _console_choice(name: str, *choices: str) -> Decorator:
    return dbt_flag(name, type=click.Choice(choices, case_sensitive=False), default=None, **FOR_CONSOLE)


folder_flags = together(
    dbt_flag("--project-dir", metavar="PATH", help="Where dbt_project.yml is."),
    dbt_flag("--profiles-dir", metavar="PATH", help="Where profiles.yml is."),
    dbt_flag("--profile", help="The profile, instead of the project's."),
    dbt_flag("-t", "--target", help="The target, instead of the profile's default."),
    click.option(
        "--vars", type=YamlMapping(), envvar=VARS_VARIABLE, help="Variables, such as '{day: 2024-01-31}'."
    ),
    click.option("--threads", type=click.IntRange(min=0), help="How many nodes run at once."),
    dbt_flag("--target-path", metavar="PATH", help="Where artifacts go."),
    dbt_flag("--log-path", metavar="PATH", callback=from_working_folder, help="Where the log goes."),
    switch("partial-parse", help="Reuse the last parse."),
    switch("version-check", help="Obey require-dbt-version."),
)
console_flags = together(
    switch("quiet", "-q", help="Print only errors and results.", **FOR_CONSOLE),
    switch("debug", "-d", help="Also print each statement.", **FOR_CONSOLE),
    _console_choice("--log-level", "debug", "info", "warn", "error", "none"),
    _console_choice("--log-format", "text", "debug", "json", "default"),
    switch("use-colors", **FOR_CONSOLE),
    switch("print", "show_prints", help="Show what macros print().", **FOR_CONSOLE),
    ignored_flags(_WITHOUT_EFFECT),
)
# dbt takes the flags of a run with every command, and scripts pass the same ones to all of them.
unused_run_flags = together(
    ignored_flags(
        "warn-error warn-error-options= write-json state= defer defer-state= favor-state indirect-selection="
    ),
    click.option("-x", "--fail-fast/--no-fail-fast", hidden=True, expose_value=False),
)
project_flags = together(folder_flags, console_flags)
warning_flags = together(
    switch("warn-error", help="Treat warnings as errors."),
    dbt_flag("--warn-error-options", type=YamlMapping(), help="Which warnings are errors, or silenced."),
)
state_flag = dbt_flag(
    "--state",
    formerly="ARTIFACT_STATE_PATH",
    metavar="PATH",
    help="The artifacts of another run, to compare with.",
)
defer_flags = together(
    state_flag,
    switch("defer", formerly="DEFER_TO_STATE", help="Read unbuilt parents from --state."),
    dbt_flag("--defer-state", metavar="PATH", help="Defer to this instead of --state."),
    click.option("--defer-target", metavar="TARGET", help="Read unbuilt parents from this target."),
    switch("favor-state", formerly="FAVOR_STATE_MODE", help="Defer even for parents that exist here."),
)
engine_flags = together(
    project_flags,
    warning_flags,
    switch("fail-fast", "-x", help="Stop at the first failure."),
    switch("write-json", help="Write the JSON artifacts."),
    defer_flags,
    dbt_flag(
        "--indirect-selection",
        type=click.Choice(["eager", "cautious", "buildable", "empty"]),
        help="Which tests come with a selected node.",
    ),
)
selector_flags = together(
    click.option(
        *("-s", "--select", "-m", "--models", "--model", "select"),
        multiple=True,
        shell_complete=_complete_selector,
        help="The nodes to include.",
    ),
    click.option(
        "--exclude", multiple=True, shell_complete=_complete_selector, help="The nodes to leave out."
    ),
    click.option("--selector", help="A selector from selectors.yml."),
)
selection_flags = together(selector_flags, _resource_type_flags(click.option))
# Only these commands of dbt's read DBT_RESOURCE_TYPES, which would leave `run` or `seed` with nothing to do.
mixed_selection_flags = together(selector_flags, _resource_type_flags(dbt_flag))
detach_flag = click.option("--detach", is_flag=True, help="Run in the background, and return at once.")
full_refresh_flag = dbt_flag(
    "-f", "--full-refresh", is_flag=True, help="Rebuild incremental models from nothing."
)
reuse_flag = switch("reuse", help="Leave out the nodes that would come out the same.")
empty_flag = switch("empty", help="Read no rows from refs and sources.")
store_failures_flag = dbt_flag("--store-failures", is_flag=True, help="Keep failing rows in tables.")
window_flags = together(
    dbt_flag("--sample", help="Read only a span of time, such as '3 days'."),
    moment_flag("--event-time-start", "The first microbatch."),
    moment_flag("--event-time-end", "The end of the last microbatch."),
)
