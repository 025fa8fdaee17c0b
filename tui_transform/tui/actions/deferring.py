"""Choosing where the parents that are not built on this target are read."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from tui_transform.engine.core.request import Deferral
from tui_transform.tui.actions import queries, staleness
from tui_transform.tui.dialogs.picker import menu
from tui_transform.tui.dialogs.prompt import Prompt
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.workbench import Workbench


def choose_deferral(bench: Workbench) -> None:
    project = bench.board.catalog.project
    now = bench.board.deferral
    choices: dict[str, Callable[[], None]] = {}
    if now:
        favor = "Read only unbuilt parents" if now.favor else "Read every parent"
        choices["Stop deferring"] = partial(_defer, bench, None)
        choices[f"{favor} from {now.name}"] = partial(_defer, bench, replace(now, favor=not now.favor))
    for name in project.target_names:
        if name not in (project.target_name, now and now.target):
            choices[f"The target {name}"] = partial(_defer, bench, Deferral(target=name))
    choices["A saved state…"] = partial(_ask_for_state, bench)
    bench.dialog = menu("Defer to", choices)


def _ask_for_state(bench: Workbench) -> None:
    def accept(text: str) -> None:
        try:
            folder = Path(text.removesuffix("manifest.json")).expanduser()
            has_manifest = (bench.board.catalog.project.root / folder / "manifest.json").is_file()
        except (OSError, RuntimeError):
            has_manifest = False
        if not has_manifest:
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
