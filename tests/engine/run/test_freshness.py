import yaml
from dbt_artifacts_parser.parser import parse_sources

LIMITS = {"warn_after": {"count": 2, "period": "hour"}, "error_after": {"count": 1, "period": "day"}}
UTC_NOW = "timezone('UTC', now())"


def check(project, tables, exit_code=0, **fields):
    project.query(
        f"create table loads as select age, {UTC_NOW} - to_hours(age) at_utc from unnest([1, 5, 50]) t(age)"
    )
    entries = [
        {"name": name, "identifier": "loads", "config": {"freshness": LIMITS} | config}
        for name, config in tables.items()
    ]
    project.write({"models/raw.yml": yaml.safe_dump({"sources": [{"name": "main", "tables": entries}]})})
    run = project.run("freshness", exit_code=exit_code, **fields)
    return run, {name.removeprefix("main."): status for name, status in run.statuses.items()}


def filtered(condition):
    return {"loaded_at_field": "at_utc", "freshness": LIMITS | {"filter": condition}}


def test_each_source_is_judged_by_its_latest_row(project):
    tables = {
        "fresh": {"loaded_at_field": "at_utc"},
        "late": filtered("age > 1 -- not the newest"),
        "stale": filtered("age > 5"),
        "empty": filtered("false"),
        "zoned": {"loaded_at_field": "now() - interval 3 hour"},
        "dated": {"loaded_at_field": "date '2020-01-01'"},
        "queried": {"loaded_at_query": "select max(at_utc) from {{ this }} where age > 1;"},
        "unchecked": {"freshness": None},
    }
    _, statuses = check(project, tables, exit_code=1)
    assert statuses == {
        "fresh": "pass",
        "late": "warn",
        "stale": "error",
        "empty": "error",
        "zoned": "warn",
        "dated": "error",
        "queried": "warn",
    }
    document = project.artifact("sources.json")
    parse_sources(document)
    late = next(result for result in document["results"] if result["unique_id"].endswith("late"))
    assert round(late["max_loaded_at_time_ago_in_s"] / 3600) == 5
    assert late["criteria"]["warn_after"] == LIMITS["warn_after"]


def test_a_source_that_cannot_be_checked_is_a_runtime_error(project):
    tables = {"text": {"loaded_at_field": "'soon'"}, "typo": {"loaded_at_field": "nope"}, "bare": {}}
    run, statuses = check(project, tables, exit_code=1)
    assert statuses == dict.fromkeys(tables, "runtime error")
    assert "Expected a timestamp" in run.text and "needs a loaded_at_field" in run.text
    assert len(parse_sources(project.artifact("sources.json")).results) == 3


def test_a_project_may_collect_freshness_its_own_way(project):
    project.write(
        {
            "macros/own.sql": """
                {% macro collect_freshness(source, loaded_at_field, filter) %}
                    {% call statement('own', fetch_result=true) %} select now(), now() {% endcall %}
                    {{ return(load_result('own')) }}
                {% endmacro %}
            """
        }
    )
    assert check(project, {"old": filtered("age > 5")}, output_path="out/fresh.json")[1] == {"old": "pass"}
    assert (project.root / "out/fresh.json").exists()


def test_a_late_source_is_an_error_under_warn_error(project):
    assert check(project, {"late": filtered("age > 1")}, exit_code=1, warn_error=True)[1] == {"late": "error"}
