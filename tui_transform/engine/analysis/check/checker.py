"""What is known of a project's columns, and what is wrong with it."""

from collections.abc import Collection

from tui_transform.engine.analysis.columns.lineage import ColumnLineage
from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.nodes import Templated
from tui_transform.engine.core.reports.column_uses import ColumnMap, ColumnUse, KnownColumn, KnownColumns
from tui_transform.engine.core.reports.findings import CheckReport, Finding
from tui_transform.engine.run.open_project import OpenProject


class Checker:
    """Sends nothing to the warehouse. It answers for the project as it was last loaded."""

    def __init__(self, open_project: OpenProject) -> None:
        self._open = open_project

    def check(self, unique_ids: Collection[str] | None = None) -> CheckReport:
        findings = [
            Finding(p.location or Location("dbt_project.yml"), "error", "project", p.message, p.unique_id)
            for p in self._open.manifest.problems
            if unique_ids is None or p.unique_id in unique_ids
        ]
        return CheckReport(findings, 0, {})

    def parse_findings(self) -> list[Finding]:
        return self.check().findings

    def columns(self, unique_id: str) -> KnownColumns:
        lineage = ColumnLineage(self._open)
        columns = [KnownColumn(name) for name in lineage.columns(unique_id) or ()]
        return KnownColumns(columns, lineage.is_complete(unique_id))

    def column_map(self, unique_id: str) -> ColumnMap:
        return ColumnMap([], self.columns(unique_id).columns, {}, ["its SQL is not read"])

    def use_at(self, unique_id: str, line: int, column: int) -> ColumnUse | None:
        for use in self.column_map(unique_id).uses:
            place = use.location
            if (
                use.written
                and place.line == line
                and (place.column or 0) <= column <= (place.end_column or 0)
            ):
                return use
        return None

    def in_scope(self, node: Templated, offset: int) -> list[KnownColumn]:
        return []
