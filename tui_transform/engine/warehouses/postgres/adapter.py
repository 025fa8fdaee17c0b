"""The PostgreSQL adapter: a connection for each thread."""

import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, cast

from tui_transform.engine.adapters.adapter import Adapter
from tui_transform.engine.adapters.column import Column
from tui_transform.engine.adapters.evidence import Evidence
from tui_transform.engine.adapters.sandbox import Sandbox
from tui_transform.engine.adapters.session import Session
from tui_transform.engine.core.files.bounds import Bounds
from tui_transform.engine.core.relation import Policy, Relation
from tui_transform.engine.core.reports.catalog import CatalogColumn, CatalogTable, TableMetadata
from tui_transform.engine.warehouses.postgres.column import PostgresColumn
from tui_transform.engine.warehouses.postgres.confinement import require_ordinary_role
from tui_transform.engine.warehouses.postgres.dialect import DIALECT, stored_name, text_literal
from tui_transform.engine.warehouses.postgres.evidence import PostgresEvidence
from tui_transform.engine.warehouses.postgres.macro_aliases import MACRO_ALIASES
from tui_transform.engine.warehouses.postgres.profile import read_profile

if TYPE_CHECKING:
    from tui_transform.engine.builtins.scope import NodeScope
    from tui_transform.engine.warehouses.postgres.session import PostgresSession, TypeNames

# By `pg_class.relkind`
KINDS = {"r": "table", "p": "table", "f": "foreign_table", "v": "view", "m": "materialized_view"}
_CATALOG_KINDS = {"v": "VIEW", "m": "MATERIALIZED VIEW"}

_RELATIONS = """pg_catalog.pg_namespace as n
join pg_catalog.pg_class as c on c.relnamespace = n.oid and c.relkind in ('r', 'p', 'f', 'v', 'm')
left join pg_catalog.pg_description as d
    on d.objoid = c.oid and d.classoid = 'pg_catalog.pg_class'::regclass and d.objsubid = 0"""
_COLUMN_TYPE = "pg_catalog.format_type(a.atttypid, a.atttypmod)"
_WRITERS = 0x74756974  # sets our advisory locks apart from those of other programs
_IS_COLUMN = "a.attnum > 0 and not a.attisdropped"


