"""Jinja's tokens and syntax tree, found faster. Whatever is unusual or wrong is left to Jinja's own code."""

import re
from contextlib import suppress
from typing import Any

from jinja2 import nodes
from jinja2.lexer import Token, float_re, operators, string_re
from jinja2.parser import Parser

_OPENING = re.compile(r"\{([{%#])([-+]?)")
_TOKEN = re.compile(
    r"""(\s*+)(?:
      (?P<name>[A-Za-z_]\w*+)
    | (?P<string>'[^'\\]*+'|"[^"\\]*+")
    | (?P<end>[-+]?%\}|-?\}\})
    | (?P<operator>//|\*\*|[=!<>]=|[-+/*%~\[\](){}<>=.:|,;])
    | (?P<integer>(?:0|[1-9][0-9]*+)(?![\w.]))
    | (?P<other>))""",
    re.VERBOSE,
)
_SPACE = re.compile(r"\s*")
_RAW = re.compile(r"\{%[-+]?\s*raw")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_KINDS = {"{": ("variable_begin", "variable_end", "}}"), "%": ("block_begin", "block_end", "%}")}
_ENDS_EXPRESSION = frozenset({"comma", "rparen", "rbracket", "rbrace", "colon", "variable_end", "block_end"})
_new: Any = tuple.__new__  # a named tuple's own constructor is a Python function


def quick_tokens(source: str) -> list[Token] | None:
    """What Jinja's lexer would give, which tries a dozen patterns at each token. None if unsure."""
    if "\r" in source or _RAW.search(source):
        return None
    source = source.removesuffix("\n")
    tokens: list[Token] = []
    position = 0
    line = 1
    while opening := _OPENING.search(source, position):
        text = source[position : opening.start()]
        if data := text.rstrip() if opening[2] == "-" else text:
            tokens.append(_new(Token, (line, "data", data)))
        line += text.count("\n")
        if opening[1] == "#":
            end = source.find("#}", opening.end()) + 2
            if end < 2:
                return None
            strips = source[opening.end() : end].endswith("-#}")
        else:
            end = _read_tag(source, opening, line, tokens)
            if not end:
                return None
            strips = tokens[-1].value[0] == "-"
        position = _SPACE.match(source, end).end() if strips else end  # type: ignore[union-attr]
        line += source.count("\n", opening.start(), position)
    if position < len(source):
        tokens.append(_new(Token, (line, "data", source[position:])))
    return tokens


def _read_tag(source: str, opening: re.Match[str], line: int, tokens: list[Token]) -> int:
    """Returns where it ends, or 0."""
    begin, end, closing = _KINDS[opening[1]]
    tokens.append(_new(Token, (line, begin, opening[0])))
    open_brackets: list[str] = []
    position = opening.end()
    while found := _TOKEN.match(source, position):
        kind: Any = found.lastgroup
        value: Any = found[kind]
        position = found.end()
        if "\n" in (space := found[1]):
            line += space.count("\n")
        if kind == "end":
            if not open_brackets and value.endswith(closing):
                tokens.append(_new(Token, (line, end, value)))
                return position
            kind = "operator"
            value = value[0]
            position = found.start("end") + 1
        if kind == "operator":
            if value in _CLOSERS:
                open_brackets.append(_CLOSERS[value])
            elif value in ")]}" and not (open_brackets and open_brackets.pop() == value):
                break
            tokens.append(_new(Token, (line, operators[value], value)))
        elif kind == "name" and value.isascii():
            tokens.append(_new(Token, (line, "name", value)))
        elif kind == "string":
            tokens.append(_new(Token, (line, "string", value[1:-1])))
            line += value.count("\n")
        elif kind == "integer" and len(value) < 20:
            tokens.append(_new(Token, (line, "integer", int(value))))
        elif rare := _rare_token(source, found.end(1), line):
            tokens.append(rare[0])
            position = rare[1]
            line += source.count("\n", found.end(1), position)
        else:
            break
    return 0


def _rare_token(source: str, position: int, line: int) -> tuple[Token, int] | None:
    """A float or a string with escapes, and where it ends."""
    with suppress(ValueError):
        if found := float_re.match(source, position):
            return Token(line, "float", float(found[0])), found.end()  # type: ignore[arg-type]
        if found := string_re.match(source, position):
            text = found[0][1:-1].encode("ascii", "backslashreplace").decode("unicode-escape")
            return Token(line, "string", text), found.end()
    return None


class QuickParser(Parser):
    def parse_expression(self, with_condexpr: bool = True) -> nodes.Expr:
        """Most are one name or literal, which need not pass through each level of precedence."""
        stream = self.stream
        is_simple = stream.current.type in ("string", "name", "integer") and stream.current.value != "not"
        if is_simple and stream.look().type in _ENDS_EXPRESSION:
            return self.parse_primary()
        return super().parse_expression(with_condexpr)
