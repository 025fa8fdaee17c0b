"""Work that must not hold up the keyboard."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any, TypeVar

from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.errors import ErrorKind, TransformError, from_os_error

PAINT_SECONDS = 0.05  # for a save to be shown

T = TypeVar("T")


class Background:
    """Runs work on threads, and hands each outcome to the screen's own thread."""

    def __init__(
        self, post: Callable[[Callable[[], None]], None], failed: Callable[[TransformError], None]
    ) -> None:
        """`post`, called on any thread, has an action done on the screen's. `failed` hears of the errors
        that nobody else asked to."""
        self.post = post
        self._failed = failed
        self._wanted: dict[str, Future[Any]] = {}
        self._turns: dict[str, threading.Lock] = {}
        self._cancellations: dict[str, Cancellation] = {}

    @property
    def idle(self) -> bool:
        return not self._wanted

    def is_busy(self, topic: str) -> bool:
        return topic in self._wanted

    def later(self, delay: float, action: Callable[[], None]) -> None:
        asyncio.get_running_loop().call_later(delay, self.post, action)

    def drop(self, topic: str) -> None:
        """The outcome of this topic's work is no longer wanted."""
        if future := self._wanted.pop(topic, None):
            future.cancel()

    def cancellation(self, topic: str) -> Cancellation:
        """For the work that is about to start under this topic."""
        self._cancellations[topic] = Cancellation()
        return self._cancellations[topic]

    def cancel(self, topic: str) -> bool:
        """Whether its work is going on. That still ends, with an outcome or with Cancelled."""
        if cancellation := self._cancellations.pop(topic, None):
            cancellation.cancel()
        return self.is_busy(topic)

    def start(
        self,
        topic: str,
        work: Callable[[], T],
        done: Callable[[T], None] = lambda _: None,
        failed: Callable[[TransformError], None] | None = None,
        patience: float = 0.0,
        delay: float = 0.0,
    ) -> None:
        """A topic does one thing at a time, and newer work replaces older. Work that ends within
        `patience` seconds is handed over at once, which saves a repaint and its flicker. Work with
        a `delay` leaves the interpreter to others for that long."""
        self.drop(topic)
        future: Future[T] = Future()
        self._wanted[topic] = future

        def hand_over(future: Future[T]) -> None:
            """It is given the future, which holds it: a circle would keep each old reading in memory."""
            if self._wanted.get(topic) is future:
                del self._wanted[topic]
                if isinstance(error := future.exception(), TransformError):
                    (failed or self._failed)(error)
                else:
                    done(future.result())

        turn = self._turns.setdefault(topic, threading.Lock())
        thread = threading.Thread(target=_work_in_turn, args=(turn, work, future, delay), daemon=True)
        thread.start()
        thread.join(patience)
        if future.done():
            hand_over(future)
        else:
            future.add_done_callback(lambda ended: self.post(partial(hand_over, ended)))


def _work_in_turn(turn: threading.Lock, work: Callable[[], T], future: Future[T], delay: float) -> None:
    time.sleep(delay)
    with turn:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except TransformError as error:
                future.set_exception(error.with_traceback(None))  # which leads back to the future
            except OSError as error:
                future.set_exception(from_os_error(error))
            except Exception as error:  # a fault in reading one node must not take the screen down
                future.set_exception(TransformError(f"Internal error: {error!r}", ErrorKind.RUNTIME))
