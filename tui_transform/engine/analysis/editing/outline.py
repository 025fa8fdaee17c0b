"""What a file defines, from its text alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tui_transform.engine.analysis.editing.source_text import SourceText
from tui_transform.engine.analysis.editing.yaml_text import read_lines
from tui_transform.engine.analysis.jinja_text import tags_in
from tui_transform.engine.core.edits import span_in
from tui_transform.engine.core.reports.editing import Symbol, SymbolKind

_BLOCKS: dict[str | None, SymbolKind] = {
    "macro": "macro",
    "test": "macro",
    "materialization": "macro",
    "snapshot": "node",
    "docs": "doc",
}
_BLOCK_NAME = re.compile(r"\{%[-+]?\s*\w+\s+(\w+)")
_ENTRIES: dict[str, SymbolKind] = {"columns": "column", "macros": "macro", "sources": "namespace"}


def outline(source: SourceText) -> list[Symbol]:
    """Each location reaches from the name to the end of the definition."""
    if source.language == "yaml":
        return _entries(source)
    return list(_blocks(source)) or (list(source.ctes()) if source.language == "sql" else [])


def _blocks(source: SourceText) -> Iterator[Symbol]:
    opening = None
    for tag in tags_in(source.text):
        if tag.keyword in _BLOCKS and (name := _BLOCK_NAME.match(source.text, tag.start)):
            opening = tag
        elif opening and name and tag.keyword == f"end{opening.keyword}":
            place = span_in(source.path, source.text, name.start(1), tag.end)
            yield Symbol(name[1], _BLOCKS[opening.keyword], str(opening.keyword), location=place)
            opening = None


@dataclass
class _Named:
    name: str
    under: str
    start: int
    end: int = 0
    children: list["_Named"] = field(default_factory=list)

    def symbol(self, source: SourceText) -> Symbol:
        place = span_in(source.path, source.text, self.start, self.end)
        children = tuple(child.symbol(source) for child in self.children)
        return Symbol(self.name, _ENTRIES.get(self.under, "node"), self.under, "", place, children=children)


def _entries(source: SourceText) -> list[Symbol]:
    top = _Named("", "", 0)
    named: dict[int, tuple[object, _Named]] = {}  # by id, with the entry itself so that the id stays its own
    for line in read_lines(source.text):
        around = [top, *(named[id(entry)][1] for entry in line.entries if id(entry) in named)]
        entry = line.entries[-1]
        if line.key == "name" and entry.name and line.levels:
            own = _Named(entry.name, entry.under, line.value.start("value"))
            named[id(entry)] = (entry, own)
            around[-1].children.append(own)
            around.append(own)
        for outer in around:
            outer.end = line.value.end()
    return [entry.symbol(source) for entry in top.children]
