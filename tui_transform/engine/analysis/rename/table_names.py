"""SQL that relies on the name of a node's table, and not only on its `ref`."""

import re
from collections.abc import Iterator
from itertools import takewhile

from tui_transform.engine.analysis.jinja_text import with_stand_ins
from tui_transform.engine.analysis.references import node_calls
from tui_transform.engine.analysis.rename.project_text import ProjectText, Spot
from tui_transform.engine.core.nodes import Buildable
from tui_transform.engine.sql.table_aliases import alias_edits
from tui_transform.engine.sql.tokens import Token, with_depths
from tui_transform.engine.templating.tags import Tag

_THIS = re.compile(r"\{\{-?\s*this\s*-?\}\}")
_BEFORE_TABLE = ("from", "join", "update", "into", "table", "exists")


def implicit_aliases(text: ProjectText, node: Buildable, new: str) -> Iterator[tuple[Spot, str]]:
    """Each `ref` that needs an alias from now on, as for `orders.id`, and the alias."""
    syntax = text.project.syntax
    old = node.alias.lower()
    for path in {text.path_of(node), *(file.shown for file in text.mentioning(node.name))}:
        if path in text.files and text.files[path].kind in ("seed", "properties", "settings"):
            continue
        sql, stand_ins = _with_stand_ins(text, path, node)
        tokens = list(syntax.tokens(sql)) if stand_ins else []
        for start, end, _ in alias_edits(sql, stand_ins, syntax) if stand_ins else ():
            names = {
                token.unquoted.lower(): token.text for token in _same_query(tokens, end) if token.is_name
            }
            if start == end and (old in names or new.lower() in names):
                yield Spot(path, end, end), names.get(old, node.alias)


def _with_stand_ins(text: ProjectText, path: str, node: Buildable) -> tuple[str, dict[str, str]]:
    """The file with a word of the same length for each expression, and the words that mean the node."""
    source = text.read(path)
    words = {}

    def stand_in(tag: Tag) -> str:
        code = source[tag.start : tag.end]
        calls = (one for one in node_calls(code) if not (code[: one.start] + code[one.end :]).strip("{}- \n"))
        is_this = path == text.path_of(node) and _THIS.fullmatch(code)
        if is_this or any(text.called(call, path) == node.unique_id for call in calls):
            words["q" * len(code)] = node.alias
            return "q" * len(code)
        return "x" * len(code) if tag.kind == "expression" else ""

    return with_stand_ins(source, stand_in), words


def _same_query(tokens: list[Token], offset: int) -> Iterator[Token]:
    """From the `select` before the offset to the bracket that closes around it."""
    earlier = [token for token in reversed(tokens) if token.start < offset]
    for depth, token in with_depths(earlier):
        if depth >= 0 and token.key == "select":
            break
        yield token
    later = with_depths(token for token in tokens if token.start >= offset)
    yield from (token for _, token in takewhile(lambda pair: pair[0] >= 0, later))


def written_out(text: ProjectText, table: str) -> Iterator[Spot]:
    """Such as `from analytics.orders`, in the project's own code and hooks."""
    for file in text.mentioning(table):
        yield from written_in(text, table, file.shown) if text.is_ours(file.shown) else ()


def written_in(text: ProjectText, table: str, path: str) -> Iterator[Spot]:
    name = re.escape(table)
    part = r"""(?:[\w"`]|\{\{[^{}\n]*\}\})+\."""
    use = re.compile(
        rf"""\b(?:{"|".join(_BEFORE_TABLE)})\s+((?:{part})*)["`]?({name})(?![\w.(])""", re.IGNORECASE
    )
    cte = re.compile(rf"""\b{name}["`]?\s+as\s*(?:(?:not\s+)?materialized\s*)?\(""", re.IGNORECASE)
    source = text.read(path)
    has_prose = path in text.files and text.files[path].kind == "properties"
    for match in use.finditer(source):
        is_comment = "--" in source[source.rfind("\n", 0, match.start()) + 1 : match.start()]
        if not is_comment and (match[1] or not (has_prose or cte.search(source))):
            yield Spot(path, *match.span(2))
