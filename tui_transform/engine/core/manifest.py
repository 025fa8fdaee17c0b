"""Everything that parsing learns about a project."""

import re

from msgspec import Struct

from tui_transform.engine.core.errors import Location, Problem
from tui_transform.engine.core.events import Message
from tui_transform.engine.core.nodes import AnyNode, Buildable, DataTest, Doc, Group, Macro, Resource, Source
from tui_transform.engine.core.quoting import unquoted

# Where manifest.json, and `graph` in templates, list each kind of node that is not under "nodes".
SECTIONS = {
    "source": "sources",
    "exposure": "exposures",
    "metric": "metrics",
    "semantic_model": "semantic_models",
    "saved_query": "saved_queries",
    "unit_test": "unit_tests",
    "function": "functions",
}
_YAML_NAME = re.compile(r"\.ya?ml(?:\.j\w+)?\Z", re.IGNORECASE)


class Manifest(Struct, kw_only=True):
    project_name: str
    quote_character: str  # the warehouse's
    nodes: dict[str, AnyNode] = {}  # every enabled node of the DAG, sources included
    disabled: dict[str, list[AnyNode]] = {}
    # Tests of something missing or disabled. They never run, but dbt lists them among its nodes.
    stranded_tests: dict[str, DataTest] = {}
    macros: dict[str, Macro] = {}
    docs: dict[str, Doc] = {}
    groups: dict[str, Group] = {}
    # Errors do not stop parsing, so that one broken file marks one node. No run starts with any.
    problems: list[Problem] = []
    warnings: list[Message] = []
    # By the id of a test that stands for others whose YAML is unclear, the error that it fails with.
    unclear_tests: dict[str, Problem] = {}
    package_folders: dict[str, str] = {}  # "" for the root project, else like "dbt_packages/utils/"
    lines: dict[str, int] = {}  # where a resource starts in its file, if not on the first line
    columns: dict[str, int] = {}  # and where in that line, if not in the first column
    property_locations: dict[str, Location] = {}  # the YAML entry that describes a node
    overload_starts: dict[str, Location] = {}  # by `Function.overload_id`

    @property
    def disabled_nodes(self) -> list[AnyNode]:
        return [node for namesakes in self.disabled.values() for node in namesakes]

    def blank(self) -> "Manifest":
        """Of the same project, with nothing in it."""
        return Manifest(
            project_name=self.project_name,
            quote_character=self.quote_character,
            package_folders=self.package_folders,
        )

    def unquoted(self, name: str) -> str:
        """A column's name without the quotes that a project may write around it."""
        return unquoted(name, self.quote_character)

    def plain_relation_name(self, resource: Resource) -> str:
        """For people to read. Empty for what has no place in the warehouse."""
        name = resource.relation_name if isinstance(resource, Buildable | Source) else None
        return (name or "").replace(self.quote_character, "")

    def location(self, resource: Resource) -> Location:
        """Where a resource's code, or its YAML entry if it has no code, begins."""
        folder = self.package_folders.get(resource.package_name, "")
        path = folder + resource.original_file_path.removeprefix("./")
        return Location(path, self.lines.get(resource.unique_id, 1))

    def code_start(self, resource: Resource) -> Location:
        """The same, with a column if the code stands in the file exactly as it is rendered."""
        start = self.location(resource)
        if _YAML_NAME.search(start.path):
            return start
        return Location(start.path, start.line, self.columns.get(resource.unique_id, 1))
