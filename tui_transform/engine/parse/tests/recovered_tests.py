"""The tests that a slip in YAML hides from dbt. No error in them stops anything but their own node."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from tui_transform.engine.builtins.materializations.tests.generic_test_call import find_generic_test
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import ErrorKind, Location, Problem, TransformError
from tui_transform.engine.core.graph.name_index import NameIndex
from tui_transform.engine.core.nodes import Buildable, DataTest, Json, RefCall, Source, TestMetadata
from tui_transform.engine.parse.code.file_nodes import checksum
from tui_transform.engine.parse.code.rendering import complete
from tui_transform.engine.parse.linking import Linker
from tui_transform.engine.parse.properties.entries import TESTED_SECTIONS, read_properties
from tui_transform.engine.parse.properties.property_file import PropertyFile
from tui_transform.engine.parse.properties.sources import read_sources
from tui_transform.engine.parse.properties.test_definitions import Definition
from tui_transform.engine.parse.tests.generic_tests import TestReader
from tui_transform.engine.parse.tests.unit_tests import UnitTestLinker, read_unit_tests


def recover_tests(file: PropertyFile, meant: Json, names: NameIndex) -> None:
    """Call this once the rest is linked. Of `meant`, the file without its slips, only tests are taken."""
    recovery = _Recovery(file, names)
    for section in TESTED_SECTIONS:
        for entry in _changed(file, meant, section):
            recovery.read_model(section, entry)
    for source in _changed(file, meant, "sources"):
        for table in _entries(source, "tables"):
            recovery.read_table(source, table)
    for entry in reversed(_changed(file, meant, "unit_tests")):  # of two with one name, dbt's is read last
        recovery.read_unit_test(entry)


def _entries(container: Json, key: str) -> list[Json]:
    items = container.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _changed(file: PropertyFile, meant: Json, section: str) -> list[Json]:
    as_written = {id(entry) for entry in _entries(file.document, section)}
    return [entry for entry in _entries(meant, section) if id(entry) not in as_written]


class _NewTestReader(TestReader):
    def _is_wanted(self, unique_id: str, definition: Definition, location: Location) -> bool:
        manifest = self._state.manifest
        if any(unique_id in known for known in (manifest.nodes, manifest.disabled, manifest.stranded_tests)):
            layer = self._state.property_layers.get(unique_id)
            if definition.config.get("where") != (layer.unrendered.get("where") if layer else None):
                message = f"Two `{definition.test}` tests here differ only in `where`, so they share a name."
                raise TransformError(message, ErrorKind.PARSING, hint="Give each a `name`.")
            return False
        # An unknown test would fail `compile` and `docs generate`, which dbt gets through.
        scope = NodeScope(self._state.runtime, package=self._file.package.name)
        find_generic_test(scope, TestMetadata(definition.test, {}, definition.namespace), location)
        return True


class _Recovery:
    def __init__(self, file: PropertyFile, names: NameIndex) -> None:
        self._file = file
        self._state = file.state
        self._manifest = file.state.manifest
        self._names = names

    def read_model(self, section: str, entry: Json) -> None:
        with self._failing_alone() as tested:
            tested += self._find(entry.get("name"), self._file.location(entry))
            for own in read_properties(self._file.holding({section: [entry]})):
                call = RefCall(own.name, None, own.version)
                if node := self._names.ref(call, self._file.package.name):
                    _NewTestReader(own.file, section, call, node).read(own.entry)
                else:
                    self._warn_of_missing(own.name, own.location)

    def read_table(self, source: Json, table: Json) -> None:
        package = self._file.package.name
        with self._failing_alone() as tested:
            known = self._manifest.nodes.get(f"source.{package}.{source.get('name')}.{table.get('name')}")
            tested += [known] if isinstance(known, Source) else []
            alone = self._file.holding({"sources": [source | {"tables": [table]}]})
            for node, entry, tags in read_sources(alone, []):
                if node.unique_id in self._manifest.nodes:
                    _NewTestReader(alone, "sources", node).read(entry, tags)
                else:
                    self._warn_of_missing(node.label, alone.location(table))

    def read_unit_test(self, entry: Json) -> None:
        with self._failing_alone() as tested:
            tested += self._find(entry.get("model"), self._file.location(entry))
            tests = read_unit_tests(self._file.holding({"unit_tests": [entry]}))
            for test in UnitTestLinker(self._state, self._names).link_all(tests):
                self._manifest.nodes.pop(test.unique_id, None)
                self._state.add(test, self._manifest.location(test))

    def _find(self, name: object, at: Location) -> list[Buildable]:
        with self._state.reporting(at):
            if node := self._names.ref(RefCall(str(name)), self._file.package.name):
                return [node]
        return []

    def _warn_of_missing(self, name: str, at: Location) -> None:
        if not any(node.label == name for nodes in self._manifest.disabled.values() for node in nodes):
            self._state.warn(f"There is no '{name}', so its tests will not run.", "NoNodeForYamlKey", at)

    @contextmanager
    def _failing_alone(self) -> Iterator[list[Buildable | Source]]:
        """Link the tests that the block adds. Its errors fail the node that it puts in the list."""
        nodes = self._manifest.nodes
        tested: list[Buildable | Source] = []
        before = len(nodes)
        with self._state.setting_aside() as problems:
            with self._state.reporting(Location(self._file.source.shown)):
                yield tested
            Linker(self._state, self._names).link(list(islice(nodes.values(), before, None)))
        reported = {(problem.message, problem.location) for problem in self._manifest.problems}
        for problem in problems:
            place = problem.location
            if place and (problem.message, place) not in reported:
                nodes.pop(problem.unique_id or "", None)
                self._state.warn(problem.message, "CustomKeyInObjectDeprecation", place)
                for node in tested:
                    self._add_failing_test(node, problem, place)

    def _add_failing_test(self, tested: Buildable | Source, problem: Problem, place: Location) -> None:
        file = self._file
        if isinstance(tested, Source):
            call = f"source({tested.source_name!r}, {tested.name!r})"
        else:
            call = f"ref({tested.name!r})"
        name = f"unclear_tests_{tested.label.replace('.', '_')}"
        code = f"select * from {{{{ {call} }}}}"
        test = DataTest(**file.source.identity("test", name), fqn=file.fqn(name), raw_code=code)
        if test.unique_id in self._manifest.unclear_tests:
            return
        test.path = f"{name}.sql"
        test.checksum = checksum(code)
        complete(self._state, test, place, None)
        test.group = getattr(tested, "group", None)
        test.depends_on.nodes = [tested.unique_id]
        self._state.add(test, place)
        self._manifest.unclear_tests[test.unique_id] = problem
