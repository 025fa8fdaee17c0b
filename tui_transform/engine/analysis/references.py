"""What is under the cursor in a source file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tui_transform.engine.analysis.jinja_text import tags_in
from tui_transform.engine.analysis.places import offset_at
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.graph.name_index import NameIndex
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import Node, RefCall
from tui_transform.engine.sql.ctes import top_level_ctes
from tui_transform.engine.sql.syntax import Syntax

_NODE_CALL = re.compile(r"\b(ref|source|function)\s*\(((?:[^()]|\([^()]*\))*+)\)")
# Inside a YAML string, a quote may be doubled or escaped.
_ARGUMENT = re.compile(
    r"""(?:(\w+)\s*=\s*)?(?:(?:\\?["']){1,2}([^'"\\]*)(?:\\?["']){1,2}|([\w.]+(?:\([^()]*\))?))"""
)
_MACRO_CALL = re.compile(r"\b(?:(\w+)\.)?(\w+)\s*\(")
_SET_BLOCK = re.compile(r"\{%[-+]?\s*(?:set\s+\w+\s*(?:\||[-+]?%\})|call\b)")


class Call(NamedTuple):
    kind: str  # ref, source, function or macro
    names: list[str]  # the last is the node's or the macro's own
    version: str | None
    start: int
    end: int
    name_start: int


def reference_at(
    manifest: Manifest, unique_id: str, source: str, line: int, column: int | None = None
) -> str | None:
    """The node or macro called at a line (from 1) and column (from 0) of the resource's `source`.

    Where the column is on no call, it is the first one on the line.
    """
    lines = source.split("\n")
    if not 1 <= line <= len(lines):
        return None
    first = offset_at(source, line)
    last = first + len(lines[line - 1])
    cursor = -1 if column is None else first + column
    calls = [c for c in (*node_calls(source), *macro_calls(source)) if c.start <= last and c.end > first]
    calls.sort(key=lambda call: (not call.start <= cursor < call.end, call.start))
    package = unique_id.split(".")[1]
    return next(filter(None, (called(manifest, call, package) for call in calls)), None)


def cte_at(source: str, line: int, syntax: Syntax) -> str | None:
    """The name of the top-level CTE that a line of Jinja source belongs to."""
    sql = _without_jinja(source)
    ctes = top_level_ctes(sql, syntax)
    around = [c for c in ctes if sql.count("\n", 0, c.start) < line <= sql.count("\n", 0, c.end) + 1]
    return around[-1].name if around else None  # a line such as `), next as (` opens the later one


def node_calls(source: str) -> Iterator[Call]:
    """Each `ref`, `source` and `function`, also outside tags, where YAML and Python have them."""
    for call in _NODE_CALL.finditer(source):
        arguments = list(_ARGUMENT.finditer(source, *call.span(2)))
        versions = [match for match in arguments if match[1] in ("v", "version")]
        names = [match for match in arguments if match not in versions]
        if names and names[-1][2]:
            version = _value(versions[0]) if versions else None
            yield Call(call[1], list(map(_value, names)), version, *call.span(), names[-1].start(2))


def _value(argument: re.Match[str]) -> str:
    return argument[2] or argument[3] or ""


def macro_calls(source: str) -> Iterator[Call]:
    for tag in tags_in(source):
        if tag.kind in ("expression", "statement"):
            for call in _MACRO_CALL.finditer(source, tag.start, tag.end):
                yield Call("macro", list(filter(None, call.groups())), None, *call.span(), call.start(2))


def called(manifest: Manifest, call: Call, package: str, index: NameIndex | None = None) -> str | None:
    """The id of what a call in this package means."""
    *owner, name = call.names
    if call.kind == "macro":
        candidates = (f"macro.{one}.{name}" for one in owner or [package, manifest.project_name])
        return next((candidate for candidate in candidates if candidate in manifest.macros), None)
    index = index or NameIndex(manifest.project_name, (n for n in manifest.nodes.values() if n.name == name))
    found: Node | None
    try:
        if call.kind == "source":
            found = index.source(call.names[0], name, package)
        elif call.kind == "function":
            found = index.function(call.names, package)
        else:
            found = index.ref(RefCall(name, owner[0] if owner else None, call.version), package)
    except TransformError:  # the name is in several packages
        return None
    return found.unique_id if found else None


def _without_jinja(source: str) -> str:
    """The SQL alone, on its own lines. Text that `set` and `call` blocks capture is not part of it."""
    parts = []
    position = 0
    depth = 0
    for tag in tags_in(source):
        kept_until = position if depth else tag.start
        parts += [source[position:kept_until], " " + "\n" * source.count("\n", kept_until, tag.end)]
        depth += bool(_SET_BLOCK.match(source, tag.start)) - (tag.keyword in ("endset", "endcall"))
        position = tag.end
    return "".join(parts) + source[position:]
