import json
import sys

import pytest

from tests.engine.explore.asking import answered
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.reports.queries import ListGroupBys, QueryMetrics, Sort
from tui_transform.engine.core.request import Deferral

pytestmark = pytest.mark.also_on_postgres

IN_MODELS = """\
models:
  - name: days
    time_spine: {standard_granularity_column: date_day}
    columns: [{name: date_day, granularity: day}]
  - name: orders
    semantic_model: true
    agg_time_dimension: sold_on
    columns:
      - {name: id, entity: {type: primary, name: sale}}
      - {name: sold_on, granularity: day, dimension: {type: time}}
      - {name: status, dimension: categorical, description: How far it came.}
    metrics:
      - {name: revenue, type: simple, agg: sum, expr: amount}
      - name: paid
        type: simple
        agg: sum
        expr: amount
        filter: "{{ Dimension('sale__status') }} = 'paid'"
      - {name: filled, type: simple, agg: sum, expr: amount, join_to_timespine: true, fill_nulls_with: 0}
"""
APART = """\
models:
  - name: days
    time_spine: {standard_granularity_column: date_day}
    columns: [{name: date_day, granularity: day}]
semantic_models:
  - name: orders
    model: ref('orders')
    defaults: {agg_time_dimension: sold_on}
    entities: [{name: sale, type: primary, expr: id}]
    dimensions:
      - {name: sold_on, type: time, type_params: {time_granularity: day}}
      - {name: status, type: categorical}
    measures:
      - {name: revenue, agg: sum, expr: amount, create_metric: true}
metrics:
  - name: paid
    label: Paid
    type: simple
    type_params: {measure: revenue}
    filter: "{{ Dimension('sale__status') }} = 'paid'"
  - {name: filled, label: F, type: simple, type_params: {measure: {name: revenue, join_to_timespine: true, fill_nulls_with: 0}}}
"""  # noqa: E501
SHOP = {
    "models/orders.sql": """
        select id, cast(sold_on as date) as sold_on, status, amount
        from (values (1, '2024-02-01', 'paid', 10), (2, '2024-01-30', 'paid', 5), (3, '2024-02-01', 'open', 7))
            as sold (id, sold_on, status, amount)""",  # noqa: E501
    "models/days.sql": "select cast('2024-01-30' as date) + n as date_day from (values (0), (1), (2)) d (n)",
    "models/shop.yml": IN_MODELS,
    "models/saved.yml": """\
        saved_queries:
          - name: by_status
            query_params: {metrics: [revenue], group_by: ["Dimension('sale__status')"]}
        """,
}


@pytest.fixture
def shop(project):
    project.write(SHOP).run()
    return project


def rows(project, *metrics, **fields):
    found = answered(project, QueryMetrics(metrics=metrics, **fields)).rows
    return [[cell and cell.partition(" 00:00")[0] for cell in row] for row in found]


def assert_metrics_work(project):
    """For the warehouses that have tests of their own."""
    files = {name.replace("shop", "sales").replace("orders", "sales"): text for name, text in SHOP.items()}
    project.write({name: text.replace("orders", "sales") for name, text in files.items()})
    project.run(select=("sales", "days"))
    by_month = rows(project, "paid", group_by=("metric_time__month",))
    least = rows(project, "filled", group_by=("metric_time",), order=("filled",), first=1)
    found = [(day, float(value)) for day, value in (*by_month, *least)]
    assert found == [("2024-01-01", 5), ("2024-02-01", 10), ("2024-01-31", 0)]


def refusal(project, *metrics, **fields):
    with pytest.raises(TransformError) as raised:
        rows(project, *metrics, **fields)
    return str(raised.value)


@pytest.mark.parametrize("properties", [IN_MODELS, APART], ids=["in models", "apart"])
def test_both_forms_of_the_yaml_give_the_same_rows(shop, properties):
    shop.write({"models/shop.yml": properties})
    by_month = rows(shop, "revenue", "paid", group_by=("metric_time__month",))
    assert by_month == [["2024-01-01", "5", "5"], ["2024-02-01", "17", "10"]]
    by_day = rows(shop, "filled", group_by=("metric_time",))
    assert by_day == [["2024-01-30", "5"], ["2024-01-31", "0"], ["2024-02-01", "17"]]


def test_filters_order_limit_and_saved_queries(shop):
    assert rows(shop, "revenue", filters=("{{ Dimension('sale__status') }} = 'open'",)) == [["7"]]
    assert rows(shop, "revenue", group_by=("sale",), order=("-revenue",), first=2) == [
        ["1", "10"],
        ["3", "7"],
    ]
    assert rows(shop, "revenue", first=0) == []
    told = refusal(shop, "revenue", filters=("{{ env_var('HOME') }}",))
    assert "'env_var' is undefined" in told and "Traceback" not in told and ".py" not in told
    assert rows(shop, saved_query="by_status") == [["open", "7"], ["paid", "15"]]
    assert rows(shop, saved_query="by_status", sort=Sort(1, descending=True))[0] == ["paid", "15"]
    found = {by.name: by.kind for by in answered(shop, ListGroupBys(("revenue",))).items}
    assert {
        "metric_time__month": "time",
        "sale__status": "dimension",
        "sale": "entity",
    }.items() <= found.items()


