"""What Snowflake records of a relation: when it last changed, its comment and its columns."""

import threading
from typing import Any

from tui_transform.engine.adapters.session import QueryResult
from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.context.results import StoredResult
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import ErrorKind, TransformError, refusal
from tui_transform.engine.core.nodes import Source
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.warehouses.snowflake.adapter import snowflake_of
from tui_transform.engine.warehouses.snowflake.macros.sessions import shown_row
from tui_transform.engine.warehouses.snowflake.syntax import text_literal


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
        raise refusal(
            f"{source.render()} is a view, and Snowflake records only when its definition changed.",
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


@builtin
def snowflake__list_names_with_column(scope: NodeScope, schema: Relation, column: str) -> set[str]:
    """A schema that cannot be listed must not stop the models in it."""
    with ddl.unless_refused():
        rows = snowflake_of(scope).records(f"show columns like {text_literal(column)} in schema {schema}")
        return {row["table_name"] for row in rows if row["column_name"].lower() == column}
    return set()


@builtin
def snowflake__fetch_relation_comment(scope: NodeScope, relation: Relation) -> str | None:
    return shown_row(scope, "objects", relation).get("comment")
