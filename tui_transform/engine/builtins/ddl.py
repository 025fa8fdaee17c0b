"""Sending statements from Python, and changing relations through the macros that a project may override."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tui_transform.engine.adapters.adapter import QueryResult
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import ErrorKind, TransformError
from tui_transform.engine.core.relation import Relation


def execute(
    scope: NodeScope,
    sql: str,
    auto_begin: bool = False,
    fetch: bool = False,
    limit: int | None = None,
    bindings: Sequence[Any] | None = None,
) -> QueryResult:
    """What `statement` and `adapter.execute` come down to. While parsing, it sends nothing."""
    if not scope.execute:
        return QueryResult()
    if auto_begin:
        scope.warehouse.begin()
    return scope.warehouse.execute(scope.as_sent(str(sql)), fetch=fetch, limit=limit, bindings=bindings)


def send(scope: NodeScope, sql: str, name: str | None = None, **options: Any) -> None:
    """A `statement` block that opens no transaction. The one named "main" is the node's result."""
    scope.call("statement", name, **{"auto_begin": False, **options}, caller=lambda: sql)


@contextmanager
def unless_refused() -> Iterator[None]:
    """Like `suppress`, for the warehouse's own errors."""
    try:
        yield
    except TransformError as error:
        if error.kind is not ErrorKind.DATABASE:
            raise


def checked_relation(value: Any) -> Relation:
    if not isinstance(value, Relation):
        raise TransformError(
            f"A relation is needed here, not {value!r}.",
            hint="Use ref(), source(), this or api.Relation.create(). "
            "get_relation() gives none for a missing one.",
        )
    return value


def typed(scope: NodeScope, relation: Relation) -> Relation:
    """`this` and `ref()` do not say whether they are tables or views, but DROP and ALTER must."""
    if relation.type or not scope.execute:
        return relation
    existing = scope.warehouse.find_relation(relation)
    return relation.incorporate(type=existing.type if existing is not None else "table")


def create_schema(scope: NodeScope, relation: Relation) -> None:
    schema = relation.without_identifier()
    scope.call("create_schema", schema)
    scope.warehouse.commit()  # other connections must see it
    scope.warehouse.remember(schema)


def drop_schema(scope: NodeScope, relation: Relation) -> None:
    schema = relation.without_identifier()
    scope.call("drop_schema", schema)
    scope.warehouse.commit()
    scope.warehouse.forget(schema)


def drop(scope: NodeScope, relation: Relation) -> None:
    scope.call("drop_relation", typed(scope, relation))
    scope.warehouse.forget(relation)


def rename(scope: NodeScope, old: Relation, new: Relation) -> None:
    old = typed(scope, old)
    scope.call("rename_relation", old, new.incorporate(type=old.type))
    note_rename(scope, old, new)


def note_rename(scope: NodeScope, old: Relation, new: Relation) -> None:
    place = {"database": new.database or old.database, "schema": new.schema or old.schema}
    renamed = new.incorporate(path=place, type=typed(scope, old).type)
    scope.warehouse.forget(old)
    scope.warehouse.remember(renamed)


def warn_once(scope: NodeScope, text: str) -> None:
    """For what concerns the whole command rather than one node."""
    if scope.execute and scope.runtime.shared(f"warned: {text}", lambda: scope) is scope:
        scope.runtime.warn(text, "AdapterEventWarning")
