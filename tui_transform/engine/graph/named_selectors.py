"""The definitions in selectors.yml."""

from typing import Any, Literal, get_args

from tui_transform.engine.core.errors import Location, TransformError, did_you_mean, refusal
from tui_transform.engine.core.events import Warn
from tui_transform.engine.core.files.yaml_files import line_of
from tui_transform.engine.core.nodes import Json
from tui_transform.engine.core.request import IndirectSelection
from tui_transform.engine.graph.grammar import (
    Combination,
    Criterion,
    Expression,
    method_complaint,
    parse_criterion,
)

_FILE = "selectors.yml"
_OPERATORS: tuple[Literal["union", "intersection"], ...] = ("union", "intersection")


class NamedSelectors:
    def __init__(self, entries: list[Json], warn: Warn) -> None:
        self._warn = warn
        self.entries: dict[str, Json] = {}
        for entry in entries:
            if not isinstance(entry, dict) or "name" not in entry or "definition" not in entry:
                raise _invalid("A selector needs a name and a definition.", entry)
            self.entries[str(entry["name"])] = entry

    def default(self) -> str | None:
        names = [name for name, entry in self.entries.items() if _is_true(entry.get("default"))]
        if len(names) > 1:
            message = f"Only one selector can be the default, but these all are: {', '.join(names)}."
            raise _invalid(message, self.entries[names[1]])
        return names[0] if names else None

    def expression(self, name: str) -> Expression:
        if name not in self.entries:
            known = f"{_FILE} has: {', '.join(self.entries) or 'none'}."
            raise refusal(f"There is no selector '{name}'.", did_you_mean(name, self.entries) or known)
        return self._read(self.entries[name]["definition"], self.entries[name])

    def _read(self, definition: object, holder: Json) -> Expression:
        if isinstance(definition, str):
            try:
                return parse_criterion(definition)
            except TransformError as error:
                raise _invalid(error.message, holder, error.hint) from None
        if not isinstance(definition, dict):
            raise _invalid("A definition is a string or a mapping, not a list or a number.", holder)
        for operator in _OPERATORS:
            if operator in definition:
                return self._combination(operator, definition, alone=definition is holder.get("definition"))
        criterion = _criterion(definition)
        return self._without(criterion, definition) if "exclude" in definition else criterion

    def _combination(
        self, operator: Literal["union", "intersection"], group: Json, alone: bool
    ) -> Expression:
        if alone and len(group) > 1:
            message = f"'{operator}' must be the definition's only key, but there are: {_keys(group)}."
            raise _invalid(message, group, f"An exclude goes in the {operator}'s list, as an item.")
        items = _items(group, operator)
        exclusions = [item for item in items if isinstance(item, dict) and "exclude" in item]
        if len(exclusions) > 1:
            raise _invalid(f"A {operator} takes one exclude, which can list many things.", exclusions[1])
        kept = Combination(
            operator, tuple(self._read(item, group) for item in items if item not in exclusions)
        )
        if not exclusions:
            return kept
        if len(exclusions[0]) > 1:
            self._warn(
                f"{Location(_FILE, line_of(exclusions[0]))}: an item with `exclude` only excludes, and its "
                "other keys select nothing. Give `exclude` an item of its own.",
                "SelectorExcludeWithOtherKeys",
            )
        return self._without(kept, exclusions[0])

    def _without(self, kept: Expression, holder: Json) -> Expression:
        excluded = (self._read(item, holder) for item in _items(holder, "exclude"))
        return Combination("difference", (kept, *excluded))


def _criterion(definition: Json) -> Criterion:
    if len(definition) == 1:
        [(method, value)] = definition.items()
        options = {}
    elif "method" in definition and "value" in definition:
        method = definition["method"]
        value = definition["value"]
        options = definition
    else:
        raise _invalid(
            f"Expected one key, or `method` and `value`, but found: {_keys(definition)}.", definition
        )
    if complaint := method_complaint(str(method)):
        raise _invalid(complaint, definition)
    if value is None or isinstance(value, dict | list):
        raise _invalid(f"The {method} method takes a single value.", definition)
    indirect = options.get("indirect_selection")
    if indirect not in (None, *get_args(IndirectSelection)):
        raise _invalid(f"indirect_selection is one of: {', '.join(get_args(IndirectSelection))}.", definition)
    parents = _depth(options, "parents")
    children = _depth(options, "children")
    at = _is_true(options.get("childrens_parents"))
    if at and children != 0:
        raise _invalid("childrens_parents and children are incompatible.", definition)
    return Criterion(str(method), str(value), parents, children, at, indirect)


def _depth(options: Json, direction: str) -> int | None:
    if not _is_true(options.get(direction)):
        return 0
    depth = options.get(f"{direction}_depth")
    if depth and not str(depth).isdecimal():
        raise _invalid(f"{direction}_depth must be a whole number, not '{depth}'.", options)
    return int(depth) if depth else None


def _is_true(value: object) -> bool:
    """Jinja in the file renders a boolean as text."""
    return bool(value) and str(value).lower() != "false"


def _items(holder: Json, key: str) -> list[Any]:
    items = holder[key]
    if not isinstance(items, list):
        raise _invalid(f"'{key}' takes a list.", holder)
    return items


def _keys(mapping: Json) -> str:
    return ", ".join(map(str, mapping))


def _invalid(message: str, place: object, hint: str | None = None) -> TransformError:
    return refusal(message, hint, at=Location(_FILE, line_of(place)))
