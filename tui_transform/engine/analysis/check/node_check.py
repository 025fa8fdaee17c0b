"""Checking one node's SQL, given the columns of its parents."""

from collections.abc import Iterator

from tui_transform.engine.analysis.check.mistakes import Mistake, Mistakes
from tui_transform.engine.analysis.check.nearest import is_slip, with_suggestion
from tui_transform.engine.analysis.check.queries import NEEDS_WAREHOUSE, Bound, Query, queries_of
from tui_transform.engine.analysis.check.reading import Reading
from tui_transform.engine.analysis.check.reshaping import (
    is_built_as_written,
    may_be_reshaped,
    may_keep_old_columns,
)
from tui_transform.engine.analysis.check.source_places import offset_of
from tui_transform.engine.analysis.check.syntax_errors import syntax_error
from tui_transform.engine.analysis.check.yaml_columns import FROM_MEMORY, place_in_test
from tui_transform.engine.analysis.columns.offline_sql import Names, NamesOf, parents_of
from tui_transform.engine.analysis.columns.parsing import TOO_DEEP, Unreadable
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.core.errors import NeedsWarehouse, TransformError
from tui_transform.engine.core.nodes import Analysis, DataTest, Model, Snapshot, Templated
from tui_transform.engine.core.reports.findings import Finding, Severity, with_hint

_FOLLOWS_ITS_QUERY = ("append_new_columns", "sync_all_columns")
_READS_OTHER_NODES = frozenset({"graph"})


class NodeCheck:
    """It binds the names twice if the parents have columns that are `likely` and not `certain`."""

    def __init__(self, runtime: Runtime, node: Templated, likely: NamesOf, certain: NamesOf) -> None:
        self._runtime = runtime
        self._node = node
        self._likely = likely
        self._certain = certain
        self._generic_test = node if isinstance(node, DataTest) and node.test_metadata else None
        self._findings: list[Finding] = []
        self._unknown: list[str] = []
        self.is_reusable = True  # for as long as the node, its parents' columns and the macros are the same

    def reading(self) -> Reading:
        node = self._node
        likely: Names = []
        certain: Names = []
        if not isinstance(node, Model | Snapshot | DataTest | Analysis):
            return Reading([None])
        if node.language != "sql":
            return self._completed([None], [None], f"it is written in {node.language.title()}")
        try:
            for query in queries_of(self._runtime, node, self._likely):
                some_likely, some_certain = self._check(query)
                # Only the first build decides the columns, unless the table follows its query.
                if not likely or node.config.get("on_schema_change") in _FOLLOWS_ITS_QUERY:
                    likely += some_likely
                    certain += some_certain
        except RecursionError:
            return self._completed([None], [None], TOO_DEEP)
        return self._completed(likely, certain, next(iter(self._unknown), ""))

    def _completed(self, likely: Names, certain: Names, unknown: str) -> Reading:
        node = self._node
        findings = list(dict.fromkeys(self._findings))
        self.is_reusable &= not (self._generic_test and findings)  # they stand in YAML, whose lines may move
        if not isinstance(node, Model | Snapshot):
            return Reading([None], None, findings, unknown)
        if None in certain and node.contract.get("enforced"):
            likely = certain = [*map(self._runtime.manifest.unquoted, node.columns)]
        gap = [None] * may_be_reshaped(self._runtime, node)
        certain = [*certain, None] if may_keep_old_columns(node) else certain
        likely, certain = ([*dict.fromkeys([*names, *gap])] for names in (likely, certain))
        return Reading(likely, None if certain == likely else certain, findings, unknown)

    def _check(self, query: Query) -> tuple[Names, Names]:
        self.is_reusable &= not (query.build.other_seeds or query.build.scope.has_read(_READS_OTHER_NODES))
        has_failed = self._check_text(query)
        if reason := query.why_unread:
            self._unknown.append(reason)
        if reason or has_failed:
            return [None], [None]
        likely = query.bound(self._likely)
        mistakes = Mistakes(likely).all()
        self._unknown += self._doubts(likely)
        # A misspelled column that is passed on is reported once, and not again by each child.
        meant = [one.suggestion for one in mistakes if one.suggestion and one.word.name in likely.names]
        doubted = {parent for parent in self._node.parents if self._likely(parent) != self._certain(parent)}
        certain: Bound | None = query.bound(self._certain) if doubted else likely
        if doubted & query.build.listed:  # the SQL itself was written from memory
            certain = None
        if mistakes:
            sure = mistakes if certain is likely else Mistakes(certain).all() if certain else []
            offsets = {offset_of(mistake.word) for mistake in sure}
            for mistake in mistakes:
                self._report(query, mistake, offset_of(mistake.word) in offsets)
        return [*likely.names, *meant], [*certain.names, *meant] if certain else [None]

    def _check_text(self, query: Query) -> bool:
        """Whether it fails to compile, or to parse."""
        node = self._node
        failure = query.failure
        if isinstance(failure, TransformError):
            # An answer that was given in the warehouse's place may be what it failed on.
            if not (isinstance(failure, NeedsWarehouse) or query.build.was_answered):
                location = failure.location or self._runtime.manifest.location(node)
                message = with_hint(failure.message, failure.hint)
                self._findings.append(Finding(location, "error", "compile", message, node.unique_id))
            return True
        # An ephemeral model that nothing builds on is a way to draw a node in the graph.
        is_sketch = node.is_ephemeral and not self._runtime.adapter.syntax.has(query.sql, "select", "from")
        if is_sketch or query.build.has_holes or isinstance(node, Analysis) or not is_built_as_written(node):
            return False
        unread = failure if isinstance(failure, Unreadable) else None
        if fault := syntax_error(query.sql, self._runtime.adapter, unread, is_query=not query.why_unread):
            location = query.places.at(fault.offset)
            self._findings.append(Finding(location, "error", "syntax", fault.message, node.unique_id))
        return bool(fault)

    def _report(self, query: Query, mistake: Mistake, is_sure: bool) -> None:
        """A source may have gained a column since it was last seen, but hardly one that is a key away."""
        word, rule, message, suggestion = mistake
        place = query.places.of_mistake(word)
        if not place or not (is_sure or rule == "unknown-column"):
            return
        location = place.location
        if self._generic_test:
            location = place_in_test(self._runtime, self._generic_test, word.name)
            rule = "yaml-column" if rule == "unknown-column" else rule
        severity: Severity = "error" if is_sure or is_slip(word.name, suggestion) else "warning"
        message = with_suggestion(message if is_sure else message.removesuffix(".") + FROM_MEMORY, suggestion)
        fix = suggestion if place.written or self._generic_test else None
        self._findings.append(Finding(location, severity, rule, message, self._node.unique_id, fix))

    def _doubts(self, bound: Bound) -> Iterator[str]:
        if bound.query.build.has_holes:
            yield NEEDS_WAREHOUSE
        if not any(use.binding.state == "maybe" and use.name.certain for use in bound.uses):
            return
        for parent in parents_of(self._runtime, self._node):
            if None in self._likely(parent.unique_id):
                yield f"not all columns of {parent.label} are known"
        for table in bound.reader.unknown_tables:
            yield f"it reads {'.'.join(part.name for part in table.parts)}, which is not a ref or a source"
        yield "its SQL makes columns whose names are not known"
