"""The SQL files under target/compiled and target/run, and the stamps under target/built."""

import os
from collections import deque
from collections.abc import Callable
from pathlib import Path

from tui_transform.engine.core.nodes import Resource

_CREATE = os.O_WRONLY | os.O_CREAT  # not O_TRUNC: ext4 sends an emptied file to the disk as it is closed
_RUSH = 20  # files between two calls of `keep_up`


class TargetFiles:
    """Collects files from every thread, for one thread to write: system calls hand the GIL around."""

    def __init__(self, root: Path, target_path: Path) -> None:
        self._root = root
        self._prefix = str(target_path.relative_to(root) if target_path.is_relative_to(root) else target_path)
        self._pending: deque[tuple[str, str]] = deque()
        self._can_wait: deque[tuple[str, str]] = deque()
        self._left_waiting = 0  # by the last `keep_up`
        self._statements: dict[str, str] = {}  # what is under target/run, by path
        self.failure: OSError | None = None

    def add(self, folder: str, node: Resource, text: str) -> str:
        path = self.path_of(folder, node)
        can_wait = folder == "compiled" or node.resource_type == "test"  # unlike the record of a build
        (self._can_wait if can_wait else self._pending).append((path, text))
        if folder == "run":
            self._statements[path] = text
        return path

    def take_statement(self, path: str) -> str | None:
        """The text of a file under target/run, if this command wrote it."""
        return self._statements.pop(path, None)

    def path_of(self, folder: str, node: Resource) -> str:
        """From the project's folder."""
        original = node.original_file_path.removeprefix("./").replace("../", "")
        path = f"{self._prefix}/{folder}/{node.package_name}/{original}"
        # A file that can hold several nodes becomes a folder.
        if node.resource_type == "snapshot":
            path += f"/{node.name}.sql"
        elif original.rpartition("/")[2] != node.path.rpartition("/")[2]:
            path += "/" + node.path.replace("../", "")
        return path

    def keep_up(self, mask: Callable[[str], str]) -> None:
        """During a run. While nodes end in a rush, most files wait: writing them would slow it down."""
        self._write_out(self._pending, mask)
        if len(self._can_wait) - self._left_waiting < _RUSH:
            self._write_out(self._can_wait, mask)
        self._left_waiting = len(self._can_wait)

    def flush(self, mask: Callable[[str], str]) -> None:
        self._write_out(self._pending, mask)
        self._write_out(self._can_wait, mask)

    def _write_out(self, files: deque[tuple[str, str]], mask: Callable[[str], str]) -> None:
        latest = dict(files.popleft() for _ in range(len(files)))
        for path, text in latest.items():
            absolute = path if os.path.isabs(path) else f"{self._root}/{path}"
            try:
                _write(absolute, mask(text).encode(errors="replace"))
            except OSError as error:  # the nodes under way must be left to finish
                self.failure = self.failure or error


def _write(path: str, content: bytes) -> None:
    try:
        descriptor = os.open(path, _CREATE, 0o666)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        descriptor = os.open(path, _CREATE, 0o666)
    try:  # a file object would double the system calls
        written = 0
        while written < len(content):
            written += os.write(descriptor, content[written:])
        if os.lseek(descriptor, 0, os.SEEK_END) > written:
            os.ftruncate(descriptor, written)
    finally:
        os.close(descriptor)
