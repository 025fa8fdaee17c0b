"""Asking the system catalogs about one relation, and writing comments."""

from typing import Any

from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.warehouses.postgres.dialect import text_literal
from tui_transform.engine.warehouses.postgres.macros.adapter_methods import postgres_of


@builtin
def postgres__information_schema_name(scope: NodeScope, database: str | None) -> str:
    return "information_schema"


@builtin
def postgres__get_search_path(scope: NodeScope) -> list[tuple[str, str]]:
    return scope.query("select current_database(), unnest(current_schemas(false))")


@builtin
def postgres__has_temporary_relation(scope: NodeScope, name: str) -> bool:
    warehouse = postgres_of(scope)
    oid = warehouse.oid_of(warehouse.dialect.relation(None, "pg_temp", name))
    return bool(warehouse.rows(f"select 1 where {oid} is not null"))


@builtin
def postgres__fetch_relation_comment(scope: NodeScope, relation: Relation) -> str | None:
    warehouse = postgres_of(scope)
    rows = warehouse.rows(f"select pg_catalog.obj_description({warehouse.oid_of(relation)}, 'pg_class')")
    return rows[0][0] if rows else None


@builtin
def postgres__list_names_with_column(scope: NodeScope, schema: Relation, column: str) -> set[str]:
    warehouse = postgres_of(scope)
    rows = warehouse.rows(
        "select c.relname from pg_catalog.pg_class as c\n"
        "join pg_catalog.pg_namespace as n on n.oid = c.relnamespace\n"
        "join pg_catalog.pg_attribute as a on a.attrelid = c.oid\n"
        f"where n.nspname = {text_literal(warehouse.fold(schema)[1])} and c.relkind in ('r', 'p')\n"
        f"    and lower(a.attname) = {text_literal(column)}"
    )
    return {name for (name,) in rows}


@builtin
def postgres_escape_comment(scope: NodeScope, comment: Any) -> str:
    if not isinstance(comment, str):
        raise TransformError(f"A comment must be text, not {comment!r}.")
    return text_literal(comment)
