"""One command on a loaded project: select, execute, write the artifacts."""

import time
from collections.abc import Mapping
from contextlib import nullcontext
from typing import TYPE_CHECKING

from msgspec import UNSET
from msgspec.structs import replace

from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.commands import Command, Trait
from tui_transform.engine.core.errors import Problem
from tui_transform.engine.core.events import NodeResult, Status
from tui_transform.engine.core.graph.dag import Graph
from tui_transform.engine.core.nodes import Buildable, Node, Source, Templated, UnitTest
from tui_transform.engine.graph.selection import select_for_catalog, select_nodes
from tui_transform.engine.run.artifacts.json_files import write_manifest, write_run_results
from tui_transform.engine.run.artifacts.writer import ArtifactWriter
from tui_transform.engine.run.node_runner import activity_for
from tui_transform.engine.run.preparation import announce_start, planned

if TYPE_CHECKING:
    from tui_transform.engine.run.execution import Execution


class Invocation:
    def __init__(self, runtime: Runtime, graph: Graph, durations: Mapping[str, float]) -> None:
        self.runtime = runtime
        self._request = runtime.request
        self._graph = graph
        self._durations = durations
        self._began = time.perf_counter()
        self.artifact_writer = ArtifactWriter(runtime, graph)
        self.results: list[NodeResult] = []
        self.problems: list[Problem] = []

    def run(self) -> int:
        """Returns the exit code. The caller must then finish `artifact_writer`."""
        runtime = self.runtime
        command = self._request.command
        _forget_compiled_code(runtime)
        nodes = [] if command in (Command.PARSE, Command.RUN_OPERATION) else self._select()
        if command in (Command.PARSE, Command.LIST):
            announce_start(runtime, [planned(node) for node in nodes])
            write_manifest(runtime, self._graph)
            return 0
        catalogued = self._catalogued()  # before this run replaces artifacts that a selector may read
        turn = (
            nullcontext() if runtime.read_only else runtime.adapter.turn_to_run(activity_for(runtime, None))
        )
        try:
            with turn:
                self._execute(nodes)
        finally:
            self._write_artifacts(nodes)
        if command is Command.GENERATE and not self._has_failures():
            from tui_transform.engine.run.artifacts.catalog import write_catalog

            write_catalog(runtime, catalogued)
        if runtime.cancellation.requested or (command.has(Trait.READ_ONLY) and self._has_failures()):
            return 2
        return int(self._has_failures())

    def execution_class(self) -> type["Execution"]:
        """Imported late, since `parse` and `ls` execute nothing."""
        from tui_transform.engine.run.execution import Execution

        return Execution

    def _has_failures(self) -> bool:
        return bool(self.problems) or any(
            result.status.is_failure or result.status is Status.SKIPPED for result in self.results
        )

    def _select(self) -> list[Node]:
        runtime = self.runtime
        request = self._request
        if request.inline is not None:
            from tui_transform.engine.compile.compiler import inline_node

            return [inline_node(runtime, request.inline)]
        runtime.selected = select_nodes(self._graph, request, runtime.project, runtime.warn)
        if request.only is not None and request.command.has(Trait.BUILDS):
            runtime.selected = sorted({*runtime.selected, *self._undone_by_a_crash()})
        nodes: list[Node] = [runtime.manifest.nodes[unique_id] for unique_id in runtime.selected]
        if request.command is Command.BUILD:  # hooks look `selected_resources` up in `graph.nodes`
            runtime.selected = [node.unique_id for node in nodes if not isinstance(node, UnitTest)]
        if request.command is Command.FRESHNESS:
            from tui_transform.engine.run.freshness import has_freshness

            nodes = [node for node in nodes if isinstance(node, Source) and has_freshness(node)]
        if not nodes and request.command is Command.LIST:
            runtime.warn("No nodes selected.", "NoNodesSelected")
        elif not nodes and request.only is None:
            runtime.warn("Nothing to do: no enabled node is selected.", "NothingToDo")
        return nodes

    def _undone_by_a_crash(self) -> set[str]:
        """The nodes of the run that is being retried whose tables have lost their rows since."""
        from tui_transform.engine.builtins.marks.emptied import emptied_among, volatile_nodes

        runtime = self.runtime
        with activity_for(runtime, None):
            emptied = {node.unique_id for node in emptied_among(NodeScope(runtime), volatile_nodes(runtime))}
        whole = replace(self._request, only=None)
        return emptied and emptied.intersection(select_nodes(self._graph, whole, runtime.project))

    def _execute(self, nodes: list[Node]) -> None:
        if self._request.command is Command.RUN_OPERATION:
            from tui_transform.engine.run.operations import run_operation

            self.results = [run_operation(self.runtime)]
        elif self._request.command is Command.GENERATE and not self._request.compile:
            announce_start(self.runtime, [])
        else:
            execution = self.execution_class()(self.runtime, self._graph, nodes, self._durations)
            self.results = execution.results
            execution.run(self.artifact_writer.begin)
            self.problems = execution.unreported_problems()
            if execution.records_builds and self._request.command in (Command.BUILD, Command.RUN):
                from tui_transform.engine.run.artifacts.source_columns import SourceColumns

                SourceColumns(self.runtime).record(nodes)

    def _write_artifacts(self, nodes: list[Node]) -> None:
        runtime = self.runtime
        request = self._request
        elapsed = time.perf_counter() - self._began
        self.artifact_writer.begin()
        if request.command is Command.FRESHNESS:
            from tui_transform.engine.run.freshness import write_sources

            write_sources(runtime, self.results, elapsed)
        elif request.compile:
            write_run_results(runtime, self.results, nodes, elapsed)

    def _catalogued(self) -> list[Buildable | Source]:
        if self._request.command is not Command.GENERATE or self._request.empty_catalog:
            return []
        return select_for_catalog(self._graph, self._request, self.runtime.project)


def _forget_compiled_code(runtime: Runtime) -> None:
    """A long-lived process keeps its manifest from one command to the next."""
    for node in runtime.manifest.nodes.values():
        if getattr(node, "compiled_path", None) and isinstance(node, Templated):
            node.compiled = node.compiled_code = node.extra_ctes = node.extra_ctes_injected = UNSET
            node.compiled_path = node.build_path = None
