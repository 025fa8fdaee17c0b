"""Which pane and tab is in front, and how far the lineage reaches."""

from tui_transform.tui.actions.columns import complete_info_unasked
from tui_transform.tui.dialogs.pager import Pager
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.model.layout import PANE_OF, TABS
from tui_transform.tui.paint.view import FAR
from tui_transform.tui.workbench import Workbench


def zoom(bench: Workbench) -> None:
    bench.layout.zoomed = not bench.layout.zoomed


def resize(bench: Workbench, step: int) -> None:
    if bench.layout.alone:
        raise Unavailable("This pane has the whole screen.")
    if not bench.layout.grow(step):
        raise Unavailable("This is its largest. z zooms it." if step > 0 else "This is its smallest.")


def step_pane(bench: Workbench, step: int) -> None:
    stops = bench.layout.tabs_in_front(list(TABS))
    bench.layout.go_to(stops[(stops.index(bench.layout.focus) + step) % len(stops)])


def step_tab(bench: Workbench, step: int) -> None:
    """From the tree, which has no tabs, it turns those of the pane beside it."""
    layout = bench.layout
    pane = layout.main if layout.focus == "tree" and not layout.zoomed else PANE_OF[layout.focus]
    tabs = TABS[pane]
    front = layout.front[pane]
    if layout.focus == "tree" and pane == "code" and layout.wide:
        tabs = tabs[1:]
        front = layout.beside
    if len(tabs) == 1:
        raise Unavailable("This pane has only one tab.")
    turned = tabs[(tabs.index(front) + step) % len(tabs)]
    (layout.show if layout.focus == "tree" else layout.go_to)(turned)


def show_sql(bench: Workbench) -> None:
    bench.settle_cursor()
    bench.layout.go_to("sent" if bench.layout.focus in ("compiled", "run") else "compiled")


def show_info(bench: Workbench) -> None:
    layout = bench.layout
    run = bench.panes.run
    if layout.focus == "run" and run.details(run.width):
        bench.dialog = Pager("What happened", run.details, widest=layout.width)
    elif layout.focus == "info":
        layout.beside = "compiled"
        layout.go_to("source")
    else:
        if bench.settle_cursor() in bench.board.staleness.marks:
            bench.panes.info.move(-FAR)  # the reason is at the top
        layout.go_to("info")
        complete_info_unasked(bench)


def change_depth(bench: Workbench, step: int) -> None:
    pane = bench.panes.lineage
    drawn = pane.picture.part.depth if pane.picture else 0
    if step > 0 and pane.picture and pane.depth and drawn < pane.depth and pane.shows_current:
        raise Unavailable("All of its lineage is drawn.")
    depth = (pane.depth or drawn or 1) + step
    if depth == 0:
        raise Unavailable("The depth is 1, the least.")
    pane.depth = depth
    pane.traced = None
    bench.layout.show("lineage")
