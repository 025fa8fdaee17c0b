"""A plugin's relations, as the engine holds them and as templates see them before it is imported."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

from tui_transform.engine.core.relation import PARTS, Policy, Relation
from tui_transform.engine.templating.sandbox import JINJA_MARKERS

PLAIN_NAME = re.compile(r"[\w .*$-]*")
# What any plugin's relation says of itself just as ours does.
_SHARED_FACTS = frozenset({"database", "schema", "identifier", "name", "table", "type", "is_cte"})
_SHARED_CHANGES = frozenset({"include", "quote", "without_identifier"})


class PluginRelation(Relation, frozen=True, eq=False):
    spell: Callable[[Relation], str] = Relation.render
    listed: Any = None  # the plugin's own, which may know more, such as a table's format

    def render(self) -> str:
        return self.external or self.spell(self)


def our_policy(theirs: Any) -> Policy:
    return Policy(*(bool(getattr(theirs, part)) for part in PARTS))


def name_shape(quoting: Policy, database: bool, schema: bool, identifier: bool) -> int:
    """A number for which parts of a name are quoted and which are shown."""
    quoted = quoting.database << 5 | quoting.schema << 4 | quoting.identifier << 3
    return quoted | database << 2 | schema << 1 | identifier


def formatted_name(relation: Relation, formats: Mapping[int, str]) -> str | None:
    """None if only the plugin can say. A format takes the three parts, and then those in lower case."""
    included = relation.include_policy
    parts = (
        str(relation.database or "") if included.database else "",
        str(relation.schema or "") if included.schema else "",
        str(relation.identifier or "") if included.identifier else "",
    )
    found = formats.get(name_shape(relation.quote_policy, *map(bool, parts)))
    if found is None or not PLAIN_NAME.fullmatch("".join(parts)):
        return None
    return found.format(*parts, *map(str.lower, parts))


class LazyRelation(Mapping[str, Any]):
    """Answers what most templates ask, and makes the plugin's own relation for anything else."""

    def __init__(self, ours: Relation, make: Callable[[], Any], part_names: Mapping[str, str]) -> None:
        self._ours = ours
        self._make = make
        self._part_names = part_names

    @cached_property
    def _theirs(self) -> Any:
        return self._make()

    def __getattr__(self, name: str) -> Any:
        if name in _SHARED_FACTS:
            return getattr(self._ours, name)
        if name in _SHARED_CHANGES:
            return lambda *args, **kwargs: LazyRelation(
                getattr(self._ours, name)(*args, **kwargs),
                lambda: getattr(self._theirs, name)(*args, **kwargs),
                self._part_names,
            )
        if name.startswith("_") or name in JINJA_MARKERS:
            raise AttributeError(name)
        if name in self._part_names:
            return getattr(self._ours, self._part_names[name])
        return getattr(self._theirs, name)

    def render(self) -> str:
        return self._ours.render()

    __str__ = render

    def __repr__(self) -> str:
        return repr(self._ours)

    def __eq__(self, other: object) -> bool:
        return self._ours == other._ours if isinstance(other, LazyRelation) else bool(self._theirs == other)

    def __hash__(self) -> int:
        return hash(self._ours)

    def __bool__(self) -> bool:
        return True

    def get(self, key: str, default: Any = None) -> Any:
        """Packages recognise a relation by its `metadata`."""
        return self._ours.get(key) if key == "metadata" else super().get(key, default)

    def __getitem__(self, key: str) -> Any:
        try:
            return getattr(self, key)
        except (AttributeError, TypeError):
            raise KeyError(key) from None

    def __iter__(self) -> Iterator[str]:
        yield from self._theirs

    def __len__(self) -> int:
        return len(self._theirs)
