"""One pass over the selected nodes: schemas, opening hooks, the nodes on their threads, closing hooks."""

import threading
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from tui_transform.engine.builtins.marks.emptied import refuse_emptied_inputs
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.commands import Command, Trait
from tui_transform.engine.core.errors import Problem, TransformError
from tui_transform.engine.core.events import (
    NodeFinished,
    NodeProgress,
    NodeResult,
    NodeStarted,
    Status,
)
from tui_transform.engine.core.graph.dag import Graph
from tui_transform.engine.core.nodes import Buildable, Node, Operation
from tui_transform.engine.run.hook_results import closing_names
from tui_transform.engine.run.node_runner import NodeRun
from tui_transform.engine.run.preparation import announce_start, hooks, planned, prepare_schemas
from tui_transform.engine.run.scheduling.implicit_order import ImplicitOrder
from tui_transform.engine.run.scheduling.ordering import prerequisites
from tui_transform.engine.run.scheduling.scheduler import Scheduler
from tui_transform.engine.run.steps import Work, is_ephemeral, run_hook, work_for
from tui_transform.engine.run.testing.shared_scans import SharedScan, shared_scans

if TYPE_CHECKING:  # imported late, since `show` and `compile` record no builds
    from tui_transform.engine.run.reuse.recorder import Recorder

_UNKNOWN_SECONDS = 0.01


