"""The node that a query is about, and the SQL that gives its rows."""

from collections.abc import Iterator
from contextlib import contextmanager

from tui_transform.engine.builtins.context.references import deferred_relation
from tui_transform.engine.builtins.macros.creation import sql_header
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.compile.compiled import Compiled
from tui_transform.engine.compile.compiler import compile_node
from tui_transform.engine.compile.errors import locate
from tui_transform.engine.core.errors import Cancelled, TransformError, refusal
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import Buildable, Function, Node, Source, Templated
from tui_transform.engine.core.relation import Relation


class QueriedNode:
    def __init__(self, runtime: Runtime, node: Node) -> None:
        self.runtime = runtime
        self.node = node
        self.adapter = runtime.adapter
        self.scope = NodeScope(runtime, node)
        self._compiled: Compiled | None = None

    @property
    def is_sql(self) -> bool:
        return isinstance(self.node, Templated) and self.node.language == "sql"

    @property
    def relation(self) -> Relation:
        """Where it is read: here, or in the environment that is deferred to."""
        other = deferred_relation(self.scope, self.node) if isinstance(self.node, Buildable) else None
        return other or self.scope.this

    def compile(self) -> Compiled:
        if not isinstance(self.node, Templated):
            raise refusal(f"{self.node.label} has no SQL.")
        self._compiled = compile_node(self.scope)
        return self._compiled

    def query(self) -> str:
        """Its code, ready to be nested. An incremental model gives all its rows, not only the new ones."""
        self._refuse_function()
        self.scope.config = self.scope.config | {"full_refresh": True}
        sql = self.scope.syntax.without_final_semicolon(self.compile().sql)
        if self.scope.syntax.is_blank(sql):
            raise refusal(f"{self.node.label} holds no query yet.")
        if header := sql_header(self.scope):
            self.adapter.execute(header)
        return sql

    def _refuse_function(self) -> None:
        if isinstance(self.node, Function):
            raise refusal(f"{self.node.label} has no rows: it is a function.")

    def stored_rows(self) -> str:
        self._refuse_function()
        if not isinstance(self.node, Buildable | Source):
            raise refusal(f"{self.node.label} has no rows: it is not a table or a query.")
        if isinstance(self.node, Buildable) and self.adapter.find_relation(self.relation) is None:
            raise refusal(f"{self.node.label} is not built yet.", "Build it first.")
        return f"select * from {self.relation}"

    def cut_at(self, end: int) -> None:
        """Only the code before `end` will be sent, so that is what an error must be found in."""
        if self._compiled:
            self._compiled.sql = self._compiled.sql[:end]

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Traces an error back to its line in the node's source."""
        try:
            yield
        except TransformError as error:
            if not isinstance(error, Cancelled):
                locate(error, self._compiled, self.scope)
            raise


def parsed_node(manifest: Manifest, unique_id: str) -> Node:
    """A node that did not parse is answered with the reason."""
    for problem in manifest.problems:
        if problem.unique_id == unique_id:
            raise problem.as_error()
    if unique_id not in manifest.nodes:
        raise refusal(f"{unique_id} is no longer in the project.")
    return manifest.nodes[unique_id]
