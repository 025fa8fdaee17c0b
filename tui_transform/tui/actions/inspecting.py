"""The tabs beside the source, and what the lineage pane draws."""

from tui_transform.tui.actions.base import Actions
from tui_transform.tui.dialogs.reader import Reader
from tui_transform.tui.paint.view import Unavailable


class Inspecting(Actions):
    def compiled(self) -> None:
        layout = self.layout
        self.settle_cursor()
        layout.go_to("sent" if layout.focus in ("compiled", "run") else "compiled")

    def info(self) -> None:
        layout, run = self.layout, self.panes.run
        if layout.focus == "run" and run.details(run.width):
            self.bench.open(Reader("What happened", run.details, widest=layout.width))
        elif layout.focus == "info":
            layout.beside = "compiled"
            layout.go_to("source")
        else:
            self.settle_cursor()
            layout.go_to("info")

    def deeper(self) -> None:
        pane = self.panes.lineage
        if pane.picture and pane.depth and pane.picture.part.depth < pane.depth and pane.shows_current:
            raise Unavailable("All of its lineage is drawn.")
        self._set_depth(self._depth() + 1)

    def shallower(self) -> None:
        if self._depth() == 1:
            raise Unavailable("The depth is 1, the least.")
        self._set_depth(self._depth() - 1)

    def _depth(self) -> int:
        pane = self.panes.lineage
        return pane.depth or (pane.picture and pane.picture.part.depth) or 1

    def _set_depth(self, depth: int) -> None:
        self.panes.lineage.depth, self.panes.lineage.traced = depth, None
        self.layout.show("lineage")

    def trace(self, column: str) -> None:
        unique_id = self.node().unique_id
        self.bench.moving.jump(unique_id, focus="lineage")
        self.panes.lineage.trace(unique_id, column)
