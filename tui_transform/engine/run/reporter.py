"""The one point that every event passes: secrets are masked, and the log file is written."""

import threading
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import TextIO

from tui_transform.engine.core.events import (
    Emit,
    Event,
    Message,
    NodeFinished,
    NodeStarted,
    RunFinished,
    RunStarted,
    SqlSent,
)
from tui_transform.engine.core.text.phrases import local_time
from tui_transform.engine.project.secrets import Secrets

LOG_NAME = "dbt.log"  # where CI jobs already look
_MAX_LOG_BYTES = 10 * 2**20
_KEPT_LOGS = 5
_FLUSH_SECONDS = 0.1


class Reporter:
    """An `Emit` that threads may share: the listener gets one event at a time."""

    def __init__(self, listener: Emit, secrets: Secrets) -> None:
        self._listener = listener
        self._secrets = secrets
        self._lock = threading.RLock()
        self._log: TextIO | None = None
        self._flush_due = 0.0

    def __call__(self, event: Event) -> None:
        event = self._secrets.mask_struct(event)
        with self._lock:
            self._listener(event)
            if self._log and (text := describe(event)):
                self._write(self._log, text)

    def _write(self, log: TextIO, text: str) -> None:
        try:
            log.write(f"{local_time(int(time.time()))} [{threading.current_thread().name}] {text}\n")
            if time.monotonic() > self._flush_due:
                log.flush()
                self._flush_due = time.monotonic() + _FLUSH_SECONDS
        except OSError:  # a full disk must not stop the run between two statements
            self.close()

    def open_log(self, folder: Path) -> None:
        path = folder / LOG_NAME
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if path.exists() and path.stat().st_size > _MAX_LOG_BYTES:
                _rotate(path)
            self._log = path.open("a", encoding="utf-8", errors="replace")
        except OSError as error:
            self(Message("warn", f"The log cannot be written to {folder}: {error.strerror}."))

    def close(self) -> None:
        log = self._log
        self._log = None
        with suppress(OSError):
            if log:
                log.close()


def _rotate(path: Path) -> None:
    names = [path, *(path.with_name(f"{path.name}.{number}") for number in range(1, _KEPT_LOGS + 1))]
    for newer, older in reversed(list(pairwise(names))):
        if newer.exists():
            newer.replace(older)


def describe(event: Event) -> str | None:
    match event:
        case SqlSent():
            return f"On {event.unique_id or 'master'}: {event.sql}"
        case NodeStarted():
            return f"START {event.unique_id}"
        case NodeFinished(result):
            took = f"{result.execution_time:.2f}s"
            return f"{result.status.upper()} {result.unique_id} in {took} {result.message or ''}"
        case Message():
            return f"[{event.level}] {event.text}"
        case RunStarted():
            return f"=== {event.started_at:%F} {event.command} on {event.target} | {event.invocation_id}"
        case RunFinished():
            return "\n".join(
                [*map(str, event.problems), f"Exit code {event.exit_code} after {event.elapsed:.2f}s"]
            )
    return None
