"""The YAML files of a parse: each is summarised, and opened again only for a step that needs more."""

from collections.abc import Callable
from typing import NamedTuple

from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.nodes import Json
from tui_transform.engine.parse.context import ParseState
from tui_transform.engine.parse.digests import digest
from tui_transform.engine.parse.properties import entries
from tui_transform.engine.parse.properties.entries import Properties
from tui_transform.engine.parse.properties.key_checks import check_keys
from tui_transform.engine.parse.properties.property_file import PropertyFile
from tui_transform.engine.parse.steps import ANY_PROPERTIES, Entry, Summary
from tui_transform.engine.project.discovery import SourceFile


class Opened(NamedTuple):
    file: PropertyFile
    described: list[Properties]  # in the order of the summary's entries
    meant: Json | None  # the document without its slips, if they hide tests


class PropertyFiles:
    def __init__(self, state: ParseState, read: Callable[[SourceFile], str]) -> None:
        self._state = state
        self._read = read
        self._opened: dict[str, Opened] = {}
        self.sources: dict[str, SourceFile] = {}
        self.summaries: dict[str, Summary] = {}  # of those that can be read

    def summarise(self, source: SourceFile) -> None:
        steps = self._state.steps
        path = source.shown
        self.sources[path] = source
        if steps.replay("properties", path):
            self.summaries[path] = steps.record.summaries[path]
            return
        steps.changed.update((path, ANY_PROPERTIES))
        with steps.running("properties", path), self._state.reporting(Location(path)):
            self.summaries[path] = self._summary(*self._open(source))

    def opened(self, path: str) -> Opened:
        if path not in self._opened:
            with self._state.unheard():  # its summary's step has said it all
                self._open(self.sources[path])
        return self._opened[path]

    def _open(self, source: SourceFile) -> Opened:
        file = PropertyFile(self._state, source, self._read(source))
        meant = check_keys(file)
        self._opened[source.shown] = Opened(file, list(entries.read_properties(file)), meant)
        return self._opened[source.shown]

    def _summary(self, file: PropertyFile, described: list[Properties], meant: Json | None) -> Summary:
        listing = [
            (own.section, own.name, own.defined_in, own.version, own.location.line) for own in described
        ]
        return Summary(
            sections=[key for key in file.document if isinstance(key, str)],
            entries=[Entry(*named, digest(own[1:])) for named, own in zip(listing, described, strict=True)],
            listing=digest(listing),
            has_slips=meant is not None,
            overrides_sources=any(entry.get("overrides") for entry in file.entries("sources")),
            macros=entries.macro_descriptions(file),
            snapshots=list(entries.draft_snapshots(file)),
        )
