"""Holding a seed of any size in little memory: its parts wait in a temporary file."""

import marshal
import os
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property, partial
from typing import Any, BinaryIO, TypeVar

Item = TypeVar("Item")
Part = TypeVar("Part", str, list[str])

_BYTES_IN_MEMORY = 4 * 2**20


class Spool:
    def __init__(self) -> None:
        self._size = 0

    def keep(self, part: Part) -> Callable[[], Part]:
        """Returns what fetches it."""
        content = marshal.dumps(part, 2)  # a later version would spend time on finding repeats
        self._size += len(content)
        if self._size <= _BYTES_IN_MEMORY:
            return lambda: part
        start = self._file.tell()
        self._file.write(content)
        self._file.flush()
        return partial(self._fetch, start, len(content))

    def _fetch(self, start: int, length: int) -> Any:
        return marshal.loads(os.pread(self._file.fileno(), length, start))

    @cached_property
    def _file(self) -> BinaryIO:
        from tempfile import TemporaryFile

        file = TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file


class Stream(Collection[Item]):
    """Items that are made anew each time that they are read."""

    def __init__(self, make: Callable[[], Iterable[Item]], length: int) -> None:
        self._make = make
        self._length = length

    def __iter__(self) -> Iterator[Item]:
        return iter(self._make())

    def __len__(self) -> int:
        return self._length

    def __contains__(self, item: object) -> bool:
        return any(item == one for one in self)


def mapped(change: Callable[[str], str], values: Collection[str]) -> Stream[str]:
    return Stream(lambda: map(change, values), len(values))
