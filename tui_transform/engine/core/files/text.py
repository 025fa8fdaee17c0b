"""Reading the user's text files and writing ours."""

import io
import os
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tui_transform.engine.core.errors import ErrorKind, Location, TransformError, refusal

MAX_SOURCE_BYTES = 16 * 2**20
_NOT_UTF_8 = "The file is not UTF-8 text. Save it as UTF-8."


def read_source(path: str | Path, shown_as: str | None = None, *, limit: int = MAX_SOURCE_BYTES) -> str:
    """A source file's text, without a byte order mark and with `\\n` line ends."""
    name = shown_as or str(path)
    try:
        with open(path, "rb", buffering=0) as file:  # text mode takes twice as long for a small file
            if os.fstat(file.fileno()).st_size > limit:
                raise too_large(name, limit)
            text = file.read().decode().removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise _unreadable(_NOT_UTF_8, name, line) from None
    except OSError as error:
        raise cannot_read(name, error) from None
    if "\0" in text[:2]:  # UTF-16 without its mark passes for UTF-8
        raise _unreadable(_NOT_UTF_8, name, 1)
    return io.StringIO(text, None).read() if "\r" in text else text


def cannot_read(shown_as: str, error: OSError) -> TransformError:
    return _unreadable(f"The file cannot be read: {error.strerror}.", shown_as)


def too_large(shown_as: str, limit: int) -> TransformError:
    return _unreadable(f"The file is over the limit of {limit >> 20} MiB.", shown_as)


def changed_during_run(shown_as: str) -> TransformError:
    hint = "It may not suit the rest of the project as that was read. Run the command again."
    return refusal(f"{shown_as} has changed since this command began.", hint)


def _unreadable(message: str, path: str, line: int | None = None) -> TransformError:
    return TransformError(message, ErrorKind.PARSING, location=Location(path, line))


def state_home() -> Path:
    # Not platformdirs: importing it costs more than all the rest of recording a run.
    return Path(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"), "tui-transform")


def write_atomically(
    path: Path, content: bytes | Iterable[bytes | memoryview], *, is_derived: bool = False
) -> None:
    """Readers see the old file or the new one, whatever happens to this process.

    ext4 sends a file to the disk as it replaces another, unless its space was reserved. One that
    `is_derived` is not worth that wait: after a power cut, the next command makes it again.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{threading.get_native_id()}")
    try:
        with draft.open("wb") as file:
            if is_derived and sys.platform == "linux":
                with suppress(OSError):
                    os.posix_fallocate(file.fileno(), 0, path.stat().st_size * 9 // 8)
            file.writelines([content] if isinstance(content, bytes) else content)
            file.truncate()
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
