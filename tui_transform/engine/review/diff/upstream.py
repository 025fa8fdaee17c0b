"""Bringing the edits of a model's ancestors into its query."""

from collections.abc import Iterator

from tui_transform.engine.builtins.context.references import deferred_relation
from tui_transform.engine.builtins.macros.creation import sql_header
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.compile.compiled import Compiled, with_ctes
from tui_transform.engine.core.edits import TextEdit, edited
from tui_transform.engine.core.errors import Cancelled, TransformError
from tui_transform.engine.core.graph.dag import Graph
from tui_transform.engine.core.marks import mark_in
from tui_transform.engine.core.nodes import Buildable, Function, Model, Source
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.core.text.phrases import shortened
from tui_transform.engine.explore.queried_node import QueriedNode
from tui_transform.engine.run.artifacts.build_stamps import has_stamp, is_its_query
from tui_transform.engine.sql.table_aliases import alias_edits, uses_of


class Upstream:
    """Make it before compiling the model, whose macros may ask about its parents."""

    def __init__(self, queried: QueriedNode, graph: Graph) -> None:
        self._runtime = queried.runtime
        self._runtime.unbuilt = self
        self._queries: dict[str, str] = {}  # by unique id, parents first: those that are read as edited
        self._changed: set[str] = set()  # those, and the ephemeral models that read them
        self._reader = queried.scope
        self._deferred: list[str] = []  # the labels of those that are read in the other environment
        self.notes: list[str] = []
        above = graph.ancestors([queried.node.unique_id]) - {queried.node.unique_id}
        for node in (graph.manifest.nodes[key] for key in graph.topological() if key in above):
            if isinstance(node, Buildable):
                self._examine(node)
            elif isinstance(node, Source):
                self._follow_builder(node, graph.parents[node.unique_id])
        if self._deferred and (target := self._runtime.request.defer_target):
            names = shortened(", ".join(reversed(self._deferred)), 300)
            self.notes.append(f"Upstream, read as built on {target}, without any edits: {names}")

    @property
    def recomputed(self) -> list[str]:
        return [self._runtime.manifest.nodes[unique_id].label for unique_id in self._queries]

    def applied_to(self, query: str) -> str:
        if not self._queries:
            return query
        return self._with_ctes(f"select * from (\n{self._redirected(query)}\n) as edited")

    def query_of(self, relation: Relation | None) -> str | None:
        fold = self._runtime.adapter.fold
        for at, known in enumerate(self._relations()):
            if relation and relation.identifier and fold(known) == fold(relation):
                return self._with_ctes(f"select * from diff_upstream_{at}")
        return None

    def seen_by(self, statement: str) -> str:
        syntax = self._runtime.adapter.syntax
        redirected = self._redirected(statement)
        is_one_query = syntax.kinds(statement) in (["select"], ["with"])
        return self._with_ctes(redirected) if redirected != statement and is_one_query else statement

    def _with_ctes(self, query: str) -> str:
        place = self._reader.location
        ctes = (
            (f"diff_upstream_{at}", Compiled([sql], place)) for at, sql in enumerate(self._queries.values())
        )
        return with_ctes(Compiled([query], place), ctes, self._runtime.adapter.syntax).sql

    def _examine(self, node: Buildable) -> None:
        follows_a_change = not self._changed.isdisjoint(node.parents)
        if node.is_ephemeral:
            self._changed.update([node.unique_id] if follows_a_change else [])
        elif not follows_a_change and self._is_deferred_unedited(node):
            self._deferred.append(node.label)
        elif isinstance(node, Model) and is_its_query(node):
            try:
                self._recompute_if_stale(node, follows_a_change)
            except Cancelled:
                raise
            except TransformError as error:
                self.notes.append(
                    f"{node.label} is read as built, since it does not compile: {error.message}"
                )
        elif follows_a_change or not _is_built(NodeScope(self._runtime, node)):
            self.notes.append(f"{node.label} is read as built, and may lack edits. Build it first.")

    def _follow_builder(self, source: Source, builders: list[str]) -> None:
        for at, unique_id in enumerate(list(self._queries)):
            if unique_id in builders:
                self._queries[source.unique_id] = f"select * from diff_upstream_{at}"
                self._changed.add(source.unique_id)

    def _is_deferred_unedited(self, node: Buildable) -> bool:
        """Only a saved state says what code the other environment was built from."""
        is_deferred = deferred_relation(self._reader, node) is not None
        return is_deferred and self._runtime.deferred[node.unique_id].checksum == node.checksum

    def _recompute_if_stale(self, model: Model, follows_a_change: bool) -> None:
        ancestor = QueriedNode(self._runtime, model)
        sql = ancestor.scope.syntax.without_final_semicolon(ancestor.compile().sql).strip()
        if follows_a_change or ancestor.relation != ancestor.scope.this or not _is_built(ancestor.scope):
            if header := sql_header(ancestor.scope):
                ancestor.adapter.execute(header)
            self._queries[model.unique_id] = self._redirected(sql)
            self._changed.add(model.unique_id)

    def _redirected(self, sql: str) -> str:
        """Reading the CTEs in place of the relations, each under its relation's name."""
        runtime = self._runtime
        syntax = runtime.adapter.syntax
        for at, relation in enumerate(self._relations()):
            if (name := relation.render()) in sql:
                sql = edited(sql, alias_edits(sql, {name: runtime.adapter.fold(relation)[2]}, syntax))
                uses = uses_of(name, sql, syntax)
                sql = edited(sql, [TextEdit(*use, f"diff_upstream_{at}") for use in uses])
        return sql

    def _relations(self) -> Iterator[Relation]:
        for unique_id in self._queries:
            node = self._runtime.manifest.nodes[unique_id]
            assert isinstance(node, Buildable | Source)
            elsewhere = deferred_relation(self._reader, node) if isinstance(node, Buildable) else None
            yield elsewhere or self._runtime.relation_of(node)


def _is_built(scope: NodeScope) -> bool:
    """Whole, and from its present code."""
    if isinstance(scope.node, Function):
        return has_stamp(scope)
    found = scope.runtime.adapter.find_relation(scope.this)
    return found is not None and not mark_in(found.comment).is_partial and has_stamp(scope)
