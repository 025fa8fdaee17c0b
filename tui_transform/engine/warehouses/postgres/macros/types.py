"""What shared checks need to know of PostgreSQL's types."""

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope

# dbt knows a type by its driver's name for it, which several share. Contracts have come to rely on that.
_CONTRACT_NAMES = {
    **dict.fromkeys(("text", "character varying", "character", "name"), "TEXT"),
    **dict.fromkeys(("integer", "smallint"), "INTEGER"),
    **dict.fromkeys(("real", "double precision"), "FLOAT"),
    "bigint": "LONGINTEGER",
    "numeric": "DECIMAL",
    "timestamp without time zone": "DATETIME",
    "timestamp with time zone": "DATETIMETZ",
    "time without time zone": "TIME",
    "time with time zone": "TIME",
    "bytea": "BINARY",
}
_ARRAY_NAMES = {"TEXT": "STRING"}
_UNBOUNDED = ("json", "jsonb", "xml", "citext", "tsvector", "hstore", "geometry", "geography")


@builtin
def postgres__format_column(scope: NodeScope, column: Column) -> dict[str, str]:
    item = scope.dialect.unsized(column.dtype.removesuffix("[]"))
    name = _CONTRACT_NAMES.get(item, item.upper())
    if column.dtype.endswith("[]"):
        name = f"{_ARRAY_NAMES.get(name, name)}ARRAY"
    return {"name": column.name, "data_type": name, "formatted": f"{column.name.lower()} {name}"}


@builtin
def postgres__fixture_cast(scope: NodeScope, field: object, type: str) -> str:
    is_list = str(field).startswith("[")
    value = f"array{field}" if is_list else field
    return f" cast({f'to_jsonb({value})' if is_list and type.startswith('json') else value} as {type})"


@builtin
def postgres__start_of_value(scope: NodeScope, column: Column, length: int) -> str | None:
    if column.dtype == "bytea":
        return f"encode(substring({column.quoted} for {length}), 'hex')"
    if column.is_string() or column.dtype.startswith(_UNBOUNDED) or column.dtype.endswith("]"):
        return f"left(cast({column.quoted} as text), {length})"
    return None
