"""A build that prints its statements and writes nothing."""

from collections import defaultdict, deque
from collections.abc import Callable
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

from msgspec.structs import replace

from tui_transform.engine.adapters.dry_run_state import DryRunState, current_state, node_state
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.events import (
    Emit,
    Event,
    Message,
    NodeFinished,
    NodeResult,
    RunFinished,
    SqlSent,
    Status,
)
from tui_transform.engine.core.files.target_files import TargetFiles
from tui_transform.engine.core.nodes import Buildable, DataTest, Model, Node, Seed, UnitTest
from tui_transform.engine.core.request import RunRequest
from tui_transform.engine.review.dry_run.read_only_adapter import read_only_adapter
from tui_transform.engine.run.execution import Execution
from tui_transform.engine.run.invocation import Invocation
from tui_transform.engine.run.materialize import materialize
from tui_transform.engine.run.open_project import OpenProject
from tui_transform.engine.run.steps import Work


def dry_run(
    open_project: OpenProject, request: RunRequest, emit: Emit, cancellation: Cancellation
) -> RunFinished:
    """Each node's statements are emitted as one "print" message, before its result."""
    sent: defaultdict[str | None, list[str]] = defaultdict(list)

    def print_statements(unique_id: str | None) -> None:
        if script := sent.pop(unique_id, None):
            emit(Message("print", "\n".join([f"-- {unique_id or 'preparation'}", *script, ""]), unique_id))

    def listen(event: Event) -> None:
        if isinstance(event, SqlSent):
            sent[event.unique_id].append(open_project.adapter.syntax.terminated(event.sql))
            return
        print_statements(None)
        if isinstance(event, NodeFinished):
            print_statements(event.result.unique_id)
        emit(event)

    return open_project.run(
        replace(request, write_json=False), listen, cancellation, invocation=_DryInvocation
    )


class _DryExecution(Execution):
    records_builds = False

    @cached_property
    def _doubts(self) -> dict[str, str]:
        """For the nodes whose columns may not be those of a real build, why."""
        return {}

    def blocks_children(self, failed: Node) -> bool:
        """A broken test does not hide the broken models behind it."""
        return not isinstance(failed, DataTest | UnitTest) and super().blocks_children(failed)

    def execute(self, node: Node, work: Work, names: dict[str, Any]) -> NodeResult:
        binds = self.runtime.adapter.dry_run_adapter is not None
        doubt = next(filter(None, map(self._doubts.get, node.parents)), None)
        if isinstance(node, Model) and node.language != "sql":
            self._doubts[node.unique_id] = f"{node.label} is a Python model, which a dry run does not execute"
            return NodeResult(unique_id=node.unique_id, status=Status.NO_OP, message="Python is not run")
        if isinstance(node, UnitTest) and not binds:
            return NodeResult(unique_id=node.unique_id, status=Status.NO_OP, message="not run")
        current_state.set(now := DryRunState("compile"))
        result = super().execute(node, Work(work.compiles, lambda *both: _step(node, work, *both)), names)
        if now.guessed:
            doubt = f"{node.label} depends on data that is not built yet"
        if doubt:
            self._doubts[node.unique_id] = doubt
        if not binds and now.step == "add" and not self._nodes.keys().isdisjoint(node.parents):
            doubt = doubt or "its parents were read as they are built now"
        if doubt and result.problem:
            result.message = f"Not checked, because {doubt}. {result.problem}"
            result.status = Status.WARN
            result.problem = None
        elif result.status is Status.SUCCESS and isinstance(node, Buildable):
            result.message = "binds" if binds else "not sent"
            result.message += ", but its rows could not be checked" if now.unchecked else ""
            result.status = Status.NO_OP if isinstance(node, DataTest) else result.status
        return result


def _step(node: Node, work: Work, scope: NodeScope, result: NodeResult) -> None:
    if isinstance(node, DataTest):
        node_state().step = "test"
        materialize(scope, result)  # without a verdict, which would be about no rows
    elif work.step:
        adds = node.config.get("materialized") in ("incremental", "snapshot")
        node_state().step = "seed" if isinstance(node, Seed) else "add" if adds else "build"
        work.step(scope, result)


class _NoFiles(TargetFiles):
    """target/run is a record of what was really sent."""

    def _write_out(self, files: deque[tuple[str, str]], mask: Callable[[str], str]) -> None:
        files.clear()


class _DryInvocation(Invocation):
    def execution_class(self) -> type[Execution]:
        return _DryExecution

    def run(self) -> int:
        runtime = self.runtime
        real = runtime.adapter
        dry_adapter_for = resolve_name(real.dry_run_adapter) if real.dry_run_adapter else read_only_adapter
        adapter = runtime.adapter = dry_adapter_for(real)
        runtime.files = _NoFiles(runtime.project.root, runtime.project.target_path)
        try:
            exit_code = super().run()
        finally:
            adapter.close()
        runtime.emit(Message("info", "This was a dry run: nothing was written to the warehouse."))
        return exit_code
