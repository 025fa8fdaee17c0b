"""Which written values a type cannot hold, and a warehouse would round or cut without a word."""

import re
import struct
from collections.abc import Callable
from decimal import Decimal
from enum import Enum, auto

from msgspec import Struct

from tui_transform.engine.builtins.registry import dispatched
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.sql.dialect import TypeFamily

_TYPE = re.compile(
    r"\s*(?P<name>\w*(?:\s+(?:varying|precision))?)\s*(?:\(\s*(?P<size>\d+)\s*(?:,\s*(?P<scale>\d+)\s*)?\))?"
    r"(?P<zoned>\s*with\s+(?:local\s+)?time\s+zone)?"
)
_NUMBER = re.compile(r"\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,4})?\s*")
_CLOCK = re.compile(r"(\d\d?:\d\d(?::\d\d)?)(?:\.(\d+))?\s*(?:[-+]([\d:]+))?")


class Loss(Enum):
    FRACTION = auto()  # all of it, in a column of whole numbers
    FLOAT_DIGITS = auto()
    OTHER = auto()


class Narrowing(Struct, frozen=True):
    loss: Loss
    changes: Callable[[str], bool]  # false for text that is no value of the type: a cast refuses that aloud


class Member(Struct, frozen=True):
    """What a nested type holds: a list's items, or one field of a struct."""

    data_type: str
    values_in: Callable[[str], list[str]]


@dispatched
def members_of_type(scope: NodeScope, data_type: str) -> list[Member]:
    return []


def narrowings_of(scope: NodeScope, data_type: str) -> list[Narrowing]:
    """At most one for a plain type, and those of its members for a nested one."""
    if members := scope.call("members_of_type", data_type):
        return [_within(one, inner) for one in members for inner in narrowings_of(scope, one.data_type)]
    written = _parts(data_type.lower())
    meant = _parts(scope.dialect.standard_types.get(written["name"], written["name"]))
    size, scale = (written if written["size"] else meant).group("size", "scale")
    zoned = bool(written["zoned"] or meant["zoned"])
    family = scope.dialect.type_family(meant["name"])
    scalar = _of_scalar(meant["name"], family, int(size) if size else None, int(scale or 0), zoned)
    return [scalar] if scalar else []


def _within(member: Member, inner: Narrowing) -> Narrowing:
    return Narrowing(inner.loss, lambda text: any(map(inner.changes, member.values_in(text))))


def _parts(data_type: str) -> re.Match[str]:
    parts = _TYPE.match(data_type)
    assert parts  # each of them is optional
    return parts


def _of_scalar(
    name: str, family: TypeFamily | None, size: int | None, scale: int, zoned: bool
) -> Narrowing | None:
    if family is TypeFamily.INTEGER or (family is TypeFamily.DECIMAL and size):
        return Narrowing(Loss.OTHER if scale else Loss.FRACTION, lambda text: _exceeds_scale(text, scale))
    if name in ("real", "float4") or (name == "float" and size and size <= 24):
        return Narrowing(Loss.FLOAT_DIGITS, lambda text: len(text) > 3 and _exceeds_float(text, "f"))
    if family is TypeFamily.FLOAT:
        return Narrowing(Loss.FLOAT_DIGITS, lambda text: len(text) > 15 and _exceeds_float(text, "d"))
    if name.startswith("bool"):
        return Narrowing(Loss.OTHER, lambda text: bool(_NUMBER.fullmatch(text)) and float(text) not in (0, 1))
    if family is TypeFamily.TEXT and size:
        return Narrowing(Loss.OTHER, lambda text: len(text) > size)
    if name == "date":
        return Narrowing(Loss.OTHER, _is_past_midnight)
    if name in ("time", "timestamp"):
        digits = 6 if size is None else size
        return Narrowing(Loss.OTHER, lambda text: _exceeds_time(text, name, digits, zoned))
    return None


def _exceeds_scale(text: str, scale: int) -> bool:
    if text.isdigit() or not _NUMBER.fullmatch(text):
        return False
    return len(f"{Decimal(text):f}".partition(".")[2].rstrip("0")) > scale


def _exceeds_float(text: str, layout: str) -> bool:
    """No float is exactly 0.1, so it need only give back the digits that were written."""
    if not _NUMBER.fullmatch(text):
        return False
    [stored] = struct.unpack(layout, struct.pack(layout, float(text)))
    written = Decimal(text)
    digits = len("".join(map(str, written.as_tuple().digits)).rstrip("0")) or 1
    return Decimal(f"{stored:.{digits - 1}e}") != written


def _is_past_midnight(text: str) -> bool:
    clock = _CLOCK.search(text)
    return clock is not None and bool((clock[1] + (clock[2] or "")).strip("0:"))


def _exceeds_time(text: str, name: str, digits: int, zoned: bool) -> bool:
    if not (clock := _CLOCK.search(text)):
        return False
    loses_date = name == "time" and bool(text[: clock.start()].strip())
    loses_offset = not zoned and bool((clock[3] or "").strip("0:"))
    return loses_date or loses_offset or len((clock[2] or "").rstrip("0")) > digits
