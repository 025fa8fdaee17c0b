"""Adding to a YAML file as text, so that its comments, order and style stay."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from tui_transform.engine.core.edits import TextEdit, edited
from tui_transform.engine.core.errors import Location, TransformError, refusal
from tui_transform.engine.core.files.yaml_files import load_yaml

Rendered = Callable[[str], str]  # what a name with Jinja in it stands for

_ENTRY_KEYS = ("name", "v")
_PLAIN = re.compile(r"[^\W\d][\w.()' ]*(?<! )")
_COMMENT_LINE = re.compile(r"\n( *)#.*")
_SHORT_LIST = 60


def position_of(wanted: Any, items: list[Any], rendered: Rendered) -> int | None:
    """An entry is known by its name or its version, and any other item by its whole value."""
    key = next((key for key in _ENTRY_KEYS if isinstance(wanted, dict) and key in wanted), None)
    if key is None:
        return items.index(wanted) if wanted in items else None
    name = rendered(str(wanted[key]))
    named = ((index, item) for index, item in enumerate(items) if isinstance(item, dict) and key in item)
    return next((index for index, item in named if rendered(str(item[key])) == name), None)


def merged(present: Any, wanted: Any, rendered: Rendered) -> Any:
    """A copy of `present` with the keys and items of `wanted` that it lacks. No value is replaced."""
    if isinstance(present, dict) and isinstance(wanted, dict):
        return present | {key: merged(present.get(key), wanted[key], rendered) for key in wanted}
    if isinstance(present, list) and isinstance(wanted, list):
        items = list(present)
        for item in wanted:
            if (index := position_of(item, present, rendered)) is None:
                items.append(item)
            else:
                items[index] = merged(items[index], item, rendered)
        return items
    return wanted if present is None else present


def additions(text: str, path: str, wanted: dict[str, Any], rendered: Rendered) -> list[TextEdit]:
    """The edits that merge `wanted` into a file. The result is read back, and must mean just that."""
    present = load_yaml(text, path)
    expected = merged(present, wanted, rendered)
    edits = sorted(_Writer(text).edits(present, expected), key=lambda edit: edit.start)
    try:
        is_faithful = _trimmed(load_yaml(edited(text, edits), path)) == _trimmed(expected)
    except TransformError:
        is_faithful = False
    if not is_faithful:
        line = text.count("\n", 0, edits[0].start) + 1 if edits else None
        raise refusal(
            "This cannot be added without changing what else the file says.",
            "If the entry shares a part through an anchor (&) or an alias (*), add it in your editor.",
            at=Location(path, line),
        )
    return edits


def _trimmed(value: Any) -> Any:
    """A text block at the end of a file gains a line end when something follows it."""
    if isinstance(value, dict):
        return {key: _trimmed(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_trimmed, value))
    return value.rstrip("\n") if isinstance(value, str) else repr(value)


@dataclass
class _Part:
    """A value and its place. PyYAML's own nodes give an alias the place of its anchor."""

    event: Any
    start: int
    end: int
    parts: list["_Part"] = field(default_factory=list)  # items, or keys and values in turn

    @property
    def column(self) -> int:
        return int(self.event.start_mark.column)

    @property
    def is_flow(self) -> bool:
        return bool(getattr(self.event, "flow_style", False))

    def pairs(self) -> Iterator[tuple["_Part", "_Part"]]:
        is_mapping = isinstance(self.event, yaml.MappingStartEvent)
        return zip(self.parts[::2], self.parts[1::2], strict=True) if is_mapping else iter(())

    def walk(self) -> Iterator["_Part"]:
        yield self
        for part in self.parts:
            yield from part.walk()


def _outline(text: str) -> _Part | None:
    stack = [_Part(None, 0, 0)]
    events: Iterator[Any] = yaml.parse(text, yaml.CBaseLoader)
    for event in events:
        start = event.start_mark.index
        end = event.end_mark.index
        is_text_block = getattr(event, "style", None) in ("|", ">") and not event.value.endswith("\n\n")
        if isinstance(event, yaml.NodeEvent):
            part = _Part(event, start, start + len(text[start:end].rstrip()) if is_text_block else end)
            stack[-1].parts.append(part)
            if isinstance(event, yaml.CollectionStartEvent):
                stack.append(part)
        elif isinstance(event, yaml.CollectionEndEvent):
            part = stack.pop()
            part.end = end if part.is_flow else part.parts[-1].end
    return next(iter(stack[0].parts), None)


