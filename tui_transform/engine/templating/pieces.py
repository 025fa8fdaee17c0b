"""Cutting a template into pieces that many templates share, so that little of it needs compiling.

The pieces are text, tags and loops, inside the `if` and `set` blocks that stand at the top level. Each is
compiled with its text and string literals lifted out, so that every `{{ ref('...') }}` in a project is
one program. The lifted text remembers its line, which gives an exact source map.
"""

import re
from functools import lru_cache
from typing import TypeVar

from msgspec import Struct

from tui_transform.engine.core.errors import Location, TransformError
from tui_transform.engine.templating.generator import LIFTED
from tui_transform.engine.templating.programs import Program, program
from tui_transform.engine.templating.tags import STRING, Tag, scan

_OPENS_SCOPE = frozenset({"for", "call", "filter", "with", "autoescape"})
_STRINGS = re.compile(rf"({STRING})((?:\s*(?:{STRING}))*)", re.DOTALL)
_ASSIGNMENT = re.compile(r"\{%[-+]?\s*set\b([^=|%]*)(=?)")
_CAPTURE = re.compile(r"\{%[-+]?\s*set\s+(?!(?i:true|false|none)\b)([A-Za-z_][A-Za-z0-9_]*)\s*[-+]?%\}")
_BARE = re.compile(r"\{%[-+]?\s*\w+\s*[-+]?%\}")
_WORD = re.compile(r"\w+")
_DEEPEST = 20
_NOWHERE = Location("", 1)


class Text(str):
    """Literal text of a template. Lines count from 0 at the template's start."""

    __slots__ = ("end", "last_line", "line", "offset", "template")
    template: str
    offset: int  # where it begins in the template
    end: int  # where the tag that follows begins
    line: int
    last_line: int  # of the tag that follows, even if whitespace control ate the line ends before it


class Unit(Struct, gc=False):
    program: Program
    lifted: tuple[str, ...]
    start: int  # its offsets in the template
    end: int


class Choice(Struct):
    """An `if`. A condition gives some output if it holds, and that of an `else` is None."""

    branches: list[tuple[Unit | None, list["Piece"]]]


class Capture(Struct):
    """A `set` block."""

    name: str
    body: list["Piece"]
    start: int


Piece = Text | Unit | Choice | Capture
Block = TypeVar("Block", Choice, Capture)


@lru_cache(maxsize=50_000)
def cut(source: str) -> list[Piece]:
    """Raises for a mistake, without saying much about it."""
    tags = list(scan(source, _NOWHERE))
    return _Cutter(source.removesuffix("\n"), _is_one_piece(source, tags)).cut(tags)


def _is_one_piece(source: str, tags: list[Tag]) -> bool:
    """Pieces hand their variables on through the context, which is how Jinja has it, with two exceptions.

    A macro sees the variables around it. And where a name is read in a scope inside one that goes on to
    assign it, what it means depends on the rest of the template.
    """
    keywords = {tag.keyword for tag in tags}
    if "macro" in keywords or "block" in keywords:
        return True
    scopes: list[list[str]] = []  # for each that is open, the names that its end assigns
    deepest: dict[str, int] = {}  # the innermost scope in which each word has stood
    for tag in tags if "set" in keywords else ():
        keyword = tag.keyword or ""
        names = []
        start = tag.start
        if keyword == "set" and (assignment := _ASSIGNMENT.match(source, start)):
            start = assignment.end()
            if assignment[2]:
                names = _WORD.findall(assignment[1])
            else:
                scopes.append(_WORD.findall(assignment[1]))
        elif keyword in _OPENS_SCOPE:
            scopes.append([])
        elif scopes and keyword.startswith("end") and keyword != "endif":
            names = scopes.pop()
        if any(deepest.get(name, 0) > len(scopes) for name in names):
            return True
        if scopes and tag.kind != "comment":
            for word in (*names, *_WORD.findall(source, start, tag.end)):
                deepest[word] = max(len(scopes), deepest.get(word, 0))
    return False


