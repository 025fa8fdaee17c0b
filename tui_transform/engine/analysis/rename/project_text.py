"""A project's files as text, and places in them."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import yaml

from tui_transform.engine.analysis.places import offset_at, text_of, whole_word
from tui_transform.engine.analysis.references import Call, called, node_calls
from tui_transform.engine.core.edits import span_in
from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.graph.name_index import NameIndex
from tui_transform.engine.core.nodes import Macro, Resource, Templated
from tui_transform.engine.core.reports.renames import Usage
from tui_transform.engine.parse.context import name_index
from tui_transform.engine.project.discovery import SourceFile, discover
from tui_transform.engine.project.package import PROJECT_FILE
from tui_transform.engine.run.open_project import OpenProject

_SEED_CHARACTERS = 2**19  # more than the sample that a seed's layout is told from


class Spot(NamedTuple):
    path: str
    start: int
    end: int


class Yaml(NamedTuple):
    """A value that knows where it is written. An alias stands where its anchor does. It may be absent."""

    path: str
    node: yaml.Node | None

    @property
    def text(self) -> str:
        return str(self.node.value) if isinstance(self.node, yaml.ScalarNode) else ""

    @property
    def spot(self) -> Spot:
        """With any quotes and anchor."""
        assert self.node
        return Spot(self.path, self.node.start_mark.index, self.node.end_mark.index)

    def pairs(self) -> Iterator[tuple["Yaml", "Yaml"]]:
        for key, value in self.node.value if isinstance(self.node, yaml.MappingNode) else ():
            if key.value != "<<":
                yield Yaml(self.path, key), Yaml(self.path, value)
                continue
            own = {str(key.value) for key, _ in self.node.value} if self.node else set()
            for merged in Yaml(self.path, value).items():
                yield from (pair for pair in merged.pairs() if pair[0].text not in own)

    def at(self, *keys: str) -> "Yaml":
        found = self
        for key in keys:
            found = next((value for name, value in found.pairs() if name.text == key), Yaml(self.path, None))
        return found

    def items(self) -> list["Yaml"]:
        """A list's items, or else the value alone."""
        if isinstance(self.node, yaml.SequenceNode):
            return [Yaml(self.path, item) for item in self.node.value]
        return [self] if self.node else []

    def scalars(self) -> Iterator["Yaml"]:
        """At every depth, without keys."""
        if isinstance(self.node, yaml.ScalarNode):
            yield self
        is_list = isinstance(self.node, yaml.SequenceNode)
        for item in self.items() if is_list else [value for _, value in self.pairs()]:
            yield from item.scalars()


