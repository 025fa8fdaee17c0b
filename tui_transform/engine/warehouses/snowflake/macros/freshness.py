"""The freshness of sources that name no column: when Snowflake last saw each table change."""

import threading
from typing import Any

from tui_transform.engine.adapters.session import QueryResult
from tui_transform.engine.builtins.context.results import StoredResult
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import ErrorKind, TransformError
from tui_transform.engine.core.nodes import Source
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.warehouses.snowflake.macros.sessions import snowflake_of

BUILT_WITH = ()


@builtin
def snowflake__collect_freshness_from_metadata(scope: NodeScope, source: Relation) -> StoredResult:
    """One query answers for all the selected sources of a database."""
    database, schema, name = snowflake_of(scope).fold(source)
    key = f"last altered in {database}"
    with scope.runtime.shared(f"{key}: lock", threading.Lock):
        tables = scope.runtime.shared(key, lambda: _last_altered(scope, source))
    if (schema, name) not in tables:
        raise TransformError(
            f"{source.render()} does not exist, or the role may not see it.", ErrorKind.DATABASE
        )
    row = tables[schema, name]
    if row["table_type"] == "VIEW":
        raise TransformError(
            f"{source.render()} is a view, and Snowflake records only when its definition changed.",
            ErrorKind.RUNTIME,
            hint="Give the source a loaded_at_field or a loaded_at_query.",
        )
    moments = (row["last_altered"], row["snapshotted_at"])
    return StoredResult(QueryResult(["max_loaded_at", "snapshotted_at"], rows=[moments]))


def _last_altered(scope: NodeScope, source: Relation) -> dict[tuple[str, str], Any]:
    runtime = scope.runtime
    adapter = snowflake_of(scope)
    nodes = map(runtime.manifest.nodes.get, runtime.selected)
    selected = (runtime.relation_of(node) for node in nodes if isinstance(node, Source))
    neighbours = [one for one in selected if adapter.fold(one)[0] == adapter.fold(source)[0]]
    now = scope.call("current_timestamp")
    fields = f"table_schema, table_name, table_type, last_altered, {now} as snapshotted_at"
    (query,) = adapter.information_schema("tables", fields, [source, *neighbours])
    return {(row["table_schema"], row["table_name"]): row for row in adapter.records(query)}
