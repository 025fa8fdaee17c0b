"""SQL around what only the warehouse can give: a macro that queries it leaves a hole, and the rest is read.

The hole is filled with a table or column of unknown name, so nothing that it may hide is missed as absent.
"""

import re
from collections.abc import Iterator
from typing import NoReturn, Self

from tui_transform.engine.core.edits import TextEdit
from tui_transform.engine.core.errors import NeedsWarehouse
from tui_transform.engine.templating.sandbox import TrustedCallable

HOLE = "left__to__warehouse"

_AS_QUERY = f"select * from {HOLE}"
_AS_MORE = (f", {HOLE}", HOLE, f"{HOLE},", f"and {HOLE}", f"{HOLE} as (select 1),", " ")
_BEFORE_QUERY = re.compile(r"(?:\A|[()]|\b(?:union|all)|--.*\n|\*/)\s*\Z", re.IGNORECASE)
_LOOK_BACK = 500


class Unanswered(TrustedCallable):
    """What such a macro returns. A template may print it or its parts, but not decide anything by it."""

    def __str__(self) -> str:
        return HOLE

    def __getitem__(self, key: object) -> Self:
        return self

    def __call__(self, *given: object, **named: object) -> Self:
        return self

    def __getattr__(self, name: str) -> Self:
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    def _refuse(self, *others: object) -> NoReturn:
        raise NeedsWarehouse

    __bool__ = __len__ = __iter__ = __contains__ = __int__ = __float__ = __hash__ = _refuse
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse


class Fillings:
    """One way to fill the holes at a time, from the one that hides the most."""

    def __init__(self, sql: str) -> None:
        self._starts = [match.start() for match in re.finditer(HOLE, sql)]
        self._choices = [list(_choices(sql, start)) for start in self._starts]

    @property
    def edits(self) -> list[TextEdit]:
        pairs = zip(self._starts, self._choices, strict=True)
        return [TextEdit(start, start + len(HOLE), choices[0]) for start, choices in pairs]

    def try_another(self, failed_at: int | None) -> bool:
        """For the last hole before the offset at which the filled text could not be read."""
        if failed_at is None or not self._starts:
            return False
        growth = 0
        blamed = 0
        for index, (start, end, text) in enumerate(self.edits):
            if start + growth <= failed_at:
                blamed = index
            growth += len(text) - (end - start)
        del self._choices[blamed][0]
        return bool(self._choices[blamed])


def _choices(sql: str, start: int) -> Iterator[str]:
    end = start + len(HOLE)
    if re.search(r"[\w.'\"`]", sql[max(start - 1, 0) : start] + sql[end : end + 1]):  # in a name or a string
        yield HOLE
        return
    if _BEFORE_QUERY.search(sql[max(start - _LOOK_BACK, 0) : start]):
        yield _AS_QUERY
    yield from _AS_MORE
