"""MetricFlow's verdict on the definitions, each fault at its line."""

from collections.abc import Iterator

from metricflow_semantic_interfaces.implementations.metric import PydanticMetric
from metricflow_semantic_interfaces.implementations.saved_query import PydanticSavedQuery
from metricflow_semantic_interfaces.implementations.semantic_manifest import PydanticSemanticManifest
from metricflow_semantic_interfaces.implementations.semantic_model import PydanticSemanticModel
from metricflow_semantic_interfaces.implementations.time_spine import PydanticTimeSpine
from metricflow_semantic_interfaces.validations.semantic_manifest_validator import SemanticManifestValidator
from metricflow_semantic_interfaces.validations.validator_helpers import ValidationIssueLevel

from tui_transform.engine.analysis.metrics.places import place_of
from tui_transform.engine.core.errors import ErrorKind, Location, Problem
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import Json, Model, SemanticModel
from tui_transform.engine.project.project import Project
from tui_transform.engine.run.artifacts.semantic_manifest import (
    Definition,
    entry_of,
    is_time_spine,
    semantic_manifest,
    time_spine_entry,
)

_ELEMENTS = ("entities", "measures", "dimensions")
_SHAPES = {
    "semantic_models": PydanticSemanticModel,
    "metrics": PydanticMetric,
    "saved_queries": PydanticSavedQuery,
}


def invalid_definitions(manifest: Manifest, project: Project) -> list[Problem]:
    content: Json = semantic_manifest(manifest) | {section: [] for section in _SHAPES}
    problems = list(_time_spine_problems(manifest))
    for node in manifest.nodes.values():
        if isinstance(node, Definition):
            section, entry = entry_of(node)
            try:
                content[section].append(_SHAPES[section](**entry | _labelled_with(node.unique_id)))
            except ValueError as error:
                fault = error.errors()[0]  # type: ignore[attr-defined]
                key, *deeper = fault["loc"]
                name = entry[key][deeper[0]]["name"] if key in _ELEMENTS and deeper else None
                message = f"Invalid `{fault['loc'][-1]}` in '{name or node.name}': {fault['msg']}."
                problems.append(_problem(message, place_of(manifest, project, node, name), node.unique_id))
    return problems or list(_broken_rules(PydanticSemanticManifest(**content), manifest, project))


def _labelled_with(unique_id: str) -> Json:
    """MetricFlow repeats this "file name" in what it reports."""
    lines = {"filename": unique_id, "content": "", "start_line_number": 1, "end_line_number": 1}
    return {"metadata": {"repo_file_path": unique_id, "file_slice": lines}}


def _time_spine_problems(manifest: Manifest) -> Iterator[Problem]:
    nodes = manifest.nodes.values()
    spines = [node for node in nodes if isinstance(node, Model) and is_time_spine(node)]
    if not spines and (first := next((node for node in nodes if isinstance(node, SemanticModel)), None)):
        message = "Metrics need a time spine: a model with a row for each day, and `time_spine:` in its YAML."
        yield _problem(message, manifest.location(first))
    for model in spines:
        try:
            if model.time_spine:
                PydanticTimeSpine(**time_spine_entry(model, model.time_spine))
        except ValueError:
            message = "A time spine's `standard_granularity_column` needs a `granularity`, under `columns`."
            yield _problem(message, manifest.property_locations.get(model.unique_id), model.unique_id)


def _broken_rules(
    content: PydanticSemanticManifest, manifest: Manifest, project: Project
) -> Iterator[Problem]:
    for rule in SemanticManifestValidator.DEFAULT_RULES:  # type: ignore[misc]
        for issue in rule.validate_manifest(content):
            if issue.level is ValidationIssueLevel.ERROR:
                file = getattr(issue.context, "file_context", None)
                node = manifest.nodes.get(getattr(file, "file_name", ""))
                element = getattr(issue.context, "semantic_model_element", None)
                if node is None:
                    yield _problem(issue.message, None)
                else:
                    place = place_of(manifest, project, node, element and element.element_name)
                    yield _problem(issue.message, place, node.unique_id)


def _problem(message: str, location: Location | None, unique_id: str | None = None) -> Problem:
    return Problem(kind=ErrorKind.PARSING, message=message, location=location, unique_id=unique_id)
