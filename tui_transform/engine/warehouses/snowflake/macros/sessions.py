"""`snowflake_warehouse` and `query_tag`, which hold for as long as a node is being built."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tui_transform.engine.adapters.activity import uncancellable
from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.registry import builtin, dispatched
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.templating.macros import PythonMacro
from tui_transform.engine.warehouses.snowflake.adapter import SnowflakeAdapter, snowflake_of
from tui_transform.engine.warehouses.snowflake.syntax import like_pattern, spelled, stored_name, text_literal


def shown_row(scope: NodeScope, what: str, relation: Relation) -> dict[str, Any]:
    """The relation's row in a SHOW of its schema, or nothing."""
    adapter = snowflake_of(scope)
    name = adapter.fold(relation)[2]
    rows = adapter.records(f"show {what} like {like_pattern(name)} in schema {relation.without_identifier()}")
    return next((row for row in rows if row["name"] == name), {})  # in a pattern, `_` is any character


@builtin
@contextmanager
def snowflake__node_session(scope: NodeScope, materialization: Any) -> Iterator[None]:
    # A project's own materializations call `set_query_tag` themselves.
    by_macros = isinstance(materialization, PythonMacro) and not scope.uses_builtin(
        "set_query_tag", "unset_query_tag"
    )
    with _on_its_warehouse(scope), _tagged_by_macros(scope) if by_macros else _tagged(scope):
        yield


@contextmanager
def _on_its_warehouse(scope: NodeScope) -> Iterator[None]:
    wanted = scope.config.get("snowflake_warehouse")
    adapter = snowflake_of(scope)
    previous = _warehouse_in_use(adapter) if wanted else None
    if not wanted or stored_name(wanted) == stored_name(previous or ""):
        yield
        return
    adapter.execute(f"use warehouse {wanted}")
    try:
        yield
    finally:
        with _putting_back(scope):
            if previous:
                adapter.execute(f"use warehouse {previous}")
            else:  # no statement returns a session to having none
                adapter.session.reusable = False


def _warehouse_in_use(adapter: SnowflakeAdapter) -> str | None:
    """Until its first reply, a connection knows only what the profile says."""
    reported = adapter.session.warehouse
    return (
        adapter.settings.warehouse
        if reported in (None, adapter.settings.warehouse)
        else spelled(str(reported))
    )


@contextmanager
def _putting_back(scope: NodeScope) -> Iterator[None]:
    """A connection that cannot be put as it was is closed when the node ends."""
    try:
        with uncancellable():
            yield
    except TransformError:
        snowflake_of(scope).session.reusable = False


@contextmanager
def _tagged(scope: NodeScope) -> Iterator[None]:
    if not (tag := scope.config.get("query_tag")):
        yield
        return
    session = snowflake_of(scope).session
    session.query_tag = str(tag)
    try:
        yield
    finally:
        session.query_tag = None


@contextmanager
def _tagged_by_macros(scope: NodeScope) -> Iterator[None]:
    original = scope.call("set_query_tag")
    try:
        yield
    except TransformError:
        with _putting_back(scope):
            scope.call("unset_query_tag", original)
        raise
    scope.call("unset_query_tag", original)


@builtin
def get_current_query_tag(scope: NodeScope) -> Any:
    shown = ddl.execute(scope, "show parameters like 'query_tag' in session", fetch=True)
    return shown.rows[0][1] if shown.rows else None


@dispatched
def set_query_tag(scope: NodeScope) -> Any:
    """Returns the tag that the session had."""
    if not (tag := scope.config.get("query_tag")):
        return None
    original = scope.call("get_current_query_tag")
    _tag_session(scope, tag)
    return original


@dispatched
def unset_query_tag(scope: NodeScope, original_query_tag: Any) -> str:
    if scope.config.get("query_tag"):
        _tag_session(scope, original_query_tag)
    return ""


def _tag_session(scope: NodeScope, tag: Any) -> None:
    change = f"set query_tag = {text_literal(str(tag))}" if tag else "unset query_tag"
    ddl.execute(scope, f"alter session {change}")
