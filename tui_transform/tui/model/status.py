"""How statuses are shown."""

from collections.abc import Mapping
from enum import IntEnum

from tui_transform.engine.core.events import NodeResult, Status
from tui_transform.tui.paint.lines import Line, Span, joined


class State(IntEnum):
    """Where a node stands, most pressing first."""

    FAILED = 0
    TEST_FAILED = 1  # of the node that the test is about, which did build
    WARNED = 2
    RUNNING = 3
    SKIPPED = 4
    STALE = 5
    DONE = 6
    WAITING = 7
    IDLE = 8


# A symbol as well as a colour, because some terminals and some eyes have no colours.
STATE_LOOK = {
    State.FAILED: ("✗", "error"),
    State.TEST_FAILED: ("≠", "error"),
    State.WARNED: ("!", "warning"),
    State.RUNNING: ("▶", "primary"),
    State.SKIPPED: ("⊘", "muted"),
    State.STALE: ("↻", "warning"),
    State.DONE: ("✓", "success"),
    State.WAITING: ("○", "muted"),
    State.IDLE: ("·", "muted"),
}
LEVEL_INKS = {"warn": "warning", "error": "error"}


def state_of(result: NodeResult) -> State:
    return State.SKIPPED if result.cancelled else state_of_status(result.status)


def state_of_status(status: Status) -> State:
    if status is Status.SKIPPED:
        return State.SKIPPED
    if status.is_failure:
        return State.FAILED
    return State.WARNED if status is Status.WARN else State.DONE


def status_mark(state: State) -> Span:
    """At the start of a row."""
    symbol, ink = STATE_LOOK[state]
    return f" {symbol} ", ink


def tally(counts: Mapping[State, int]) -> Line:
    """Such as `✓10 ✗1`, in the order given."""
    parts = ([(f"{STATE_LOOK[state][0]}{n}", STATE_LOOK[state][1])] for state, n in counts.items() if n)
    return joined(parts, (" ", ""))
