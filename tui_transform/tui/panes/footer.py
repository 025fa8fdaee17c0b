"""The bottom row: a notice, or the keys that matter most just now."""

from collections.abc import Callable, Mapping

from tui_transform.tui.model.board import Board
from tui_transform.tui.paint.lines import Line, fit, key_hints
from tui_transform.tui.paint.view import Hint, View

_MAX_HINTS = 6


class Footer(View):
    def __init__(self, board: Board, focused: Callable[[], View], keys: Mapping[Hint, str]) -> None:
        self._board = board
        self._focused = focused
        self._keys = keys

    def lines(self) -> list[Line]:
        if notice := self._board.notice:
            return [fit([(f" {notice.text}", notice.ink)], self.width)]
        return [fit([(" ", ""), *key_hints(self._focused().keys or self._hints())], self.width)]

    def _hints(self) -> list[tuple[str, str]]:
        board = self._board
        run = board.outcomes.run
        if (pane := self._focused()).needle and not pane.filters:
            return [
                (self._keys["help"], "help"),
                (self._keys["failure"], "next match"),
                ("Esc", "end the search"),
            ]
        hints: list[Hint] = ["help", "cancel"] if board.outcomes.live else ["help"]
        if (run and run.has_failures) or (board.loaded and board.loaded.problems):
            hints.append("failure")
        if board.tree_cursor in board.staleness.marks and not board.outcomes.live:
            hints.append("update")
        hints += self._focused().hints()
        shown: list[tuple[str, str]] = [(self._keys[hint], hint) for hint in dict.fromkeys(hints)]
        if board.findings.all and "failure" not in hints:
            shown.insert(1, (self._keys["failure"], "problem"))
        return shown[:_MAX_HINTS]
