"""The worker's loaded projects, and when they let go of the warehouse."""

import importlib
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from tui_transform.engine.adapters.adapter import Adapter
from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.errors import refusal
from tui_transform.engine.core.request import ProjectOptions
from tui_transform.engine.run.open_project import OpenProject
from tui_transform.engine.worker.protocol import Environment

IDLE_SECONDS = 0.5
MAX_KEPT = 3
_TURN_SECONDS = 0.1
_BRIEF_SECONDS = 2  # in which a query from another folder is likely to end
_OWN_PATH = list(sys.path)
_INSTALLED = tuple(f"{folder}/" for folder in _OWN_PATH)  # a virtual environment may be inside the project


class _Key(NamedTuple):
    options: str  # as text, since 1 and true are equal values but different vars
    variables: dict[str, str]


class OpenProjects:
    def __init__(self) -> None:
        self._kept: list[tuple[_Key, OpenProject]] = []  # the latest used comes last
        self._folder = ""
        self._requests = 0
        self._users = 0  # of the warehouse
        self._is_taken = False  # by one who must be alone
        self._changed = threading.Condition()
        threading.Thread(target=self._release_when_idle, name="release", daemon=True).start()

    @contextmanager
    def entered(self, environment: Environment) -> Iterator[None]:
        """Makes the client's folder and variables the process's, unless another request is using them.

        That is for drivers and Python models: templates and profiles always see the client's variables.
        """
        with self._changed:
            self._changed.wait_for(
                lambda: not self._requests or environment.folder == self._folder, _BRIEF_SECONDS
            )
            if not self._requests:
                self._adopt(environment)
            elif environment.folder != self._folder:
                message = f"The worker is busy in {self._folder}, where relative paths mean other files."
                raise refusal(message, "Wait for it, or work from there.")
            self._requests += 1
        try:
            yield
        finally:
            with self._changed:
                self._requests -= 1
                self._changed.notify_all()

    def get(self, options: ProjectOptions, environment: Environment) -> OpenProject:
        key = _Key(repr(options), environment.variables)
        with self._changed:
            found = next((open_project for kept, open_project in self._kept if kept == key), None)
            open_project = found or OpenProject(options, environment.variables)
            self._kept = [*(entry for entry in self._kept if entry[0] != key), (key, open_project)]
        return open_project

    @contextmanager
    def using_warehouse(
        self, alone: bool = False, cancellation: Cancellation | None = None, reader: Adapter | None = None
    ) -> Iterator[None]:
        """Not entered while a run waits for its turn: the run ahead of it may need the file.

        With `alone` it waits until nobody has a file open, and others wait until it has closed its own.
        """
        with self._changed:
            while self._is_taken or (alone and self._users):
                if cancellation:
                    cancellation.check()
                self._changed.wait(_TURN_SECONDS)
            if alone:
                self._release_files()
            if reader and not self._users:  # other processes may have built since; a run keeps it current
                reader.warm_cache([])
            self._is_taken = alone
            self._count_user(1)
        try:
            yield
        finally:
            with self._changed:
                if alone:
                    self._release_files()
                    self._is_taken = False
                self._count_user(-1)

    def close(self) -> None:
        with self._changed:
            self._forget_all_but(0)

    def _adopt(self, environment: Environment) -> None:
        os.chdir(environment.folder)
        self._folder = environment.folder
        if os.environ != environment.variables:
            os.environ.clear()
            os.environ.update(environment.variables)
        self._forget_all_but(MAX_KEPT)
        _forget_user_modules()

    def _forget_all_but(self, count: int) -> None:
        while len(self._kept) > count:
            self._kept.pop(0)[1].release()

    def _count_user(self, change: int) -> None:
        with self._changed:
            self._users += change
            self._changed.notify_all()

    def _release_when_idle(self) -> None:
        with self._changed:
            while True:
                if not self._users and not self._changed.wait(IDLE_SECONDS) and not self._users:
                    self._release_files()
                    self._changed.wait()
                self._changed.wait_for(lambda: not self._users)

    def _release_files(self) -> None:
        for _, open_project in self._kept:
            if open_project.locks_out_others:
                open_project.release()


def _forget_user_modules() -> None:
    """Those found through a profile's `module_paths`, which may have been edited since."""
    added = tuple(f"{folder}/" for folder in sys.path if folder not in _OWN_PATH)
    if not added:
        return
    sys.path[:] = _OWN_PATH
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__file__", None) or ""
        if file.startswith(added) and not file.startswith(_INSTALLED):
            del sys.modules[name]
    importlib.invalidate_caches()
