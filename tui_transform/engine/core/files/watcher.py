"""Noticing saves, whichever program makes them."""

import threading
from collections.abc import Callable
from pathlib import Path

from tui_transform.engine.core.reports.project_info import ProjectInfo

_QUIET_MS = 8  # an editor's save is several changes, which come closer together than this
_LONGEST_WAIT_MS = 300
_LOOK_BACK_MS = 500
_SETTINGS = (".yml", ".yaml", ".env", ".dbtignore")
_SOURCES = (".sql", ".py", ".js", ".csv", ".md", ".jinja", ".jinja2", ".j2", *_SETTINGS)
_GIT_STATE = ("HEAD", "index")


class FileWatcher:
    def __init__(self, saved: Callable[[set[Path] | None], None], failed: Callable[[str], None]) -> None:
        """`saved` is given None after each new start, for whatever was saved before the watching began."""
        self.watched: tuple[list[Path], list[Path]] = ([], [])
        self._saved = saved
        self._failed = failed
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []
        self._trees_came_or_went = False

    def watch(self, trees: list[Path], folders: list[Path]) -> None:
        """`trees` in depth and `folders` only at their top, which keeps out target/ and .venv.

        Call it after each reading: it starts anew only if it must.
        """
        if (trees, folders) == self.watched and not self._trees_came_or_went:
            return
        self.close()
        self.watched = (trees, folders)
        self._trees_came_or_went = False
        self._stop.clear()
        self._threads = [
            threading.Thread(target=self._watch, args=(existing, paths is trees), daemon=True)
            for paths in self.watched
            if (existing := [path for path in paths if path.is_dir()])
        ]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def _watch(self, paths: list[Path], recursive: bool) -> None:
        from watchfiles import watch

        begun = not recursive
        try:
            for changes in watch(
                *paths,
                watch_filter=lambda _, path: self._matters(Path(path), recursive),
                step=_QUIET_MS if recursive else 5 * _QUIET_MS,
                debounce=_LONGEST_WAIT_MS,
                stop_event=self._stop,
                recursive=recursive,
                ignore_permission_denied=True,
                rust_timeout=_LOOK_BACK_MS,
                yield_on_timeout=True,
            ):
                changed = {Path(path) for _, path in changes}
                if not changed.isdisjoint(self.watched[0]):
                    self._trees_came_or_went = True
                if changed or not begun:
                    self._saved(changed if begun else None)
                begun = True
        except (OSError, RuntimeError) as error:
            self._failed(str(error))

    def _matters(self, path: Path, in_tree: bool) -> bool:
        if not in_tree:
            is_git = path.name in _GIT_STATE
            return is_git or path.name.endswith(_SETTINGS) or path in self.watched[0]
        # A name without a suffix may be a folder that was moved or removed, with all that it held.
        return path.name.endswith(_SOURCES) or not (path.suffix or path.name.isdigit())


def project_folders(project: ProjectInfo) -> tuple[list[Path], list[Path]]:
    """The `trees` and `folders` to watch."""
    above = (folder / ".git" for folder in (project.root, *project.root.parents))
    git = [path for path in above if path.is_dir()][:1]
    return project.source_folders, sorted({*project.package_roots, project.profiles_file.parent, *git})
