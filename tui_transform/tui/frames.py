"""Which view each frame shows, and where the mouse lands."""

from collections.abc import Iterator
from functools import partial

from textual.containers import Horizontal, Vertical
from textual.widget import Widget

from tui_transform.tui.actions.enter import open_current
from tui_transform.tui.dialogs.dialog import Dialog
from tui_transform.tui.keys import HINTED_KEYS
from tui_transform.tui.model.layout import PANE_OF, TABS, Tab
from tui_transform.tui.paint.frame import Frame
from tui_transform.tui.paint.lines import Line
from tui_transform.tui.paint.palette import Palette
from tui_transform.tui.panes.footer import Footer
from tui_transform.tui.panes.header import Header
from tui_transform.tui.panes.tabs import Tabs, signpost
from tui_transform.tui.workbench import Workbench

_PANE_FRAMES = ("project", "code", "beside", "lineage", "results")


class Frames:
    def __init__(self, bench: Workbench, palette: Palette) -> None:
        self._bench = bench
        blank = bench.panes.welcome
        self._footer = Footer(bench.board, lambda: bench.dialog or bench.focused, HINTED_KEYS)
        self._header = Frame("header", Header(bench.board), palette)
        self._bottom = Frame("footer", self._footer, palette)
        self._dialog = Frame("dialog", blank, palette, self._dialog_heading)
        self._welcome = Frame("welcome", blank, palette)
        self._frames = {
            name: Frame(name, blank, palette, partial(self._heading, name)) for name in _PANE_FRAMES
        }
        self._top = Horizontal(self._frames["code"], self._frames["beside"], id="top")
        self._right = Vertical(self._top, self._frames["lineage"], self._frames["results"], id="right")
        self._shown: dict[str, Tab] = {}

    def __iter__(self) -> Iterator[Frame]:
        return iter([self._header, self._welcome, *self._frames.values(), self._bottom, self._dialog])

    def compose(self) -> list[Widget]:
        body = Horizontal(self._welcome, self._frames["project"], self._right, id="body")
        return [self._header, body, self._bottom, self._dialog]

    def update(self) -> None:
        self._fill_panes()
        self._arrange_panes()
        self._place_dialog(self._bench.dialog)
        for frame in self:
            frame.redraw()

    def _fill_panes(self) -> None:
        panes = self._bench.panes
        layout = self._bench.layout
        visible = layout.visible() if self._bench.board.loaded else []
        beside = TABS["code"][1:] if layout.wide else ()
        self._shown = {"beside" if tab in beside else PANE_OF[tab]: tab for tab in visible}
        self._welcome.view = panes.welcome
        for name, tab in self._shown.items():
            frame = self._frames[name]
            frame.view = panes[tab]
            panes[tab].focused = tab == layout.focus
            frame.signpost = [] if name in ("project", "beside") else signpost(layout)

    def _arrange_panes(self) -> None:
        layout = self._bench.layout
        shown = self._shown.keys()
        self._welcome.display = not shown
        self._top.display = "code" in shown
        self._right.display = bool(shown - {"project"})
        self._frames["project"].styles.width = layout.tree_width
        for name, frame in self._frames.items():
            frame.display = name in shown
        self._top.styles.height = f"{layout.share('code')}fr"
        self._frames["lineage"].styles.height = f"{layout.share('lineage')}fr"
        self._frames["results"].styles.height = f"{layout.share('results')}fr"

    def _place_dialog(self, dialog: Dialog | None) -> None:
        frame = self._dialog
        layout = self._bench.layout
        self._bottom.view = dialog if dialog and dialog.place == "footer" else self._footer
        frame.display = dialog is not None and dialog.place != "footer"
        if dialog is None or not frame.display:
            return
        frame.view = dialog
        spares_tree = dialog.place == "corner" or (dialog.place == "bottom" and layout.wide)
        beside_tree = layout.tree_width if spares_tree and not layout.alone else 0
        width, height = dialog.size(max(layout.width - beside_tree - 2, 10), max(layout.height - 4, 3))
        width += 2  # for the border
        height += 2
        dialog.tallest = max(dialog.tallest, height)
        centred = (layout.width - width) // 2, 1 + max(layout.height - 2 - dialog.tallest, 0) // 3
        frame.styles.width = width
        frame.styles.height = height
        frame.styles.offset = (
            centred if dialog.place == "centre" else (beside_tree, layout.height - 1 - height)
        )

    def _dialog_heading(self) -> Line:
        dialog = self._bench.dialog
        return [(f" {dialog.title} ", "title")] if dialog else []

    def _heading(self, name: str) -> Line:
        return self._tabs(name).line() if name in self._shown else []

    def _tabs(self, name: str) -> Tabs:
        bench = self._bench
        front = self._shown[name]
        tabs = TABS[PANE_OF[front]]
        if PANE_OF[front] == "code" and bench.layout.wide:
            tabs = tabs[:1] if name == "code" else tabs[1:]
        file = (bench.panes.source.path or "").rpartition("/")[2]
        data = bench.panes.data.title
        titles: dict[Tab, str] = {
            "source": file or bench.board.catalog.label(bench.board.current),
            "data": f"Data: {data}" if data and front == "data" else "",
        }
        return Tabs(tabs, front, front == bench.layout.focus, titles, self._frames[name].view.width)

    def clicked(self, click: Frame.Clicked) -> None:
        bench = self._bench
        name = click.frame.id or ""
        bench.board.notice = None
        if bench.dialog and click.frame.view is bench.dialog:
            bench.dialog.click(click.x, click.y)
        elif bench.dialog:
            bench.dialog.cancel()
        elif name in self._shown and click.y < 0:
            bench.layout.go_to(self._tabs(name).at(click.x))
        elif name in self._shown:
            bench.layout.go_to(self._shown[name])
            if click.double:
                open_current(bench)
            elif click.y < click.frame.view.height:
                click.frame.view.click(click.x, click.y)
