"""Checking the code after each reading of the project. Nothing is sent to the warehouse."""

from collections.abc import Collection
from functools import partial

from tui_transform.engine.core.text.phrases import first_line
from tui_transform.tui.model.findings import Findings, ink_of
from tui_transform.tui.workbench import Workbench


def check(bench: Workbench, saved: Collection[str], may_speak: bool = True) -> None:
    """The footer names the first problem that a save has brought."""
    board = bench.board

    def advanced(outcome: tuple[Findings, bool]) -> None:
        findings, is_due = outcome
        new = None
        if saved and may_speak and findings is not board.findings:
            known = {(problem.unique_id, problem.message) for problem in board.findings.all}
            new = next((one for one in findings.all if (one.unique_id, one.message) not in known), None)
        board.findings = findings
        if new and new.location and not bench.dialog:
            place = str(new.location).rpartition("/")[2]
            board.say(f"{place}: {first_line(new.message)}", ink_of(new))
        if is_due:
            check(bench, saved, may_speak and new is None and board.is_checked)
        else:
            board.is_checked = True

    bench.background.start("check", partial(bench.reader.checks.advance, board.catalog, saved), advanced)
