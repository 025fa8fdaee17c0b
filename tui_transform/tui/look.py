"""How statuses are shown."""

from enum import IntEnum

from tui_transform.engine.core.events import NodeResult, Status


class State(IntEnum):
    """Where a node stands, most pressing first."""

    FAILED = 0
    WARNED = 1
    RUNNING = 2
    SKIPPED = 3
    DONE = 4
    WAITING = 5
    IDLE = 6


# A symbol as well as a colour, because some terminals and some eyes have no colours.
STATE_LOOK = {
    State.FAILED: ("✗", "error"),
    State.WARNED: ("!", "warning"),
    State.RUNNING: ("▶", "primary"),
    State.SKIPPED: ("⊘", "muted"),
    State.DONE: ("✓", "success"),
    State.WAITING: ("○", "muted"),
    State.IDLE: ("·", "muted"),
}


def state_of(result: NodeResult) -> State:
    if result.cancelled or result.status is Status.SKIPPED:
        return State.SKIPPED
    if result.status.is_failure:
        return State.FAILED
    return State.WARNED if result.status is Status.WARN else State.DONE
