"""The projects that the editor's files belong to, and the threads that answer for them."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

from lsprotocol import types
from msgspec.structs import replace
from pygls.lsp.server import LanguageServer

from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.request import ProjectOptions
from tui_transform.engine.workspace.workspace import Workspace
from tui_transform.lsp.checking import PROJECT_FILE, Checking
from tui_transform.lsp.diagnostics import Diagnostics
from tui_transform.lsp.documents import Buffers, Document, path_of, real_path

Answer = TypeVar("Answer")


class Lane:
    """A thread that answers from the latest load, and that no check holds up.

    With `current`, it first waits until everything that has been typed is loaded.
    """

    def __init__(self, checking: Checking, options: ProjectOptions, current: bool) -> None:
        self._checking = checking
        self._workspace = Workspace(options)
        self._current = current
        self._thread = ThreadPoolExecutor(1)

    async def ask(self, question: Callable[[Workspace], Answer]) -> Answer | None:
        """None if the project has never loaded."""
        return await asyncio.wrap_future(self._thread.submit(self._answer, question))

    def _answer(self, question: Callable[[Workspace], Answer]) -> Answer | None:
        self._checking.await_load(self._current)
        if not self._checking.info:
            return None
        self._workspace.follow(self._checking.latest)
        return question(self._workspace)


class Project:
    def __init__(self, server: LanguageServer, root: Path, options: ProjectOptions) -> None:
        self.root = root
        self.options = replace(options, project_dir=str(root))
        self.buffers: Buffers = {}
        self._server = server
        self.checking = Checking(root, self.options, Diagnostics(server, root), self.warn)
        self.at_once = Lane(self.checking, self.options, current=False)
        self.when_loaded = Lane(self.checking, self.options, current=True)

    def reads(self, path: Path) -> bool:
        """Whether it is among the files that are parsed, here or in a package."""
        info = self.checking.info
        folders = info.source_folders if info else []
        return path == self.root / PROJECT_FILE or any(path.is_relative_to(one.resolve()) for one in folders)

    def document(self, name: str, text: str | None = None) -> Document:
        """`text` stands in for a file that is not open, and may be too large to read."""
        path = real_path(self.root / name)
        return self.buffers.get(path) or Document.on_disk(path, self._server.workspace.position_codec, text)

    def locations(self, places: list[Location]) -> list[types.Location]:
        documents = {name: self.document(name) for name in {place.path for place in places}}
        return [types.Location(documents[one.path].uri, documents[one.path].range(one)) for one in places]

    def warn(self, text: str) -> None:
        self._server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, text))


class OpenFile(NamedTuple):
    project: Project
    path: Path

    @property
    def document(self) -> Document:
        return self.project.buffers[self.path]

    @property
    def name(self) -> str:
        return self.project.checking.name_of(self.path)


class Projects:
    def __init__(self, server: LanguageServer, options: ProjectOptions) -> None:
        self._server = server
        self._options = options
        self._by_root: dict[Path, Project] = {}
        self.files: dict[str, OpenFile] = {}  # by URI

    @property
    def all(self) -> list[Project]:
        return list(self._by_root.values())

    def at(self, folder: Path) -> Project | None:
        """The nearest at or above it, and for an installed package, the one that has installed it."""
        if self._options.project_dir:
            roots = [Path(self._options.project_dir).expanduser().resolve()]
        else:
            roots = [above for above in (folder, *folder.parents) if (above / PROJECT_FILE).is_file()]
        root = next((root for root in roots if root.parent.name != "dbt_packages" or root == roots[-1]), None)
        if root and root not in self._by_root:
            self._by_root[root] = Project(self._server, root, self._options)
        return self._by_root[root] if root else None

    def edit(self, uri: str, text: str, version: int) -> None:
        if uri not in self.files and (path := path_of(uri)):
            project = next((one for one in self.all if one.reads(path)), None) or self.at(path.parent)
            if project:
                self.files[uri] = OpenFile(project, path)
        if file := self.files.get(uri):
            document = Document(uri, text, self._server.workspace.position_codec, version)
            file.project.buffers[file.path] = document
            file.project.checking.edit(file.path, document)

    def close(self, uri: str) -> None:
        if file := self.files.pop(uri, None):
            file.project.buffers.pop(file.path, None)
            file.project.checking.edit(file.path, None)
