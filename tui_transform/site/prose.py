"""Descriptions, which are Markdown, as trees for the page's script to build. No HTML passes through."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# Most descriptions have none of this, and parsing them all would take a large project seconds.
_MARKUP = re.compile(r"[\\`*\[<&~\n]|(?<![^\W_])_|^(?:[-+>#\s]|\d+[.)])")
_MAX_DEPTH = 40  # emphasis can nest without end, and trees are walked by recursion


class Element(NamedTuple):
    tag: str
    attributes: dict[str, str]
    children: list["Element | str"]


def trees(texts: Iterable[str]) -> dict[str, Element]:
    """For those that are more than one paragraph of plain text."""
    return {text: _tree(text) for text in texts if _MARKUP.search(text.rstrip())}


def image_sources(element: Element) -> Iterator[str]:
    if element.tag == "img":
        yield element.attributes["src"]
    for child in element.children:
        if isinstance(child, Element):
            yield from image_sources(child)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def _tree(text: str) -> Element:
    opened = [Element("div", {}, [])]
    for token in (inner for block in _parser().parse(text) for inner in block.children or [block]):
        if token.nesting > 0 and len(opened) >= _MAX_DEPTH:
            opened.append(opened[-1])
        elif token.nesting > 0:
            element = Element(token.tag, _attributes(token), [])
            opened[-1].children.append(element)
            opened.append(element)
        elif token.nesting < 0:
            opened.pop()
        else:
            opened[-1].children.append(_leaf(token))
    return opened[0]


def _attributes(token: "Token") -> dict[str, str]:
    attributes = {name: str(value) for name, value in token.attrs.items()}
    if alignment := attributes.pop("style", ""):  # the page's security policy forbids inline styles
        attributes["class"] = alignment.removeprefix("text-align:")
    return attributes


def _leaf(token: "Token") -> Element | str:
    match token.type:
        case "softbreak":
            return "\n"
        case "hardbreak" | "hr":
            return Element(token.tag, {}, [])
        case "code_inline":
            return Element("code", {}, [token.content])
        case "fence" | "code_block":
            return Element("pre", {"language": token.info.strip().lower()}, [token.content.rstrip("\n")])
        case "image":
            return Element("img", {"src": str(token.attrs["src"]), "alt": token.content}, [])
    return token.content
