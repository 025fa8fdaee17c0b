"""Syntax errors that the warehouse is sure to find too.

sqlglot refuses some valid SQL, so its failure is only a reason to look. The warehouse's own parser
decides if it is at hand. Otherwise it takes a fault that no dialect allows, or a common slip whose
repair makes the whole query readable.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import sqlglot

from tui_transform.engine.adapters.adapter import Adapter
from tui_transform.engine.analysis.columns.parsing import TOO_DEEP, Unreadable, parsed
from tui_transform.engine.sql.dialect import Dialect
from tui_transform.engine.sql.tokens import Token

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_CLAUSES = frozenset({"select", "from", "where", "group", "order", "having", "qualify", "union", "with"})
_MISSPELLABLE = (*sorted(_CLAUSES), "join", "left", "inner", "when", "then", "else", "distinct", "partition")
_NEEDS_MORE = frozenset({"and", "or", "where", "having", "when", "then", "else", "=", "+", "/"})
_ENDS = frozenset({")", ",", "and", "or", "from", "where", "having", "union", "then"})
_MAY_HAVE_STRAY_COMMA = re.compile(r",\s*+(?:(?:--[^\n]*+|/\*.*?\*/)\s*+)*+(,|from\b)", re.I | re.DOTALL)
_LOOK_BACK = 4  # a parser takes a stray word for an alias, and fails a little later


class Fault(NamedTuple):
    offset: int
    message: str


def syntax_error(sql: str, adapter: Adapter, failure: Unreadable | None, is_query: bool) -> Fault | None:
    dialect = adapter.dialect
    stray = _stray_comma(sql, dialect)
    if (is_query and not stray) or str(failure) == TOO_DEEP or dialect.syntax.is_blank(sql):
        return None
    exact = None
    if dialect.own_parser:
        if not (error := dialect.own_parser(sql)):
            return None
        offset = len(sql.rstrip()) - 1 if error.offset is None else min(error.offset, len(sql.rstrip()) - 1)
        exact = Fault(offset, f"{error.message}.")
    if stray or not failure:
        return stray or exact
    tokens = list(dialect.syntax.tokens(sql))
    if failure.offset is not None and any(_is_unclosed(token, dialect) for token in tokens):
        return exact  # sqlglot did find its end, so it is a kind of string that we do not know
    return _unclosed(tokens, dialect) or _slip(sql, tokens, failure, adapter) or exact


def _stray_comma(sql: str, dialect: Dialect) -> Fault | None:
    """sqlglot lets these pass."""
    found = {match[1].lower() for match in _MAY_HAVE_STRAY_COMMA.finditer(sql)}
    wrong = found - {"from"} if dialect.trailing_commas else found
    lists = 0  # a list may leave an item out
    previous = None
    for token in dialect.syntax.tokens(sql) if wrong else ():
        lists += (token.key == "[") - (token.key == "]")
        if previous and previous.key == "," and token.key in wrong and not lists:
            return Fault(previous.start, "Nothing follows this comma.")
        previous = token
    return None


def _is_unclosed(token: Token, dialect: Dialect) -> bool:
    return token.kind == "unclosed" or token.key in ("'", dialect.quote_character)


def _unclosed(tokens: list[Token], dialect: Dialect) -> Fault | None:
    opened: list[Token] = []
    for token in tokens:
        if token.kind == "unclosed":
            return Fault(token.start, "This comment is never closed.")
        if _is_unclosed(token, dialect):
            spanning = (one for one in tokens if one.start < token.start and "\n" in one.text)
            return Fault(next(spanning, token).start, "This quote is never closed.")
        if token.key in _CLOSERS:
            opened.append(token)
        elif token.key in _CLOSERS.values():
            if not opened:
                return Fault(token.start, f"This {token.key} closes nothing.")
            if _CLOSERS[opened[-1].key] != token.key:
                break
            opened.pop()
    return Fault(opened[-1].start, f"This {opened[-1].key} is never closed.") if opened else None


def _slip(sql: str, tokens: list[Token], failure: Unreadable, adapter: Adapter) -> Fault | None:
    if failure.offset is None or not adapter.dialect.name:
        return None
    at = next((index for index, token in enumerate(tokens) if token.end > failure.offset), len(tokens) - 1)
    for index in range(max(at - 1, 1), at + 1):
        before, token, *after = tokens[index - 1 : index + 2]
        is_last = not after or after[0].key in _ENDS
        if token.key in _NEEDS_MORE and is_last and before.key not in (".", ":", "as", "("):
            return Fault(token.start, f"Something is missing after {token.text}.")
    for token, text, message in _repairs(sql, tokens, at, adapter.dialect):
        try:
            parsed(sql[: token.start] + text + sql[token.end :], adapter)
        except Unreadable:
            continue
        return Fault(token.start, message)
    return None


def _repairs(sql: str, tokens: list[Token], at: int, dialect: Dialect) -> Iterator[tuple[Token, str, str]]:
    """A token, what could stand in its place, and the message if that helps."""
    from rapidfuzz.distance import OSA

    keywords = {word.lower() for phrase in _keywords(dialect) for word in phrase.split()}
    near = [*range(at, max(at - _LOOK_BACK, -1), -1), *range(at + 1, len(tokens))[:1]]
    for token in (tokens[index] for index in near if tokens[index].key not in keywords):
        for keyword in _MISSPELLABLE:
            if OSA.distance(token.key, keyword) == 1:
                yield token, keyword, f"'{token.text}' is no keyword. Did you mean '{keyword}'?"
    for index in filter(None, near):
        before, token = tokens[index - 1 : index + 1]
        clause = _clause_at(tokens, index)
        ends_item = before.key in (")", "end") or (before.kind != "symbol" and before.key not in keywords)
        is_call = index + 1 < len(tokens) and tokens[index + 1].key == "("
        begins_item = token.is_name and (token.key not in keywords or token.key == "case" or is_call)
        on_new_line = "\n" in sql[before.end : token.start]
        if ends_item and begins_item and (clause == "with" or (clause == "select" and on_new_line)):
            yield token, f", {token.text}", f"A comma is missing before {token.text}."
        if token.key in ("as", ",", "from", ")") and _is_in_case(tokens, index):
            yield token, f" end {token.text}", f"A case has no end before {token.text}."


def _keywords(dialect: Dialect) -> list[str]:
    return list(sqlglot.Dialect.get_or_raise(dialect.name).tokenizer_class.KEYWORDS)


def _level(tokens: list[Token], index: int) -> Iterator[str]:
    """The keys before a token and in the same brackets, backwards."""
    depth = 0
    for token in reversed(tokens[:index]):
        depth += (token.key in _CLOSERS.values()) - (token.key in _CLOSERS)
        if depth < 0:
            return
        if not depth:
            yield token.key


def _clause_at(tokens: list[Token], index: int) -> str:
    return next((key for key in _level(tokens, index) if key in _CLAUSES), "")


def _is_in_case(tokens: list[Token], index: int) -> bool:
    return sum((key == "case") - (key == "end") for key in _level(tokens, index)) > 0
