"""Finding, naming, dropping and renaming relations and schemas."""

from typing import Any

from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.registry import builtin, dispatched
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.relation import BACKUP_SUFFIX, DRAFT_SUFFIX, Relation


def keyword(relation: Relation) -> str:
    """The relation's type as SQL spells it."""
    return (relation.type or "table").replace("_", " ")


@builtin
def load_cached_relation(scope: NodeScope, relation: Relation) -> Relation | None:
    return scope.find_relation(ddl.checked_relation(relation)) if scope.execute else None


@builtin
def load_relation(scope: NodeScope, relation: Relation) -> Any:
    return scope.call("load_cached_relation", relation)


@dispatched
def get_or_create_relation(
    scope: NodeScope, database: str | None, schema: str, identifier: str, type: str
) -> list[Any]:
    """Whether it exists, and its name. Despite the name, it creates nothing in the warehouse."""
    wanted = scope.runtime.adapter.relation(database, schema, identifier, type)
    existing = load_cached_relation(scope, wanted)
    return [False, wanted] if existing is None else [True, existing]


def _suffixed(scope: NodeScope, relation: Relation, suffix: str) -> Relation:
    return relation.replace_path(identifier=scope.dialect.working_name(str(relation.identifier), str(suffix)))


@dispatched
def make_intermediate_relation(
    scope: NodeScope, base_relation: Relation, suffix: str = DRAFT_SUFFIX
) -> Relation:
    return _suffixed(scope, base_relation, suffix)


@dispatched
def make_temp_relation(scope: NodeScope, base_relation: Relation, suffix: str = DRAFT_SUFFIX) -> Relation:
    """Batches that run at once each get their own."""
    start = scope.window and scope.window[0]
    return _suffixed(scope, base_relation, f"{suffix}_{start:%Y%m%d%H}" if start else suffix)


@dispatched
def make_backup_relation(
    scope: NodeScope, base_relation: Relation, backup_relation_type: str, suffix: str = BACKUP_SUFFIX
) -> Relation:
    return _suffixed(scope, base_relation, suffix).incorporate(type=backup_relation_type)


@dispatched
def create_schema(scope: NodeScope, relation: Relation) -> str:
    schema = relation.without_identifier()
    ddl.send(scope, f"create schema if not exists {schema}", "create_schema")
    if scope.execute:
        scope.warehouse.remember(schema)
    return ""


@dispatched
def drop_schema(scope: NodeScope, relation: Relation) -> str:
    schema = relation.without_identifier()
    ddl.send(scope, f"drop schema if exists {schema} cascade", "drop_schema")
    if scope.execute:
        scope.warehouse.forget(schema)
    return ""


@dispatched
def drop_schema_named(scope: NodeScope, schema_name: str) -> Any:
    adapter = scope.runtime.adapter
    return scope.provided("adapter").drop_schema(adapter.relation(adapter.database, schema_name))


@dispatched
def drop_relation(scope: NodeScope, relation: Relation) -> str:
    if scope.execute:
        ddl.send(scope, scope.call("get_drop_sql", ddl.typed(scope, relation)), "drop_relation")
        scope.warehouse.forget(relation)
    return ""


@builtin
def drop_relation_if_exists(scope: NodeScope, relation: Relation | None) -> str:
    if relation and scope.execute:
        ddl.drop(scope, relation)
    return ""


@dispatched
def in_drop_order(scope: NodeScope, relations: list[Relation]) -> list[Relation]:
    """An order in which they can be dropped without CASCADE."""
    return relations


@dispatched
def get_drop_sql(scope: NodeScope, relation: Relation) -> Any:
    if relation.is_table or relation.is_view:
        return scope.call(f"drop_{relation.type}", relation)
    return f"drop {keyword(relation)} if exists {relation.render()} cascade"


@dispatched
def drop_table(scope: NodeScope, relation: Relation) -> str:
    return f"drop table if exists {relation.render()} cascade"


@dispatched
def drop_view(scope: NodeScope, relation: Relation) -> str:
    return f"drop view if exists {relation.render()} cascade"


@dispatched
def rename_relation(scope: NodeScope, from_relation: Relation, to_relation: Relation) -> str:
    if scope.execute:
        old = ddl.typed(scope, from_relation)
        sql = scope.call("get_rename_sql", old, to_relation.identifier)
        ddl.send(scope, sql, "rename_relation", auto_begin=True)
        ddl.note_rename(scope, old, to_relation)
    return ""


@dispatched
def get_rename_sql(scope: NodeScope, relation: Relation, new_name: str) -> str:
    quoted = scope.runtime.adapter.quoting.identifier
    name = relation.replace_path(identifier=new_name).quote(identifier=quoted)
    if not scope.dialect.renames_in_full:
        name = name.include(database=False, schema=False)
    return f"alter {keyword(relation)} {relation.render()} rename to {name.render()}"


def script(*statements: str) -> str:
    return ";\n".join(statement.strip().removesuffix(";") for statement in statements)


@dispatched
def get_rename_intermediate_sql(scope: NodeScope, relation: Relation) -> Any:
    draft = scope.call("make_intermediate_relation", relation)
    return scope.call("get_rename_sql", draft, relation.identifier)


@dispatched
def get_create_backup_sql(scope: NodeScope, relation: Relation) -> str:
    backup = scope.call("make_backup_relation", relation, relation.type)
    return script(
        scope.call("get_drop_sql", backup), scope.call("get_rename_sql", relation, backup.identifier)
    )


@dispatched
def get_drop_backup_sql(scope: NodeScope, relation: Relation) -> Any:
    return scope.call("get_drop_sql", scope.call("make_backup_relation", relation, relation.type))


@dispatched
def get_rename_table_sql(scope: NodeScope, relation: Relation, new_name: str) -> Any:
    return scope.call("get_rename_sql", relation.incorporate(type="table"), new_name)


@dispatched
def get_rename_view_sql(scope: NodeScope, relation: Relation, new_name: str) -> Any:
    return scope.call("get_rename_sql", relation.incorporate(type="view"), new_name)


@dispatched
def handle_existing_table(scope: NodeScope, full_refresh: bool, old_relation: Relation) -> Any:
    """Makes way for a view."""
    return scope.call("drop_relation_if_exists", old_relation)


@dispatched
def truncate_relation(scope: NodeScope, relation: Relation) -> str:
    ddl.send(scope, f"truncate table {relation.render()}", "truncate_relation", auto_begin=True)
    return ""
