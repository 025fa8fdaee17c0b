"""Where DuckDB's SQL differs from the standard's."""

from collections.abc import Mapping
from typing import ClassVar

from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.sql.dialect import Dialect, TypeFamily
from tui_transform.engine.warehouses.duckdb.syntax import SYNTAX, text_literal


class DuckDBDialect(Dialect):
    name = "duckdb"
    syntax = SYNTAX
    has_qualify = True
    is_first = "in (0, 1)"  # `= 1` becomes an aggregate of whole rows, which costs more than the sort
    has_star_rename = True
    subqueries_keep_order = True
    text_literal = staticmethod(text_literal)

    float_type = "double"
    zoned_timestamp_type = "timestamptz"
    exact_collation = '"binary"'
    type_names: ClassVar[Mapping[TypeFamily, str]] = {
        TypeFamily.INTEGER: r"u?(tiny|small|big|huge)?int(eger|\d*)|bignum",
        TypeFamily.DECIMAL: r"decimal|numeric",
        TypeFamily.FLOAT: r"float\d?|double( precision)?|real",
        TypeFamily.TEXT: r"n?(var)?char(acter)?(\s+varying)?|string|text",
        TypeFamily.MOMENT: r"date|datetime|timestamp[\w ]*",
        TypeFamily.UNTYPED: r'"null"(\[\])*',
    }
    standard_types: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(("short", "long", "signed", "integral", "oid", "bignum", "varint"), "integer"),
        **dict.fromkeys(("dec", "decimal", "numeric"), "decimal(18, 3)"),
        **dict.fromkeys(("datetime", "timestamp_us"), "timestamp"),
        "float": "float(24)",
        "logical": "boolean",
        "timestamp_s": "timestamp(0)",
        "timestamp_ms": "timestamp(3)",
        "timestamp_ns": "timestamp(9)",
        "timestamptz": "timestamp with time zone",
        "time_ns": "time(9)",
        "timetz": "time with time zone",
    }

    method_calls = True
    json_arrow = True
    bare_date_parts = False
    join_keys_first = False
    numbers_duplicates = True
    unnests_structs = True
    alias_names_column = True
    values_column = ("col", 0)
    unnest_spreads_rows = False
    forgives_ambiguity = False
    hidden_columns = "rowid|filename|file_row_number|file_index"

    @staticmethod
    def own_parser(sql: str) -> TransformError | None:
        from tui_transform.engine.warehouses.duckdb.grammar import parser_error

        return parser_error(sql)

    def trial_cast(self, value: str, data_type: str) -> str:
        return f"try_cast({value} as {data_type})"

    def checked_after_join(self, condition: str) -> str:
        """As a key of the join, it would be hashed for every row."""
        return f"coalesce({condition}, false)"

    def count_values(self, column: str) -> str:
        return f"count({column})"


DIALECT = DuckDBDialect()
