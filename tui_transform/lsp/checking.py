"""Keeping one project loaded and checked as its files change, on a thread of its own."""

import logging
import os
import threading
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from tui_transform.engine.core.errors import Location, TransformError
from tui_transform.engine.core.files.watcher import FileWatcher, project_folders
from tui_transform.engine.core.reports.findings import Finding, with_hint
from tui_transform.engine.core.reports.project_info import ProjectInfo
from tui_transform.engine.core.request import ProjectOptions
from tui_transform.engine.workspace.loaded_project import LoadedProject
from tui_transform.engine.workspace.workspace import Workspace
from tui_transform.lsp.diagnostics import METRICS, Diagnostics
from tui_transform.lsp.documents import Buffers, Document, real_path, text_on_disk

PROJECT_FILE = "dbt_project.yml"


class Checking:
    """The file that is being typed in comes first, then the other open ones, and after a save all the rest.

    An edit is taken up between any two nodes. Its methods are for any thread.
    """

    def __init__(
        self, root: Path, options: ProjectOptions, diagnostics: Diagnostics, warn: Callable[[str], None]
    ) -> None:
        self.root = root
        self.info: ProjectInfo | None = None  # as of the last load that worked
        self.latest = Workspace(options)  # only to be followed
        self.failure: TransformError | None = None  # why the last load did not work
        self._workspace = Workspace(options)
        self._diagnostics = diagnostics
        self._warn = warn
        self._watcher = FileWatcher(self._noticed, self._cannot_watch)

        self._news = threading.Condition()
        self._buffers: Buffers = {}
        self._saved: set[Path] | None = None  # None for any file
        self._events = 1
        self._events_loaded = 0
        self._closed = False

        self._urgent: dict[str, None] = {}  # the nodes of the files that were typed in
        self._backlog: dict[str, None] = {}
        self._checks_all = False  # whether the backlog is of the whole project
        threading.Thread(target=self._work, name="check", daemon=True).start()

    def name_of(self, path: Path) -> str:
        """As the engine names it. A local package is a link, and its files go by their path through that."""
        for package in self.info.package_roots[1:] if self.info else ():
            if path.is_relative_to(real := package.resolve()) and not self.root.is_relative_to(real):
                return os.path.relpath(package / path.relative_to(real), self.root)
        return os.path.relpath(path, self.root)

    def edit(self, path: Path, document: Document | None) -> None:
        """None if the editor has closed it."""
        with self._news:
            others = {other: kept for other, kept in self._buffers.items() if other != path}
            self._buffers = (others | {path: document}) if document else others
            self.save(() if document else [path])

    def save(self, paths: Collection[Path] | None) -> None:
        with self._news:
            self._saved = None if paths is None or self._saved is None else {*self._saved, *paths}
            self._events += 1
            self._news.notify_all()

    def await_load(self, current: bool) -> None:
        """Until everything so far is loaded; or, if it need not be `current`, until anything is."""
        with self._news:
            wanted = self._events if current or not self.info else 0
            self._news.wait_for(lambda: self._events_loaded >= wanted or self._closed)

    def require_load(self) -> None:
        """For what must not be answered from an earlier one."""
        if failure := self.failure:
            raise failure.problem().as_error()

    def close(self) -> None:
        with self._news:
            self._closed = True
            self._news.notify_all()
        self._watcher.close()

    def _work(self) -> None:
        while not self._closed:
            with self._news:
                self._news.wait_for(lambda: self._has_news or self._urgent or self._backlog or self._closed)
            try:
                if self._has_news:
                    self._take_news()
                elif not self._closed:
                    self._check_next()
                if not self._urgent:
                    self._diagnostics.publish()
            except Exception:  # or no diagnostic would ever change again
                logging.exception("A check failed.")

    @property
    def _has_news(self) -> bool:
        return self._events > self._events_loaded

    def _take_news(self) -> None:
        with self._news:
            events = self._events
            buffers = self._buffers
            saved = None if self.failure else self._saved
            self._saved = set()
        edited = self._diagnostics.take_buffers(buffers)
        try:
            unsaved = {path: one.text for path, one in buffers.items() if one.text != text_on_disk(path)}
            loaded = self._workspace.load(saved, unsaved)
            self.latest.follow(self._workspace)
            self.info = loaded.info
            self.failure = None
        except TransformError as error:
            self._fail(error, buffers)
            return
        finally:
            with self._news:
                self._events_loaded = events
                self._news.notify_all()
        self._watch(*project_folders(self.info))
        self._diagnostics.restart(self._workspace.parse_findings(), loaded.manifest.nodes)
        self._plan(loaded, edited, buffers, saved)

    def _plan(
        self, loaded: LoadedProject, edited: list[Path], buffers: Buffers, saved: set[Path] | None
    ) -> None:
        def nodes_in(paths: Collection[Path]) -> list[str]:
            return loaded.nodes_in([self.name_of(path) for path in paths]) if paths else []

        nodes = loaded.manifest.nodes
        rest: Iterable[str] = self._backlog
        if saved is None or saved:
            children = loaded.graph.descendants(nodes_in(saved or ()), 1)
            # A generic test is checked with the node that it is about.
            rest = (key for key in (*children, *nodes) if not getattr(nodes[key], "test_metadata", None))
        # A node may have left a file's YAML, and its findings must leave with it.
        touched = [*nodes_in(edited), *self._diagnostics.nodes_marked_in(map(self.name_of, edited))]
        self._urgent = dict.fromkeys(key for key in (*touched, *self._urgent) if key in nodes)
        self._backlog = dict.fromkeys(key for key in (*nodes_in(buffers), *rest) if key in nodes)
        self._checks_all |= saved is None or bool(saved)

    def _fail(self, error: TransformError, buffers: Buffers) -> None:
        place = error.location or Location(PROJECT_FILE)
        path = real_path(self.root / place.path)
        message = with_hint(error.message, error.hint)
        if path not in buffers and (not self.failure or self.failure.message != error.message):
            self._warn(f"The project in {self.root} does not load. {place}: {message}")
        self.failure = error
        self._diagnostics.restart([Finding(place, "error", "project", message)], ())
        self._urgent = {}
        self._backlog = {}
        trees, folders = self._watcher.watched
        self._watch(trees, sorted({*folders, self.root, path.parent}))

    def _watch(self, trees: list[Path], folders: list[Path]) -> None:
        if not self._closed:
            self._watcher.watch(trees, folders)

    def _noticed(self, paths: set[Path] | None) -> None:
        if paths is None or any(".git" not in path.parts for path in paths):
            self.save(paths)

    def _cannot_watch(self, reason: str) -> None:
        self._warn(f"Files that change outside the editor will not be noticed: {reason}")

    def _check_next(self) -> None:
        unique_id = next(iter(self._urgent or self._backlog))
        self._urgent.pop(unique_id, None)
        self._backlog.pop(unique_id, None)
        findings = self._workspace.check([unique_id]).findings
        self._diagnostics.replace(unique_id, [one for one in findings if one.rule != "project"])
        if self._checks_all and not (self._urgent or self._backlog):
            self._checks_all = False
            self._workspace.save_caches()
            self._diagnostics.replace(METRICS, self._workspace.metric_findings())
