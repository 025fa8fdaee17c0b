"""Renaming a column."""

from tui_transform.engine.analysis.check.checker import Checker
from tui_transform.engine.analysis.rename.draft import refusal
from tui_transform.engine.analysis.rename.project_text import ProjectText
from tui_transform.engine.core.reports.renames import RenamePlan, StoredRows, Usage


def column_usages(text: ProjectText, checker: Checker, unique_id: str, column: str) -> list[Usage]:
    raise refusal("The uses of a column cannot be found yet.")


def rename_column(
    text: ProjectText, checker: Checker, unique_id: str, column: str, new: str, stored_rows: StoredRows
) -> RenamePlan:
    raise refusal("Columns cannot be renamed yet.")
