"""Creating a seed's table and loading its rows.

Each macro takes an agate table, as in dbt, or a `SeedTable`, which is far cheaper to make.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.macros.narrowing import Loss, Narrowing, narrowings_of
from tui_transform.engine.builtins.registry import builtin, dispatched
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import Location, TransformError
from tui_transform.engine.core.files.text import changed_during_run
from tui_transform.engine.core.nodes import Seed
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.core.text.phrases import count, shortened
from tui_transform.engine.seeds.agate_tables import as_seed_table, to_agate
from tui_transform.engine.seeds.checksum import seed_checksum
from tui_transform.engine.seeds.table import MAX_DIGITS, Kind, SeedColumn, SeedTable
from tui_transform.engine.templating.meter import unmetered

Model = Mapping[str, Any]

_MAX_STATEMENT_BYTES = 900_000  # a server may refuse more than 1 MB
_REMEMBERED_VALUES = 2**14
_SQL_TYPES = {
    Kind.INTEGER: "integer",
    Kind.BIGINT: "bigint",
    Kind.DOUBLE: "float8",
    Kind.DECIMAL: f"decimal({MAX_DIGITS}, {{scale}})",
    Kind.BOOLEAN: "boolean",
    Kind.DATE: "date",
    Kind.TIMESTAMP: "timestamp without time zone",
    Kind.TIMESTAMP_TZ: "timestamp with time zone",
    Kind.TEXT: "text",
}


def seed_table(seed: Seed, runtime: Runtime) -> SeedTable:
    """The file as the seed's config has it read."""
    from tui_transform.engine.seeds.reading import read_seed_file

    delimiter = seed.config.get("delimiter", ",")
    configured = delimiter != "," or "delimiter" in seed.unrendered_config
    amounts = runtime.adapter.seeds_hold_amounts or not seed.config.get("fast", True)
    declared = declared_types(seed.config)
    name = runtime.manifest.location(seed).path
    return read_seed_file(
        runtime.project.files, name, delimiter if configured else None, declared, amounts=amounts
    )


def read_seed(scope: NodeScope) -> SeedTable:
    node = scope.subject
    if not isinstance(node, Seed):
        raise TransformError("Only a seed can load a CSV file.")
    try:
        table = seed_table(node, scope.runtime)
    finally:  # the rest of the project was read at the start, perhaps on another branch
        if seed_checksum(scope.runtime.project.files, scope.location.path) != node.checksum:
            raise changed_during_run(scope.location.path)
    declared = declared_types(node.config)
    if unknown := [str(name) for name in declared if name not in table.column_names]:
        scope.warn(f"{scope.location}: column_types names columns that the file lacks: {', '.join(unknown)}.")
    if table.title_rows:
        text = f"{scope.location.path}: left out the lines above the header, on line {table.title_rows + 1}."
        scope.inform(text)
    for warning in table.warnings:
        scope.warn(warning)
    for column in table.columns:
        if declared.get(column.name):
            data_type = scope.call("seed_column_type", declared[column.name])
            for narrowing in narrowings_of(scope, data_type):
                _check_fit(scope, table, column, data_type, narrowing)
    return table.emptied() if scope.runtime.request.empty else table


def _check_fit(
    scope: NodeScope, table: SeedTable, column: SeedColumn, data_type: str, narrowing: Narrowing
) -> None:
    changes = lru_cache(_REMEMBERED_VALUES)(narrowing.changes)
    changed = ((row, value) for row, value in enumerate(column.values) if value and changes(value))
    if not (first := next(changed, None)):
        return
    row, value = first
    place = Location(scope.location.path, table.line_of(row))
    text = (
        f"'{shortened(value, 80)}' does not fit the type {data_type} "
        f"of column '{column.name}' ({count(1 + sum(1 for _ in changed), 'such value')})."
    )
    hint = "Widen the type in `column_types`, or correct the file."
    if narrowing.loss is Loss.FRACTION:
        raise TransformError(text, location=place, hint=hint)
    scope.warn(f"{place}: {text} {hint}")


def declared_types(config: Mapping[str, Any]) -> dict[str, Any]:
    """By the names that the header gives: text, even for a year, and without padding."""
    return {str(name).strip(): kind for name, kind in (config.get("column_types") or {}).items()}


@builtin
def load_agate_table(scope: NodeScope) -> Any:
    with unmetered():
        return to_agate(read_seed(scope)) if scope.execute else None


