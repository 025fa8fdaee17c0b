"""The DuckDB adapter: one open database, and a cursor on it for each thread."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

from tui_transform.engine.adapters.activity import Activity
from tui_transform.engine.adapters.adapter import Adapter
from tui_transform.engine.adapters.column import Column
from tui_transform.engine.adapters.evidence import Evidence
from tui_transform.engine.adapters.profiles import profile_error
from tui_transform.engine.adapters.sandbox import Sandbox
from tui_transform.engine.adapters.session import Session
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.files.bounds import Bounds
from tui_transform.engine.core.nodes import Source
from tui_transform.engine.core.relation import Policy, Relation
from tui_transform.engine.core.reports.catalog import CatalogColumn, CatalogTable, TableMetadata
from tui_transform.engine.core.secret_names import is_credential
from tui_transform.engine.warehouses.duckdb.block_cache import STATEMENTS, BlockCache
from tui_transform.engine.warehouses.duckdb.column import DuckDBColumn
from tui_transform.engine.warehouses.duckdb.dialect import DIALECT
from tui_transform.engine.warehouses.duckdb.evidence import DuckDBEvidence
from tui_transform.engine.warehouses.duckdb.macro_aliases import MACRO_ALIASES
from tui_transform.engine.warehouses.duckdb.other_files import in_other_file
from tui_transform.engine.warehouses.duckdb.profile import (
    IN_MEMORY,
    UNSUPPORTED_KEYS,
    is_local,
    located,
    read_profile,
)
from tui_transform.engine.warehouses.duckdb.sources import external_location
from tui_transform.engine.warehouses.duckdb.syntax import literal, text_literal
from tui_transform.engine.warehouses.duckdb.write_turns import end_turn, take_turn

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from tui_transform.engine.builtins.scope import NodeScope

_RELATIONS = """select * from (
    select database_name, schema_name, table_name as name, 'table' as type, comment from duckdb_tables()
    union all select database_name, schema_name, view_name, 'view', comment from duckdb_views()
    union all select database_name, schema_name, null, null, null from duckdb_schemas()
)"""
_COLUMNS = """select database_name, schema_name, table_name, data_type, column_index, column_name, comment
from duckdb_columns()"""
_FOREIGN_KEYS = """select database_name, schema_name, table_name, referenced_table
from duckdb_constraints() where constraint_type = 'FOREIGN KEY'"""


class DuckDBAdapter(Adapter):
    type = "duckdb"
    dialect = DIALECT
    default_quoting = Policy()
    column_class = DuckDBColumn
    macro_aliases = MACRO_ALIASES
    dry_run_adapter = f"{__package__}.dry_run.stand_ins:StandInAdapter"
    incremental_strategies = ("append", "delete+insert", "merge", "microbatch")
    embedded = True
    seeds_hold_amounts = False
    transactional_ddl = True
    constraints: ClassVar[Mapping[str, bool]] = dict.fromkeys(
        ("check", "not_null", "unique", "primary_key", "foreign_key"), True
    )

    def __init__(self, profile: Mapping[str, Any], quoting: Mapping[str, Any], root: Path) -> None:
        super().__init__(profile, quoting, root)
        self.settings = read_profile(profile)
        self.database = self.settings.database
        self.schema = self.settings.schema
        self.auto_begins = not self.settings.disable_transactions
        self.locks_out_others = self.settings.path != IN_MEMORY or bool(self.settings.attach)
        self._is_file = is_local(self.settings.path)
        self._opened: DuckDBPyConnection | None = None
        self._confined = self.settings  # as much of them as a confined connection takes
        self._opening = threading.Lock()
        self._opener: threading.Thread | None = None
        self._keyed: set[tuple[str, str, str]] | None = None  # the tables at either end of a foreign key
        self._changing_keyed = threading.RLock()
        self._blocks = BlockCache()

    @staticmethod
    def is_database_file(path: Path) -> bool:
        """By the mark in the header of its own files, and of the SQLite ones that it attaches."""
        if path.suffix == ".sql" or not path.is_file():  # a target folder holds thousands of the first
            return False
        with path.open("rb") as file:
            header = file.read(16)
        return (header[8:12] == b"DUCK" and b"\0" in header[12:]) or header == b"SQLite format 3\0"

    def target_fields(self) -> dict[str, Any]:
        parsed = ("database", "schema", "path", "external_root", "disable_transactions")
        as_given = ("config_options", "extensions", "attach", "use_credential_provider", "plugins")
        settings = {key: value for key, value in self.settings.settings.items() if not is_credential(key)}
        fields = {key: getattr(self.settings, key) for key in parsed} | {"settings": settings}
        return fields | {key: self.profile.get(key) for key in as_given}

    def source_relation(self, source: Source) -> Relation:
        relation = super().source_relation(source)
        external = external_location(source)
        return relation.incorporate(external=external) if external else relation

    def fold(self, relation: Relation) -> tuple[str, str, str]:
        database = relation.database or self.database
        schema = relation.schema or ""
        return _fold(database), _fold(schema), _fold(relation.identifier or "")

    def reach(self, other: Self, relation: Relation) -> AbstractContextManager[Relation]:
        return in_other_file(self, other, relation)

    def connect(self) -> Session:
        from tui_transform.engine.warehouses.duckdb.database import open_database
        from tui_transform.engine.warehouses.duckdb.session import DuckDBSession

        if unsupported := [key for key in UNSUPPORTED_KEYS if self.profile.get(key)]:
            raise profile_error(
                f"These keys of a DuckDB profile are not supported: {', '.join(unsupported)}."
            )
        with self._opening:
            self._opened = self._opened or open_database(self.settings, self.root)
            return DuckDBSession(self._opened, self.settings, self.root)

    def connect_confined(self, bounds: Bounds) -> Session:
        from tui_transform.engine.warehouses.duckdb.confinement import open_confined
        from tui_transform.engine.warehouses.duckdb.session import DuckDBSession

        with self._opening:
            if not self._opened:
                self._opened, self._confined = open_confined(self.settings, self.root, bounds)
            return DuckDBSession(self._opened, self._confined, self.root)

    def new_sandbox(self) -> Sandbox:
        from tui_transform.engine.warehouses.duckdb.sandbox import DuckDBSandbox

        return DuckDBSandbox(self)

    def open_early(self) -> None:
        """Reading a large catalog takes a tenth of a second, and does not hold the GIL."""
        if self._opened or not os.path.isfile(located(self.settings.path, self.root)):
            return
        from tui_transform.engine.warehouses.duckdb.database import load_catalog, open_database

        def open_now() -> None:
            with self._opening, suppress(TransformError):  # the first statement will try again, and say why
                self._opened = self._opened or open_database(self.settings, self.root, lock_wait=0)
                if not self.settings.attach:  # whose catalog may be across a network
                    load_catalog(self._opened)

        self._opener = threading.Thread(target=open_now, name="open")
        self._opener.start()

    @contextmanager
    def running(self, session: Session) -> Iterator[None]:
        with STATEMENTS, super().running(session):
            yield

    def remember(self, relation: Relation) -> None:
        super().remember(relation)
        if relation.is_table:
            self._blocks.new_tables.add(self.fold(relation))

    def finish_node(self, succeeded: bool, *, keep_state: bool = False) -> None:
        super().finish_node(succeeded, keep_state=keep_state)
        if self._opened and self._is_file:
            self._blocks.note_node(self._opened)

    def close(self) -> None:
        if self._opener:
            self._opener.join()
        with self._opening:
            opened = self._opened
            if self.locks_out_others:  # closing one that is only in memory would lose what was built
                self._opened = None
        super().close()
        self._keyed = None
        self._blocks = BlockCache()
        if opened and opened is not self._opened:
            opened.close()

    def warm_cache(self, schemas: Iterable[Relation]) -> None:
        self._keyed = None
        super().warm_cache(schemas)

    def evidence(self) -> Evidence:
        return DuckDBEvidence(self)

    def foreign_keys(self) -> list[tuple[Relation, Relation]]:
        """Each table that has one, with the table that it points at, which is in the same schema."""
        rows = self.rows(_FOREIGN_KEYS)
        return [
            (
                self.dialect.relation(database, schema, child, "table"),
                self.dialect.relation(database, schema, parent, "table"),
            )
            for database, schema, child, parent in rows
        ]

    def had_foreign_key(self, relation: Relation | None) -> bool:
        """Whether a key led to it or from it as the run began, which costs one query for the whole run."""
        if relation is None or not relation.is_table:
            return False
        if self._keyed is None:
            self._keyed = {self.fold(table) for pair in self.foreign_keys() for table in pair}
        return self.fold(relation) in self._keyed

    @contextmanager
    def turn_to_run(self, activity: Activity) -> Iterator[None]:
        take_turn(activity, activity, discards=False)
        try:
            yield
        finally:
            end_turn(activity)

    def turn_to_build(
        self, existing: Relation | None, declares_foreign_key: bool
    ) -> AbstractContextManager[Any]:
        """A change at one end of a foreign key also writes to the table at the other."""
        keyed = declares_foreign_key or self.had_foreign_key(existing)
        return self._changing_keyed if keyed else nullcontext()

    def fetch_relations(self, schemas: list[Relation]) -> Iterable[Relation]:
        if self._is_yet_to_be_made(schemas):  # compiling then needs neither the driver nor a new file
            return [schema for schema in schemas if self.fold(schema)[1] == "main"]
        return [
            self.dialect.relation(database, schema, name, kind, comment=comment)
            for database, schema, name, kind, comment in self._rows_in(schemas, _RELATIONS)
        ]

    def _is_yet_to_be_made(self, schemas: list[Relation]) -> bool:
        path = located(self.settings.path, self.root)
        if self._opened or self.settings.attach or not is_local(path) or os.path.exists(path):
            return False
        return all(self.fold(schema)[0] == _fold(self.database) for schema in schemas)

    def _rows_in(self, schemas: list[Relation], query: str) -> list[tuple[Any, ...]]:
        names = literal([f"{one.database or self.database}.{one.schema}".replace('"', "") for one in schemas])
        name = """replace(database_name || '.' || schema_name, '"', '')"""
        condition = f"lower({name}) in (select lower(unnest({names})))"
        return self.rows(f"{query} where {condition}")

    def schema_names(self, database: str | None) -> list[str]:
        name = text_literal(_fold(database or self.database))
        query = f"select schema_name from duckdb_schemas() where lower(database_name) = lower({name})"
        return [row[0] for row in self.rows(query)]

    def columns(self, relation: Relation) -> list[Column]:
        if relation.external:
            return self.query_columns(f"from {relation.render()}")
        # An error would end the transaction, so inside one, look before asking.
        guarded = self.in_transaction
        if guarded and relation.schema and not self._exists(relation):
            return []
        try:
            return self._describe(relation.render())
        except TransformError as error:
            if guarded or "does not exist" not in error.message:
                raise
            return []

    def _exists(self, relation: Relation) -> bool:
        """The cache does not know of what a template's own SQL has made."""
        if self.find_relation(relation) is not None:
            return True
        return self.fold(relation) in map(self.fold, self.fetch_relations([relation]))

    def query_columns(self, sql: str) -> list[Column]:
        return self._describe(f"(\n{sql}\n)")

    def _describe(self, subject: str) -> list[Column]:
        return [DuckDBColumn(*row[:2]) for row in self.rows(f"describe {subject}")]

    def catalog(self, schemas: list[Relation]) -> list[CatalogTable]:
        tables = {
            (database, schema, name): CatalogTable(
                TableMetadata("VIEW" if kind == "view" else "BASE TABLE", schema, name, database, comment)
            )
            for database, schema, name, kind, comment in self._rows_in(schemas, _RELATIONS)
            if name
        }
        for row in self._rows_in(schemas, _COLUMNS):
            if table := tables.get(row[:3]):
                table.columns[row[5]] = CatalogColumn(*row[3:])
        return list(tables.values())


def _fold(name: str) -> str:
    """Names ignore the case of ASCII letters only, quoted or not."""
    bare = str(name).strip('"')
    return bare.lower() if bare.isascii() else bare.encode().lower().decode()


def duckdb_of(scope: "NodeScope") -> DuckDBAdapter:
    return cast(DuckDBAdapter, scope.runtime.adapter)
