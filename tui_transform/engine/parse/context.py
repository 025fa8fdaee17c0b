"""One parse under way."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from math import inf
from typing import TypeVar

from msgspec import Struct

from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.core.errors import Cancelled, Location, Problem, TransformError
from tui_transform.engine.core.events import Event, Message
from tui_transform.engine.core.graph.name_index import NameIndex
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import AnyNode, Consumer, Dependent, Group, Json, Node, UnitTest
from tui_transform.engine.parse.config import ConfigResolver
from tui_transform.engine.parse.naming import Namer
from tui_transform.engine.parse.steps import Ledger, Steps
from tui_transform.engine.project.discovery import SourceFile
from tui_transform.engine.project.project import Project

Kind = TypeVar("Kind", bound=Dependent)

_KEPT_WHOLE = (Consumer, UnitTest, Group)


def name_index(project: Project, nodes: Iterable[Node]) -> NameIndex:
    own_first = bool(project.flags.get("require_ref_searches_node_package_before_root"))
    return NameIndex(project.name, nodes, own_package_first=own_first)


class ParseState:
    def __init__(self, runtime: Runtime, steps: Steps) -> None:
        runtime.reads = steps.reads
        runtime.emit = self._keep_message
        self.runtime = runtime
        self.steps = steps
        self.project = runtime.project
        self.manifest = runtime.manifest
        self.configs = ConfigResolver(self.project)
        self.fixtures: list[SourceFile] = []
        self.property_layers = steps.ledger.layers
        self.checked_config: Json | None = None
        self.expires = inf
        self._reported: set[tuple[str, str, str | None]] = set()
        self._broken_files: dict[str, tuple[Problem, str]] = {}  # the first error of each, and its text

    @cached_property
    def namer(self) -> Namer:
        return Namer(replace(self.runtime, reads=self.steps.ledger.naming))

    def apart(self, blocks: Manifest) -> "ParseState":
        """Another parse, with these macros and doc blocks and nothing else."""
        manifest = blocks.blank()
        manifest.macros = blocks.macros
        manifest.docs = blocks.docs
        steps = Steps(manifest, manifest.blank(), Ledger(), set())
        return ParseState(replace(self.runtime, manifest=manifest), steps)

    def _keep_message(self, event: Event) -> None:
        if isinstance(event, Message) and event.level != "debug":
            self.manifest.warnings.append(event)

    def report(self, error: TransformError, location: Location, unique_id: str | None = None) -> None:
        """Note an error and carry on, so that all of a project's errors are reported in one go."""
        if isinstance(error, Cancelled):
            raise error
        self.steps.has_failed = True
        if not error.location or (error.location.path == location.path and not error.location.line):
            error.location = location
        if (key := (error.message, str(error.location), unique_id)) not in self._reported:
            self._reported.add(key)
            self.manifest.problems.append(error.problem(unique_id))

    @contextmanager
    def setting_aside(self) -> Iterator[list[Problem]]:
        """The errors reported inside the block are the caller's, and not the project's."""
        problems = self.manifest.problems
        reported = self._reported
        self.manifest.problems = []
        self._reported = set()
        try:
            yield self.manifest.problems
        finally:
            self.manifest.problems = problems
            self._reported = reported

    @contextmanager
    def unheard(self) -> Iterator[None]:
        """For work that is done twice. An error ends the block, and nothing that it says is kept."""
        said = len(self.manifest.warnings)
        had_failed = self.steps.has_failed
        with self.setting_aside(), self.reporting(Location("")):
            yield
        del self.manifest.warnings[said:]
        self.steps.has_failed = had_failed

    def cause_of_missing(self, definition: str) -> TransformError | None:
        """The error of a broken file in which the pattern `definition` stands, and so was not read."""
        for problem in self.manifest.problems:
            if problem.location and not problem.unique_id and problem.location.path not in self._broken_files:
                self._broken_files[problem.location.path] = problem, self._text_of(problem.location.path)
        for problem, text in self._broken_files.values():
            if re.search(rf"{definition}\b", text):
                return problem.as_error()
        return None

    def _text_of(self, path: str) -> str:
        try:
            return self.project.files.read(path)
        except TransformError:
            return ""

    def reporting(self, location: Location) -> "_Reporting":
        """An error inside the block is reported, and ends only the block."""
        return _Reporting(self, location)

    def warn(self, text: str, name: str, location: Location, unique_id: str | None = None) -> None:
        self.manifest.warnings.append(Message("warn", f"{location}: {text}", unique_id, name, location))

    def add(self, node: AnyNode | Group, location: Location) -> None:
        manifest = self.manifest
        steps = self.steps
        unique_id = node.unique_id
        if not isinstance(node, Group) and node.config.get("enabled") is False:
            namesakes = manifest.disabled.setdefault(unique_id, [])
            steps.current.added.append((unique_id, len(namesakes)))
            namesakes.append(node)
        elif unique_id in manifest.nodes:
            first = manifest.nodes[unique_id]
            kind = node.resource_type.replace("_", " ")
            other = manifest.location(first)
            message = f"Found two {kind}s with the name '{first.label}'. The other is at {other}."
            self.report(TransformError(message), location, unique_id)
        elif isinstance(node, _KEPT_WHOLE) or getattr(node, "metrics", None):
            steps.current.added.append(node)
            steps.put_copy(node)
            self.place(unique_id, location)
        else:
            steps.current.added.append(unique_id)
            steps.changed.add(unique_id)
            manifest.nodes[unique_id] = node
            steps.put(unique_id, location)

    def place(self, unique_id: str, location: Location) -> None:
        """For what may never be added, and what is kept whole."""
        self.steps.current.places[unique_id] = location
        self.steps.put(unique_id, location)

    def own(self, node: Kind) -> Kind:
        """The node in a form that may be changed, which one of an earlier parse may not."""
        if node.unique_id not in self.steps.changed:
            self.manifest.nodes[node.unique_id] = self.steps.copied(node)
        return self.manifest.nodes[node.unique_id]  # type: ignore[return-value]


class _Reporting(Struct):
    """Every YAML entry and test enters one, and `contextmanager` costs several times as much."""

    state: ParseState
    location: Location

    def __enter__(self) -> None:
        return

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, TransformError):
            self.state.report(error, self.location)
        return isinstance(error, TransformError)
