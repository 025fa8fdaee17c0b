"""Opening a project or another target, and reading it again when it is saved."""

import os
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.files.text import write_atomically
from tui_transform.engine.core.files.watcher import project_folders
from tui_transform.engine.core.reports.changes import GitChanges
from tui_transform.engine.core.request import ProjectOptions
from tui_transform.engine.core.targets import is_production
from tui_transform.engine.workspace.setup import Setup
from tui_transform.tui.actions import checking, memory, queries, runs, staleness
from tui_transform.tui.dialogs.picker import Choice, Picker
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.model.catalog import Catalog
from tui_transform.tui.paint.syntax import warm_up
from tui_transform.tui.panes import welcome
from tui_transform.tui.panes.panes import no_data
from tui_transform.tui.services.background import PAINT_SECONDS
from tui_transform.tui.services.project_reader import ProjectReader
from tui_transform.tui.workbench import Workbench

_SLOW_SECONDS = 0.4
_SETTLE_SECONDS = 0.1  # work that can wait until a save has been painted
_MAX_NEARBY = 8


def reload(bench: Workbench, changed: set[Path] | None = None) -> None:
    def mention_reading() -> None:
        bench.board.reading = bench.background.is_busy("load")

    bench.unread = None if changed is None or bench.unread is None else bench.unread | changed
    load = partial(bench.reader.load, bench.unread)
    bench.background.start("load", load, partial(_loaded, bench), partial(_failed, bench))
    if changed:
        bench.background.later(_SLOW_SECONDS, mention_reading)


def _loaded(bench: Workbench, catalog: Catalog) -> None:
    board = bench.board
    before = board.loaded
    board.loaded = catalog
    board.root = root = catalog.project.root
    board.load_problem = None
    board.reading = False
    saved = {os.path.relpath(path, root) for path in bench.unread or ()}
    bench.unread = set()
    soon = partial(bench.background.later, _SETTLE_SECONDS)
    if before is None:
        soon(lambda: bench.background.start("warm", warm_up))
    if before is None or before.project.target_name != catalog.project.target_name:
        runs.follow_runs(bench, lambda: reload(bench, set()))
    elif board.rebuild_on_save:
        soon(lambda: runs.build_saves(bench))
    _find_edits(bench)
    if before:
        soon(lambda: staleness.compare_code(bench))
    else:
        staleness.compare_code(bench)
    board.spread_trouble()
    checking.check(bench, saved)
    memory.after_reading(bench)
    _watch(bench, *project_folders(catalog.project))
    soon(lambda: _read_git(bench))


def _find_edits(bench: Workbench) -> None:
    board = bench.board

    def found(edited: frozenset[str]) -> None:
        if board.baseline is before:
            board.edited = edited

    if before := board.baseline:
        compare = partial(board.catalog.edited_since, before)
        bench.background.start("edits", compare, found, delay=PAINT_SECONDS)


def _failed(bench: Workbench, error: TransformError) -> None:
    board = bench.board
    board.load_problem = problem = error.problem()
    board.reading = False
    bench.unread = None
    if board.loaded:
        board.say(f"{error.location or 'The project'}: {error.message}", "error")
        return
    try:
        board.root = Setup(bench.options).root()
    except TransformError:
        bench.panes.welcome = welcome.no_project(problem, _projects_below(bench.options)[:_MAX_NEARBY])
        return
    _watch(bench, [], [board.root])
    name = Setup(bench.options).missing_profile()
    bench.panes.welcome = welcome.no_profile(problem, name) if name else welcome.broken_project(problem)


def _watch(bench: Workbench, trees: list[Path], folders: list[Path]) -> None:
    bench.watcher = bench.watcher or bench.new_watcher(partial(_saved, bench))
    bench.watcher.watch(trees, folders)


def _saved(bench: Workbench, paths: set[Path] | None) -> None:
    if paths is None:
        reload(bench)
    elif sources := {path for path in paths if ".git" not in path.parts}:
        reload(bench, sources)
    elif bench.board.loaded:
        _read_git(bench)


def _read_git(bench: Workbench) -> None:
    def read(changes: GitChanges | None) -> None:
        bench.board.git = changes

    bench.background.start("git", bench.board.catalog.loaded.git_changes, read)


def choose_target(bench: Workbench) -> None:
    project = bench.board.catalog.project
    names = project.target_names
    if len(names) < 2:
        raise Unavailable("The profile has no other target.")

    def choice(name: str) -> Choice:
        production = [("production", "error")] * is_production(name)
        if name == project.target_name:
            return Choice(name, lambda: None, "current", production)
        return Choice(name, partial(_switch_target, bench, name), mark=production)

    bench.dialog = Picker("Target", list(map(choice, names)), start=project.target_name)


def _switch_target(bench: Workbench, name: str) -> None:
    """If the project cannot be read for it, the present target stays."""
    reader = ProjectReader(replace(bench.options, target=name))

    def opened(catalog: Catalog) -> None:
        bench.reader = reader
        bench.panes.data = no_data()
        if (deferral := bench.board.deferral) and deferral.target == name:
            bench.board.deferral = None
        queries.stop(bench)
        bench.background.drop("load")
        _loaded(bench, catalog)
        reload(bench)  # for a save made meanwhile
        bench.board.say(f"The target is {catalog.project.target_name}.")

    bench.board.say(f"Reading the project for {name}…", "muted")
    bench.wait_for("open", reader.load, opened)


def try_opening(bench: Workbench) -> None:
    """What the welcome page offers: to pick a project, to write a first profile, or to read it again."""
    if bench.board.root is None:
        _choose_project(bench)
        return
    if name := Setup(bench.options).missing_profile():
        write_atomically(bench.board.root / "profiles.yml", welcome.sample_profile(name).encode())
    reload(bench)


def _choose_project(bench: Workbench) -> None:
    def choose(folder: str) -> None:
        bench.reader = ProjectReader(replace(bench.options, project_dir=folder))
        reload(bench)

    if not (folders := _projects_below(bench.options)):
        raise Unavailable("There is no project here or below.")
    bench.dialog = Picker("Open", [Choice(folder, partial(choose, folder)) for folder in folders])


def _projects_below(options: ProjectOptions) -> list[str]:
    return [str(folder) for folder in Setup(options).projects_below()]
