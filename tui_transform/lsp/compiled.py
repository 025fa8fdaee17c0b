"""The compiled SQL of an open file, as a file that the editor can show."""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple, cast

from tui_transform.engine.core.errors import ErrorKind, NeedsWarehouse, TransformError
from tui_transform.engine.core.files.text import write_atomically
from tui_transform.engine.core.nodes import Templated
from tui_transform.engine.core.reports.queries import CompiledSql, CompileNode
from tui_transform.engine.workspace.runs import Runs
from tui_transform.engine.workspace.worker import Worker
from tui_transform.engine.workspace.workspace import Workspace
from tui_transform.lsp.documents import text_on_disk
from tui_transform.lsp.projects import OpenFile, Project


class CompiledFile(NamedTuple):
    path: Path
    compiled: CompiledSql

    def line_of(self, source_line: int) -> int:
        """The first that comes from that line of the source, or from the nearest one. Both count from 0."""
        lines = enumerate(self.compiled.source_lines)
        return min(((abs(line - 1 - source_line), index) for index, line in lines if line), default=(0, 0))[1]


def write_compiled(workspace: Workspace, file: OpenFile, line: int) -> CompiledFile:
    """Of the node at that line, from 0. Not under `compiled`, which tools take for what was last run."""
    file.project.checking.require_load()
    loaded = workspace.loaded
    manifest = loaded.manifest
    for problem in manifest.problems:
        if problem.location and problem.location.path == file.name:
            raise problem.as_error()
    starts = {
        place.line or 1: node
        for node in map(manifest.nodes.get, loaded.nodes_in([file.name]))
        if isinstance(node, Templated) and (place := manifest.location(node)).path == file.name
    }
    if not starts:
        raise TransformError("This file holds no model, snapshot, analysis or test.", ErrorKind.RUNTIME)
    node = starts[max((start for start in starts if start <= line + 1), default=min(starts))]
    try:
        compiled = workspace.compile(node.unique_id)
    except NeedsWarehouse as error:
        compiled = _compile_in_worker(file.project, node.unique_id, error)
    inside = Path(*(part for part in Path(node.original_file_path).parts if part not in ("..", "/")))
    path = loaded.info.target_path / "editor" / node.package_name / inside
    write_atomically(path, compiled.sql.encode())
    return CompiledFile(path, compiled)


def _compile_in_worker(project: Project, unique_id: str, why: NeedsWarehouse) -> CompiledSql:
    """The worker reads the disk, and any file may hold a macro or a config that the node uses."""
    for path, document in list(project.buffers.items()):
        if project.reads(path) and document.text != text_on_disk(path):
            why.hint = f"Save {path.name} first."
            raise why
    with closing(Worker(Runs(project.root))) as worker:
        return cast(CompiledSql, worker.query(project.options, CompileNode(unique_id)))
