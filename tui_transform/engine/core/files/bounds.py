"""The files that an agent's SQL and Jinja may read."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from tui_transform.engine.core.files.text import read_source


class Bounds:
    """Those in the project's folder, without the hidden ones, profiles, and the files that the profile
    names, such as keys. A link counts as what it leads to."""

    def __init__(self, root: Path, profiles_file: Path, is_database: Callable[[Path], bool]) -> None:
        self._root = root
        self._profiles_file = profiles_file
        self._is_database = is_database

    def allows(self, path: str) -> bool:
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self._root) or real == self._profiles_file.resolve():
            return False
        is_hidden = any(part.startswith(".") for part in real.relative_to(self._root).parts)
        return not (is_hidden or (real.name in self._private_names and self._is_private(real)))

    def paths(self) -> list[str]:
        """All of them, in short: a folder that holds nothing else is listed whole, ending in a slash."""
        return list(self._within(str(self._root)))

    def _within(self, folder: str) -> Iterator[str]:
        found: list[str] = []
        is_whole = folder != str(self._root)  # where a .env may appear at any moment
        try:
            entries = list(os.scandir(folder))
        except OSError:
            return
        for entry in entries:
            is_plain = not (
                entry.name.startswith(".") or entry.is_symlink() or entry.name in self._private_names
            )
            if not (is_plain or self.allows(entry.path)):
                is_whole = False
            elif entry.is_dir(follow_symlinks=False):
                inside = list(self._within(entry.path))
                is_whole &= inside == [entry.path + "/"]
                found += inside
            elif entry.is_dir():  # a link, behind which anything may be
                is_whole = False
            else:
                found.append(entry.path)
        yield from [folder + "/"] if is_whole else found

    def _is_private(self, path: Path) -> bool:
        return path.is_file() and not self._is_database(path)

    @cached_property
    def _private_names(self) -> set[str]:
        words = re.findall(r"[\w.@+-]+", read_source(self._profiles_file))
        return {"profiles.yml", self._profiles_file.resolve().name, *words}
