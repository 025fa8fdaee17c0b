"""Moving the cursor, searching, and jumping."""

from tui_transform.engine.core.errors import Location
from tui_transform.tui.dialogs.search_bar import SearchBar
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.model.layout import Tab
from tui_transform.tui.workbench import Position, Workbench


def move_sideways(bench: Workbench, step: int) -> None:
    bench.focused.move_sideways(step)


def turn_page(bench: Workbench, step: int) -> None:
    bench.focused.move(step * max(bench.focused.height - 2, 1))


def step_to_next(bench: Workbench, step: int) -> None:
    """The next match while the pane shows a search, and otherwise the next failure or problem."""
    pane = bench.focused
    if pane.needle and not pane.filters:
        pane.next_match(step)
        if pane.missed:
            raise Unavailable(f"Nothing matches '{pane.needle}'. Esc ends the search.")
    else:
        bench.panes.run.step_to_failure(step)
        bench.layout.go_to("run")


def search(bench: Workbench) -> None:
    bench.dialog = SearchBar(bench.focused)


def jump(bench: Workbench, id: str, place: Location | None = None, focus: Tab | None = None) -> None:
    """Backspace comes back from here."""
    if not bench.board.catalog.has(id):
        raise Unavailable("That is no longer in the project.")
    bench.jumps.append(Position(bench.board.current, bench.panes.source.location, bench.layout.focus))
    _arrive(bench, Position(id, place, focus or bench.layout.focus))


def go_back(bench: Workbench) -> None:
    while bench.jumps:
        if bench.board.catalog.has((position := bench.jumps.pop()).id):
            _arrive(bench, position)
            return
    raise Unavailable("There is no jump to return from.")


def _arrive(bench: Workbench, position: Position) -> None:
    bench.board.point_at(position.id, position.place)
    bench.layout.go_to(position.focus)
    if position.place and position.place.path == bench.panes.source.path:
        bench.panes.source.go_to_line(position.place.line or 1)
