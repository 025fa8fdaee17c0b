"""Rendering a node for real."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from tui_transform.engine.builtins.materializations.tests.generic_test_call import call_generic_test
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.compile.compiled import Compiled, Edited, with_ctes
from tui_transform.engine.core.errors import Location, TransformError
from tui_transform.engine.core.nodes import Analysis, DataTest, Function, Model, Templated
from tui_transform.engine.parse.defaults import NODE
from tui_transform.engine.sql.table_aliases import alias_edits
from tui_transform.engine.templating.template import Text, render_chunks

INLINE_NAME = "inline_query"


class _Ephemeral(NamedTuple):
    name: str
    body: Compiled
    parents: list[str]  # the ephemeral models that it reads


def compile_node(scope: NodeScope, start: Location | None = None) -> Compiled:
    """The node's SQL, with the ephemeral models that it reads. Also left in `scope.sql`.

    `start` is where the code begins, if not where the manifest has the node.
    """
    runtime = scope.runtime
    if isinstance(scope.subject, Function) and (runtime.request.empty or runtime.request.sample):
        # Its body outlives the run, and would keep rows from every later caller.
        whole = structs.replace(runtime.request, empty=False, sample=None)
        scope.runtime = replace(runtime, request=whole, _shared={})
    try:
        return _with_ephemerals(scope, render_node(scope, start), scope.ephemerals)
    finally:
        scope.runtime = runtime


def compile_once(scope: NodeScope) -> Compiled:
    """The same, but an ephemeral model shares one rendering, and so its queries, with those that read it."""
    if not (isinstance(scope.subject, Model) and scope.subject.is_ephemeral):
        return compile_node(scope)
    _, body, parents = _ephemeral(scope.runtime, scope.subject.unique_id)
    return _with_ephemerals(scope, body, parents)


def _with_ephemerals(scope: NodeScope, query: Compiled, unique_ids: Collection[str]) -> Compiled:
    if unique_ids:
        query = with_ctes(query, ephemeral_ctes(scope.runtime, unique_ids), scope.syntax)
    scope.sql = query.sql
    return query


def render_node(scope: NodeScope, start: Location | None = None) -> Compiled:
    """The node's own template alone."""
    query = _rendered(scope, start or scope.runtime.manifest.code_start(scope.node))
    return Edited(query, alias_edits(query.sql, scope.stand_ins, scope.syntax)) if scope.stand_ins else query


def _rendered(scope: NodeScope, start: Location) -> Compiled:
    node = scope.node
    if isinstance(node, DataTest) and node.test_metadata:
        return Compiled([call_generic_test(scope, node.test_metadata, start)], start)
    if isinstance(node, Model) and node.language != "sql":
        return Compiled([scope.call("python_model_code", node.raw_code)], start)
    return Compiled(render_chunks(node.raw_code, scope, start), start)


def rendered_parts(runtime: Runtime, unique_id: str | None, source: str) -> list[str | tuple[int, int]]:
    """The output of a file's text in a node's scope: stretches of that text, and what its tags give."""
    scope = NodeScope(
        runtime, runtime.manifest.nodes[unique_id] if unique_id else inline_node(runtime, source)
    )
    return [
        (chunk.offset, chunk.offset + len(chunk))
        if isinstance(chunk, Text) and source.startswith(chunk, chunk.offset)
        else str(chunk)
        for chunk in render_chunks(source, scope, Location(scope.location.path, 1, 1))
    ]


def inline_node(runtime: Runtime, text: str) -> Analysis:
    """A node for SQL that was typed on the command line."""
    package = runtime.project.name
    return Analysis(
        unique_id=f"sql_operation.{package}.{INLINE_NAME}",
        name=INLINE_NAME,
        package_name=package,
        path=f"sql/{INLINE_NAME}",
        original_file_path=INLINE_NAME,
        fqn=[package, INLINE_NAME],
        database=runtime.adapter.database,
        schema=runtime.adapter.schema,
        alias=INLINE_NAME,
        config=NODE,
        raw_code=text,
    )


def ephemeral_ctes(runtime: Runtime, unique_ids: Iterable[str]) -> Iterator[tuple[str, Compiled]]:
    """The name and body of each of these and of the ephemeral models behind them, parents first."""
    seen: set[str] = set()
    path: list[tuple[_Ephemeral | None, Iterator[str]]] = [(None, iter(list(unique_ids)))]
    while path:
        current, parents = path[-1]
        if parent := next((unique_id for unique_id in parents if unique_id not in seen), None):
            seen.add(parent)
            ephemeral = _ephemeral(runtime, parent)
            path.append((ephemeral, iter(ephemeral.parents)))
        elif path.pop() and current:
            yield current.name, current.body


def _ephemeral(runtime: Runtime, unique_id: str) -> _Ephemeral:
    def render() -> _Ephemeral:
        scope = NodeScope(runtime, runtime.manifest.nodes[unique_id])
        if isinstance(scope.node, Templated) and scope.node.language != "sql":
            raise TransformError(
                "A Python model cannot be ephemeral.", location=Location(scope.location.path)
            )
        return _Ephemeral(
            runtime.relation_of(scope.node).render(), render_node(scope), list(scope.ephemerals)
        )

    ephemeral: _Ephemeral = runtime.shared(f"ephemeral {unique_id}", render)
    return ephemeral
