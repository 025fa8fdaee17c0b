"""On whose behalf the current thread is sending SQL."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, Token
from typing import Self

from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.templating.meter import METER
from tui_transform.engine.templating.scope import Scope


class Activity:
    """One node's execution, or one preview. Enter it on the thread that sends the statements."""

    _token: Token["Activity | None"]

    def __init__(
        self,
        cancellation: Cancellation | None = None,
        announce: Callable[[str], str] = str,
        tell: Callable[[str], None] = lambda text: None,
        read_only: bool = False,
        scope: Callable[[], Scope] | None = None,
    ) -> None:
        self.scope = scope  # makes one for an adapter that calls macros
        self.read_only = read_only  # its statements go through a `Sandbox`, and nothing is committed
        self.refuses_writes = False  # even those that a sandbox would discard
        self.cancellation = cancellation or Cancellation()
        self.announce = announce  # told of each statement, it returns the text to send
        self.tell = tell  # shows the user a line, such as a request to approve a login
        self.progress: Callable[[], float | None] | None = None  # in percent, while a statement runs

    def __enter__(self) -> Self:
        self._token = current_activity.set(self)
        METER.cancellation = self.cancellation
        return self

    def __exit__(self, *exception: object) -> None:
        current_activity.reset(self._token)
        outer = current_activity.get()
        METER.cancellation = outer.cancellation if outer else None


current_activity: ContextVar[Activity | None] = ContextVar("current_activity", default=None)


def pause(seconds: float) -> None:
    """Wait before another attempt, unless the current activity is cancelled."""
    activity = current_activity.get()
    deadline = time.monotonic() + seconds
    while (remaining := deadline - time.monotonic()) > 0:
        if activity:
            activity.cancellation.check()
        time.sleep(min(remaining, 0.05))


def uncancellable() -> Activity:
    """For statements that put things back, which must be sent even after a cancellation."""
    activity = current_activity.get() or Activity()
    return Activity(Cancellation(), activity.announce, read_only=activity.read_only, scope=activity.scope)


@contextmanager
def refusing_writes() -> Iterator[None]:
    """Meanwhile the current activity sends only statements that read."""
    activity = current_activity.get()
    assert activity and activity.read_only
    before = activity.refuses_writes
    activity.refuses_writes = True
    try:
        yield
    finally:
        activity.refuses_writes = before


def is_read_only() -> bool:
    activity = current_activity.get()
    return activity is not None and activity.read_only
