"""Searching the columns and the text of a project. It takes a while, so it is done in the background."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.nodes import DataTest, Seed
from tui_transform.engine.core.reports.column_lineage import ColumnId
from tui_transform.tui.model.catalog import Catalog
from tui_transform.tui.model.matching import MAX_MATCHES, best_matches
from tui_transform.tui.services.project_reader import text_to_show

_PROSE = (".yml", ".yaml", ".md")  # these follow the code


class Hit(NamedTuple):
    place: Location
    line_text: str
    unique_id: str | None


class ProjectSearch:
    """For as long as one box is open: it reads each file once."""

    def __init__(self, catalog: Catalog, known_columns: Mapping[str, tuple[str, ...]]) -> None:
        self._catalog = catalog
        self._known_columns = known_columns

    def columns(self, text: str) -> list[ColumnId]:
        """Before a dot, part of a node's name narrows them."""
        node, _, name = text.strip().lower().rpartition(".")
        names, owners = self._columns
        found = (
            column
            for index in best_matches(name, names)
            for column in owners[index]
            if node in column.unique_id.split(".", 2)[2].lower()
        )
        return list(islice(found, MAX_MATCHES))

    @cached_property
    def _columns(self) -> tuple[list[str], list[list[ColumnId]]]:
        """Each name in lower case, and who has it."""
        owners: dict[str, list[ColumnId]] = {}
        for id, node in self._catalog.nodes.items():
            documented = map(self._catalog.manifest.unquoted, getattr(node, "columns", ()))
            names = {name.lower(): name for name in (*documented, *self._known_columns.get(id, ()))}
            for folded, name in names.items():
                owners.setdefault(folded, []).append(ColumnId(id, name))
        return list(owners), list(owners.values())

    def text(self, text: str) -> list[Hit]:
        return list(islice(self._lines_with(text.lower()), MAX_MATCHES)) if text.strip() else []

    def _lines_with(self, wanted: str) -> Iterator[Hit]:
        for path, (text, folded) in self._texts.items():
            if wanted in folded:
                starts = self._starts[path]
                for number, line in enumerate(text.split("\n"), 1):
                    if wanted in line.lower():
                        above = bisect_right(starts, number, key=lambda start: start[0])
                        owner = starts[max(above - 1, 0)][1] if starts else None
                        yield Hit(Location(path, number), line, owner)

    @cached_property
    def _starts(self) -> dict[str, list[tuple[int, str]]]:
        """For each file of the project's own but the seeds, the line at which each resource starts in it."""
        manifest = self._catalog.manifest
        starts: dict[str, list[tuple[int, str]]] = {"dbt_project.yml": []}
        for doc in manifest.docs.values():
            if doc.package_name == manifest.project_name:
                starts[manifest.location(doc).path] = []
        for resource in (one for resources in self._catalog.outline.members.values() for one in resources):
            id = resource.unique_id
            is_generic = isinstance(resource, DataTest) and resource.test_metadata
            if resource.package_name == manifest.project_name and not is_generic:
                code = None if isinstance(resource, Seed) else manifest.location(resource)
                for place in filter(None, (code, manifest.property_locations.get(id))):
                    starts.setdefault(place.path, []).append((place.line or 1, id))
        models = tuple(self._catalog.project.model_paths)
        in_order = sorted(starts, key=lambda path: (path.endswith(_PROSE), not path.startswith(models), path))
        return {path: sorted(starts[path]) for path in in_order}

    @cached_property
    def _texts(self) -> dict[str, tuple[str, str]]:
        texts = ((path, text_to_show(self._catalog.project, path)) for path in self._starts)
        return {path: (text, text.lower()) for path, text in texts}
