"""What shows that a Snowflake table is unchanged.

SYSTEM$LAST_CHANGE_COMMIT_TIME grows with each DML statement, and `created_on` tells a table from one that
took its name. LAST_ALTERED is not used: background work moves it, and INFORMATION_SCHEMA starts a warehouse.
Policies are looked for in a query's plan, since POLICY_REFERENCES hides them from a role that only reads.
"""

import re
from collections.abc import Callable, Collection, Iterator
from functools import cache, cached_property
from typing import Any, NoReturn

from tui_transform.engine.adapters.adapter import Adapter
from tui_transform.engine.adapters.evidence import Description, Evidence, Key, Schema
from tui_transform.engine.core.errors import Cancelled, TransformError, refusal
from tui_transform.engine.sql.tokens import with_depths
from tui_transform.engine.warehouses.snowflake.dialect import DIALECT
from tui_transform.engine.warehouses.snowflake.syntax import PAGE_ROWS, SYNTAX, like_pattern, text_literal

Row = dict[str, Any]
Rows = list[Row]

_SESSION = """select current_version(), current_user(), current_role() as role, current_secondary_roles(),
    current_database() as in_database, current_schema() as in_schema"""
_DEFAULT_SEARCH_PATH = "$current,$public"
# Their rows can change without DML, or nothing is promised of them.
_KINDS = {
    "is_external": "is an external table",
    "is_iceberg": "is an Iceberg table",
    "is_dynamic": "is a dynamic table",
    "is_hybrid": "is a hybrid table",
    "is_event": "is an event table",
    "is_materialized": "is a materialized view",
    "is_secure": "is a secure view",
}
_PROPERTIES = ("kind", "owner", "cluster_by", "change_tracking", "retention_time", "search_optimization")
_POLICY = "is behind a policy or a secure view"
_PART = r'(?:[^\W\d][\w$]*|"(?:[^"]|"")+")'
_ONLY_COLUMNS = re.compile(rf"{_PART}\.{_PART}(?:,\s*{_PART}\.{_PART})*")
# Words of SQL itself that can stand before a parenthesis.
_KEYWORD = re.compile(
    r"all|and|any|as|between|by|case|cube|distinct|else|except|exclude|exists|from|group|having|in|intersect"
    r"|join|lateral|minus|not|on|or|over|pivot|qualify|rename|rollup|select|sets|table|then|union|unpivot"
    r"|using|values|when|where|(try_)?cast|(var)?char|decimal|number|numeric|string|timestamp(_[ln]?tz)?"
)
_PURE_TABLE_FUNCTIONS = ("flatten", "generator", "split_to_table", "strtok_split_to_table")


class _Reply(Row):
    """SHOW's columns differ between releases. One that is missing costs a build, and no more."""

    def __missing__(self, column: str) -> NoReturn:
        raise refusal(f"A reply has no column `{column}`.")


