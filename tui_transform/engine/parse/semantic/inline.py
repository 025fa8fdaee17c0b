"""The newer spelling of the semantic layer, inside a model's properties, turned into the older one."""

from tui_transform.engine.core.files.yaml_files import YamlMapping
from tui_transform.engine.core.nodes import Json
from tui_transform.engine.parse.properties.property_file import PropertyFile


def derived_entry(origin: Json, /, **fields: object) -> Json:
    """An entry that nobody wrote. Its errors are reported at the line of `origin`."""
    entry = YamlMapping(fields)
    entry.line = getattr(origin, "line", 1)
    entry.lines = {}
    return entry


def inline_semantic_model(file: PropertyFile, model: Json) -> Json | None:
    """The entry of `semantic_models` that says the same as this entry of `models`, if it declares one."""
    declared = model.get("semantic_model")
    settings = {} if declared in (True, False, None) else file.mapping(model, "semantic_model")
    if declared in (False, None) or settings.get("enabled") is False:
        return None
    columns = file.named(model, "columns")
    derived = file.mapping(model, "derived_semantics")
    dimensions = [*_of_columns(file, columns, "dimension"), *file.named(derived, "dimensions")]
    return derived_entry(
        model,
        name=settings.get("name") or model["name"],
        model=f"ref('{model['name']}')",
        description=model.get("description") or "",
        config=file.mapping(settings, "config") | _present(settings, "group"),
        defaults={"agg_time_dimension": model.get("agg_time_dimension")},
        primary_entity=model.get("primary_entity"),
        entities=[*_of_columns(file, columns, "entity"), *file.named(derived, "entities")],
        dimensions=[derived_entry(one, **_with_time_parameters(one)) for one in dimensions],
    )


def _present(entry: Json, *keys: str) -> Json:
    return {key: entry[key] for key in keys if entry.get(key) is not None}


def _of_columns(file: PropertyFile, columns: list[Json], role: str) -> list[Json]:
    return [_element(file, column, role) for column in columns if column.get(role)]


def _element(file: PropertyFile, column: Json, role: str) -> Json:
    given = {"type": column[role]} if isinstance(column[role], str) else file.mapping(column, role)
    name = given.get("name") or column["name"]
    inherited = _present(column, "granularity", "config") | {"description": column.get("description") or ""}
    own = {"name": name, "expr": None if name == column["name"] else column["name"]}
    return derived_entry(column, **_named_keys(inherited | given | own))


def _with_time_parameters(dimension: Json) -> Json:
    grain = dimension.get("granularity")
    parameters = grain and {"time_granularity": grain, **_present(dimension, "validity_params")}
    return _named_keys(dimension) | {"type_params": parameters}


def _named_keys(entry: Json) -> Json:
    """YAML reads a key such as `no` or `1` as something other than text."""
    return {str(key): value for key, value in entry.items()}


def flat_metric_parameters(file: PropertyFile, metric: Json, model: Json | None) -> Json:
    """The `type_params` of a metric that has its settings at the top. `model` is its semantic model."""
    parameters = _present(metric, "numerator", "denominator", "expr", "join_to_timespine", "fill_nulls_with")
    parameters |= {"metrics": metric.get("input_metrics"), "is_private": metric.get("hidden", False)}
    if metric.get("type") == "cumulative":
        settings = _present(metric, "window", "grain_to_date", "period_agg")
        parameters["cumulative_type_params"] = settings | {"metric": metric.get("input_metric")}
    elif metric.get("type") == "conversion":
        keys = ("entity", "base_metric", "conversion_metric", "calculation", "window", "constant_properties")
        parameters["conversion_type_params"] = _present(metric, *keys)
    elif metric.get("agg"):
        parameters["metric_aggregation_params"] = _aggregation(file, metric, model)
    return parameters


def _aggregation(file: PropertyFile, metric: Json, model: Json | None) -> Json:
    if model is None:
        raise file.error("A metric with `agg` belongs under a model that has `semantic_model: true`.", metric)
    kind = metric.get("percentile_type")
    window = file.mapping(metric, "non_additive_dimension")
    non_additive = {"window_choice": window.get("window_agg"), "window_groupings": window.get("group_by", [])}
    return {
        "semantic_model": model["name"],
        "agg": metric["agg"],
        "agg_params": {
            "percentile": metric.get("percentile"),
            "use_discrete_percentile": kind == "discrete",
            "use_approximate_percentile": kind == "continuous",
        },
        "agg_time_dimension": metric.get("agg_time_dimension") or model["defaults"]["agg_time_dimension"],
        "non_additive_dimension": window | non_additive if window else None,
    }
