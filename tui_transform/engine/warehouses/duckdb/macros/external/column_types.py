"""The column types of external files that do not hold them, for a command that has no query to ask."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.files.text import write_atomically
from tui_transform.engine.warehouses.duckdb.column import DuckDBColumn
from tui_transform.engine.warehouses.duckdb.macros.external.files import ExternalFiles


def record_columns(scope: NodeScope, files: ExternalFiles, columns: list[Column]) -> None:
    if not (scope.warehouse.is_dry_run or _hold_types(files)):
        encoded = msgspec.json.encode([(column.name, column.dtype) for column in columns])
        write_atomically(_record(scope, files), scope.runtime.project.secrets.mask_json(encoded))


def recorded_columns(scope: NodeScope, files: ExternalFiles) -> list[Column]:
    """Empty if the files need none, or if no build here wrote files with these columns."""
    if _hold_types(files):
        return []
    guessed = scope.warehouse.query_columns(f"from {files.reader([])}")
    with suppress(FileNotFoundError, msgspec.DecodeError):
        types = dict(msgspec.json.decode(_record(scope, files).read_bytes(), type=list[tuple[str, str]]))
        is_named = files.is_on("header", "true")
        if types.keys() <= {one.name for one in guessed} if is_named else len(types) == len(guessed):
            return [DuckDBColumn(*column) for column in types.items()]
    if not scope.config.get(f"{files.format}_read_options"):
        scope.warn(
            f"The types of '{scope.node.name}' are guessed from {files.location}, which was not built here."
            f" Build it, or give the types in its `{files.format}_read_options`."
        )
    return []


def _hold_types(files: ExternalFiles) -> bool:
    return files.format == "parquet" and not files.partitions


def _record(scope: NodeScope, files: ExternalFiles) -> Path:
    name = sha256(files.resolved(files.pattern).encode(errors="replace")).hexdigest()[:16]
    return scope.runtime.project.target_path / "external" / f"{name}.json"
