"""Where a project's history and its worker's socket live: outside the project, and private to the user."""

import os
import stat
import sys
from hashlib import sha256
from pathlib import Path

import tui_transform
from tui_transform.engine.core.errors import refusal
from tui_transform.engine.core.files.text import state_home

_MAX_SOCKET_PATH_BYTES = 100  # the kernel's limit is 104 on macOS and 108 on Linux


def state_folder(root: Path) -> Path:
    project = root.resolve()
    return state_home() / f"{project.name[:16]}-{digest(str(project))}"


def socket_path(root: Path) -> Path:
    """Each installed version has its own, so an upgrade never talks to an old worker.

    It is not under XDG_RUNTIME_DIR, which is removed when the user's last session ends.
    """
    installed = os.stat(tui_transform.__file__).st_mtime_ns
    version = digest(f"{tui_transform.__version__} {tui_transform.__file__} {installed} {sys.version}")
    path = state_folder(root) / f"{version}.sock"
    if len(os.fsencode(path)) > _MAX_SOCKET_PATH_BYTES:
        path = Path(f"/tmp/tui-transform-{os.getuid()}", f"{digest(str(path))}.sock")
    make_private(path.parent)
    return path


def make_private(folder: Path) -> None:
    """Create a folder that only this user can enter, or check that it is one."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid():
        raise refusal(f"{folder} must be a folder that belongs to you.")
    if found.st_mode & 0o077:
        folder.chmod(0o700)


def digest(text: str) -> str:
    return sha256(os.fsencode(text)).hexdigest()[:12]
