"""Unlogged tables, which a crash empties. It leaves the count of their pages, and so shows itself."""

from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.warehouses.postgres.adapter import postgres_of

_HAS_PAGES = "pg_catalog.pg_relation_size(c.oid) > 0"


@builtin
def postgres__volatile_config(scope: NodeScope) -> str | None:
    """A dry run reads no rows, and brings none back."""
    return None if scope.warehouse.is_dry_run else "unlogged"


@builtin
def postgres__were_emptied(scope: NodeScope, tables: list[Relation]) -> list[bool]:
    warehouse = postgres_of(scope)
    rows = warehouse.rows(
        f"select c.relpersistence = 'u' and c.relpages > 0 and not {_HAS_PAGES}\n"
        f"from unnest(array[{', '.join(map(warehouse.oid_of, tables))}]) with ordinality as t (oid, place)\n"
        "left join pg_catalog.pg_class as c on c.oid = t.oid order by t.place"
    )
    return [bool(is_so) for (is_so,) in rows]


@builtin
def postgres__note_rows_held(scope: NodeScope, table: Relation) -> None:
    """ANALYZE records the pages, and is quick for one column."""
    warehouse = postgres_of(scope)
    outdated = warehouse.rows(
        "select quote_ident(a.attname) from pg_catalog.pg_class as c\n"
        "join pg_catalog.pg_attribute as a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped\n"
        f"where c.oid = {warehouse.oid_of(table)} and c.relpersistence = 'u'\n"
        f"    and (c.relpages > 0) <> ({_HAS_PAGES}) order by a.attnum limit 1"
    )
    for (column,) in outdated:
        warehouse.execute(f"analyze {table.render()} ({column})")
