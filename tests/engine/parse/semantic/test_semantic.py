import json
from pathlib import Path

import pytest
from dbt_artifacts_parser.parser import parse_manifest

PROPERTIES = Path(__file__).with_name("semantic_layer.yml").read_text()


def described(project, properties=PROPERTIES):
    project.configure({"exposures": {"shop": {"+tags": ["public"]}}})
    models = {f"models/{name}.sql": "select 1 as id" for name in ("orders", "visits", "days")}
    return project.write(models | {"models/marts/all.yml": properties})


@pytest.fixture
def manifest(project):
    described(project).run("parse")
    return project.artifact("manifest.json")


def test_the_semantic_layer_joins_the_graph(manifest):
    edges = {
        child.replace(".shop.", ":"): sorted(parent.replace(".shop.", ":") for parent in parents)
        for child, parents in manifest["parent_map"].items()
        if parents
    }
    assert edges == {
        "semantic_model:orders": ["model:orders"],
        "semantic_model:traffic": ["model:visits"],
        "metric:amount": ["semantic_model:orders"],
        "metric:orders": ["semantic_model:orders"],
        "metric:running": ["semantic_model:orders"],
        "metric:repeat": ["semantic_model:orders"],
        "metric:basket": ["metric:amount", "metric:orders"],
        "metric:growth": ["metric:basket"],
        "metric:visit_count": ["semantic_model:traffic"],
        "metric:visits_so_far": ["metric:visit_count"],
        "metric:per_visit": ["metric:orders", "metric:visit_count"],
        "saved_query:weekly": ["metric:orders"],
        "exposure:board": ["metric:basket", "model:orders", "source:till.receipts"],
    }


def test_short_forms_are_spelled_out_as_the_schema_wants(manifest):
    parse_manifest(manifest)
    growth = manifest["metrics"]["metric.shop.growth"]["type_params"]
    assert growth["metrics"][1]["offset_window"] == {"count": 7, "granularity": "day"}
    assert [measure["name"] for measure in growth["input_measures"]] == ["amount", "order_count"]
    traffic = manifest["semantic_models"]["semantic_model.shop.traffic"]
    assert traffic["node_relation"]["relation_name"] == '"db"."main"."visits"'
    assert [(entity["name"], entity["expr"]) for entity in traffic["entities"]] == [
        ("visit", "id"),
        ("buyer", None),
    ]
    exports = manifest["saved_queries"]["saved_query.shop.weekly"]["exports"]
    assert [export["config"]["schema_name"] for export in exports] == ["main", "bi"]
    assert manifest["exposures"]["exposure.shop.board"]["tags"] == ["public", "z"]
    assert manifest["groups"]["group.shop.sales"]["owner"]["name"] == "Sales"
    assert manifest["nodes"]["model.shop.days"]["time_spine"]["standard_granularity_column"] == "date_day"


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("measure: amount,", "measure: amout,", "Did you mean 'amount'?"),
        ("metrics: [orders]", "metrics: [ordes]", "a metric named 'ordes'"),
        ("window: 2 days", "window: fortnight", "such as '28 days'"),
        ("agg: sum, expr", "agg: total, expr", "'total'"),
        ("type: dashboard", "type: poster", "'poster'"),
        ("owner: {email: a@example.com}", "owner: {}", "needs an `owner`"),
        ("model: ref('orders')", "model: orders", "must be like ref('orders')"),
    ],
)
def test_mistakes_name_their_place(project, old, new, says):
    text = described(project, PROPERTIES.replace(old, new)).run("parse", exit_code=2).text
    assert says in text and "models/marts/all.yml:" in text


def test_metrics_in_a_cycle_are_named(project):
    described(project, PROPERTIES.replace("numerator: amount", "numerator: growth"))
    text = project.run("compile", exit_code=2).text
    assert "cycle" in text and "models/marts/all.yml:" in text


def test_the_semantic_manifest_is_what_metricflow_reads(project, manifest):
    from metricflow_semantic_interfaces.implementations.semantic_manifest import PydanticSemanticManifest

    written = project.artifact("semantic_manifest.json")
    assert json.loads(PydanticSemanticManifest(**written).json()) == written
    assert [len(written[key]) for key in ("semantic_models", "metrics", "saved_queries")] == [2, 9, 1]
    (spine,) = written["project_configuration"]["time_spines"]
    assert spine["primary_column"] == {"name": "date_day", "time_granularity": "day"}


def test_a_time_spine_of_the_old_name_needs_no_yaml(project):
    described(project).write({"models/metricflow_time_spine.sql": "select 1"}).run("parse")
    (spine,) = project.artifact("semantic_manifest.json")["project_configuration"][
        "time_spine_table_configurations"
    ]
    assert spine["location"] == '"db"."main"."metricflow_time_spine"'
