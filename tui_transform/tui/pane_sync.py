"""Keeping the visible panes in step with the cursor. Nothing here reaches the warehouse."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from tui_transform.engine.core.errors import Location, NeedsWarehouse, Problem, TransformError
from tui_transform.engine.core.nodes import Templated
from tui_transform.tui.model.board import Board
from tui_transform.tui.model.facts import Facts
from tui_transform.tui.model.inquiry import Inquiry
from tui_transform.tui.model.layout import Layout, Tab
from tui_transform.tui.model.lineage import Picture, box_id, column_of, node_of, picture, picture_around
from tui_transform.tui.model.selection import Selected
from tui_transform.tui.panes.compiled import Branches, Content
from tui_transform.tui.panes.page import Page
from tui_transform.tui.panes.panes import Panes
from tui_transform.tui.services.background import Background
from tui_transform.tui.services.project_reader import ProjectReader, text_to_show

_PATIENCE = 0.012  # how long a repaint waits for all the panes, so that they change together
_STALE_SECONDS = 0.15  # how long the last node's SQL may stand in for this one's, to spare a flicker
_NEEDS_WAREHOUSE = (
    "This queries the warehouse while it compiles, so it is not compiled as you move.\n\nC compiles it now."
)


@dataclass
class PaneSync:
    board: Board
    layout: Layout
    panes: Panes
    background: Background
    _seen: dict[str, tuple[object, ...]] = field(default_factory=dict)  # what each topic was made from
    _anchor: str = ""
    _deadline: float = 0.0

    def update(self, reader: ProjectReader) -> None:
        board = self.board
        visible = self.layout.visible()
        self._deadline = time.monotonic() + _PATIENCE
        self.panes.tree.keep_up(self.layout.focus == "tree")
        here = (board.catalog, board.current)
        box = self.panes.lineage.at if self.panes.lineage.traced and self.panes.lineage.shows_current else ""
        self._on_change("place", (box,), lambda: self._column_place(reader, box))
        self._leave_properties()
        self._on_change("source", (*here, board.place), self._source)
        tree_cursor = board.selection.follows_cursor and board.tree_cursor
        self._on_change("selection", (board.catalog, board.selection, tree_cursor), self._selection)
        if "compiled" in visible:
            self._on_change("compiled", here, lambda: self._compiled(reader))
        if "info" in visible:
            self._on_change("info", here, lambda: self._facts(reader))
        if "lineage" in visible:
            self._on_change("lineage", self._lineage_inputs(), lambda: self._lineage(reader))
        if "data" in visible and not isinstance(data := self.panes.data, Page):
            builds = None if board.outcomes.live else len(board.built)  # once a run, not once a node
            inputs = (data.inquiry, board.catalog, board.deferral, builds)
            self._on_change("outdated", inputs, lambda: self._outdated(data.inquiry))
        self.panes.source.explained_elsewhere = self._explained(visible)

    def _leave_properties(self) -> None:
        """A node's YAML stands in for its code only until the tree or the info has the focus again."""
        board = self.board
        if board.place and self.layout.focus in ("tree", "info"):
            entry = board.catalog.manifest.property_locations.get(board.current)
            code = board.catalog.location(board.current)
            if entry and code and board.place.path == entry.path != code.path:
                board.place = None

    def _patience(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def _explained(self, visible: list[Tab]) -> Problem | None:
        if self.layout.focus == "run":
            return self.panes.run.problem
        content = self.panes.compiled.content
        return content if "compiled" in visible and isinstance(content, Problem) else None

    def _on_change(self, topic: str, inputs: tuple[object, ...], update: Callable[[], None]) -> None:
        if self._seen.get(topic) != inputs:
            update()
            self._seen[topic] = inputs

    def hold(self, topic: str) -> None:
        """What the pane has just been given is not to be replaced until the cursor moves."""
        self._seen[topic] = (self.board.catalog, self.board.current)
        self.background.drop(topic)

    def forget(self, topic: str) -> None:
        self._seen.pop(topic, None)

    def _source(self) -> None:
        board = self.board
        pane = self.panes.source
        location = board.place or board.catalog.location(board.current)
        if location is None:
            pane.show(None, "")
            return
        same_spot = self._seen.get("source", ())[1:] == (board.current, board.place)
        pane.show(location.path, text_to_show(board.catalog.project, location.path))
        if not same_spot:
            pane.go_to_line(location.line or 1)

    def _column_place(self, reader: ProjectReader, box: str) -> None:
        """On a column's path, the source shows where each node gives that column."""

        def found(place: Location | None) -> None:
            if self.board.current == node_of(box):
                self.board.place = place

        self.background.drop("place")
        if column := column_of(box):
            work = partial(reader.column_place, node_of(box), column)
            self.background.start("place", work, found, patience=self._patience())

    def _selection(self) -> None:
        def resolved(selected: Selected) -> None:
            self.board.selected = selected

        resolve = partial(self.board.selection.resolve, self.board.catalog, self.board.tree_cursor)
        self.background.start("selection", resolve, resolved, patience=self._patience())

    def _compiled(self, reader: ProjectReader) -> None:
        board = self.board
        pane = self.panes.compiled
        node = board.catalog.nodes.get(board.current)
        stale = pane.content
        self.background.drop("compiled")
        if problems := board.catalog.problems.get(board.current):
            pane.show(problems[0])
            return
        if not isinstance(node, Templated):
            pane.show("There is nothing to compile here.")
            return

        def compile_one(has_table: bool | None) -> Content:
            try:
                return reader.compile(node.unique_id, has_table) or ""
            except TransformError as error:
                return _NEEDS_WAREHOUSE if isinstance(error, NeedsWarehouse) else error.problem()

        def work() -> Branches:
            if node.config.get("materialized") == "incremental":
                return compile_one(False), compile_one(True)
            return (only := compile_one(None)), only

        def compiled(branches: Branches) -> None:
            if branches[0] == branches[1]:
                pane.show(branches[0], node.language)
            else:
                pane.show_branches(branches, node.language)

        def failed(error: TransformError) -> None:
            pane.show(error.problem())

        def still_waiting() -> None:
            if pane.content is stale and self.background.is_busy("compiled"):
                pane.show("Compiling…")

        self.background.start("compiled", work, compiled, failed, self._patience())
        if self.background.is_busy("compiled"):
            self.background.later(_STALE_SECONDS, still_waiting)

    def _outdated(self, inquiry: Inquiry) -> None:
        def found(reason: str) -> None:
            inquiry.outdated = reason

        board = self.board
        work = partial(inquiry.why_outdated, board.catalog, board.deferral, board.built)
        self.background.start("outdated", work, found)

    def _facts(self, reader: ProjectReader) -> None:
        def found(facts: Facts) -> None:
            self.panes.info.facts = facts

        work = partial(reader.facts, self.board.current)
        self.background.start("info", work, found, patience=self._patience())

    def _lineage_inputs(self) -> tuple[object, ...]:
        """The picture stays still while the cursor walks around in it."""
        board = self.board
        pane = self.panes.lineage
        if not (pane.shows_current and (pane.traced or self.layout.focus == "lineage")):
            if board.current != self._anchor and self.layout.focus != "lineage" and not pane.shows_current:
                pane.depth = None  # it was chosen for another node
            self._anchor = pane.at = board.current
            pane.traced = None
        return board.catalog, pane.traced or (self._anchor, pane.depth, self.layout.pane_width)

    def _lineage(self, reader: ProjectReader) -> None:
        board = self.board
        pane = self.panes.lineage
        if traced := pane.traced:
            draw = partial(_column_picture, reader, *traced)
        else:
            width = self.layout.pane_width - 2
            draw = partial(picture_around, board.catalog, board.current, pane.depth, width)
        self.background.start("lineage", draw, pane.show, patience=self._patience())


def _column_picture(reader: ProjectReader, unique_id: str, column: str) -> Picture:
    return picture(box_id(unique_id, column), reader.column_path(unique_id, column))
