"""Reading Jinja that may break off anywhere."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tui_transform.engine.core.errors import Location, OverLimit, TransformError
from tui_transform.engine.templating.tags import STRING, Tag, scan

STAND_IN = "_"  # in a sketch, for an expression: it passes for a value, a name or a type

_OPENING = re.compile(r"\{[{%#]")
_MARK = re.compile(rf"{STRING}|\{{[{{%]|%\}}|[{{}}]", re.DOTALL)
_KINDS = {"{{": "expression", "{%": "statement", "{#": "comment"}
_TOKEN = re.compile(rf"""(?P<string>{STRING})|(?P<unclosed>['"].*)|(?P<name>[\w.]+)|[=!<>]=|\S""", re.DOTALL)
_RELATION = re.compile(r"\{\{-?\s*(?:ref|source)\s*\(")
_LINE_END = re.compile(r"[ \t]*$", re.MULTILINE)
_VISIBLE = re.compile(r"[^\n]")
_BINDING = re.compile(
    r"\{%[-+]?\s*(?:(?:set|for)\s+([\w\s,]+?)(?:\sin\s|=|[-+]?%\})|(?:macro|test)\s+\w+\s*\()"
)


def tags_in(text: str) -> Iterator[Tag]:
    """A broken tag does not hide those after it."""
    position = 0
    while True:
        start = position
        try:
            for tag in scan(text[start:], Location("")):
                position = start + tag.end
                yield Tag(tag.kind, tag.keyword, start + tag.start, position)
            return
        except OverLimit:
            return
        except TransformError:
            opening = _OPENING.search(text, position)
            assert opening
            position = len(text) if opening[0] == "{#" else _end_of_broken(text, opening.end())
            yield Tag(_KINDS[opening[0]], None, opening.start(), position)


def _end_of_broken(text: str, start: int) -> int:
    """After the first closing marks that are in no string or mapping, or else where the next tag begins."""
    depth = 0
    for mark in _MARK.finditer(text, start):
        if mark[0] in _KINDS:
            return mark.start()
        if mark[0] == "%}" or (not depth and text.startswith("}}", mark.start())):
            return mark.start() + 2
        depth = max(depth + (mark[0] == "{") - (mark[0] == "}"), 0)
    return len(text)


def open_tag(before: str) -> Tag | None:
    """The one in which this text breaks off."""
    last = max(tags_in(before), key=lambda tag: tag.start, default=None)
    if last and last.end == len(before) and (last.keyword or "") == "" and last.kind != "raw":
        is_closed = before.endswith(("}}", "%}", "#}")) and last.end - last.start > 3
        return None if is_closed else last
    return None


def sql_of(text: str) -> str:
    """With blanks for the tags, so that every offset holds."""
    return with_stand_ins(text, lambda tag: "")


def sketch_of(text: str) -> str:
    """What renders whatever is unfinished or needs the warehouse: only `ref` and `source` are left."""

    def stand_in(tag: Tag) -> str:
        if tag.kind != "expression":
            return ""
        if _RELATION.match(text, tag.start):
            return text[tag.start : tag.end]
        before = text[text.rfind("\n", 0, tag.start) + 1 : tag.start]
        has_own_lines = not before.strip() and _LINE_END.match(text, tag.end)
        return "" if has_own_lines else STAND_IN

    return with_stand_ins(text, stand_in)


def with_stand_ins(text: str, stand_in: Callable[[Tag], str]) -> str:
    """Each is padded with blanks to the length of its tag."""
    parts = []
    position = 0
    for tag in tags_in(text):
        start = stand_in(tag)
        blanks = _VISIBLE.sub(" ", text[tag.start + len(start) : tag.end])
        parts += [text[position : tag.start], start, blanks]
        position = tag.end
    return "".join([*parts, text[position:]])


@dataclass
class Bracket:
    callee: str  # "" for a list, a mapping or plain parentheses
    strings: list[str] = field(default_factory=list)  # the arguments so far that are one
    keyword: str = ""  # of the argument that is being typed


class Expression(NamedTuple):
    """What is still open where an expression breaks off."""

    brackets: list[Bracket]  # outermost first
    string: str | None  # what has been typed of one
    previous: str  # the last token

    @property
    def call(self) -> Bracket:
        return next((bracket for bracket in reversed(self.brackets) if bracket.callee), Bracket(""))


def read_expression(code: str) -> Expression:
    brackets = [Bracket("")]
    previous = ""
    for token in _TOKEN.finditer(code):
        inner = brackets[-1]
        if token.lastgroup == "unclosed":
            return Expression(brackets, token[0][1:], previous)
        if token.lastgroup == "string" and not inner.keyword:
            inner.strings.append(token[0][1:-1])
        elif token[0] in ("(", "[", "{"):
            is_call = token[0] == "(" and previous.replace(".", "_").isidentifier()
            brackets.append(Bracket(previous if is_call else ""))
        elif token[0] in (")", "]", "}") and brackets[1:]:
            brackets.pop()
        elif token[0] in ("=", ","):
            inner.keyword = previous if token[0] == "=" else ""
        previous = token[0]
    return Expression(brackets, None, previous)


def parameters(text: str, opening: int) -> Iterator[re.Match[str]]:
    """The names in the header of a macro, given the offset of its parenthesis."""
    depth = 0
    previous = ""
    for token in _TOKEN.finditer(text, opening):
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        if not depth or text.startswith("%}", token.start()):
            return
        if depth == 1 and previous in ("(", ",") and token.lastgroup == "name":
            yield token
        previous = token[0]


def variables(before: str) -> dict[str, int]:
    """Those that `set`, `for` and the macro around have bound so far, each with its offset."""
    found: dict[str, int] = {}
    for tag in tags_in(before):
        if tag.keyword in ("endmacro", "endtest"):
            found.clear()
        elif binding := _BINDING.match(before, tag.start):
            names = (
                re.compile(r"\w+").finditer(before, *binding.span(1))
                if binding[1]
                else parameters(before, binding.end() - 1)
            )
            found |= {name[0]: name.start() for name in names}
    return found
