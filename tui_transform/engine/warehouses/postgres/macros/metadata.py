"""Asking the system catalogs about one relation: its place, its comment and its grants."""

from typing import Any

from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.warehouses.postgres.adapter import postgres_of
from tui_transform.engine.warehouses.postgres.dialect import text_literal
from tui_transform.engine.warehouses.postgres.swap.catalog import GRANTEE


@builtin
def postgres__information_schema_name(scope: NodeScope, database: str | None) -> str:
    return "information_schema"


@builtin
def postgres__get_search_path(scope: NodeScope) -> list[tuple[str, str]]:
    return scope.query("select current_database(), unnest(current_schemas(false))")


@builtin
def postgres__has_temporary_relation(scope: NodeScope, name: str) -> bool:
    oid = postgres_of(scope).oid_of(scope.dialect.relation(None, "pg_temp", name))
    return bool(scope.query(f"select 1 where {oid} is not null"))


@builtin
def postgres__fetch_relation_comment(scope: NodeScope, relation: Relation) -> str | None:
    rows = scope.query(
        f"select pg_catalog.obj_description({postgres_of(scope).oid_of(relation)}, 'pg_class')"
    )
    return rows[0][0] if rows else None


@builtin
def postgres__list_names_with_column(scope: NodeScope, schema: Relation, column: str) -> set[str]:
    rows = scope.query(
        "select c.relname from pg_catalog.pg_class as c\n"
        "join pg_catalog.pg_namespace as n on n.oid = c.relnamespace\n"
        "join pg_catalog.pg_attribute as a on a.attrelid = c.oid\n"
        f"where n.nspname = {text_literal(scope.warehouse.fold(schema)[1])} and c.relkind in ('r', 'p')\n"
        f"    and lower(a.attname) = {text_literal(column)}"
    )
    return {name for (name,) in rows}


@builtin
def postgres_escape_comment(scope: NodeScope, comment: Any) -> str:
    if not isinstance(comment, str):
        raise TransformError(f"A comment must be text, not {comment!r}.")
    return text_literal(comment)


@builtin
def postgres__copy_grants(scope: NodeScope) -> bool:
    return False


@builtin
def postgres__get_show_grant_sql(scope: NodeScope, relation: Relation) -> str:
    """What this role has granted to others. information_schema would leave out materialized views."""
    return f"""select {GRANTEE} as grantee, held.privilege_type
from pg_catalog.pg_class as c, pg_catalog.aclexplode(c.relacl) as held
where c.oid = {postgres_of(scope).oid_of(relation)} and held.grantee <> c.relowner
    and (held.grantor = c.relowner or pg_catalog.pg_get_userbyid(held.grantor) = current_role)
    and pg_catalog.pg_get_userbyid(held.grantee) <> current_role"""
