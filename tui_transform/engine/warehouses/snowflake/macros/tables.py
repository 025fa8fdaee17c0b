"""Creating, cloning and changing tables and views."""

from collections.abc import Iterable
from typing import Any

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.macros.creation import check_contract, sql_header
from tui_transform.engine.builtins.macros.relations import keyword, make_intermediate_relation
from tui_transform.engine.builtins.materializations import steps
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.relation import LASTING_DRAFT_SUFFIX, Relation
from tui_transform.engine.warehouses.snowflake.macros.clauses import (
    clustering_key,
    configured,
    drops_old_grants,
    grants_clause,
    refuse_iceberg,
    table_kind,
    words,
)
from tui_transform.engine.warehouses.snowflake.macros.contracts import as_contracted, check_contract_for_table
from tui_transform.engine.warehouses.snowflake.syntax import text_literal


def create_as(scope: NodeScope, kind: str, relation: Relation, options: str, sql: str) -> str:
    return (
        f"{sql_header(scope)}{words('create or replace', kind, relation.render(), options)} as (\n{sql}\n);"
    )


@builtin
def snowflake__create_table_as(
    scope: NodeScope, temporary: bool, relation: Relation, compiled_code: str, language: str = "sql"
) -> Any:
    refuse_iceberg(scope)
    if language == "python":
        return scope.call("py_write_table", compiled_code, relation, temporary)
    if language != "sql":
        raise TransformError(f"Snowflake cannot build a table from {language}.")
    if temporary:  # named in full, since a session need not have a current schema
        return create_as(scope, "temporary table", relation, "", as_contracted(scope, compiled_code))
    check_contract_for_table(scope, compiled_code)
    return _lasting_table(scope, relation, compiled_code)


def _lasting_table(scope: NodeScope, relation: Relation, query: str) -> str:
    options = words(
        grants_clause(scope),
        configured(scope, "copy_tags", "row_access_policy", "table_tag", "change_tracking"),
    )
    if scope.has_contract:
        options = words(scope.call("get_table_columns_and_constraints"), options)
        query = scope.call("get_select_subquery", query)
    changes = []
    if key := clustering_key(scope):  # rows that arrive in order need no reclustering
        query = f"select * from (\n{query}\n) order by {key}"
        changes.append(f"cluster by ({key})")
        if scope.config.get("automatic_clustering"):
            changes.append("resume recluster")
    create = create_as(scope, table_kind(scope), relation, words(options, _partial_mark(scope)), query)
    return "\n".join([create, *(f"alter table {relation.render()} {change};" for change in changes)])


@builtin
def snowflake__replace_node_table(scope: NodeScope, target: Relation, code: str | None) -> None:
    """Snowpark cannot say `ignore grants` or `copy tags`, so its table then comes by way of a draft."""
    needs_clause = drops_old_grants(scope) or scope.config.get("copy_tags")
    swaps = code is None and scope.language == "python" and needs_clause
    steps.replace_with_rows(scope, target, code, in_place=not swaps)


@builtin
def snowflake__create_view_as(scope: NodeScope, relation: Relation, sql: str) -> Any:
    return scope.call("snowflake__create_view_as_with_temp_flag", relation, sql)


@builtin
def snowflake__create_view_as_with_temp_flag(
    scope: NodeScope, relation: Relation, sql: str, is_temporary: bool = False
) -> str:
    if is_temporary:
        return create_as(scope, "temporary view", relation, "", as_contracted(scope, sql))
    check_contract(scope, sql)
    options = words(grants_clause(scope), configured(scope, "row_access_policy", "table_tag"))
    documented = scope.provided("config").persist_column_docs() and scope.resolve("model").get("columns")
    if documented:
        described = scope.call("get_column_schema_from_query", sql, scope.config.get("sql_header"))
        names = [column.name for column in described]
        present = scope.call("validate_doc_columns", relation, documented, names)
        options = words(scope.call("get_persist_docs_column_list", present, names), options)
    kind = words(scope.config.get("secure") and "secure", "view")
    return create_as(scope, kind, relation, words(options, _partial_mark(scope)), sql)


def _partial_mark(scope: NodeScope) -> str:
    """DDL commits, so a run that died before its COMMENT statement would leave the relation unmarked."""
    return f"comment = {text_literal(str(scope.mark))}" if scope.mark and scope.mark.is_partial else ""


@builtin
def snowflake__create_or_replace_view(scope: NodeScope) -> Any:
    return scope.resolve("dbt")["create_or_replace_view"]()


@builtin
def snowflake__get_replace_view_sql(scope: NodeScope, relation: Relation, sql: str) -> Any:
    return scope.call("create_view_as", relation, sql)


@builtin
def snowflake__make_intermediate_relation(
    scope: NodeScope, base_relation: Relation, suffix: str = LASTING_DRAFT_SUFFIX
) -> Relation:
    """Not the name of a temporary table: one left on the connection by a failed run would hide the draft."""
    return make_intermediate_relation(scope, base_relation, suffix)


@builtin
def snowflake__swap_in_relation(
    scope: NodeScope, draft: Relation, target: Relation, existing: Relation
) -> None:
    """One statement replaces a table by a table. Snowflake has none that changes a relation's kind."""
    if not (existing.is_table and target.is_table):
        steps.swap_in_relation(scope, draft, target, existing)
        return
    copies_grants = scope.call("copy_grants")
    if copies_grants or scope.config.get("copy_tags"):  # a swap would leave them with the old rows
        ddl.send(scope, _clone(scope, target, draft, copies_grants))
        if clustering_key(scope):  # which starts suspended in a clone
            ddl.send(scope, f"alter table {target.render()} resume recluster")
    else:
        ddl.send(scope, f"alter table {target.render()} swap with {draft.render()}")
    ddl.drop(scope, draft)


@builtin
def snowflake__create_or_replace_clone(
    scope: NodeScope, this_relation: Relation, defer_relation: Relation
) -> str:
    return _clone(scope, this_relation, defer_relation)


def _clone(scope: NodeScope, copy: Relation, original: Relation, copies_grants: bool = False) -> str:
    return words(
        f"create or replace {table_kind(scope)} {copy.render()} clone {original.render()}",
        "copy grants" if copies_grants else grants_clause(scope),
        configured(scope, "copy_tags"),
    )


@builtin
def snowflake__get_drop_sql(scope: NodeScope, relation: Relation) -> Any:
    if relation.is_table or relation.is_view:
        return scope.call("default__get_drop_sql", relation)
    return f"drop {keyword(relation)} if exists {relation.render()}"


@builtin
def snowflake__drop_view(scope: NodeScope, relation: Relation) -> str:
    return f"drop view if exists {relation.render()}"


@builtin
def snowflake__alter_relation_add_remove_columns(
    scope: NodeScope,
    relation: Relation,
    add_columns: Iterable[Column] | None = None,
    remove_columns: Iterable[Column] | None = None,
) -> str:
    changes = {
        "add": [f"{scope.dialect.quote(one.name)} {one.expanded_data_type}" for one in add_columns or ()],
        "drop": [scope.dialect.quote(one.name) for one in remove_columns or ()],
    }
    for action, columns in changes.items():
        if columns:
            ddl.send(scope, f"alter table {relation.render()} {action} column {', '.join(columns)}")
    return ""
