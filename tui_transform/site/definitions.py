"""A metric or a saved query, spelled out. Every setting is shown, since any can change the number."""

import re
from collections.abc import Iterator

from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import Json, Metric, Node, SavedQuery, SemanticModel
from tui_transform.site.facts import spaced

_REFERENCE = re.compile(r"""\{\{\s*\w+\(\s*['"]([^'"]+)['"]\s*\)\s*\}\}""")
_REPEATED = ("input_measures", "is_private", "config", "metadata", "create_metric")
_LABELS = {
    "agg": "aggregation",
    "agg_time_dimension": "dated by",
    "expr": "expression",
    "fill_nulls_with": "empty periods count as",
    "join_to_timespine": "includes empty periods",
    "metrics": "input",
    "offset_window": "earlier by",
    "period_agg": "value for a longer period",
    "where": "filter",
}


def definition_of(manifest: Manifest, node: Node) -> list[tuple[str, str]]:
    if isinstance(node, Metric):
        settings = {**node.type_params, "filter": node.filter, "time_granularity": node.time_granularity}
    elif isinstance(node, SavedQuery):
        settings = node.query_params
    else:
        return []
    rows = list(_rows(settings))
    for parent in map(manifest.nodes.get, node.parents):
        if isinstance(node, Metric) and isinstance(parent, SemanticModel):
            rows += _measures(node, parent)
    return [(label[0].upper() + label[1:], text) for label, text in rows]


def measure_text(measure: Json) -> str:
    """Such as "sum of amount, dated by: paid_at"."""
    said = ("name", "label", "description", "agg", "expr")
    rest = _text({key: value for key, value in measure.items() if key not in said})
    return f"{spaced(measure['agg'])} of {measure['expr'] or measure['name']}" + (rest and f", {rest}")


def _measures(metric: Metric, model: SemanticModel) -> Iterator[tuple[str, str]]:
    used = {measure["name"] for measure in metric.type_params.get("input_measures") or ()}
    for measure in model.measures:
        if measure["name"] in used:
            dated_by = measure.get("agg_time_dimension") or (model.defaults or {}).get("agg_time_dimension")
            text = measure_text(measure | {"agg_time_dimension": dated_by})
            yield f"measure {measure['name']} is", f"in {model.name}, the {text}"


def _rows(settings: Json) -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if key in _REPEATED or value is None or value is False:
            continue
        if key.endswith("_params"):
            yield from _rows(value)
        else:
            texts = map(_text, value if isinstance(value, list) else [value])
            yield from ((_LABELS.get(key, spaced(key)), text) for text in texts if text)


def _text(value: object) -> str:
    match value:
        case {"where_filters": conditions}:
            texts = [_REFERENCE.sub(r"\1", one["where_sql_template"]).strip() for one in conditions]
            return " and ".join(f"({text})" if len(texts) > 1 else text for text in texts)
        case {"count": count, "granularity": period}:
            return f"{count} {period}{'' if count == 1 else 's'}"
        case {"name": name, **rest}:
            return f"{name} ({details})" if (details := _text(rest)) else str(name)
        case dict():
            return ", ".join(f"{label}: {text}" for label, text in _rows(value))
        case True:
            return "yes"
    return str(value)
