"""The user's own editor."""

import os
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

from tui_transform.tui.errors import Unavailable

_TAKE_GOTO = {"code", "code-insiders", "codium", "cursor", "windsurf"}
_TAKE_PATH_AND_LINE = {"hx", "helix", "subl", "zed"}


def editor_command(path: Path, line: int) -> list[str]:
    setting = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    try:
        words = shlex.split(setting)
    except ValueError:
        words = []
    if not words or not shutil.which(words[0]):
        raise Unavailable(f"The editor '{setting}' was not found. Set $EDITOR.")
    program = Path(words[0]).name
    if program in _TAKE_GOTO:
        return [*words, "--goto", f"{path}:{line}"]
    if program in _TAKE_PATH_AND_LINE:
        return [*words, f"{path}:{line}"]
    return [*words, f"+{line}", str(path)]


def run_editor(command: list[str], folder: Path) -> OSError | None:
    """Returns why it did not start. A Ctrl-C meanwhile is the editor's."""
    usual = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        subprocess.run(command, cwd=folder)
    except OSError as error:
        return error
    finally:
        signal.signal(signal.SIGINT, usual)
    return None
