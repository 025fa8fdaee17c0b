"""Functions, and the `table_function` materialization."""

from typing import NoReturn

from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.macros.creation import sql_header
from tui_transform.engine.builtins.materializations import steps
from tui_transform.engine.builtins.registry import builtin, materialization
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.marks import Mark, with_mark
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.warehouses.duckdb.syntax import text_literal


@builtin
def duckdb__scalar_function_create_replace_signature_sql(
    scope: NodeScope, target_relation: Relation
) -> NoReturn:
    """DuckDB has no CREATE FUNCTION with a return type, so only a project's own macros can build one."""
    raise TransformError(
        "Functions are not built on DuckDB, as in dbt.",
        hint="To make it a DuckDB macro, define duckdb__scalar_function_sql(target_relation).",
    )


@materialization("table_function", "duckdb")
def table_function(scope: NodeScope) -> dict[str, list[Relation]]:
    """A view with parameters. It is a macro to DuckDB, so the relation cache does not hear of it."""
    parameters = scope.config.get("parameters") or ""
    listed = ", ".join(parameters) if isinstance(parameters, list) else parameters
    with steps.hooks_around(scope):
        create = f"create or replace function {scope.this}({listed}) as table (\n{scope.sql}\n);"
        ddl.send(scope, sql_header(scope) + create, "main")
        is_described = (scope.config.get("persist_docs") or {}).get("relation")
        if comment := with_mark(scope.node.description if is_described else None, scope.mark or Mark()):
            ddl.send(scope, f"comment on macro table {scope.this} is {text_literal(comment)}")
    return {"relations": []}
