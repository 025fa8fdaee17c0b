"""The latest run in the order it happened, with its warnings and what macros printed."""

from tui_transform.engine.core.events import Message, NodeResult
from tui_transform.engine.core.text.phrases import first_line, seconds
from tui_transform.tui.model.board import Board
from tui_transform.tui.model.run_log import RunLog
from tui_transform.tui.model.status import LEVEL_INKS, state_of, status_mark
from tui_transform.tui.paint.lines import Line
from tui_transform.tui.paint.view import FAR, Hint, TextView
from tui_transform.tui.paint.wrapping import paragraph
from tui_transform.tui.panes.page import empty_state


class LogPane(TextView):
    def __init__(self, board: Board) -> None:
        self._board = board
        self._made_from: tuple[object, ...] = ()
        self._entries_done = 0
        self._page: list[Line] = []

    def hints(self) -> list[Hint]:
        return ["search", "tab", "zoom", "back"]

    def page(self) -> list[Line]:
        board = self._board
        run = board.outcomes.run
        at_end = self.top + self.height >= len(self._page)
        if (made_from := (run, None if run else board.loaded, self.width)) != self._made_from:
            self._made_from = made_from
            self._entries_done = 0
            at_end = True
            warnings = [] if run else board.catalog.manifest.warnings
            self._page = [line for warning in warnings for line in self._message(warning)]
        if run and (fresh := run.entries[self._entries_done :]):
            self._entries_done += len(fresh)
            for entry in fresh:
                self._page += self._message(entry) if isinstance(entry, Message) else [_result(run, entry)]
            self.top = FAR if at_end else self.top
        return self._page or empty_state("Nothing is logged yet.", self.width)

    def move(self, rows: int) -> None:
        self.page()
        super().move(rows)

    def _message(self, message: Message) -> list[Line]:
        return paragraph(message.text, LEVEL_INKS.get(message.level, ""), self.width, margin=1)


def _result(run: RunLog, result: NodeResult) -> Line:
    remark = f"{seconds(result.execution_time)}  {first_line(result.message)}"
    return [status_mark(state_of(result)), (f"{run.label(result.unique_id)}  ", ""), (remark, "muted")]
