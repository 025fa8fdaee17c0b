"""A command line that is typed in the screen. Only the command line's layer can read one."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from tui_transform.engine.core.request import Deferral, ProjectOptions, RunRequest


class TypedCommand(NamedTuple):
    options: ProjectOptions
    request: RunRequest | None  # if it is one run, which the worker can make
    arguments: list[str]  # otherwise for a process of its own, without the vars
    starts_runs: bool = False  # that process does, as `retry` would


class CommandLine(NamedTuple):
    summaries: Mapping[str, str]  # by the name of each command
    # The words, and what holds where they say nothing else, with --state last. It raises TransformError.
    read: Callable[[list[str], ProjectOptions, Deferral | None, str | None], TypedCommand]
