"""The engine's own questions, whose usual SQL not every warehouse takes."""

import re
from collections.abc import Container
from datetime import datetime
from functools import cache
from typing import Any

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.adapters.session import QueryResult
from tui_transform.engine.builtins.context.results import StoredResult
from tui_transform.engine.builtins.macros import freshness
from tui_transform.engine.builtins.registry import dispatched
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.sql.dialect import NUMBERS, TypeFamily
from tui_transform.engine.warehouses.plugin.context import plugin_of


@dispatched
def collect_freshness_from_metadata(scope: NodeScope, source: Relation) -> Any:
    adapter = plugin_of(scope)
    if not adapter.description.knows_last_change:
        return freshness.collect_freshness_from_metadata(scope, source)
    response, found = adapter.call(adapter.instance.calculate_freshness_from_metadata, source)
    rows = [(found["max_loaded_at"], found["snapshotted_at"])]
    return StoredResult(QueryResult(rows=rows, response=response.to_dict(omit_none=True) if response else {}))


@dispatched
def get_search_path(scope: NodeScope) -> list[tuple[str, str]]:
    """Unknown, so only a whole name is taken for a relation's."""
    return []


@dispatched
def get_time_condition(
    scope: NodeScope, event_time: str, start: datetime | None, end: datetime | None
) -> str:
    from tui_transform.engine.warehouses.plugin.dbt_side.loaded import time_filter

    relation = plugin_of(scope).relations.theirs(scope.this)
    return str(relation._render_event_time_filtered(time_filter(event_time, (start, end))))


@dispatched
def start_of_value(scope: NodeScope, column: Column, length: int) -> str | None:
    return f"substring({column.quoted}, 1, {length})" if column.is_string() else None


class _NamesWithColumn(Container[str]):
    """It describes only the relations that it is asked about, since each takes a query."""

    def __init__(self, scope: NodeScope, schema: Relation, column: str) -> None:
        self._warehouse = scope.warehouse
        self._schema = schema
        self._column = column
        self._has_column = cache(self._describe)

    def __contains__(self, name: object) -> bool:
        return self._has_column(str(name))

    def _describe(self, name: str) -> bool:
        found = self._warehouse.find_relation(self._schema.replace_path(identifier=name))
        columns = () if found is None else self._warehouse.columns(found)
        return any(one.name.lower() == self._column for one in columns)


@dispatched
def list_names_with_column(scope: NodeScope, schema: Relation, column: str) -> Container[str]:
    return _NamesWithColumn(scope, schema, column)


@dispatched
def may_lose_values(scope: NodeScope, held: Column, fitted: Column) -> bool:
    """Its casts are unknown, so only numbers, text and times are tried. It refuses too large a number."""
    dialect = scope.dialect
    has = dialect.type_family(held.dtype)
    needs = dialect.type_family(fitted.dtype)
    if dialect.unsized(held.dtype) == dialect.unsized(fitted.dtype) and has is not TypeFamily.TEXT:
        return has is not None and _digits_after_point(held) > _digits_after_point(fitted)
    if has is TypeFamily.INTEGER:
        return needs is TypeFamily.FLOAT
    if has is TypeFamily.MOMENT:
        return needs is has and held.dtype.lower() != "date"
    return has is not None and (needs in NUMBERS or (needs is TypeFamily.MOMENT and has is TypeFamily.TEXT))


def _digits_after_point(column: Column) -> float:
    """Of a decimal or a time. Without a size it may have any number."""
    sized = re.search(r"(\d+)\s*\)", column.data_type)
    return int(sized[1]) if sized else float("inf")
