"""`a`: a new model, next to the cursor and selecting from the node under it."""

import re
from pathlib import PurePosixPath

from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.nodes import Model, Seed, Snapshot, Source
from tui_transform.tui.actions.base import Actions
from tui_transform.tui.dialogs.prompt import Prompt
from tui_transform.tui.model.outline import is_folder
from tui_transform.tui.paint.view import Unavailable


class Adding(Actions):
    def add_model(self) -> None:
        catalog, current = self.board.catalog, self.board.current
        folder = catalog.outline.folder(current) if is_folder(current) else None
        near = next(folder.resources(), None) if folder else catalog.resource(current)
        start = next(iter(catalog.project.package.paths("model-paths")), "models")
        if folder and (folder.selector or "").startswith("path:") and isinstance(near, Model):
            start = str(folder.selector).removeprefix("path:")
        elif not folder and isinstance(near, Model) and near.package_name == catalog.project.name:
            start = str(PurePosixPath(near.original_file_path).parent)
        self.bench.open(
            Prompt("Add a model", "Its path. It opens in your editor.", f"{start}/", self._create)
        )

    def _create(self, name: str) -> None:
        project, nodes = self.board.catalog.project, self.board.catalog.nodes
        path = PurePosixPath(name.removesuffix(".sql") + ".sql")
        folders = project.package.paths("model-paths")
        if ".." in path.parts or not any(path.is_relative_to(folder) for folder in folders):
            raise Unavailable(f"A model belongs under {' or '.join(folders)}/.")
        if not re.fullmatch(r"[^\W\d]\w*", path.stem):
            raise Unavailable("Give it a name of letters, digits and underscores.")
        if any(f"{kind}.{project.name}.{path.stem}" in nodes for kind in ("model", "seed", "snapshot")):
            raise Unavailable(f"The name {path.stem} is taken.")
        try:
            (project.root / path).parent.mkdir(parents=True, exist_ok=True)
            with (project.root / path).open("x", encoding="utf-8") as file:
                file.write(self._first_draft())
        except OSError as error:
            raise Unavailable(f"It cannot be written: {error.strerror}.") from None
        self.background.post(lambda: self._open_new(Location(str(path)), f"model.{project.name}.{path.stem}"))

    def _first_draft(self) -> str:
        match self.board.catalog.nodes.get(self.board.current):
            case Source(source_name=source, name=name):
                return f"select *\nfrom {{{{ source({source!r}, {name!r}) }}}}\n"
            case Model(name=name) | Seed(name=name) | Snapshot(name=name):
                return f"select *\nfrom {{{{ ref({name!r}) }}}}\n"
        return "select 1 as id\n"

    def _open_new(self, location: Location, unique_id: str) -> None:
        self.bench.editing.edit(location)
        self.bench.hold_keys("load", then=lambda: self.bench.moving.jump(unique_id))
