"""The columns that could be typed at a place in SQL that may be unfinished."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from tui_transform.engine.analysis.check.column_maps import Mapper, TypeOf
from tui_transform.engine.analysis.check.queries import queries_of
from tui_transform.engine.analysis.columns.binding import visible
from tui_transform.engine.analysis.columns.offline_sql import NamesOf
from tui_transform.engine.analysis.columns.tables import Unnamed
from tui_transform.engine.analysis.columns.uses import Use
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.core.nodes import Templated
from tui_transform.engine.core.reports.column_uses import KnownColumn

_CURSOR = "cursor__is__here"
_WORD = re.compile(r"\w*")


def columns_in_scope(
    runtime: Runtime, node: Templated, offset: int, names_of: NamesOf, type_of: TypeOf
) -> list[KnownColumn]:
    """`offset` is in the node's code. A marker is put there, and looked for among the query's names."""
    for code in _repairs(node.raw_code, offset):
        for query in queries_of(runtime, replace(node, raw_code=code), names_of):
            if query.tree and _CURSOR in query.sql:
                bound = query.bound(names_of)
                use = next((use for use in bound.uses if use.name.parts[-1] == _CURSOR), None)
                if use and use.scope.tables:
                    return list(_offered(use, Mapper(bound, type_of)))
    return []


def _repairs(code: str, offset: int) -> Iterator[str]:
    """The likeliest ways to finish what is being typed."""
    line_start = code.rfind("\n", 0, offset) + 1
    typed = _WORD.match(code[line_start:offset][::-1])
    rest = _WORD.match(code, offset)
    assert typed and rest
    before = code[: offset - typed.end()]
    after = code[rest.end() :]
    line = before[line_start:] + after.partition("\n")[0]
    closers = ")" * max(line.count("(") - line.count(")"), 0)
    for ending in dict.fromkeys(
        ("", closers, f"{closers},", " end", f"{closers} then 1 end", " then 1", ")")
    ):
        yield f"{before}{_CURSOR}{ending}{after}"
    qualifier = re.search(r"(?:\w+\.)*\Z", before[line_start:])
    assert qualifier
    head = before[: line_start + qualifier.start()]
    yield f"{head},{qualifier[0]}{_CURSOR}{after}"
    yield f"{before}{_CURSOR}{closers}{after}\n)"  # in a CTE that is still open
    yield f"{before}{_CURSOR}{closers}{after}\n) select 1"
    yield f"{before}{_CURSOR}{closers}{after}\nselect 1"


def _offered(use: Use, mapper: Mapper) -> Iterator[KnownColumn]:
    tables = list(visible(use.scope))
    qualifier = use.name.parts[-2:-1]
    if qualifier:
        tables = [(alias, table) for alias, table in tables if alias == qualifier[0]][:1]
    for alias, table in tables:
        for output in filter(None, table.outputs):
            is_shared = all(side.has(output.name.lower()) is not False for side in use.sides)
            if is_shared and not isinstance(output.name, Unnamed):
                yield mapper.known(output, alias)
    for output in filter(None, () if qualifier else use.scope.selected.outputs):
        if output.name.lower() in use.scope.aliases:
            yield mapper.known(output)
