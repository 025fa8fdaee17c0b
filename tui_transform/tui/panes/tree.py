"""The project tree."""

from collections.abc import Iterator
from typing import NamedTuple

from tui_transform.engine.core.nodes import Resource
from tui_transform.engine.core.text.phrases import count
from tui_transform.tui.model.board import Board
from tui_transform.tui.model.outline import Folder, Outline, folders_around, is_folder, label_of, short_label
from tui_transform.tui.model.status import State
from tui_transform.tui.paint.lines import Line, cells, shorten_name, spread, width_of
from tui_transform.tui.paint.view import Hint, ListView, clamp

_SMALL_PROJECT = 40  # models
_MOST_WARNED_FILES = 3  # `n` visits the others
_BUILT = ("model", "seed", "snapshot", "function")
_MARK_INKS = {"M": "warning", "A": "success", "D": "error"}


class Row(NamedTuple):
    id: str
    depth: int
    name: str


class TreePane(ListView):
    filters = True

    def __init__(self, board: Board) -> None:
        self._board = board
        self._contents: tuple[Outline, list[str]] | None = None
        self._opened: set[str] = set()
        self._revealed: set[str] = set()  # opened to follow another pane's cursor, and closed behind it
        self._rows: list[Row] = []
        self._ids: list[str] = []
        self._followed = ""

    def hints(self) -> list[Hint]:
        if self.needle:
            return ["back", "open", "mark", "build"]
        if not self._rows:
            return ["add", "quit"]
        return ["build", "widen", "select", "preview", "edit"]

    def keep_up(self, has_focus: bool) -> None:
        """Follow a new catalog, and the node that another pane has moved to."""
        self._follow_catalog()
        self._follow_current(has_focus)

    def _follow_catalog(self) -> None:
        catalog = self._board.catalog
        if (contents := (catalog.outline, self._files())) != self._contents:
            first_sight = self._contents is None
            self._contents = contents
            if first_sight:
                self._open_at_first()
            else:
                self._rebuild()

    def _files(self) -> list[str]:
        """Those with a problem that belongs to no node."""
        catalog = self._board.catalog
        warned = self._board.findings.files[:_MOST_WARNED_FILES]
        return list(dict.fromkeys([*catalog.broken_files, *filter(catalog.has, warned)]))

    def _follow_current(self, has_focus: bool) -> None:
        """While another pane is on a test, the tree stays on its model, so that `b` builds the fix."""
        board = self._board
        catalog = self._board.catalog
        if not catalog.has(board.current):
            self._land(self.cursor)
        elif board.current != self._followed or not catalog.has(board.tree_cursor):
            board.tree_cursor = (None if has_focus else catalog.tested(board.current)) or board.current
        elif has_focus and board.current != board.tree_cursor:
            board.point_at(board.tree_cursor)
        moved = board.current != self._followed
        self._followed = board.current
        if (moved or self._ids) and board.tree_cursor not in self._ids[self.cursor : self.cursor + 1]:
            self._reveal(board.tree_cursor)

    def _open_at_first(self) -> None:
        outline = self._board.catalog.outline
        models = outline.members.get("model", [])
        self._opened = {outline.sections()[0][0]} if outline.members else set()
        folder = outline.folder("folder/model")
        while folder and len(folder.folders) == 1 and not folder.leaves:
            (folder,) = folder.folders.values()
            self._opened.add(folder.id)
        if len(models) <= _SMALL_PROJECT:
            built = (resource for kind in _BUILT for resource in outline.members.get(kind, ()))
            self._opened.update(folder for resource in built for folder in outline.folders_above(resource))
        self._rebuild()
        self.cursor = next((index for index, id in enumerate(self._ids) if id.startswith("model.")), 0)

    def _reveal(self, id: str) -> None:
        catalog = self._board.catalog
        if id not in self._ids:
            resource = catalog.resource(id)
            if not (resource and self._matches(resource)):
                self.needle = ""
            self._revealed = set(catalog.outline.folders_above(resource) if resource else folders_around(id))
            self._rebuild()
        if id in self._ids:
            self.cursor = self._ids.index(id)

    def _rebuild(self) -> None:
        catalog = self._board.catalog
        self._rows = [Row(id, 0, catalog.label(id)) for id in self._files()]
        for id, name in catalog.outline.sections():
            if self.needle and not any(map(self._matches, catalog.outline.members[id.split("/")[1]])):
                continue
            folder = catalog.outline.folder(id) if self._is_open(id) else None
            self._rows += [Row(id, 0, name), *(self._inside(folder, 1) if folder else ())]
        self._ids = [row.id for row in self._rows]

    def _inside(self, folder: Folder, depth: int) -> Iterator[Row]:
        for inner in folder.folders.values():
            rows = list(self._inside(inner, depth + 1)) if self._is_open(inner.id) else []
            if rows or not self.needle:
                yield Row(inner.id, depth, inner.name)
                yield from rows
        for leaf in filter(self._matches, folder.leaves) if self.needle else folder.leaves:
            yield Row(leaf.unique_id, depth, short_label(leaf))

    def _matches(self, resource: Resource) -> bool:
        return self.needle.lower() in label_of(resource).lower()

    def _is_open(self, id: str) -> bool:
        if self.needle:
            # Every test has its model's name in its own, and would drown the models.
            return id in self._opened or id != "folder/test"
        return id in self._opened or id in self._revealed

    def extent(self) -> int:
        return len(self._rows)

    def lines(self) -> list[Line]:
        if self._rows:
            return super().lines()
        return [[(" Nothing matches." if self.needle else " Empty. a adds a model.", "muted")]]

    def row(self, index: int) -> Line:
        id, depth, name = self._rows[index]
        board = self._board
        size = ""
        if is_folder(id):
            opened = self._is_open(id)
            symbol = ("▾" if opened else "▸", "muted")
            ink = "" if depth else "bold"
            marks = [board.symbol(id)] if not opened and board.state(id) is not State.IDLE else []
            marks = ([] if opened else board.findings.mark(id)) + marks
            size = "" if opened else f" {board.catalog.outline.size(id):,}"
        else:
            symbol = board.symbol(id)
            ink = "selected" if board.is_highlighted(id) else ""
            marks = [("●", "selected")] * (id in board.selection.marks) + self._git_mark(id)
            marks = board.findings.mark(id) + marks
        indent = " " * depth * (2 if self.width >= 34 else 1)
        room = self.width - len(indent) - 2 - (width_of(marks) + 1 if marks else 0)
        label = [(shorten_name(name, room), ink), (size if cells(name + size) <= room else "", "faint")]
        return spread([(indent, ""), symbol, (" ", ""), *label], marks, self.width)

    def _git_mark(self, id: str) -> Line:
        location = self._board.catalog.location(id)
        git = self._board.git
        mark = git.marks.get(location.path) if git and location else None
        return [(mark, _MARK_INKS[mark])] if mark else []

    def note(self) -> Line:
        if self.needle:
            return [(f"/{self.needle}", "key")]
        models = self._board.catalog.outline.members.get("model")
        stale = f" · {number:,} stale" if (number := self._board.staleness.models) else ""
        return [(count(len(models), "model") + stale, "muted")] if models else []

    def move(self, rows: int) -> None:
        self._opened |= self._revealed
        self._land(self.cursor + rows)

    def _land(self, index: int) -> None:
        if self._rows:
            self.cursor = clamp(index, len(self._rows) - 1)
            self._followed = self._board.tree_cursor = self._ids[self.cursor]
            self._board.point_at(self._followed)
        elif not self._board.catalog.has(self._board.current):
            self._board.tree_cursor = ""
            self._board.point_at("")

    def move_sideways(self, step: int) -> None:
        if not self._rows:
            return
        id, depth, _ = self._rows[self.cursor]
        if is_folder(id) and self._is_open(id) == (step < 0) and not (self.needle and step < 0):
            self.toggle()
        elif step > 0:
            self.move(is_folder(id))
        elif depth:
            self.move(self._folder_row(depth) - self.cursor)

    def _folder_row(self, depth: int) -> int:
        return next(index for index in range(self.cursor, -1, -1) if self._rows[index].depth < depth)

    def toggle(self) -> None:
        self._opened = (self._opened | self._revealed) ^ set(self._ids[self.cursor : self.cursor + 1])
        self._revealed = set()
        self._rebuild()

    def search(self, needle: str) -> None:
        self.needle = needle
        self._rebuild()
        if needle:
            self._land(next((index for index, id in enumerate(self._ids) if not is_folder(id)), 0))
