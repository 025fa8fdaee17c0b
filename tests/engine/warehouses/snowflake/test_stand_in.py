"""Whole projects through the real connectors."""

from tests.engine.explore.test_metrics import assert_metrics_work
from tests.engine.review.test_branch import assert_macros_see_edits
from tests.support import NO_DOWNLOADS, copy_demo
from tests.warehouses.projects import ProjectOn
from tests.warehouses.stand_in import connector_4, stand_in_profile

MARTS = (
    "history.customer_history",
    "finance.orders",
    "finance.daily_revenue",
    "marketing.customers",
    "website.landing_pages",
)


def built_demo(root, output):
    copy_demo(root)
    settings = (root / "dbt_project.yml").read_text().replace("profile: tea_shop", "profile: shop")
    project = ProjectOn(root, output).write({"dbt_project.yml": settings})
    project.run(exclude=("test_type:data",))
    return project


def test_the_demo_has_the_rows_that_it_has_on_duckdb(tmp_path):
    duckdb = {"type": "duckdb", "path": "db.duckdb", "schema": "dev", "config_options": NO_DOWNLOADS}
    here, there = built_demo(tmp_path / "a", duckdb), built_demo(tmp_path / "b", stand_in_profile())
    for mart in MARTS:
        query = f"select * from {{dev}}_{mart} order by 1, 2"
        assert there.query(query) == here.query(query) != []


def test_connector_4_builds_and_reruns(tmp_path):
    project = ProjectOn(tmp_path, stand_in_profile())
    model = "{{ config(materialized='incremental', query_tag='a') }} select * from {{ ref('s') }}"
    project.write({"seeds/s.csv": "id\n1\n", "models/m.sql": model}).run()
    project.cli("build", env=connector_4())
    assert project.query("select * from {dev}.m") == [(1,), (1,)]


def test_reuse_builds_where_its_questions_are_not_answered(tmp_path):
    project = ProjectOn(tmp_path, stand_in_profile())
    project.write({"seeds/s.csv": "id\n1\n", "models/m.sql": "select * from {{ ref('s') }}"}).run(reuse=True)
    results = project.run(reuse=True).results
    assert results.keys() == {"s", "m"}
    assert all(one.status == "success" and "gave no evidence" in one.reason for one in results.values())


def test_a_review_and_a_metric_query(tmp_path):
    project = ProjectOn(tmp_path, stand_in_profile())
    assert_macros_see_edits(project)
    assert_metrics_work(project)
