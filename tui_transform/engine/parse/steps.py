"""A parse as steps, each of which is replayed from the last parse unless something that it read has changed.

What a step can read is a plain string: a file's path, a name that a template looked up, the id of a
macro that it called or of a node, a doc block as `doc_fact` names it, or one of the constants below.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.events import Message
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import AnyNode, Group, Json, Snapshot, Version
from tui_transform.engine.parse.config import Layer

FILE_LIST = "the list of files"
ANY_PROPERTIES = "any YAML file"
OUTLINE = "the nodes that can be referred to"
NODE_IDS = "the ids of all nodes"
MACRO_NAMES = "context"  # the name through which a template can see them all


def doc_fact(name: str) -> str:
    return f"doc {name}"


class Step(Struct, array_like=True, omit_defaults=True, gc=False):
    given: str = ""  # a digest of what it was handed
    # The id of what is in the manifest, the id and position of a disabled node, or else the thing itself.
    added: list[str | tuple[str, int] | AnyNode | Group] = []
    warnings: list[Message] = []
    places: dict[str, Location] = {}  # of all but the first kind
    reads: frozenset[str] = frozenset()


class Entry(Struct, array_like=True, gc=False):
    """As much of a YAML entry as it takes to find its node, and to tell whether it has changed."""

    section: str
    name: str
    defined_in: tuple[str, ...]
    version: Version | None
    line: int | None
    digest: str


class Summary(Struct, array_like=True, omit_defaults=True, gc=False):
    """What later steps need to know of a YAML file without opening it."""

    sections: list[str]
    entries: list[Entry]
    listing: str  # a digest of the entries, less what they say
    has_slips: bool = False
    overrides_sources: bool = False
    macros: dict[str, Json] = {}  # by id, the fields that it gives each
    snapshots: list[tuple[Snapshot, Location]] = []


class Ledger(Struct):
    """The record of a parse. A step that reported an error is not in it, and so always runs again."""

    steps: dict[str, dict[str, Step]] = {}  # by phase, and then by the file or node that it is for
    summaries: dict[str, Summary] = {}
    matches: dict[str, tuple[str, int]] = {}  # a node's entry, as a file and a position in its summary
    naming: set[str] = set()  # what the generate_*_name macros read, which concerns every node
    layers: dict[str, Layer] = {}  # the config in each node's YAML entry
    read_by_failed: set[str] = set()

    def has_read(self, names: frozenset[str]) -> bool:
        read_sets = {step.reads for by_subject in self.steps.values() for step in by_subject.values()}
        return not all(map(names.isdisjoint, (self.naming, self.read_by_failed, *read_sets)))


class Steps:
    """Fills `manifest` and `ledger`. It changes nothing of the earlier parse, which others may be reading."""

    def __init__(self, manifest: Manifest, earlier: Manifest, record: Ledger, changed: set[str]) -> None:
        self.manifest = manifest
        self.ledger = Ledger(defaultdict(dict))
        self.changed = changed  # grows as steps run
        self.current = Step()
        self.reads: set[str] = set()  # by the current step
        self.has_failed = False
        self._read_sets: dict[frozenset[str], frozenset[str]] = {}  # neighbours mostly read the same
        self._put_again: list[str] = []
        self.follow(earlier, record)

    def follow(self, earlier: Manifest, record: Ledger) -> None:
        """Replay from this parse from now on."""
        self.earlier = earlier
        self.record = record
        self._steps = defaultdict(dict, record.steps)
        unstranded = {
            unique_id: replace(test, config=test.config | {"enabled": True})
            for unique_id, test in earlier.stranded_tests.items()
        }
        self._tables: dict[str, dict[str, Any]] = {
            "nodes": earlier.nodes | unstranded,
            "macros": earlier.macros,
            "docs": earlier.docs,
        }

    def replay(self, phase: str, subject: str, given: str | None = "", table: str = "nodes") -> bool:
        """False if the step must run. `given` is None where it is known to be the same."""
        step = self._steps[phase].get(subject)
        if (
            step is None
            or subject in self.changed
            or (given is not None and given != step.given)
            or not step.reads.isdisjoint(self.changed)
        ):
            return False
        if step.added and not self._add_again(step, getattr(self.manifest, table), self._tables[table]):
            return False
        if step.warnings:
            self.manifest.warnings += step.warnings
        for unique_id in step.places:
            self.put(unique_id, step.places[unique_id])
        self.ledger.steps[phase][subject] = step
        return True

    @contextmanager
    def running(self, phase: str, subject: str, given: str = "") -> Iterator[None]:
        step = self.current = Step(given)
        self.reads.clear()
        self.has_failed = False
        said = len(self.manifest.warnings)
        yield
        if not self.has_failed:
            step.warnings = self.manifest.warnings[said:]
            reads = frozenset(self.reads)
            step.reads = self._read_sets.setdefault(reads, reads)
            self.ledger.steps[phase][subject] = step
        else:
            self.ledger.read_by_failed |= self.reads
        self.current = Step()

    def put(self, unique_id: str, location: Location) -> None:
        manifest = self.manifest
        for places, number in ((manifest.lines, location.line), (manifest.columns, location.column)):
            if number and number > 1:
                places[unique_id] = number
            else:
                places.pop(unique_id, None)

    def put_copy(self, node: AnyNode | Group) -> None:
        """For what linking changes in more than its edges. The step keeps it as it was."""
        if isinstance(node, Group):
            self.manifest.groups[node.unique_id] = node
        else:
            self.manifest.nodes[node.unique_id] = self.copied(node)

    def drop_needless_copies(self) -> None:
        """Once all is linked. Readers tell what has changed by which nodes are other objects."""
        nodes = self.manifest.nodes
        for unique_id in self._put_again:
            if unique_id in nodes and nodes[unique_id] == self.earlier.nodes.get(unique_id):
                nodes[unique_id] = self.earlier.nodes[unique_id]

    def own_nodes(self) -> list[AnyNode]:
        """Those that are not an earlier parse's."""
        nodes = self.manifest.nodes
        return [nodes[unique_id] for unique_id in nodes.keys() & self.changed]

    def copied(self, node: Any) -> Any:
        """One that this parse may change."""
        self.changed.add(node.unique_id)
        return replace(node, depends_on=replace(node.depends_on, nodes=list(node.parents)))

    def _add_again(self, step: Step, known: dict[str, Any], before: dict[str, Any]) -> bool:
        manifest = self.manifest
        earlier = self.earlier
        for item in step.added:
            if isinstance(item, str):
                if item in known or item not in before:
                    return False
            elif isinstance(item, tuple):
                if item[0] not in earlier.disabled or len(manifest.disabled.get(item[0], ())) != item[1]:
                    return False
            elif item.unique_id in known:
                return False
        layers = self.record.layers
        for item in step.added:
            if isinstance(item, str):
                known[item] = before[item]
                if item in earlier.lines:
                    manifest.lines[item] = earlier.lines[item]
                if item in earlier.columns:
                    manifest.columns[item] = earlier.columns[item]
            elif isinstance(item, tuple):
                item, position = item
                manifest.disabled.setdefault(item, []).append(earlier.disabled[item][position])
            else:
                self.put_copy(item)
                self._put_again.append(item.unique_id)
                item = item.unique_id
            if item in earlier.property_locations:
                manifest.property_locations[item] = earlier.property_locations[item]
            if item in layers:
                self.ledger.layers[item] = layers[item]
        return True
