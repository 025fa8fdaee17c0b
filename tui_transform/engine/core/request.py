"""What a front end asks of the engine."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.errors import ErrorKind, TransformError

# How a job gives `--vars` to a step's process, whose arguments every user of the machine can read.
VARS_VARIABLE = "TUI_TRANSFORM_VARS"

IndirectSelection = Literal["eager", "cautious", "buildable", "empty"]


class Confinement(Struct, frozen=True):
    """How a project is read for an agent, which may have written any of its files."""

    variables: tuple[str, ...] = ()  # of the environment, those that its files may read
    trusts_warehouse: bool = False  # SQL may do whatever the profile's login can, but write


class ProjectOptions(Struct, kw_only=True, frozen=True, omit_defaults=True):
    """The flags that decide how a project is read."""

    project_dir: str | None = None  # by default, the nearest one at or above the working folder
    profiles_dir: str | None = None
    profile: str | None = None
    target: str | None = None
    vars: dict[str, Any] = {}
    threads: int | None = None
    target_path: str | None = None
    log_path: str | None = None
    partial_parse: bool = True
    version_check: bool = True
    confinement: Confinement | None = None


class Append(Struct, frozen=True, omit_defaults=True):
    """What became of a write that would add its rows again if it were repeated."""

    landed: bool | None = None  # None while that is not known
    receipt: int | None = None  # the number of a mark in the warehouse that commits with the rows
    hooks: tuple[int, ...] = ()  # checksums of the post-hooks that are done, if the rows landed


class RunRequest(Struct, kw_only=True, frozen=True, omit_defaults=True):
    """One command, with its flags."""

    command: Command
    select: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    selector: str | None = None
    resource_types: tuple[str, ...] = ()
    exclude_resource_types: tuple[str, ...] = ()
    indirect_selection: IndirectSelection | None = None  # None defers to the project's flags, then "eager"
    only: tuple[str, ...] | None = None  # exactly these unique ids, whatever is selected: a retry
    state: str | None = None
    defer: bool = False
    defer_state: str | None = None
    defer_target: str | None = None  # it needs no `defer`, and comes before any saved state
    favor_state: bool = False
    full_refresh: bool = False
    reuse: bool | None = None  # None defers to the project's flags
    empty: bool = False
    sample: str | None = None
    event_time_start: datetime | None = None
    event_time_end: datetime | None = None
    show_seeds: bool = False
    store_failures: bool = False
    fail_fast: bool = False
    warn_error: bool = False
    warn_error_options: dict[str, Any] = {}
    write_json: bool = True
    introspect: bool = True
    compile: bool = True  # docs generate
    empty_catalog: bool = False
    inline: str | None = None  # compile and show, and run-operation's --sql
    limit: int = 5
    longest_value: int | None = None  # `show` may cut longer ones, since its table would not print them
    macro: str | None = None
    macro_args: dict[str, Any] = {}
    output_path: str | None = None  # source freshness
    previous_batches: dict[str, Any] = {}  # a retry's `batch_results` of each microbatch model
    previous_appends: dict[str, Append] = {}  # a retry's last `AppendNoted.append` of each model


class Deferral(Struct, frozen=True):
    """Where the parents that are not built on this target are read. One of the first two is given."""

    target: str | None = None  # another target of the profile
    state: str | None = None  # a folder with a manifest.json; a relative one starts at the project
    favor: bool = False  # read there even those that are built here

    @classmethod
    def of(cls, request: RunRequest) -> "Deferral | None":
        if request.defer_target:
            return cls(request.defer_target, None, request.favor_state)
        if not (request.defer or request.command is Command.CLONE):
            return None
        if not (folder := request.defer_state or request.state):
            raise TransformError(  # dbt's adapter tests match the whole sentence
                "--state or --defer-state are required for deferral, but neither was provided.",
                ErrorKind.RUNTIME,
            )
        return cls(None, folder, request.favor_state)

    @property
    def name(self) -> str:
        return self.target or self.state or ""


def deferring(request: RunRequest, deferral: Deferral | None) -> RunRequest:
    if deferral is None:
        return request
    return replace(
        request,
        defer=True,
        defer_target=deferral.target,
        defer_state=deferral.state,
        favor_state=deferral.favor,
    )
