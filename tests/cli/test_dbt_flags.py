"""Command lines that scripts written for dbt use."""

import json

import pytest


@pytest.fixture(autouse=True)
def files(project):
    entry = "models: [{name: a, columns: [{name: id, data_tests: [unique]}]}]"
    project.write({"models/a.sql": "select 1 as id", "models/a.yml": entry})


@pytest.mark.parametrize(
    "arguments",
    [
        "--warn-error --no-write-json --log-file-max-bytes 100 deps --state prod",
        "--single-threaded source snapshot-freshness",
        "-v",
    ],
)
def test_accepted(project, arguments):
    project.cli(arguments)


def test_ls_with_models_lists_no_tests(project):
    assert project.cli("ls -q -m a").split() == ["shop.a"]


def test_inline_direct_is_not_rendered(project):
    assert "{{ kept }}" in project.cli("show --inline-direct \"select '{{ kept }}' as text\"")


def test_config_dir(project):
    assert project.cli("debug --config-dir").strip() == str(project.root)


def test_the_former_names_of_variables(project):
    assert "--state or --defer-state" in project.cli("run", env={"DBT_DEFER_TO_STATE": "1"}, exit_code=2)


def events(project, arguments):
    lines = map(json.loads, project.cli(f"--log-format json {arguments}").splitlines())
    return {(line["info"]["name"], line["info"]["code"]): line["data"] for line in lines}


def test_json_logs_have_the_names_codes_and_fields_that_orchestrators_read(project):
    built = events(project, "build")
    result = built["LogTestResult", "Q007"]
    assert (result["index"], result["total"], result["status"], result["num_failures"]) == (2, 2, "pass", 0)
    assert "20" < result["node_info"]["node_started_at"] <= result["node_info"]["node_finished_at"]
    assert [built["LogModelResult", "Q012"][key] for key in ("num_failures", "msg")] == [0, "OK"]
    assert built["StatsLine", "Z023"]["stats"]["pass"] == 2
    only_a = "-s a --indirect-selection empty --output json"
    assert json.loads(events(project, f"show {only_a}")["ShowNode", "Q041"]["preview"]) == [{"id": 1}]
    assert events(project, f"compile {only_a}")["CompiledNode", "Q042"]["compiled"] == "select 1 as id"


def test_show_prints_one_document_for_a_model_that_has_tests(project):
    assert json.loads(project.cli("show -s a --output json")) == {"node": "a", "show": [{"id": 1}]}


def test_the_variable_for_resource_types_is_not_for_commands_of_one_type(project):
    only_tests = {"DBT_RESOURCE_TYPES": "test"}
    assert "PASS=1" in project.cli("run", env=only_tests)
    assert project.cli("ls", env=only_tests).split() == ["shop.unique_a_id"]


def test_paths_of_the_log_and_of_freshness_start_at_the_working_folder(project):
    project.write({"inner/dbt_project.yml": "{name: inner, profile: shop}"})
    project.cli("source freshness --project-dir inner --log-path out -o out/fresh.json")
    assert {path.name for path in (project.root / "out").iterdir()} == {"dbt.log", "fresh.json"}


def test_json_keeps_both_columns_of_one_name(project):
    shown = project.cli("show --inline 'select 1 as id, 2 as id' --output json")
    assert json.loads(shown) == {"show": [{"id": 1, "id_2": 2}]}
