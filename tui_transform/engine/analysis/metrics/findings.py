"""MetricFlow's verdict as part of a check. It is imported only if there are metrics for it to judge."""

from importlib.util import find_spec

from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import Metric
from tui_transform.engine.core.reports.findings import Finding
from tui_transform.engine.project.project import Project


def metric_findings(manifest: Manifest, project: Project) -> list[Finding]:
    """None while the project does not parse, since a definition that was lost would fault the others."""
    metric = next((node for node in manifest.nodes.values() if isinstance(node, Metric)), None)
    if metric is None or manifest.problems or not find_spec("metricflow"):
        return []
    from tui_transform.engine.analysis.metrics.validation import invalid_definitions

    return [
        Finding(
            found.location or manifest.location(metric), "error", "project", found.message, found.unique_id
        )
        for found in invalid_definitions(manifest, project)
    ]
