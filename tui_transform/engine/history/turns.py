"""Runs on one target take turns in the order of their starts, and the target may not change meanwhile."""

import fcntl
import time
from typing import IO, Any

from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.errors import ErrorKind, Problem
from tui_transform.engine.core.events import Emit, Message
from tui_transform.engine.core.reports.run_records import RunRecord
from tui_transform.engine.history.store import History
from tui_transform.engine.project.project import Project

_RETRY_SECONDS = 0.1
Destination = dict[str, Any]


def wait_for_turn(
    history: History, run: RunRecord, lock: IO[bytes], cancellation: Cancellation, emit: Emit
) -> bool:
    """Takes `lock` and says whether it had to wait, or raises `Cancelled`.

    The kernel frees the lock of a process that dies.
    """
    told = None
    waited = False
    while (ahead := _first_ahead(history, run)) or not try_to_lock(lock):
        if ahead and ahead.id != told:
            told = ahead.id
            emit(Message("info", f"Waiting for `{ahead.title}` (process {ahead.pid}) on {run.target}."))
        cancellation.check()
        time.sleep(_RETRY_SECONDS)
        waited = True
    return waited


def _first_ahead(history: History, run: RunRecord) -> RunRecord | None:
    earlier = (other for other in history.live_runs() if other.id < run.id)
    return next((other for other in earlier if other.target == run.target), None)


def try_to_lock(lock: IO[bytes]) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def change_of(agreed: Destination | None, project: Project) -> Problem | None:
    """`agreed` is None if the project could not be read at the start."""
    if agreed is None:
        message = f"The target, '{project.target_name}', was not known when this run was started."
    elif field := next((field for field in agreed if agreed[field] != project.target.get(field)), None):
        was = agreed[field]
        now = project.target.get(field)
        message = f"The target's {field} has changed from '{was}' to '{now}' since this was started."
    else:
        return None
    name = agreed["name"] if agreed else project.target_name
    hint = f"Nothing was run. A retry runs it on '{name}', with the settings that the profile has then."
    return Problem(kind=ErrorKind.RUNTIME, message=message, hint=hint)
