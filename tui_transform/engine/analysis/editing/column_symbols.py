"""Columns as an editor shows them: with their type, their description and the place that names them."""

from collections.abc import Callable, Iterator

from tui_transform.engine.analysis.check.checker import Checker
from tui_transform.engine.analysis.check.yaml_columns import column_entry
from tui_transform.engine.analysis.columns.lineage import ColumnLineage
from tui_transform.engine.analysis.editing.source_text import SourceText
from tui_transform.engine.analysis.jinja_text import STAND_IN, sketch_of
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.nodes import Model, Seed, Snapshot, Source
from tui_transform.engine.core.reports.column_lineage import ColumnId
from tui_transform.engine.core.reports.column_uses import KnownColumn
from tui_transform.engine.core.reports.editing import Symbol


class ColumnSymbols:
    def __init__(
        self, runtime: Runtime, source: SourceText, checker: Checker, lineage: Callable[[], ColumnLineage]
    ) -> None:
        self._manifest = runtime.manifest
        self._runtime = runtime
        self._dialect = runtime.adapter.dialect
        self._source = source
        self._checker = checker
        self._lineage = lineage

    def of_node(self, unique_id: str | None) -> Iterator[Symbol]:
        node = self._manifest.nodes.get(unique_id or "")
        if isinstance(node, Model | Seed | Snapshot | Source):
            documented = {name.lower(): column.description for name, column in node.columns.items()}
            for column in self._checker.columns(node.unique_id).columns:
                description = documented.get(column.name.lower(), "")
                yield Symbol(column.name, "column", column.data_type, description, unique_id=node.unique_id)

    def of_parents(self) -> Iterator[Symbol]:
        """For where there is no query to ask, as in a macro's argument."""
        for unique_id in self._source.draft(self._source.text).parents:
            yield from self.of_node(unique_id)

    def in_scope(self, start: int) -> Iterator[Symbol]:
        source = self._source
        texts = dict.fromkeys([source.text, sketch_of(source.text)])
        found = (self._checker.in_scope(source.draft(text), start) for text in texts)
        for column in next(filter(None, found), []):
            is_plain = source.syntax.is_one_name(column.name) and not column.name[0].isdigit()
            spelling = "" if is_plain else self._dialect.quote(column.name)
            detail = ", ".join(filter(None, (column.table, column.data_type)))
            if column.name != STAND_IN:
                yield Symbol(column.name, "column", detail, spelling=spelling)

    def used_at(self, offset: int, word: str) -> Symbol | None:
        """In the code of a node, as it was last loaded."""
        source = self._source
        place = source.span(offset, "")
        for node in source.nodes:
            use = self._checker.use_at(node.unique_id, place.line or 1, place.column or 1)
            if not (use and use.namings and word.lower() in use.name.lower()):
                continue
            naming = use.namings[0]
            outputs = self._checker.column_map(node.unique_id).outputs
            # All the aliases that one tag makes have its place, and so the same naming.
            namesakes = (out for out in outputs if out.name.lower() == use.name.lower())
            own = next(
                (ColumnId(node.unique_id, out.name) for out in namesakes if naming in out.namings), None
            )
            if naming.column and naming.column.unique_id != node.unique_id:
                return self.symbol(naming.column, own and own.unique_id)
            if column := naming.column or own:
                return self.symbol(column)
            return Symbol(use.name, "column", use.data_type, location=naming.alias)
        return None

    def symbol(self, column: ColumnId, passed_on_by: str | None = None) -> Symbol:
        chain = list(self._passed_on_from(column))
        known = self._known(column)
        node = self._manifest.nodes[column.unique_id]
        places = (self._spelled_at(link) for link in chain)
        # A source's column keeps its name whatever happens, so a rename begins in the first model.
        models = [link.unique_id for link in chain if link.unique_id.startswith("model.")]
        return Symbol(
            known.name,
            "column",
            ", ".join(filter(None, (node.label, known.data_type))),
            self._lineage().description(*column) or "",
            next(filter(None, places), None) or self._described_at(chain[-1]),
            models[-1] if models else passed_on_by or column.unique_id,
        )

    def _known(self, column: ColumnId) -> KnownColumn:
        columns = self._checker.columns(column.unique_id).columns
        wanted = column.name.lower()
        return next((known for known in columns if known.name.lower() == wanted), KnownColumn(column.name))

    def _passed_on_from(self, column: ColumnId) -> Iterator[ColumnId]:
        """Itself, and then each column upstream that has given it its name."""
        seen = set()
        current: ColumnId | None = ColumnId(column.unique_id, column.name.lower())
        while current and current not in seen:
            yield current
            seen.add(current)
            if not isinstance(self._manifest.nodes[current.unique_id], Model | Snapshot):
                return
            outputs = self._checker.column_map(current.unique_id).outputs
            namings = (one for out in outputs if out.name.lower() == current.name for one in out.namings)
            current = next((naming.column for naming in namings), None)

    def _spelled_at(self, column: ColumnId) -> Location | None:
        if not isinstance(self._manifest.nodes[column.unique_id], Model | Snapshot):
            return None
        uses = self._checker.column_map(column.unique_id).spelled_at.get(column.name)
        return uses[0].location if uses else None

    def _described_at(self, column: ColumnId) -> Location:
        """Its entry in YAML, or else the beginning of its node."""
        node = self._manifest.nodes[column.unique_id]
        is_described = node.unique_id in self._manifest.property_locations
        place = column_entry(self._runtime, node, column.name) if is_described else None
        return place if place and place.column else self._manifest.location(node)
