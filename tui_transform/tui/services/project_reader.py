"""The screen's own copy of the project, for browsing and for compiling without the warehouse."""

import re
import threading
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.collector import collector_paused
from tui_transform.engine.core.edits import FileEdit
from tui_transform.engine.core.errors import Location, TransformError
from tui_transform.engine.core.files.text import read_source
from tui_transform.engine.core.nodes import Model, Node, Snapshot
from tui_transform.engine.core.reports.editing import Completions
from tui_transform.engine.core.reports.project_info import ProjectInfo
from tui_transform.engine.core.reports.queries import CompiledSql
from tui_transform.engine.core.reports.renames import RenamePlan, StoredRows, Usage
from tui_transform.engine.core.request import Deferral, ProjectOptions
from tui_transform.engine.workspace.workspace import Workspace
from tui_transform.tui.model.catalog import Catalog
from tui_transform.tui.model.facts import Facts
from tui_transform.tui.model.lineage import Neighbourhood, column_path
from tui_transform.tui.model.staleness import Staleness
from tui_transform.tui.services.check_queue import CheckQueue

_SEED_BYTES = 64 * 1024


class ProjectReader:
    """Its methods block, and are called from several threads."""

    def __init__(self, options: ProjectOptions) -> None:
        self.options = options
        self._workspace = Workspace(options)
        self._lock = threading.Lock()
        self._catalog: Catalog | None = None
        self._comparing = Cancellation()
        self.checks = CheckQueue(self._workspace)

    def load(self, changed: Collection[Path] | None = None) -> Catalog:
        self._comparing.cancel()  # these would slow this down, and be out of date
        self.checks.interrupt()
        with self._lock, collector_paused(freeze=True):  # walking the nodes would be felt as a stutter
            loaded = self._workspace.load(changed)
            catalog = self._catalog
            if catalog and catalog.manifest is loaded.manifest:
                catalog.take_settings(loaded)
            else:
                catalog = self._catalog = Catalog(loaded, catalog)
            return catalog

    def completions(self, text: str, offset: int) -> Completions:
        with self._lock:
            return self._workspace.completions(text, offset)

    def compile(self, unique_id: str, has_table: bool | None = None) -> CompiledSql | None:
        """None if the node has gone since it was asked for."""
        with self._lock:
            return self._workspace.compile(unique_id, has_table) if unique_id in self._nodes else None

    def staleness(self, catalog: Catalog, known: Mapping[str, str], deferral: Deferral | None) -> Staleness:
        """It holds up none of the others. The next `load` cancels it."""
        self._comparing = Cancellation()
        return Staleness(self._workspace.stale_code(known, self._comparing, deferral), catalog)

    def facts(self, unique_id: str) -> Facts:
        with self._lock:
            if unique_id not in self._nodes:
                return Facts()
            origins = self._workspace.config_origins(unique_id)
            try:
                facts = Facts(unique_id, tuple(self._workspace.columns(unique_id)), origins)
                known = self._workspace.known_columns(unique_id)
            except TransformError as error:
                return Facts(unique_id, (), origins, error.message)
            return facts.with_types({one.name: one.data_type for one in known.columns}, known.complete)

    def save_caches(self) -> None:
        """For the next sitting, and for the command line."""
        with self._lock:
            self._workspace.save_caches()

    def column_place(self, unique_id: str, column: str) -> Location | None:
        """Where a node's SQL gives a column, or else where its file first names it."""
        with self._lock:
            if not (self._catalog and (start := self._catalog.location(unique_id))):
                return None
            if isinstance(self._nodes.get(unique_id), Model | Snapshot):
                for use in self._workspace.column_map(unique_id).spelled_at.get(column.lower(), ()):
                    return use.location
            lines = text_to_show(self._catalog.project, start.path).split("\n")
        names_it = re.compile(rf"(?<!\w){re.escape(column)}(?!\w)", re.IGNORECASE).search
        numbers = (n for n, line in enumerate(lines, 1) if n >= (start.line or 1) and names_it(line))
        return Location(start.path, next(numbers, start.line))

    def usages(self, unique_id: str, column: str) -> list[Usage]:
        """Of the node or macro itself, if there is no `column`."""
        with self._lock:
            return (
                self._workspace.column_usages(unique_id, column)
                if column
                else self._workspace.usages(unique_id)
            )

    def plan_rename(
        self, unique_id: str, column: str, new: str, stored_rows: StoredRows
    ) -> tuple[RenamePlan, list[str]]:
        """With its edits as a diff."""
        with self._lock:
            if column:
                plan = self._workspace.rename_column(unique_id, column, new, stored_rows)
            else:
                plan = self._workspace.rename_model(unique_id, new, stored_rows)
            return plan, self._workspace.shown_edits(plan.files)

    def apply_edits(self, files: Sequence[FileEdit]) -> None:
        with self._lock:  # so that no reading sees only some of them
            self._workspace.apply_edits(files)

    def column_path(self, unique_id: str, column: str) -> Neighbourhood:
        with self._lock:
            if unique_id not in self._nodes:
                return Neighbourhood({}, [], 0)
            return column_path(self._workspace.column_lineage(unique_id, column), self._nodes)

    @property
    def _nodes(self) -> Mapping[str, Node]:
        return self._catalog.nodes if self._catalog else {}


def text_to_show(project: ProjectInfo, name: str) -> str:
    """A file for the source pane. What keeps it from being shown takes the place of its text."""
    path = project.root / name
    if path.name in (project.profiles_file.name, ".env"):
        return "# This file may hold passwords, so it is not shown. e edits it."
    try:
        if path.suffix != ".csv" or path.stat().st_size <= _SEED_BYTES:
            return read_source(path)
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(_SEED_BYTES).rpartition("\n")[0] + "\n… (the rest is not shown)"
    except TransformError as error:
        return error.message
    except OSError as error:
        return f"The file cannot be read: {error.strerror}."
