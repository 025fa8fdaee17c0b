"""A database in memory that has the real one's tables, views and macros, but no rows.

The real files are only ever opened read-only: to copy their schema, and to answer templates' queries.
"""

from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tui_transform.engine.adapters.activity import Activity
from tui_transform.engine.adapters.session import Session
from tui_transform.engine.warehouses.duckdb.adapter import DuckDBAdapter
from tui_transform.engine.warehouses.duckdb.dry_run.binding import BindingSession
from tui_transform.engine.warehouses.duckdb.dry_run.real_rows import DATABASE, Definitions
from tui_transform.engine.warehouses.duckdb.profile import IN_MEMORY, Attachment, is_local, located

_COPIED = "stand_in_origin"


class StandInAdapter(DuckDBAdapter):
    """Its `settings` stay the profile's, so that templates see the real target."""

    is_dry_run = True

    def __init__(self, real: DuckDBAdapter) -> None:
        super().__init__(real.profile, {}, real.root)
        self.quoting = real.quoting
        self._memory = _in_memory(real)
        self._reader = _in_memory(real)
        self._own = self.dialect.quote(Attachment(real.settings.path).name)
        self.exports: dict[str, str] = {}  # for each file that was not written, a query with its columns
        self.definitions: Definitions = {}

        own = Attachment(self.settings.path, alias=self._own)
        for database in (own, *self.settings.attach):
            self.attach(database)
        with Activity():
            self._reader.execute(Attachment(IN_MEMORY, alias=DATABASE).statement(self.root))

    def attach(self, database: Attachment) -> None:
        name = self.dialect.quote(database.name.strip('"'))
        empty = Attachment(IN_MEMORY, alias=name).statement(self.root)
        with Activity():
            if self._memory.schema_names(database.name) and name != '"memory"':
                return
            self._memory.execute(empty)
            if not self._has_content(database):
                self._reader.execute(empty)
                return
            options = {
                k: v for k, v in database.options.items() if k.lower() not in ("read_only", "read_write")
            }
            read_only = replace(database, alias=name, read_only=True, options=options)
            self._memory.execute(replace(read_only, alias=_COPIED).statement(self.root))
            self._memory.execute(f"copy from database {_COPIED} to {name} (schema); detach {_COPIED}")
            self._reader.execute(read_only.statement(self.root))

    def _has_content(self, database: Attachment) -> bool:
        path = located(database.path, self.root)
        if is_local(path) and database.type in (None, "duckdb", "sqlite"):
            return Path(path).exists()
        return bool(path) and not path.startswith(IN_MEMORY)

    def connect(self) -> Session:
        return BindingSession(self, self._entered(self._memory))

    def reading_session(self) -> Session:
        return self._entered(self._reader)

    def _entered(self, adapter: DuckDBAdapter) -> Session:
        session = adapter.connect()
        session.execute(f"use {self._own}", fetch=True)
        return session

    def close(self) -> None:
        super().close()
        for adapter in (self._memory, self._reader):
            adapter.locks_out_others = True  # which makes it really close
            adapter.close()


def _in_memory(real: DuckDBAdapter) -> DuckDBAdapter:
    """With the profile's extensions, settings and secrets, but none of its databases."""
    options = {key: value for key, value in real.settings.config_options.items() if key != "access_mode"}
    settings = {
        key: value for key, value in real.settings.settings.items() if key not in ("schema", "search_path")
    }
    secrets = [secret | {"persistent": False} for secret in real.settings.secrets]
    changes: dict[str, Any] = {"config_options": options, "settings": settings, "secrets": secrets}
    return DuckDBAdapter(
        {**real.profile, **changes, "path": IN_MEMORY, "database": None, "attach": []}, {}, real.root
    )
