"""The columns that a branch adds, removes and retypes, and what that does to contracts."""

from collections.abc import Iterator

from sqlglot import exp
from sqlglot.errors import SqlglotError

from tui_transform.engine.analysis.check.checker import Checker
from tui_transform.engine.changes import contracts
from tui_transform.engine.changes.saved import as_saved
from tui_transform.engine.core.nodes import Model, Seed, Snapshot, Source
from tui_transform.engine.core.reports.column_uses import KnownColumns
from tui_transform.engine.core.reports.queries import ColumnChange
from tui_transform.engine.review.branch.comparison import BranchComparison
from tui_transform.engine.sql.dialect import Dialect


def column_changes(branch: BranchComparison, checker: Checker) -> dict[str, list[ColumnChange]]:
    """By node, as far as the code tells. Only a change in a parent's columns leads on to its children."""
    if branch.base is None:
        return {}
    before = Checker(branch.base, reads_yaml_types=False)
    graph = branch.graph_of(branch.now)
    dialect = branch.now.adapter.dialect
    found: dict[str, list[ColumnChange]] = {}
    for key in graph.topological():
        node = graph.manifest.nodes[key]
        is_reached = branch.distances.get(key) == 0 or any(parent in found for parent in graph.parents[key])
        is_table = isinstance(node, Model | Seed | Snapshot | Source)
        if is_reached and is_table and key in branch.old:
            changes = list(_differences(before.columns(key), checker.columns(key), dialect))
            found |= {key: changes} if changes else {}
    return found


def _differences(before: KnownColumns, after: KnownColumns, dialect: Dialect) -> Iterator[ColumnChange]:
    """A type that is not known is "". A list that may be short cannot show that a column is absent."""
    old = {column.name.lower(): column for column in before.columns}
    for column in after.columns:
        was = old.pop(column.name.lower(), None)
        if was is None and before.complete:
            yield ColumnChange(column.name, None, column.data_type)
        elif was and _differ(was.data_type, column.data_type, dialect):
            yield ColumnChange(column.name, was.data_type, column.data_type)
    if after.complete:
        yield from (ColumnChange(column.name, column.data_type, None) for column in old.values())


def _differ(one: str, other: str, dialect: Dialect) -> bool:
    """In more than spelling. Not if either is unknown."""
    try:
        spellings = {
            exp.DataType.build(kind, dialect.name, udt=True).sql(dialect.name)
            for kind in (one, other)
            if kind
        }
    except SqlglotError:
        return False
    return len(set(map(str.lower, spellings))) > 1


def likely_mismatches(
    branch: BranchComparison, unique_id: str, columns: list[ColumnChange]
) -> list[ColumnChange]:
    """From what a contract says to what the query gives, as far as the changes in its columns tell."""
    model = branch.now.manifest.nodes.get(unique_id)
    if not (isinstance(model, Model) and contracts.is_contracted(model)):
        return []
    dialect = branch.now.adapter.dialect
    translate = branch.now.adapter.column_class.translate_type
    promised = {dialect.bare_name(name): column.data_type or "" for name, column in model.columns.items()}

    def departs(said: str | None, given: str | None) -> bool:
        if said is None or given is None:
            return said != given
        return _differ(dialect.unsized(translate(said)), dialect.unsized(given), dialect)

    found = (ColumnChange(one.name, promised.get(one.name.lower()), one.after) for one in columns)
    return [one for one in found if departs(one.before, one.after)]


def broken_contract(
    branch: BranchComparison, unique_id: str, mismatches: list[ColumnChange]
) -> Iterator[str]:
    """What its consumers lose, and then where its code does not give what it promises."""
    old = branch.before(unique_id)
    if isinstance(old, Model) and contracts.is_contracted(old):
        saved = as_saved(old)
        new = branch.now.manifest.nodes.get(old.unique_id)  # consumers know it by its old name
        if not isinstance(new, Model):
            if not contracts.is_retired(saved):
                yield "The model is gone, with no deprecation date behind it."
        elif contracts.contract_changed(saved, new):
            enforced = {kind for kind, holds in branch.now.adapter.constraints.items() if holds}
            yield from contracts.breaking_changes(saved, new, enforced)
    for column in mismatches:
        if column.before is None:
            yield f"Column {column.name} is not in the contract."
        elif column.after is None:
            yield f"Column {column.name} is in the contract, but not in the query."
        else:
            yield f"Column {column.name} is {column.after}, and the contract says {column.before}."
