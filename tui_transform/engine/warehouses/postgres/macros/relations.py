"""Naming relations, making schemas, and the methods that `adapter` has only here."""

import os
from contextlib import AbstractContextManager, nullcontext
from threading import RLock
from typing import Any

from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.relation import DRAFT_SUFFIX, Relation

_ALIKE_BYTES = 56


@builtin
def postgres__node_session(scope: NodeScope, materialization: Any) -> AbstractContextManager[Any]:
    """Long names that start alike take turns.

    A relation's array type is named by putting underscores in front and cutting the end off, until the
    name is free. Two transactions at once would pick the same.
    """
    start = scope.node.alias.encode()[:_ALIKE_BYTES].lower()
    if len(start) < _ALIKE_BYTES:
        return nullcontext()
    turn: RLock = scope.runtime.shared(f"names from {start!r}", RLock)
    return turn


@builtin
def postgres__make_relation_with_suffix(
    scope: NodeScope, base_relation: Relation, suffix: str, dstring: bool = False
) -> Relation:
    """`dstring` makes each call's name a new one."""
    ending = suffix + (os.urandom(6).hex() if dstring else "")
    return base_relation.replace_path(
        identifier=scope.dialect.working_name(str(base_relation.identifier), ending)
    )


@builtin
def postgres__make_temp_relation(
    scope: NodeScope, base_relation: Relation, suffix: str = DRAFT_SUFFIX
) -> Relation:
    """Temporary tables have a schema of their own. Templates expect a new name from each call."""
    relation = postgres__make_relation_with_suffix(scope, base_relation, suffix, dstring=True)
    return relation.replace_path(database=None, schema=None)


@builtin
def postgres__create_schema(scope: NodeScope, relation: Relation) -> str:
    scope.provided("adapter").verify_database(relation.database)
    return str(scope.call("default__create_schema", relation.include(database=False)))


@builtin
def postgres__drop_schema(scope: NodeScope, relation: Relation) -> str:
    scope.provided("adapter").verify_database(relation.database)
    return str(scope.call("default__drop_schema", relation.include(database=False)))


@builtin
def postgres__adapter_verify_database(scope: NodeScope, database: str | None) -> str:
    adapter = scope.runtime.adapter
    if adapter.fold(adapter.dialect.relation(database))[0] != adapter.database:
        raise TransformError(
            f"Cross-db references not allowed in postgres ({database} vs {adapter.database}).",
            hint="A connection reaches only the profile's database. Remove the node's `database`.",
        )
    return ""


@builtin
def postgres__adapter_timestamp_add_sql(
    scope: NodeScope, add_to: str, number: int = 1, interval: str = "hour"
) -> str:
    return f"{add_to} + interval '{number} {interval}'"
