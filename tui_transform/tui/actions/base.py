"""What every group of actions has to hand."""

from typing import TYPE_CHECKING

from tui_transform.engine.core.nodes import AnyNode
from tui_transform.tui.paint.view import Unavailable
from tui_transform.tui.panes.table import TablePane

if TYPE_CHECKING:
    from tui_transform.tui.workbench import Workbench


class Actions:
    def __init__(self, bench: "Workbench") -> None:
        self.bench = bench
        self.board, self.layout, self.panes = bench.board, bench.layout, bench.panes
        self.background = bench.background

    def settle_cursor(self) -> str:
        """The id under the cursor. Focusing the run pane moves no other, so they catch up with it here."""
        if self.layout.focus == "run":
            self.panes.run.move(0)
            self.bench.following.catch_up()
        return self.board.current

    def node(self) -> AnyNode:
        catalog, current = self.board.catalog, self.settle_cursor()
        if current not in catalog.nodes:
            raise Unavailable("Move to a model, source, seed, snapshot or test first.")
        return catalog.nodes[current]

    def table(self) -> TablePane:
        if not isinstance(self.panes.data, TablePane):
            raise Unavailable("There are no rows. p previews some.")
        return self.panes.data
