"""A run before it starts, and what history keeps of it."""

from collections.abc import Callable
from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from tui_transform.engine.core.events import Event
from tui_transform.engine.core.request import ProjectOptions, RunRequest

FORMAT_VERSION = 1


class Outcome(StrEnum):
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    CRASHED = "crashed"  # its process went away before the run ended


class JobPlace(Struct, frozen=True):
    name: str
    step: int  # counted from 1
    steps: int
    so_far: str = ""  # a digest of the steps up to this one, which tells a retry whether they were edited

    @property
    def is_last(self) -> bool:
        return self.step == self.steps


class Step(Struct):
    """One run that is yet to start: a command by itself, or one of a job's."""

    options: ProjectOptions
    request: RunRequest
    job: JobPlace | None = None
    job_options: ProjectOptions | None = None  # the job's own, before this step's flags
    arguments: list[str] = []  # for a command that is not a run of the engine, such as `deps`
    origin: str | None = None  # of a retry: the invocation id of the run that the first retry resumed


# Steps are command lines, which only the command line's layer can read.
# The arguments are the caller's options, the job's name, and a target to use instead of the job's.
JobPlanner = Callable[[ProjectOptions, str, str | None], list[Step]]


class RunRecord(Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    id: str  # ids sort by time
    started_at: datetime
    pid: int
    target: str | None  # None if the project or its profile could not be read
    options: ProjectOptions  # without its `vars`
    request: RunRequest  # without its `macro_args`
    # YAML, with secrets masked. JSON would turn dates and numeric keys into text.
    vars: str = ""
    macro_args: str = ""
    job: JobPlace | None = None
    job_options: ProjectOptions | None = None  # without its `vars`
    job_vars: str = ""
    origin: str | None = None  # as in `Step`
    git_commit: str | None = None
    git_branch: str | None = None
    outcome: Outcome = Outcome.RUNNING
    invocation_id: str | None = None
    elapsed: float | None = None
    counts: dict[str, int] = {}  # nodes by status
    critical_path: list[str] = []

    @property
    def short_id(self) -> str:
        return self.id.rpartition("-")[2]

    @property
    def local_time(self) -> str:
        return f"{self.started_at.astimezone():%Y-%m-%d %H:%M}"

    @property
    def revision(self) -> str:
        return "@".join(filter(None, [self.git_branch, (self.git_commit or "")[:7]]))

    @property
    def title(self) -> str:
        """The command, about as it was typed."""
        request = self.request
        words = [request.command.as_typed, request.macro]
        for flag, values in (("-s", request.select), ("--exclude", request.exclude)):
            words += [flag, *values] if values else []
        words += ["--selector", request.selector] if request.selector else []
        words += ["--full-refresh" if request.full_refresh else None, "--empty" if request.empty else None]
        words += ["--defer-target", request.defer_target] if request.defer_target else []
        words += ["--reuse"] if request.reuse else []
        command = " ".join(filter(None, words))
        command = command if request.only is None else f"retry of {command}"
        return f"{self.job.name}: {command}" if self.job else command


class RunUpdate(Struct):
    """The next events of one run."""

    run: RunRecord  # `run.outcome` is RUNNING until the last update
    events: list[Event]  # the last update ends with RunFinished, even after a crash
    first: bool  # a run not seen before: `events` replays it from its start, and may be empty

    @property
    def last(self) -> bool:
        return self.run.outcome is not Outcome.RUNNING
