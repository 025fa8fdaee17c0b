"""The top row: the target, the selection and the run's progress."""

from tui_transform.engine.core.request import Deferral
from tui_transform.engine.core.targets import is_production
from tui_transform.engine.core.text.phrases import clock, seconds
from tui_transform.tui.model.board import Board
from tui_transform.tui.model.catalog import Catalog
from tui_transform.tui.model.findings import MARK, ink_of
from tui_transform.tui.model.run_log import RunLog
from tui_transform.tui.model.status import State, tally
from tui_transform.tui.paint.lines import Line, joined, shorten_name, spread, tint, width_of
from tui_transform.tui.paint.view import View

_TALLIED = (State.DONE, State.WARNED, State.FAILED, State.SKIPPED)
_GAP = ("  ", "")


class Header(View):
    def __init__(self, board: Board) -> None:
        self._board = board

    def lines(self) -> list[Line]:
        board = self._board
        run = board.outcomes.run
        modes = [[("reading…", "muted")] * board.reading, [("build on save", "key")] * board.rebuild_on_save]
        found = board.findings.all
        problems = [(f"{MARK}{len(found):,}", ink_of(found[0]))] if found else []
        right = joined([*modes, problems, _progress(run) if run else []], _GAP)
        room = self.width - width_of(right) - 3
        left = self._project(board.loaded, room) if board.loaded else [("tui-transform", "bold")]
        return [tint(spread([(" ", ""), *left], [*right, (" ", "")], self.width), "bar")]

    def _project(self, catalog: Catalog, room: int) -> Line:
        board = self._board
        project = catalog.project
        ink = "danger" if is_production(project.target_name) else "badge"
        title = board.selection.title(catalog, board.tree_cursor) if board.tree_cursor else ""
        parts = {
            "name": [(project.name, "bold")],
            "target": [(f" {project.target_name}:{project.adapter_type} ", ink)],
            "defer": _deferral(board.deferral) if board.deferral else [],
            "branch": [(board.git.branch + "*" * board.git.dirty, "muted")] if board.git else [],
            "selection": [(shorten_name(title, max(room - 36, 24)), "selected")],
            "count": [(board.selected.summary, "muted")],
        }
        for spare in ("name", "branch"):
            if width_of(joined(parts.values(), _GAP)) > room:
                del parts[spare]
        return joined(parts.values(), _GAP)


def _deferral(deferral: Deferral) -> Line:
    verb = "reads " if deferral.favor else "defers to "
    return [(verb, "muted"), (shorten_name(deferral.name, 16), "key")]


def _progress(run: RunLog) -> Line:
    counts = {state: len(run.by_state[state]) for state in _TALLIED}
    elapsed = clock(run.elapsed) if run.live else seconds(run.elapsed)
    return joined([_standing(run, sum(counts.values())), tally(counts), [(elapsed, "muted")]], _GAP)


def _standing(run: RunLog, over: int) -> Line:
    """Nothing for a run that reached its end: the tally says how that went."""
    if run.finished is None:
        return [(f"▶ {over}/{len(run.planned)}" if run.planned else "▶ starting", "primary")]
    if run.finished.cancelled:
        return [("cancelled", "warning")]
    if run.crashed:
        return [("crashed", "error")]
    return [("failed", "error")] if run.finished.problems else []
