"""sqlfluff loads this at every start, so the engine is imported only when a file is to be rendered."""

from __future__ import annotations

import atexit
import gc
import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlfluff.core import FluffConfig
from sqlfluff.core.errors import SQLFluffSkipFile, SQLFluffUserError, SQLTemplaterError
from sqlfluff.core.plugin import hookimpl
from sqlfluff.core.templaters.base import RawTemplater, TemplatedFile, large_file_check
from sqlfluff.core.templaters.jinja import JinjaTemplater

if TYPE_CHECKING:
    from tui_transform.engine.workspace.workspace import Workspace

_SECTION = ("templater", "dbt")  # so that a project changes nothing but the templater's name
_PLACES = ("project_dir", "profiles_dir", "target_path")
_SNAPSHOT_TAG = re.compile(r"(\{%[-+]?)\s*(end)?snapshot\b[\w\s]*(?=[-+]?%\})")
_SPACED = re.compile(r" \S")

Templated = tuple[TemplatedFile, list[SQLTemplaterError]]


@hookimpl
def get_templaters() -> list[type[RawTemplater]]:
    return [Templater]


class Templater(JinjaTemplater):
    name = "tui-transform"
    templates_in_worker = False  # the project is loaded once, and DuckDB admits one process

    def __init__(self, override_context: dict[str, Any] | None = None) -> None:
        super().__init__(override_context=override_context)
        self._workspaces: dict[str, Workspace] = {}
        gc.set_threshold(100_000, 20, 20)  # grammars and the project live until the command ends
        atexit.register(gc.freeze)  # spares the interpreter a last collection of everything

    def process_with_variants(self, **arguments: Any) -> Iterator[Templated]:
        """Only the branches that are taken, since the others could send any query."""
        yield self.process(**arguments)

    @large_file_check
    def process(self, *, in_str: str, fname: str, config: FluffConfig, formatter: object = None) -> Templated:
        from tui_transform.engine.core.errors import TransformError

        try:
            workspace = self._workspace(config)
        except TransformError as error:
            raise SQLFluffUserError(str(error)) from None
        # sqlfluff does not pass on the name of the file that standard input stands for.
        render = partial(_render, workspace, None if fname == "stdin" else _node_of(workspace, fname))
        try:
            raw_slices, slices, sql = self.slice_file(in_str, render_func=render, config=config)
        except TransformError as error:
            if config.get("dbt_skip_compilation_error", _SECTION, default=True):
                raise SQLFluffSkipFile(f"Skipped {fname}, which does not compile: {error.message}") from None
            raise SQLTemplaterError(error.message, line_no=_line(error.location)) from None
        return TemplatedFile(in_str, fname, sql, slices, raw_slices), []

    def _workspace(self, config: FluffConfig) -> Workspace:
        from tui_transform.engine.core.request import ProjectOptions
        from tui_transform.engine.workspace.workspace import Workspace

        settings: dict[str, Any] = {key: _setting(config, key) for key in (*_PLACES, "profile", "target")}
        options = ProjectOptions(**settings, vars=dict(config.get_section((*_SECTION, "context")) or {}))
        key = repr(options)
        if key not in self._workspaces:
            workspace = Workspace(options)
            workspace.load()
            atexit.register(workspace.release)
            self._workspaces[key] = workspace
        return self._workspaces[key]


def _setting(config: FluffConfig, key: str) -> str | None:
    variables = (os.getenv(f"{prefix}{key.upper()}") for prefix in ("DBT_ENGINE_", "DBT_"))
    value = config.get_section((*_SECTION, key)) or next(filter(None, variables), None)
    return str(value) if value else None


def _node_of(workspace: Workspace, fname: str) -> str:
    """An error in another file stops nothing."""
    loaded = workspace.loaded
    file = Path(fname).absolute()
    paths = [os.path.relpath(path, loaded.info.root) for path in (file, file.resolve())]
    for problem in loaded.manifest.problems:
        if problem.location and problem.location.path in paths:
            raise SQLTemplaterError(problem.message, line_no=_line(problem.location))
    if not (nodes := loaded.nodes_in(paths)):
        raise SQLFluffSkipFile(f"Skipped {fname}, which is a macro, disabled, or not in the project.")
    return nodes[0]


def _line(place: object) -> int:
    return getattr(place, "line", None) or 1


def _render(workspace: Workspace, unique_id: str | None, source: str) -> str:
    """A snapshot's own tags are no Jinja. Jinja drops one last line end, which a linter must see."""
    code = _SNAPSHOT_TAG.sub(lambda tag: f"{tag[1]} {'endif' if tag[2] else 'if true'} ", source) + "\n"
    sql = ""
    for part in workspace.render(unique_id, code):
        if not isinstance(part, str):
            sql += code[part[0] : part[1]]
        elif _SPACED.match(part) and sql.endswith(" ") and "--" not in sql.rpartition("\n")[2]:
            # A built-in macro starts with a space where dbt's start a line. sqlfluff would join it to the
            # file's own spaces, and then misplace the tag's findings and fixes.
            sql += f"\n{part[1:]}"
        else:
            sql += part
    return sql
