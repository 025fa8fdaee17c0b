"""Gathering all that a branch would do."""

from collections.abc import Iterator
from contextlib import suppress
from difflib import unified_diff
from itertools import islice

from tui_transform.engine.analysis.check.checker import Checker
from tui_transform.engine.analysis.metrics.findings import metric_findings
from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.errors import Cancelled, TransformError
from tui_transform.engine.core.events import Emit, Message
from tui_transform.engine.core.nodes import Exposure, Model, Node, Snapshot
from tui_transform.engine.core.reports.changes import Change
from tui_transform.engine.core.reports.queries import (
    ColumnChange,
    Diff,
    DiffBranch,
    Review,
    ReviewBranch,
    ReviewedNode,
)
from tui_transform.engine.core.request import RunRequest
from tui_transform.engine.core.text.phrases import shortened
from tui_transform.engine.review.branch.columns import broken_contract, column_changes, likely_mismatches
from tui_transform.engine.review.branch.comparison import BranchComparison
from tui_transform.engine.review.branch.rows import diff_branch, why_not_compared
from tui_transform.engine.run.artifacts.semantic_manifest import Definition
from tui_transform.engine.run.open_project import OpenProject

_MAX_DIFF_LINES = 2000
_SETTINGS = {Change.CONFIG, Change.RELATION, Change.RENDERED}
_PACKAGE_FILES = ("packages.yml", "dependencies.yml", "package-lock.yml")


def answer_about_branch(
    open_project: OpenProject, query: ReviewBranch | DiffBranch, cancellation: Cancellation, emit: Emit
) -> Review | Diff:
    branch = BranchComparison(open_project)
    if isinstance(query, DiffBranch):
        return diff_branch(branch, query, cancellation, emit).diff
    nodes = open_project.manifest.nodes
    checker = Checker(open_project, reads_yaml_types=False)
    findings = checker.check({*branch.kinds, *branch.distances}, cancellation).findings
    if any(isinstance(nodes[key], Definition) for key in branch.kinds):
        findings += metric_findings(open_project.manifest, open_project.project)
    columns = column_changes(branch, checker)
    reached = [key for key in branch.distances if isinstance(nodes[key], Model | Snapshot)]
    exposures = (node for key in branch.distances if isinstance(node := nodes[key], Exposure))
    # What is in a cycle has no place in the order.
    places = {key: place for place, key in enumerate(open_project.graph.topological())}
    listed = sorted(
        {*branch.kinds, *reached},
        key=lambda key: (0 if key in branch.kinds else branch.distances[key], places.get(key, 0), key),
    )
    listed += [key for key in branch.deleted if key not in branch.renamed.values()]
    review = Review(
        base=branch.name,
        commit=branch.git.base,
        branch=branch.git.branch,
        nodes=[_reviewed(branch, nodes.get(key) or branch.old[key]) for key in listed],
        errors=[finding for finding in findings if finding.severity == "error"],
        exposures={node.name: str(node.owner["name"] or node.owner["email"]) for node in exposures},
        notes=list(_notes(branch)),
    )
    mismatches = _add_diffs(branch, review, query, cancellation, emit)
    for item in review.nodes:
        diff = item.diff
        item.columns = diff.schema_changes if diff and diff.built else columns.get(item.unique_id, [])
        found = mismatches.get(item.unique_id)
        found = likely_mismatches(branch, item.unique_id, item.columns) if found is None else found
        item.broken_contract = list(broken_contract(branch, item.unique_id, found))
    return review


def _notes(branch: BranchComparison) -> Iterator[str]:
    if branch.git.main is None:
        yield "No main branch shares history with this one, so only what is not committed counts. Fetch it."
    if any(name in branch.git.marks for name in _PACKAGE_FILES):
        yield "The list of packages changed. Both sides were read with those that are installed now."


def _reviewed(branch: BranchComparison, node: Node) -> ReviewedNode:
    key = node.unique_id
    holder = branch.now if key in branch.now.manifest.nodes or not branch.base else branch.base
    reviewed = ReviewedNode(key, node.label, "downstream", holder.manifest.location(node).path)
    if holder is not branch.now:
        reviewed.status = "deleted"
        reviewed.changes = ["disabled"] * (key in branch.now.manifest.disabled)
    elif key in branch.renamed:
        reviewed.status = "changed"
        settings = [_setting(*setting) for setting in branch.changed_settings(node)]
        reviewed.changes = [f"renamed from {branch.old[branch.renamed[key]].label}", *settings]
        return reviewed
    elif key not in branch.old:
        reviewed.status = "added"
    elif kinds := branch.kinds.get(key):
        reviewed.status = "changed"
        reviewed.changes = [kind.value for kind in Change if kind in kinds - _SETTINGS]
        if kinds & _SETTINGS:
            settings = [_setting(*setting) for setting in branch.changed_settings(node)]
            reviewed.changes += settings or ["definition" if Change.RENDERED in kinds else "config"]
    if reviewed.status != "downstream" and node.resource_type != "test":
        reviewed.code_diff = _code_diff(branch, key)
    return reviewed


def _setting(key: str, before: object, after: object) -> str:
    return f"{key}: {shortened(str(before), 40)} -> {shortened(str(after), 40)}"


def _code_diff(branch: BranchComparison, unique_id: str) -> list[str]:
    """Of the source, or if that is the same, of what macros and vars make of it."""
    sides = branch.old, branch.now.manifest.nodes
    before, after = (getattr(nodes.get(unique_id), "raw_code", "") for nodes in sides)
    if branch.base and before and before == after:
        with suppress(TransformError):
            before, after = (side.compile(unique_id).sql for side in (branch.base, branch.now))
    lines = unified_diff(before.splitlines(), after.splitlines(), lineterm="")
    shown = list(islice(lines, 2, _MAX_DIFF_LINES + 2))
    return [*shown, "@@ The rest is left out @@"] if next(lines, None) else shown


def _add_diffs(
    branch: BranchComparison, review: Review, query: ReviewBranch, cancellation: Cancellation, emit: Emit
) -> dict[str, list[ColumnChange]]:
    """Returns, for each model that was compared, where it departs from its contract."""
    mismatches = {}
    selected = _selected(branch.now, query, emit)
    room = query.max_diffs
    for reviewed in review.nodes:
        node = branch.now.manifest.nodes.get(reviewed.unique_id)
        if not (isinstance(node, Model | Snapshot) and node.unique_id in branch.distances):
            continue
        reviewed.left_out = why_not_compared(node)
        reviewed.is_comparable = reviewed.left_out is None
        if not (reviewed.is_comparable and query.data):
            continue
        if selected is not None and node.unique_id not in selected:
            reviewed.left_out = "it is not selected"
        elif room <= 0:
            reviewed.left_out = f"only the nearest {query.max_diffs} are compared"
        else:
            room -= 1
            asked = DiffBranch(node.unique_id, query.against, samples=query.samples, defer=query.defer)
            try:
                reviewed.diff, mismatches[node.unique_id] = diff_branch(branch, asked, cancellation, emit)
            except Cancelled:
                raise
            except TransformError as error:
                reviewed.failure = error.problem(node.unique_id)
    return mismatches


def _selected(open_project: OpenProject, query: ReviewBranch, emit: Emit) -> set[str] | None:
    if not (query.select or query.exclude or query.selector):
        return None
    request = RunRequest(
        command=Command.RUN,
        select=query.select,
        exclude=query.exclude,
        selector=query.selector,
        state=query.state,
    )
    return set(open_project.select(request, lambda text, _: emit(Message("warn", text))))
