"""Replacing, renaming, altering and dropping relations, in ways that keep the views on them."""

from collections.abc import Iterable
from typing import Any
from weakref import WeakKeyDictionary

from tui_transform.engine.adapters.activity import is_read_only
from tui_transform.engine.adapters.column import Column
from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.nodes import Buildable
from tui_transform.engine.core.relation import DRAFT_SUFFIX, Relation
from tui_transform.engine.sql.dialect import TypeFamily
from tui_transform.engine.warehouses.postgres.adapter import postgres_of
from tui_transform.engine.warehouses.postgres.swap import catalog, changes
from tui_transform.engine.warehouses.postgres.swap.catalog import Kind
from tui_transform.engine.warehouses.postgres.swap.exchange import Exchange, drop_sql, replace_bare_view

_indexed_as_draft: WeakKeyDictionary[NodeScope, bool] = WeakKeyDictionary()


def changes_last(scope: NodeScope) -> bool:
    """False while parsing, in a dry run and in a read-only command."""
    return scope.execute and not (scope.warehouse.is_dry_run or is_read_only())


def _may_have_dependents(scope: NodeScope, relation: Relation) -> bool:
    """A temporary table has no schema."""
    return bool(relation.schema and relation.include_policy.schema) and changes_last(scope)


def _is_being_built(scope: NodeScope, relation: Relation) -> bool:
    fold = scope.warehouse.fold
    node = scope.subject
    return isinstance(node, Buildable) and fold(relation) == fold(scope.runtime.relation_of(node))


@builtin
def postgres__replace_node_view(scope: NodeScope, target: Relation, sql: str) -> None:
    """Most nodes are views, and most views can be replaced without a draft."""
    existing = scope.warehouse.find_relation(target)
    is_ours = scope.uses_builtin(
        "get_create_view_as_sql", "create_view_as", "drop_relation", "rename_relation"
    )
    is_plain = is_ours and changes_last(scope) and not scope.config.get("sql_header")
    is_view = existing is not None and existing.is_view
    if not (is_plain and is_view and replace_bare_view(scope, target, sql)):
        scope.call("default__replace_node_view", target, sql)


@builtin
def postgres__swap_in_relation(
    scope: NodeScope, draft: Relation, target: Relation, existing: Relation
) -> None:
    """Indexes are made first, while readers can still use the old table."""
    if not changes_last(scope):
        scope.call("default__swap_in_relation", draft, target, existing)
        return
    warehouse = postgres_of(scope)
    has_indexes = target.is_table and scope.config.get("indexes") and _is_being_built(scope, target)
    with warehouse.transaction():
        if has_indexes and scope.uses_builtin("create_indexes"):
            scope.call("create_indexes", draft)
            _indexed_as_draft[scope] = True
        if scope.uses_builtin("drop_relation", "rename_relation"):
            Exchange(scope, draft.incorporate(type=target.type), existing).perform()
        else:
            changes.vacate(scope, existing)
            scope.call("default__swap_in_relation", draft, target, existing)


@builtin
def postgres__create_indexes(scope: NodeScope, relation: Relation) -> Any:
    return "" if _indexed_as_draft.pop(scope, False) else scope.call("default__create_indexes", relation)


@builtin
def postgres__drop_relation(scope: NodeScope, relation: Relation) -> Any:
    if not _may_have_dependents(scope, relation):
        return scope.call("default__drop_relation", relation)
    warehouse = postgres_of(scope)
    relation = ddl.typed(scope, relation)
    changes.bring_back_dependents(scope)
    _await_successor(scope, relation)
    changes.vacate(scope, relation, drop_sql(scope, relation))
    warehouse.forget(relation)
    return ""


@builtin
def postgres__in_drop_order(scope: NodeScope, relations: list[Relation]) -> list[Relation]:
    """A view comes before what it reads."""
    warehouse = postgres_of(scope)
    ((oids,),) = warehouse.rows(f"select array[{', '.join(map(warehouse.oid_of, relations))}]::oid[]")
    ranks = catalog.ranks(warehouse, {oid: () for oid in oids if oid})
    pairs = sorted(zip(oids, relations, strict=True), key=lambda pair: -ranks.get(pair[0], 0))
    return [relation for _, relation in pairs]


