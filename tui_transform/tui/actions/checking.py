"""Checking the code after each reading of the project. Nothing is sent to the warehouse."""

import time
from collections.abc import Collection
from functools import partial

from tui_transform.engine.core.errors import Cancelled, Problem, TransformError
from tui_transform.engine.core.text.phrases import first_line
from tui_transform.tui.model.board import Notice
from tui_transform.tui.model.findings import Findings, ink_of
from tui_transform.tui.services.background import PAINT_SECONDS
from tui_transform.tui.workbench import Workbench

_QUIET_SECONDS = 0.25


def check(bench: Workbench, saved: Collection[str]) -> None:
    _take_turn(bench, saved, bool(saved) or bench.board.is_checked, PAINT_SECONDS)


def _take_turn(bench: Workbench, saved: Collection[str], may_speak: bool, delay: float) -> None:
    """After the first, turns wait for a pause in typing, since they share the interpreter with each key."""
    board = bench.board
    advance = partial(bench.reader.checks.advance, board.catalog, saved)

    def advanced(outcome: tuple[Findings, bool]) -> None:
        findings, is_due = outcome
        has_spoken = findings is not board.findings and _show(bench, findings, may_speak)
        if is_due:
            delay = max(bench.last_input + _QUIET_SECONDS - time.monotonic(), 0)
            _take_turn(bench, saved, may_speak and board.is_checked and not has_spoken, delay)
        elif not board.is_checked:
            board.is_checked = True
            bench.background.start("save caches", bench.reader.save_caches)

    def failed(error: TransformError) -> None:
        if not (isinstance(error, Cancelled) or bench.background.is_busy("load")):  # which starts it again
            board.say(f"The code cannot be checked: {first_line(error.message)}", "warning")

    bench.background.start("check", advance, advanced, failed, delay=delay)


def _show(bench: Workbench, findings: Findings, may_speak: bool) -> bool:
    """The footer names the first new problem, for as long as it is there. Returns whether there is one."""
    board = bench.board
    before = board.findings.all
    board.findings = findings
    if (
        board.notice
        and board.notice in map(_notice, before)
        and board.notice not in map(_notice, findings.all)
    ):
        board.notice = None
    known = {(problem.unique_id, problem.message) for problem in before}
    new = next((one for one in findings.all if (one.unique_id, one.message) not in known), None)
    is_in_view = new is board.findings.worst(board.current) and "source" in bench.layout.visible()
    if new and may_speak and not (is_in_view or bench.dialog):
        board.notice = _notice(new)
    return bool(new)


def _notice(problem: Problem) -> Notice:
    return Notice(
        f"{str(problem.location).rpartition('/')[2]}: {first_line(problem.message)}", ink_of(problem)
    )
