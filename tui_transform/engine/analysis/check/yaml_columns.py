"""The columns that YAML names, against those that the node has."""

import re
from collections.abc import Iterator

from tui_transform.engine.analysis.check.nearest import is_slip, nearest, with_suggestion
from tui_transform.engine.analysis.check.reading import Reading
from tui_transform.engine.analysis.places import offset_at, text_of
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.core.edits import span_in
from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.graph.test_targets import tested_nodes
from tui_transform.engine.core.nodes import Buildable, DataTest, Node, Source, UnitTest
from tui_transform.engine.core.reports.findings import Finding, Severity

FROM_MEMORY = ", unless only the warehouse has it."

_NAME_KEY = r"\bname['\"]?\s*:\s*['\"`]*"


def described_columns(runtime: Runtime, node: Buildable | Source, reading: Reading) -> Iterator[Finding]:
    if None in reading.likely:
        return
    has_contract = bool(getattr(node, "contract", {}).get("enforced"))
    if not has_contract and node.columns.keys() <= set(reading.likely):
        return
    written = {runtime.manifest.unquoted(name) for name in node.columns}
    present = {name.lower() for name in reading.likely if name}
    constrained = [name for one in getattr(node, "constraints", ()) for name in one["columns"]]
    for name in sorted(written | {runtime.manifest.unquoted(name) for name in constrained if has_contract}):
        if _is_absent(name, present):
            place = _place_of(runtime, _entry_of(runtime, node), name, _NAME_KEY * (name in written))
            yield from _absence(node, reading, name, place, "error" if has_contract else "warning", node)
    if has_contract and written and None not in reading.from_code:
        listed = {name.lower().partition(".")[0] for name in written} | set(map(str.lower, written))
        slips = [name for name in written if name.lower() not in present]
        for name in filter(None, reading.from_code):
            if name.lower() not in listed and not nearest(name, slips):
                message = f"The contract of {node.label} lacks its column '{name}'."
                yield Finding(_entry_of(runtime, node), "error", "yaml-column", message, node.unique_id)


def expected_columns(runtime: Runtime, test: UnitTest, model: Node, reading: Reading) -> Iterator[Finding]:
    """Overrides can change what the model selects."""
    rows = test.expect.get("rows")
    if None in reading.likely or not isinstance(rows, list) or any((test.overrides or {}).values()):
        return
    present = {name.lower() for name in reading.likely if name}
    for name in dict.fromkeys(runtime.manifest.unquoted(str(name)) for row in rows for name in row):
        if _is_absent(name, present):
            place = _place_of(runtime, runtime.manifest.location(test), name, r"(?s:\bexpect\b.*?)")
            yield from _absence(model, reading, name, place, "error", test)


def place_in_test(runtime: Runtime, test: DataTest, name: str) -> Location:
    """The entry of the column that it tests, or else the argument that has the name."""
    start = runtime.manifest.location(test)
    for tested in map(runtime.manifest.nodes.get, tested_nodes(test)):
        is_own = runtime.adapter.dialect.bare_name(test.column_name or "") == name.lower()
        if is_own and isinstance(tested, Buildable | Source):
            place = column_entry(runtime, tested, name)
            if place.column and place.path == start.path and (place.line or 0) <= (start.line or 0):
                return place
    return _place_of(runtime, start, name)


def column_entry(runtime: Runtime, node: Node, name: str) -> Location:
    """It has no `column` if the node's entry does not list the name."""
    return _place_of(runtime, _entry_of(runtime, node), name, _NAME_KEY)


def _is_absent(name: str, present: set[str]) -> bool:
    """`a.b` is a field of the column a, and tests may be put on an expression."""
    name = name.lower()
    is_listed = name in present or name.partition(".")[0] in present
    return not is_listed and bool(re.fullmatch(r"[\w$.]+", name))


def _absence(
    node: Node, reading: Reading, name: str, place: Location, severity: Severity, blamed: Node
) -> Iterator[Finding]:
    suggestion = nearest(name, reading.likely)
    is_sure = None not in reading.from_code
    if is_sure or is_slip(name, suggestion):
        message = f"There is no column '{name}' in {node.label}{'.' if is_sure else FROM_MEMORY}"
        message = with_suggestion(message, suggestion)
        yield Finding(
            place, severity, "yaml-column", message, blamed.unique_id, suggestion if place.column else None
        )


def _entry_of(runtime: Runtime, node: Node) -> Location:
    manifest = runtime.manifest
    return manifest.property_locations.get(node.unique_id) or manifest.location(node)


def _place_of(runtime: Runtime, entry: Location, name: str, before: str = "") -> Location:
    """The first place in the entry where the name follows the pattern `before`."""
    text = text_of(runtime.project.files, entry.path)
    start = offset_at(text, entry.line)
    end = _end_of_entry(text, start)
    if before == _NAME_KEY:  # the entry may be named as one of its columns
        start = max(text.find("columns", start, end), start)
    pattern = re.compile(rf"{before}(?<![\w$])({re.escape(name)})(?![\w$])", re.IGNORECASE)
    match = pattern.search(text, start, end)
    return span_in(entry.path, text, *match.span(1)) if match else entry.whole_line


def _end_of_entry(text: str, start: int) -> int:
    """The next line that is indented less than the entry's keys."""
    depth = len(text) - start - len(text[start:].lstrip(" -"))
    shallower = re.compile(rf"\n {{0,{depth - 1}}}[^\s#]").search(text, start) if depth else None
    return shallower.start() if shallower else len(text)
