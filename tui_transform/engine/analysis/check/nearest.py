"""The name that a wrong one may have been meant to be."""

import re
from collections.abc import Iterable

from tui_transform.engine.core.errors import closest


def nearest(name: str, names: Iterable[str | None], cutoff: float = 0.7) -> str | None:
    spelled = {other.lower(): other for other in names if other}
    slips = (other for other in spelled if is_slip(name, other))
    return spelled.get(next(slips, None) or closest(name.lower(), spelled, cutoff) or "")


def is_slip(name: str, meant: str | None) -> bool:
    """One key apart. Columns that differ in a digit or a plural are often both real."""
    from rapidfuzz.distance import OSA

    if not meant or len(meant) < 4 or OSA.distance(name.lower(), meant.lower()) != 1:
        return False
    first, second = (re.sub(r"\d|s$", "", word.lower()) for word in (name, meant))
    return first != second


def with_suggestion(message: str, suggestion: str | None) -> str:
    return f"{message} Did you mean '{suggestion}'?" if suggestion else message
