"""The columns that a branch adds, removes and retypes, and what that does to contracts."""

from collections.abc import Iterator

from tui_transform.engine.analysis.check.checker import Checker
from tui_transform.engine.changes import contracts
from tui_transform.engine.changes.saved import as_saved
from tui_transform.engine.core.nodes import Model, Node, Seed, Snapshot, Source
from tui_transform.engine.core.reports.column_uses import KnownColumns
from tui_transform.engine.core.reports.queries import ColumnChange
from tui_transform.engine.review.branch.comparison import BranchComparison


def column_changes(branch: BranchComparison, checker: Checker) -> dict[str, list[ColumnChange]]:
    """By node, as far as the code tells. Only a change in a parent's columns leads on to its children."""
    if branch.base is None:
        return {}
    before = Checker(branch.base)
    graph = branch.now.graph
    found: dict[str, list[ColumnChange]] = {}
    for key in graph.topological():
        node = graph.manifest.nodes[key]
        is_reached = branch.distances.get(key) == 0 or any(parent in found for parent in node.parents)
        is_table = isinstance(node, Model | Seed | Snapshot | Source)
        if is_reached and is_table and key in branch.old:
            changes = list(_differences(before.columns(key), checker.columns(key)))
            found |= {key: changes} if changes else {}
    return found


def _differences(before: KnownColumns, after: KnownColumns) -> Iterator[ColumnChange]:
    """A type that is not known is "". A list that may be short cannot show that a column is absent."""
    old = {column.name.lower(): column for column in before.columns}
    for column in after.columns:
        was = old.pop(column.name.lower(), None)
        if was is None and before.complete:
            yield ColumnChange(column.name, None, column.data_type)
        elif was and was.data_type and column.data_type and was.data_type.lower() != column.data_type.lower():
            yield ColumnChange(column.name, was.data_type, column.data_type)
    if after.complete:
        yield from (ColumnChange(column.name, column.data_type, None) for column in old.values())


def broken_contract(branch: BranchComparison, unique_id: str, columns: list[ColumnChange]) -> Iterator[str]:
    """What its consumers lose, and then where its code no longer gives what it promises."""
    old = branch.old.get(unique_id)
    new: Node | None = branch.now.manifest.nodes.get(unique_id)
    if not (isinstance(old, Model) and contracts.is_contracted(old)):
        return
    saved = as_saved(old)
    if not isinstance(new, Model):
        if not contracts.is_retired(saved):
            yield "The model is gone, with no deprecation date behind it."
        return
    if contracts.contract_changed(saved, new):
        enforced = {kind for kind, holds in branch.now.adapter.constraints.items() if holds}
        yield from contracts.breaking_changes(saved, new, enforced)
    if contracts.is_contracted(new):
        promised, earlier = (_types(branch, model) for model in (new, old))
        unsized = branch.now.adapter.dialect.unsized
        for change in columns:
            kind = promised.get(change.name.lower())
            is_retyped = change.before and change.after and unsized(change.before) != unsized(change.after)
            if change.before is None and kind is None:
                yield f"Column {change.name} is not in the contract."
            elif change.after is None and kind is not None:
                yield f"Column {change.name} is in the contract, but no longer in the query."
            elif is_retyped and kind is not None and kind == earlier.get(change.name.lower()):
                yield f"Column {change.name} is now {change.after}, and the contract says {kind}."


def _types(branch: BranchComparison, model: Model) -> dict[str, str]:
    bare = branch.now.adapter.dialect.bare_name
    return {bare(name): column.data_type or "" for name, column in model.columns.items()}
