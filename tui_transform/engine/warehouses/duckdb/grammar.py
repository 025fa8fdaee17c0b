"""DuckDB's own parser, for text that is not run."""

from functools import cache

import duckdb

from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.warehouses.duckdb.errors import database_error

_ISOLATED = {"enable_external_access": False, "autoinstall_known_extensions": False, "threads": 1}


@cache
def _empty_database() -> duckdb.DuckDBPyConnection:
    """Opening one takes far longer than parsing a query."""
    return duckdb.connect(config=dict(_ISOLATED))


def parser_error(sql: str) -> TransformError | None:
    with _empty_database().cursor() as connection:
        connection.execute("set errors_as_json = true")
        try:
            connection.extract_statements(sql)
        except duckdb.ParserException as error:
            return database_error(error, sql)
        except duckdb.Error:  # it parsed, and then could not be prepared
            pass
    return None
