"""The processor time and the memory that the template on this thread has taken.

The thread reads its own meter, at a turn of a loop or the start of a macro. So nothing is
interrupted halfway, and neither a busy machine nor another thread's work counts.
"""

import resource
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic, thread_time
from typing import NamedTuple

from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.errors import OverLimit
from tui_transform.engine.templating.file_guard import unguarded
from tui_transform.engine.templating.scope import current_scope

MAX_SECONDS = 20.0
MAX_BYTES = 512 * 2**20
# More for each node, if the template walks the whole project.
SECONDS_PER_NODE = 0.05
BYTES_PER_NODE = 2**17
RUNAWAY_HINT = "Look for a loop or a recursion that never ends."

_STATM = Path("/proc/self/statm")
_READING_INTERVAL = 0.01  # nearly every template ends before its first reading
_TRIAL_SHARE = 0.05
_GRACE_SECONDS = 0.25  # the macros that tidy up after a cancellation must get to finish


class _Reading(NamedTuple):
    seconds: float
    resident: int = 0
    touched_here: int = 0  # bytes of the pages that this thread was first to use
    touched_elsewhere: int = 0

    def bytes_since(self, earlier: "_Reading") -> int:
        """As much of the process's growth as can only be this thread's. DuckDB has threads of its own."""
        growth = self.resident - earlier.resident
        if growth > 0 and (others := self.touched_elsewhere - earlier.touched_elsewhere) > 0:
            return max(0, min(growth - others, self.touched_here - earlier.touched_here))
        return growth


def _reading() -> _Reading:
    if not _STATM.exists():  # only Linux tells a thread's memory from the rest
        return _Reading(thread_time())
    page = resource.getpagesize()
    with unguarded():
        resident = int(_STATM.read_bytes().split()[1])
    here = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
    everywhere = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    return _Reading(thread_time(), resident * page, here * page, (everywhere - here) * page)


class _Meter(threading.local):
    cancellation: Cancellation | None = None
    depth = 0  # of templates and macros, which share what the outermost is allowed
    due = 0.0
    last: _Reading | None = None
    seconds = 0.0
    held = 0
    printed = 0
    share = 1.0  # of the time that a template is allowed

    def start(self) -> None:
        self.due = monotonic() + _READING_INTERVAL
        self.last = None
        self.seconds = 0
        self.held = 0
        self.printed = 0

    def read(self) -> None:
        now = _reading()
        if self.last:
            self.seconds += now.seconds - self.last.seconds
            self.held = max(0, self.held + now.bytes_since(self.last))
        self.last = now
        self.due = monotonic() + _READING_INTERVAL


METER = _Meter()


def tick() -> None:
    """Raises if the template has had its share, or its run is cancelled."""
    if monotonic() < METER.due:
        return
    METER.read()
    if METER.cancellation and METER.seconds > _GRACE_SECONDS:
        METER.cancellation.check()
    nodes = current_scope.get().nodes_in_view()
    if METER.seconds > (seconds := MAX_SECONDS + SECONDS_PER_NODE * nodes) * METER.share:
        raise OverLimit(f"This template computes for over {seconds:g} seconds.", hint=RUNAWAY_HINT)
    if METER.held > (size := MAX_BYTES + BYTES_PER_NODE * nodes):
        raise OverLimit(f"This template takes over {size >> 20:,} MiB of memory.", hint=RUNAWAY_HINT)


@contextmanager
def on_trial() -> Iterator[None]:
    """Around work that is done again if it fails. A template that never ends is not waited for twice."""
    METER.share = _TRIAL_SHARE
    try:
        yield
    finally:
        METER.share = 1.0


@contextmanager
def unmetered() -> Iterator[None]:
    """Around work that a template asks for but does not do: a statement, or the reading of its rows."""
    if not METER.depth:
        yield
        return
    if METER.last:
        METER.read()
    paused = dict(vars(METER))
    METER.depth = 0  # a Python model may call macros, which start afresh
    try:
        yield
    finally:
        vars(METER).update(paused)
        METER.last = METER.last and _reading()
