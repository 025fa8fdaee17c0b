"""Which node each YAML entry describes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from tui_transform.engine.core.errors import Location, TransformError, did_you_mean
from tui_transform.engine.parse.code.file_nodes import Draft
from tui_transform.engine.parse.code.rendering import completed_copy
from tui_transform.engine.parse.context import ParseState
from tui_transform.engine.parse.properties.entries import SECTIONS
from tui_transform.engine.parse.properties.summaries import PropertyFiles
from tui_transform.engine.parse.steps import Entry


class Candidate(NamedTuple):
    """A node before its entry gives it a version."""

    key: str
    resource_type: str
    package: str
    name: str
    draft: Callable[[], Draft]


def match_properties(
    state: ParseState, nodes: Iterable[Candidate], files: PropertyFiles, warn: bool = True
) -> dict[str, tuple[str, int]]:
    """By each candidate's key, the file of its entry and the entry's position there."""
    named: defaultdict[tuple[str, str], list[Candidate]] = defaultdict(list)
    for node in nodes:
        named[node.resource_type, node.name].append(node)
    matched: dict[str, tuple[str, int]] = {}
    described = {
        (files.sources[path].package, entry.name)
        for path, summary in files.summaries.items()
        for entry in summary.entries
    }
    for path, summary in files.summaries.items():
        package = files.sources[path].package
        for position, entry in enumerate(summary.entries):
            keys = [(SECTIONS[entry.section], name) for name in entry.defined_in]
            candidates = next((named[key] for key in keys if key in named), None)
            if not candidates:
                if warn:
                    _warn_unmatched(state, entry, package, Location(path, entry.line), named)
                continue
            best = _best(state, candidates, package, entry.name, described)
            if first := matched.get(best.key):
                other = Location(first[0], files.summaries[first[0]].entries[first[1]].line)
                message = f"Found two entries for '{entry.name}'. The other is at {other}."
                state.report(TransformError(message, hint="Merge the two."), Location(path, entry.line))
            else:
                matched |= {node.key: (path, position) for node in candidates if node.package == best.package}
    return matched


def _best(
    state: ParseState,
    candidates: list[Candidate],
    package: str,
    name: str,
    described: Collection[tuple[str, str]],
) -> Candidate:
    """The entry's own package's node, unless that is disabled in favour of one with no entry of its own."""

    def rank(node: Candidate) -> tuple[bool, bool, bool]:
        is_foreign = node.package != package
        is_disabled = True
        with state.unheard():  # the node is rendered again once it has its properties
            draft, start = node.draft()
            state.steps.reads.add(start.path)
            is_disabled = completed_copy(state, draft)[0].config["enabled"] is False
        return is_foreign and (node.package, name) in described, is_disabled, is_foreign

    is_one = all(node.package == candidates[0].package for node in candidates)
    return candidates[0] if is_one else min(candidates, key=rank)


def _warn_unmatched(
    state: ParseState, entry: Entry, package: str, at: Location, known: Collection[tuple[str, str]]
) -> None:
    name = entry.defined_in[0]
    if section := next((key for key, kind in SECTIONS.items() if (kind, name) in known), None):
        text = f"'{name}' is under `{entry.section}`, where only its tests count. Move it under `{section}`."
        state.warn(text, "WrongResourceSchemaFile", at)
        return
    hint = did_you_mean(name, [other for _, other in known]) if package == state.project.name else None
    text = f"'{name}' is described under `{entry.section}`, but no file defines it. {hint or ''}"
    state.warn(text.strip(), "NoNodeForYamlKey", at)
