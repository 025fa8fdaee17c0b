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
    """`trees` are watched in depth and `folders` only at their top, which keeps out target/ and .venv.

    `saved` is given None once, for whatever was saved before the watching had begun.
    """

    def __init__(
        self,
        trees: list[Path],
        folders: list[Path],
        saved: Callable[[set[Path] | None], None],
        failed: Callable[[str], None],
    ) -> None:
        self.watched = (trees, folders)
        self._saved = saved
        self._failed = failed
        self._stop = threading.Event()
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
                if changes or not begun:
                    self._saved({Path(path) for _, path in changes} if begun else None)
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
