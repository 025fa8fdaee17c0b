"""Replies as JSON that fits an agent's context."""

from collections.abc import Iterator
from typing import Any

import msgspec

MAX_CHARACTERS = 24_000

_CUT = "... (cut short)"
_SHORTEST_CUT = 400  # no text is cut that is shorter

Reply = dict[str, Any]
_Place = tuple[dict[str, Any] | list[Any], Any, str]  # a container, a key in it, and the name of the field


def present(**fields: Any) -> Reply:
    """Without those that say nothing."""
    return {name: value for name, value in fields.items() if value not in (None, "", [], {}, ())}


def bounded(reply: Reply) -> str:
    """The largest list or text is halved until it fits, and `cut_short` names the fields that were."""
    plain = msgspec.json.decode(_encoded(msgspec.to_builtins(reply, enc_hook=str, str_keys=True)))
    cut: dict[str, None] = {}
    while len(text := _encoded(plain | present(cut_short=list(cut)))) > MAX_CHARACTERS:
        container, key, name = max(_cuttable(plain, ""), key=lambda place: _weight(place[0][place[1]]))
        value = container[key]
        if isinstance(value, dict):
            container[key] = dict(list(value.items())[: len(value) // 2])
        else:
            container[key] = value[: len(value) // 2] + (_CUT if isinstance(value, str) else [])
        cut[name] = None
        if key == "rows":
            plain["more_rows"] = True
    return text


def _cuttable(container: Any, name: str) -> Iterator[_Place]:
    for key, value in container.items() if isinstance(container, dict) else enumerate(container):
        field = name or str(key)
        if isinstance(value, str | list | dict) and value:
            yield container, key, field
        if isinstance(value, list | dict):
            yield from _cuttable(value, field)


def _weight(value: str | list[Any] | dict[str, Any]) -> int:
    """A container of one huge item loses to that item, so that its other items stay."""
    if isinstance(value, str):
        return len(value) if len(value) > _SHORTEST_CUT else 0
    sizes = [len(_encoded(item)) for item in (value.items() if isinstance(value, dict) else value)]
    return sum(sizes) - max(sizes) + 1


def _encoded(value: object) -> str:
    return msgspec.json.encode(value).decode()
