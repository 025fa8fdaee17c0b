"""Keeping a confined template from files and programs, whatever object it reaches them through.

Jinja's sandbox keeps Python out of reach, but not the methods of what a template is given: a query's
result has `from_csv` and `to_csv`. So the interpreter itself is asked to report each access.
"""

import os
import site
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import tui_transform
from tui_transform.engine.templating.scope import current_scope

_GUARDED = ("open", "os.", "shutil.", "subprocess.", "socket.", "tempfile.", "glob.", "pathlib.", "sqlite3.")
_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC

_is_lifted = ContextVar("is_lifted", default=False)


@cache
def guard_files() -> None:
    """From now on. A process that serves no agent is spared the cost."""
    import sysconfig
    import zoneinfo

    libraries = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    folders = [*libraries, *zoneinfo.TZPATH, *tui_transform.__path__]
    installed = tuple(os.path.realpath(folder) + "/" for folder in folders)

    def check(event: str, details: tuple[Any, ...]) -> None:
        scope = current_scope.get(None)
        if not (scope and scope.bounds and event.startswith(_GUARDED)) or _is_lifted.get():
            return
        if sys._getframe(1).f_code.co_filename.startswith("<frozen importlib"):
            return
        if event == "open" and isinstance(details[0], str | os.PathLike) and not details[2] & _WRITES:
            with unguarded():
                path = os.path.realpath(details[0])
                if path.startswith(installed) or scope.bounds.allows(path):
                    return
        raise PermissionError("An agent's Jinja can write no file, and read only the project's own.")

    sys.addaudithook(check)


@contextmanager
def unguarded() -> Iterator[None]:
    """For what a template only sets going: a driver needs its keys and its sockets."""
    token = _is_lifted.set(True)
    try:
        yield
    finally:
        _is_lifted.reset(token)
