"""All the panes, by the names of their tabs."""

from tui_transform.tui.model.board import Board
from tui_transform.tui.model.layout import Tab
from tui_transform.tui.paint.view import View
from tui_transform.tui.panes.compiled import CompiledPane
from tui_transform.tui.panes.diff import DiffPane
from tui_transform.tui.panes.info import InfoPane
from tui_transform.tui.panes.lineage import LineagePane
from tui_transform.tui.panes.log import LogPane
from tui_transform.tui.panes.page import Page, empty_state
from tui_transform.tui.panes.run import RunPane
from tui_transform.tui.panes.sent import SentPane
from tui_transform.tui.panes.source import SourcePane
from tui_transform.tui.panes.table import TablePane
from tui_transform.tui.panes.tree import TreePane
from tui_transform.tui.panes.welcome import opening

_WAYS_TO_DATA = [
    ("p", "preview the node"),
    ("P", "preview the CTE under the cursor"),
    ("V", "profile its columns"),
    ("d", "diff the data"),
    ("S", "type a query"),
]


class Panes:
    def __init__(self, board: Board) -> None:
        self.welcome = opening()
        self.tree = TreePane(board)
        self.source = SourcePane(board)
        self.compiled = CompiledPane(self.source)
        self.sent = SentPane(board)
        self.info = InfoPane(board)
        self.lineage = LineagePane(board)
        self.run = RunPane(board)
        self.log = LogPane(board)
        self.data: TablePane | DiffPane | Page = no_data()

    def __getitem__(self, tab: Tab) -> View:
        view: View = getattr(self, tab)
        return view


def no_data() -> Page:
    return Page(
        lambda width: empty_state("No rows were asked for yet.", width, _WAYS_TO_DATA), ["preview", "query"]
    )