def _await_successor(scope: NodeScope, relation: Relation) -> None:
    """A node that drops its own relation is about to make another, which must be in one transaction."""
    warehouse = postgres_of(scope)
    if _is_being_built(scope, relation) and catalog.links_to(warehouse, warehouse.oid_of(relation)):
        warehouse.begin()


@builtin
def postgres__get_replace_sql(
    scope: NodeScope, existing_relation: Relation, target_relation: Relation, sql: str
) -> Any:
    """The caller sends the script, which says CASCADE, so the dependents must be off by then."""
    if _may_have_dependents(scope, existing_relation):
        _await_successor(scope, existing_relation)
        changes.vacate(scope, existing_relation)
    return scope.call("default__get_replace_sql", existing_relation, target_relation, sql)


@builtin
def postgres__rename_relation(scope: NodeScope, from_relation: Relation, to_relation: Relation) -> Any:
    if not _may_have_dependents(scope, from_relation):
        return scope.call("default__rename_relation", from_relation, to_relation)
    warehouse = postgres_of(scope)
    if DRAFT_SUFFIX in str(from_relation.identifier):  # which nothing reads
        scope.call("default__rename_relation", from_relation, to_relation)
    else:
        warehouse.begin()
        changes.rename(scope, ddl.typed(scope, from_relation), to_relation)
        ddl.note_rename(scope, from_relation, to_relation)
    changes.bring_back_dependents(scope)
    return ""


@builtin
def postgres__reset_csv_table(
    scope: NodeScope, model: Any, full_refresh: bool, old_relation: Any, agate_table: Any
) -> Any:
    """Emptying the table would run the actions of foreign keys on other tables' rows."""
    if not full_refresh and _may_have_dependents(scope, old_relation):
        warehouse = postgres_of(scope)
        dependents = catalog.dependents_of(warehouse, warehouse.oid_of(old_relation))
        if any(one.kind is Kind.FOREIGN_KEY for one in dependents):
            warehouse.begin()
            changes.change(scope, old_relation, "", lambda one: one.kind is Kind.FOREIGN_KEY)
    return scope.call("default__reset_csv_table", model, full_refresh, old_relation, agate_table)


@builtin
def postgres__alter_column_type(
    scope: NodeScope, relation: Relation, column_name: str, new_column_type: str
) -> str:
    """Text needs no cast, and one would cut it to length without a word."""
    column = scope.dialect.quote(column_name)
    is_text = scope.dialect.type_family(new_column_type) is TypeFamily.TEXT
    cast = "" if is_text else f" using {column}::{new_column_type}"
    if scope.execute:
        scope.warehouse.begin()
    _alter(scope, relation, [f"alter column {column} type {new_column_type}{cast}"], [column_name])
    return ""


@builtin
def postgres__alter_relation_add_remove_columns(
    scope: NodeScope,
    relation: Relation,
    add_columns: Iterable[Column] | None = None,
    remove_columns: Iterable[Column] | None = None,
) -> str:
    quote = scope.dialect.quote
    removed = [column.name for column in remove_columns or ()]
    actions = [f"add column {quote(column.name)} {column.data_type}" for column in add_columns or ()]
    if actions := actions + [f"drop column {quote(name)}" for name in removed]:
        _alter(scope, relation, actions, removed)
    return ""


def _alter(scope: NodeScope, table: Relation, actions: list[str], columns: list[str]) -> None:
    """`columns` are those that no dependent may use meanwhile."""
    sql = f"alter table {table.render()} {', '.join(actions)}"
    if not _may_have_dependents(scope, table):
        ddl.send(scope, sql)
        return
    warehouse = postgres_of(scope)
    names = {name for column in columns for name in (column, scope.dialect.quote(column))}
    shapes = catalog.shapes(warehouse, warehouse.oid_of(table)) if columns else []
    numbers = [column.number for shape in shapes for column in shape.columns if column.name in names]
    changes.change(scope, table, sql, lambda dependent: dependent.reads_any(numbers))
