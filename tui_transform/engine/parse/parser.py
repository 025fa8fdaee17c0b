"""A parse, from the list of files to a linked manifest. It replays what it can of the last one."""

from tui_transform.engine.core.errors import ErrorKind, Location, TransformError
from tui_transform.engine.core.graph.name_index import NameIndex
from tui_transform.engine.core.nodes import Consumer, Node
from tui_transform.engine.parse.cache.sources import Sources
from tui_transform.engine.parse.code.macro_files import describe_macros, read_blocks
from tui_transform.engine.parse.context import ParseState, name_index
from tui_transform.engine.parse.definitions import Definitions
from tui_transform.engine.parse.linking import Linker
from tui_transform.engine.parse.project_checks import check_project
from tui_transform.engine.parse.steps import ANY_PROPERTIES, FILE_LIST, OUTLINE, Ledger
from tui_transform.engine.project.discovery import SourceFile

# What is read of a node by the parse of those that refer to it.
_OUTLINE_FIELDS = ("name", "version", "latest_version", "access", "group", "deprecation_date", "source_name")
_TESTS = ("test.", "unit_test.")


class Parser:
    def __init__(self, state: ParseState, files: list[SourceFile], sources: Sources) -> None:
        self._state = state
        self._steps = state.steps
        self._manifest = state.manifest
        self._files = files
        self._sources = sources
        self._definitions = Definitions(state, files, sources.read)
        self._properties = self._definitions.properties

    def parse(self, earlier_names: NameIndex | None) -> NameIndex:
        state = self._state
        steps = self._steps
        files = self._definitions.files
        state.fixtures = files["fixture"]
        for folder in files["unreadable folder"]:
            state.report(_unreadable_folder(), Location(folder.shown))
        read_blocks(state, files["macros"], files["docs"], self._sources.read)
        if not steps.record.naming.isdisjoint(steps.changed):
            steps.follow(steps.earlier, Ledger())
        if not steps.record.steps:
            from tui_transform.engine.parse.cache.parallel import parse_ahead

            parse_ahead(state, self._files, self._sources)
        self._definitions.read_all()
        describe_macros(state, self._properties.summaries.values())
        altered = self._altered_names()
        names = self._names(earlier_names)
        self._definitions.read_tests(names)
        self._link(names, altered)
        self._read_unit_tests(names)
        self._recover_tests(names)
        check_project(state)
        steps.drop_needless_copies()
        steps.ledger.naming |= steps.record.naming
        for node in steps.own_nodes():  # linking has replaced some
            names.add(node)
        return names

    def _altered_names(self) -> set[str]:
        """Of the nodes that have come or gone, or changed in a way that matters to their children."""
        now = self._manifest
        before = self._steps.earlier
        gone = [
            before.nodes[key] for key in before.nodes.keys() - now.nodes.keys() if not key.startswith(_TESTS)
        ]
        names = {node.name for node in gone}
        for node in self._steps.own_nodes():
            old = before.nodes.get(node.unique_id)
            if node.resource_type != "test" and node is not old and _outline(node) != _outline(old):
                names.add(node.name)
        if (
            names
            or not all(key.startswith(_TESTS) for key in before.disabled.keys() ^ now.disabled.keys())
            # A broken file may be why something is missing.
            or any(not problem.unique_id for problem in (*before.problems, *now.problems))
        ):
            self._steps.changed.add(OUTLINE)
        return names

    def _names(self, earlier: NameIndex | None) -> NameIndex:
        if earlier is None or OUTLINE in self._steps.changed:
            return name_index(self._state.project, self._manifest.nodes.values())
        return earlier.with_nodes(self._steps.own_nodes())

    def _link(self, names: NameIndex, altered: set[str]) -> None:
        earlier = self._steps.earlier.nodes.values() if altered else ()
        Linker(self._state, names).link_all({node.unique_id for node in earlier if node.name in altered})
        if any(
            isinstance(node, Consumer) or getattr(node, "metrics", None) for node in self._steps.own_nodes()
        ):
            from tui_transform.engine.parse.semantic.links import link_semantic_layer

            link_semantic_layer(self._manifest, names)

    def _read_unit_tests(self, names: NameIndex) -> None:
        state = self._state
        steps = self._steps
        linker = None
        for path, summary in self._properties.summaries.items():
            if "unit_tests" in summary.sections and not steps.replay("unit tests", path):
                from tui_transform.engine.parse.tests.unit_tests import UnitTestLinker, read_unit_tests

                linker = linker or UnitTestLinker(state, names)
                with steps.running("unit tests", path), state.reporting(Location(path)):
                    steps.reads.update((OUTLINE, FILE_LIST))
                    for test in linker.link_all(list(read_unit_tests(self._properties.opened(path).file))):
                        state.add(test, self._manifest.location(test))

    def _recover_tests(self, names: NameIndex) -> None:
        steps = self._steps
        for path, summary in self._properties.summaries.items():
            if summary.has_slips and not steps.replay("slips", path):
                from tui_transform.engine.parse.tests.recovered_tests import recover_tests

                file, _, meant = self._properties.opened(path)
                with steps.running("slips", path):
                    steps.reads.update((OUTLINE, ANY_PROPERTIES))
                    stranded = len(self._manifest.stranded_tests)
                    recover_tests(file, meant or {}, names)
                    # A replay neither links nor takes a node away.
                    is_plain = all(isinstance(item, str) for item in steps.current.added)
                    steps.has_failed |= len(self._manifest.stranded_tests) > stranded or not is_plain


def _outline(node: Node | None) -> list[object]:
    return [getattr(node, field, None) for field in _OUTLINE_FIELDS]


def _unreadable_folder() -> TransformError:
    """Its nodes would seem to have been deleted, and their relations to be orphans."""
    return TransformError(
        "The folder cannot be read.",
        ErrorKind.PARSING,
        hint="Mend its permissions, or the link that leads to it. To leave it out, list it in .dbtignore.",
    )
