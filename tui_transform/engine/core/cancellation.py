"""Stopping a run or a preview from another thread."""

import threading
import time
from collections.abc import Callable

from tui_transform.engine.core.errors import Cancelled

_REPEAT_SECONDS = 0.05


class Listener(threading.Thread):
    """A thread that only waits for a cancellation. It holds no lock, so the process may fork beside it."""


class Cancellation:
    def __init__(self) -> None:
        self.requested = False
        self._interrupts: dict[int, Callable[[], None]] = {}

    def cancel(self) -> None:
        """Returns at once, so a signal handler may call it."""
        if not self.requested:
            self.requested = True
            self.interrupt_running()

    def interrupt_running(self) -> None:
        """Stop the statements under way, without refusing later ones."""
        threading.Thread(target=self._interrupt, args=[dict(self._interrupts)], daemon=True).start()

    def check(self) -> None:
        if self.requested:
            raise Cancelled

    def enter(self, interrupt: Callable[[], None]) -> None:
        """This thread starts something that `interrupt` can stop. Pair it with `leave`."""
        self._interrupts[threading.get_ident()] = interrupt
        if self.requested:
            self.leave()
            raise Cancelled

    def leave(self) -> None:
        self._interrupts.pop(threading.get_ident(), None)

    def _interrupt(self, running: dict[int, Callable[[], None]]) -> None:
        # An interrupt that arrives just before its statement starts is lost, so repeat it.
        while running := {
            thread: stop for thread, stop in running.items() if self._interrupts.get(thread) is stop
        }:
            for stop in running.values():
                stop()
            time.sleep(_REPEAT_SECONDS)
