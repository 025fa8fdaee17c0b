"""The words and colours for results."""

from tui_transform.engine.core.events import NodeResult, Status

_WORDS = {
    Status.SUCCESS: "OK",
    Status.SKIPPED: "SKIP",
    Status.PARTIAL_SUCCESS: "PARTIAL",
    Status.RUNTIME_ERROR: "ERROR",
}


def status_word(result: NodeResult) -> str:
    return "CANCEL" if result.cancelled else _WORDS.get(result.status) or result.status.upper()


def status_colour(status: Status) -> str:
    if status.is_failure:
        return "red"
    return "yellow" if status in (Status.WARN, Status.SKIPPED) else "green"
