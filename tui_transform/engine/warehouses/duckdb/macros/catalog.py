"""What DuckDB's catalog says of comments, constraints and names."""

from functools import partial
from typing import Any

from tui_transform.engine.builtins.macros.columns import fold_name
from tui_transform.engine.builtins.materializations.incremental.added_constraints import StoredConstraints
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.warehouses.duckdb.syntax import text_literal

_KINDS = {"NOT NULL": "not_null", "UNIQUE": "unique", "PRIMARY KEY": "unique", "FOREIGN KEY": "foreign_key"}


def _from_catalog(scope: NodeScope, fields: str, function: str, relation: Relation, kind: str) -> list[Any]:
    parts = zip(("database", "schema", kind), scope.warehouse.fold(relation), strict=True)
    condition = " and ".join(
        f"lower({part}_name) = lower({text_literal(name)})" for part, name in parts if name
    )
    return scope.query(f"select {fields} from {function}() where {condition}")


def database_type(scope: NodeScope, relation: Relation) -> str | None:
    database = scope.dialect.relation(relation.database)
    listing = partial(_from_catalog, scope, "type", "duckdb_databases", database, "table")
    rows = scope.runtime.shared(f"type of database {relation.database}", listing)
    return rows[0][0] if rows else None


@builtin
def duckdb__get_mark_sql(scope: NodeScope, relation: Relation, comment: str) -> str:
    if database_type(scope, relation) not in ("duckdb", "ducklake", "motherduck"):  # it has no comments
        return ""
    return f"comment on {relation.type} {relation.render()} is {text_literal(comment) if comment else 'null'}"


def _comment_of(scope: NodeScope, relation: Relation, kind: str) -> str | None:
    rows = _from_catalog(scope, "comment", f"duckdb_{kind}s", relation, kind)
    return rows[0][0] if rows else None


@builtin
def duckdb__fetch_relation_comment(scope: NodeScope, relation: Relation) -> str | None:
    return _comment_of(scope, relation, "view" if relation.is_view else "table")


@builtin
def duckdb__fetch_function_comment(scope: NodeScope, function: Relation) -> str | None:
    return _comment_of(scope, function, "function")


@builtin
def duckdb__list_names_with_column(scope: NodeScope, schema: Relation, column: str) -> set[str]:
    """From the tables' definitions, since a listing of columns binds every view."""
    fields = f"table_name, contains(lower(sql), {text_literal(column)})"
    tables = _from_catalog(scope, fields, "duckdb_tables", schema, "table")
    return {fold_name(scope, name) for name, has_column in tables if has_column}


@builtin
def duckdb__get_stored_constraints(scope: NodeScope, relation: Relation) -> StoredConstraints:
    fields = "constraint_type, constraint_column_names"
    rows = _from_catalog(scope, fields, "duckdb_constraints", relation, "table")
    return [(_KINDS[kind], columns) for kind, columns in rows if kind in _KINDS]


@builtin
def duckdb__get_search_path(scope: NodeScope) -> list[tuple[str, str]]:
    return scope.query("select current_database(), unnest(list_append(current_schemas(false), 'main'))")


@builtin
def duckdb__has_temporary_relation(scope: NodeScope, name: str) -> bool:
    query = (
        "select 1 from information_schema.tables "
        f"where table_catalog = 'temp' and lower(table_name) = lower({text_literal(name)})"
    )
    return bool(scope.query(query))
