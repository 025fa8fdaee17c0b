"""Gathering the findings of nodes: from parsing, from their SQL, from their YAML and from their tests."""

import re
from collections.abc import Collection, Iterator

from tui_transform.engine.analysis.check.knowledge import Knowledge
from tui_transform.engine.analysis.check.reading import Reading
from tui_transform.engine.analysis.check.yaml_columns import described_columns, expected_columns
from tui_transform.engine.analysis.columns.offline_sql import parents_of
from tui_transform.engine.analysis.columns.seed_columns import seed_behind
from tui_transform.engine.analysis.metrics.findings import metric_findings
from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.graph.dag import Graph
from tui_transform.engine.core.graph.test_targets import tested_nodes
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import Analysis, DataTest, Model, Node, Seed, Snapshot, Source, UnitTest
from tui_transform.engine.core.reports.findings import CheckReport, Finding, with_hint

_PROJECT_FILE = Location("dbt_project.yml")
_PLAIN_TESTS = frozenset({"unique", "not_null", "accepted_values", "relationships"})
_PLAIN_NAME = re.compile(r"\w+")


def parse_findings(manifest: Manifest) -> Iterator[Finding]:
    for problem in [*manifest.problems, *manifest.unclear_tests.values()]:
        message = with_hint(problem.message, problem.hint)
        yield Finding(problem.location or _PROJECT_FILE, "error", "project", message, problem.unique_id)
    for warning in manifest.warnings:
        if warning.level == "warn":
            node = manifest.nodes.get(warning.unique_id or "")
            location = warning.location or (manifest.location(node) if node else _PROJECT_FILE)
            message = warning.text.removeprefix(f"{warning.location}: ")
            yield Finding(location, "warning", "project", message, warning.unique_id)


def check_nodes(knowledge: Knowledge, graph: Graph, unique_ids: Collection[str] | None) -> CheckReport:
    """With the tests that YAML puts on them, and with what parsing found outside any node."""
    manifest = knowledge.runtime.manifest
    nodes = manifest.nodes if unique_ids is None else _with_tests(manifest, graph, unique_ids)
    parsed = [
        finding
        for finding in parse_findings(manifest)
        if finding.unique_id in nodes or finding.unique_id not in manifest.nodes
    ]
    broken = {finding.unique_id for finding in parsed if finding.severity == "error"}
    findings = metric_findings(manifest, knowledge.runtime.project) if unique_ids is None else []
    checked = 0
    unknown = {}
    for unique_id, node in nodes.items():
        if unique_id not in broken:  # all else would follow from that error
            is_own = node.package_name == manifest.project_name  # a package's docs are not its users' to mend
            findings += (one for one in _findings_of(knowledge, node) if is_own or not _is_of_docs(one))
        if isinstance(node, Model | Snapshot):
            checked += 1
            if reason := knowledge.of(node).unknown:
                unknown[unique_id] = reason
    # A column's tests and its description are all reported at its name, and an error outranks a warning.
    distinct: dict[tuple[Location, str], Finding] = {}
    for finding in sorted([*parsed, *findings], key=_order):
        is_of_column = finding.rule == "yaml-column" and finding.location.end_column
        distinct.setdefault((finding.location, "" if is_of_column else finding.message), finding)
    return CheckReport(list(distinct.values()), checked, unknown)


def _is_of_docs(finding: Finding) -> bool:
    return finding.rule == "yaml-column" and finding.severity == "warning"


def _order(finding: Finding) -> tuple[str, int, int, str]:
    place = finding.location
    return place.path, place.line or 0, place.column or 0, finding.severity


def _with_tests(manifest: Manifest, graph: Graph, unique_ids: Collection[str]) -> dict[str, Node]:
    nodes: dict[str, Node] = {key: manifest.nodes[key] for key in unique_ids if key in manifest.nodes}
    for key in list(nodes):
        for child in map(manifest.nodes.get, graph.children.get(key, ())):
            is_in_yaml = isinstance(child, UnitTest) or (isinstance(child, DataTest) and child.test_metadata)
            if is_in_yaml and isinstance(child, UnitTest | DataTest) and key in tested_nodes(child):
                nodes[child.unique_id] = child
    return nodes


def _findings_of(knowledge: Knowledge, node: Node) -> Iterator[Finding]:
    runtime = knowledge.runtime
    if isinstance(node, DataTest):
        if not _is_plainly_right(knowledge, node):
            yield from knowledge.of(node).findings
    elif isinstance(node, UnitTest):
        for model in parents_of(runtime, node)[:1]:
            yield from expected_columns(runtime, node, model, knowledge.of(model))
    elif isinstance(node, Source) and not seed_behind(runtime, node):
        seen = Reading([*knowledge.sources.of(node)] or [None], [None])
        yield from described_columns(runtime, node, seen)
    elif isinstance(node, Model | Snapshot | Seed | Source | Analysis):
        reading = knowledge.of(node)
        yield from reading.findings
        yield from described_columns(runtime, node, reading)


def _is_plainly_right(knowledge: Knowledge, test: DataTest) -> bool:
    """Most tests only name a column, and need not be rendered to see that it is there."""
    about = test.test_metadata
    if not about or about.namespace or about.name not in _PLAIN_TESTS or test.config.get("where"):
        return False
    tested = tested_nodes(test)
    if about.name == "relationships":
        others = [parent for parent in test.parents if parent not in tested] or tested
        if not _may_have(knowledge, others, about.kwargs.get("field")):
            return False
    return _may_have(knowledge, tested, about.kwargs.get("column_name"))


def _may_have(knowledge: Knowledge, unique_ids: list[str], name: object) -> bool:
    node = knowledge.runtime.manifest.nodes.get(unique_ids[0]) if len(unique_ids) == 1 else None
    names = knowledge.of(node).likely if node else []
    return name in names or (None in names and bool(_PLAIN_NAME.fullmatch(str(name))))
