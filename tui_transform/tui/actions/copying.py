"""`y`: taking text out of the screen."""

from tui_transform.engine.core.phrases import count
from tui_transform.engine.insight.export import copy_text
from tui_transform.engine.insight.queries import CompiledSql
from tui_transform.tui.actions.base import Actions
from tui_transform.tui.paint.lines import text_of
from tui_transform.tui.paint.view import TextView, Unavailable
from tui_transform.tui.panes.table import TablePane
from tui_transform.tui.services import clipboard


class Copying(Actions):
    def copy(self) -> None:
        self._copy(*self._text_at_hand())

    def _text_at_hand(self) -> tuple[str, str]:
        panes, view = self.panes, self.bench.focused
        if isinstance(view, TablePane) and view.shown:
            column, cell = view.answer.columns[view.column], view.shown[view.cursor][view.column]
            return "the cell", copy_text([column], [[cell]])
        if isinstance(view, TextView):
            return "the text", "\n".join(map(text_of, view.page()))
        if view is panes.compiled and isinstance(panes.compiled.content, CompiledSql):
            return "the compiled SQL", panes.compiled.content.sql
        if view is panes.sent:
            return "the SQL sent", panes.sent.sql
        if view is panes.source:
            return "the source", panes.source.text
        if view is panes.run and panes.run.problem:
            return "the error", str(panes.run.problem)
        return "the name", self.board.catalog.label(self.settle_cursor())

    def copy_rows(self) -> None:
        table = self.table()
        self._copy(count(len(table.shown), "row"), copy_text(table.answer.columns, table.shown, header=True))

    def _copy(self, what: str, text: str) -> None:
        if not text:
            raise Unavailable(f"Nothing was copied: {what} is empty.")
        self.board.say(f"Copied {what} {clipboard.copy(text, self.bench.terminal.copy_to_clipboard)}.")
