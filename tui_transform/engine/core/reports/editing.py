"""What an editor shows about the names in a text."""

from typing import Literal

from msgspec import Struct

from tui_transform.engine.core.errors import Location

SymbolKind = Literal[
    "node",
    "namespace",  # a package, or a source with its tables
    "macro",
    "var",
    "doc",
    "column",
    "cte",
    "variable",
    "key",
    "value",
]


class Symbol(Struct, frozen=True, gc=False):
    name: str
    kind: SymbolKind
    detail: str = ""  # a few words: a type, a signature, a value
    description: str = ""  # in Markdown
    location: Location | None = None  # where it is defined
    unique_id: str | None = None  # of a column, that of the node in which a rename would begin
    children: tuple["Symbol", ...] = ()  # a node's columns, or the entries under one in YAML
    spelling: str = ""  # what to type for it, if that is more than its name

    @property
    def text(self) -> str:
        return self.spelling or self.name


class Completions(Struct, frozen=True):
    """The `text` of an item takes the place of the characters from `start` up to `end`."""

    start: int
    end: int
    items: list[Symbol]  # best first
    more: bool = False  # others match too


class Mention(Struct, frozen=True):
    """A symbol, and the characters of a text that name it."""

    start: int
    end: int
    symbol: Symbol
