"""Which nodes have a column because they pass it on under its own name."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TypeVar

from msgspec.structs import replace

from tui_transform.engine.analysis.check.checker import Checker
from tui_transform.engine.analysis.rename.project_text import ProjectText
from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.nodes import DataTest, Model, Node, Snapshot, Source, Templated
from tui_transform.engine.core.reports.column_uses import ColumnMap, ColumnUse, KnownColumn, Naming
from tui_transform.engine.run.guards.collisions import on_one_relation
from tui_transform.engine.sql.syntax import Syntax
from tui_transform.engine.sql.tokens import Token

Item = TypeVar("Item", ColumnUse, KnownColumn)

# After these, a name that two tables have may get its values from either.
_MERGING = {("by", "name"), *((side, word) for side in ("right", "full") for word in ("join", "outer"))}


class ColumnMaps:
    """The checker's, except that the key of an inner or left join's USING is the left table's column."""

    def __init__(self, checker: Checker, syntax: Syntax) -> None:
        self.checker = checker
        self._syntax = syntax
        self._maps: dict[str, ColumnMap] = {}
        self._tokens: dict[str, list[Token]] = {}

    def tokens(self, unique_id: str) -> list[Token]:
        if unique_id not in self._tokens:
            self._tokens[unique_id] = [
                t for sql in self.checker.sql(unique_id) for t in self._syntax.tokens(sql)
            ]
        return self._tokens[unique_id]

    def of(self, unique_id: str) -> ColumnMap:
        if unique_id not in self._maps:
            self._maps[unique_id] = self._narrowed(unique_id, self.checker.column_map(unique_id))
        return self._maps[unique_id]

    def _narrowed(self, unique_id: str, found: ColumnMap) -> ColumnMap:
        keys = {use.namings for use in found.uses if use.role == "joined" and len(use.namings) > 1}
        if not keys or _MERGING.intersection((a.key, b.key) for a, b in pairwise(self.tokens(unique_id))):
            return found

        def narrowed(item: Item) -> Item:
            if isinstance(item, ColumnUse) and item.role == "joined":
                if len(item.tables) != len(item.namings):
                    return item
                right = item.tables.index(item.tables[-1])
                sides = (0, right) if right else range(len(item.tables))
                tables = tuple(item.tables[side] for side in sides)
                return replace(item, namings=tuple(item.namings[side] for side in sides), tables=tables)
            return (
                replace(item, namings=item.namings[:1])
                if item.namings in keys and getattr(item, "certain", True)
                else item
            )

        spelled_at = {name: list(map(narrowed, uses)) for name, uses in found.spelled_at.items()}
        return ColumnMap(
            list(map(narrowed, found.uses)), list(map(narrowed, found.outputs)), spelled_at, found.gaps
        )


class ColumnFlow:
    """`stops` says of a node that passes the column on that it will do so under another name."""

    def __init__(
        self,
        text: ProjectText,
        checker: Checker,
        root: Node,
        name: str,
        stops: Callable[[Node], bool] = lambda _: False,
    ) -> None:
        self.text = text
        self.checker = checker
        self.maps = ColumnMaps(checker, text.project.syntax)
        self.root = root
        self.name = name.lower()
        self.carriers = {root.unique_id}
        self.possible: set[str] = set()  # which cannot be read, or take the column from such a one
        self.stopped: set[str] = set()
        self.readers: dict[str, Templated] = {}  # the root, and whatever reads one of those above
        self.spellers = self.maps.of(root.unique_id).spelled_at.get(self.name, [])
        self.aliases: set[Location | None] = {
            naming.alias for use in self.spellers if is_aliased(use) for naming in use.namings
        }
        self._stops = stops
        known = 0
        while known < len(self.carriers):  # a source that reads a model's table leads outside the graph
            known = len(self.carriers)
            self._follow()

    def is_it(self, naming: Naming) -> bool:
        if naming.column:
            return naming.column.name == self.name and naming.column.unique_id in self.carriers
        return naming.alias in self.aliases

    def may_be_it(self, naming: Naming) -> bool:
        return self.is_it(naming) or bool(naming.column and naming.column.unique_id in self.possible)

    def uses(self, node: Node) -> Iterator[ColumnUse]:
        """Of whatever may be the column."""
        for use in self.maps.of(node.unique_id).uses:
            if use.name.lower() == self.name and any(map(self.may_be_it, use.namings)):
                yield use

    def outputs(self, node: Node) -> list[KnownColumn]:
        return [one for one in self.maps.of(node.unique_id).outputs if one.name.lower() == self.name]

    def _follow(self) -> None:
        text = self.text
        for sharing in on_one_relation(text.manifest, text.open.adapter):
            if any(node.unique_id in self.carriers and not isinstance(node, Source) for node in sharing):
                self.carriers |= {node.unique_id for node in sharing if isinstance(node, Source)}
        for unique_id in text.open.graph.topological():
            node = text.manifest.nodes[unique_id]
            reads_it = any(parent in self.carriers or parent in self.possible for parent in node.parents)
            is_generic_test = isinstance(node, DataTest) and node.test_metadata
            if isinstance(node, Templated) and (reads_it or node is self.root) and not is_generic_test:
                self.readers[unique_id] = node
                if isinstance(node, Model | Snapshot) and node is not self.root:
                    self._sort(node)

    def _sort(self, node: Model | Snapshot) -> None:
        unique_id = node.unique_id
        namings = [naming for output in self.outputs(node) for naming in output.namings]
        if any(map(self.is_it, namings)):
            (self.stopped if self._stops(node) else self.carriers).add(unique_id)
        elif any(map(self.may_be_it, namings)):
            self.possible.add(unique_id)
        elif not namings and (self.maps.of(unique_id).gaps or self.possible.intersection(node.parents)):
            known = self.checker.names(unique_id)
            if not known.complete or any(column.name.lower() == self.name for column in known.columns):
                self.possible.add(unique_id)


def is_aliased(use: ColumnUse) -> bool:
    """Whether the name was given in this node, and not in a parent."""
    return bool(use.namings) and all(naming.alias for naming in use.namings)
