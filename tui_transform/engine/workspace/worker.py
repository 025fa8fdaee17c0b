"""Runs and queries in the project's background worker, which masks whatever it sends."""

import socket
from typing import TYPE_CHECKING

from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.events import Emit, RunFinished
from tui_transform.engine.core.reports.run_records import JobPlanner
from tui_transform.engine.core.reports.typed_commands import TypedCommand
from tui_transform.engine.history.step_process import run_as_process
from tui_transform.engine.worker.client import WorkerClient
from tui_transform.engine.workspace.runs import Runs

if TYPE_CHECKING:
    from tui_transform.engine.workspace.retry import Retry


class Worker(WorkerClient):
    """The client, for a front end that has the project's `Runs`."""

    def __init__(self, runs: Runs) -> None:
        super().__init__(runs.root)
        self.runs = runs

    def start_retry(self, retry: "Retry", answers: dict[str, str]) -> str:
        """Returns the first run's id."""
        return self.start_planned_retry(retry._plan, answers)


def run_apart(command: TypedCommand, emit: Emit, cancellation: Cancellation) -> RunFinished:
    """In a process of its own, which masks what it prints. Each line of that is one message."""
    return run_as_process(command.arguments, command.options, None, emit, cancellation)


def serve(listener: int, plan_job: JobPlanner) -> None:
    """Be the worker, on an inherited socket."""
    from tui_transform.engine.worker.server import Server

    Server(socket.socket(fileno=listener), plan_job).serve()
