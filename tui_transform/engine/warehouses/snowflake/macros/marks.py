"""Reading a mark, and finding the tables that another tool's snapshots left without one."""

from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.warehouses.snowflake.macros.sessions import shown_row, snowflake_of
from tui_transform.engine.warehouses.snowflake.syntax import text_literal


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
