"""The project that an agent works on, read anew for each call and confined as it was at the start."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.errors import Cancelled, ErrorKind, TransformError, did_you_mean
from tui_transform.engine.core.events import Event, Message
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import Macro, Node
from tui_transform.engine.core.reports.queries import Query
from tui_transform.engine.core.request import Deferral, ProjectOptions, RunRequest
from tui_transform.engine.workspace.runs import Runs
from tui_transform.engine.workspace.worker import Worker
from tui_transform.engine.workspace.workspace import Workspace

Answer = TypeVar("Answer")

# Of the call that this thread serves: the client can withdraw it.
current_call: ContextVar[Cancellation] = ContextVar("current_call")


def refusal(message: str, hint: str | None = None) -> TransformError:
    return TransformError(message, ErrorKind.RUNTIME, hint=hint)


class ServedProject:
    """An agent can edit files, so the profile and the folders that are read stay what they were."""

    def __init__(
        self,
        options: ProjectOptions,
        deferral: Deferral | None,
        state: str | None,
        trusts_warehouse: bool,
        timeout: float,
    ) -> None:
        unconfined = Workspace(options)
        self.info = info = unconfined.load().info
        self.options = replace(
            options,
            project_dir=str(info.root),
            profiles_dir=str(info.profiles_file.parent),
            profile=info.profile_name,
            target=info.target_name,
            target_path=str(info.target_path),
            confinement=unconfined.confinement(trusts_warehouse),
        )
        self.deferral = deferral
        self.state = state  # what `state:` and `result:` compare with
        os.chdir(self.info.root)  # the worker serves one folder at a time, and a screen is likely there
        self.runs = Runs(self.info.root)
        self.worker = Worker(self.runs)
        self._timeout = timeout
        self._workspace = Workspace(self.options)
        self._lock = threading.Lock()
        self._logins = {path: _content(path) for path in (self.info.profiles_file, self.info.root / ".env")}
        self._packages = [folder.resolve() for folder in info.package_roots]
        self._sources = [folder.resolve() for folder in info.source_folders]

    @contextmanager
    def now(self) -> Iterator[Workspace]:
        """With the files as they are, for one call at a time."""
        with self._lock:
            for path, content in self._logins.items():
                if _content(path) != content:
                    raise refusal(f"{path.name} has changed since this server started.", "Start it again.")
            info = self._workspace.load().info
            new_roots = {root.resolve() for root in info.package_roots} - {*self._packages}
            if not all(self._may_read(folder.resolve()) for folder in (*info.source_folders, *new_roots)):
                message = "The project now reads a folder outside its own, or hidden ones."
                raise refusal(message, "If it should, start this server again.")
            yield self._workspace

    def _may_read(self, folder: Path) -> bool:
        """One that was read at the start, or a plain one in a package. Its root would take in hidden ones."""
        ways = (folder.relative_to(root).parts for root in self._packages if folder.is_relative_to(root))
        is_plain = any(way and not any(name.startswith(".") for name in way) for way in ways)
        return is_plain or any(map(folder.is_relative_to, self._sources))

    def selected(self, select: str, exclude: str = "") -> list[str]:
        """Call it under `now`. A misspelled selector must not pass for work that went well."""

        def warn(text: str, name: str | None) -> None:
            if name == "NoNodesForSelectionCriteria":
                raise refusal(text)

        request = RunRequest(command=Command.LIST, select=(select,), exclude=(exclude,), state=self.state)
        return self._workspace.loaded.select(request, warn)

    def ask(self, query: Query, kind: type[Answer]) -> tuple[Answer, list[str]]:
        """With whatever its templates have logged."""
        with self.now():
            pass
        messages: list[str] = []

        def note(event: Event) -> None:
            if isinstance(event, Message) and event.level != "debug":
                messages.append(event.text)

        cancellation = current_call.get()
        timer = threading.Timer(self._timeout, cancellation.cancel)
        timer.start()
        try:
            answer = self.worker.query(self.options, replace(query, defer=self.deferral), cancellation, note)
        except Cancelled:
            hint = "A run may have the database. See `history`." if self.runs.live() else "Ask for less."
            raise refusal(f"It was stopped after {self._timeout:g} s.", hint) from None
        finally:
            timer.cancel()
        assert isinstance(answer, kind)
        return answer, messages


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def named(manifest: Manifest, name: str) -> Node | Macro:
    """By its unique id, its name, or `source.table`."""
    if found := manifest.nodes.get(name) or manifest.macros.get(name):
        return found
    name = name.removeprefix("source:")
    nodes = manifest.nodes.values()
    candidates: list[Node | Macro] = [node for node in nodes if node.label == name and node.has_table]
    candidates = candidates or [node for node in nodes if node.label == name]
    candidates = candidates or [one for one in (*nodes, *manifest.macros.values()) if one.name == name]
    if len(candidates) > 1:
        raise refusal(
            f"Several are named '{name}'.", f"Give one of: {', '.join(one.unique_id for one in candidates)}."
        )
    if not candidates and any(name in (one.unique_id, one.name) for one in manifest.disabled_nodes):
        raise refusal(f"{name} is disabled.")
    if not candidates:
        raise refusal(f"Nothing is named '{name}'.", did_you_mean(name, (node.label for node in nodes)))
    return candidates[0]
