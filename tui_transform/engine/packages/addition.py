"""`deps --add-package`: a new entry in the list, with the rest of the file left as it was typed."""

import re
import textwrap
from typing import Any

import yaml

from tui_transform.engine.core.errors import Location, TransformError, refusal
from tui_transform.engine.core.files.yaml_files import load_yaml
from tui_transform.engine.packages.lock_file import dump_yaml
from tui_transform.engine.packages.requirements import Render, parse_requirements, requirement

SOURCES = {"hub": "package", "git": "git", "local": "local"}

# The @ of a login, in `https://me@host/path` or `git@host:path`, does not start the version.
_ADDRESS_AND_VERSION = re.compile(r"((?:\w+://[^/]*|[^@/]+@[^/:]+:)?[^@]*)@?(.*)", re.DOTALL)


def with_package(text: str, path: str, addition: str, source: str, render: Render) -> str:
    """The file's text with `addition`, written `address@version`, in place of any entry for it."""
    entry = _entry(addition, source)
    added = requirement(entry, Location("--add-package"), render)
    existing = parse_requirements(text, path, render)
    index = next((index for index, old in enumerate(existing) if old.key == added.key), len(existing))
    entries = [old.written for old in existing]
    if index < len(entries):
        entry = entries[index] | entry
    entries[index : index + 1] = [entry]
    document = {**(load_yaml(text, path) or {}), "packages": entries}
    edited = _splice(text if text.endswith("\n") or not text else f"{text}\n", index, entry)
    try:
        if load_yaml(edited, path) == document:
            return edited
    except TransformError:
        pass
    hint = f"Add this by hand:\n{dump_yaml([{**entry, added.kind: added.label}])}"
    raise TransformError("The list's layout cannot be edited safely.", location=Location(path), hint=hint)


def _entry(addition: str, source: str) -> dict[str, Any]:
    if source not in SOURCES:
        raise refusal(f"--source must be one of {', '.join(SOURCES)}.")
    if source == "local":
        return {"local": addition}
    address, version = _ADDRESS_AND_VERSION.findall(addition)[0]
    if source == "git":
        return {"git": address, "revision": version} if version else {"git": address}
    if not version:
        hint = "Write it as owner/name@1.2.0, or owner/name@'>=1.0.0,<2.0.0'."
        raise refusal("A hub package needs a version.", hint)
    return {"package": address, "version": version.split(",") if "," in version else version}


def _splice(text: str, index: int, entry: dict[str, Any]) -> str:
    item = dump_yaml([entry])
    root = yaml.compose(text, yaml.CBaseLoader)
    if root is None:
        return f"{text}packages:\n{textwrap.indent(item, '  ')}"
    key, listing = next(pair for pair in root.value if pair[0].value == "packages")
    lines = text.splitlines(keepends=True)
    if not isinstance(listing, yaml.SequenceNode) or not listing.value:
        lines[key.start_mark.line] = f"packages:\n{textwrap.indent(item, '  ')}"
        return "".join(lines)
    old = listing.value[index : index + 1]
    end = _last_line(old[0] if old else listing) + 1
    start = old[0].start_mark.line if old else end
    lines[start:end] = [textwrap.indent(item, " " * listing.start_mark.column)]
    return "".join(lines)


def _last_line(node: yaml.Node) -> int:
    """A block's own end mark lies past the comments that follow it, so its last value is used."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return int(node.end_mark.line)
