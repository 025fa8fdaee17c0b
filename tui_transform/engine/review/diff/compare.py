"""Comparing what a model's code gives now with what is built."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from tui_transform.engine.builtins.macros.long_values import fetch_starts
from tui_transform.engine.builtins.runtime import relation_of
from tui_transform.engine.core.errors import did_you_mean, refusal
from tui_transform.engine.core.nodes import Buildable, Model
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.core.reports.queries import Cell, Column, ColumnChange, Diff, DiffNode, SampleRow
from tui_transform.engine.explore.cells import MAX_CELL, cell, columns_of, short_cell
from tui_transform.engine.explore.queried_node import QueriedNode
from tui_transform.engine.review.diff.downstream import affected_by
from tui_transform.engine.review.diff.keys import candidate_keys
from tui_transform.engine.review.diff.sql import Keyed, Pair, Sides, WholeRows
from tui_transform.engine.review.diff.upstream import Upstream
from tui_transform.engine.run.open_project import OpenProject
from tui_transform.engine.sql.dialect import Dialect


def diff_node(open_project: OpenProject, queried: QueriedNode, query: DiffNode) -> Diff:
    model = queried.node
    if not isinstance(model, Model):
        raise refusal(f"Only models can be compared, and {model.label} is a {model.resource_type}.")
    if model.is_ephemeral:
        raise refusal(f"{model.label} is ephemeral, so nothing is built.", "Compare a model that reads it.")
    if not queried.is_sql and not query.against:
        raise refusal(f"{model.label} is a Python model, which cannot run without writing.")
    upstream = Upstream(queried, open_project.graph) if queried.is_sql else None
    after = queried.query() if queried.is_sql else queried.stored_rows()
    there = query.against and built_in_target(open_project, model.unique_id, query.against)
    with there or nullcontext(queried.relation) as relation:
        after = upstream.applied_to(after) if upstream else after
        comparison = RowComparison(queried, relation.render(), rows_in(queried, relation), after)
        key = comparison.given_key(query.key) or comparison.first_usable(
            candidate_keys(open_project.graph, model, open_project.adapter.syntax)
        )
        diff = comparison.run(key, query.samples, query.whole)
    if upstream:
        diff.recomputed = upstream.recomputed
        diff.notes += upstream.notes
    if not queried.is_sql:
        diff.notes.append("This is a Python model, so its built table was compared, not its code.")
    diff.downstream = affected_by(open_project, model, diff)
    return diff


def rows_in(queried: QueriedNode, relation: Relation) -> str | None:
    return f"select * from {relation}" if queried.adapter.find_relation(relation) else None


class RowComparison:
    def __init__(self, queried: QueriedNode, name: str, before: str | None, after: str) -> None:
        """`name` says what `before` is, which is None if there were no rows yet."""
        self._queried = queried
        adapter = queried.adapter
        built = before is not None
        before = before or f"select * from (\n{after}\n) as unbuilt where false"
        new = columns_of(adapter, after)
        old = columns_of(adapter, before) if built else new
        pairs, changes = _match(adapter.dialect, old, new)
        self._sides = Sides(adapter.dialect, before, after, pairs)
        self._diff = Diff(
            relation=name, built=built, columns=[pair.after for pair in pairs], schema_changes=changes
        )
        self._positions = {column.name.lower(): index for index, column in enumerate(self._diff.columns)}
        self._positions |= {
            adapter.dialect.quote(column.name): index for index, column in enumerate(self._diff.columns)
        }

    def given_key(self, names: tuple[str, ...]) -> list[int]:
        for name in names:
            if self._position(name) is None:
                message = f"The key '{name}' is not a column that both sides have."
                raise refusal(message, did_you_mean(name, self._positions))
        key = self.first_usable([list(names)]) if names else []
        if names and not key:
            raise refusal(self._diff.notes[-1])
        return key

    def first_usable(self, candidates: Iterable[list[str]]) -> list[int]:
        """Matching by a key that repeats would multiply rows and invent changes."""
        for names in dict.fromkeys(map(tuple, candidates)):
            key = [position for name in names if (position := self._position(name)) is not None]
            if len(key) < len(names):
                reason = "is not made of columns that both sides have"
            elif any(repeats := self._fetch(Keyed(self._sides, key).repeats())[0]):
                reason = f"repeats in the {'new' if repeats[1] else 'built'} rows"
            else:
                return key
            self._diff.notes.append(f"The key ({', '.join(names)}) {reason}, so it cannot match rows.")
        return []

    def run(self, key: list[int], samples: int, whole: bool) -> Diff:
        diff = self._diff
        sql = Keyed(self._sides, key) if key else WholeRows(self._sides)
        diff.key = [diff.columns[position].name for position in key]
        counts = list(map(int, self._fetch(sql.counts())[0]))
        diff.rows_before, diff.rows_after, diff.added, diff.removed, diff.changed = counts[:5]
        diff.changed_cells = {
            c.name: count for c, count in zip(diff.columns, counts[5:], strict=False) if count
        }
        if samples > 0 and diff.columns and (diff.added or diff.removed or diff.changed):
            query = sql.samples(samples)
            rows = self._fetch(query) if whole else fetch_starts(self._queried.scope, query, MAX_CELL).rows
            diff.samples = [self._sample(row, cell if whole else short_cell) for row in rows]
        if not key and diff.added and diff.removed and any(pair.is_inexact for pair in self._sides.pairs):
            diff.notes.append("Without a key, floats are compared exactly, so rounding can make rows differ.")
        if self._queried.is_sql and self._queried.node.config["materialized"] == "incremental":
            diff.notes.append("This model is incremental: the diff shows what a full refresh would do.")
        return diff

    def _sample(self, row: tuple[Any, ...], shown: Callable[[object], Cell]) -> SampleRow:
        kind = row[0]
        columns = self._diff.columns
        width = len(columns)
        old, new, differs = (row[1 + part * width :][:width] for part in range(3))
        return SampleRow(
            kind,
            None if kind == "added" else list(map(shown, old)),
            None if kind == "removed" else list(map(shown, new or old)),
            tuple(column.name for column, flag in zip(columns, differs, strict=False) if flag),
        )

    def _position(self, name: str) -> int | None:
        is_quoted = name.startswith(self._sides.dialect.quote_character)
        return self._positions.get(name if is_quoted else name.lower())

    def _fetch(self, sql: str) -> list[tuple[Any, ...]]:
        return self._queried.adapter.execute(sql, fetch=True).rows


def _match(dialect: Dialect, old: list[Column], new: list[Column]) -> tuple[list[Pair], list[ColumnChange]]:
    """By name, ignoring case unless that would be ambiguous."""
    ambiguous = any(len({column.name.lower() for column in side}) < len(side) for side in (old, new))
    fold = str if ambiguous else str.lower
    unmatched = {fold(column.name): column for column in old}
    pairs = []
    changes = []
    for column in new:
        if earlier := unmatched.pop(fold(column.name), None):
            pairs.append(Pair(earlier, column, dialect))
        if not earlier or earlier.type != column.type:
            changes.append(ColumnChange(column.name, earlier.type if earlier else None, column.type))
    return pairs, changes + [ColumnChange(column.name, column.type, None) for column in unmatched.values()]


def built_in_target(
    open_project: OpenProject, unique_id: str, target: str
) -> AbstractContextManager[Relation]:
    """The node's relation there, readable while the context lasts."""
    manifest, other = open_project.parse_for(target)
    node = manifest.nodes.get(unique_id)
    if not isinstance(node, Buildable) or node.is_ephemeral:
        raise refusal(f"Target '{target}' builds no table or view for {unique_id}.")
    return open_project.adapter.reach(other, relation_of(other, node))
