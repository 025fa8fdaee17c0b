"""A diff in words, for the command line and the screen."""

from collections.abc import Iterator, Sequence
from os.path import commonprefix
from typing import Literal, NamedTuple

from tui_transform.engine.core.reports.queries import Affected, Cell, ColumnChange, Diff, SampleRow
from tui_transform.engine.core.text.phrases import count, shortened
from tui_transform.engine.core.text.terminal import aligned_lines, one_line, unmistakable

Style = Literal["heading", "added", "removed", "changed", "note", "plain"]

_MAX_CELL = 40
_MAX_DOWNSTREAM = 30
_SIGNS = {"added": "+", "removed": "-", "changed": "~"}


class Line(NamedTuple):
    style: Style
    text: str  # free of control characters


def report(diff: Diff) -> list[Line]:
    sections = {
        "Columns": column_lines(diff.schema_changes),
        "Changed cells": _cells(diff),
        "Sample rows": _samples(diff),
        "Downstream": _downstream(diff),
    }
    lines = [*_summary(diff), *(Line("note", note) for note in diff.notes)]
    if diff.recomputed:
        names = shortened(", ".join(diff.recomputed), 300)
        lines.append(Line("note", f"Upstream, computed from code that was not built here: {names}"))
    for heading, body in sections.items():
        if indented := [Line(style, f"  {text}") for style, text in body]:
            lines += [Line("plain", ""), Line("heading", heading), *indented]
    return [Line(style, one_line(text)) for style, text in lines]


def _summary(diff: Diff) -> Iterator[Line]:
    if not diff.built:
        yield Line(
            "added", f"{diff.relation} is not built yet. It would have {count(diff.rows_after, 'row')}."
        )
        return
    method = f"matched by {', '.join(diff.key)}" if diff.key else "comparing whole rows"
    yield Line("plain", f"Against {diff.relation}, {method}")
    if diff.identical:
        yield Line("added", f"No differences in {count(diff.rows_after, 'row')}.")
        return
    counts = [f"{diff.added:,} added", f"{diff.removed:,} removed"]
    if diff.key:
        counts.append(f"{diff.changed:,} changed")
    yield Line("heading", f"Rows: {diff.rows_before:,} -> {diff.rows_after:,}   {', '.join(counts)}")


def column_lines(changes: Sequence[ColumnChange]) -> Iterator[Line]:
    width = max((len(change.name) for change in changes), default=0)
    for change in changes:
        kind: Style = "added" if change.before is None else "removed" if change.after is None else "changed"
        types = " -> ".join(filter(None, (change.before, change.after)))
        yield Line(kind, f"{_SIGNS[kind]} {change.name:<{width}}  {types}".rstrip())


def _cells(diff: Diff) -> Iterator[Line]:
    width = max(map(len, diff.changed_cells), default=0)
    matched = diff.rows_before - diff.removed
    for name, cells in sorted(diff.changed_cells.items(), key=lambda item: -item[1]):
        share = "<0.1%" if cells * 1000 < matched else f"{cells / matched:.1%}"
        yield Line("changed", f"{name:<{width}}  {cells:>{len(f'{diff.changed:,}')},}  {share:>6}")


def _samples(diff: Diff) -> Iterator[Line]:
    names = [column.name for column in diff.columns]
    whole = [sample for sample in diff.samples if sample.kind != "changed"]
    table = [names, *([_shown(cell) for cell in sample.before or sample.after or ()] for sample in whole)]
    texts = aligned_lines(table)
    if whole:
        yield Line("plain", f"  {texts[0]}")
    for sample, text in zip(whole, texts[1:], strict=True):
        yield Line(sample.kind, f"{_SIGNS[sample.kind]} {text}")
    for sample in diff.samples:
        if sample.kind == "changed":
            yield Line("changed", f"~ {_change(diff, names, sample)}")


def _change(diff: Diff, names: Sequence[str], sample: SampleRow) -> str:
    old, new = (dict(zip(names, side or (), strict=True)) for side in (sample.before, sample.after))
    key = ", ".join(f"{name}={_shown(new[name])}" for name in diff.key)
    return f"{key}   " + "; ".join(f"{name}: {_contrast(old[name], new[name])}" for name in sample.changed)


def _contrast(old: Cell, new: Cell) -> str:
    """Long values lose the start that they share, or both could be cut before they differ."""
    if old and new and max(len(old), len(new)) > _MAX_CELL:
        shared = len(commonprefix([old, new]))  # noqa: RUF071 (these are not paths)
        if (cut := shared - _MAX_CELL // 2) > 0:
            old = f"...{old[cut:]}"
            new = f"...{new[cut:]}"
    return f"{_shown(old)} -> {_shown(new)}"


def listed_downstream(diff: Diff) -> list[Affected]:
    """The report ends with a line for each of these, and then one for the rest, if there are any."""
    return sorted(diff.downstream, key=lambda node: not node.columns)[:_MAX_DOWNSTREAM]


def _downstream(diff: Diff) -> Iterator[Line]:
    shown = listed_downstream(diff)
    width = max((len(node.label) for node in shown), default=0)
    for node in shown:
        if node.unique_id.startswith("exposure."):
            detail = "(exposure)"
        elif node.columns is None:
            detail = "(any column)"
        else:
            detail = ", ".join(node.columns) or "(only through its rows, joins or filters)"
        yield Line("changed" if node.columns else "plain", f"{node.label:<{width}}  {detail}")
    if rest := len(diff.downstream) - len(shown):
        yield Line("plain", f"and {rest:,} more")


def _shown(cell: Cell) -> str:
    return unmistakable(cell and shortened(cell, _MAX_CELL))
