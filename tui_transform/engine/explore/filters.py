"""Narrowing a query's rows by a condition that was typed, and by values that were picked."""

from tui_transform.engine.adapters.activity import refusing_writes
from tui_transform.engine.adapters.sandbox import require_reading
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.compile.compiler import ephemeral_ctes, inline_node, render_node
from tui_transform.engine.core.errors import refusal
from tui_transform.engine.core.reports.queries import Column, Match, RowQuery
from tui_transform.engine.explore.cells import columns_of
from tui_transform.engine.explore.queried_node import QueriedNode
from tui_transform.engine.explore.summaries import as_text, column_named
from tui_transform.engine.sql.dialect import Dialect
from tui_transform.engine.sql.syntax import Syntax


def filtered(queried: QueriedNode, sql: str, query: RowQuery) -> str:
    """What was typed comes last, where a quote that it leaves open can turn no value into SQL."""
    ctes, typed = _typed(queried, query.where) if query.where else ("", [])
    columns = columns_of(queried.adapter, sql) if query.matches else []
    conditions = [_matching(queried.scope.dialect, columns, match) for match in query.matches] + typed
    if not conditions:
        return sql
    return f"{ctes}select * from (\n{sql}\n) as filtered\nwhere {' and '.join(conditions)}"


def _matching(dialect: Dialect, columns: list[Column], match: Match) -> str:
    text = as_text(dialect, column_named(columns, match.column))
    return f"{text} is null" if match.value is None else f"{text} = {dialect.text_literal(match.value)}"


def _typed(queried: QueriedNode, text: str) -> tuple[str, list[str]]:
    """The CTEs of the ephemeral models that the condition reads, and the condition, unless it is blank."""
    scope = NodeScope(queried.runtime, inline_node(queried.runtime, text))
    syntax = scope.syntax
    with refusing_writes():
        condition = syntax.without_final_semicolon(render_node(scope).sql)
        ctes = [
            f"{name} as (\n{body.sql}\n)" for name, body in ephemeral_ctes(scope.runtime, scope.ephemerals)
        ]
    if (reader := syntax.read(condition)).take("where"):
        condition = condition[reader.offset :]
    if syntax.is_blank(condition):
        return "", []
    enclosed = f"(\n{condition}\n)"
    if not _is_enclosed(enclosed, syntax):
        raise refusal("A filter is one condition, with its brackets and quotes closed.")
    require_reading(f"select {enclosed}", syntax)
    return f"with {', '.join(ctes)}\n" if ctes else "", [enclosed]


def _is_enclosed(text: str, syntax: Syntax) -> bool:
    """Whether its first bracket is closed by its last character, with no end of a statement between."""
    depth = 0
    for token in syntax.symbols(text, "();"):
        depth += {"(": 1, ")": -1}.get(token.key, 0)
        if token.key == ";" or not depth:
            return token.key == ")" and token.end == len(text)
    return False
