"""Finding what is stale: in the code after each save and run, and in the warehouse when a key asks."""

from functools import partial

from tui_transform.engine.core.errors import Cancelled, TransformError
from tui_transform.engine.core.reports.queries import FindStale, StaleNodes
from tui_transform.engine.core.reports.staleness import causes
from tui_transform.engine.core.text.phrases import count
from tui_transform.tui.actions import queries
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.model.selection import Selection
from tui_transform.tui.model.staleness import Staleness
from tui_transform.tui.model.status import State
from tui_transform.tui.workbench import Workbench


def compare_code(bench: Workbench) -> None:
    """A project that does not parse keeps the marks that it had."""
    board = bench.board

    def failed(error: TransformError) -> None:
        if not isinstance(error, Cancelled):
            board.say(f"What is stale cannot be told: {error.message}", "error")

    if not board.catalog.problems:
        find = partial(bench.reader.staleness, board.catalog, board.found_in_warehouse, board.deferral)
        bench.background.start("stale", find, partial(_show, bench), failed)


def after_run(bench: Workbench) -> None:
    board = bench.board
    if (run := board.outcomes.run) and not run.live and run is not board.compared_after:
        board.compared_after = run
        ran = {id for id, state in run.states.items() if state is not State.SKIPPED}
        board.found_in_warehouse = {id: why for id, why in board.found_in_warehouse.items() if id not in ran}
        board.staleness = board.staleness.without(ran)
        compare_code(bench)


def ask_warehouse(bench: Workbench) -> None:
    board = bench.board
    catalog = board.catalog
    run = board.outcomes.run
    in_code = {id for id, stale in board.staleness.nodes.items() if not stale.behind}
    in_code -= board.found_in_warehouse.keys()

    def answered(answer: StaleNodes) -> None:
        if board.outcomes.run is not run:
            return  # it may have built any of them
        board.found_in_warehouse = {
            id: stale.reason for id, stale in answer.nodes.items() if not (stale.behind or id in in_code)
        }
        if board.catalog is catalog:
            bench.background.start("stale", partial(Staleness, answer.nodes, catalog), partial(_show, bench))
        else:
            compare_code(bench)
        board.say(*_verdict(answer))

    queries.ask(bench, FindStale(), answered)
    board.say("Asking the warehouse what is stale… x cancels.", "muted")


def select_stale(bench: Workbench) -> None:
    if not (ids := frozenset(bench.board.staleness.nodes)):
        raise Unavailable("Nothing is known to be stale. A asks the warehouse.")
    bench.board.selection = Selection(marks=ids, name="stale")


def _show(bench: Workbench, staleness: Staleness) -> None:
    bench.board.staleness = staleness


def _verdict(answer: StaleNodes) -> tuple[str, str]:
    if not answer.nodes:
        return "Nothing is stale.", "success"
    widest, *others = causes(answer.nodes, answer.nodes)
    more = f", and {count(len(others), 'other cause')}" if others else ""
    return f"{len(answer.nodes):,} stale: {widest.reason}{more}. U updates them.", ""
