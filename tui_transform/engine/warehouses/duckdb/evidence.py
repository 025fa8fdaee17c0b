"""What shows that a DuckDB table is unchanged.

DuckDB counts no changes, and reuses its blocks. But a process that has a file open is its only writer, so
the file's size and times show that nobody wrote between two runs. If they differ, contents are compared.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from tui_transform.engine.adapters.adapter import Adapter
from tui_transform.engine.adapters.evidence import IMPLICIT, Contents, Description, Evidence, Key, Schema
from tui_transform.engine.warehouses.duckdb.dialect import DIALECT
from tui_transform.engine.warehouses.duckdb.syntax import text_literal
from tui_transform.engine.warehouses.duckdb.write_turns import turns_taken

_VALUES_A_SECOND = 50e6

_FILES = "select database_name, path, readonly from duckdb_databases() where type = 'duckdb' and not internal"
_LINKED = """select database_name, schema_name, unnest([table_name, referenced_table])
from duckdb_constraints() where constraint_type = 'FOREIGN KEY'
union select database_name, schema_name, table_name from duckdb_triggers()"""
# These differ by machine or by moment, and change no result.
_SETTINGS = """select version(), current_database(), list(name || '=' || value order by name)
from duckdb_settings() where not regexp_matches(name,
    'memory|threads|_directory|file_search_path|progress_bar|_api|user_agent|secret|token|password|access_key')"""
_TABLES = "select table_name, sql, comment, estimated_size * column_count from duckdb_tables()"
_VIEWS = "select view_name, sql, comment, null from duckdb_views()"
_ATTACHMENTS = """select table_name, list(text order by text) from (
    select database_name, schema_name, table_name, sql as text from duckdb_indexes()
    union all select database_name, schema_name, table_name, column_name || ': ' || comment
    from duckdb_columns() where comment is not null
)"""
_FUNCTIONS = """select lower(function_name), function_type, internal, database_name, schema_name,
    parameters::varchar, parameter_types::varchar, macro_definition, stability = 'VOLATILE'
