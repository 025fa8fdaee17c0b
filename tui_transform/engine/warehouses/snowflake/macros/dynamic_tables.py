"""Dynamic tables, which Snowflake keeps up to date by itself. A run only keeps their definition so."""

from collections.abc import Mapping
from typing import Any

from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.context.results import store_raw_result
from tui_transform.engine.builtins.macros.creation import check_contract
from tui_transform.engine.builtins.materializations import steps
from tui_transform.engine.builtins.registry import builtin, materialization
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import refusal
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.warehouses.snowflake.adapter import snowflake_of
from tui_transform.engine.warehouses.snowflake.macros.clauses import configured, refuse_iceberg, words
from tui_transform.engine.warehouses.snowflake.macros.dynamic_settings import (
    Settings,
    configured_settings,
    frozen_condition,
)
from tui_transform.engine.warehouses.snowflake.macros.sessions import shown_row
from tui_transform.engine.warehouses.snowflake.macros.tables import create_as
from tui_transform.engine.warehouses.snowflake.syntax import canonical


@materialization("dynamic_table", adapter="snowflake")
def dynamic_table(scope: NodeScope) -> dict[str, list[Relation]]:
    refuse_iceberg(scope)
    target = scope.this.incorporate(type="dynamic_table")
    settings = configured_settings(scope)
    existing = scope.warehouse.find_relation(target)
    with steps.hooks_around(scope):
        may_stay = (
            existing is not None and existing.is_dynamic_table and not scope.call("should_full_refresh")
        )
        shown = shown_row(scope, "dynamic tables", target) if may_stay else {}
        is_kept = bool(shown) and _updated_in_place(scope, target, settings, shown)
        if is_kept:
            _leave_current_comments(scope, target, shown)
        else:
            steps.replace(scope, target, lambda relation: _create(scope, relation), in_place=True)
        scope.warehouse.remember(target)
        if not settings.is_scheduled:
            ddl.send(scope, scope.call("snowflake__refresh_dynamic_table", target), "refresh")
        steps.annotate(scope, target, existing, replaces=not is_kept)
    return {"relations": [target]}


def _create(scope: NodeScope, relation: Relation) -> None:
    ddl.send(scope, scope.call("snowflake__get_create_dynamic_table_as_sql", relation, scope.sql), "main")


def _updated_in_place(
    scope: NodeScope, target: Relation, settings: Settings, shown: Mapping[str, Any]
) -> bool:
    """False if the table must be made afresh."""
    policy = steps.configuration_policy(scope)
    cause = _cause_to_rebuild(scope, target, settings, shown)
    changes = list(settings.changes_from(shown))
    if (cause or changes) and policy != "apply":
        text = (
            f"{target} has changed ({cause or '; '.join(changes)}), and on_configuration_change is {policy}."
        )
        if policy == "fail":
            raise refusal(text)
        scope.warn(text)
    elif cause and frozen_condition(shown):
        raise refusal(
            f"{target} has changed ({cause}), and making it afresh would lose its frozen rows.",
            hint="Run with --full-refresh to compute them again, or set on_configuration_change: continue.",
        )
    elif cause:
        return False
    elif changes:
        ddl.send(scope, ";\n".join(f"alter dynamic table {target} {change}" for change in changes), "main")
        return True
    store_raw_result(scope, "main", f"skip {target}", "skip", -1)
    return True


def _leave_current_comments(scope: NodeScope, target: Relation, shown: Mapping[str, Any]) -> None:
    """Narrows `persist_docs` to the comments that have changed."""
    wanted = dict(scope.config.get("persist_docs") or {})
    model = scope.resolve("model")
    if not wanted or not scope.uses_builtin("persist_docs", "alter_relation_comment", "alter_column_comment"):
        return
    if shown.get("comment") == model.get("description"):
        wanted["relation"] = False
    if wanted.get("columns") and model.get("columns"):
        comments = {
            row["name"]: row.get("comment") for row in snowflake_of(scope).records(f"describe table {target}")
        }
        present = scope.call("validate_doc_columns", target, model["columns"], comments).values()
        wanted["columns"] = any(
            (one.get("description") or "") != (comments[one["stored_name"]] or "") for one in present
        )
    scope.config = scope.config | {"persist_docs": wanted}


def _cause_to_rebuild(
    scope: NodeScope, target: Relation, settings: Settings, shown: Mapping[str, Any]
) -> str | None:
    request = scope.runtime.request
    definition = canonical(shown.get("text") or "")
    # Under --empty and --sample the query differs without having been edited.
    if definition and not (request.empty or request.sample) and not _is_defined_by(definition, scope.sql):
        return "its query"
    if settings.refresh_mode not in ("AUTO", str(shown.get("refresh_mode")).upper()):
        return "its refresh_mode"
    if (transient := scope.config.get("transient")) is not None:
        kind = shown_row(scope, "tables", target).get("kind")
        if bool(transient) != (kind == "TRANSIENT"):
            return "whether it is transient"
    return None


def _is_defined_by(definition: str, sql: str) -> bool:
    query = canonical(sql).rstrip("; ")
    return definition.rstrip("; ").endswith((f" AS ( {query} )", f" AS {query}"))


@builtin
def snowflake__get_create_dynamic_table_as_sql(scope: NodeScope, relation: Relation, sql: str) -> str:
    check_contract(scope, sql)
    config = scope.config
    settings = configured_settings(scope)
    transient = config.get("transient")
    if transient is None:
        transient = scope.runtime.project.flags.get("snowflake_default_transient_dynamic_tables")
    options = words(
        settings.schedule(),
        f"warehouse = {settings.warehouse}",
        settings.initialization_warehouse
        and f"initialization_warehouse = {settings.initialization_warehouse}",
        f"refresh_mode = {settings.refresh_mode}",
        f"initialize = {str(config.get('initialize') or 'on_create').upper()}",
        configured(scope, "row_access_policy", "table_tag"),
        settings.cluster_by and f"cluster by ({settings.cluster_by})",
        configured(scope, "copy_grants"),
        settings.immutable_where and f"immutable where ({settings.immutable_where})",
    )
    return create_as(scope, words(transient and "transient", "dynamic table"), relation, options, sql)


@builtin
def snowflake__refresh_dynamic_table(scope: NodeScope, relation: Relation) -> str:
    return f"alter dynamic table {relation.render()} refresh"


@builtin
def snowflake__get_create_sql(scope: NodeScope, relation: Relation, sql: str) -> Any:
    macro = (
        "snowflake__get_create_dynamic_table_as_sql"
        if relation.is_dynamic_table
        else "default__get_create_sql"
    )
    return scope.call(macro, relation, sql)