def test_what_is_not_built_is_named_or_deferred(project):
    project.write(SHOP).run(target="prod")
    assert "Build orders first." in refusal(project, "revenue")
    assert rows(project, "revenue", defer=Deferral(target="prod")) == [["22"]]


@pytest.mark.parametrize(
    "condition",
    [
        "true) as a; drop view main.orders; select * from (select 1",
        "true; select 1",
        "{{ env_var('HOME') }} = 1",
    ],
)
def test_a_filter_is_only_a_condition(shop, condition):
    assert "Database Error" not in refusal(shop, "revenue", filters=(condition,))
    assert rows(shop, "revenue") == [["22"]]


@pytest.mark.duckdb_only
def test_a_mistake_in_the_question_blames_no_file(shop):
    broken = "exposures: [{name: e, type: ml, owner: {name: a}, depends_on: [\"ref('gone')\"]}]"
    shop.write({"models/unrelated.yml": broken})
    assert "Did you mean 'revenue'?" in refusal(shop, "revenu")
    assert "no saved query named 'nope'" in refusal(shop, saved_query="nope")
    text = refusal(shop, "revenue", group_by=("sale__statu",))
    assert "Suggestions: 'sale__status'" in text and "order-by" not in text and ".yml" not in text
    assert ".yml" not in refusal(shop, "revenue", filters=("amount_x > 1",))


def test_a_column_that_the_warehouse_lacks_is_reported_at_its_measure(shop):
    shop.write({"models/shop.yml": APART.replace("expr: amount", "expr: amont")})
    assert "Database Error in models/shop.yml:14" in refusal(shop, "paid")


@pytest.mark.duckdb_only
@pytest.mark.parametrize(
    ("properties", "old", "new", "line", "says"),
    [
        (IN_MODELS, "Dimension('sale__status')", "Dimension('sale__state')", 14, "does not match"),
        (IN_MODELS, "{{ Dimension('sale__status') }}", "{{ Dimension('sale__status' }}", 14, "filter"),
        (IN_MODELS, "expr: amount\n        filter", "expr: amont\n        filter", 14, "amont"),
        (IN_MODELS, "name: date_day, granularity: day", "name: date_day", 2, "needs a `granularity`"),
        (IN_MODELS, "time_spine: {standard_granularity_column: date_day}", "description: x", 5, "time spine"),
        (IN_MODELS, "sold_on, granularity: day", "sold_on, granularity: fortnight", 10, "time_granularity"),
        (IN_MODELS, "dimension: categorical", "dimension: category", 11, "'category'"),
        (APART, "agg: sum", "agg: total", 14, "'total'"),
        (APART, "{name: status, type", "{name: select, type", 12, "reserved"),
        (APART, "{agg_time_dimension: sold_on}", "{agg_time_dimension: bought_on}", 14, "bought_on"),
        (APART, "{measure: revenue}", "{measure: revenu}", 16, "Did you mean 'revenue'?"),
    ],
    ids=lambda value: "" if value in (IN_MODELS, APART) else None,
)
def test_an_invalid_definition_is_reported_at_its_line(shop, properties, old, new, line, says):
    assert old in properties
    shop.write({"models/shop.yml": properties.replace(old, new), "models/saved.yml": ""})
    text = refusal(shop, "paid")
    assert f"models/shop.yml:{line}" in text and says in text, text


@pytest.mark.duckdb_only
def test_the_command(shop):
    printed = shop.cli("query --metrics revenue,paid --group-by sale__status --order -revenue --output json")
    assert [json.loads(line) for line in printed.splitlines()] == [
        {"sale__status": "paid", "revenue": 15, "paid": 15},
        {"sale__status": "open", "revenue": 7, "paid": None},
    ]
    (shop.root / "db.duckdb").unlink()
    assert 'FROM "db"."main"."orders"' in shop.cli("query --saved-query by_status --explain")
    assert not (shop.root / "db.duckdb").exists()
    assert "either --metrics" in shop.cli("query", exit_code=2)


@pytest.mark.duckdb_only
def test_without_the_extra_it_says_what_to_install(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "metricflow", None)
    assert "pip install 'tui-transform[metrics]'" in refusal(project.write(SHOP), "revenue")


@pytest.mark.duckdb_only
def test_check_reports_an_invalid_definition_which_stops_no_build(project):
    project.write(
        SHOP | {"models/shop.yml": APART.replace("{name: status, type", "{name: select, type")}
    ).run()
    assert "models/shop.yml:12:" in project.cli("check", exit_code=1)
