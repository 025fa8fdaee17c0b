"""Replacing an external model's local file or folder, so that a failed build can put the old one back."""

import os
import re
import shutil
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError, refusal
from tui_transform.engine.core.files.text import write_atomically
from tui_transform.engine.warehouses.duckdb.macros.external.files import ExternalFiles
from tui_transform.engine.warehouses.duckdb.profile import located

_PLACEHOLDERS = {"{i}": r"\d+", **dict.fromkeys(("{uuid}", "{uuidv4}", "{uuidv7}"), "[0-9a-f-]{36}")}
_CHUNK_BYTES = 2**20


class ExternalFolder:
    """COPY writes to a draft, since its own OVERWRITE deletes all that is in a folder, and for good."""

    def __init__(self, scope: NodeScope, files: ExternalFiles) -> None:
        self._scope = scope
        self._files = files
        self._folder = Path(located(files.location, scope.warehouse.root))
        # Inside, to be on the same disk; and deeper than the view looks.
        self._work = self._folder / f".{scope.node.name}__dbt_tmp"
        self.draft = self._work / "new"

    @contextmanager
    def drafting(self) -> Iterator[None]:
        """Around the whole build, for the old files are kept until it commits."""
        shutil.rmtree(self._work, ignore_errors=True)
        try:
            yield
        except BaseException:
            self._scope.warehouse.rollback()
            raise
        finally:
            shutil.rmtree(self._work, ignore_errors=True)

    def swap_in(self) -> None:
        new = _files_in(self.draft)
        old = {file for file in _files_in(self._folder) if file.parts[0] != self._work.name}
        outgoing = old & new
        if self._files.is_on("overwrite"):
            outgoing |= set(filter(self._is_named_as_ours, old))
        elif outgoing and not self._files.is_on("overwrite_or_ignore"):
            hint = "Add `overwrite: true` to the model's `options`."
            raise refusal(f"{self._folder / min(outgoing)} exists already.", hint=hint)
        self._refuse_leftovers(old - outgoing, new)
        for file in outgoing:
            self._move(self._folder / file, self._work / "old" / file)
        for file in new:
            self._move(self.draft / file, self._folder / file)

    def _refuse_leftovers(self, staying: set[Path], new: set[Path]) -> None:
        """They may be stale rows or the only copy of history: neither reading nor deleting is safe."""
        files = self._files
        if files.appends or self._scope.runtime.request.empty:
            return
        rewritten = {file.parent for file in new}
        for file in sorted(staying):
            if files.reads(self._folder / file) and (file.parent in rewritten or not files.keeps_partitions):
                raise leftover_error(str(self._folder / file), self._is_named_as_ours(file))

    def _is_named_as_ours(self, file: Path) -> bool:
        """Under any partitioning, since that may have changed."""
        given = self._files.option("filename_pattern") or "data_"
        parts = re.split(r"(\{\w+\})", given if "{" in given else given + "{i}")
        stem = "".join(_PLACEHOLDERS.get(part) or re.escape(part) for part in parts)
        name = rf"{stem}\.{re.escape(self._files.extension)}(\.gz|\.zst)?"
        return bool(re.fullmatch(name, file.name)) and all("=" in part for part in file.parent.parts)

    def _move(self, source: Path, destination: Path) -> None:
        self._rename(source, destination)
        self._scope.warehouse.on_rollback(lambda: self._move_back(destination, source))

    def _move_back(self, source: Path, destination: Path) -> None:
        with suppress(OSError):  # the build's own error is the one to report
            self._rename(source, destination)

    def _rename(self, source: Path, destination: Path) -> None:
        destination.parent.mkdir(parents=True, exist_ok=True)
        source.rename(destination)
        with suppress(OSError):  # the first folder that holds something else
            for folder in source.relative_to(self._folder).parents[:-1]:
                (self._folder / folder).rmdir()


def leftover_error(file: str, may_be_ours: bool) -> TransformError:
    choice = (
        "To replace every file, set `overwrite: true` in the model's `options`. "
        "To go on reading earlier partitions, set the config `keep_partitions: true`."
    )
    return refusal(
        f"The model would also read {file}, which this build does not write.",
        hint=choice if may_be_ours else "Move that file, or give the model a folder of its own.",
    )


def _files_in(top: Path) -> set[Path]:
    return {Path(folder, name).relative_to(top) for folder, _, names in os.walk(top) for name in names}


class OldFile:
    """COPY renames its new file over the old one, whose content lasts for as long as it is held open.

    So a build that succeeds copies nothing, and one that is killed leaves no backup behind.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._existed = os.path.lexists(path)
        self._held: int | None = None
        with suppress(OSError):  # COPY says what is wrong with the path
            if path.is_file():
                self._held = os.open(path, os.O_RDONLY)
                weakref.finalize(self, os.close, self._held)

    def restore(self) -> None:
        with suppress(OSError):  # the build's own error is the one to report
            if not self._existed:
                self._path.unlink()
            elif self._held is not None and not os.path.samestat(os.fstat(self._held), self._path.stat()):
                write_atomically(self._path, iter(partial(os.read, self._held, _CHUNK_BYTES), b""))
