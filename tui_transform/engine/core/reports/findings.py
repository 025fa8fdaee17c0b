"""The mistakes that show without a warehouse."""

from typing import Literal

from msgspec import Struct

from tui_transform.engine.core.errors import Location

Severity = Literal["error", "warning"]
Rule = Literal[
    "project",  # what parsing reports: Jinja, refs, YAML
    "compile",
    "syntax",
    "unknown-table",
    "unknown-column",
    "ambiguous-column",
    "yaml-column",
]


class Finding(Struct, frozen=True, gc=False):
    location: Location
    severity: Severity
    rule: Rule
    message: str
    unique_id: str | None = None
    suggestion: str | None = None  # what could stand at `location` instead; the message names it too

    def __str__(self) -> str:
        place = self.location
        warning = "warning: " if self.severity == "warning" else ""
        return f"{place.path}:{place.line or 1}:{place.column or 1}: {warning}{self.message}"


def with_hint(message: str, hint: str | None) -> str:
    return f"{message.rstrip().removesuffix('.')}. {hint}" if hint else message


class CheckReport(Struct):
    findings: list[Finding]  # by file and position
    checked: int  # how many nodes with SQL were looked at
    unknown: dict[str, str]  # by unique id, why some or all of such a node's columns could not be checked
