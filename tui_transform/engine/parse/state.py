"""One parse under way."""

from functools import cached_property
from math import inf

from msgspec import Struct

from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.core.errors import Location, TransformError
from tui_transform.engine.core.events import Message
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.name_index import NameIndex
from tui_transform.engine.core.nodes import AnyNode, Json
from tui_transform.engine.parse.config import ConfigResolver, Layer
from tui_transform.engine.parse.naming import Namer
from tui_transform.engine.project.discovery import SourceFile
from tui_transform.engine.project.project import Project


def name_index(project: Project, manifest: Manifest) -> NameIndex:
    own_first = bool(project.flags.get("require_ref_searches_node_package_before_root"))
    return NameIndex(project.name, manifest.nodes.values(), own_package_first=own_first)


class ParseState:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime, self.project, self.manifest = runtime, runtime.project, runtime.manifest
        self.configs = ConfigResolver(self.project)
        self.fixtures: list[SourceFile] = []
        self.property_layers: dict[str, Layer] = {}  # by node, so that one file can be parsed again alone
        self.checked_config: Json | None = None
        self.volatile: set[str] = set()  # the nodes whose parse looked at the command
        self.expires = inf

    @cached_property
    def namer(self) -> Namer:
        return Namer(self.runtime)

    def report(self, error: TransformError, location: Location, unique_id: str | None = None) -> None:
        """Note an error and carry on, so that all of a project's errors are reported in one go."""
        if not error.location or (error.location.path == location.path and not error.location.line):
            error.location = location
        problem = error.problem(unique_id)
        if problem not in self.manifest.problems:
            self.manifest.problems.append(problem)

    def reporting(self, location: Location) -> "_Reporting":
        """An error inside the block is reported, and ends only the block."""
        return _Reporting(self, location)

    def warn(self, text: str, name: str, location: Location, unique_id: str | None = None) -> None:
        self.manifest.warnings.append(Message("warn", f"{location}: {text}", unique_id, name))

    def add(self, node: AnyNode, location: Location) -> None:
        manifest, unique_id = self.manifest, node.unique_id
        if node.config.get("enabled") is False:
            manifest.disabled.setdefault(unique_id, []).append(node)
        elif unique_id in manifest.nodes:
            first = manifest.location(manifest.nodes[unique_id])
            kind = node.resource_type.replace("_", " ")
            message = f"Found two {kind}s with the name '{node.label}'. The other is at {first}."
            self.report(TransformError(message), location, unique_id)
        else:
            manifest.nodes[unique_id] = node
            self.place(unique_id, location)

    def place(self, unique_id: str, location: Location) -> None:
        if location.line and location.line > 1:
            self.manifest.lines[unique_id] = location.line
        else:
            self.manifest.lines.pop(unique_id, None)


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
