"""The resources that build nothing: groups, exposures, semantic models, metrics and saved queries."""

from collections.abc import Callable, Iterator

from tui_transform.engine.core.nodes import Analysis, Exposure, Group, Json, Metric, SavedQuery, SemanticModel
from tui_transform.engine.core.plain import listed, plain
from tui_transform.engine.parse.properties.property_file import PropertyFile
from tui_transform.engine.parse.semantic import shapes
from tui_transform.engine.parse.semantic.inline import (
    derived_entry,
    flat_metric_parameters,
    inline_semantic_model,
)

Described = Exposure | Metric | SemanticModel | SavedQuery | Group

_GROUP: Json = {"meta": {}}
_EXPOSURE: Json = {"enabled": True, "tags": [], "meta": {}}
_SEMANTIC: Json = {"enabled": True, "group": None, "meta": {}}
_SAVED_QUERY: Json = _SEMANTIC | {"export_as": None, "schema": None, "cache": {"enabled": False}}
_ELEMENTS: dict[str, type[shapes.Element]] = {
    "entities": shapes.Entity,
    "measures": shapes.Measure,
    "dimensions": shapes.Dimension,
}
_CUMULATIVE = "cumulative_type_params"


def read_consumers(file: PropertyFile) -> Iterator[Described]:
    for section, read in _READERS.items():
        for entry in file.entries(section):
            with file.state.reporting(file.location(entry)):
                yield from read(file, entry)


def _common(file: PropertyFile, kind: str, section: str, defaults: Json, entry: Json) -> Json:
    name = str(entry["name"])
    config, unrendered = file.config(section, file.fqn(name), defaults, entry)
    identity = file.source.identity(kind, name)
    file.state.place(identity["unique_id"], file.location(entry))
    fields = {"fqn": file.fqn(name), "config": config, "unrendered_config": unrendered}
    return identity | fields | {"description": file.description(entry)[0]}


def _labelled(fields: Json) -> Json:
    return {"label_text" if key == "label" else key: value for key, value in fields.items()}


def _tags(entry: Json, config: Json) -> list[str]:
    return sorted({str(tag) for holder in (entry, config) for tag in listed(holder.get("tags"))})


def _owner(file: PropertyFile, entry: Json) -> Json:
    owner: Json = {"email": None, "name": None} | plain(file.mapping(entry, "owner"))
    if not (owner["email"] or owner["name"]):
        raise file.error(f"'{entry['name']}' needs an `owner` with a name or an email.", entry, "owner")
    return owner


def _groups(file: PropertyFile, entry: Json) -> Iterator[Group]:
    common = _common(file, "group", "groups", _GROUP, entry)
    yield Group(
        **file.source.identity("group", common["name"]),
        owner=_owner(file, entry),
        description=common["description"] or None,
        config=common["config"],
    )


def _exposures(file: PropertyFile, entry: Json) -> Iterator[Exposure]:
    common = _common(file, "exposure", "exposures", _EXPOSURE, entry)
    fields = file.validated(entry, shapes.ExposureFields, depends_on=listed(entry.get("depends_on")))
    calls = [file.references(text, file.location(entry, "depends_on")) for text in fields.pop("depends_on")]
    config = common["config"]
    marks: Json = {"tags": _tags(entry, config), "meta": plain(file.mapping(entry, "meta")) | config["meta"]}
    yield Exposure(
        **common | {"config": config | marks},
        **_labelled(fields),
        **marks,
        owner=_owner(file, entry),
        refs=[call for scope in calls for call in scope.refs],
        sources=[call for scope in calls for call in scope.sources],
        metrics=[call for scope in calls for call in scope.metrics],
    )


def _lowered(entry: Json, *keys: str) -> Json:
    """The choices of the semantic layer may be written in any case."""
    return {key: entry[key].lower() for key in keys if isinstance(entry.get(key), str)}


def _elements(file: PropertyFile, entry: Json, key: str, meta: Json) -> Iterator[Json]:
    for element in file.named(entry, key):
        own_meta = file.mapping(file.mapping(element, "config"), "meta")
        described = {"description": file.description(element)[0]} if element.get("description") else {}
        replaced = described | _lowered(element, "type", "agg") | {"config": {"meta": meta | own_meta}}
        yield file.validated(element, _ELEMENTS[key], **replaced)  # by itself, so that a fault has its line


