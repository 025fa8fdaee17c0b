"""Loading a seed by COPY."""

from typing import Any

from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.materializations.seed.loading import Model
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.seeds.agate_tables import as_seed_table
from tui_transform.engine.warehouses.postgres.dialect import CopyRows


@builtin
def postgres__load_csv_rows(scope: NodeScope, model: Model, agate_table: Any) -> str:
    table = as_seed_table(agate_table)
    columns = scope.call("get_seed_column_quoted_csv", model, table.column_names)
    sql = f"copy {scope.resolve('this').render()} ({columns}) from stdin"
    ddl.execute(scope, sql, auto_begin=True, bindings=CopyRows(table.rows()))
    return sql
