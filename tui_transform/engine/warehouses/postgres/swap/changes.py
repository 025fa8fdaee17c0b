"""Drops, renames and changes of columns, for materializations that replace a relation step by step."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.warehouses.postgres.adapter import KINDS, postgres_of
from tui_transform.engine.warehouses.postgres.swap import catalog
from tui_transform.engine.warehouses.postgres.swap.catalog import Dependent, Link
from tui_transform.engine.warehouses.postgres.swap.detaching import Detached, with_detached
from tui_transform.engine.warehouses.postgres.swap.exchange import Exchange
from tui_transform.engine.warehouses.postgres.swap.locks import locking, with_short_waits

# Relations that were renamed with their dependents on them: each old name, with the new one.
_renamed: WeakKeyDictionary[NodeScope, list[tuple[Relation, Relation]]] = WeakKeyDictionary()


def change(
    scope: NodeScope, relation: Relation, sql: str, is_in_the_way: Callable[[Dependent], bool]
) -> None:
    """Send `sql` with some of the relation's dependents detached."""
    warehouse = postgres_of(scope)

    def attempt(detached: Detached, links: list[Link]) -> str:
        dependents = catalog.describe(warehouse, links)
        # A later change in this transaction may need a view whose reader is waiting for this one's lock.
        warehouse.execute(locking(warehouse, relation, dependents))
        detached.detach(filter(is_in_the_way, dependents))
        if sql:
            warehouse.execute(sql)
        detached.attach()
        return ""

    with warehouse.transaction():
        with_detached(scope, relation, attempt).conclude()


def vacate(scope: NodeScope, relation: Relation, drop: str = "") -> None:
    """Detach every dependent, send `drop`, and attach them to what has the name at the commit."""
    warehouse = postgres_of(scope)

    def attempt(detached: Detached, links: list[Link]) -> str:
        detached.detach(catalog.describe(warehouse, links))
        return drop

    def attach() -> None:
        if warehouse.rows(f"select 1 where {warehouse.oid_of(relation)} is null"):
            detached.rule_out_namesakes()
        detached.attach()
        detached.conclude()

    with warehouse.transaction():
        detached = with_detached(scope, relation, attempt)
        if detached.holds_any:
            warehouse.before_commit(attach)


def rename(scope: NodeScope, old: Relation, new: Relation) -> None:
    """Its dependents go with it, and come back if another relation takes its name."""
    warehouse = postgres_of(scope)
    dependents: list[Dependent] = []

    def attempt(links: list[Link]) -> str:
        dependents[:] = catalog.describe(warehouse, links)
        return locking(warehouse, old, dependents) + str(scope.call("get_rename_sql", old, new.identifier))

    with warehouse.transaction():
        with_short_waits(warehouse, old, attempt)
        if dependents:
            _renamed.setdefault(scope, []).append((old, old.replace_path(identifier=new.identifier)))
            warehouse.before_commit(lambda: bring_back_dependents(scope))


def bring_back_dependents(scope: NodeScope) -> None:
    """Where a name has been taken again, the two renames are undone and done as one exchange."""
    warehouse = postgres_of(scope)
    for name, backup in list(_renamed.get(scope, ())):
        found = catalog.shapes(warehouse, warehouse.oid_of(name), warehouse.oid_of(backup))
        if len(found) < 2:
            continue
        _renamed[scope].remove((name, backup))
        new, old = (name.incorporate(type=KINDS[shape.kind]) for shape in found)
        aside = scope.dialect.working_name(str(name.identifier), "__dbt_swap")
        backup = backup.incorporate(type=old.type)
        with warehouse.transaction():
            warehouse.execute(scope.call("get_rename_sql", new, aside))
            warehouse.execute(scope.call("get_rename_sql", backup, name.identifier))
            Exchange(scope, new.replace_path(identifier=aside), old, backup).perform()
