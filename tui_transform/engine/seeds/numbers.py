"""Numbers in a seed: how they are written, and the narrowest type that keeps them."""

import math
import re
from collections.abc import Collection
from decimal import Decimal
from enum import Enum
from functools import partial

from tui_transform.engine.seeds.spool import mapped
from tui_transform.engine.seeds.table import MAX_DIGITS, Kind, Respell

MARKS = ",\u00a0\u202f. eE"  # they decide which ways of reading are worth trying
DOUBLE_DIGITS = 15  # always survive a double
_NO_COINCIDENCE = 1e-9

_SHORT_INTEGER = re.compile(r"-?(?:0|[1-9][0-9]{0,8})")
_PLAIN = re.compile(
    r"[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?"
    r"|[-+]0[0-9]+\.[0-9]+"  # padded like a code, but no code has both a sign and a fraction
)
_AMOUNT = re.compile(r"(-?)([$£€¥]?) ?(-?[0-9.][0-9.,]*) ?([%€]?)")
_NOT_FINITE = re.compile(r"[-+]?(?:nan|inf|infinity)", re.IGNORECASE)
_SPACES = " \u00a0\u202f'\u2019"


def _written_with(mark: str, groups: str) -> re.Pattern[str]:
    whole = rf"0|[1-9][0-9]*|[1-9][0-9]{{0,2}}(?:[{groups}{_SPACES}][0-9]{{3}})+"
    return re.compile(rf"[-+]?(?:{whole})(?:[{mark}][0-9]+)?(?:[eE][-+]?[0-9]{{1,3}})?")


class Notation(Enum):
    """The decimal mark, and then the mark between thousands."""

    POINT = ".,"
    COMMA = ",."

    def fits(self, values: Collection[str]) -> bool:
        return all(map(_PATTERNS[self].fullmatch, values))

    @property
    def respell(self) -> Respell:
        mark = self.value[0]
        group = self.value[1]
        table = str.maketrans(mark, ".", group + _SPACES)
        return lambda value: value.translate(table)


_PATTERNS = {notation: _written_with(notation.value[0], notation.value[1]) for notation in Notation}


def has_local_marks(text: str) -> bool:
    """A comma, or the unbreakable space that a spreadsheet puts between thousands."""
    return any(mark in text for mark in ",\u00a0\u202f")


def notations(values: Collection[str], marks: str) -> list[Notation]:
    """Those that could have written the values. Empty if no value has a mark to read."""
    if not has_local_marks(marks) and ("." not in marks or " " in marks):  # "555 123.456" is text
        return []
    return [notation for notation in Notation if notation.fits(values)]


def groups_thousands(values: Collection[str]) -> bool:
    """A format that writes 12 without decimals would write 1.25 as 1,25, and never as 1,250."""
    return any(map(str.isdigit, values)) and any(value[-4:-3] == "," and value[-1] == "0" for value in values)


def without_unit(values: Collection[str]) -> Respell | None:
    """For amounts that all carry one currency or percent sign."""
    if not all(map(_AMOUNT.fullmatch, values)):
        return None
    units = {_AMOUNT.sub(r"\2\4", value) for value in values if value != "0"}
    if len(units) != 1 or len(unit := units.pop()) != 1:
        return None
    number = partial(_AMOUNT.sub, r"\1\3")
    if unit in "$£¥" and Notation.POINT.fits(mapped(number, values)):  # elsewhere a comma may be decimal
        return lambda value: number(value).replace(",", "")
    return number


def may_be_number(value: str) -> bool:
    """In some column, by some way of reading."""
    amount = _AMOUNT.fullmatch(value)
    patterns = (_PLAIN, _NOT_FINITE, *_PATTERNS.values())
    return bool(amount and amount[2] + amount[4]) or any(one.fullmatch(value) for one in patterns)


def number_kind(values: Collection[str]) -> tuple[Kind, int] | None:
    """The kind and scale of plainly written numbers. None if one has leading zeros, or is no number."""
    if all(map(_SHORT_INTEGER.fullmatch, values)):
        return Kind.INTEGER, 0
    if all(map(_PLAIN.fullmatch, values)):
        return _whole_kind(values) if all(map(_is_whole, values)) else _fraction_kind(values)
    if not all(_PLAIN.fullmatch(value) or _NOT_FINITE.fullmatch(value) for value in values):
        return None
    is_double = any(map(_PLAIN.fullmatch, values)) and all(
        map(_survives_double, filter(_PLAIN.fullmatch, values))
    )
    return (Kind.DOUBLE, 0) if is_double else None


def in_full(value: str, kind: Kind) -> str:
    """A warehouse may read an exponent through a double, and refuse `2.00` for an integer."""
    has_exponent = "e" in value or "E" in value
    if kind is Kind.DECIMAL:
        return f"{Decimal(value):f}" if has_exponent else value
    return str(int(Decimal(value))) if has_exponent or "." in value else value


def _is_whole(value: str) -> bool:
    return value.isdigit() or (number := Decimal(value)) == number.to_integral_value()


def _whole_kind(values: Collection[str]) -> tuple[Kind, int] | None:
    low = min(map(Decimal, values))
    high = max(map(Decimal, values))
    if low >= -(2**31) and high < 2**31:
        return Kind.INTEGER, 0
    if any(value[0] == "+" for value in values):  # a telephone number
        return None
    if low >= -(2**63) and high < 2**63:
        return Kind.BIGINT, 0
    return _decimal_kind(values) or _fraction_kind(values)


def _fraction_kind(values: Collection[str]) -> tuple[Kind, int] | None:
    is_double = all(map(_survives_double, values)) or _are_doubles_in_full(values)
    return (Kind.DOUBLE, 0) if is_double else _decimal_kind(values)


def _survives_double(value: str) -> bool:
    if len(value) <= DOUBLE_DIGITS and "e" not in value.lower():
        return True
    return Decimal(repr(float(value))) == Decimal(value)


def _are_doubles_in_full(values: Collection[str]) -> bool:
    """Exports write 0.1 as 0.10000000000000001. True if too many values end like that for chance."""
    chance = 1.0
    counted = set()
    for value in values:
        written = Decimal(value)
        double = float(value)
        last_place = Decimal(1).scaleb(int(written.as_tuple().exponent))
        if not math.isfinite(double) or abs(Decimal(double) - written) * 2 > last_place:
            return False
        own_chance = float(last_place) / math.ulp(double)
        if own_chance < 1 and chance >= _NO_COINCIDENCE and value not in counted:
            chance *= own_chance
            counted.add(value)
    return chance < _NO_COINCIDENCE


def _decimal_kind(values: Collection[str]) -> tuple[Kind, int] | None:
    scale = 0
    whole_digits = 0
    for number in map(Decimal, values):
        scale = max(scale, -int(number.as_tuple().exponent))
        whole_digits = max(whole_digits, number.adjusted() + 1)
    return (Kind.DECIMAL, scale) if whole_digits + scale <= MAX_DIGITS else None
