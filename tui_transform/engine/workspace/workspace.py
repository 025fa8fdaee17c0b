"""A project as a front end works on it, in its own process.

Each method imports what only it needs, so that a command starts without the code of the others.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.commands import Command, Trait
from tui_transform.engine.core.edits import FileEdit, diff_lines
from tui_transform.engine.core.errors import Location, Problem, TransformError
from tui_transform.engine.core.events import Emit, RunFinished
from tui_transform.engine.core.files.project_files import Unsaved
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.request import Confinement, Deferral, ProjectOptions, RunRequest, deferring
from tui_transform.engine.project.project import Project
from tui_transform.engine.run.open_project import OpenProject
from tui_transform.engine.workspace.loaded_project import LoadedProject
from tui_transform.engine.workspace.masking import Mask, Masked

if TYPE_CHECKING:
    from tui_transform.engine.analysis.check.checker import Checker
    from tui_transform.engine.analysis.columns.lineage import ColumnLineage
    from tui_transform.engine.analysis.editing.assistant import Assistant
    from tui_transform.engine.analysis.rename.project_text import ProjectText
    from tui_transform.engine.changes.branch import Branch
    from tui_transform.engine.core.reports.catalog import CatalogTable
    from tui_transform.engine.core.reports.column_lineage import ColumnFacts, ColumnTrace
    from tui_transform.engine.core.reports.column_uses import ColumnMap, KnownColumns
    from tui_transform.engine.core.reports.editing import Completions, Mention, Symbol
    from tui_transform.engine.core.reports.findings import CheckReport, Finding
    from tui_transform.engine.core.reports.orphans import Orphan
    from tui_transform.engine.core.reports.queries import Answer, CompiledSql, Query
    from tui_transform.engine.core.reports.renames import RenamePlan, StoredRows, Usage
    from tui_transform.engine.core.reports.staleness import Stale


class Workspace(Masked):
    """Begin with `load`, `run` or `dry_run`, and end with `release`. It serves one thread at a time."""

    def __init__(self, options: ProjectOptions, for_one_run: bool = False) -> None:
        self._open = OpenProject(options)
        self._open.releases_after_run = for_one_run
        self._mask = Mask(self._open.secrets)
        self._traced: tuple[object, ColumnLineage] | None = None  # with the manifest that it is of

    def load(self, changed: Collection[Path] | None = None, unsaved: Unsaved | None = None) -> LoadedProject:
        """Read what has changed; a file watcher can say what that is. It raises only if there is no
        usable project or profile: other errors are in the manifest's `problems`.

        `unsaved` stands in for what is on disk until the next load, which every run begins with.
        """
        self._open.load(changed, unsaved=unsaved)
        return self.loaded

    @property
    def loaded(self) -> LoadedProject:
        """As the latest load or run read it."""
        return LoadedProject(
            self._open.project, self._open.adapter, self._open.graph, self._mask, lambda: self._branch
        )

    def follow(self, leader: "Workspace") -> None:
        """Answer from the other's latest load, so that a second thread need not parse again."""
        self._open.follow(leader._open)
        self._mask = leader._mask

    def confinement(self, trusts_warehouse: bool) -> Confinement:
        """For an agent: it keeps to the variables that the project uses as it stands."""
        return Confinement(tuple(sorted(self._open.variables_in_use())), trusts_warehouse)

    def release(self) -> None:
        """Close the warehouse connections, until the next statement, and save the caches."""
        self._open.release()
        self.save_caches()

    def save_caches(self) -> None:
        """Keep what has been compiled and checked, for the next process that opens this project."""
        self._open.save_programs()
        if "_checker" in vars(self):
            self._checker.save()

    def run(self, request: RunRequest, emit: Emit, cancellation: Cancellation) -> RunFinished:
        """Any command, to its end. One that is recorded waits its turn on the target. It never raises."""
        if request.command.has(Trait.RECORDED):
            from tui_transform.engine.history.recording import run_recorded

            finished = run_recorded(self._open, request, emit, cancellation)
        elif request.command in (Command.SHOW, Command.COMPILE):
            from tui_transform.engine.workspace.lock_holder import look_by_command

            finished = look_by_command(
                self._open, partial(OpenProject.run, request=request), cancellation, emit
            )
        else:
            finished = self._open.run(request, emit, cancellation)
        self._mask.forget_nodes()
        return finished

    def dry_run(self, request: RunRequest, emit: Emit, cancellation: Cancellation) -> RunFinished:
        """Writes nothing. Each node's statements are emitted as one "print" message, before its result."""
        from tui_transform.engine.review.dry_run.invocation import dry_run
        from tui_transform.engine.workspace.lock_holder import look_by_command

        finished = look_by_command(self._open, partial(dry_run, request=request), cancellation, emit)
        self._mask.forget_nodes()
        return finished

    def query(self, query: "Query", cancellation: Cancellation, emit: Emit) -> "Answer":
        """A preview, failing rows, a diff, or SQL that compiles only with the warehouse. It only reads."""
        from tui_transform.engine.workspace.lock_holder import ask

        return ask(self._open, query, cancellation, emit)

    def orphans(self, cancellation: Cancellation, emit: Emit) -> list["Orphan"]:
        """The relations in the project's schemas that nothing in it owns."""
        from tui_transform.engine.review.orphans import orphans_of
        from tui_transform.engine.workspace.lock_holder import look

        return look(self._open, orphans_of, cancellation, emit)

    def stale(
        self,
        warehouse: bool,
        among: Collection[str],
        request: RunRequest,
        cancellation: Cancellation,
        emit: Emit,
    ) -> dict[str, "Stale"]:
        """Why `request` may build these nodes and their ancestors under --reuse, parents first."""
        from tui_transform.engine.workspace.lock_holder import look

        survey = partial(OpenProject.stale, warehouse=warehouse, among=among, request=request)
        return look(self._open, survey, cancellation, emit)

    def stale_code(
        self, known: Mapping[str, str], cancellation: Cancellation, deferral: Deferral | None = None
    ) -> dict[str, "Stale"]:
        """The same for every node, with `known` reasons in the warehouse's place. Any thread may ask."""
        request = deferring(RunRequest(command=Command.BUILD), deferral)
        return self._open.stale(False, None, request, cancellation, known=known)

    def compile(self, unique_id: str, has_table: bool | None = None) -> "CompiledSql":
        """Sends nothing to the warehouse: a node that needs it raises NeedsWarehouse. An incremental model
        does, unless `has_table` says whether to take it as built."""
        from tui_transform.engine.core.reports.queries import CompiledSql

        compiled = self._open.compile(unique_id, has_table)
        return CompiledSql(compiled.sql, compiled.source_lines())

    def render(self, unique_id: str | None, source: str) -> list[str | tuple[int, int]]:
        """Code in a node's place, or else as a query. It may read the warehouse. Its own text is given by
        start and end, so that masking moves none of it."""
        from tui_transform.engine.compile.compiler import rendered_parts

        with self._open.session() as runtime:
            return rendered_parts(runtime, unique_id, source)

    def config_origins(self, unique_id: str) -> dict[str, Location | None]:
        """The file that set each of a node's config values; None for a default."""
        return self._open.config_origins(unique_id)

    def explain(self, error: TransformError) -> Problem:
        """With the lines of the file around it."""
        return self._open.project.files.with_excerpt(error.problem())

    def catalog(self) -> dict[str, "CatalogTable"]:
        """What the last `docs generate` found in the warehouse, by unique id."""
        from tui_transform.engine.run.artifacts.catalog import read_catalog

        return read_catalog(self._open.project.target_path)

    def columns(self, unique_id: str) -> list["ColumnFacts"]:
        """Those that the SQL gives, in its order, then any that only the YAML names."""
        from tui_transform.engine.analysis.columns.lookup import column_facts

        return column_facts(self._lineage(), self._open.manifest.nodes[unique_id])

    def column_description(self, unique_id: str, column: str) -> str | None:
        """The column's own, or else the one that all the columns it copies agree on."""
        return self._lineage().description(unique_id, column)

    def column_lineage(self, unique_id: str, column: str) -> "ColumnTrace":
        """What a column comes from and what it feeds, without the warehouse."""
        from tui_transform.engine.analysis.columns.lookup import trace_column

        return trace_column(self._lineage(), unique_id, column)

    def named_column_lineage(self, name: str) -> "ColumnTrace":
        """`name` is as a user types it: a node's name or unique id, a dot, and a column."""
        from tui_transform.engine.analysis.columns.lookup import find_column

        return self.column_lineage(*find_column(name, self._open.manifest, self._lineage()))

    def usages(self, unique_id: str) -> list["Usage"]:
        """Every place that names a node or a macro, by file and position."""
        from tui_transform.engine.analysis.rename.usages import usages

        return usages(self._text(), unique_id)

    def var_usages(self, name: str) -> list["Usage"]:
        from tui_transform.engine.analysis.rename.usages import var_usages

        return var_usages(self._text(), name)

    def column_usages(self, unique_id: str, column: str) -> list["Usage"]:
        """Also downstream, for as long as the column keeps its name."""
        from tui_transform.engine.analysis.rename.column import column_usages

        return column_usages(self._text(), self._checker, unique_id, column)

    def rename_model(self, name: str, new: str, stored_rows: "StoredRows" = "refuse") -> "RenamePlan":
        """Of a model, seed or snapshot, by name or id. It only plans, and raises if it would do harm."""
        from tui_transform.engine.analysis.rename.model import rename_model

        return rename_model(self._text(), name, new, stored_rows)

    def rename_column(
        self, unique_id: str, column: str, new: str, stored_rows: "StoredRows" = "refuse"
    ) -> "RenamePlan":
        from tui_transform.engine.analysis.rename.column import rename_column

        return rename_column(self._text(), self._checker, unique_id, column, new, stored_rows)

    def rename_named_column(self, name: str, new: str, stored_rows: "StoredRows" = "refuse") -> "RenamePlan":
        """`name` is as for `named_column_lineage`."""
        from tui_transform.engine.analysis.columns.lookup import find_column

        return self.rename_column(*find_column(name, self._open.manifest, self._lineage()), new, stored_rows)

    def shown_edits(self, files: Sequence[FileEdit]) -> list[str]:
        """The lines of a unified diff. Show these, since a FileEdit itself is never masked."""
        return list(diff_lines(files))

    def apply_edits(self, files: Sequence[FileEdit]) -> None:
        """All, or else none and an error, as when a file has changed since the edits were planned."""
        from tui_transform.engine.core.files.editing import apply_edits

        apply_edits(self._open.project.root, files)

    def check(
        self, unique_ids: Collection[str] | None = None, cancellation: Cancellation | None = None
    ) -> "CheckReport":
        """The mistakes in these nodes and their YAML, or in the whole project. It opens no warehouse."""
        return self._checker.check(unique_ids, cancellation)

    def known_columns(self, unique_id: str) -> "KnownColumns":
        """Of a model, seed, snapshot or source, with their types where those are known."""
        return self._checker.columns(unique_id)

    def column_names(self, unique_id: str) -> list[str]:
        """The same without types, for which no SQL is read again once it has been checked."""
        return [column.name for column in self._checker.names(unique_id).columns]

    def column_map(self, unique_id: str) -> "ColumnMap":
        """Every place where a node's code names a column, and which one it means."""
        return self._checker.column_map(unique_id)

    def parse_findings(self) -> list["Finding"]:
        """Of all that `check` finds in the project, what the parser has said."""
        return self._checker.parse_findings()

    def metric_findings(self) -> list["Finding"]:
        """And what MetricFlow says, which only a check of the whole project includes."""
        from tui_transform.engine.analysis.metrics.findings import metric_findings

        return metric_findings(self._open.manifest, self._open.project)

    def completions(self, text: str, offset: int, path: str = "") -> "Completions":
        """For a file's text, loaded or not, or without a `path` for an ad hoc query."""
        return self._assistant(path, text).completions(offset)

    def mention(self, text: str, offset: int, path: str = "") -> "Mention | None":
        """What is named there. A column in SQL is found only if the text has been loaded."""
        return self._assistant(path, text).mention(offset)

    def outline(self, text: str, path: str) -> list["Symbol"]:
        """The CTEs, blocks or YAML entries of a text."""
        return self._assistant(path, text).outline()

    def symbols(self, query: str) -> list["Symbol"]:
        """The nodes, macros and docs blocks whose names match, best first."""
        return self._assistant("", "").search(query)

    @cached_property
    def _checker(self) -> "Checker":
        from tui_transform.engine.analysis.check.checker import Checker

        return Checker(self._open)

    @cached_property
    def _branch(self) -> "Branch":
        from tui_transform.engine.changes.branch import Branch

        def parse(unsaved: Unsaved) -> tuple[Manifest, Project]:
            base = self._open.apart(unsaved)
            return base.manifest, base.project

        return Branch(parse)

    def _assistant(self, path: str, text: str) -> "Assistant":
        from tui_transform.engine.analysis.editing.assistant import Assistant

        return Assistant(self._open, self._checker, self._lineage, path, text)

    def _text(self) -> "ProjectText":
        from tui_transform.engine.analysis.rename.project_text import ProjectText

        return ProjectText(self._open)

    def _lineage(self) -> "ColumnLineage":
        from tui_transform.engine.analysis.columns.lineage import ColumnLineage

        manifest = self._open.manifest
        if not (self._traced and self._traced[0] is manifest):
            self._traced = (manifest, ColumnLineage(self._open))
        return self._traced[1]

    def _is_id(self, text: str) -> bool:
        return text in self._open.manifest.nodes
