"""A text that is being edited, and its place in the project."""

from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace

from tui_transform.engine.analysis.jinja_text import sql_of
from tui_transform.engine.analysis.references import called, node_calls
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.compile.compiler import inline_node
from tui_transform.engine.core.edits import span_in
from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.nodes import DependsOn, Node, Templated
from tui_transform.engine.core.reports.editing import Symbol
from tui_transform.engine.sql.ctes import top_level_ctes

_LANGUAGES = {"yml": "yaml", "yaml": "yaml", "py": "python", "md": "text", "csv": "text", "js": "text"}
_JINJA_SUFFIXES = ("j2", "jinja", "jinja2")


class SourceText:
    """`path` is "" for an ad hoc query."""

    def __init__(self, runtime: Runtime, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.syntax = runtime.project.syntax
        self._runtime = runtime
        self._manifest = runtime.manifest
        suffix = next((part for part in reversed(path.lower().split(".")) if part not in _JINJA_SUFFIXES), "")
        self.language = _LANGUAGES.get(suffix, "sql")
        folders = self._manifest.package_folders
        inside = (name for name, folder in folders.items() if folder and path.startswith(folder))
        self.package = next(inside, self._manifest.project_name)

    @cached_property
    def nodes(self) -> list[Node]:
        """Those whose code or entry is in the file, as it was last loaded."""
        own = self.path.removeprefix(self._manifest.package_folders.get(self.package, ""))
        return [
            node
            for node in self._manifest.nodes.values()
            if node.original_file_path == own and node.package_name == self.package
        ]

    @cached_property
    def node(self) -> Templated | None:
        """The one whose code this is."""
        is_code = self.language != "yaml" and len(self.nodes) == 1
        return self.nodes[0] if is_code and isinstance(self.nodes[0], Templated) else None

    @property
    def unique_id(self) -> str | None:
        return self.node.unique_id if self.node else None

    @property
    def resource_type(self) -> str:
        return self.node.resource_type if self.node else "model"

    def draft(self, text: str) -> Templated:
        """A node with this code, and the parents that it names. It keeps its own, which macros may name."""
        node = self.node or inline_node(self._runtime, text)
        named = (unique_id for _, _, unique_id in self.calls(text))
        parents = dict.fromkeys([*named, *(key for key in node.parents if key in self._manifest.nodes)])
        return replace(node, raw_code=text, depends_on=DependsOn(nodes=list(parents)))

    def calls(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The start and end of each `ref`, `source` or `function`, and the node that it means."""
        for call in node_calls(text):
            if unique_id := called(self._manifest, call, self.package, self._runtime.names):
                yield call.start, call.end, unique_id

    def node_called(self, text: str) -> str | None:
        return next((unique_id for _, _, unique_id in self.calls(text)), None)

    def ctes(self) -> Iterator[Symbol]:
        for cte in top_level_ctes(sql_of(self.text), self.syntax):
            yield Symbol(cte.name, "cte", "CTE", location=span_in(self.path, self.text, cte.start, cte.end))

    def span(self, offset: int, word: str) -> Location:
        return span_in(self.path, self.text, offset, offset + len(word))
