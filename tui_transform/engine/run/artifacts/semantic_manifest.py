"""semantic_manifest.json: the semantic layer as MetricFlow reads it."""

from collections.abc import Iterable

from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import Consumer, Exposure, Json, Metric, Model, SavedQuery, SemanticModel
from tui_transform.engine.parse.semantic.links import node_relation

Definition = SemanticModel | Metric | SavedQuery

_FORMAT = {"major_version": "0", "minor_version": "214", "patch_version": "0"}
_UNDECLARED_SPINE = "metricflow_time_spine"  # a model of this name needs no YAML


def semantic_manifest(manifest: Manifest) -> Json:
    content: Json = {"semantic_models": [], "metrics": [], "saved_queries": []}
    spines = []
    for node in manifest.nodes.values():
        if isinstance(node, Model):
            if is_time_spine(node):
                spines.append(node)
        elif isinstance(node, Consumer) and not isinstance(node, Exposure):
            section, entry = entry_of(node)
            content[section].append(entry)
    undeclared = [model for model in spines if not model.time_spine and content["semantic_models"]]
    content["project_configuration"] = {
        "time_spine_table_configurations": [
            {"location": model.relation_name, "column_name": "date_day", "grain": "day"}
            for model in undeclared[:1]
        ],
        "metadata": None,
        "dsi_package_version": _FORMAT,
        "time_spines": [time_spine_entry(model, model.time_spine) for model in spines if model.time_spine],
    }
    return content


def is_time_spine(model: Model) -> bool:
    return bool(model.time_spine) or model.name == _UNDECLARED_SPINE


def time_spine_entry(model: Model, declared: Json) -> Json:
    name = declared["standard_granularity_column"]
    column = model.columns.get(name)
    return {
        "node_relation": node_relation(model),
        "primary_column": {"name": name, "time_granularity": column and column.granularity},
        "custom_granularities": declared["custom_granularities"],
    }


def entry_of(node: Definition) -> tuple[str, Json]:
    """With the section that it belongs in."""
    named = {"name": node.name, "description": node.description or None, "label": node.label_text}
    common: Json = named | {"metadata": None}
    if isinstance(node, SavedQuery):
        exports = [
            {"name": export["name"], "config": _without(export["config"], "database")}
            for export in node.exports
        ]
        return "saved_queries", common | {"exports": exports} | _fields(node, "query_params", "tags")
    common |= {"config": {"meta": node.config["meta"]}}
    if isinstance(node, Metric):
        own = _fields(node, "description", "type", "type_params", "filter", "time_granularity")
        return "metrics", common | own | {"datatype": None}
    elements = {
        "entities": _with_nulls(node.entities, "metadata"),
        "measures": _with_nulls(node.measures, "metadata"),
        "dimensions": _with_nulls(node.dimensions, "datatype"),
    }
    return "semantic_models", common | elements | _fields(node, "defaults", "node_relation", "primary_entity")


def _fields(node: Definition, *names: str) -> Json:
    return {name: getattr(node, name) for name in names}


def _without(entry: Json, unwanted: str) -> Json:
    return {key: value for key, value in entry.items() if key != unwanted}


def _with_nulls(elements: Iterable[Json], key: str) -> list[Json]:
    return [element | {key: None} for element in elements]
