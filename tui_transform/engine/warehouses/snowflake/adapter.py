"""The Snowflake adapter: a connection for each thread, and as few round trips as can be."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import copy_context
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, cast

from tui_transform.engine.adapters.activity import current_activity
from tui_transform.engine.adapters.adapter import Adapter
from tui_transform.engine.adapters.column import Column
from tui_transform.engine.adapters.evidence import Evidence
from tui_transform.engine.adapters.sandbox import Sandbox
from tui_transform.engine.adapters.session import QueryResult, Session
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.files.bounds import Bounds
from tui_transform.engine.core.relation import Policy, Relation
from tui_transform.engine.core.reports.catalog import CatalogTable
from tui_transform.engine.warehouses.snowflake.catalog import COLUMN_FIELDS, TABLE_FIELDS, catalog_tables
from tui_transform.engine.warehouses.snowflake.column import SnowflakeColumn
from tui_transform.engine.warehouses.snowflake.dialect import DIALECT
from tui_transform.engine.warehouses.snowflake.macro_aliases import MACRO_ALIASES
from tui_transform.engine.warehouses.snowflake.profile import read_profile
from tui_transform.engine.warehouses.snowflake.syntax import (
    PAGE_ROWS,
    first_word,
    split_statements,
    stored_name,
    text_literal,
)

if TYPE_CHECKING:
    from tui_transform.engine.builtins.scope import NodeScope
    from tui_transform.engine.warehouses.snowflake.login import Logins
    from tui_transform.engine.warehouses.snowflake.session import SnowflakeSession

Rows = list[dict[str, Any]]  # with the columns' names in lower case


class SnowflakeAdapter(Adapter):
    type = "snowflake"
    dialect = DIALECT
    default_quoting = Policy(False, False, False)
    column_class = SnowflakeColumn
    macro_aliases = MACRO_ALIASES
    incremental_strategies = ("append", "delete+insert", "merge", "microbatch", "insert_overwrite")
    clones_tables = True
    transactional_ddl = False
    auto_begins = False
    bills_queries = True
    keeps_query_log = True
    logs_leading_comments = False
    constraints: ClassVar[Mapping[str, bool]] = {
        "not_null": True,
        **dict.fromkeys(("unique", "primary_key", "foreign_key"), False),
    }

    def __init__(self, profile: Mapping[str, Any], quoting: Mapping[str, Any], root: Path) -> None:
        super().__init__(profile, quoting, root)
        self.settings = read_profile(profile)
        self.database = self.settings.database
        self.schema = self.settings.schema
        self._logins: Logins | None = None
        self._preparing = threading.Lock()
        self._quotes_keep_case: bool | None = None  # unknown until it matters

    def target_fields(self) -> dict[str, Any]:
        return self.settings.public_fields()

    def fold(self, relation: Relation) -> tuple[str, str, str]:
        quoted = relation.quote_policy
        database = stored_name(
            str(relation.database or self.database),
            quoted.database if relation.database else self.quoting.database,
        )
        schema = stored_name(str(relation.schema or ""), quoted.schema)
        identifier = stored_name(str(relation.identifier or ""), quoted.identifier)
        if self._quotes_keep_case is False:
            return database.upper(), schema.upper(), identifier.upper()
        return database, schema, identifier

    @property
    def server(self) -> str:
        return f"{self.settings.account} at {self.settings.url}".lower()

    # Statements

    def connect(self) -> Session:
        from tui_transform.engine.warehouses.snowflake.login import Logins
        from tui_transform.engine.warehouses.snowflake.session import SnowflakeSession

        with self._preparing:
            self._logins = self._logins or Logins(self.settings, self.root)
        session = SnowflakeSession(self._logins.open)
        session.reusable = self.settings.reuse_connections
        return session

    def connect_confined(self, bounds: Bounds) -> Session:
        """Only PUT and GET reach this machine, and the sandbox sends neither."""
        return self.connect()

    def new_sandbox(self) -> Sandbox:
        from tui_transform.engine.warehouses.snowflake.sandbox import SnowflakeSandbox

        return SnowflakeSandbox(self, self.records)

    @property
    def session(self) -> "SnowflakeSession":
        return cast("SnowflakeSession", super().session)

    def execute(
        self,
        sql: str,
        *,
        fetch: bool = False,
        limit: int | None = None,
        bindings: Sequence[Any] | None = None,
    ) -> QueryResult:
        """A script's result is that of its last statement, leaving aside a closing COMMIT or ALTER."""
        result = None
        for statement in [sql.strip()] if bindings else split_statements(sql):
            latest = super().execute(statement, fetch=fetch, limit=limit, bindings=bindings)
            if result is None or first_word(statement) not in ("commit", "alter"):
                result = latest
        return result or QueryResult(response={"_message": "OK"})

    def finish_node(self, succeeded: bool, *, keep_state: bool = False) -> None:
        super().finish_node(succeeded, keep_state=keep_state)
        if threading.current_thread() in self._sessions:
            self.session.mark_idle()

    def records(self, sql: str) -> Rows:
        """The reply to a question about an object, which is empty if there is no such object."""
        session = self.session
        failed_before = session.transaction_failed
        try:
            with self.running(session):
                result = session.execute(_announced(sql), fetch=True)
        except TransformError as error:
            if not getattr(error, "is_missing_object", False):
                raise
            session.transaction_failed = failed_before
            return []
        names = [name.lower() for name in result.columns]
        return [dict(zip(names, row, strict=True)) for row in result.rows]

    def _side_by_side(self, ask: Callable[[str], Rows], questions: Sequence[str]) -> list[Rows]:
        """The connections that this opens pass to the threads that then build the nodes."""
        threads = min(self.settings.threads, len(questions))
        if threads <= 1:
            return list(map(ask, questions))
        from concurrent.futures import ThreadPoolExecutor

        def answer(question: str) -> Rows:
            try:
                return ask(question)
            finally:
                self.finish_node(True)

        with ThreadPoolExecutor(threads) as pool:
            replies = [pool.submit(copy_context().run, answer, question) for question in questions]
        return [reply.result() for reply in replies]

    # What the warehouse holds

    def warm_cache(self, schemas: Iterable[Relation]) -> None:
        schemas = list(schemas)
        for schema in schemas:
            self._learn_case_rule(schema)
        super().warm_cache(schemas)

    def find_relation(self, relation: Relation) -> Relation | None:
        self._learn_case_rule(relation)
        return super().find_relation(relation)

    def _learn_case_rule(self, relation: Relation) -> None:
        """Under QUOTED_IDENTIFIERS_IGNORE_CASE a table would seem to be missing, and be built afresh."""
        if self._quotes_keep_case is None and any(part != part.upper() for part in self.fold(relation)):
            self._quotes_keep_case = self.query_columns('select 1 as "a"')[0].name == "a"

    def _show(self, what: str) -> Rows:
        page = self.records(f"show {what} limit {PAGE_ROWS}")
        rows = list(page)
        while len(page) == PAGE_ROWS:
            page = self.records(f"show {what} limit {PAGE_ROWS} from {text_literal(page[-1]['name'])}")
            rows += page
        return rows

    def schema_names(self, database: str | None) -> list[str]:
        (names,) = self._schemas_in([self.fold(self.relation(database, None))[0]])
        return names

    def _schemas_in(self, stored_databases: Iterable[str]) -> list[list[str]]:
        questions = [f"terse schemas in database {DIALECT.quote(name)}" for name in stored_databases]
        return [[row["name"] for row in rows] for rows in self._side_by_side(self._show, questions)]

    def _by_database(self, schemas: Iterable[Relation]) -> dict[str, list[str]]:
        names = defaultdict(list)
        for database, schema in sorted({self.fold(schema)[:2] for schema in schemas}):
            names[database].append(schema)
        return names

    def fetch_relations(self, schemas: list[Relation]) -> Iterable[Relation]:
        wanted = self._by_database(schemas)
        present = [
            DIALECT.relation(database, schema).without_identifier()
            for database, existing in zip(wanted, self._schemas_in(wanted), strict=True)
            for schema in sorted(set(existing).intersection(wanted[database]))
        ]
        listings = self._side_by_side(self._show, [f"objects in schema {one}" for one in present])
        return [*present, *(_relation(row) for rows in listings for row in rows)]

    def columns(self, relation: Relation) -> list[Column]:
        if relation.external:
            return self.query_columns(f"select * from {relation.render()}")
        rows = self.records(f"describe table {relation.render()}")
        return [SnowflakeColumn.from_description(row["name"], row["type"]) for row in rows]

    def query_columns(self, sql: str) -> list[Column]:
        with self.running(self.session):
            return self.session.describe(_announced(sql.strip()))

    def evidence(self) -> Evidence:
        from tui_transform.engine.warehouses.snowflake.evidence import SnowflakeEvidence

        return SnowflakeEvidence(self, self.records)

    def information_schema(self, view: str, fields: str, schemas: Iterable[Relation]) -> Iterator[str]:
        """For each database, a query for these schemas' rows in one of its views."""
        for database, names in self._by_database(schemas).items():
            yield (
                f"select {fields} from {DIALECT.quote(database)}.information_schema.{view}\n"
                f"where table_schema in ({', '.join(map(text_literal, names))})"
            )

    def catalog(self, schemas: list[Relation]) -> list[CatalogTable]:
        tables = list(self.information_schema("tables", TABLE_FIELDS, schemas))
        columns = list(self.information_schema("columns", COLUMN_FIELDS, schemas))
        replies = self._side_by_side(self.records, tables + columns)
        pairs = zip(replies[: len(tables)], replies[len(tables) :], strict=True)
        return [table for pair in pairs for table in catalog_tables(*pair)]


def _announced(sql: str) -> str:
    activity = current_activity.get()
    return activity.announce(sql) if activity else sql


def _relation(row: Mapping[str, Any]) -> Relation:
    kind = "dynamic_table" if row.get("is_dynamic") == "Y" else row["kind"].lower().replace(" ", "_")
    return DIALECT.relation(
        row["database_name"], row["schema_name"], row["name"], kind, comment=row.get("comment")
    )


def snowflake_of(scope: "NodeScope") -> SnowflakeAdapter:
    return cast(SnowflakeAdapter, scope.warehouse)