def _semantic_models(file: PropertyFile, entry: Json) -> Iterator[SemanticModel | Metric]:
    common = _common(file, "semantic_model", "semantic_models", _SEMANTIC, entry)
    config = common["config"]
    elements = {key: list(_elements(file, entry, key, config["meta"])) for key in _ELEMENTS}
    fields = file.validated(entry, shapes.SemanticModelFields, **elements)
    refs = file.references(fields["model"], file.location(entry, "model")).refs
    if not refs:
        raise file.error("The `model` of a semantic model must be like ref('orders').", entry, "model")
    for measure in fields["measures"]:
        if measure["create_metric"]:
            measure["create_metric"] = False  # done, and a reader of the manifest must not do it again
            yield from _metrics(file, _metric_of_measure(entry, measure, config))
    yield SemanticModel(**common, **_labelled(fields), refs=refs, group=config["group"])


def _metric_of_measure(model: Json, measure: Json, config: Json) -> Json:
    name = measure["name"]
    return derived_entry(
        model,
        name=name,
        label=measure["label"],
        description=measure["description"] or f"Metric created from measure {name}",
        type_params={"measure": name, "expr": measure["expr"] or name},
        config={key: config[key] for key in ("enabled", "meta")},
    )


def _metrics(file: PropertyFile, entry: Json, model: Json | None = None) -> Iterator[Metric]:
    common = _common(file, "metric", "metrics", _SEMANTIC, entry)
    kind = _lowered(entry, "type")
    parameters = file.mapping(entry, "type_params") or flat_metric_parameters(file, entry, model)
    if kind.get("type") == "cumulative":
        outer = {key: parameters.get(key) for key in ("window", "grain_to_date")}
        parameters = parameters | {_CUMULATIVE: outer | file.mapping(parameters, _CUMULATIVE)}
    fields = file.validated(entry, shapes.MetricFields, type_params=parameters, **kind)
    yield Metric(
        **common,
        **_labelled(fields | {"label": fields["label"] or common["name"]}),
        group=common["config"]["group"],
        meta=common["config"]["meta"] or plain(file.mapping(entry, "meta")),
        tags=_tags(entry, common["config"]),
    )


def _inline(file: PropertyFile, entry: Json) -> Iterator[SemanticModel | Metric]:
    model = inline_semantic_model(file, entry)
    if model:
        yield from _semantic_models(file, model)
        for metric in file.named(entry, "metrics"):
            yield from _metrics(file, metric, model)


def _saved_queries(file: PropertyFile, entry: Json) -> Iterator[SavedQuery]:
    common = _common(file, "saved_query", "saved_queries", _SAVED_QUERY, entry)
    config = common["config"]
    fields = file.validated(entry, shapes.SavedQueryFields)
    fields["exports"] = [_export(file, entry, export, config) for export in fields["exports"]]
    yield SavedQuery(**common, **_labelled(fields), group=config["group"], tags=_tags(entry, config))


def _export(file: PropertyFile, query: Json, export: Json, inherited: Json) -> Json:
    config = {"database": None, "alias": None} | inherited | export["config"]
    if config["export_as"] not in ("table", "view"):
        raise file.error(f"The export '{export['name']}' needs an `export_as` of table or view.", query)
    stand_in = Analysis(
        **file.source.identity("export", export["name"]), fqn=file.fqn(export["name"]), config=config
    )
    file.state.namer.name(stand_in)
    place = {
        "export_as": config["export_as"],
        "schema_name": config.get("schema_name") or config["schema"] or stand_in.schema,
        "alias": config["alias"] or stand_in.alias,
        "database": stand_in.database,
    }
    return {"name": export["name"], "config": place, "unrendered_config": export["config"]}


_READERS: dict[str, Callable[[PropertyFile, Json], Iterator[Described]]] = {
    "groups": _groups,
    "exposures": _exposures,
    "models": _inline,
    "semantic_models": _semantic_models,
    "metrics": _metrics,
    "saved_queries": _saved_queries,
}