class _Writer:
    def __init__(self, text: str) -> None:
        self._text = text
        self._top = _outline(text)
        steps = (
            self._dash_column(value) - key.column
            for part in (self._top.walk() if self._top else ())
            for key, value in part.pairs()
            if isinstance(value.event, yaml.SequenceStartEvent) and not value.is_flow
        )
        self._dash_step = next(steps, 2)  # how far the file indents a list under its key

    def edits(self, present: Any, expected: dict[str, Any]) -> Iterator[TextEdit]:
        text = self._text
        if self._top and present is not None:
            yield from self._grown(self._top, present, expected, None)
        else:
            lead = "\n" if text and not text.endswith("\n") else ""
            yield TextEdit(len(text), len(text), lead + "\n".join(self._block(expected, 0)) + "\n")

    def _grown(self, part: _Part, present: Any, expected: Any, key: _Part | None) -> Iterator[TextEdit]:
        """`key` is the part's own, in a block mapping. What lies deeper comes first, as in the text."""
        if present == expected:
            return
        if present is None:
            yield from self._rewritten(part, [], expected, key)
        elif isinstance(part.event, yaml.MappingStartEvent):
            for name, value in part.pairs():
                if (word := getattr(name.event, "value", None)) in present:
                    yield from self._grown(
                        value, present[word], expected[word], None if part.is_flow else name
                    )
            if new := {word: expected[word] for word in expected if word not in present}:
                yield self._appended(part, new)
        elif isinstance(part.event, yaml.SequenceStartEvent):
            for item, old, grown in zip(part.parts, present, expected, strict=False):
                yield from self._grown(item, old, grown, None)
            if added := expected[len(present) :]:
                is_simple = (
                    "\n" not in self._text[part.start : part.end] and expected[: len(present)] == present
                )
                if part.is_flow and key and is_simple and not _fits_a_line(added):
                    yield from self._rewritten(part, part.parts, added, key)
                else:
                    yield self._appended(part, added)

    def _rewritten(self, part: _Part, kept: list[_Part], value: Any, key: _Part | None) -> Iterator[TextEdit]:
        """For a null, or a list in brackets that needs lines of its own."""
        start = len(self._text[: part.start].rstrip(" "))
        if key is None or _fits_a_line(value):
            yield TextEdit(start, part.end, f" {_flow(value)}")
            return
        indent = key.column + (self._dash_step if isinstance(value, list) else 2)
        lines = [f"{' ' * indent}- {self._text[item.start : item.end]}" for item in kept]
        yield TextEdit(start, part.end, "")
        yield self._lines_after(part.end, indent, [*lines, *self._block(value, indent)])

    def _appended(self, part: _Part, value: Any) -> TextEdit:
        if part.is_flow:
            end = part.parts[-1].end if part.parts else part.end - 1
            return TextEdit(end, end, ", " * bool(part.parts) + _flow(value)[1:-1])
        if isinstance(value, dict):
            indent = part.parts[0].column
            return self._lines_after(
                part.end, indent, [""] * (part is self._top) + self._block(value, indent)
            )
        indent = self._dash_column(part)
        if len(part.parts) > 1:
            is_spaced = "\n\n" in self._text[part.parts[-2].end : part.parts[-1].start]
        else:
            is_spaced = indent <= self._dash_step
        lines = [line for item in value for line in [""] * is_spaced + self._block([item], indent)]
        return self._lines_after(part.end, indent, lines)

    def _dash_column(self, items: _Part) -> int:
        dash = self._text.rfind("-", 0, items.parts[0].start + 1)
        return dash - self._text.rfind("\n", 0, dash) - 1

    def _lines_after(self, position: int, indent: int, lines: list[str]) -> TextEdit:
        """Past the rest of that line, and past the comments that are indented as part of what it ends."""
        text = self._text
        end = (text + "\n").index("\n", position - 1)
        while (comment := _COMMENT_LINE.match(text, end)) and len(comment[1]) > indent:
            end = comment.end()
        return TextEdit(end, end, "".join(f"\n{line}" for line in lines))

    def _block(self, value: Any, indent: int) -> list[str]:
        margin = " " * indent
        lines = []
        if isinstance(value, dict):
            for key, item in value.items():
                if _fits_a_line(item):
                    lines.append(f"{margin}{key}: {_flow(item)}")
                else:
                    step = self._dash_step if isinstance(item, list) else 2
                    lines += [f"{margin}{key}:", *self._block(item, indent + step)]
        else:
            for item in value:
                first, *rest = self._block(item, indent + 2) if isinstance(item, dict) else [_flow(item)]
                lines += [f"{margin}- {first.lstrip(' ')}", *rest]
        return lines


def _fits_a_line(value: Any) -> bool:
    if isinstance(value, list):
        return not any(isinstance(item, dict) for item in value) and len(_flow(value)) <= _SHORT_LIST
    return not isinstance(value, dict)


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    if not isinstance(value, str):
        return str(value).lower()
    if _PLAIN.fullmatch(value) and load_yaml(value, "") == value:
        return value
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=2**31).rstrip("\n")
