"""The files that an external model must not write: the project's inputs, and another model's output."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tui_transform.engine.builtins.marks.partial_inputs import ancestors
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.nodes import Model, Seed, Source
from tui_transform.engine.warehouses.duckdb.adapter import duckdb_of
from tui_transform.engine.warehouses.duckdb.macros.external.files import ExternalFiles, matches
from tui_transform.engine.warehouses.duckdb.profile import is_local, located
from tui_transform.engine.warehouses.duckdb.sources import external_location
from tui_transform.engine.warehouses.duckdb.statements import files_read
from tui_transform.engine.warehouses.duckdb.syntax import SYNTAX, text_of

_HINT = "Give it another name, alias or `location`."


def refuse_overwrites(scope: NodeScope, files: ExternalFiles) -> None:
    name = scope.node.name
    for path, role in _protected(scope):
        if files.reads(path) or matches(files.resolved(path), files.resolved(files.pattern)):
            raise TransformError(f"'{name}' would write over or into {path}, {role}.", hint=_HINT)
    for other, theirs in scope.runtime.shared("external files", lambda: _outputs(scope.runtime)):
        shared = files.reads(theirs.pattern) or theirs.reads(files.pattern)
        if shared and other.unique_id != scope.node.unique_id and not (files.appends and theirs.appends):
            place = scope.runtime.manifest.location(other).path
            raise TransformError(
                f"'{name}' and '{other.name}' ({place}) both write {files.location}.", hint=_HINT
            )
    target = located(files.location, scope.warehouse.root)
    if is_local(target) and scope.warehouse.is_database_file(Path(target)):
        raise TransformError(f"'{name}' would write over {files.location}, a database.", hint=_HINT)


def _protected(scope: NodeScope) -> Iterator[tuple[str, str]]:
    """Paths and patterns, each with what it is to the project."""
    runtime = scope.runtime
    settings = duckdb_of(scope).settings
    for database in (settings.path, *(attached.path for attached in settings.attach)):
        yield database, "a database"
        yield f"{database}.wal", "a database's log"
    yield from runtime.shared("seed files", lambda: list(_seed_files(runtime)))
    # A source that only later models read may well be this model's file.
    for unique_id in sorted(ancestors(runtime, scope.node)):
        if isinstance(source := runtime.manifest.nodes[unique_id], Source):
            for path in _texts(external_location(source) or ""):
                yield path, f"its source {source.label}"
    # A model that adds to its own file reads it on purpose.
    adds = scope.has_read(frozenset({"this"})) or SYNTAX.has(scope.sql, "union")
    for read in () if adds else files_read(scope.sql):
        for path in filter(None, read.paths):
            yield path, "which it reads"


def _texts(sql: str) -> list[str]:
    return [text for token in SYNTAX.tokens(sql) if token.kind == "string" and (text := text_of(token))]


def _seed_files(runtime: Runtime) -> Iterator[tuple[str, str]]:
    for node in runtime.manifest.nodes.values():
        if isinstance(node, Seed):
            yield os.path.join(node.root_path or "", node.original_file_path), f"the seed '{node.name}'"


def _outputs(runtime: Runtime) -> list[tuple[Model, ExternalFiles]]:
    outputs = []
    for node in runtime.manifest.nodes.values():
        if isinstance(node, Model) and node.materialized == "external":
            with suppress(TransformError):  # its own build will say what is wrong
                outputs.append((node, ExternalFiles(NodeScope(runtime, node))))
    return outputs
