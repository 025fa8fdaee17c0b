"""The engine's symbols in the protocol's shapes."""

import re

from lsprotocol import types

from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.reports.editing import Completions, Symbol, SymbolKind
from tui_transform.engine.core.text.phrases import first_line
from tui_transform.lsp.documents import Document

MAX_HOVER_ROWS = 60

_Item = types.CompletionItemKind
_Kind = types.SymbolKind
_KINDS: dict[SymbolKind, tuple[_Item, _Kind]] = {
    "node": (_Item.Class, _Kind.Class),
    "namespace": (_Item.Module, _Kind.Namespace),
    "macro": (_Item.Function, _Kind.Function),
    "var": (_Item.Constant, _Kind.Constant),
    "doc": (_Item.Reference, _Kind.String),
    "column": (_Item.Field, _Kind.Field),
    "cte": (_Item.Struct, _Kind.Struct),
    "variable": (_Item.Variable, _Kind.Variable),
    "key": (_Item.Property, _Kind.Property),
    "value": (_Item.EnumMember, _Kind.EnumMember),
}


def completion_list(found: Completions, document: Document) -> types.CompletionList:
    replaced = document.between(found.start, found.end)
    items = [
        types.CompletionItem(
            label=symbol.name,
            kind=_KINDS[symbol.kind][0],
            detail=symbol.detail or None,
            documentation=_markdown(symbol.description) if symbol.description else None,
            filter_text=symbol.name,
            sort_text=f"{rank:04}",
            text_edit=types.TextEdit(replaced, symbol.text),
        )
        for rank, symbol in enumerate(found.items)
    ]
    return types.CompletionList(is_incomplete=found.more, items=items)


def hover_text(symbol: Symbol) -> types.MarkupContent:
    if symbol.kind == "macro" and symbol.detail.startswith("("):
        heading = _code(symbol.name + symbol.detail)
    else:
        detail = _code(symbol.detail) if symbol.kind == "var" else symbol.detail
        heading = _code(symbol.name) + (f": {detail}" if detail else "")
    children = [
        child for child in symbol.children if child.kind == "column" or child.description or child.detail
    ]
    rows = [_row(child) for child in children[:MAX_HOVER_ROWS]]
    if left_out := len(children) - len(rows):
        rows.append(f"- and {left_out} more")
    return _markdown("\n\n".join(filter(None, (heading, symbol.description.strip(), "\n".join(rows)))))


def document_symbol(symbol: Symbol, document: Document) -> types.DocumentSymbol:
    whole = document.range(symbol.location or Location(""))
    return types.DocumentSymbol(
        name=symbol.name,
        kind=_KINDS[symbol.kind][1],
        detail=symbol.detail,
        range=whole,
        selection_range=types.Range(whole.start, whole.start),
        children=[document_symbol(child, document) for child in symbol.children],
    )


def symbol_information(symbol: Symbol, location: types.Location) -> types.SymbolInformation:
    return types.SymbolInformation(location=location, name=symbol.name, kind=_KINDS[symbol.kind][1])


def _row(child: Symbol) -> str:
    description = child.description.strip() and f": {first_line(child.description)}"
    return f"- {_code(child.name)} {child.detail}".rstrip() + description


def _code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _markdown(text: str) -> types.MarkupContent:
    return types.MarkupContent(types.MarkupKind.Markdown, text)