class ProjectText:
    def __init__(self, open_project: OpenProject) -> None:
        self.open = open_project
        self.project = open_project.project
        self.manifest = open_project.manifest
        self._texts: dict[str, str] = {}
        self._documents: dict[str, Yaml] = {}

    @cached_property
    def files(self) -> dict[str, SourceFile]:
        """Those of packages too, and the settings that may call `ref` or a macro."""
        project = self.project
        suffixes = bool(project.flags.get("allow_jinja_file_extensions"))
        found: dict[str, SourceFile] = {}
        for package in project.packages.values():
            found |= {file.shown: file for file in discover(project.files, package, suffixes)}
            for name in (PROJECT_FILE, "vars.yml"):
                found[package.folder + name] = SourceFile(
                    package.name, "settings", package.folder + name, name, name
                )
        return found

    def read(self, path: str) -> str:
        """Empty for a file that is absent or unreadable."""
        if path not in self._texts:
            self._texts[path] = text_of(self.project.files, path)
        return self._texts[path]

    def read_beginning(self, path: str) -> str:
        """Whole lines of a seed, which from now on stand for all of it."""
        with io.TextIOWrapper(self.project.files.open_bytes(path), "utf-8-sig", "surrogateescape") as file:
            self._texts[path] = "".join(file.readlines(_SEED_CHARACTERS))
        return self._texts[path]

    def mentioning(self, word: str, *kinds: str) -> Iterator[SourceFile]:
        """Of these kinds, or else of any that holds code."""
        for file in self.files.values():
            is_wanted = file.kind in kinds if kinds else file.kind not in ("seed", "docs", "fixture")
            if is_wanted and word.lower() in self.read(file.shown).lower():
                yield file

    def document(self, path: str) -> Yaml:
        if path not in self._documents:
            self._documents[path] = Yaml(path, None)
            with suppress(yaml.YAMLError):  # loading has reported it
                self._documents[path] = Yaml(path, yaml.compose(self.read(path), yaml.CBaseLoader))
        return self._documents[path]

    def path_of(self, resource: Resource) -> str:
        return self.manifest.location(resource).path

    def is_ours(self, path: str) -> bool:
        return path not in self.files or self.files[path].package == self.project.name

    def search(self, pattern: re.Pattern[str], within: Spot | str, group: int = 0) -> Iterator[Spot]:
        path, start, end = Spot(within, 0, len(self.read(within))) if isinstance(within, str) else within
        return (Spot(path, *match.span(group)) for match in pattern.finditer(self.read(path), start, end))

    def name_in(self, scalar: Yaml, name: str) -> list[Spot]:
        """The last, since an anchor comes first. There is none if escapes or Jinja spell the name."""
        return list(self.search(whole_word(name), scalar.spot))[-1:]

    def text_at(self, spot: Spot) -> str:
        return self.read(spot.path)[spot.start : spot.end]

    def location(self, spot: Spot) -> Location:
        return span_in(spot.path, self.read(spot.path), spot.start, spot.end)

    def spot(self, place: Location) -> Spot:
        text = self.read(place.path)
        start = offset_at(text, place.line, place.column)
        end = offset_at(text, place.end_line, place.end_column) if place.end_line else start
        return Spot(place.path, start, end)

    def code_of(self, holder: Templated | Macro) -> Spot:
        """Empty for code that is in YAML."""
        place = self.manifest.code_start(holder)
        start = self.spot(place)
        code = holder.macro_sql if isinstance(holder, Macro) else holder.raw_code
        return start._replace(end=start.start + len(code)) if place.column else start

    def called(self, call: Call, path: str) -> str | None:
        return called(self.manifest, call, self.files[path].package, self._names)

    def node_called(self, scalar: Yaml) -> str | None:
        """What a value such as `ref('orders')` means."""
        return next((self.called(call, scalar.path) for call in node_calls(scalar.text)), None)

    def usages(self, definitions: Iterable[Spot], uses: Iterable[Spot]) -> list[Usage]:
        spots = dict.fromkeys(uses, False) | dict.fromkeys(definitions, True)
        found = []
        for spot, is_definition in sorted(spots.items()):
            place = self.location(spot)
            line = self.read(spot.path).split("\n")[(place.line or 1) - 1]
            found.append(Usage(place, line, self._owner(place), is_definition))
        return found

    def _owner(self, place: Location) -> str | None:
        before = [entry for entry in self._starts.get(place.path, ()) if entry[0] <= (place.line or 1)]
        return max(before)[1] if before else None

    @cached_property
    def _starts(self) -> dict[str, list[tuple[int, str]]]:
        """By file, the line on which each thing's code or YAML entry begins."""
        manifest = self.manifest
        resources: list[Resource] = [*manifest.nodes.values(), *manifest.macros.values()]
        places = [
            (r.unique_id, manifest.location(r)) for r in resources if not getattr(r, "test_metadata", None)
        ]
        starts: dict[str, list[tuple[int, str]]] = {}
        for unique_id, place in [*places, *manifest.property_locations.items()]:
            if not place.path.endswith(PROJECT_FILE):
                starts.setdefault(place.path, []).append((place.line or 1, unique_id))
        return starts

    @cached_property
    def _names(self) -> NameIndex:
        return name_index(self.project, self.manifest.nodes.values())
