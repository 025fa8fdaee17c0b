"""Applying edits to the user's files: all of them, or none."""

import os
import re
import shutil
import tempfile
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from tui_transform.engine.core.edits import FileEdit, TextEdit, edited
from tui_transform.engine.core.errors import TransformError, from_os_error, refusal

_LINE_END = re.compile(r"\r\n|\r|\n")


def apply_edits(root: Path, files: Sequence[FileEdit]) -> None:
    """Each file keeps its line ends, byte order mark and permissions, and a link stays a link."""
    try:
        _refuse_clashes(root, files)
        contents = [(file, _new_content(root / file.path, file)) for file in files]
        with ExitStack() as cleanup, ExitStack() as undo:
            for file, content in contents:
                _apply(root, file, content, cleanup, undo)
            undo.pop_all()
    except OSError as error:
        raise _refusal(f"{from_os_error(error).message}.") from None


def _refusal(reason: str) -> TransformError:
    return refusal(f"{reason} No file was changed.")


def _refuse_clashes(root: Path, files: Sequence[FileEdit]) -> None:
    written: set[str] = set()
    for file in files:
        source = root / file.path
        target = root / file.final_path
        # Some file systems take a name in another case for the same one.
        is_recased = file.path.lower() == file.final_path.lower() and not _is_listed(target)
        is_new = file.before is None or (file.moved_to and not is_recased)
        if is_new and os.path.lexists(target):
            raise _refusal(f"{file.final_path} already exists.")
        paths = {os.path.realpath(target), os.path.realpath(source)}
        if paths & written:
            raise _refusal(f"{file.final_path} would be written twice.")
        written |= paths


def _is_listed(path: Path) -> bool:
    return path.parent.is_dir() and path.name in os.listdir(path.parent)


def _new_content(path: Path, file: FileEdit) -> bytes:
    if file.before is None:
        return file.after.encode()
    stored = path.read_bytes().decode(errors="surrogateescape")
    text = stored.removeprefix("\ufeff")
    plain = _LINE_END.sub("\n", text) if "\r" in text else text
    if not (plain.startswith(file.before) if file.is_partial else plain == file.before):
        raise _refusal(f"{file.path} has changed since it was read, or has unsaved changes.")
    if file.edits and not os.access(path, os.W_OK):
        raise _refusal(f"{file.path} is read-only.")
    mark = stored[: len(stored) - len(text)]
    return (mark + edited(text, _as_stored(file.edits, text))).encode(errors="surrogateescape")


def _as_stored(edits: Sequence[TextEdit], text: str) -> list[TextEdit]:
    """For the text with its own line ends. New lines end as its first does."""
    pairs = [match.start() - count for count, match in enumerate(re.finditer("\r\n", text))]
    first = _LINE_END.search(text)
    return [
        TextEdit(
            edit.start + bisect_left(pairs, edit.start),
            edit.end + bisect_left(pairs, edit.end),
            edit.text.replace("\n", first[0] if first else "\n"),
        )
        for edit in edits
    ]


def _apply(root: Path, file: FileEdit, content: bytes, cleanup: ExitStack, undo: ExitStack) -> None:
    source = root / file.path
    target = root / file.final_path
    for folder in reversed(target.parents):
        if not folder.exists():
            folder.mkdir()
            undo.callback(folder.rmdir)
    if file.before is None:
        with target.open("xb") as created:
            undo.callback(target.unlink)
            created.write(content)
    elif file.edits:
        _replace(source.resolve(), content, cleanup, undo)
    if file.moved_to:
        source.rename(target)
        undo.callback(target.rename, source)


def _replace(path: Path, content: bytes, cleanup: ExitStack, undo: ExitStack) -> None:
    """The old text waits beside the file, so that undoing needs no room on a full disk."""
    kept = _draft(path, path.read_bytes(), cleanup)
    shutil.copystat(path, kept)
    draft = _draft(path, content, cleanup)
    undo.callback(kept.replace, path)
    draft.replace(path)


def _draft(path: Path, content: bytes, cleanup: ExitStack) -> Path:
    descriptor, name = tempfile.mkstemp(prefix=".", suffix="~", dir=path.parent)
    draft = Path(name)
    cleanup.callback(draft.unlink, missing_ok=True)
    with open(descriptor, "wb") as file:
        file.write(content)
    shutil.copymode(path, draft)
    if os.geteuid() == 0:  # as in a container, where the files would otherwise become root's
        shutil.chown(draft, path.stat().st_uid, path.stat().st_gid)
    return draft
