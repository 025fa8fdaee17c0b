"""The methods that `adapter` has only on DuckDB."""

from typing import Any

from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.warehouses.duckdb.adapter import duckdb_of
from tui_transform.engine.warehouses.duckdb.syntax import text_literal


@builtin
def location_exists(scope: NodeScope, location: str) -> bool:
    return bool(ddl.execute(scope, f"from glob({text_literal(str(location))}) limit 1", fetch=True).rows)


@builtin
def duckdb__adapter_location_exists(scope: NodeScope, location: str) -> bool:
    return location_exists(scope, location)


@builtin
def duckdb__adapter_external_root(scope: NodeScope) -> str:
    return duckdb_of(scope).settings.external_root


@builtin
def duckdb__adapter_disable_transactions(scope: NodeScope) -> bool:
    return duckdb_of(scope).settings.disable_transactions


@builtin
def duckdb__adapter_is_motherduck(scope: NodeScope) -> bool:
    settings = duckdb_of(scope).settings
    return any(
        path.startswith(("md:", "motherduck:"))
        for path in (settings.path, *(one.path for one in settings.attach))
    )


@builtin
def duckdb__adapter_is_ducklake(scope: NodeScope, relation: Relation | None) -> bool:
    return bool(relation and duckdb_of(scope).settings.is_ducklake_database(relation.database))


@builtin
def duckdb__adapter_escape_sql_string(scope: NodeScope, value: Any) -> str:
    return str(value).replace("'", "''")


@builtin
def duckdb__adapter_get_binding_char(scope: NodeScope) -> str:
    return "?"
