"""A snapshot's history cannot be made again, so no other kind of node may take its table."""

from threading import Lock

from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.marks.partial_inputs import ancestors
from tui_transform.engine.builtins.marks.stored import accumulates, count_rows, how_to_unmark
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError, refusal
from tui_transform.engine.core.marks import mark_in
from tui_transform.engine.core.nodes import Seed, Snapshot, Source
from tui_transform.engine.core.relation import Relation

_ID = "dbt_scd_id"
_META = {_ID, "dbt_updated_at", "dbt_valid_from", "dbt_valid_to"}


def refuse_replacing_history(scope: NodeScope) -> None:
    table = None if isinstance(scope.node, Snapshot) else scope.warehouse.find_relation(scope.this)
    if table is None or not table.is_table:
        return
    if mark_in(table.comment).snapshot:
        raise _refusal(scope, "which holds a snapshot's history", how_to_unmark(scope, table))
    if (not accumulates(scope) or scope.call("should_full_refresh")) and _looks_like_history(scope, table):
        raise _refusal(scope, "whose columns are those of a snapshot", f"drop table {table.render()}")


def _looks_like_history(scope: NodeScope, table: Relation) -> bool:
    """dbt leaves no mark. Its snapshots have ended versions, in columns that the node could not have made."""
    if not _has_version_ids(scope, table) or _reads_versions(scope):
        return False
    columns = {column.name.lower() for column in scope.call("get_columns_in_relation", table)}
    is_history = columns >= _META and count_rows(scope, table, "dbt_valid_to is not null") > 0
    return is_history and not _may_give_ids(scope)


def _has_version_ids(scope: NodeScope, relation: Relation) -> bool:
    schema = relation.without_identifier()
    key = f"relations with {_ID} in {scope.warehouse.fold(schema)}"
    with scope.runtime.shared(f"listing {key}", Lock):  # or every thread would ask
        names = scope.runtime.shared(key, lambda: scope.call("list_names_with_column", schema, _ID))
    return scope.warehouse.fold(relation)[2] in names


def _reads_versions(scope: NodeScope) -> bool:
    """If so the table may be an earlier copy, whose columns the model has just stopped selecting."""
    runtime = scope.runtime
    upstream = [runtime.manifest.nodes[unique_id] for unique_id in ancestors(runtime, scope.node)]
    if any(isinstance(node, Snapshot) for node in upstream):
        return True
    sources = (runtime.relation_of(node) for node in upstream if isinstance(node, Source))
    return any(not source.external and _has_version_ids(scope, source) for source in sources)


def _may_give_ids(scope: NodeScope) -> bool:
    if isinstance(scope.node, Seed):
        return _ID in map(str.lower, scope.call("load_agate_table").column_names)
    if not scope.sql or scope.language != "sql" or _ID in str(scope.config).lower():
        return True
    with ddl.unless_refused():
        columns = scope.call("get_column_schema_from_query", scope.sql)
        return any(column.name.lower() == _ID for column in columns)
    return True  # the query needs what a hook or its header sets up


def _refusal(scope: NodeScope, reason: str, release: str) -> TransformError:
    return refusal(
        f"'{scope.node.name}' would overwrite {scope.this}, {reason}.",
        hint=f"Give the {scope.node.resource_type} another alias, or rename the table. "
        f"To let it have the table:\n{release}",
    )
