"""A node's docs, columns, tests and config, with the file that set each value."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import (
    Buildable,
    Exposure,
    Function,
    Macro,
    Node,
    Resource,
    Source,
    argument_type,
)
from tui_transform.engine.core.reports.column_lineage import ColumnFacts
from tui_transform.engine.core.text.phrases import first_line
from tui_transform.tui.model.board import Board
from tui_transform.tui.model.catalog import Tabular, kind_of
from tui_transform.tui.model.facts import Asked, Facts
from tui_transform.tui.model.findings import MARK, ink_of
from tui_transform.tui.model.outline import label_of, short_label
from tui_transform.tui.paint.lines import Line, cells, joined, pad, text_of, tint, tint_matches
from tui_transform.tui.paint.markdown import markdown_lines
from tui_transform.tui.paint.view import Hint, ListView, SearchedView
from tui_transform.tui.paint.wrapping import wrap


class Unknown:
    """What only the warehouse can say of a node's columns."""


Target = ColumnFacts | Location | Unknown | str  # a column's path, a line of a file, or another node


class Row(NamedTuple):
    line: Line
    target: Target | None = None


class InfoPane(ListView, SearchedView):
    def __init__(self, board: Board) -> None:
        self._board = board
        self.facts = Facts()
        self.asked: dict[str, Asked] = {}
        self._sought: tuple[str, str] | None = None
        self._made_from: tuple[object, ...] = ()
        self._rows: list[Row] = []

    def hints(self) -> list[Hint]:
        return ["open", "add", "YAML", "search", "back"]

    @property
    def page(self) -> list[Row]:
        board = self._board
        run = board.outcomes.run
        version = run and run.version
        known = (self.facts, board.findings, self.asked.get(board.current), self._sought)
        made_from = (board.current, board.catalog, board.staleness, known, self.width, run, version)
        if made_from != self._made_from:
            if made_from[:1] != self._made_from[:1]:
                self.cursor = self.top = 0
            self._made_from = made_from
            resource = board.catalog.resource(board.current)
            self._rows = list(self._describe(resource)) if resource else [Row([("No docs here.", "muted")])]
            self._move_to_sought()
            if self.missed:  # the search was typed before the columns came
                self.search(self.needle)
        return self._rows

    def seek_column(self, unique_id: str, name: str) -> None:
        """The cursor goes there once the columns are known."""
        self._sought = (unique_id, name.lower())

    def _move_to_sought(self) -> None:
        if self._sought and self._sought[0] != self._board.current:
            self._sought = None
        for index, (_, target) in enumerate(self._rows if self._sought else ()):
            column = target.name.lower() if isinstance(target, ColumnFacts) else None
            if self._sought == (self.facts.unique_id, column):
                self.cursor = index
                self._sought = None

    @property
    def target(self) -> Target | None:
        return self.page[self.cursor].target

    def extent(self) -> int:
        return len(self.page)

    def shows_cursor(self) -> bool:
        return self.focused

    def row(self, index: int) -> Line:
        return [(" ", ""), *tint_matches(self._rows[index].line, self.needle)]

    def note(self) -> Line:
        outcomes = {ColumnFacts: "traces this column", Location: "opens the line", str: "goes there"}
        outcome = outcomes.get(type(self.target)) if self.focused else None
        return [("Enter", "key"), (f" {outcome}", "muted")] if outcome else []

    def searched_texts(self) -> list[str]:
        return [text_of(row.line) for row in self.page]

    def search_start(self) -> int:
        return self.cursor

    def _wrapped(self, line: Line, target: Target | None = None, indent: int = 2) -> list[Row]:
        return [Row(row, target) for row in wrap(line, max(self.width - 2, 10), indent)]

    def _describe(self, resource: Resource) -> Iterator[Row]:
        facts = self.facts if self.facts.unique_id == resource.unique_id else Facts()
        if facts.unique_id and (asked := self.asked.get(facts.unique_id)):
            facts = asked.added_to(facts, self._board.catalog)
        yield from self._wrapped([(label_of(resource), "title"), (f"  {kind_of(resource)}", "muted")])
        yield from self._standing(resource.unique_id)
        for name, value in _particulars(self._board.catalog.manifest, resource):
            yield from self._wrapped([(f"{name} ", "muted"), (value, "")])
        description = markdown_lines(getattr(resource, "description", ""), max(self.width - 2, 10))
        sections = {
            "": [Row(line) for line in description],
            "Arguments": list(self._arguments(resource)) if isinstance(resource, Macro | Function) else [],
            "Overloads": list(self._overloads(resource)) if isinstance(resource, Function) else [],
            "Columns": list(self._columns(resource, facts)),
            "Tests": list(self._tests(resource)),
            "Config": list(self._config(resource, facts)) if isinstance(resource, Node) else [],
        }
        for heading, rows in sections.items():
            if rows:
                yield from [Row([]), *[Row([(heading, "title")])] * bool(heading), *rows]

    def _standing(self, id: str) -> Iterator[Row]:
        board = self._board
        for problem in board.findings.of(id):
            yield from self._wrapped(
                [(f"{MARK} {first_line(problem.message)}", ink_of(problem))], problem.location
            )
        if (stale := board.staleness.nodes.get(id)) and stale.was_built:
            why = board.staleness.explain(id)
            yield from self._wrapped([("stale because ", "warning"), (why, "")], stale.behind)
        elif (result := board.outcomes.result(id)) and result.reason:
            yield from self._wrapped([("last ran because ", "muted"), (result.reason, "")])

    def _described(self, head: Line, description: str, target: Target | None, ink: str = "") -> Iterator[Row]:
        yield from self._wrapped(head, target)
        for line in filter(None, markdown_lines(description, max(self.width - 4, 10))):
            yield Row([("  ", ""), *tint(line, ink)], target)

    def _arguments(self, owner: Macro | Function) -> Iterator[Row]:
        for argument in owner.arguments:
            head = [(str(argument.get("name")), "bold"), (f"  {argument_type(argument)}", "muted")]
            yield from self._described(head, str(argument.get("description") or ""), None)

    def _overloads(self, function: Function) -> Iterator[Row]:
        starts = self._board.catalog.manifest.overload_starts
        for overload, form in zip(function.overloads, function.forms[1:], strict=True):
            start = starts[function.overload_id(overload["defined_in"])]
            head = [(form.signature, ""), (f"  {start.path}", "muted")]
            yield from self._described(head, overload["description"] or "", start)

    def _columns(self, resource: Resource, facts: Facts) -> Iterator[Row]:
        if facts.complaint:
            yield from self._wrapped([(facts.complaint, "warning")])
        if facts.unique_id and isinstance(resource, Tabular) and not facts.is_whole:
            lacking = "columns" if facts.real is None else "types"
            yield from self._wrapped(
                [("Enter", "key"), (f" here asks the warehouse for all {lacking}", "muted")], Unknown()
            )
        documented = resource.columns.values() if isinstance(resource, Buildable | Source) else ()
        columns = facts.columns or [ColumnFacts(c.name, c.data_type or "", c.description) for c in documented]
        for column in columns:
            data_type = [(column.data_type.lower(), "secondary")] if column.data_type else []
            origin = [("described upstream", "null")] if column.inherited else []
            if facts.lacks(column):
                data_type = [(f"{MARK} documented, but not a column", "warning")]
            head = joined([[(column.name, "bold")], data_type, origin], ("  ", ""))
            yield from self._described(head, column.description, column, "muted")

    def _tests(self, resource: Resource) -> Iterator[Row]:
        catalog = self._board.catalog
        for id in catalog.tests_of(resource.unique_id):
            is_its_own = catalog.tested(id) == resource.unique_id
            name = short_label(catalog.nodes[id]) if is_its_own else catalog.label(id)
            yield from self._wrapped([self._board.symbol(id), (f" {name}", "")], id)

    def _config(self, node: Node, facts: Facts) -> Iterator[Row]:
        origins = facts.config_origins or {}
        given = [key for key in node.config if origins.get(key)]
        defaults = [key for key, value in node.config.items() if key not in given and _is_telling(value)]
        width = max(map(cells, given + defaults), default=0) + 2
        for key in given + defaults:
            origin = origins.get(key)
            source = f"  {origin or 'default'}" if facts.config_origins else ""
            line = [
                (pad(key, width), "" if origin else "muted"),
                (_shown(node.config[key]), "string"),
                (source, "muted"),
            ]
            yield from self._wrapped(line, origin)


def _particulars(manifest: Manifest, resource: Resource) -> Iterator[tuple[str, str]]:
    if relation := manifest.plain_relation_name(resource):
        yield "relation", relation
    if isinstance(resource, Function):
        yield "takes", resource.signature
    if isinstance(resource, Exposure):
        yield "owner", ", ".join(str(value) for value in resource.owner.values() if value)
        yield from [("url", resource.url)] if resource.url else []
    if tags := getattr(resource, "tags", None):
        yield "tags", ", ".join(map(str, tags))


def _is_telling(value: object) -> bool:
    return any(map(_is_telling, value.values())) if isinstance(value, dict) else value not in (None, "", [])


def _shown(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)
