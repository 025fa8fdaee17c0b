"""Reading YAML by its indentation alone, since no parser takes a file that is half typed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

_LINE = re.compile(
    r"""^(?P<indent>[ ]*)(?P<dashes>(?:-[ ]+)*)
    (?:(?P<key>[\w+.-]+)[ ]*:(?:[ ]+|$))?
    ['"]?(?P<value>.*?)['"]?(?:[ ]+\#.*)?[ ]*$""",
    re.MULTILINE | re.VERBOSE,
)


@dataclass
class Entry:
    """A mapping, or an item of a list."""

    under: str  # the key that holds it
    column: int
    values: dict[str, str] = field(default_factory=dict)  # so far, as they are written on their key's line
    last_key: str = ""

    @property
    def name(self) -> str:
        return self.values.get("name", "")


class Line(NamedTuple):
    entries: list[Entry]  # those that it stands in, outermost first
    key: str  # "" if it has none yet
    value: re.Match[str]  # its group "value"

    @property
    def levels(self) -> list[str]:
        return [entry.under for entry in self.entries[1:]]


def read_lines(text: str) -> Iterator[Line]:
    """Without comments, and without the further lines of a text."""
    entries = [Entry("", 0)]
    for line in _LINE.finditer(text):
        key = line["key"] or ""
        if not key and (not line["value"] or line["value"].startswith("#")):
            continue
        indent = len(line["indent"])
        entries = [entry for entry in entries if entry.column <= indent]
        outer = entries[-1]
        if line["dashes"] or indent > outer.column:
            if outer.values.get(outer.last_key, "")[:1] not in ("", "&"):
                continue
            entries.append(Entry(outer.last_key, indent + len(line["dashes"])))
        entries[-1].last_key = key
        entries[-1].values[key] = line["value"]
        yield Line(entries, key, line)


def last_line(before: str) -> Line | None:
    """The one in which this text breaks off, before a word."""
    start = before.rfind("\n") + 1
    lines = (line for line in read_lines(f"{before}x") if line.value.start() == start)
    return next((line for line in lines if line.value.end("value") > len(before)), None)
