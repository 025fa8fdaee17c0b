"""Renaming a model or a column everywhere, after showing the edits."""

from collections.abc import Callable
from functools import partial

from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.nodes import Source
from tui_transform.engine.core.reports.column_lineage import ColumnId
from tui_transform.engine.core.reports.renames import RenamePlan, StoredRows
from tui_transform.engine.core.text.phrases import count
from tui_transform.tui.actions.columns import required_node, with_column
from tui_transform.tui.actions.cursor import jump
from tui_transform.tui.actions.writing import write
from tui_transform.tui.dialogs.edits_review import EditsReview
from tui_transform.tui.dialogs.prompt import Prompt
from tui_transform.tui.dialogs.question import Question, Reply
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.workbench import Workbench

_ADVICE = "Its new name. The edits are shown before any is made."
_WAYS_WITH_STORED_ROWS: dict[StoredRows, str] = {"keep": "keep the table's name", "abandon": "only the code"}


def rename_model(bench: Workbench) -> None:
    node = required_node(bench)
    if isinstance(node, Source):
        raise Unavailable("Only a model, a seed or a snapshot can be renamed.")

    def accept(new: str) -> None:
        version = node.unique_id.split(".", 3)[3:]
        new_id = ".".join([node.resource_type, node.package_name, new, *version])
        _review(bench, ColumnId(node.unique_id, ""), new, partial(jump, bench, new_id, focus="tree"))

    bench.dialog = Prompt(f"Rename {node.name}", _ADVICE, node.name, accept)


def rename_column(bench: Workbench) -> None:
    def ask_for_name(column: ColumnId) -> None:
        def accept(new: str) -> None:
            _review(bench, column, new, partial(bench.panes.info.seek_column, column.unique_id, new))

        title = f"Rename {bench.board.catalog.label(column.unique_id)}.{column.name}"
        bench.dialog = Prompt(title, _ADVICE, column.name, accept)

    with_column(bench, "Rename", ask_for_name)


def _review(
    bench: Workbench, old: ColumnId, new: str, arrive: Callable[[], None], stored_rows: StoredRows = "refuse"
) -> None:
    """`old` has no column's name if the node itself is renamed."""

    def renamed(plan: RenamePlan) -> None:
        arrive()
        done = f"Renamed in {count(len(plan.files), 'file')}."
        if plan.missed:
            bench.board.say(f"{done} {count(len(plan.missed), 'use')} left to edit: f finds text.", "warning")
        else:
            bench.board.say(done, "success")

    def planned(outcome: tuple[RenamePlan, list[str]]) -> None:
        plan, diff = outcome
        bench.board.notice = None
        bench.dialog = EditsReview(plan, diff, partial(write, bench, plan.files, partial(renamed, plan)))

    def refused(error: TransformError) -> None:
        """The ways on that the command line gives as flags are keys here."""
        replies = [
            Reply(way[0], label, partial(_review, bench, old, new, arrive, way))
            for way, label in _WAYS_WITH_STORED_ROWS.items()
            if stored_rows == "refuse" and f"--stored-rows {way}" in (error.hint or "")
        ]
        bench.show_error(error)
        if replies:
            bench.dialog = Question("Stored rows", error.message, *replies)

    bench.board.say("Finding every use…", "muted")
    bench.wait_for("rename", partial(bench.reader.plan_rename, *old, new, stored_rows), planned, refused)
