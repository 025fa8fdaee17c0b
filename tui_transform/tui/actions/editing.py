"""Handing files to the user's editor."""

from pathlib import PurePosixPath

from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.nodes import DataTest, UnitTest
from tui_transform.tui.actions.base import Actions
from tui_transform.tui.paint.view import Unavailable
from tui_transform.tui.services.editor import editor_command

_YAML = (".yml", ".yaml")


class Editing(Actions):
    def edit_code(self) -> None:
        board = self.board
        if board.loaded is None:
            return self.edit(board.load_problem.location if board.load_problem else None)
        node, location = board.catalog.nodes.get(self.settle_cursor()), self.panes.source.location
        generic = isinstance(node, UnitTest) or (isinstance(node, DataTest) and node.test_metadata)
        if generic and self.layout.focus != "source" and board.current not in board.catalog.problems:
            # Such a test has no SQL of its own, so the SQL to mend is that of its model.
            location = board.catalog.location(board.catalog.tested(board.current) or "") or location
        return self.edit(location)

    def edit_properties(self) -> None:
        catalog, current = self.board.catalog, self.settle_cursor()
        location = catalog.manifest.property_locations.get(current) or catalog.location(current)
        if location is None:
            raise Unavailable("Move to a node first.")
        if not location.path.endswith(_YAML):
            beside = sorted((catalog.project.root / location.path).parent.glob("*.y*ml"))
            folder = PurePosixPath(location.path).parent
            location = Location(str(folder / (beside[0].name if beside else "properties.yml")))
        self.edit(location)

    def edit(self, location: Location | None) -> None:
        root = self.board.loaded.project.root if self.board.loaded else self.bench.welcoming.root
        if location is None or root is None:
            raise Unavailable("There is no file to edit here.")
        self.bench.terminal.hand_over(editor_command(root / location.path, location.line or 1), root)
        self.bench.loading.reload({root / location.path})
