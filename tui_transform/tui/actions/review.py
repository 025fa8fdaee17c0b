"""Reviewing the branch."""

from functools import partial

from tui_transform.engine.core.reports.queries import DiffBranch, Review, ReviewBranch, ReviewedNode
from tui_transform.tui.actions import cursor
from tui_transform.tui.actions.queries import ask, open_when_answered, stop
from tui_transform.tui.dialogs.review import ReviewDialog
from tui_transform.tui.dialogs.waiting import Waiting
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.workbench import Workbench


def review_branch(bench: Workbench) -> None:
    reviewed = bench.board.catalog

    def dialog(review: Review) -> ReviewDialog:
        if not (review.nodes or review.notes or review.errors):
            raise Unavailable(f"Nothing differs from {review.base}.")
        go_to = partial(cursor.jump, bench, focus="tree")
        return ReviewDialog(
            review,
            partial(_ask_for_rows, bench),
            partial(stop, bench),
            go_to,
            is_outdated=lambda: bench.board.catalog is not reviewed,
            again=partial(review_branch, bench),
        )

    waiting = Waiting("Review", "Reading the project as it was…")
    open_when_answered(bench, waiting, ReviewBranch(data=False), dialog)


def _ask_for_rows(bench: Workbench, dialog: ReviewDialog, node: ReviewedNode) -> None:
    show = partial(dialog.show_rows, node)
    ask(bench, DiffBranch(node.unique_id), show, failed=show)
