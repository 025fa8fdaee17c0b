"""The single stream through which a run speaks to the console, the log, the journal and the screen."""

import time
from collections.abc import Callable, Iterable
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal

from msgspec import Struct, field

from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.errors import Location, Problem
from tui_transform.engine.core.request import Append

Level = Literal["debug", "info", "print", "warn", "error"]  # "print" is output that a macro asked for


class Status(StrEnum):
    """The statuses of run_results.json and sources.json."""

    SUCCESS = "success"
    PASS = "pass"
    WARN = "warn"
    FAIL = "fail"
    ERROR = "error"
    SKIPPED = "skipped"
    PARTIAL_SUCCESS = "partial success"
    RUNTIME_ERROR = "runtime error"
    NO_OP = "no-op"
    REUSED = "reused"

    @property
    def is_failure(self) -> bool:
        return self in _FAILURES


_FAILURES = (Status.FAIL, Status.ERROR, Status.PARTIAL_SUCCESS, Status.RUNTIME_ERROR)


class Timing(Struct, gc=False):
    name: str
    started_at: datetime
    completed_at: datetime


class NodeResult(Struct, kw_only=True, omit_defaults=True):
    unique_id: str
    status: Status = Status.SUCCESS
    message: str | None = None  # for a skipped node, why
    reason: str | None = None  # under --reuse, why it was not reused
    failures: int | None = None
    execution_time: float = 0.0
    thread_id: str = "main"
    timing: list[Timing] = []
    adapter_response: dict[str, Any] = {}
    problem: Problem | None = None
    location: Location | None = None  # of a test that failed or warned
    cancelled: bool = False  # stopped, or never started, because the run was cancelled
    batch_results: dict[str, Any] | None = None
    overload_results: dict[str, list[str]] | None = None
    output: dict[str, Any] | None = None  # for compile, "sql"; for show, "columns" and "rows"
    freshness: dict[str, Any] | None = None  # the fields that only sources.json has


class PlannedNode(Struct, gc=False, array_like=True):
    unique_id: str
    label: str
    kind: str  # the materialization of a model, else the resource type
    path: str = ""  # as in manifest.json


class _Event(Struct, tag=True, tag_field="event", omit_defaults=True):
    pass


class RunStarted(_Event):
    invocation_id: str
    command: Command
    target: str
    threads: int
    started_at: datetime
    nodes: list[PlannedNode]  # hooks included


class NodeStarted(_Event):
    unique_id: str
    thread_id: str
    at: float = field(default_factory=time.time)  # for a screen that attaches later


class NodeProgress(_Event):
    unique_id: str
    percent: float


class AppendNoted(_Event):
    """Comes before a model appends rows, and again once it is known whether they landed. Retries read it."""

    unique_id: str
    append: Append


class SqlSent(_Event):
    unique_id: str | None
    sql: str


class NodeFinished(_Event):
    result: NodeResult


class Message(_Event):
    level: Level
    text: str
    unique_id: str | None = None
    name: str | None = None  # dbt's name for a warning, which warn_error_options refers to
    location: Location | None = None  # of a parser's warning, whose text begins with it


class RunFinished(_Event):
    """The last event of every run, and the only one of a run that could not start."""

    exit_code: int  # 0 all well, 1 a node failed, 2 the run could not start or was cancelled
    elapsed: float
    problems: list[Problem] = []  # those that belong to no node's result
    cancelled: bool = False


Event = RunStarted | NodeStarted | NodeProgress | AppendNoted | SqlSent | NodeFinished | Message | RunFinished
Emit = Callable[[Event], None]
Warn = Callable[[str, str], None]  # takes the text, and the name that warn_error_options knows it by


def ignore(event: Event) -> None:
    """An `Emit` for callers that want no events."""


def results_in(events: Iterable[Event]) -> list[NodeResult]:
    return [event.result for event in events if isinstance(event, NodeFinished)]