class Execution:
    """A dry run overrides `execute` and `blocks_children`."""

    records_builds = True

    def __init__(
        self, runtime: Runtime, graph: Graph, nodes: list[Node], durations: Mapping[str, float]
    ) -> None:
        self.runtime = runtime
        self._graph = graph
        self._durations = durations
        self._request = runtime.request
        self._writes = runtime.request.command.has(Trait.BUILDS)
        self._nodes = {node.unique_id: node for node in nodes}
        self._running: dict[str, NodeRun] = {}
        self._scans: dict[str, SharedScan] = {}
        self._failures: dict[str, NodeResult] = {}
        self._without_schema: dict[str, TransformError] = {}
        self._recorder: Recorder | None = None
        self._stopped: str | None = None  # why nothing more may start
        self.results: list[NodeResult] = []

    def run(self, all_compiled: Callable[[], None]) -> None:
        runtime = self.runtime
        if not self._nodes:
            announce_start(runtime, [])
            return
        opening = hooks(runtime, "on-run-start")
        closing = hooks(runtime, "on-run-end")
        reported = [node for node in self._nodes.values() if self._is_reported(node)]
        announce_start(runtime, [planned(node) for node in (*opening, *reported, *closing)])
        self._prepare()
        if opening:
            must_pass = runtime.project.flags.get("skip_nodes_if_on_run_start_fails", True)
            if not self._run_hooks(opening) and must_pass:
                self._stopped = "an on-run-start hook failed"
            self._prepare()  # the hooks may have made or dropped relations
        if self.records_builds and self._request.command.has(Trait.HOOKS):
            from tui_transform.engine.run.reuse.attempt import Attempt
            from tui_transform.engine.run.reuse.recorder import Recorder

            self._recorder = Recorder(runtime)
            self._attempt_class = Attempt
        with self._recorder or nullcontext():
            self._run_nodes()
            if not closing:
                all_compiled()
        if closing:
            runtime.files.flush(runtime.project.secrets.mask)
            self._run_hooks(closing, **closing_names(runtime, self.results))

    def _is_reported(self, node: Node) -> bool:
        return not is_ephemeral(node) or self._request.command in (Command.COMPILE, Command.SHOW)

    def _prepare(self) -> None:
        if self._writes and not (self._stopped or self.runtime.cancellation.requested):
            self._without_schema = prepare_schemas(self.runtime, self._nodes.values())

    def _run_hooks(self, hooks: list[Operation], **names: object) -> bool:
        failed = False
        for hook in hooks:
            if failed or self.runtime.cancellation.requested:
                self._record(self._skipped(hook, "an earlier hook failed"))
            else:
                result = self.execute(hook, Work(True, run_hook), names)
                self._record(result)
                failed = result.status is not Status.SUCCESS
        self.runtime.adapter.finish_node(not failed)
        return not failed

    def _run_nodes(self) -> None:
        if self._writes:
            waits = prerequisites(
                self._graph, list(self._nodes), tests_gate=self._request.command is Command.BUILD
            )
        else:  # nothing is built, so nothing has to wait
            waits = {key: [] for key in self._nodes}
        costs = {key: self._durations.get(key, _UNKNOWN_SECONDS) for key in self._nodes}
        if self._request.command in (Command.BUILD, Command.TEST):
            self._scans = shared_scans(self.runtime, self._nodes.values())
        firsts = {key: next(iter(scan.tests)) for key, scan in self._scans.items()}
        follows = {key: [first] for key, first in firsts.items() if key != first}
        implicit = ImplicitOrder(waits, self._nodes)
        threads = self._threads()
        if self._writes:
            for reader, writer in implicit.through_sources(self._graph, self.runtime.adapter):
                follows.setdefault(reader, []).append(writer)
        scheduler = Scheduler(waits, costs, self._perform, follows, implicit.first(threads))
        scheduler.run(threads, self._tick, self._recorder.needs_warehouse if self._recorder else None)

    def _threads(self) -> int:
        """Rendering holds the GIL, so more threads help it only while they wait for a network."""
        only_renders = self._request.command in (Command.COMPILE, Command.GENERATE)
        return 1 if only_renders and self.runtime.adapter.embedded else self.runtime.project.threads

    def _perform(self, unique_id: str, blocker: str | None) -> str | None:
        node = self._nodes[unique_id]
        if blocker or self._stopped or self.runtime.cancellation.requested:
            if self._is_reported(node):
                self._record(self._blocked(node, blocker) if blocker else self._skipped(node, self._stopped))
            return blocker
        scan = self._scans.get(unique_id)
        result = self.execute(node, Work(True, scan.run_test) if scan else work_for(self._request, node), {})
        if self._is_reported(node):
            self._record(result)
        if not result.status.is_failure:
            return None
        self._failures[unique_id] = result
        if self._request.fail_fast or self.runtime.project.flags.get("fail_fast"):
            self._stopped = self._stopped or f"{node.label} failed, under --fail-fast"
            self.runtime.cancellation.interrupt_running()
        return unique_id if self.blocks_children(node) else None

    def blocks_children(self, failed: Node) -> bool:
        return failed.config.get("on_error") != "continue"

    def execute(self, node: Node, work: Work, names: dict[str, Any]) -> NodeResult:
        run = self._running[node.unique_id] = NodeRun(self.runtime, node, self._check_ready)
        run.scope.bindings.update(names)
        if self._is_reported(node):
            self.runtime.emit(NodeStarted(node.unique_id, threading.current_thread().name))
        if self._recorder and not isinstance(node, Operation):
            attempt = self._attempt_class(self._recorder, run, work.step, self._scans.get(node.unique_id))
            result = attempt.perform(work.compiles)
        else:
            result = run.perform(work.step, compiles=work.compiles)
        del self._running[node.unique_id]
        return result

    def _check_ready(self, scope: NodeScope) -> None:
        node = scope.subject
        if not isinstance(node, Buildable):
            return
        if error := self._without_schema.get(node.unique_id):
            raise TransformError(
                f"Its schema could not be made. {error.message}", error.kind, hint=error.hint
            )
        if not (is_ephemeral(node) or self.runtime.read_only):
            refuse_emptied_inputs(scope)

    def _blocked(self, node: Node, blocker: str) -> NodeResult:
        failed = self._nodes[blocker]
        result = self._skipped(node, f"{failed.label} failed")
        if not self._is_reported(failed):  # an ephemeral model has no result of its own to carry its error
            result.problem = self._failures[blocker].problem
            result.message = f"{result.message}: {result.problem}"
        return result

    def _skipped(self, node: Node, reason: str | None) -> NodeResult:
        cancelled = self.runtime.cancellation.requested
        message = "Cancelled" if cancelled else f"Skipped because {reason}"
        return NodeResult(
            unique_id=node.unique_id, status=Status.SKIPPED, message=message, cancelled=cancelled
        )

    def _record(self, result: NodeResult) -> None:
        self.results.append(result)
        self.runtime.emit(NodeFinished(result))

    def _tick(self) -> None:
        self.runtime.files.keep_up(self.runtime.project.secrets.mask)
        for unique_id, run in list(self._running.items()):
            if (progress := run.activity.progress) and (percent := progress()):
                self.runtime.emit(NodeProgress(unique_id, percent))

    def unreported_problems(self) -> list[Problem]:
        """The errors of ephemeral models that no selected node reads."""
        told = [result.problem for result in self.results]
        return [
            result.problem
            for result in self._failures.values()
            if result.problem and result.problem not in told
        ]
