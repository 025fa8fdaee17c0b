"""Starting and stopping runs, by a key or at each save."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.common_causes import merged_problems
from tui_transform.engine.core.reports.jobs import Job
from tui_transform.engine.core.request import ProjectOptions, RunRequest, deferring
from tui_transform.engine.core.targets import is_production
from tui_transform.engine.core.text.phrases import count
from tui_transform.tui.actions import queries, staleness
from tui_transform.tui.dialogs.question import Question, Reply
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.model.selection import Selection, works_on
from tui_transform.tui.model.staleness import Staleness
from tui_transform.tui.workbench import Change, Workbench

_PRODUCTION = "This is a production target."
_FULL_REFRESH = (
    "Incremental models and seeds are made from scratch: rows that their sources no longer hold are lost."
)


def run_selection(bench: Workbench, command: Command, full_refresh: bool = False) -> None:
    board = bench.board
    what = _selection_in_words(bench, command)
    request = board.selection.request(command, board.catalog, board.tree_cursor)
    request_run(bench, replace(request, full_refresh=full_refresh), f"{command.capitalize()} {what}")


def update_selection(bench: Workbench) -> None:
    board = bench.board
    what = _selection_in_words(bench, Command.BUILD)
    if board.deferral:
        unbuilt = {id for id, stale in board.staleness.nodes.items() if not stale.was_built}
        request = board.selection.request_with_own_inputs(board.catalog, board.tree_cursor, unbuilt)
    else:
        request = board.selection.request_with_inputs(board.catalog, board.tree_cursor)
    request_run(bench, replace(request, reuse=True), f"Build what is stale in and upstream of {what}")


def update_everything(bench: Workbench) -> None:
    request_run(bench, RunRequest(command=Command.BUILD, reuse=True), "Build what is stale in the project")


def find_stale(bench: Workbench) -> None:
    check_ready(bench)
    staleness.ask_warehouse(bench)


def _selection_in_words(bench: Workbench, command: Command) -> str:
    check_ready(bench)
    board = bench.board
    title = board.selection.title(board.catalog, board.tree_cursor)
    selected = board.selection.resolve(board.catalog, board.tree_cursor)
    if not any(works_on(command, id) for id in selected.ids):
        where = f"in {title}" if title else "yet. a adds a model"
        raise Unavailable(selected.complaint or f"There is nothing to {command} {where}.")
    return f"{title} ({selected.summary})"


def build_everything(bench: Workbench) -> None:
    request_run(bench, RunRequest(command=Command.BUILD), "Build the whole project")


def check_freshness(bench: Workbench) -> None:
    request_run(bench, RunRequest(command=Command.FRESHNESS), "Check the freshness of all sources")


def repeat(bench: Workbench) -> None:
    if bench.last_command is None:
        raise Unavailable("There is no command to repeat yet.")
    bench.last_command()


def request_run(bench: Workbench, request: RunRequest, words: str) -> None:
    """On the screen's target, and deferring as it does."""
    again = partial(request_run, bench, request, words)
    offer_run(bench, bench.options, deferring(request, bench.board.deferral), words, again)


def offer_run(
    bench: Workbench, options: ProjectOptions, request: RunRequest, words: str, again: Change
) -> None:
    def go() -> None:
        bench.last_command = again
        launch(bench, partial(bench.monitor.worker.start_run, options, request))

    check_ready(bench)
    confirm(bench, words, go, request.full_refresh, options.target)


def start_job(bench: Workbench, job: Job) -> None:
    check_ready(bench)
    go = partial(launch, bench, partial(bench.monitor.worker.start_job, bench.options, job.name))
    confirm(bench, f"Run the job {job.name}", go, job.refreshes_in_full(), job.target)


def check_ready(bench: Workbench) -> None:
    if bench.monitor.busy:
        raise Unavailable("A run is going. x cancels it.")
    if errors := len(merged_problems(bench.board.catalog.manifest.problems)) + bool(bench.board.load_problem):
        raise Unavailable(f"The project has {count(errors, 'error')}, so nothing can run. n goes there.")


def confirm(
    bench: Workbench, words: str, go: Callable[[], None], refresh: bool = False, target: str | None = None
) -> None:
    """Go ahead, but ask first if it is a full refresh, which can lose data, or the target is production."""
    target = target or bench.board.catalog.project.target_name
    warnings = [_FULL_REFRESH] * refresh + [_PRODUCTION] * is_production(target)
    if warnings:
        text = "\n\n".join([f"{words} on {target}?", *warnings])
        bench.dialog = Question("Full refresh" if refresh else "Production", text, Reply("y", "go ahead", go))
    else:
        go()


def launch(bench: Workbench, start: Callable[[], str]) -> None:
    """`start` asks the worker for a run, and returns its id."""
    bench.board.say("Starting…", "muted")
    bench.background.start("start", start, bench.monitor.expect, bench.show_error)
    layout = bench.layout
    focus = layout.focus
    if focus == "log" or (layout.main == "lineage" and not layout.stacked):
        return  # these show a run too
    layout.show("run")
    if layout.focus != focus and not layout.zoomed:
        layout.focus = "tree"  # in the run pane, the next key would act on whichever node came first


def cancel(bench: Workbench) -> None:
    if not (queries.stop(bench) or bench.background.cancel("scaffold") or bench.background.cancel("command")):
        cancel_run(bench)


def cancel_run(bench: Workbench) -> None:
    if bench.background.is_busy("start"):
        bench.after("start", partial(cancel_run, bench))
    elif run_id := bench.monitor.live_id:
        bench.monitor.worker.runs.cancel(run_id)
        bench.board.last_built = bench.board.catalog  # saves made during the run are dropped with it
        bench.board.say("Cancelling…", "warning")
    else:
        raise Unavailable("Nothing is running. q quits.")


def follow_runs(bench: Workbench, read_again: Callable[[], None]) -> None:
    def began_or_ended() -> None:
        if bench.dialog:
            bench.dialog.refresh()
        if bench.board.findings.all and not bench.monitor.busy:
            read_again()  # what the run saw of sources may settle them
        staleness.after_run(bench)
        build_saves(bench)

    bench.board.rebuild_on_save = False  # it was agreed to for another target
    bench.board.staleness = Staleness()
    bench.board.found_in_warehouse = {}
    bench.monitor.attach(began_or_ended)


def toggle_build_on_save(bench: Workbench) -> None:
    board = bench.board

    def switch_on() -> None:
        board.rebuild_on_save = True
        board.last_built = board.catalog
        board.say("Each save now builds what it changed. + widens that.")

    if board.rebuild_on_save:
        board.rebuild_on_save = False
        board.say("Saves no longer build.")
    else:
        confirm(bench, "Build at every save, without asking again,", switch_on)


def build_saves(bench: Workbench) -> None:
    """Saves made during a run, or while the project is broken, wait their turn."""
    board = bench.board
    before = board.last_built
    now = board.catalog

    def may_build() -> bool:
        return board.rebuild_on_save and not (bench.monitor.busy or now.problems or board.load_problem)

    def build(edited: frozenset[str]) -> None:
        if not (may_build() and board.last_built is before and board.catalog is now):
            return  # whatever came between calls this again
        board.last_built = now
        selection = Selection(marks=edited, reach=board.selection.reach)
        if any(works_on(Command.BUILD, id) for id in selection.resolve(now, "").ids):
            request = deferring(selection.request(Command.BUILD, now, ""), board.deferral)
            launch(bench, partial(bench.monitor.worker.start_run, bench.options, request))

    if before and may_build():
        bench.background.start("saves", partial(now.edited_since, before), build)
