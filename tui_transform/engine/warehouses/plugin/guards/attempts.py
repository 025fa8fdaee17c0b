"""Asking a warehouse about keys in SQL of our own, which it may refuse without breaking the build."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.marks.stored import accumulates
from tui_transform.engine.builtins.materializations.merging.null_keys import any_null
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import ErrorKind, TransformError
from tui_transform.engine.warehouses.plugin.dialect import PluginDialect

Macro = Callable[..., Any]

# The forms that the guards use.
_SAMPLE = """select max(case when n is null then 1 else 0 end) as dbt_sample
from (select n, count(*) over (partition by n) as __dbt_count from (select 1 as n) as dbt_one) as dbt_rows
group by n having count(*) > 0 limit 1"""


def is_accepted(scope: NodeScope, sql: str) -> bool:
    """Only before the materialization starts, since a failure may end its transaction."""
    with ddl.unless_refused():
        with scope.warehouse.transaction():
            scope.warehouse.execute(sql)
        return True
    return False


def try_guards_sql(scope: NodeScope) -> None:
    """Once a command, and so not in a transaction that has work to lose."""
    if scope.runtime.shared_if_made("guards can ask") is None:
        accepted = is_accepted(scope, _SAMPLE)
        scope.runtime.shared("guards can ask", lambda: accepted)
        if not accepted:
            ddl.warn_once(scope, "Keys and casts are not checked: the warehouse refuses the SQL for that.")


def can_ask(scope: NodeScope, *relations: Any) -> bool:
    """A project's own materialization may pass a name or a subquery, whose columns cannot be listed."""
    are_relations = all(scope.warehouse.engine_relation(one) is not None for one in relations)
    return accumulates(scope) and are_relations and bool(scope.runtime.shared_if_made("guards can ask"))


@contextmanager
def where_possible(scope: NodeScope, checked: str) -> Iterator[None]:
    """A check that the warehouse refuses is left out, unless the refusal has undone the node's work."""
    warehouse = scope.warehouse
    was_open = warehouse.in_transaction
    try:
        yield
    except TransformError as error:
        if error.kind is not ErrorKind.DATABASE or (was_open and not _is_still_open(scope)):
            raise
        reason = " ".join(error.message.split())
        scope.inform(f"The {checked} of {scope.this} could not be checked: {reason}")


def _is_still_open(scope: NodeScope) -> bool:
    try:
        return scope.warehouse.in_transaction and bool(scope.query("select 1 as n"))
    except TransformError:
        return False


def dialect_of(scope: NodeScope) -> PluginDialect:
    return cast(PluginDialect, scope.dialect)


def keys_with_nulls(scope: NodeScope, rows: str, keys: Sequence[str]) -> list[str]:
    counts = (
        f"count(case when ({key}) is null then 1 end) as dbt_nulls_{index}" for index, key in enumerate(keys)
    )
    found = scope.query(f"select {', '.join(counts)} from {rows} where {any_null(keys)}")
    return [key for row in found for key, nulls in zip(keys, row, strict=True) if nulls]


def comparable_columns(scope: NodeScope, columns: Iterable[Column]) -> list[str]:
    """Other types may have no equality. A plugin may also list a struct's fields, as `struct.field`."""
    return [
        scope.dialect.quote(column.name)
        for column in columns
        if "." not in column.name and dialect_of(scope).is_scalar(column.dtype)
    ]


def key_type(scope: NodeScope, key: str, columns: Iterable[Column]) -> str:
    """Empty for an expression."""
    name = scope.dialect.bare_name(key)
    return next((column.dtype for column in columns if column.name.lower() == name), "")