class SnowflakeEvidence(Evidence):
    is_given = True
    lists_schemas = False

    def __init__(self, adapter: Adapter, rows: Callable[[str], Rows]) -> None:
        self._adapter = adapter
        self._ask = rows
        self._once = cache(self._rows)  # for what a run does not change
        self._seen: dict[Key, tuple[Row, Rows]] = {}  # by the latest description: SHOW's row, and the columns

    def _rows(self, sql: str) -> Rows:
        return [_Reply(row) for row in self._ask(sql)]

    def settings(self) -> str:
        parameters = self._rows("show parameters in session")
        values = {row["key"]: row["value"] for row in parameters if row["key"] != "QUERY_TAG"}
        if values.get("SEARCH_PATH", "").replace(" ", "").lower() != _DEFAULT_SEARCH_PATH:
            raise refusal("SEARCH_PATH is not the default.")
        (session,) = self._rows(_SESSION)
        database, schema = self.search_path[0]
        # It has no schema if that did not exist at login.
        if session.pop("in_database") != database or session.pop("in_schema") not in (schema, None):
            raise refusal("The session has left the target's schema.")
        return repr((session, sorted(values.items())))

    @cached_property
    def search_path(self) -> list[Schema]:
        adapter = self._adapter
        database, schema, _ = adapter.fold(adapter.relation(adapter.database, adapter.schema))
        return [(database, schema), (database, "PUBLIC")]

    def relations(self, schema: Schema, names: Collection[str] | None) -> Iterator[tuple[str, Description]]:
        for name in names or ():
            key = (*schema, name)
            self._seen.pop(key, None)
            # With a temporary table of the same name there are two.
            if shown := self._shown("tables", key) or self._shown("views", key):
                doubt = "is a temporary table" if len(shown) > 1 else self._doubt_of(key, shown[0])
                yield name, Description("", doubt=doubt) if doubt else self._describe(key, shown[0])

    def _shown(self, what: str, key: Key) -> Rows:
        rows = self._rows(f"show {what} like {like_pattern(key[2])} in schema {_name(key[:2])}")
        return [row for row in rows if row["name"] == key[2]]

    def _doubt_of(self, key: Key, shown: Row) -> str:
        databases = self._once(f"show databases like {like_pattern(key[0])}")
        doubts = {
            "is part of the catalog": key[1] == "INFORMATION_SCHEMA",
            "is in a shared, replicated or application database": not any(
                (row["name"], row["kind"]) == (key[0], "STANDARD") and not row["origin"] for row in databases
            ),
            "is a temporary table": shown.get("kind") == "TEMPORARY",
            **{text: str(shown.get(flag)).lower() in ("y", "true") for flag, text in _KINDS.items()},
        }
        return next((text for text, holds in doubts.items() if holds), "")

    def _describe(self, key: Key, shown: Row) -> Description:
        try:
            columns = self._rows(f"describe table {_name(key)}")
            plan = self._rows(f"explain using tabular select * from {_name(key)}")
        except Cancelled:
            raise
        except TransformError:  # such as a view that no longer fits its tables
            columns = plan = []
        result = next((step["expressions"] or "" for step in plan if step["operation"] == "Result"), None)
        if not columns or result is None:
            return Description("", doubt="cannot be read as a whole")
        self._seen[key] = (shown, columns)
        form = repr([(column["name"], column["type"]) for column in columns])
        doubt = ""
        if any(column.get("policy name") or column.get("expression") for column in columns):
            doubt = "has a masked or computed column"
        elif any("SecureView" in step["operation"] for step in plan):
            doubt = _POLICY
        scanned = sorted({step["objects"] for step in plan if step["operation"] == "TableScan"})
        if "text" not in shown:
            # A mask that comes by way of a tag shows only here. Of an empty table the plan names no column.
            is_plain = shown["rows"] == 0 or (len(scanned) == 1 and _ONLY_COLUMNS.fullmatch(result))
            doubt = doubt or ("" if is_plain else _POLICY)
            return Description(form, shown["comment"], has_rows=True, doubt=doubt)
        query = _query_of(shown["text"] or "")
        return Description(
            repr((form, shown["created_on"].timestamp(), query, result, scanned)),
            shown["comment"],
            [query, *(f"select * from {table}" for table in scanned)],
            doubt=doubt or self._doubt_of_view(key, shown, query),
        )

    def _doubt_of_view(self, key: Key, shown: Row, query: str) -> str:
        """`functions` has only those of the target's database that this role may use."""
        if not query:
            return "is a view whose definition is hidden"
        if key[0] == self.search_path[0][0] and shown["owner"] == self._once(_SESSION)[0]["role"]:
            return ""
        built_in = {row["name"].lower() for row in self._once("show functions") if row["is_builtin"] == "Y"}
        calls = SYNTAX.calls(query).difference(built_in, _PURE_TABLE_FUNCTIONS)
        unknown = sorted(name for name in calls if not _KEYWORD.fullmatch(name))
        return f"calls `{unknown[0]}()`, which cannot be followed" if unknown else ""

    def attachments(self, schema: Schema, names: Collection[str] | None) -> Iterator[tuple[str, str]]:
        """With future grants, which the relation would get if it were made again."""
        for name in names or ():
            key = (*schema, name)
            if seen := self._seen.get(key):
                shown, columns = seen
                grants = [
                    *self._rows(f"show grants on {'view' if 'text' in shown else 'table'} {_name(key)}"),
                    *self._once(f"show future grants in schema {_name(schema)}"),
                    *self._once(f"show future grants in database {_name(schema[:1])}"),
                ]
                properties = [shown.get(one) for one in _PROPERTIES]
                yield name, repr((properties, columns, sorted(map(repr, grants))))

    def functions(self) -> Iterator[tuple[str, Description]]:
        """The syntax knows the built-in ones that vary, and doubts any call that names a schema."""
        for name in _PURE_TABLE_FUNCTIONS:
            yield name, Description("")
        rows = self._rows(f"show user functions in database {_name(self.search_path[0][:1])}")
        if len(rows) >= PAGE_ROWS:
            raise refusal("There are more functions than SHOW can list.")
        for row in rows:
            yield row["name"].lower(), Description("", doubt="is a function that cannot be followed")

    def token(self, table: Key) -> str | None:
        """The count is for streamed rows, which arrive without a statement."""
        seen = self._seen.get(table)
        reply = self._rows(f"select system$last_change_commit_time({text_literal(_name(table))}) as token")
        if not (seen and reply and reply[0]["token"] is not None):
            return None
        return f"{seen[0]['created_on'].timestamp()} {seen[0]['rows']} {reply[0]['token']}"

    def versions(self, table: Key) -> set[str] | None:
        rows = self._shown("tables history", table)
        if len(rows) >= PAGE_ROWS or any(str(row["retention_time"]) == "0" for row in rows):
            return None
        return {str(row["created_on"].timestamp()) for row in rows}


def _name(parts: tuple[str, ...]) -> str:
    return ".".join(map(DIALECT.quote, parts))


def _query_of(definition: str) -> str:
    """What follows the AS of a CREATE VIEW statement, without a pair of brackets around it all."""
    statement = SYNTAX.without_final_semicolon(definition)
    outermost = [token for depth, token in with_depths(SYNTAX.tokens(statement)) if not depth]
    keys = [token.key for token in outermost]
    if "as" not in keys:
        return ""
    keyword, *rest = outermost[keys.index("as") :]
    if [token.key for token in rest] == [")"]:
        return statement[SYNTAX.token_at(statement, keyword.end).end : rest[0].start]
    return statement[keyword.end :]