@builtin
def adapter_quote_seed_column(scope: NodeScope, column: str, quote_config: Any) -> str:
    """Unless configured, a seed's columns are quoted where the warehouse's relations are."""
    if quote_config is not None and not isinstance(quote_config, bool):
        raise TransformError(f"quote_columns must be true or false, not {quote_config!r}.")
    quoted = scope.runtime.adapter.default_quoting.identifier if quote_config is None else quote_config
    is_quoted = scope.dialect.quote(column[1:-1]) == column
    # Anything but a plain word is quoted all the same, so that a header can never be read as SQL.
    plain = column.strip().replace("$", "_").isidentifier() or is_quoted
    return column if plain and not quoted else scope.dialect.quote(column)


@builtin
def adapter_convert_type(scope: NodeScope, agate_table: Any, col_idx: int) -> str:
    column = as_seed_table(agate_table).columns[col_idx]
    return _SQL_TYPES[column.kind].format(scale=column.scale)


@builtin
def get_seed_column_quoted_csv(scope: NodeScope, model: Model, column_names: Iterable[str]) -> str:
    return ", ".join(_sql_names(scope, model, column_names))


def _sql_names(scope: NodeScope, model: Model, names: Iterable[str]) -> list[str]:
    quote = scope.provided("adapter").quote_seed_column
    return [quote(name, model["config"].get("quote_columns")) for name in names]


@dispatched
def seed_column_type(scope: NodeScope, column_type: Any) -> str:
    """The type that an entry of `column_types` stands for."""
    return str(column_type)


def column_definitions(scope: NodeScope, model: Model, table: SeedTable) -> list[tuple[str, str]]:
    """Each column's name and type, in SQL."""
    declared = declared_types(model["config"])
    convert = scope.provided("adapter").convert_type
    types = [
        scope.call("seed_column_type", declared[name]) if declared.get(name) else convert(table, index)
        for index, name in enumerate(table.column_names)
    ]
    return list(zip(_sql_names(scope, model, table.column_names), types, strict=True))


@dispatched
def create_csv_table(scope: NodeScope, model: Model, agate_table: Any) -> str:
    columns = column_definitions(scope, model, as_seed_table(agate_table))
    # Where DDL commits, an interrupted run may have left a draft.
    create = "create" if scope.runtime.adapter.transactional_ddl else "create or replace"
    sql = f"{create} table {scope.resolve('this').render()} ({', '.join(map(' '.join, columns))})"
    ddl.send(scope, sql, auto_begin=True)
    return sql


@dispatched
def reset_csv_table(
    scope: NodeScope, model: Model, full_refresh: bool, old_relation: Relation, agate_table: Any
) -> Any:
    if full_refresh:
        ddl.drop(scope, old_relation)
        return scope.call("create_csv_table", model, agate_table)
    sql = f"delete from {old_relation.render()}"  # TRUNCATE may commit by itself
    ddl.send(scope, sql, auto_begin=True)
    return sql


@dispatched
def load_csv_rows(scope: NodeScope, model: Model, agate_table: Any) -> str:
    """Returns the first of the statements sent."""
    table = as_seed_table(agate_table)
    first = ""
    columns = scope.call("get_seed_column_quoted_csv", model, table.column_names)
    for values in values_batches(scope, table):
        sql = f"insert into {scope.resolve('this').render()} ({columns}) values\n{values}"
        ddl.execute(scope, sql, auto_begin=True)
        first = first or sql
    return first


def values_batches(scope: NodeScope, table: SeedTable) -> Iterator[str]:
    """The rows as VALUES lists of text, each small enough for one statement."""
    literal = scope.dialect.text_literal
    most_rows = int(scope.call("get_batch_size"))
    batch: list[str] = []
    size = 0
    for row in table.rows():
        text = f"({', '.join(['null' if value is None else literal(value) for value in row])})"
        length = len(text.encode()) + 2
        if batch and (len(batch) == most_rows or size + length > _MAX_STATEMENT_BYTES):
            yield ",\n".join(batch)
            batch = []
            size = 0
        batch.append(text)
        size += length
    if batch:
        yield ",\n".join(batch)


@dispatched
def get_batch_size(scope: NodeScope) -> int:
    return 100_000


@dispatched
def get_binding_char(scope: NodeScope) -> str:
    return "%s"


@dispatched
def get_csv_sql(scope: NodeScope, create_or_truncate_sql: str, insert_sql: str) -> str:
    return f"{create_or_truncate_sql};\n{insert_sql}"
