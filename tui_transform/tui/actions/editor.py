"""Handing files to the user's editor, and starting a new model there."""

import re
from functools import partial
from pathlib import PurePosixPath

from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.nodes import DataTest, Model, UnitTest
from tui_transform.tui.actions.cursor import jump
from tui_transform.tui.actions.project import reload
from tui_transform.tui.dialogs.prompt import Prompt
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.services.editor import editor_command
from tui_transform.tui.workbench import Workbench


def edit_code(bench: Workbench) -> None:
    board = bench.board
    if board.loaded is None:
        _edit(bench, board.load_problem.location if board.load_problem else None)
        return
    node = board.catalog.nodes.get(bench.settle_cursor())
    location = bench.panes.source.location
    generic = isinstance(node, UnitTest) or (isinstance(node, DataTest) and node.test_metadata)
    if generic and bench.layout.focus != "source" and board.current not in board.catalog.problems:
        # Such a test has no SQL of its own, so the SQL to mend is that of its model.
        location = board.catalog.location(board.catalog.tested(board.current) or "") or location
    _edit(bench, location)


def edit_properties(bench: Workbench) -> None:
    catalog = bench.board.catalog
    current = bench.settle_cursor()
    location = catalog.manifest.property_locations.get(current) or catalog.location(current)
    if location is None:
        raise Unavailable("Move to a node first.")
    if not location.path.endswith((".yml", ".yaml")):
        beside = sorted((catalog.project.root / location.path).parent.glob("*.y*ml"))
        folder = PurePosixPath(location.path).parent
        location = Location(str(folder / (beside[0].name if beside else "properties.yml")))
    _edit(bench, location)


def _edit(bench: Workbench, location: Location | None) -> None:
    root = bench.board.root
    if location is None or root is None:
        raise Unavailable("There is no file to edit here.")
    bench.terminal.hand_over(editor_command(root / location.path, location.line or 1), root)
    reload(bench, {root / location.path})


def add_model(bench: Workbench) -> None:
    """Next to the cursor, and selecting from the node under it."""
    catalog = bench.board.catalog
    folder = catalog.outline.folder(bench.board.current)
    near = next(folder.resources(), None) if folder else catalog.resource(bench.board.current)
    start = next(iter(catalog.project.model_paths), "models")
    if folder and (folder.selector or "").startswith("path:") and isinstance(near, Model):
        start = str(folder.selector).removeprefix("path:")
    elif not folder and isinstance(near, Model) and near.package_name == catalog.project.name:
        start = str(PurePosixPath(near.original_file_path).parent)
    advice = "Its path. It opens in your editor."
    bench.dialog = Prompt("Add a model", advice, f"{start}/", partial(_create_model, bench))


def _create_model(bench: Workbench, name: str) -> None:
    project = bench.board.catalog.project
    nodes = bench.board.catalog.nodes
    path = PurePosixPath(name.removesuffix(".sql") + ".sql")
    folders = project.model_paths
    if ".." in path.parts or not any(path.is_relative_to(folder) for folder in folders):
        raise Unavailable(f"A model belongs under {' or '.join(folders)}/.")
    if not re.fullmatch(r"[^\W\d]\w*", path.stem):
        raise Unavailable("Give it a name of letters, digits and underscores.")
    if any(f"{kind}.{project.name}.{path.stem}" in nodes for kind in ("model", "seed", "snapshot")):
        raise Unavailable(f"The name {path.stem} is taken.")
    parent = bench.board.catalog.call(bench.board.current)
    (project.root / path).parent.mkdir(parents=True, exist_ok=True)
    with (project.root / path).open("x", encoding="utf-8") as file:
        file.write(f"select *\nfrom {parent}\n" if parent else "select 1 as id\n")

    def edit_it() -> None:
        bench.layout.go_to("tree")
        bench.layout.show("source")
        _edit(bench, Location(str(path)))
        bench.after("load", partial(jump, bench, f"model.{project.name}.{path.stem}"))

    bench.background.post(edit_it)
