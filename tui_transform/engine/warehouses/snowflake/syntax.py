"""Snowflake's spelling of text and names, where its statements end, and which no rollback undoes."""

import re
from collections.abc import Iterator

from tui_transform.engine.core.quoting import quoted, unquoted
from tui_transform.engine.sql.syntax import Syntax
from tui_transform.engine.sql.tokens import Token

PAGE_ROWS = 10_000  # the most that SHOW gives

_READING_SYSTEM_CALLS = (
    *("system$type", "system$get_", "system$current_", "system$last_change", "system$clustering_"),
    *("system$stream_has", "system$behavior_change_bundle_status"),
)
_PIPED_WRITES = (
    *("alter", "call", "copy", "create", "delete", "drop", "execute"),
    *("grant", "insert", "merge", "revoke", "truncate", "update"),
)
# Snowflake's catalog does not say which built-in functions vary.
_UNSTEADY_CALL = re.compile(
    r"sysdate|systimestamp|getdate|random|uuid_string|encrypt(_raw)?|last_(query_id|transaction)|getvariable"
    r"|(current|invoker|ai|fl)_\w+|is_\w*role\w*|all_user_names|(sys|policy)_context|system\$\w+|identifier"
    r"|get_(ddl|\w+_(url|location)|(absolute|relative)_path)|build_\w+_url|(try_)?to_file"
)
_AFTER_SAMPLE = ("(", "bernoulli", "row", "system", "block")


class SnowflakeSyntax(Syntax):
    describing_words = Syntax.describing_words | {"list", "ls"}

    def draws_a_number(self, statement: str) -> bool:
        as_table = "getnextval" in statement.lower() and "getnextval" in self.calls(statement)
        return as_table or self.has(statement, ". nextval") or super().draws_a_number(statement)

    def doubt_of(self, token: Token, previous: str, following: str) -> str:
        if not token.is_name:
            return ""
        name = token.unquoted.lower()
        if name == "sample" and following in _AFTER_SAMPLE:
            return "takes a random sample"
        if name == "timelimit" or (name in ("at", "before") and following == "("):
            return "reads the clock, or a table's past"
        if (previous, name) == (".", "nextval") or (token.key[:1] == "$" and not name[1:].isdigit()):
            return "reads a sequence or a session variable"
        if following == "(" and (previous in (".", "!") or _UNSTEADY_CALL.fullmatch(name)):
            return f"calls `{name}()`, which may give another value each time"
        return ""

    def escapes_a_transaction(self, statement: str) -> bool:
        system_calls = [name for name in self.calls(statement) if name.startswith("system$")]
        return (
            self.has(statement, "as procedure")
            or not all(name.startswith(_READING_SYSTEM_CALLS) for name in system_calls)
            or self._pipes_into_a_write(statement)
        )

    def _pipes_into_a_write(self, statement: str) -> bool:
        if "->>" not in statement:
            return False
        reader = self.read(statement)
        while reader.seek("- > >"):
            if reader.take(*_PIPED_WRITES) and reader.next.is_name:
                return True
        return False


# Unlike standard SQL, Snowflake has `//` comments and backslash escapes. After a colon, `//` is a URL's.
# An escaped quote opens no string, or each would search an unclosed one again.
SYNTAX = SnowflakeSyntax(
    comment=r"(?:--|(?<![:/])//)[^\n]*+|/\*.*?\*/",
    string=r"(?<!\\)'(?:[^'\\]++|\\.|'')*+'|(?<![\w$])\$\$.*?\$\$",
    omitted_schema="public",
)

_STORED_AS_TYPED = re.compile(r"[A-Z_][A-Z0-9_$]*")
_ESCAPES = str.maketrans({"'": "''", "\\": "\\\\", "\0": "\\x00"})


def text_literal(text: str) -> str:
    return f"'{text.translate(_ESCAPES)}'"


def like_pattern(name: str) -> str:
    """It may match other names too. A backslash would be taken for an escape."""
    return text_literal(name.replace("\\", "_"))


def stored_name(name: str, in_quotes: bool = False) -> str:
    """The name as Snowflake keeps it. Projects that do not quote may write the quotes themselves."""
    if in_quotes:
        return name
    return name.upper() if (bare := unquoted(name, '"')) == name else bare


def spelled(stored: str) -> str:
    """A stored name as SQL, in quotes only if it needs them."""
    return stored if _STORED_AS_TYPED.fullmatch(stored) else quoted(stored, '"')


def split_statements(script: str) -> Iterator[str]:
    """A request holds one statement. A Snowflake Scripting block is one, up to the script's end."""
    for start, statement in SYNTAX.statements(script):
        if first_word(statement) == "block":
            yield script[start:].strip()
            return
        yield statement.strip()


def first_word(statement: str) -> str:
    """In lower case. For a Snowflake Scripting block, whose BEGIN opens no transaction, "block"."""
    reader = SYNTAX.read(statement)
    word = reader.advance().key if reader.next.is_name else ""
    if word == "begin" and not (reader.at_end or reader.sees(";", "transaction", "work", "name")):
        return "block"
    return "block" if word == "declare" else word


def canonical(sql: str) -> str:
    """The same for two texts that differ only in spacing, comments and the case of unquoted words."""
    tokens = SYNTAX.tokens(sql)
    return " ".join(token.text.upper() if token.kind == "word" else token.text for token in tokens)
