"""The edges of the semantic layer: to metrics, and from metrics to the models that hold their measures."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from tui_transform.engine.core.errors import ErrorKind, TransformError, did_you_mean
from tui_transform.engine.core.graph.name_index import NameIndex
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import (
    Buildable,
    Dependent,
    Exposure,
    Json,
    Metric,
    SavedQuery,
    SemanticModel,
    Templated,
)


def link_semantic_layer(manifest: Manifest, names: NameIndex) -> None:
    """Call this once `refs` are linked. It reports what is missing in `manifest.problems`."""
    linker = _Linker(manifest, names)
    for node in manifest.nodes.values():
        if isinstance(node, Metric):
            linker.link_metric(node)
        elif isinstance(node, SemanticModel):
            linker.link_relation(node)
        elif isinstance(node, SavedQuery):
            linker.link_to_metrics(node, node.query_params["metrics"])
        elif isinstance(node, Templated | Exposure) and node.metrics:
            linker.link_to_metrics(node, [call[-1] for call in node.metrics])
    linker.gather_measures()


def node_relation(built: Buildable) -> Json:
    names = {"alias": built.alias, "schema_name": built.schema, "database": built.database}
    return names | {"relation_name": built.relation_name}


def _inputs(metric: Metric, *keys: str) -> Iterator[Json]:
    parameters = metric.type_params
    for part in (parameters, parameters["conversion_type_params"], parameters["cumulative_type_params"]):
        yield from (part[key] for key in keys if part and part.get(key))


def _own_measures(metric: Metric) -> list[Json]:
    return list(_inputs(metric, "measure", "base_measure", "conversion_measure"))


def _input_metrics(metric: Metric) -> list[str]:
    single = _inputs(metric, "numerator", "denominator", "base_metric", "conversion_metric", "metric")
    return [entry["name"] for entry in (*single, *metric.type_params["metrics"])]


def _add_edge(node: Dependent, parent: str) -> None:
    if parent not in node.depends_on.nodes:
        node.depends_on.nodes.append(parent)


class _Linker:
    def __init__(self, manifest: Manifest, names: NameIndex) -> None:
        self.manifest = manifest
        self.names = names
        self.metrics = {key: node for key, node in manifest.nodes.items() if isinstance(node, Metric)}
        models = (node for node in manifest.nodes.values() if isinstance(node, SemanticModel))
        self.measures = {measure["name"]: model.unique_id for model in models for measure in model.measures}

    def link_metric(self, metric: Metric) -> None:
        measures = _own_measures(metric)
        inputs = _input_metrics(metric)
        aggregation = metric.type_params["metric_aggregation_params"]
        if not (measures or inputs or aggregation):
            self.report(metric, f"Metric '{metric.name}' has no measure, aggregation or input metric.")
        for name in (measure["name"] for measure in measures):
            if name in self.measures:
                _add_edge(metric, self.measures[name])
            else:
                message = (
                    f"Metric '{metric.name}' uses the measure '{name}', which no enabled semantic model has."
                )
                self.report(metric, message, did_you_mean(name, self.measures))
        if aggregation:
            self.link_own_model(metric, aggregation["semantic_model"])
        self.link_to_metrics(metric, inputs)

    def link_own_model(self, metric: Metric, name: str) -> None:
        unique_id = f"semantic_model.{metric.package_name}.{name}"
        if unique_id in self.manifest.nodes:
            _add_edge(metric, unique_id)
        else:
            self.report(metric, f"Metric '{metric.name}' belongs to '{name}', a disabled semantic model.")

    def link_to_metrics(self, node: Dependent, names: list[str]) -> None:
        for name in names:
            try:
                metric = self.names.metric(name, node.package_name)
            except TransformError as error:
                self.report(node, error.message)
                continue
            if metric:
                _add_edge(node, metric.unique_id)
            else:
                message = f"'{node.name}' depends on a metric named '{name}', which is missing or disabled."
                self.report(node, message, did_you_mean(name, (m.name for m in self.metrics.values())))

    def link_relation(self, model: SemanticModel) -> None:
        built = self.manifest.nodes.get(model.parents[0]) if model.parents else None
        if isinstance(built, Buildable):
            model.node_relation = node_relation(built)

    def gather_measures(self) -> None:
        """Give each metric every measure that it rests on, through however many other metrics."""
        parents = {key: [p for p in node.parents if p in self.metrics] for key, node in self.metrics.items()}
        try:
            order = list(TopologicalSorter(parents).static_order())
        except CycleError:
            return  # reported with the other cycles of the DAG
        for unique_id in order:
            metric = self.metrics[unique_id]
            inherited = (self.metrics[parent].type_params["input_measures"] for parent in parents[unique_id])
            measures = [*_own_measures(metric), *(measure for listed in inherited for measure in listed)]
            distinct = list({repr(measure): measure for measure in measures}.values())
            metric.type_params = metric.type_params | {"input_measures": distinct}

    def report(self, node: Dependent, message: str, hint: str | None = None) -> None:
        error = TransformError(message, ErrorKind.PARSING, location=self.manifest.location(node), hint=hint)
        self.manifest.problems.append(error.problem(node.unique_id))
