"""A project, loaded and connected: what selects, compiles, runs and queries."""

import os
import threading
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from copy import copy
from pathlib import Path

from msgspec.structs import replace

from tui_transform.engine.adapters.activity import Activity
from tui_transform.engine.adapters.adapter import Adapter
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.compile.compiled import Compiled
from tui_transform.engine.compile.compiler import compile_node
from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.collector import collector_paused
from tui_transform.engine.core.commands import Command, Trait
from tui_transform.engine.core.common_causes import merged_problems, merged_warnings
from tui_transform.engine.core.errors import Cancelled, ErrorKind, Location, Problem, TransformError
from tui_transform.engine.core.events import Emit, Message, RunFinished, Warn, ignore
from tui_transform.engine.core.files.project_files import Unsaved
from tui_transform.engine.core.files.text import changed_during_run
from tui_transform.engine.core.graph.dag import Graph
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.reports.staleness import Stale
from tui_transform.engine.core.request import Deferral, ProjectOptions, RunRequest
from tui_transform.engine.graph.selection import select_nodes
from tui_transform.engine.parse.config_origins import config_origins
from tui_transform.engine.parse.loader import ManifestLoader
from tui_transform.engine.project.project import Project
from tui_transform.engine.project.secrets import Secrets
from tui_transform.engine.run.guards.collisions import collision_warnings, cycles
from tui_transform.engine.run.invocation import Invocation
from tui_transform.engine.run.node_runner import activity_for, unexpected
from tui_transform.engine.run.reporter import Reporter

_BROWSING = RunRequest(command=Command.PARSE)
_BUILDING = RunRequest(command=Command.BUILD)
_COMPILING = RunRequest(command=Command.COMPILE)
_COMPILING_OFFLINE = RunRequest(command=Command.COMPILE, introspect=False)


