"""source_columns.json: the columns that runs have seen in sources, for `check`."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property

import msgspec
from msgspec import Struct

from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.files.artifacts import read_artifact
from tui_transform.engine.core.nodes import Node, Source
from tui_transform.engine.core.reports.catalog import CatalogTable
from tui_transform.engine.run.artifacts.json_files import write_artifact, writes_artifacts
from tui_transform.engine.run.node_runner import activity_for

_FILE = "source_columns.json"
_SECONDS_TO_SPEND = 1.0  # the sources that are left wait for the next run
_SECONDS_AT_MOST = 2.0  # describing files, say, can take as long as reading them
_ASKED_AGAIN_AFTER = 24 * 3600
_TRUSTED_FOR = 30 * 24 * 3600


class _Seen(Struct):
    at: float = 0.0
    columns: dict[str, str] = {}  # with their types


class _Metadata(Struct):
    generated_at: datetime


class _Catalog(Struct):
    metadata: _Metadata
    sources: dict[str, CatalogTable] = {}


@contextmanager
def _interrupting(cancellation: Cancellation, seconds: float) -> Iterator[None]:
    timer = threading.Timer(seconds, cancellation.interrupt_running)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


class SourceColumns:
    """What the last run or catalog saw, whichever is newer. A source that has moved since is not known."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def of(self, source: Source) -> dict[str, str]:
        """With their types. Empty if nothing is known."""
        seen = max(
            self._recorded.get(self._key(source), _Seen()), self._catalogued(source), key=lambda one: one.at
        )
        return seen.columns if time.time() - seen.at < _TRUSTED_FOR else {}

    def record(self, built: Iterable[Node]) -> None:
        """Ask about the sources of these nodes, if a day has passed or one that reads them was edited."""
        with suppress(Exception):  # the run has its result already, whatever a plugin or the disk raises
            self._record(built)

    def _record(self, built: Iterable[Node]) -> None:
        runtime = self._runtime
        due: dict[str, Source] = {}
        for node in built:
            for source in map(runtime.manifest.nodes.get, node.parents):
                if isinstance(source, Source) and self._is_due(key := self._key(source), node):
                    due[key] = source
        if not (due and writes_artifacts(runtime)):
            return
        recorded = {key: seen for key, seen in self._recorded.items() if key not in due}
        deadline = time.monotonic() + _SECONDS_TO_SPEND
        with activity_for(runtime, None), _interrupting(runtime.cancellation, _SECONDS_AT_MOST):
            for key, source in due.items():
                if time.monotonic() > deadline or runtime.cancellation.requested:
                    break
                recorded[key] = _Seen(time.time())
                with suppress(TransformError):
                    columns = runtime.adapter.columns(runtime.relation_of(source))
                    recorded[key].columns = {column.name: column.dtype for column in columns}
                runtime.adapter.finish_node(False)
        write_artifact(runtime, _FILE, dict(recorded))

    def _is_due(self, key: str, reader: Node) -> bool:
        seen = self._recorded.get(key, _Seen())
        if time.time() - seen.at > _ASKED_AGAIN_AFTER:
            return True
        path = self._runtime.manifest.location(reader).path
        return self._runtime.project.files.has_changed_since(path, int(seen.at * 10**9))

    def _key(self, source: Source) -> str:
        project = self._runtime.project
        return project.secrets.mask(f"{project.target_name}: {self._runtime.relation_of(source)}")

    def _catalogued(self, source: Source) -> _Seen:
        if not (self._catalog and (table := self._catalog.sources.get(source.unique_id))):
            return _Seen()
        adapter = self._runtime.adapter
        listed = adapter.dialect.relation(table.metadata.database, table.metadata.schema, table.metadata.name)
        if adapter.fold(listed) != adapter.fold(self._runtime.relation_of(source)):
            return _Seen()
        columns = {column.name: column.type for column in table.columns.values()}
        return _Seen(self._catalog.metadata.generated_at.timestamp(), columns)

    @cached_property
    def _recorded(self) -> dict[str, _Seen]:
        with suppress(OSError, ValueError, msgspec.DecodeError):
            content = (self._runtime.project.target_path / _FILE).read_bytes()
            return msgspec.json.decode(content, type=dict[str, _Seen])
        return {}

    @cached_property
    def _catalog(self) -> _Catalog | None:
        with suppress(TransformError):
            return read_artifact(self._runtime.project.target_path / "catalog.json", _Catalog)
        return None
