"""Loading a seed through DuckDB's CSV reader."""

from pathlib import Path
from typing import Any

from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.materializations.seed.loading import Model, load_csv_rows
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.seeds.agate_tables import as_seed_table
from tui_transform.engine.warehouses.duckdb.syntax import literal, text_literal

BUILT_WITH = ("seed",)

_FEW_CELLS = 300  # up to here, VALUES is the quicker
_MIN_LINE_BYTES = 2**20


@builtin
def duckdb__load_csv_rows(scope: NodeScope, model: Model, agate_table: Any) -> str:
    """DuckDB reads a copy and guesses nothing, so it cannot understand the file differently than we did."""
    table = as_seed_table(agate_table)
    if len(table) * len(table.columns) <= _FEW_CELLS or not scope.config.get("fast", True):
        return load_csv_rows(scope, model, table)
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="tui-transform-") as folder:
        path = Path(folder, "seed.csv")
        written = table.write_csv(path)
        newline = written.newline.encode("unicode_escape").decode()
        splits = not written.breaks_lines  # or a thread could take a line of a value for the start of a row
        fields = ", ".join(f"'column{index}': 'varchar'" for index in range(len(table.columns)))
        values = ", ".join(
            f"replace(replace(column{index}, '.', ''), ',', '.')"
            if index in written.comma_columns
            else f"column{index}"
            for index in range(len(table.columns))
        )
        columns = scope.call("get_seed_column_quoted_csv", model, table.column_names)
        sql = (
            f"insert into {scope.resolve('this').render()} ({columns})\nselect {values}\n"
            f"from read_csv({text_literal(str(path))}, columns = {{{fields}}},\n"
            f"    auto_detect = false, header = false, quote = '\"', escape = '\"', new_line = '{newline}',\n"
            f"    delim = {literal(written.delimiter)}, nullstr = {literal(written.nulls)},\n"
            f"    max_line_size = {max(_MIN_LINE_BYTES, written.line_bytes)}, parallel = {literal(splits)})"
        )
        ddl.execute(scope, sql, auto_begin=True)
    return sql


@builtin
def duckdb__seed_column_type(scope: NodeScope, column_type: Any) -> str:
    doubled = scope.runtime.project.flags.get("duckdb_float_as_double")
    return "double" if doubled and str(column_type).strip().lower() == "float" else str(column_type)


@builtin
def duckdb__get_binding_char(scope: NodeScope) -> str:
    return "?"


@builtin
def adapter_get_seed_file_path(scope: NodeScope, model: Model) -> str:
    return f"{model['root_path']}/{model['original_file_path']}"