class OpenProject:
    """`project`, `manifest`, `graph` and `adapter` exist after the first `load`."""

    project: Project
    manifest: Manifest
    graph: Graph
    adapter: Adapter
    releases_after_run = False  # which it then does while the artifacts are written

    def __init__(self, options: ProjectOptions, environ: Mapping[str, str] | None = None) -> None:
        self.options = options
        self.environ = environ
        self.secrets = Secrets()
        self._loader = ManifestLoader()
        self._parsed: Manifest | None = None
        self._cycles: list[Problem] = []
        self._collisions: list[Message] = []
        self._adapters: dict[str, Adapter] = {}  # a load on another thread may add one
        self._other_targets: dict[str, OpenProject] = {}
        self._loading = threading.RLock()

    @property
    def locks_out_others(self) -> bool:
        return any(adapter.locks_out_others for adapter in list(self._adapters.values()))

    def load_project(self) -> Project:
        """Only the settings and the profile. Given to `load` or `run`, they are not read again."""
        return Project(self.options, self.secrets, self.environ)

    def load(
        self,
        changed: Collection[Path] | None = None,
        request: RunRequest = _BROWSING,
        project: Project | None = None,
        unsaved: Unsaved | None = None,
    ) -> None:
        """Read what has changed; a file watcher can say what that is. It raises only if there is no
        usable project or profile: other errors are in `manifest.problems`.

        `unsaved` stands in for what is on disk until the next load, which every run begins with.
        """
        with self._loading, collector_paused(freeze=self._parsed is None):
            if unsaved or not project or project.depends_on_command:
                project = Project(self.options, self.secrets, self.environ, request, unsaved)
            project.command.request = request
            adapter = self._adapter_for(project)
            touched = None if changed is None else [os.path.relpath(path, project.root) for path in changed]
            parsed = self._loader.load(project, adapter, request, touched)
            self.project = project
            self.adapter = adapter
            if parsed is not self._parsed:
                self._adopt(parsed)

    def follow(self, leader: "OpenProject") -> None:
        """Take the other's latest load for its own. Nothing is read, and later loads of either stay apart."""
        with self._loading, leader._loading:
            own = {"_loading": self._loading, "_loader": copy(leader._loader)}
            vars(self).update(vars(leader) | own)

    def apart(self, unsaved: Unsaved) -> "OpenProject":
        """The project as it is with other text, over the same connections. This one stays as it is."""
        other = OpenProject(self.options)
        other.follow(self)  # so only what differs is parsed
        other.options = replace(self.options, profile=self.project.profile.name)
        other.load(unsaved=unsaved)
        return other

    def parse_for(self, target: str) -> tuple[Manifest, Adapter]:
        """The project on another target, where names can differ in any way. That adapter never connects."""
        with self._loading:
            if (other := self._other_targets.get(target)) is None:
                other = OpenProject(replace(self.options, target=target), self.environ)
                other.secrets = self.secrets
            other.load()
            self._other_targets[target] = other
            if other.adapter.type != self.adapter.type:
                message = (
                    f"Target '{target}' is on {other.adapter.type}, and a query runs inside one warehouse."
                )
                raise TransformError(message, ErrorKind.RUNTIME)
            return other.manifest, other.adapter

    def variables_in_use(self) -> set[str]:
        """Of the environment: those that parsing has read, and those that any template names."""
        from tui_transform.engine.project.confinement import named_variables

        return self._loader.variables_read | named_variables(self.project)

    def select(self, request: RunRequest, warn: Warn | None = None) -> list[str]:
        return select_nodes(self.graph, request, self.project, warn)

    def compile(self, unique_id: str, has_table: bool | None = None) -> Compiled:
        """Sends nothing to the warehouse: a node that needs it raises NeedsWarehouse."""
        runtime = self._runtime(_COMPILING_OFFLINE, ignore, Cancellation())
        scope = NodeScope(runtime, runtime.manifest.nodes[unique_id])
        scope.has_table = has_table
        return compile_node(scope)

    def stale(
        self,
        warehouse: bool,
        among: Collection[str] | None = None,
        request: RunRequest = _BUILDING,
        cancellation: Cancellation | None = None,
        emit: Emit = ignore,
        known: Mapping[str, str] = {},
    ) -> dict[str, Stale]:
        """Why each node would be built. Without `warehouse`, nothing is sent, and only code is compared."""
        from tui_transform.engine.run.reuse.survey import stale_nodes

        if warehouse:
            with self.session(request, cancellation, emit) as runtime:
                return stale_nodes(runtime, self.graph, among, known)
        with self._loading:
            offline = replace(request, command=Command.COMPILE, introspect=False)
            runtime = self._runtime(offline, ignore, cancellation or Cancellation())
            graph = self.graph
        return stale_nodes(runtime, graph, among, known)

    def config_origins(self, unique_id: str) -> dict[str, Location | None]:
        """The file that set each of a node's config values; None for a default."""
        with self._loading:
            return config_origins(self._loader.scratch_state(), self.manifest.nodes[unique_id])

    @contextmanager
    def session(
        self, request: RunRequest | None = None, cancellation: Cancellation | None = None, emit: Emit = ignore
    ) -> Iterator[Runtime]:
        """For queries outside a run, on the calling thread. Nothing is committed."""
        reporter = Reporter(emit, self.secrets)
        runtime = self._runtime(request or _COMPILING, reporter, cancellation or Cancellation())
        runtime.read_only = True
        with activity_for(runtime, None), self._deferring(runtime):
            try:
                yield runtime
            finally:
                runtime.adapter.finish_node(False)

    def run(
        self,
        request: RunRequest,
        emit: Emit,
        cancellation: Cancellation | None = None,
        durations: Mapping[str, float] | None = None,
        invocation: type[Invocation] = Invocation,
        project: Project | None = None,
    ) -> RunFinished:
        """Any command, to its end. It never raises. `durations`, in seconds by node, steer the scheduler."""
        began = time.perf_counter()
        reporter = Reporter(emit, self.secrets)
        cancellation = cancellation or Cancellation()
        try:
            exit_code, problems = self._run(
                request, reporter, cancellation, durations or {}, invocation, project
            )
        except Cancelled:
            exit_code = 2
            problems = []
        except Exception as error:  # front ends show problems, never tracebacks
            explained = error if isinstance(error, TransformError) else unexpected(reporter, error)
            exit_code = 2
            problems = [self._presentable(explained.problem())]
        finished = RunFinished(exit_code, time.perf_counter() - began, problems, cancellation.requested)
        finished = self.secrets.mask_struct(finished)
        reporter(finished)
        reporter.close()
        return finished

    def release(self) -> None:
        """Close the warehouse connections, until the next statement, and keep what was compiled."""
        self.save_programs()
        for adapter in list(self._adapters.values()):
            adapter.close()

    def save_programs(self) -> None:
        if self._parsed:
            self._loader.save_programs()

    def _adopt(self, parsed: Manifest) -> None:
        """Show a copy, whose problems have their excerpts and include any cycle.

        Its warnings are merged by cause. Its problems are not, since each marks a node.
        """
        self.secrets.leave_public(node.name for node in parsed.nodes.values() if node.resource_type != "test")
        manifest = replace(parsed)
        if self._parsed and self._loader.kept_shape and not (self._cycles or self._collisions):
            graph = copy(self.graph)
            graph.manifest = manifest
        else:
            graph = Graph(manifest)
            self._cycles = list(cycles(graph))
            self._collisions = list(collision_warnings(manifest, self.adapter))
        manifest.problems = [self._presentable(problem) for problem in (*parsed.problems, *self._cycles)]
        manifest.warnings = merged_warnings([*parsed.warnings, *self._collisions])
        self._parsed = parsed
        self.manifest = manifest
        self.graph = graph

    def _run(
        self,
        request: RunRequest,
        reporter: Reporter,
        cancellation: Cancellation,
        durations: Mapping[str, float],
        kind: type[Invocation],
        project: Project | None,
    ) -> tuple[int, list[Problem]]:
        with self._loading:
            project = project or self.load_project()
            if kind is Invocation and request.command.has(Trait.QUERIES):
                self._adapter_for(project).open_early()
            with Activity(cancellation, str):
                self._load_one_version(request, project)
            runtime = self._runtime(request, reporter, cancellation)
            graph = self.graph
            # As in dbt, a cycle stops only the commands that follow the DAG.
            harmless = list(map(self._presentable, self._cycles)) if request.command is Command.PARSE else []
        runtime.read_only = request.command.has(Trait.READ_ONLY)
        reporter.open_log(runtime.project.log_path)
        try:
            for cycle in harmless:
                runtime.emit(Message("warn", f"{cycle.location}: {cycle.message}", cycle.unique_id))
            errors = [problem for problem in runtime.manifest.problems if problem not in harmless]
            if problems := [*errors, *_report_warnings(runtime)]:
                return 2, merged_problems(problems)
            return self._invoke(kind(runtime, graph, durations))
        finally:
            self._loader.save_programs()

    def _invoke(self, invocation: Invocation) -> tuple[int, list[Problem]]:
        try:
            with self._deferring(invocation.runtime):
                exit_code = invocation.run()
            if self.releases_after_run:
                self.release()
        finally:
            invocation.artifact_writer.finish()
        return exit_code, invocation.problems

    def _deferring(self, runtime: Runtime) -> AbstractContextManager[None]:
        if not (deferral := runtime.request.command.has(Trait.DEFERS) and Deferral.of(runtime.request)):
            return nullcontext()
        from tui_transform.engine.run.deferral import deferred_nodes

        return deferred_nodes(runtime, deferral, self.parse_for)

    def _load_one_version(self, request: RunRequest, project: Project) -> None:
        """A full parse can take seconds, in which a checkout would leave it with parts of two branches."""
        self.load(request=request, project=project)
        if self._loader.was_overtaken:
            current = self.load_project()
            if current.output != project.output:  # the run has its turn on the other target
                raise changed_during_run(project.profile.shown_as)
            self.load(request=request, project=current)

    def _runtime(self, request: RunRequest, emit: Emit, cancellation: Cancellation) -> Runtime:
        with self._loading:
            parts = (self.project, self.manifest, self._loader.macros, self.adapter)
            offline = request.command is Command.COMPILE and not request.introspect
            return Runtime(
                *parts,
                request,
                emit,
                cancellation,
                offline=offline,
                names=self._loader.names,
                compile=compile_node,
            )

    def _adapter_for(self, project: Project) -> Adapter:
        """The same one for as long as the profile is the same, so that its connections last."""
        key = repr((project.output, project.quoting))
        if key not in self._adapters:
            self._adapters[key] = project.new_adapter()
        return self._adapters[key]

    def _presentable(self, problem: Problem) -> Problem:
        project = getattr(self, "project", None)
        return self.secrets.mask_struct(project.files.with_excerpt(problem) if project else problem)


def _report_warnings(runtime: Runtime) -> Iterator[Problem]:
    """Emit what parsing had to say, and yield the warnings that count as errors."""
    for message in runtime.manifest.warnings:
        treatment = runtime.treatment_of(message.name) if message.level == "warn" else "warn"
        if treatment == "error":
            yield TransformError(message.text).problem()
        elif treatment == "warn":
            runtime.emit(message)
