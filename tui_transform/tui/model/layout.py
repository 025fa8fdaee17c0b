"""Which tabs are showing, and which has the focus."""

from typing import Literal

Tab = Literal["tree", "source", "compiled", "sent", "info", "lineage", "run", "log", "data"]
Pane = Literal["project", "code", "lineage", "results"]

TABS: dict[Pane, tuple[Tab, ...]] = {
    "project": ("tree",),
    "code": ("source", "compiled", "sent", "info"),
    "lineage": ("lineage",),
    "results": ("run", "log", "data"),
}
PANE_OF = {tab: pane for pane, tabs in TABS.items() for tab in tabs}

_WIDE = 100
_TALL = 30
_SHARES: dict[Pane, int] = {"code": 5, "lineage": 3, "results": 3}  # of the height, when they are stacked
_FOCUS_SHARE = 4  # which a lower pane gains while it has the focus
_COLUMN_STEP = 4
_LEAST_COLUMNS = 16
_LEAST_ROWS = 4


class Layout:
    def __init__(self) -> None:
        self.width = 80
        self.height = 24
        self.focus: Tab = "tree"
        self.came_from: Tab = "tree"  # where Esc goes from the data
        self.front = {pane: tabs[0] for pane, tabs in TABS.items()}
        self.beside: Tab = "compiled"  # next to the source, when there is room
        self.main: Pane = "code"  # next to the tree, when there is room for only one
        self.zoomed = False
        self._tree_extra = 0  # columns
        self._shares = dict(_SHARES)

    @property
    def wide(self) -> bool:
        return self.width >= _WIDE

    @property
    def alone(self) -> bool:
        """Whether the focused pane has the whole screen. Beside the tree, a DAG or rows would be cut off."""
        return self.zoomed or (self.focus in ("lineage", "data") and not self.wide)

    @property
    def stacked(self) -> bool:
        return self.wide and self.height >= _TALL and not self.zoomed

    @property
    def tree_width(self) -> int:
        if self.alone:
            return self.width if self.focus == "tree" else 0
        usual = min(max(self.width // 4, 25), 46, self.width // 2)
        return max(min(usual + self._tree_extra, self.width - 2 * _LEAST_COLUMNS), min(usual, _LEAST_COLUMNS))

    def share(self, pane: Pane) -> int:
        """Of the height beside the tree."""
        return self._shares[pane] + _FOCUS_SHARE * (pane == PANE_OF[self.focus] != "code")

    def grow(self, step: int) -> bool:
        """The focused pane: in height if it is one of a stack, else in width. False if it is at its limit."""
        pane = PANE_OF[self.focus]
        if pane == "project" or not self.stacked:
            change = _COLUMN_STEP * (step if pane == "project" else -step)
            before = self.tree_width
            self._tree_extra += change
            moved = self.tree_width - before
            self._tree_extra += moved - change
            return bool(moved)
        self._shares[pane] += 2 * step
        shares = list(map(self.share, self._shares))
        fits = self._shares[pane] > 0 and min(shares) * (self.height - 2) >= _LEAST_ROWS * sum(shares)
        if not fits and (step > 0 or self._shares[pane] <= 0):
            self._shares[pane] -= 2 * step
            return False
        return True

    @property
    def pane_width(self) -> int:
        """Inside the border of a pane beside the tree."""
        return self.width - self.tree_width - 2

    def panes(self) -> list[Pane]:
        if self.alone:
            return [PANE_OF[self.focus]]
        return list(TABS) if self.stacked else ["project", self.main]

    def visible(self) -> list[Tab]:
        return self.tabs_in_front(self.panes())

    def tabs_in_front(self, panes: list[Pane]) -> list[Tab]:
        tabs: list[Tab] = []
        for pane in panes:
            tabs += ["source", self.beside] if pane == "code" and self.wide else [self.front[pane]]
        return tabs

    def show(self, tab: Tab) -> None:
        """Bring a tab into view. The focus moves only if its own tab is now hidden."""
        pane = PANE_OF[tab]
        self.front[pane] = tab
        if pane != "project":
            self.main = pane
        if pane == "code" and tab != "source":
            self.beside = tab
        if self.focus not in self.visible():
            self.focus = tab

    def go_to(self, tab: Tab) -> None:
        if tab == "data" != self.focus:
            self.came_from = self.focus
        self.focus = tab
        self.show(tab)

    def resize(self, width: int, height: int) -> None:
        self.width = width
        self.height = height
        self.show(self.focus)
