"""Where PostgreSQL's SQL differs from the standard's."""

import re
from collections.abc import Iterable, Mapping
from typing import ClassVar

from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.quoting import quoted, unquoted
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.sql.dialect import Dialect, TypeFamily
from tui_transform.engine.sql.syntax import DOLLAR_STRING, NESTING_COMMENT, Syntax

LONGEST_NAME = 63

# Their effect is on a sequence, a file, the server or another connection.
_LASTING_CALL = (
    r"setval|lo_export|dblink_exec|pg_(terminate|cancel)_backend|pg_reload_conf|pg_promote|pg_switch_wal"
    r"|pg_stat_(statements_)?reset\w*|pg_(create|copy|drop)_\w*replication_slot|pg_replication_slot_advance"
    r"|pg_logical_(slot_get_\w+|emit_message)|pg_file_(write|rename|unlink)"
)
_HINTS = ("pg_", "dblink", "setval", "lo_export", "query_to_xml")  # far quicker to look for
_RUNS_TEXT = r"dblink(_open|_send_query)?|query_to_xml\w*"
_LASTING_IN_A_BODY = (
    rf"""\b(nextval|{_LASTING_CALL}|dblink\w*)"?\s*\(|\bcopy\b[^;]*\b(to\s*e?['%]|program\b)"""
)
_WRITE_IN_TEXT = (
    r"\b(insert\s+into|merge\s+into|delete\s+from|update\s[^;]*\sset|truncate|create|alter|drop|grant"
    rf"|revoke|call|do|copy|refresh)\s|\b(nextval|{_LASTING_CALL})\s*\("
)


class PostgresSyntax(Syntax):
    query_words = frozenset({"select", "with", "values"})

    def escapes_a_transaction(self, statement: str) -> bool:
        kind = self.kind_of(statement)
        if kind == "copy":
            return self.has(statement, "to", "program")
        if kind == "prepare":
            return self.read(statement).sees("prepare transaction")
        text = statement.lower()
        if kind == "do":
            return bool(re.search(_LASTING_IN_A_BODY, text))
        if not any(part in text for part in _HINTS):
            return False
        calls = self.calls(statement) if re.search(f"{_LASTING_CALL}|{_RUNS_TEXT}", text) else ()
        if any(re.fullmatch(_RUNS_TEXT, name) for name in calls):
            strings = (token.text.lower() for token in self.tokens(statement) if token.kind == "string")
            if any(re.search(_WRITE_IN_TEXT, string) for string in strings):
                return True
        return any(re.fullmatch(_LASTING_CALL, name) for name in calls)


SYNTAX = PostgresSyntax(comment=NESTING_COMMENT, string=DOLLAR_STRING)


class CopyRows(list[tuple[str | None, ...]]):
    """Given as a statement's bindings, they are the input of its `COPY ... FROM STDIN`."""


def text_literal(text: str) -> str:
    """It means the same whatever `standard_conforming_strings` says."""
    if "\0" in text:
        raise TransformError("PostgreSQL cannot hold the NUL character in text.")
    literal = quoted(text, "'")
    return "E" + literal.replace("\\", "\\\\") if "\\" in text else literal


def stored_name(name: str, in_quotes: bool = False) -> str:
    """The name as the server keeps it. Projects that do not quote may write the quotes themselves."""
    bare = name if in_quotes else unquoted(name, '"')
    as_bytes = bare.encode() if in_quotes or bare != name else bare.encode().lower()
    return as_bytes[:LONGEST_NAME].decode(errors="ignore")


class PostgresRelation(Relation, frozen=True, eq=False):
    def relation_max_name_length(self) -> int:
        return LONGEST_NAME


class PostgresDialect(Dialect):
    name = "postgres"
    syntax = SYNTAX
    relation_class = PostgresRelation
    longest_name = LONGEST_NAME
    system_schemas = "information_schema|pg_.*"
    has_indexes = True
    subqueries_keep_order = True
    casts_keep_names = True
    text_literal = staticmethod(text_literal)

    text_type = "text"
    exact_collation = '"C"'
    type_names: ClassVar[Mapping[TypeFamily, str]] = {
        TypeFamily.INTEGER: r"(small|big)?(int|serial)|integer|int[248]",
        TypeFamily.DECIMAL: r"decimal|numeric",
        TypeFamily.FLOAT: r"float[48]?|double precision|real",
        TypeFamily.TEXT: r"(var|bp)?char|char(acter)?(\s+varying)?|(ci)?text|name",
        TypeFamily.MOMENT: r"date|timestamp(tz| with(out)? time zone)?",
    }
    standard_types: ClassVar[Mapping[str, str]] = {
        "timestamptz": "timestamp with time zone",
        "timetz": "time with time zone",
        "dec": "decimal",
        "money": "decimal(19, 2)",
    }

    forgives_ambiguity = False
    reads_aliases = False
    trailing_commas = False
    hidden_columns = "ctid|oid|tableoid|[cx]m(in|ax)"

    compared_through: ClassVar[Mapping[str, str]] = {
        "json": "to_jsonb",
        **dict.fromkeys(("xml", "point", "line", "lseg", "box", "path", "polygon", "circle"), "text"),
    }

    json_arrow = True
    bare_date_parts = False
    alias_names_column = True

    def decimal_type(self, scale: int) -> str:
        return "numeric"

    def same_key(self, left: Iterable[str], right: Iterable[str]) -> str:
        """IS NOT DISTINCT FROM compares every row with every other. Arrays hash, and their NULLs are equal.

        Two arrays must be of one type, which each CASE gives. The planner then removes the other branch.
        """
        return " and ".join(
            f"array[case when true then {a} else {b} end] = array[case when false then {a} else {b} end]"
            f" and (({a}) is null) = (({b}) is null)"  # inside an array, a NULL array is an empty one
            for a, b in zip(left, right, strict=True)
        )


DIALECT = PostgresDialect()
