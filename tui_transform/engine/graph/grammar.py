"""The selector language: what it can say, and how it is read from text."""

import re
from typing import Literal

from msgspec import Struct

from tui_transform.engine.core.errors import TransformError, did_you_mean, refusal
from tui_transform.engine.core.request import IndirectSelection

METHODS = (
    *("fqn", "tag", "path", "file", "package", "source", "config", "resource_type", "test_type"),
    *("test_name", "exposure", "metric", "semantic_model", "saved_query", "unit_test", "group"),
    *("access", "version", "state", "result", "source_status", "selector"),
)

OPERATORS_BEFORE = re.compile(r"(?P<at>@)?(?:(?P<depth>[0-9]{0,9})\+)?")
_OPERATOR_AFTER = re.compile(r"\+(?P<depth>[0-9]{0,9})\Z")
_METHOD = re.compile(r"([\w.]+):")


class Criterion(Struct, frozen=True):
    """One method and value, with its graph operators. A depth is 0 for no step and None for all."""

    method: str  # with its arguments, as in `config.meta.owner`
    value: str
    parents: int | None = 0
    children: int | None = 0
    childrens_parents: bool = False
    indirect_selection: IndirectSelection | None = None


class Combination(Struct, frozen=True):
    operator: Literal["union", "intersection", "difference"]
    parts: tuple["Criterion | Combination", ...]
    typed: str | None = None  # its text, if it comes from the command line and not selectors.yml


Expression = Criterion | Combination


def parse_selector(text: str) -> Combination:
    """Spaces make a union, and commas, which bind tighter, an intersection."""
    words = [_intersection(text, *word.span()) for word in re.finditer(r"\S+", text)]
    return Combination("union", tuple(words), text)


def _intersection(text: str, start: int, end: int) -> Combination:
    word = text[start:end]
    parts = []
    for part in word.split(","):
        parts.append(parse_criterion(text, start, start + len(part)))
        start += len(part) + 1
    return Combination("intersection", tuple(parts), word)


def parse_criterion(text: str, start: int = 0, end: int | None = None) -> Criterion:
    end = len(text) if end is None else end
    before = OPERATORS_BEFORE.match(text, start, end)
    assert before
    method = _METHOD.match(text, before.end(), end)
    value_start = (method or before).end()
    after = _OPERATOR_AFTER.search(text, value_start, end)
    value = text[value_start : after.start() if after else end]
    if method and (complaint := method_complaint(method[1])):
        raise _syntax_error(text, method.start(), complaint)
    if not value:
        raise _syntax_error(text, value_start, f"A {'value' if method else 'name'} is missing.")
    if not method and value[0] in "+@":
        raise _syntax_error(text, value_start, f"This '{value[0]}' is out of place.")
    if after and value.endswith("+"):
        raise _syntax_error(text, after.start(), "This '+' is out of place.")
    if after and before["at"]:
        raise _syntax_error(text, after.start(), 'The "@" prefix and "+" suffix are incompatible.')
    return Criterion(
        method[1] if method else implied_method(value),
        value,
        parents=_depth(before["depth"]),
        children=_depth(after["depth"] if after else None),
        childrens_parents=bool(before["at"]),
    )


def implied_method(value: str) -> str:
    if "/" in value:
        return "path"
    return "file" if value.lower().endswith((".sql", ".py", ".js", ".csv")) else "fqn"


def method_complaint(method: str) -> str | None:
    name = method.partition(".")[0]
    if method == "config":
        return "The config method needs a key, as in config.materialized:table."
    if name in METHODS:
        return None
    return f"There is no method '{name}'. {did_you_mean(name, METHODS) or ''}".rstrip()


def _depth(digits: str | None) -> int | None:
    if digits is None:
        return 0
    return int(digits) if digits else None


def _syntax_error(text: str, position: int, complaint: str) -> TransformError:
    shown = re.sub(r"\s", " ", text)
    return refusal(
        f"Invalid selector at character {position + 1}: {complaint}", f"{shown}\n{' ' * position}^"
    )
