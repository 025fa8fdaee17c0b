"""One column as the file has it. The work is done on the distinct values of each part."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import chain

from tui_transform.engine.seeds.numbers import MARKS, Notation, notations
from tui_transform.engine.seeds.spool import Spool, Stream
from tui_transform.engine.seeds.table import NULLS, Kind, Respell, SeedColumn

_AS_NULL: Mapping[str, str | None] = dict.fromkeys(NULLS)


def tidied(cell: str) -> str | None:
    """In a column that turns out not to be text, padding means nothing, and `Null` is no surname."""
    value = cell.strip()
    return None if value.lower() in NULLS else value


class Cells:
    def __init__(self, name: str, spool: Spool) -> None:
        self.name = name
        self.marks = ""  # those of MARKS that its values hold
        self.has_odd_word = False  # one that tidying changes
        self._is_tidy = True
        self._spool = spool
        self._cells: list[Callable[[], list[str]]] = []
        self._values: list[Callable[[], list[str]]] = []
        self._cell_count = 0
        self._value_count = 0

    def add(self, cells: list[str]) -> None:
        values = set(cells).difference(NULLS)
        joined = "".join(values)
        may_be_odd = "null" in joined.lower() or len("".join(map(str.strip, values))) < len(joined)
        if may_be_odd and (odd := [value for value in values if value != tidied(value)]):
            self._is_tidy = False
            self.has_odd_word |= any(map(str.strip, odd))
            values.difference_update(odd)
            values.update(filter(None, map(tidied, odd)))
            joined = "".join(values)
        self.marks = "".join(mark for mark in MARKS if mark in self.marks or mark in joined)
        self._cells.append(self._spool.keep(cells))
        self._values.append(self._spool.keep(list(values)))
        self._cell_count += len(cells)
        self._value_count += len(values)

    @property
    def cells(self) -> Iterator[str]:
        return chain.from_iterable(part() for part in self._cells)

    @property
    def values(self) -> Stream[str]:
        """Tidied, and without NULL. One may come again in a later part."""
        return Stream(lambda: chain.from_iterable(part() for part in self._values), self._value_count)

    @cached_property
    def notations(self) -> list[Notation]:
        return notations(self.values, self.marks)

    def as_text(self) -> SeedColumn:
        return self._column(Kind.TEXT, lambda cells: _AS_NULL, 0)

    def as_kind(self, kind: Kind, respell: Respell | None = None, scale: int = 0) -> SeedColumn:
        def changes(cells: list[str]) -> Mapping[str, str | None]:
            if self._is_tidy and not respell:
                return _AS_NULL
            return {cell: (value := tidied(cell)) and (respell or str)(value) for cell in set(cells)}

        return self._column(kind, changes, scale)

    def _column(
        self, kind: Kind, changes: Callable[[list[str]], Mapping[str, str | None]], scale: int
    ) -> SeedColumn:
        def values() -> Iterator[str | None]:
            parts = (part() for part in self._cells)
            return chain.from_iterable(map(changes(cells).get, cells, cells) for cells in parts)

        return SeedColumn(self.name, kind, Stream(values, self._cell_count), scale)
