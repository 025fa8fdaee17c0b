"""Small pieces of wording that the console, the screen and reports share."""

import time
from functools import lru_cache

_PLURALS = {"analysis": "analyses", "child": "children", "saved query": "saved queries", "match": "matches"}


def plural(noun: str) -> str:
    return _PLURALS.get(noun, f"{noun}s")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else plural(noun)}"


def first_line(text: str | None) -> str:
    return (text or "").strip().partition("\n")[0]


def shortened(text: str, most: int) -> str:
    """The dots also tell the masking of secrets that one may have been cut in two."""
    return text if len(text) <= most else f"{text[: most - 3]}..."


def seconds(duration: float) -> str:
    return f"{duration:.2f}s" if duration < 60 else clock(duration)


def clock(duration: float) -> str:
    minutes, rest = divmod(max(int(duration), 0), 60)
    return f"{minutes}:{rest:02}" if minutes < 60 else f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


@lru_cache(maxsize=1)
def local_time(second: int) -> str:
    """Each reading of the local time asks the system about the time zone."""
    return time.strftime("%H:%M:%S", time.localtime(second))
