"""A review in words: as lines for a terminal, and as Markdown for a pull request."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from tui_transform.engine.core.reports import diff_report
from tui_transform.engine.core.reports.diff_report import Line, Style
from tui_transform.engine.core.reports.queries import Diff, Review, ReviewedNode
from tui_transform.engine.core.text.phrases import count, shortened
from tui_transform.engine.core.text.terminal import aligned_lines, one_line

MAX_MARKDOWN = 60_000  # characters; a comment on a pull request takes 65,536

SIGNS = {"added": "+", "changed": "~", "deleted": "-", "downstream": " "}
_STYLES: dict[str, Style] = {"added": "added", "changed": "changed", "deleted": "removed"}
_MAX_SECTION = 6000  # characters, so that one long list does not push the others out

Section = tuple[str, list[Line]]


def headline(review: Review) -> str:
    numbers = Counter(node.status for node in review.nodes)
    parts = [f"{numbers[status]:,} {status}" for status in SIGNS if numbers[status]]  # type: ignore[index]
    broken = sum(bool(node.broken_contract) for node in review.nodes)
    faults = ((broken, "broken contract"), (len(review.errors), "error"))
    return ", ".join([*parts, *(count(*fault) for fault in faults if fault[0])]) or "no changes"


def report(review: Review) -> list[Line]:
    lines = [Line("heading", f"{review.branch} against {review.base}: {headline(review)}")]
    lines += [Line("note", note) for note in review.notes]
    details = ((f"Rows of {node.label}", rows_of(node)) for node in review.nodes if _has_details(node))
    for heading, body in (*_sections(review), *details):
        lines += [Line("plain", ""), Line("heading", heading), *_indented(body)]
    return [Line(style, one_line(text)) for style, text in lines]


def as_markdown(review: Review, with_values: bool = False) -> str:
    """All that comes from the project stands in code spans and blocks, where nothing is markup.

    A warehouse's error can quote a value, so it is given only `with_values`, like sample rows.
    """
    parts = [f"## {_span(review.branch)} against {_span(review.base)}: {headline(review)}"]
    parts += [f"> {note}" for note in review.notes]
    parts += [f"### {heading}\n\n{_block(body)}" for heading, body in _sections(review)]
    room = MAX_MARKDOWN - sum(len(part) + 2 for part in parts)
    for node in filter(_has_details, review.nodes):
        if with_values or node.diff:
            diff = node.diff and (node.diff if with_values else replace(node.diff, samples=[]))
            parts.append(f"#### Rows of {_span(node.label)}\n\n{_block(rows_of(replace(node, diff=diff)))}")
            room -= len(parts[-1]) + 2
        if room < 0:
            parts[-1] = "The rest is left out, for length."
            break
    return "\n\n".join(parts)


def outcome(node: ReviewedNode) -> str:
    """What its diff found, in a few words."""
    if node.failure:
        return "could not be compared"
    if (diff := node.diff) is None:
        return ""
    if not diff.built:
        return f"new, with {count(diff.rows_after, 'row')}"
    numbers = (("added", diff.added), ("removed", diff.removed), ("changed", diff.changed))
    found = ", ".join(f"{number:,} {word}" for word, number in numbers if number)
    return (
        f"{found} of {count(diff.rows_before, 'row')}"
        if found
        else f"the same {count(diff.rows_after, 'row')}"
    )


def rows_of(node: ReviewedNode) -> list[Line]:
    if node.failure:
        return [Line("removed", text) for text in str(node.failure).splitlines()]
    if node.diff and not node.diff.built:
        return [Line("added", f"It is {outcome(node)}."), *(Line("note", note) for note in node.diff.notes)]
    return diff_report.report(node.diff) if node.diff else []


def _has_details(node: ReviewedNode) -> bool:
    return bool(node.failure or (node.diff and (node.diff.notes or _differs_in_rows(node.diff))))


def _differs_in_rows(diff: Diff) -> bool:
    return diff.built and bool(diff.added or diff.removed or diff.changed)


def _sections(review: Review) -> Iterator[Section]:
    nodes = review.nodes
    sections = {
        "Errors": [Line("removed", str(finding)) for finding in review.errors],
        "Broken contracts": _table(
            ("removed", node.label, reason) for node in nodes for reason in node.broken_contract
        ),
        "Nodes": _table(
            (_STYLES[node.status], f"{SIGNS[node.status]} {node.kind}", node.label, "; ".join(node.changes))
            for node in sorted(nodes, key=lambda node: node.kind.endswith("test"))
            if node.status != "downstream"
        ),
        "Columns": [
            line
            for node in nodes
            if node.columns
            for line in (Line("plain", node.label), *_indented(diff_report.column_lines(node.columns)))
        ],
        "Exposures affected": _table(("plain", *exposure) for exposure in review.exposures.items()),
        "Rows": _table(
            ("removed" if node.failure else "plain", node.label, outcome(node))
            for node in nodes
            if outcome(node)
        ),
        "Rows not compared": list(_left_out(nodes)),
    }
    return ((heading, body) for heading, body in sections.items() if body)


def _left_out(nodes: list[ReviewedNode]) -> Iterator[Line]:
    by_reason = defaultdict(list)
    for node in nodes:
        if node.left_out or (node.is_comparable and not outcome(node)):
            by_reason[node.left_out or "no data was asked for"].append(node.label)
    for reason, labels in by_reason.items():
        yield Line("note", f"Since {reason}:")
        yield from (Line("plain", f"  {label}") for label in labels)
    if by_reason:
        yield Line("note", "A column of these shows as retyped only where a cast says so on both sides.")


def _table(rows: Iterable[tuple[str, ...]]) -> list[Line]:
    """The first of each row is its style."""
    listed = list(rows)
    texts = aligned_lines([[one_line(cell) for cell in row[1:]] for row in listed])
    return [Line(row[0], text) for row, text in zip(listed, texts, strict=True)]  # type: ignore[arg-type]


def _indented(lines: Iterable[Line]) -> list[Line]:
    return [Line(style, text and f"  {text}") for style, text in lines]


def _span(text: str) -> str:
    ticks = _more_ticks(text, 1)
    padding = " " * ("`" in text)
    return f"{ticks}{padding}{one_line(shortened(text, 200))}{padding}{ticks}"


def _block(lines: list[Line]) -> str:
    text = ""
    for number, line in enumerate(lines):
        if len(text) > _MAX_SECTION:
            text += f"and {count(len(lines) - number, 'more line')}\n"
            break
        text += f"{shortened(one_line(line.text), 500)}\n"
    fence = _more_ticks(text, 3)
    return f"{fence}diff\n{text}{fence}"


def _more_ticks(text: str, least: int) -> str:
    """Than any run of them in the text, which therefore cannot end its span or block."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
