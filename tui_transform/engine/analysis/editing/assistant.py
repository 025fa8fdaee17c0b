"""What can be typed at a place in a text, and what is named there."""

import re
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from tui_transform.engine.analysis.check.checker import Checker
from tui_transform.engine.analysis.columns.lineage import ColumnLineage
from tui_transform.engine.analysis.editing.column_symbols import ColumnSymbols
from tui_transform.engine.analysis.editing.outline import outline
from tui_transform.engine.analysis.editing.slots import Slots
from tui_transform.engine.analysis.editing.source_text import SourceText
from tui_transform.engine.analysis.editing.vocabulary import Vocabulary
from tui_transform.engine.core.reports.column_lineage import ColumnId
from tui_transform.engine.core.reports.editing import Completions, Mention, Symbol
from tui_transform.engine.run.open_project import OpenProject

MAX_MATCHES = 200

_WORD = re.compile(r"\w+")
# In YAML, a test's name may have its package before it.
_YAML_WORD = re.compile(r"\w[\w.-]*")
_LONGEST_WORD = 300


class Assistant:
    """Sends nothing to the warehouse. Only the columns that SQL mentions need the text to be loaded."""

    def __init__(
        self,
        open_project: OpenProject,
        checker: Checker,
        lineage: Callable[[], ColumnLineage],
        path: str,
        text: str,
    ) -> None:
        with open_project.session() as runtime:
            runtime.offline = True
        self._manifest = runtime.manifest
        self._source = SourceText(runtime, path, text)
        self._vocabulary = Vocabulary(runtime, self._source.package)
        self._columns = ColumnSymbols(runtime, self._source, checker, lineage)
        self._slots = Slots(self._source, self._vocabulary, self._columns)

    def completions(self, offset: int) -> Completions:
        start, end = self._word_at(offset)
        found = _matching(self._slots.names(start), self._source.text[start:offset])
        items = [replace(symbol, children=()) for symbol in found[:MAX_MATCHES]]
        return Completions(start, end, items, more=len(found) > MAX_MATCHES)

    def mention(self, offset: int) -> Mention | None:
        start, end = self._word_at(offset)
        symbol = self._called_at(offset) or (start < end and self._named(start, end))
        if not symbol:
            return None
        if symbol.kind == "node":
            symbol = replace(symbol, children=tuple(self._columns.of_node(symbol.unique_id)))
        return Mention(start, end, symbol)

    def outline(self) -> list[Symbol]:
        return outline(self._source)

    def search(self, query: str) -> list[Symbol]:
        """Among all that the project defines. Generic tests have no names that people know."""
        manifest = self._manifest
        nodes = (node for node in manifest.nodes.values() if not getattr(node, "test_metadata", None))
        symbols = [replace(self._vocabulary.node(node), name=node.label) for node in nodes]
        symbols += map(self._vocabulary.macro, manifest.macros.values())
        return _matching([*symbols, *self._vocabulary.docs()], query)[:MAX_MATCHES]

    def _called_at(self, offset: int) -> Symbol | None:
        text = self._source.text
        near = max(offset - _LONGEST_WORD, 0)
        for start, end, unique_id in self._source.calls(text[near : offset + _LONGEST_WORD]):
            if start <= offset - near < end:
                return self._vocabulary.node(self._manifest.nodes[unique_id])
        return None

    def _named(self, start: int, end: int) -> Symbol | None:
        word = self._source.text[start:end]
        if self._source.language == "sql" and (column := self._columns.used_at(start, word)):
            return column
        if self._slots.is_sql(start):
            return next((cte for cte in self._source.ctes() if cte.name.lower() == word.lower()), None)
        for symbol in self._slots.names(start):
            if symbol.kind == "column" and symbol.unique_id and symbol.name.lower() == word.lower():
                return self._columns.symbol(ColumnId(symbol.unique_id, symbol.name))
            if symbol.name == word and (symbol.detail or symbol.location):
                return symbol
        return None

    def _word_at(self, offset: int) -> tuple[int, int]:
        text = self._source.text
        line = text[text.rfind("\n", 0, offset) + 1 : offset]
        is_yaml = self._source.language == "yaml" and not re.search(r"[({]", line)
        words = (_YAML_WORD if is_yaml else _WORD).finditer(text, offset - len(line), offset + _LONGEST_WORD)
        return next((word.span() for word in words if word.start() <= offset <= word.end()), (offset, offset))


def _matching(symbols: Iterable[Symbol], typed: str) -> list[Symbol]:
    """One of each name: those that begin so, those that hold it, and those with its letters in order."""
    typed = typed.lower()
    scattered = re.compile("".join(f"[^{letter}]*+{letter}" for letter in map(re.escape, typed)))
    first: dict[str, Symbol] = {}
    for symbol in symbols:
        if scattered.match(symbol.name.lower()):
            first.setdefault(symbol.name, symbol)
    return sorted(
        first.values(),
        key=lambda one: (not one.name.lower().startswith(typed), typed not in one.name.lower()),
    )
