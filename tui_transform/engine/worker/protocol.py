"""What a client and the worker say to each other.

A connection carries one `Request`, then any number of events, then one `Reply`. A client cancels a
query by sending anything more, or by hanging up. Messages are pickled, which keeps dates and
decimals as they are: both ends are the same version, run by the same user.
"""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from msgspec import Struct, field

from tui_transform.engine.core.errors import Problem
from tui_transform.engine.core.request import ProjectOptions, RunRequest
from tui_transform.engine.history.retry import RetryPlan

if TYPE_CHECKING:
    from tui_transform.engine.core.reports.queries import Query


class Environment(Struct, frozen=True):
    folder: str = field(default_factory=os.getcwd)
    variables: dict[str, str] = field(default_factory=lambda: dict(os.environ))


class Request(Struct, kw_only=True):
    options: ProjectOptions
    environment: Environment = field(default_factory=Environment)


class StartRun(Request):
    request: RunRequest


class StartJob(Request):
    name: str
    target: str | None = None  # instead of the job's own


class StartRetry(Request):
    plan: RetryPlan
    answers: dict[str, str]


class Ask(Request):
    query: "Query"


class Look(Request):
    """Work that only reads, for a client that the worker would lock out of the warehouse."""

    work: Callable[..., Any]  # it is given a loaded `OpenProject`, and by name `cancellation` and `emit`


class Reply(Struct):
    value: Any = None
    problem: Problem | None = None
    cancelled: bool = False


GREETING = "ready"  # the worker has counted this connection, and stays for as long as it is open
