"""The history as a stack of pages in one dialog."""

from collections.abc import Callable

from tui_transform.tui.dialogs.dialog import Dialog, rows_moved
from tui_transform.tui.dialogs.search_bar import SearchBar
from tui_transform.tui.history.page import Page, Past, TextPage
from tui_transform.tui.history.run_list import RunsPage
from tui_transform.tui.history.trend import TrendPage
from tui_transform.tui.model.catalog import Catalog
from tui_transform.tui.paint.lines import Line

_TURNS = {"]": 1, "tab": 1, "l": 1, "right": 1, "[": -1, "shift+tab": -1, "h": -1, "left": -1}


class HistoryDialog(Dialog):
    def __init__(self, catalog: Catalog, node: str | None, go_to: Callable[[str], None]) -> None:
        """`node` is the unique id under the workbench's cursor, and `go_to` moves that cursor."""
        self._history = Past(catalog)
        self._go_to = go_to
        self._runs = RunsPage(self._history, node)
        self._pages: list[Page] = [self._runs]
        self._search: SearchBar | None = None
        self._remark = ""
        self._rows_above = 0
        self._follow_page()

    @property
    def _page(self) -> Page:
        return self._pages[-1]

    def refresh(self) -> None:
        self._runs.reload()

    def size(self, width: int, height: int) -> tuple[int, int]:
        return width, height

    def lines(self) -> list[Line]:
        page = self._page
        page.width = self.width
        above = page.heading()
        if self._search:
            self._search.width = self.width
            above.append(self._search.prompt())
        elif page.needle and page.filters:
            above.append([(" filter: ", "key"), (page.needle, "")])
        page.height = max(self.height - len(above), 1)
        lines = page.lines()
        self.top = page.top
        self._rows_above = len(above)
        return above + lines

    def extent(self) -> int:
        return self._page.extent() + self.height - self._page.height

    def note(self) -> Line:
        return [(self._remark, "warning")] if self._remark else self._page.note()

    def move(self, rows: int) -> None:
        self._page.move(rows)

    def click(self, x: int, y: int) -> None:
        self._page.click(x, y - self._rows_above)

    def paste(self, text: str) -> None:
        if self._search:
            self._search.paste(text)

    def press(self, key: str) -> None:
        self._remark = ""
        if self._search:
            self._search.press(key)
        elif rows := rows_moved(key, self._page.height):
            self.move(rows)
        elif key in _TURNS:
            self._pages[-1] = self._page.turn(_TURNS[key])
        else:
            self._act(key)
        self._follow_page()

    def _act(self, key: str) -> None:
        page = self._page
        match key:
            case "enter" if opened := page.open():
                self._pages.append(opened)
            case "/" if page.filters or isinstance(page, TextPage):
                self._search = SearchBar(page)
            case "m" if (node := page.node()) and not isinstance(page, TrendPage):
                self._pages.append(TrendPage(self._history, node))
            case "f" if node := page.node():
                self.closed = True
                self._go_to(node)
            case "m" | "f" if not page.node():
                self._remark = "Choose a node in a run's results first."
            case "backspace":
                self.cancel()
            case "q" | "H":
                self.closed = True

    def cancel(self) -> None:
        if self._search:
            self._search.cancel()
        elif self._page.needle:
            self._page.search("")
        elif len(self._pages) > 1:
            self._pages.pop()
        else:
            super().cancel()
        self._follow_page()

    def _follow_page(self) -> None:
        if self._search and self._search.closed:
            self._search = None
        self.title = self._page.title
        way_out = ("Esc", "back" if self._pages[1:] else "close")
        self.keys = self._search.keys if self._search else (*self._page.keys, way_out)
