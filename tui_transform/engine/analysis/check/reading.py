"""What is kept of a node once it has been checked."""

from msgspec import Struct

from tui_transform.engine.analysis.columns.offline_sql import Names
from tui_transform.engine.core.reports.findings import Finding


class Reading(Struct, array_like=True, gc=False):
    likely: Names  # with what the last run or catalog found in sources, and what their YAML adds
    certain: Names | None = None  # what the code alone says, if that is less
    findings: list[Finding] = []
    unknown: str = ""  # why some names in its SQL could not be checked
    key: bytes = b""  # a digest of all that it was made from; empty if that cannot be told

    @property
    def from_code(self) -> Names:
        return self.likely if self.certain is None else self.certain
