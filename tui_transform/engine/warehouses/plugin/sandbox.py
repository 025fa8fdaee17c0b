"""What a command that only looks may do through a plugin, whose warehouse may have no transactions."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tui_transform.engine.adapters.activity import current_activity
from tui_transform.engine.adapters.sandbox import Irreversible, excerpt, refusal
from tui_transform.engine.core.errors import ErrorKind
from tui_transform.engine.sql.read_only import leaves_no_trace
from tui_transform.engine.sql.syntax import Syntax

# A method can reach its warehouse without SQL, as through a cloud's API, and nothing says which ones write.
_LOOKS = re.compile(
    r"(get|list|is|has|can|should|supports?|check|describe|compare|verify|valid(ate)?|assert|calculate|use)"
    r"(_\w+)?|\w+_exists|execute|add_query|dry_run"
)
_WRITES = re.compile(r"(create|drop|rename|truncate|delete|store|submit|upload|write|persist)_\w+")
_PLAIN_WRITES = (
    *("alter", "comment", "create", "drop", "grant", "revoke"),
    *("delete", "insert", "merge", "truncate", "update"),
)
_NO_ROWS = "select n from (select 1 as n) as withheld where 1 = 0"
_withheld_from: ContextVar[str | None] = ContextVar("withheld_from", default=None)
_OPENS_TRANSACTION = re.compile(r"(begin|start)( (transaction|tran|work))?")


def harmless_script(script: str, syntax: Syntax) -> str:
    """Without its plain writes, and its COMMITs, which would keep what a function in a query wrote.

    A statement that may write and also give rows is refused, since the template would be misled.
    """
    statements = [statement for _, statement in syntax.statements(script)]
    kept = []
    for statement in statements:
        word = syntax.token_at(statement, 0).key
        if word in _PLAIN_WRITES and not (
            leaves_no_trace(statement, syntax) or syntax.has(statement, "returning")
        ):
            _tell_withheld(excerpt(statement))
        elif not _is_harmless(statement, syntax):
            raise refusal(statement)
        elif word != "commit":
            kept.append(statement)
    return script if kept == statements else "\n;".join(kept) or _NO_ROWS


def _is_harmless(statement: str, syntax: Syntax) -> bool:
    kind = syntax.kind_of(statement)
    if kind in ("begin", "start"):  # or else it opens a block, with a statement of any kind in it
        return bool(_OPENS_TRANSACTION.fullmatch(" ".join(token.key for token in syntax.tokens(statement))))
    if kind in syntax.query_words and syntax.has_clause(statement, "into"):
        return False
    return leaves_no_trace(statement, syntax)


def writes(method: str) -> bool:
    return bool(_WRITES.fullmatch(method))


def is_withheld(method: str) -> bool:
    """True if its name says that it writes. The user is then told."""
    if writes(method):
        _tell_withheld(f"adapter.{method}()")
    return writes(method)


def _tell_withheld(change: str) -> None:
    if activity := current_activity.get():
        activity.tell(f"This command only reads, so this change is not made: {change}")


@contextmanager
def only_looking(method: str) -> Iterator[None]:
    """Around a template's call. Unless its name says that it reads, the method gets no connection."""
    token = _withheld_from.set(None if _LOOKS.fullmatch(method) else method)
    try:
        yield
    finally:
        _withheld_from.reset(token)


def before_connection_is_used() -> None:
    if method := _withheld_from.get():
        raise ConnectionWithheld(
            f"adapter.{method}() may change the warehouse, and could not be undone.",
            ErrorKind.RUNTIME,
            hint="This command only reads. Move the call to a hook, or build the node.",
        )


class ConnectionWithheld(Irreversible):
    """From a method that may write."""
