"""The steps that turn files into nodes, each apart from all other nodes."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial

from msgspec.structs import replace

from tui_transform.engine.core.errors import Location, TransformError
from tui_transform.engine.core.graph.name_index import NameIndex
from tui_transform.engine.core.nodes import Buildable, DependsOn, RefCall
from tui_transform.engine.parse.code import file_nodes
from tui_transform.engine.parse.code.file_nodes import Draft, Drafted
from tui_transform.engine.parse.code.rendering import complete
from tui_transform.engine.parse.context import ParseState
from tui_transform.engine.parse.digests import digest
from tui_transform.engine.parse.misspelled_configs import warn_of_misspelled_configs
from tui_transform.engine.parse.properties import entries
from tui_transform.engine.parse.properties.entries import Properties
from tui_transform.engine.parse.properties.entry_matching import Candidate, match_properties
from tui_transform.engine.parse.properties.functions import with_signatures
from tui_transform.engine.parse.properties.sources import read_sources
from tui_transform.engine.parse.properties.summaries import PropertyFiles
from tui_transform.engine.parse.semantic.resources import read_consumers
from tui_transform.engine.parse.steps import FILE_LIST, OUTLINE, Ledger
from tui_transform.engine.parse.tests.generic_tests import TestReader
from tui_transform.engine.project.discovery import SourceFile

# The kinds of file that hold one node, which has the file's name.
NODE_FILES = ("model", "analysis", "test", "seed")
_BUILDING_NOTHING = frozenset(
    {"groups", "exposures", "models", "semantic_models", "metrics", "saved_queries"}
)


class Definitions:
    """Of all of a project's files, or of a few that belong together."""

    def __init__(
        self, state: ParseState, files: Iterable[SourceFile], read: Callable[[SourceFile], str]
    ) -> None:
        self._state = state
        self._steps = state.steps
        self._read = read
        self._matches: dict[str, tuple[str, int]] = {}
        self.files: defaultdict[str, list[SourceFile]] = defaultdict(list)
        for file in files:
            self.files[file.kind].append(file)
        self.properties = PropertyFiles(state, read)

    def read_all(self) -> None:
        """Everything but tests, in the order that the manifest lists it."""
        self._summarise()
        functions = self._drafts("function", lambda file: [self._draft(file)])
        others = self._drafts("snapshots", lambda file: file_nodes.draft_snapshots(file, self._read(file)))
        for summary in self.properties.summaries.values():
            others += [(replace(node, depends_on=DependsOn()), start) for node, start in summary.snapshots]
        for package in self._state.project.packages.values():
            others += file_nodes.draft_hooks(package)
        self._match([*functions, *others])
        self._read_files("model")
        signed = {node.unique_id: own for node, _ in functions if (own := self._own(node.unique_id))}
        self._read_drafts(with_signatures(functions, signed))
        for kind in NODE_FILES[1:]:
            self._read_files(kind)
        self._read_drafts(others)
        self._read_sources()
        self._read_consumers()

    def read_ahead(self) -> None:
        """As much as a few files can tell. A whole parse replays each step that they were right about."""
        self._summarise()
        self._matches = match_properties(self._state, self._candidates([]), self.properties, warn=False)
        for kind in NODE_FILES:
            self._read_files(kind)
        self._read_sources()
        self._read_consumers()

    def read_again(self, record: Ledger) -> None:
        """Only the models, each with the YAML entry that it had."""
        self._matches = record.matches
        self.properties.summaries = record.summaries
        self.properties.sources = {file.shown: file for file in self.files["properties"]}
        self._read_files("model")

    def read_tests(self, names: NameIndex) -> None:
        steps = self._steps
        for path in self.properties.summaries:
            if OUTLINE not in steps.changed and steps.replay("tests", path, None):
                continue
            if not steps.replay("tests", path, given := self._tested_digest(path, names)):
                with steps.running("tests", path, given):
                    self._read_tests(path, names)

    def _read_consumers(self) -> None:
        state = self._state
        for path, summary in self.properties.summaries.items():
            if not _BUILDING_NOTHING.isdisjoint(summary.sections) and not self._steps.replay(
                "consumers", path
            ):
                with self._steps.running("consumers", path), state.reporting(Location(path)):
                    for consumer in read_consumers(self.properties.opened(path).file):
                        state.add(consumer, state.manifest.location(consumer))

    def _summarise(self) -> None:
        for file in self.files["properties"]:
            self.properties.summarise(file)
        self._steps.ledger.summaries |= self.properties.summaries

    def _draft(self, file: SourceFile) -> Draft:
        if file.kind == "seed":
            return file_nodes.draft_seed(file, self._state.project)
        return file_nodes.draft_file(file, self._read(file), self._state.project.flags)

    def _drafts(self, kind: str, draft: Callable[[SourceFile], Iterable[Draft]]) -> list[Draft]:
        drafts: list[Draft] = []
        for file in self.files[kind]:
            with self._state.reporting(Location(file.shown)):
                drafts += draft(file)
        return drafts

    def _candidates(self, drafts: list[Draft]) -> list[Candidate]:
        candidates = [
            Candidate(file.shown, kind, file.package, file.stem, partial(self._draft, file))
            for kind in NODE_FILES
            for file in self.files[kind]
        ]
        for draft in drafts:
            node = draft[0]
            identity = node.unique_id, node.resource_type, node.package_name, node.name
            candidates.append(Candidate(*identity, partial(_itself, draft)))
        return candidates

    def _match(self, drafts: list[Draft]) -> None:
        steps = self._steps
        listings = [path + summary.listing for path, summary in self.properties.summaries.items()]
        given = digest(" ".join([*listings, *(node.unique_id for node, _ in drafts)]))
        self._matches = steps.record.matches
        if not steps.replay("matches", "", given):
            with steps.running("matches", "", given):
                steps.reads.add(FILE_LIST)
                self._matches = match_properties(self._state, self._candidates(drafts), self.properties)
        steps.ledger.matches = self._matches

    def _own(self, key: str) -> Properties | None:
        match = self._matches.get(key)
        return self.properties.opened(match[0]).described[match[1]] if match else None

    def _entry_digest(self, key: str) -> str:
        match = self._matches.get(key)
        return self.properties.summaries[match[0]].entries[match[1]].digest if match else ""

    def _read_files(self, kind: str) -> None:
        steps = self._steps
        for file in self.files[kind]:
            path = file.shown
            if not steps.replay(kind, path, given := self._entry_digest(path)):
                with steps.running(kind, path, given), self._state.reporting(Location(path)):
                    self._complete(*self._draft(file), self._own(path))

    def _read_drafts(self, drafts: list[Draft]) -> None:
        steps = self._steps
        for node, start in drafts:
            subject = f"{node.unique_id} at {start}"
            given = digest((node, start, self._entry_digest(node.unique_id)))
            if not steps.replay("drafts", subject, given):
                with steps.running("drafts", subject, given):
                    self._complete(node, start, self._own(node.unique_id))

    def _complete(self, node: Drafted, start: Location, own: Properties | None) -> None:
        state = self._state
        mistake = own and self._describe(node, own)
        if layer := entries.config_layer(node, own):
            state.property_layers[node.unique_id] = layer
        complete(state, node, start, layer)
        state.add(node, start)
        if node.config["enabled"] is not False:
            warn_of_misspelled_configs(state, node)
            if own and mistake:  # a disabled node's doc blocks may be long gone
                state.report(mistake, own.location)

    def _describe(self, node: Buildable, own: Properties) -> TransformError | None:
        try:
            entries.describe(node, own)
        except TransformError as error:
            return error
        finally:
            self._state.manifest.property_locations[node.unique_id] = own.location
        return None

    def _read_sources(self) -> None:
        steps = self._steps
        summaries = self.properties.summaries
        overriding = [path for path, summary in summaries.items() if summary.overrides_sources]
        given = " ".join(overriding)
        for path, summary in summaries.items():
            if "sources" in summary.sections and not steps.replay("sources", path, given):
                with steps.running("sources", path, given):
                    steps.reads.update(overriding)
                    self._read_tables(path, overriding)

    def _read_tables(self, path: str, overriding: list[str]) -> None:
        state = self._state
        file, *others = (self.properties.opened(name).file for name in (path, *overriding))
        for node, entry, test_tags in read_sources(file, others):
            location = file.location(entry)
            state.add(node, location)
            state.manifest.property_locations[node.unique_id] = location
            if node.config["enabled"]:
                with state.reporting(location):
                    TestReader(file, "sources", node).read(entry, test_tags)

    def _tested_digest(self, path: str, names: NameIndex) -> str:
        """Of all that a file's tests take from the nodes that it describes."""
        package = self.properties.sources[path].package
        tested: list[object] = []
        for entry in self.properties.summaries[path].entries:
            try:
                node = names.ref(RefCall(entry.name, None, entry.version), package)
                tested.append(node and (node.unique_id, node.group))
            except TransformError as ambiguous:
                tested.append(ambiguous.message)
        return digest(tested)

    def _read_tests(self, path: str, names: NameIndex) -> None:
        if not self.properties.summaries[path].entries:
            return
        for own in self.properties.opened(path).described:
            if own.section in entries.TESTED_SECTIONS:
                with self._state.reporting(own.location):
                    call = RefCall(own.name, None, own.version)
                    node = names.ref(call, own.file.package.name)
                    TestReader(own.file, own.section, call, node).read(own.entry)


def _itself(draft: Draft) -> Draft:
    return draft
