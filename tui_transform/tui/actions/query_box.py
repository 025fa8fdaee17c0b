"""`S`: a query that is typed in a box, or written in the user's editor and run at each save."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from tui_transform.engine.core.files.text import read_source, write_atomically
from tui_transform.engine.core.reports.editing import Completions
from tui_transform.engine.core.reports.queries import AdHoc
from tui_transform.tui.actions.queries import show_answer
from tui_transform.tui.dialogs.sql_box import SqlBox
from tui_transform.tui.services.editor import editor_command
from tui_transform.tui.services.recall import Recall
from tui_transform.tui.workbench import Workbench

_PATIENCE = 0.005


def open_box(bench: Workbench) -> None:
    """It holds a query that has just failed, so that it can be mended."""
    recall = Recall(bench.monitor.worker.runs.private_folder, "queries")

    def run(sql: str) -> None:
        if sql:
            run_query(bench, sql)

    bench.dialog = SqlBox(
        "Query",
        bench.failed_query,
        run,
        partial(complete, bench),
        recall,
        example=rows_of(bench, bench.settle_cursor()),
        edit=partial(_edit, bench, recall),
    )


def run_query(bench: Workbench, sql: str, title: str = "query") -> None:
    show_answer(bench, AdHoc(sql), title)


def rows_of(bench: Workbench, id: str) -> str:
    call = bench.board.catalog.call(id)
    return f"select * from {call} " if call else ""


def complete(bench: Workbench, text: str, caret: int, offer: Callable[[Completions], None]) -> None:
    find = partial(bench.reader.completions, text, caret)
    bench.background.start("complete", find, offer, lambda _: offer(Completions(caret, caret, [])), _PATIENCE)


def _edit(bench: Workbench, recall: Recall, text: str) -> None:
    """An editor in this terminal has it until it exits. One in a window returns at once, and saves later."""
    project = bench.board.catalog.project
    file = project.target_path / "scratch" / "query.sql"
    command = editor_command(file, 1)
    write_atomically(file, f"{text.strip()}\n".encode())
    recall.add(text)
    seen = _saved_at(file)

    def run_if_saved() -> None:
        nonlocal seen
        if (saved := _saved_at(file)) not in (seen, None):
            seen = saved
            if sql := read_source(file).strip():
                recall.add(sql)
                run_query(bench, sql)

    if bench.query_watcher:
        bench.query_watcher.close()
    bench.query_watcher = bench.new_watcher(lambda _: run_if_saved())
    bench.query_watcher.watch([file.parent], [])
    bench.terminal.hand_over(command, project.root)
    bench.board.say(f"Each save of {file.name} runs it.", "muted")
    run_if_saved()


def _saved_at(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
