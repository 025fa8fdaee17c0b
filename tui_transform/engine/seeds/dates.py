"""Dates and times in a seed. Only the year-first forms are recognised unasked."""

import re
from collections.abc import Collection, Iterable
from datetime import date, datetime
from functools import lru_cache, partial

from tui_transform.engine.seeds.table import Kind, Respell

_DAY = r"[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}"
_ISO = r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,6}0*)?)?"
_FORMS = (
    (Kind.DATE, re.compile(_DAY)),
    (Kind.TIMESTAMP, re.compile(rf"{_DAY} [0-9]{{1,2}}:[0-9]{{1,2}}:[0-9]{{1,2}}")),
    (Kind.TIMESTAMP, re.compile(rf"{_ISO}(?:Z|[-+]00(?::?00)?)?")),
    (Kind.TIMESTAMP_TZ, re.compile(rf"{_ISO}(?:Z|[-+][0-9]{{2}}(?::?[0-9]{{2}})?)")),
)
_LONE_DIGIT = re.compile(r"(?<![0-9.])[0-9](?![0-9])")
_LOCAL_DATE = re.compile(r"([0-9]{1,2})[/.-]([0-9]{1,2})[/.-]([0-9]{4}|[0-9]{2})((?:[ T].*)?)")


def moment_kind(values: Collection[str]) -> tuple[Kind, Respell | None] | None:
    """The kind, and how to add any zeros that the values need to be ISO 8601."""
    kind = next((kind for kind, form in _FORMS if all(map(form.fullmatch, values))), None)
    if kind is None:
        return None
    if _are_real(values):
        return kind, None
    padded = partial(_LONE_DIGIT.sub, r"0\g<0>")
    return (kind, padded) if _are_real(map(padded, values)) else None


def _are_real(values: Iterable[str]) -> bool:
    try:
        return all(map(datetime.fromisoformat, values))
    except ValueError:
        return False


def local_readings(values: Collection[str]) -> list[Respell]:
    """Each different way to read all the dates like 01/02/2024 among the values."""
    readings: list[Respell] = []
    for order in ((3, 2, 1), (3, 1, 2), (1, 2, 3)) if any(map(_LOCAL_DATE.fullmatch, values)) else ():
        reading = partial(_read_in, order)
        try:
            all(map(reading, values))
        except ValueError:
            continue
        if all(any(reading(value) != other(value) for value in values) for other in readings):
            readings.append(reading)
    return readings


def _read_in(order: tuple[int, int, int], value: str) -> str:
    match = _LOCAL_DATE.fullmatch(value)
    return f"{_day(*match.group(*order))}{match[4]}" if match else value


@lru_cache(maxsize=2**14)
def _day(year: str, month: str, day: str) -> date:
    full_year = int(year) if len(year) == 4 else datetime.strptime(year, "%y").year
    return date(full_year, int(month), int(day))