class _Cutter:
    def __init__(self, source: str, is_one_piece: bool) -> None:
        self.source = source
        self.is_one_piece = is_one_piece
        self.pieces: list[Piece] = []  # of the innermost block
        self.blocks: list[tuple[Choice | Capture, list[Piece]]] = []  # each with the pieces that it is among
        self.position = 0
        self.line = 0
        self.strip_next = False
        # The unit that is being gathered:
        self.unit_start = 0
        self.depth = 0
        self.skeleton: list[str] = []
        self.lifted: list[str] = []

    def cut(self, tags: list[Tag]) -> list[Piece]:
        for index, tag in enumerate(tags):
            code = self.source[tag.start : tag.end]
            self._add_text(tag.start, strip_end=code[2] == "-")
            newlines = code.count("\n")
            self.position = tag.end
            self.line += newlines
            self.strip_next = code[-3] == "-"
            if tag.kind == "comment":
                if self.skeleton:
                    self.skeleton.append("{#" + "\n" * newlines + "#}")
            elif self.skeleton:
                self._add_code(tag, code)
            else:
                self.unit_start = tag.start
                if not tag.keyword or self.is_one_piece or not self._took_block_tag(tags, index, code):
                    self._add_code(tag, code)
        self._add_text(len(self.source), strip_end=False)
        if self.skeleton:
            self.pieces.append(self._unit())
        if self.blocks:
            raise TransformError("A block is never closed.")
        return self.pieces

    def _add_code(self, tag: Tag, code: str) -> None:
        self.skeleton.append(code if tag.kind == "raw" else self._without_strings(code))
        if keyword := tag.keyword:
            is_capture = keyword == "set" and (assignment := _ASSIGNMENT.match(code)) and not assignment[2]
            self.depth += bool(keyword == "if" or keyword in _OPENS_SCOPE or is_capture) - keyword.startswith(
                "end"
            )
        if self.depth <= 0 and not self.is_one_piece:
            self.pieces.append(self._unit())

    def _took_block_tag(self, tags: list[Tag], index: int, code: str) -> bool:
        keyword = tags[index].keyword
        block = self.blocks[-1][0] if self.blocks else None
        if keyword == "if" and len(self.blocks) < _DEEPEST:
            self._add_branch(self._open(Choice([])), code)
        elif keyword in ("elif", "else") and isinstance(block, Choice) and block.branches[-1][0]:
            if keyword == "else" and not _BARE.fullmatch(code):
                return False
            self._add_branch(block, code.replace("elif", "if", 1) if keyword == "elif" else None)
        elif keyword == "set" and (capture := _CAPTURE.fullmatch(code)) and _assigns_nothing(tags, index):
            self.pieces = self._open(Capture(capture[1], [], self.unit_start)).body
        elif (
            block
            and keyword == ("endif" if isinstance(block, Choice) else "endset")
            and _BARE.fullmatch(code)
        ):
            self.pieces = self.blocks.pop()[1]
        else:
            return False
        return True

    def _open(self, block: Block) -> Block:
        self.pieces.append(block)
        self.blocks.append((block, self.pieces))
        return block

    def _add_branch(self, choice: Choice, condition: str | None) -> None:
        if condition:
            self.skeleton = [self._without_strings(condition), "1{% endif %}"]
        self.pieces = []
        choice.branches.append((self._unit() if condition else None, self.pieces))

    def _add_text(self, end: int, strip_end: bool) -> None:
        whole = self.source[self.position : end]
        newlines = whole.count("\n")
        # Even empty text is kept: it tells the source map which line the next value comes from.
        kept = whole.lstrip() if self.strip_next else whole
        text = Text(kept.rstrip() if strip_end else kept)
        text.template = self.source
        text.offset = end - len(kept)
        text.end = end
        text.line = self.line if kept is whole else self.line + newlines - kept.count("\n")
        text.last_line = self.line = self.line + newlines
        if not self.skeleton:
            self.pieces.append(text)
        elif whole:
            self.skeleton.append("{{" + self._lift(text) + "\n" * newlines + "}}")

    def _without_strings(self, code: str) -> str:
        return _STRINGS.sub(self._lift_string, code) if "'" in code or '"' in code else code

    def _lift_string(self, match: re.Match[str]) -> str:
        literal = match[0]
        if match[2] or "\\" in literal or "\n" in literal:
            return literal
        return self._lift(literal[1:-1])

    def _lift(self, text: str) -> str:
        self.lifted.append(text)
        return f"'{LIFTED}{len(self.lifted) - 1}'"

    def _unit(self) -> Unit:
        unit = Unit(
            program("".join(self.skeleton), _NOWHERE), tuple(self.lifted), self.unit_start, self.position
        )
        self.skeleton = []
        self.lifted = []
        return unit


def _assigns_nothing(tags: list[Tag], opening: int) -> bool:
    """Of a `set` block, whose own variables would end with it."""
    following = (tags[index].keyword for index in range(opening + 1, len(tags)))
    return next((keyword for keyword in following if keyword in ("set", "endset")), None) == "endset"
