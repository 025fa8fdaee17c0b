"""The `materialized_view` materialization, and the macros from which projects make their own."""

from typing import Any, NamedTuple

from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.context.results import store_raw_result
from tui_transform.engine.builtins.macros.creation import check_contract, sql_header
from tui_transform.engine.builtins.macros.relations import script
from tui_transform.engine.builtins.materializations import steps
from tui_transform.engine.builtins.registry import builtin, dispatched, materialization
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.warehouses.postgres.adapter import postgres_of
from tui_transform.engine.warehouses.postgres.macros.replacing import changes_last
from tui_transform.engine.warehouses.postgres.swap import catalog
from tui_transform.engine.warehouses.postgres.swap.fittings import (
    Fitting,
    fittings_of,
    making,
    undoing,
    without,
)
from tui_transform.engine.warehouses.postgres.swap.locks import with_short_waits

BUILT_WITH = ("model",)


class _Differences(NamedTuple):
    in_query: bool
    extra_indexes: list[Fitting]
    missing_indexes: list[Fitting]
    grants: list[Fitting]  # that it has now


@materialization("materialized_view", adapter="postgres")
def materialized_view(scope: NodeScope) -> dict[str, list[Relation]]:
    target = scope.this.incorporate(type="materialized_view")
    policy = steps.configuration_policy(scope)
    existing = scope.warehouse.find_relation(target)
    stays = existing is not None and existing.type == target.type and not scope.call("should_full_refresh")
    with steps.building(scope, target, replaces=not stays), steps.atomically(scope):
        if stays and changes_last(scope):
            _bring_up_to_date(scope, target, policy)
        else:
            _build(scope, target)
    return {"relations": [target]}


def _build(scope: NodeScope, target: Relation) -> None:
    def create(relation: Relation) -> None:
        ddl.send(scope, scope.call("get_create_materialized_view_as_sql", relation, scope.sql), "main")

    steps.replace(scope, target, create, in_place=False)


def _bring_up_to_date(scope: NodeScope, target: Relation, policy: str) -> None:
    warehouse = postgres_of(scope)
    found = _compare(scope, target)
    if (found.extra_indexes or found.missing_indexes) and policy != "apply":
        text = f"Configuration changes were identified and `on_configuration_change` was set to `{policy}`"
        if policy == "fail":
            raise TransformError(f"{text} for `{target}`", hint="Its indexes differ. Use --full-refresh.")
        scope.warn(f"{text} for `{target}`")
        store_raw_result(scope, "main", f"skip {target}", "skip", -1)
    elif found.in_query:  # a refresh would have kept its grants and comment
        before = warehouse.find_relation(target)
        _build(scope, target)
        comment = before.comment if before else None
        if kept := making(found.grants) + (scope.call("get_mark_sql", target, comment) if comment else ""):
            warehouse.execute(kept)
    else:
        refresh = str(scope.call("refresh_materialized_view", target))

        def attempt(links: list[catalog.Link]) -> str:
            if found.extra_indexes:
                warehouse.execute(undoing(found.extra_indexes))
            ddl.send(scope, refresh, "main")
            return making(found.missing_indexes)

        with_short_waits(warehouse, target, attempt)


def _compare(scope: NodeScope, target: Relation) -> _Differences:
    """With an empty one made from the code, so that the server spells both in the same way."""
    warehouse = postgres_of(scope)
    probe = scope.call("make_intermediate_relation", target)
    scope.call("drop_relation_if_exists", warehouse.find_relation(probe))
    warehouse.execute("savepoint dbt_probe")
    ddl.send(scope, _creating(scope, probe, scope.sql, "with no data"))
    old, new = catalog.shapes(warehouse, warehouse.oid_of(target), warehouse.oid_of(probe))
    present, wanted = (fittings_of(warehouse, str(one.oid), target.render()) for one in (old, new))
    warehouse.execute("rollback to dbt_probe;\nrelease dbt_probe")
    indexes = [one for one in present if one.kind == "index"]
    configured = [one for one in wanted if one.kind == "index"]
    return _Differences(
        (old.query, old.signature) != (new.query, new.signature),
        without(indexes, configured),
        without(configured, indexes),
        [one for one in present if one.kind == "grant" and one.column is None],
    )


def _creating(scope: NodeScope, relation: Relation, sql: str, ending: str = "") -> str:
    check_contract(scope, sql)
    indexes = [scope.call("get_create_index_sql", relation, one) for one in scope.config.get("indexes") or ()]
    query = scope.syntax.without_final_semicolon(sql)
    create = f"{sql_header(scope)}create materialized view {relation.render()} as (\n{query}\n) {ending}"
    return script(create, *filter(None, indexes))


@dispatched
def get_create_materialized_view_as_sql(scope: NodeScope, relation: Relation, sql: str) -> str:
    return _creating(scope, relation, sql)


@dispatched
def refresh_materialized_view(scope: NodeScope, relation: Relation) -> str:
    return f"refresh materialized view {relation.render()}"


@dispatched
def drop_materialized_view(scope: NodeScope, relation: Relation) -> str:
    return f"drop materialized view if exists {relation.render()} cascade"


@dispatched
def get_rename_materialized_view_sql(scope: NodeScope, relation: Relation, new_name: str) -> Any:
    return scope.call("get_rename_sql", relation.incorporate(type="materialized_view"), new_name)


@builtin
def postgres__get_create_sql(scope: NodeScope, relation: Relation, sql: str) -> Any:
    is_ours = relation.type == "materialized_view"
    return scope.call(
        "get_create_materialized_view_as_sql" if is_ours else "default__get_create_sql", relation, sql
    )
