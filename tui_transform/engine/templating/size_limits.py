"""The size of one value. Python makes or prints a value in one step, which the meter cannot stop."""

from collections.abc import Iterable, Iterator
from itertools import islice
from types import GeneratorType
from typing import Any

from tui_transform.engine.core.errors import OverLimit
from tui_transform.engine.templating.meter import METER, RUNAWAY_HINT, tick

MAX_CHARACTERS = 64 * 2**20
MAX_ITEMS = 5_000_000
MAX_NESTING = 100
MAX_INTEGER_BITS = 100_000

_CONTAINERS = (list, tuple, dict)
_SAMPLE = 8
_LINE_OVERHEAD = 100  # a printed line's event and its entry in the log


def bounded(value: Any) -> Any:
    """An iterator is bounded as it is read, since a filter such as `list` would never return."""
    if isinstance(value, (str, list, tuple)):
        if len(value) > MAX_ITEMS:
            _check_length(value, len(value))
    elif type(value) is GeneratorType or type(value).__module__ == "itertools":
        return _counted(value)
    return value


def _counted(items: Iterator[Any]) -> Iterator[Any]:
    for item in islice(items, MAX_ITEMS):
        tick()
        yield item
    for _ in items:
        _check_length(items, MAX_ITEMS + 1)


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    check_nesting(value)
    return str(value)


def joined(chunks: Iterable[str]) -> str:
    chunks = list(chunks)
    _check_length("", sum(map(len, chunks)))
    return "".join(chunks)


def check_output(chunks: list[Any]) -> None:
    characters = 0
    for chunk in chunks:
        if isinstance(chunk, str):
            characters += len(chunk)
        else:
            check_nesting(chunk)
    _check_length("", characters)


def printed(value: Any) -> str:
    text = as_text(value)
    if METER.depth:
        METER.printed += len(text) + _LINE_OVERHEAD
        _check_length(text, METER.printed)
    return text


def check_operation(operator: str, left: Any, right: Any) -> None:
    """Before a product or a power is computed."""
    if isinstance(left, int) and isinstance(right, int):
        size = left.bit_length()
        if (size + right.bit_length() if operator == "*" else (size - 1) * right) > MAX_INTEGER_BITS:
            raise OverLimit(f"This template makes a number of over {MAX_INTEGER_BITS:,} bits.")
    for repeated, times in ((left, right), (right, left)):
        if isinstance(repeated, (str, list, tuple)) and isinstance(times, int):
            _check_length(repeated, len(repeated) * times)


def _check_length(like: Any, length: float) -> None:
    if isinstance(like, str):
        if length > MAX_CHARACTERS:
            raise OverLimit(
                f"This template makes over {MAX_CHARACTERS >> 20} MiB of text.", hint=RUNAWAY_HINT
            )
    elif length > MAX_ITEMS:
        raise OverLimit(f"This template makes a list of over {MAX_ITEMS:,} items.", hint=RUNAWAY_HINT)


def check_nesting(value: Any) -> None:
    """For a value that is about to be copied or written out."""
    for depth, items in enumerate(_sizes(value) if isinstance(value, _CONTAINERS) else ()):
        _check_length(None, items)
        if depth == MAX_NESTING:
            message = f"This template makes a value that nests over {MAX_NESTING} levels deep."
            raise OverLimit(message, hint=RUNAWAY_HINT)


def _sizes(value: Any, sample: int | None = None) -> Iterator[float]:
    """The items down to each level in turn. A list that is held twice counts twice."""
    level: Iterable[tuple[Any, float]] = [(value, 1)]
    items = 0.0
    while level:
        inner: dict[int, tuple[Any, float]] = {}
        for holder, times in islice(level, sample):
            items += len(holder) * times
            weight = times * len(holder) / sample if sample and len(holder) > sample else times
            for item in islice(holder.values() if isinstance(holder, dict) else holder, sample):
                if isinstance(item, _CONTAINERS):
                    inner[id(item)] = item, weight + inner.get(id(item), (item, 0))[1]
        yield items
        level = inner.values()


class _Vast:
    """Holds the same lists many times over. That costs nothing until it is printed or compared."""

    def __repr__(self) -> str:
        check_nesting(self)
        return super().__repr__()

    def __eq__(self, other: object) -> bool:
        if isinstance(other, _Vast):
            check_nesting(self)
        return super().__eq__(other)

    def __hash__(self) -> int:
        check_nesting(self)
        return super().__hash__()


_VAST = {kind: type(kind.__name__, (_Vast, kind), {}) for kind in _CONTAINERS}
_KINDS = frozenset({*_VAST, *_VAST.values()})


def _holds_containers(holder: Any) -> bool:
    items = holder.values() if isinstance(holder, dict) else holder
    return not _KINDS.isdisjoint(map(type, islice(items, _SAMPLE)))


def nested(value: Any) -> Any:
    """For a container that a template has made of other values."""
    if type(value) not in _VAST:
        return bounded(value)
    for item in value.values() if type(value) is dict else value:
        if isinstance(item, _CONTAINERS) and (len(value) > _SAMPLE or _holds_containers(item)):
            is_vast = max(islice(_sizes(value, _SAMPLE), MAX_NESTING)) > MAX_ITEMS
            return _VAST[type(value)](value) if is_vast else value
    return value
