"""Which files a project has and what they hold: those on disk, with any unsaved text in their place."""

import io
import os
import time
from collections.abc import Mapping
from errno import EACCES, ENOENT
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from tui_transform.engine.core.errors import Location, Problem, TransformError
from tui_transform.engine.core.files.bounds import Bounds
from tui_transform.engine.core.files.text import MAX_SOURCE_BYTES, cannot_read, read_source, too_large
from tui_transform.engine.core.secret_names import without_assigned_secret
from tui_transform.engine.core.text.phrases import shortened

Unsaved = Mapping[Path, str | None]  # by path, absolute or from the project's folder; None for no such file
Stamp = tuple[int, int, int]

# Some file systems keep times to two seconds, so a newer file could change again unnoticed.
_FRESH_NANOSECONDS = 2 * 10**9
_HIDDEN = ".#~"  # editors keep their swap and lock files under these first letters


class ProjectFiles:
    """A file is named as in messages, from the root project's folder."""

    def __init__(self, root: Path, unsaved: Unsaved | None = None) -> None:
        self.root = root
        self._prefix = os.path.join(root, "")
        self.unsaved = {_real(root / path): text for path, text in (unsaved or {}).items()}
        self._unsaved_names = {os.path.basename(path) for path in self.unsaved}
        self.bounds: Bounds | None = None  # for an agent: where a link may lead

    def read(self, name: str, *, limit: int = MAX_SOURCE_BYTES) -> str:
        """Without a byte order mark, and with `\\n` line ends."""
        text = self._unsaved_text(name)
        if text is None:
            return read_source(self._readable_path(name), name, limit=limit)
        if len(text) > limit:
            raise too_large(name, limit)
        return io.StringIO(text, None).read().removeprefix("\ufeff")

    def open_bytes(self, name: str) -> BinaryIO:
        text = self._unsaved_text(name)
        return open(self._readable_path(name), "rb") if text is None else io.BytesIO(text.encode())

    def exists(self, name: str) -> bool:
        """A broken link does, so that reading it says what is wrong."""
        key = self._unsaved_key(name)
        return self.unsaved[key] is not None if key else os.path.lexists(self._path(name))

    def stamp(self, name: str) -> Stamp | None:
        """Changes whenever the content does. None if only reading the file can tell."""
        if key := self._unsaved_key(name):
            return -1, -1, hash(self.unsaved[key])
        try:
            status = os.stat(self._path(name))
        except OSError:  # reading it will say why
            return None
        is_fresh = 0 <= time.time_ns() - status.st_mtime_ns < _FRESH_NANOSECONDS
        return None if is_fresh else (status.st_mtime_ns, status.st_ctime_ns, status.st_size)

    def has_changed_since(self, name: str, moment: int) -> bool:
        try:
            return moment < os.lstat(self._path(name)).st_ctime_ns <= time.time_ns()
        except OSError as error:
            return isinstance(error, FileNotFoundError)

    def unsaved_differences(self, earlier: "ProjectFiles") -> set[str]:
        """The files whose unsaved text came, went or changed."""
        return {
            os.path.relpath(path, self.root) for path, _ in self.unsaved.items() ^ earlier.unsaved.items()
        }

    def walk(self, folder: str) -> list[str]:
        """The files below a folder, by their path from it, and each folder's own before its subfolders'.

        A folder that cannot be listed is among them: as "" for this one, else ending in a slash.
        """
        top = os.path.join(self._path(folder), "")
        found = _walk(top)
        if self.unsaved:
            inside = os.path.join(os.path.realpath(top), "")
            below = {
                path.removeprefix(inside): text
                for path, text in self.unsaved.items()
                if path.startswith(inside) and os.path.basename(path)[0] not in _HIDDEN
            }
            present = {*found, *below} - {path for path, text in below.items() if text is None}
            if present != set(found):
                found = sorted(present, key=lambda path: (path.split("/")[:-1], path))
        return found

    def with_excerpt(self, problem: Problem) -> Problem:
        """Profiles are not quoted, since the lines around a mistake may hold a password."""
        if not problem.location or problem.location.path.endswith("profiles.yml"):
            return problem
        return replace(problem, excerpt=self._excerpt(problem.location))

    def _excerpt(self, location: Location) -> str | None:
        """The numbered lines around a location, with the line itself marked."""
        if not location.line:
            return None
        try:
            lines = self.read(location.path).split("\n")
        except TransformError:
            return None
        shown = range(max(location.line - 1, 1), min(location.line + 1, len(lines)) + 1)
        quoted = without_assigned_secret if location.path == "jobs.yml" else str  # its steps hold --vars
        return "\n".join(
            f"{'>' if number == location.line else ' '} {number:>3} | "
            + shortened(quoted(lines[number - 1]), 160)
            for number in shown
            if number == location.line or lines[number - 1].strip()
        )

    def _path(self, name: str) -> str:
        return name if name.startswith("/") else self._prefix + name  # os.path.join is several times slower

    def _readable_path(self, name: str) -> str:
        path = self._path(name)
        if self.bounds and os.path.islink(path) and not self.bounds.allows(path):
            raise cannot_read(name, PermissionError(EACCES, "it is a link to a file that agents may not see"))
        return path

    def _unsaved_key(self, name: str) -> str | None:
        if not self.unsaved or os.path.basename(name) not in self._unsaved_names:
            return None
        key = _real(self.root / name)
        return key if key in self.unsaved else None

    def _unsaved_text(self, name: str) -> str | None:
        if not (key := self._unsaved_key(name)):
            return None
        if self.unsaved[key] is None:
            raise cannot_read(name, FileNotFoundError(ENOENT, os.strerror(ENOENT)))
        return self.unsaved[key]


def _real(path: Path) -> str:
    """A local package is a link, so its files have two paths."""
    return os.path.join(os.path.realpath(path.parent), path.name)


def _walk(top: str) -> list[str]:
    """Links to folders are not followed. `os.walk` takes twice as long."""
    found: list[str] = []
    unreadable = []
    folders = [""]
    while folders:
        folder = folders.pop()
        names = []
        inner = []
        try:
            with os.scandir(top + folder) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        inner.append(entry.name)
                    elif entry.name[0] not in _HIDDEN and not (entry.is_symlink() and os.path.isdir(entry)):
                        names.append(folder + entry.name)
        except OSError as error:
            is_absent = isinstance(error, (FileNotFoundError, NotADirectoryError))
            if not is_absent or _is_behind_broken_link(Path(top + folder)):
                unreadable.append(folder)
            continue
        found += sorted(names)
        folders += [f"{folder}{name}/" for name in sorted(inner, reverse=True)]
    return found + unreadable


def _is_behind_broken_link(folder: Path) -> bool:
    return any(path.is_symlink() and not path.exists() for path in (folder, *folder.parents))
