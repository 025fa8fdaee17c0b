"""Asking when a source was last loaded. Each result is one row: that time, and the present one."""

from typing import Any

from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.registry import dispatched
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import refusal
from tui_transform.engine.core.relation import Relation

BUILT_WITH = ()


def fetch_freshness(scope: NodeScope, name: str, loaded_at: str, clauses: str = "") -> Any:
    """Select the expression `loaded_at`, and store the result under `name`."""
    now = scope.call("current_timestamp")
    sql = f"select {loaded_at} as max_loaded_at, {now} as snapshotted_at\n{clauses}"
    ddl.send(scope, sql, name, fetch_result=True)
    return scope.results.get(name)


@dispatched
def collect_freshness(scope: NodeScope, source: Relation, loaded_at_field: str, filter: str | None) -> Any:
    clauses = f"from {source}\nwhere {filter}\n" if filter else f"from {source}"
    return fetch_freshness(scope, "collect_freshness", f"max({loaded_at_field})", clauses)


@dispatched
def collect_freshness_custom_sql(scope: NodeScope, source: Relation, loaded_at_query: str) -> Any:
    query = scope.syntax.without_final_semicolon(loaded_at_query)
    return fetch_freshness(scope, "collect_freshness_custom_sql", f"(\n{query}\n)")


@dispatched
def collect_freshness_from_metadata(scope: NodeScope, source: Relation) -> Any:
    """A warehouse that records when each table last changed has its own form of this."""
    raise refusal(
        "This source needs a loaded_at_field or a loaded_at_query: "
        f"{scope.runtime.adapter.type} does not record when a table last changed."
    )
