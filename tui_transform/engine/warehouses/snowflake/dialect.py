"""Where Snowflake's SQL differs from the standard's."""

from collections.abc import Mapping
from typing import ClassVar

from tui_transform.engine.sql.dialect import Dialect, TypeFamily
from tui_transform.engine.warehouses.snowflake.syntax import SYNTAX, text_literal


class SnowflakeDialect(Dialect):
    name = "snowflake"
    syntax = SYNTAX
    longest_name = 255
    has_qualify = True
    has_star_rename = True
    renames_in_full = True
    text_literal = staticmethod(text_literal)

    hidden_columns = r"metadata\$.*|connect_by_\w+"

    float_type = "double"
    zoned_timestamp_type = "timestamptz"
    compared_through: ClassVar[Mapping[str, str]] = {"geography": "st_asewkb", "geometry": "st_asewkb"}
    type_names: ClassVar[Mapping[TypeFamily, str]] = {
        TypeFamily.INTEGER: r"(tiny|small|big|byte)?int|integer",
        TypeFamily.DECIMAL: r"decimal|numeric|number|fixed",  # a result's description says "fixed"
        TypeFamily.FLOAT: r"float\d?|double( precision)?|real",
        TypeFamily.TEXT: r"n?(var)?char(acter|2)?(\s+varying)?|string|text",
        TypeFamily.MOMENT: r"date|datetime|timestamp[\w ]*",
    }
    standard_types: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(("number", "dec", "decimal", "numeric"), "decimal(38, 0)"),
        **dict.fromkeys(("real", "float", "float4"), "double precision"),
        **dict.fromkeys(("char", "character", "nchar"), "char(1)"),
        **dict.fromkeys(("datetime", "timestamp", "timestamp_ntz", "timestampntz"), "timestamp(9)"),
        **dict.fromkeys(
            ("timestamp_tz", "timestamptz", "timestamp_ltz", "timestampltz"), "timestamp(9) with time zone"
        ),
        "time": "time(9)",
    }


DIALECT = SnowflakeDialect()
