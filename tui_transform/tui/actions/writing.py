"""Writing planned edits to the project's files, and going on from the project as it then is."""

from collections.abc import Callable, Sequence
from functools import partial

from tui_transform.engine.core.edits import FileEdit
from tui_transform.engine.core.errors import Cancelled, Location, TransformError
from tui_transform.engine.core.reports.scaffolds import AddTest, AddYaml, Scaffold, ScaffoldQuery
from tui_transform.engine.core.text.phrases import count
from tui_transform.tui.actions import queries
from tui_transform.tui.actions.cursor import jump
from tui_transform.tui.actions.project import reload
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.workbench import Workbench


def write(bench: Workbench, files: Sequence[FileEdit], then: Callable[[], None]) -> None:
    root = bench.board.catalog.project.root

    def written(_: None) -> None:
        reload(bench, {root / path for file in files for path in (file.path, file.final_path)})
        bench.after("load", then)

    bench.wait_for("write", partial(bench.reader.apply_edits, files), written)


def scaffold(bench: Workbench, query: ScaffoldQuery) -> None:
    """Keys work while the warehouse is asked. Whoever has moved on meanwhile is not taken to the result.

    Unlike a preview, it does not give way to the next query.
    """
    board = bench.board
    started_at = board.current
    if bench.background.is_busy("scaffold"):
        bench.scaffolds_due.append(partial(scaffold, bench, query))
        return

    def go_on() -> None:
        if bench.scaffolds_due:
            bench.scaffolds_due.popleft()()

    def failed(error: TransformError) -> None:
        bench.scaffolds_due.clear()
        if isinstance(error, Cancelled):
            raise Unavailable("Cancelled. Nothing was added.")
        bench.show_error(error)

    def show(made: Scaffold) -> None:
        is_waiting = board.current == started_at and not bench.dialog
        if is_waiting and not isinstance(query, AddTest) and board.catalog.has(made.unique_ids[-1]):
            place = _first_addition(made.files[0]) if isinstance(query, AddYaml) else None
            jump(bench, made.unique_ids[-1], place, "source" if place else "tree")
            bench.layout.show("source")
        board.say(_summary(query, made), "success")
        go_on()

    def planned(made: Scaffold) -> None:
        if not made.files:
            go_on()
            raise Unavailable(
                made.notes[0] if len(made.notes) == 1 else "The project has all of that already."
            )
        write(bench, made.files, partial(show, made))

    bench.background.start("scaffold", queries.sending(bench, "scaffold", query), planned, failed)
    board.say("Asking the warehouse… x cancels.", "muted")


def _first_addition(file: FileEdit) -> Location:
    edit = file.edits[0]
    blank_lines = len(edit.text) - len(edit.text.lstrip("\n"))
    return Location(file.path, (file.location(edit).line or 1) + blank_lines)


def _summary(query: ScaffoldQuery, made: Scaffold) -> str:
    names = [file.path.rpartition("/")[2] for file in made.files]
    files = " and ".join(names) if len(names) < 3 else count(len(names), "file")
    if isinstance(query, AddTest):
        return f"Added {query.test} on {query.column} to {files}. b builds and tests."
    return f"Wrote {files}." + " e edits it." * isinstance(query, AddYaml)