class PostgresAdapter(Adapter):
    type = "postgres"
    key_aliases = MappingProxyType({"dbname": "database"})
    dialect = DIALECT
    default_quoting = Policy()
    column_class = PostgresColumn
    macro_aliases = MACRO_ALIASES
    dry_run_adapter = f"{__package__}.dry_run.adapter:StandInAdapter"
    incremental_strategies = ("append", "delete+insert", "merge", "microbatch")
    batches_merge_by_key = True
    transactional_ddl = True
    ddl_blocks_readers = True
    keeps_query_log = True
    constraints: ClassVar[Mapping[str, bool]] = dict.fromkeys(
        ("check", "not_null", "unique", "primary_key", "foreign_key"), True
    )

    def __init__(self, profile: Mapping[str, Any], quoting: Mapping[str, Any], root: Path) -> None:
        super().__init__(profile, quoting, root)
        self.settings = read_profile(profile)
        self.database = self.settings.database
        self.schema = self.settings.schema
        self.auto_begins = not self.settings.autocommit
        self._type_names: TypeNames = {}

    def target_fields(self) -> dict[str, Any]:
        return self.settings.public_fields()

    def fold(self, relation: Relation) -> tuple[str, str, str]:
        quoted = relation.quote_policy
        database = str(relation.database or self.database).strip('"')
        return (
            self.database if database.lower() == self.database.lower() else database,
            stored_name(str(relation.schema or ""), quoted.schema),
            stored_name(str(relation.identifier or ""), quoted.identifier),
        )

    @property
    def server(self) -> str:
        """A connection reads one database."""
        return f"{self.settings.host.lower()}:{self.settings.port}/{self.database}"

    # Statements

    def connect(self) -> Session:
        return self.new_session()

    def connect_confined(self, bounds: Bounds) -> Session:
        session = self.connect()
        require_ordinary_role(session)
        return session

    def new_session(self) -> "PostgresSession":
        from tui_transform.engine.warehouses.postgres.session import PostgresSession

        return PostgresSession(self.settings, self.root, self._type_names)

    def new_sandbox(self) -> Sandbox:
        from tui_transform.engine.warehouses.postgres.sandbox import PostgresSandbox

        return PostgresSandbox(self)

    @property
    def session(self) -> "PostgresSession":
        return cast("PostgresSession", super().session)

    def finish_node(self, succeeded: bool, *, keep_state: bool = False) -> None:
        try:
            super().finish_node(succeeded, keep_state=True)
        finally:
            if not keep_state and threading.current_thread() in self._sessions and not self.session.reusable:
                self.session.reset()
                if not self.session.reusable:
                    self._disconnect()

    def others_are_working(self) -> bool:
        """Whether another thread has a transaction that is not itself waiting to swap."""
        sessions = cast("list[PostgresSession]", list(self._sessions.values()))
        return any(one.in_transaction and not one.lock_wait for one in sessions)

    def await_other_writers(self, table: Relation) -> None:
        self.execute(f"select pg_catalog.pg_advisory_xact_lock({_WRITERS}, {self.oid_of(table)}::oid::int)")

    # What the warehouse holds

    def evidence(self) -> Evidence:
        return PostgresEvidence(self.rows, self.database)

    def oid_of(self, relation: Relation) -> str:
        """SQL for its oid, which is null if there is no such relation. It takes no lock."""
        _, schema, name = self.fold(relation)
        in_schema = schema and relation.include_policy.schema
        path = f"{DIALECT.quote(schema)}.{DIALECT.quote(name)}" if in_schema else DIALECT.quote(name)
        return f"pg_catalog.to_regclass({text_literal(path)})"

    def _is_among(self, schemas: list[Relation]) -> str:
        names = {name for database, name, _ in map(self.fold, schemas) if database == self.database}
        return f"n.nspname in ({', '.join(map(text_literal, sorted(names))) or 'null'})"

    def fetch_relations(self, schemas: list[Relation]) -> Iterable[Relation]:
        wanted = self._is_among(schemas)
        rows = self.rows(
            f"select n.nspname, c.relname, c.relkind, d.description from {_RELATIONS}\nwhere {wanted}\n"
            f"union all select n.nspname, null, null, null from pg_catalog.pg_namespace as n where {wanted}"
        )
        return [
            DIALECT.relation(self.database, schema, name, KINDS.get(kind), comment=comment)
            for schema, name, kind, comment in rows
        ]

    def schema_names(self, database: str | None) -> list[str]:
        return [name for (name,) in self.rows("select nspname from pg_catalog.pg_namespace")]

    def columns(self, relation: Relation) -> list[Column]:
        rows = self.rows(
            f"select a.attname, {_COLUMN_TYPE} from pg_catalog.pg_attribute as a\n"
            f"where a.attrelid = {self.oid_of(relation)} and {_IS_COLUMN} order by a.attnum"
        )
        return [PostgresColumn.from_server(*row) for row in rows]

    def query_columns(self, sql: str) -> list[Column]:
        query = self.syntax.without_final_semicolon(sql)
        result = self.execute(f"select * from (\n{query}\n) as dbt_described limit 0", fetch=True)
        return list(map(PostgresColumn.from_server, result.columns, result.types))

    def catalog(self, schemas: list[Relation]) -> list[CatalogTable]:
        rows = self.rows(
            "select n.nspname, c.relname, c.relkind, d.description, pg_catalog.pg_get_userbyid(c.relowner),\n"
            f"{_COLUMN_TYPE}, a.attnum, a.attname, about.description from {_RELATIONS}\n"
            f"join pg_catalog.pg_attribute as a on a.attrelid = c.oid and {_IS_COLUMN}\n"
            "left join pg_catalog.pg_description as about on about.objoid = c.oid\n"
            "    and about.classoid = 'pg_catalog.pg_class'::regclass and about.objsubid = a.attnum\n"
            f"where {self._is_among(schemas)} order by a.attnum"
        )
        tables: dict[tuple[str, str], CatalogTable] = {}
        for schema, name, kind, comment, owner, *about_column in rows:
            if (schema, name) not in tables:
                kind = _CATALOG_KINDS.get(kind, "BASE TABLE")
                tables[schema, name] = CatalogTable(
                    TableMetadata(kind, schema, name, self.database, comment, owner)
                )
            column = CatalogColumn(*about_column)
            tables[schema, name].columns[column.name] = column
        return list(tables.values())


def postgres_of(scope: "NodeScope") -> PostgresAdapter:
    return cast(PostgresAdapter, scope.warehouse)
