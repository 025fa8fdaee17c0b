"""The compiled SQL of an open file, as a file that the editor can show."""

from pathlib import Path
from typing import NamedTuple

from tui_transform.engine.core.errors import ErrorKind, NeedsWarehouse, TransformError
from tui_transform.engine.core.files.text import write_atomically
from tui_transform.engine.core.nodes import Templated
from tui_transform.engine.core.reports.queries import CompiledSql, CompileNode
from tui_transform.engine.workspace.runs import Runs
from tui_transform.engine.workspace.worker import Worker
from tui_transform.engine.workspace.workspace import Workspace
from tui_transform.lsp.documents import text_on_disk
from tui_transform.lsp.projects import OpenFile


class CompiledFile(NamedTuple):
    path: Path
    compiled: CompiledSql

    def line_of(self, source_line: int) -> int:
        """The first that comes from that line of the source, or from the nearest one. Both count from 0."""
        lines = enumerate(self.compiled.source_lines)
        return min(((abs(line - 1 - source_line), index) for index, line in lines if line), default=(0, 0))[1]


def write_compiled(workspace: Workspace, file: OpenFile) -> CompiledFile:
    """Not under `compiled`, which other tools take for what was last run."""
    file.project.checking.require_load()
    loaded = workspace.loaded
    manifest = loaded.manifest
    for problem in manifest.problems:
        if problem.location and problem.location.path == file.name:
            raise problem.as_error()
    nodes = (manifest.nodes[unique_id] for unique_id in loaded.nodes_in([file.name]))
    own = (
        node for node in nodes if isinstance(node, Templated) and manifest.location(node).path == file.name
    )
    if not (node := next(own, None)):
        raise TransformError("This file holds no model, snapshot, analysis or test.", ErrorKind.RUNTIME)
    try:
        compiled = workspace.compile(node.unique_id)
    except NeedsWarehouse as error:
        if file.document.text != text_on_disk(file.path):
            error.hint = "Save it first."
            raise
        compiled = _compile_in_worker(file, node.unique_id)
    inside = Path(*(part for part in Path(node.original_file_path).parts if part not in ("..", "/")))
    path = loaded.info.target_path / "editor" / node.package_name / inside
    write_atomically(path, compiled.sql.encode())
    return CompiledFile(path, compiled)


def _compile_in_worker(file: OpenFile, unique_id: str) -> CompiledSql:
    worker = Worker(Runs(file.project.root))
    try:
        answer = worker.query(file.project.options, CompileNode(unique_id))
    finally:
        worker.close()
    assert isinstance(answer, CompiledSql)
    return answer
