"""Choosing where the parents that are not built on this target are read."""

from functools import partial
from os.path import expanduser
from pathlib import Path

from msgspec.structs import replace

from tui_transform.engine.core.request import Deferral
from tui_transform.tui.actions import queries, staleness
from tui_transform.tui.dialogs.picker import MENU_WIDTH, Choice, Picker
from tui_transform.tui.dialogs.prompt import Prompt
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.workbench import Workbench


def choose_deferral(bench: Workbench) -> None:
    project = bench.board.catalog.project
    now = bench.board.deferral
    ways: dict[str, Deferral | None] = {}
    if now:
        favor = "Read only unbuilt parents" if now.favor else "Read every parent"
        ways = {"Stop deferring": None, f"{favor} from {now.name}": replace(now, favor=not now.favor)}
    for name in project.target_names:
        if name not in (project.target_name, now and now.target):
            ways[f"The target {name}"] = Deferral(target=name)
    choices = [Choice(name, partial(_defer, bench, way)) for name, way in ways.items()]
    saved_state = Choice("A saved state…", partial(_ask_for_state, bench))
    bench.dialog = Picker("Defer to", [*choices, saved_state], widest=MENU_WIDTH)


def _ask_for_state(bench: Workbench) -> None:
    def accept(text: str) -> None:
        folder = Path(expanduser(text.removesuffix("manifest.json")))
        if not (bench.board.catalog.project.root / folder / "manifest.json").is_file():
            raise Unavailable("There is no manifest.json there.")
        _defer(bench, Deferral(state=str(folder)))

    now = bench.board.deferral
    advice = "A folder with a manifest.json. The path starts at the project."
    bench.dialog = Prompt("Defer to a saved state", advice, (now and now.state) or "", accept)


def _defer(bench: Workbench, deferral: Deferral | None) -> None:
    queries.stop(bench)
    bench.board.deferral = deferral
    if typed := bench.board.selection.typed:
        bench.board.select_typed(typed)
    bench.board.found_in_warehouse = {}
    staleness.compare_code(bench)
    if deferral is None:
        bench.board.say("Parents are read on this target.")
    else:
        which = "All parents" if deferral.favor else "Unbuilt parents"
        bench.board.say(f"{which} are now read from {deferral.name}.")