from duckdb_functions()
where function_type in ('table', 'macro', 'table_macro') or stability <> 'CONSISTENT' or not internal"""
_TYPES = """select list((database_name, schema_name, type_name, logical_type, labels)::varchar
    order by database_name, schema_name, type_name) from duckdb_types() where not internal"""

# CONSISTENT_WITHIN_QUERY also marks all that depends on the time zone, so the clocks are known by name.
_UNSTEADY = re.compile(
    r"now|today|age|transaction_timestamp|(get_)?current_\w+|txid_current|in_search_path|getvariable|getenv"
)
_PURE = frozenset(
    {"error", "range", "generate_series", "unnest", "repeat", "repeat_row", "json_each", "json_tree"}
)
# Types whose hash tells any two values apart. That of HUGEINT does not: 0 and -1 have the same.
_HASHED_AS_IT_IS = re.compile(
    r"BOOLEAN|U?(TINYINT|SMALLINT|INTEGER|BIGINT)|DATE|TIME|TIMESTAMP[\w ]*|BLOB|DECIMAL\((\d|1[0-8]),\d+\)"
)
_PRINTED_ALIKE = re.compile(r"\b(UNION|VARIANT)\b")  # as text, their values lose which type they have


class DuckDBEvidence(Evidence):
    is_given = True
    repeatable_strategies = (None, "default", "delete+insert")
    exclusive = True

    def __init__(self, adapter: Adapter) -> None:
        self._adapter = adapter
        self._rows = adapter.rows
        self._turns = turns_taken()
        self._files: dict[str, tuple[str, bool]] = {}  # by database: its path, and whether it is read-only

    def _key(self, database: str, schema: str, name: str) -> Key:
        return self._adapter.fold(self._adapter.relation(database, schema, name))

    def seal(self) -> str | None:
        """A file is never opened here: closing it would release this process's lock on it."""
        files = [row for row in self._rows(_FILES) if row[1] and os.path.isfile(row[1])]
        self._files = {self._key(name, "", "")[0]: (path, read_only) for name, path, read_only in files}
        return self._stamps()

    def final_seal(self) -> str | None:
        for name, (path, read_only) in self._files.items():
            if not read_only and os.path.exists(f"{path}.wal"):
                self._adapter.execute(f"checkpoint {DIALECT.quote(name)}")
        return self._stamps()

    def _stamps(self) -> str | None:
        stamps = []
        for name, (path, _) in sorted(self._files.items()):
            for file in filter(os.path.exists, (path, f"{path}.wal")):
                found = os.stat(file)
                if not found.st_mtime_ns % 10_000_000:  # a clock so coarse could miss the next write
                    return None
                stamps.append((name, file, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns))
        return repr(stamps)

    def has_company(self) -> bool:
        return self._turns is None or turns_taken() != self._turns

    def is_linked(self, table: Key) -> bool:
        return table in self._linked

    @cached_property
    def _linked(self) -> set[Key]:
        return {self._key(*row) for row in self._rows(_LINKED)}

    def settings(self) -> str:
        return repr(self._rows(_SETTINGS))

    @cached_property
    def search_path(self) -> list[Schema]:
        [(database, schemas, path)] = self._rows(
            "select current_database(), current_schemas(true), current_setting('search_path')"
        )
        databases = [database, *(name for name in self._files if name in path.lower())]
        return list(dict.fromkeys(self._key(one, schema, "")[:2] for one in databases for schema in schemas))

    def relations(self, schema: Schema, names: Collection[str] | None) -> Iterator[tuple[str, Description]]:
        doubt = "" if schema[0] in self._files else "is not in a DuckDB file on this machine"
        tables = self._rows(f"{_TABLES} where {_among(schema, 'table_name', names)}")
        for name, sql, comment, values in tables:
            seconds = (values or 0) / _VALUES_A_SECOND
            unseen = doubt or ("has a generated column" if "GENERATED ALWAYS AS" in (sql or "") else "")
            found = Description(sql or "", comment, has_rows=True, contents_seconds=seconds, doubt=unseen)
            yield self._key(*schema, name)[2], found
        if names is None or len(tables) < len(names):
            for name, sql, comment, _ in self._rows(f"{_VIEWS} where {_among(schema, 'view_name', names)}"):
                unseen = "" if sql and schema[1] != "pg_catalog" else "cannot be followed"
                yield self._key(*schema, name)[2], Description(sql, comment, [sql], doubt=doubt or unseen)

    def attachments(self, schema: Schema, names: Collection[str] | None) -> Iterable[tuple[str, str]]:
        rows = self._rows(f"{_ATTACHMENTS} where {_among(schema, 'table_name', names)} group by all")
        return [(self._key(*schema, name)[2], repr(texts)) for name, texts in rows]

    def functions(self) -> Iterator[tuple[str, Description]]:
        """An ordinary built-in function is left out: nothing about it can change but the version."""
        by_name = defaultdict(list)
        for name, *overload in self._rows(_FUNCTIONS):
            by_name[name].append(overload)
        for name, overloads in by_name.items():
            doubt = ""
            for kind, internal, database, *_, definition, is_volatile in overloads:
                if not internal and not (definition and self._key(database, "", "")[0] in self._files):
                    doubt = "is not defined in a DuckDB file on this machine"
                elif internal and name not in _PURE and kind == "table":
                    doubt = "reads what is not in the database"
                elif internal and name not in _PURE and (is_volatile or _UNSTEADY.fullmatch(name)):
                    doubt = "can give another value each time"
            queries = [overload[-2] for overload in overloads if overload[-2]]
            yield name, Description(repr(sorted(map(repr, overloads))), queries=queries, doubt=doubt)
        yield IMPLICIT, Description(repr(self._rows(_TYPES)))

    def contents(self, table: Key) -> Contents | None:
        name = ".".join(map(DIALECT.quote, table))
        columns = self._rows(f"describe {name}")
        if any(column.lower() == "rowid" for column, *_ in columns):  # it hides the row's place
            return None
        if any(_PRINTED_ALIKE.search(kind) for _, kind, *_ in columns):
            return None
        values = ", ".join(_hashable(DIALECT.quote(column), kind) for column, kind, *_ in columns)
        [(count, rows, order)] = self._rows(
            "select count(*), sum(digest), sum(hash(hash(place, digest))) from "
            f"(select rowid as place, hash(hash({values})) as digest from {name})"
        )
        return Contents(f"{count} {rows}", str(order))


def _hashable(column: str, kind: str) -> str:
    if _HASHED_AS_IT_IS.fullmatch(kind):
        return column
    if kind in ("FLOAT", "DOUBLE"):
        return f"{column}, signbit({column})"
    return f"encode({column}::varchar)"  # as bytes, which no collation folds


def _among(schema: Schema, column: str, names: Collection[str] | None) -> str:
    database, name = map(text_literal, schema)
    condition = f"lower(database_name) = lower({database}) and lower(schema_name) = lower({name})"
    if names is None:
        return condition
    return f"{condition} and lower({column}) in ({', '.join(f'lower({text_literal(one)})' for one in names)})"
