"""Replacing tables that foreign keys tie together.

DuckDB can neither drop a foreign key nor replace the table that one points at, and a table that
has one must not be renamed.
"""

import re
from graphlib import TopologicalSorter

from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.marks.partial_inputs import ancestors
from tui_transform.engine.builtins.materializations import steps
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import ErrorKind, TransformError
from tui_transform.engine.core.nodes import Model
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.warehouses.duckdb.adapter import duckdb_of

_NAME_PART = re.compile(r'(?:"(?:[^"]|"")*"|[^."])+')


@builtin
def duckdb__foreign_key_target(scope: NodeScope, name: str) -> str:
    """REFERENCES takes no database."""
    return ".".join(_NAME_PART.findall(name)[-2:])


def replace_without_renaming(
    scope: NodeScope, target: Relation, existing: Relation, code: str | None
) -> None:
    """The rows are staged first, since the query may read the table that it replaces."""
    staged = scope.call("make_temp_relation", target)
    steps.create_table(scope, staged, code, temporary=True)
    ddl.drop(scope, existing)
    steps.create_table(scope, target, f"select * from {staged}", name=None)


def release_from_children(scope: NodeScope, parent: Relation) -> None:
    """Strip the constraints off the tables that point at `parent`. They keep their rows."""
    warehouse = duckdb_of(scope)
    children = {parent: set[Relation]()}
    keys = [(child, target) for child, target in warehouse.foreign_keys() if child != target]
    pending = [parent]
    for table in pending:
        children[table] = {child for child, target in keys if warehouse.fold(target) == warehouse.fold(table)}
        pending += children[table] - set(pending)
    tied = list(TopologicalSorter(children).static_order())[:-1]
    if kept := [table.render() for table in tied if not _is_rebuilt_later(scope, table)]:
        raise TransformError(
            f"DuckDB cannot replace {parent} while a foreign key leads to it from {', '.join(kept)}.",
            ErrorKind.DATABASE,
            hint=f"Rebuild them together: --select {scope.node.name}+, with --full-refresh for "
            "incremental models. Each foreign key needs `to: ref(...)`.",
        )
    for table in tied:
        ddl.send(scope, f"create or replace table {table} as select * from {table}")


def _is_rebuilt_later(scope: NodeScope, table: Relation) -> bool:
    runtime = scope.runtime
    fold = scope.runtime.adapter.fold

    def selected_models() -> dict[tuple[str, str, str], Model]:
        nodes = (runtime.manifest.nodes.get(unique_id) for unique_id in runtime.selected)
        return {fold(runtime.relation_of(node)): node for node in nodes if isinstance(node, Model)}

    model = runtime.shared("selected models by relation", selected_models).get(fold(table))
    if model is None or scope.node.unique_id not in ancestors(runtime, model):
        return False
    return model.materialized != "incremental" or bool(NodeScope(runtime, model).call("should_full_refresh"))
