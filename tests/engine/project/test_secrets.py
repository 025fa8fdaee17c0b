import json
import os
import shlex
from pathlib import Path

import pytest

from tests.faults.changing_project import record
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.reports.editing import Symbol
from tui_transform.engine.core.reports.queries import Diff
from tui_transform.engine.core.request import RunRequest
from tui_transform.engine.core.secret_names import is_secret_var
from tui_transform.engine.history.retry import plan_retry
from tui_transform.engine.project.secrets import Secrets, credentials

SECRET = "hunter2-'quoted'"


def everything_written(project):
    folders = [project.root / "target", project.root / "logs"]
    folders += [Path(os.environ[name]) for name in ("XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME")]
    return b"".join(file.read_bytes() for folder in folders for file in folder.rglob("*") if file.is_file())


def test_a_secret_var_reaches_the_warehouse_and_nothing_else(project):
    model = """
        {{ config(materialized='table', meta={'key': var('api_key')}) }}{{ log(var('api_key'), info=true) }}
        select '{{ var('api_key') | replace("'", "''") }}' as key
    """
    failing = "{{ config(materialized='table') }} select $${{ var('api_key') }}$$::int"
    project.write({"models/a.sql": model, "models/b.sql": failing})
    output = project.cli(f'--debug run --vars "api_key: {SECRET}"', exit_code=1)
    assert project.query("from a") == [(SECRET,)]
    assert "*****" in output and "hunter2" not in output
    assert b"hunter2" not in everything_written(project)


def test_a_secret_that_names_a_relation_is_not_recorded(project):
    project.write({"models/a.sql": "{{ config(alias=var('api_key')) }} select 1 as id"})
    output = project.cli('build --reuse --vars "api_key: swordfish"')
    assert "cannot be recorded" in output
    assert b"swordfish" not in everything_written(project)


def test_profile_credentials_and_secret_variables_are_masked(project):
    project.profile(password="{{ env_var('PASS') }}", schema="{{ env_var('DBT_ENV_SECRET_SCHEMA') }}")
    project.write({"models/a.sql": "select {{ env_var('PASS') }} from {{ this }}"})
    output = project.cli(
        "--debug run", exit_code=1, env={"PASS": "swordfish", "DBT_ENV_SECRET_SCHEMA": "hideout"}
    )
    for secret in ("swordfish", "hideout"):
        assert secret not in output and secret.encode() not in everything_written(project)


@pytest.mark.parametrize("where", ["models/a.sql", "models/a.yml"])
def test_a_secret_variable_is_refused_outside_profiles_and_packages(project, monkeypatch, where):
    monkeypatch.setenv("DBT_ENV_SECRET_A", "swordfish")
    text = "models: [{name: a, description: \"{{ env_var('DBT_ENV_SECRET_A') }}\"}]"
    run = project.write({"models/a.sql": "select 1", where: text}).run(exit_code=2)
    assert "only profiles.yml and packages.yml may read it" in run.text


def test_an_error_in_the_profile_does_not_quote_its_lines(project):
    project.write({"profiles.yml": "shop:\n  password: swordfish\n   broken: x\n"})
    assert "swordfish" not in project.run(exit_code=2).text


@pytest.mark.parametrize(
    ("secret", "trace"),
    [
        ("zq7", "zq7"),
        (739154682, "739154682"),
        ('zq7xw"k\\9', "zq7xw"),
        ("first-zq7xw\nsecond-zq7xw", "zq7xw"),
        ("pässwörd-zq7xw", "zq7xw"),
        ("Zq7xwK" * 60, "zq7xwk"),
    ],
)
def test_a_secret_is_masked_however_it_is_spelled_or_cut(project, secret, trace):
    models = {
        "bare": "{{ config(meta={'value': var('a_token'), var('a_token'): 1}) }}"
        " select {{ var('a_token') }} x y",
        "cased": "select $${{ var('a_token') | upper }}$$::date, 1 from nowhere",
        "logged": "{{ log([var('a_token')], true) }} select 1 /* {{ tojson(var('a_token')) }} */",
        "cut": "{{ exceptions.raise_compiler_error((var('a_token') | string)[:40] ~ '...') if execute }}",
    }
    project.write({f"models/{name}.sql": sql for name, sql in models.items()})
    output = project.cli(f"--debug run --vars {shlex.quote(json.dumps({'a_token': secret}))}", exit_code=1)
    assert trace not in output.lower()
    assert trace.encode() not in everything_written(project).lower()


@pytest.mark.parametrize("word", ["shop", "model", "table", "error", "NodeFinished", "info", "dbt", "2027"])
def test_an_ordinary_word_as_password_corrupts_nothing(project, word):
    project.profile(password=word).configure({"models": {"+materialized": "table"}})
    project.write({"models/a.sql": "{{ log('hello', true) }} select 1 as n", "models/b.sql": "from extra"})
    assert record(project.options(), RunRequest(command=Command.RUN)).exit_code == 1
    manifest = project.artifact("manifest.json")
    node = manifest["nodes"]["model.shop.a"]
    assert (node["unique_id"], node["fqn"], node["config"]["materialized"]) == (
        "model.shop.a",
        ["shop", "a"],
        "table",
    )
    assert "*" not in json.dumps([manifest["metadata"], manifest["child_map"]])
    results = project.artifact("run_results.json")["results"]
    assert {one["unique_id"]: one["status"] for one in results} == {
        "model.shop.a": "success",
        "model.shop.b": "error",
    }
    assert plan_retry(project.options()).request.only == ("model.shop.b",)


@pytest.mark.parametrize("value", ["*zq7xwk", "!zq7xwk x", "7391-54-68"])
def test_a_password_that_is_not_valid_yaml_is_not_repeated(project, value):
    project.write({"profiles.yml": f"shop:\n  password: {value}\n"})
    text = project.run(exit_code=2).text
    assert "profiles.yml:2" in text and value.strip("*! x") not in text


def test_a_column_named_by_a_secret_is_masked_in_the_catalog(project):
    project.write({"models/a.sql": "select 1 as {{ var('a_token') }}"})
    for command in ("run", "generate"):
        project.run(command, vars={"a_token": "zq7xwk"})
    assert list(project.artifact("catalog.json")["nodes"]["model.shop.a"]["columns"]) == ["*****"]


def test_an_excerpt_shows_the_projects_own_text(project):
    project.write({"models/p.yml": "models:\n  - meta: {quote_token: WETH}\n     broken: x\n"})
    assert "quote_token: WETH" in project.run(exit_code=2).text


def test_literals_in_the_project_are_never_masked(project, monkeypatch):
    monkeypatch.setenv("OTHER_TOKEN", "WETH")
    variables = {"quote_token": "WETH", "fee_token": "{{ env_var('FEE_TOKEN', 'WBTC') }}"}
    model = "select '{{ var('quote_token') }}', '{{ var('fee_token') }}', '{{ var('a_secret', 'open') }}'"
    run = project.configure({"vars": variables}).write({"models/a.sql": model}).run("show")
    assert run.results["a"].output["rows"] == [["WETH", "WBTC", "open"]]
    assert b"*****" not in everything_written(project)


@pytest.mark.parametrize(
    "name",
    """db_pass DB_PWD pwd PGPASSWORD aws_secret_access_key AWS_ACCESS_KEY_ID stripeApiKey api-key private_key
    secret_key client_secret GITHUB_TOKEN_PROD password2 key_passphrase pii_salt gcp_credentials""".split(),  # noqa: SIM905
)
def test_names_of_secrets(name):
    assert is_secret_var(name)


@pytest.mark.parametrize(
    "name",
    """unique_key partition_key surrogate_key account_key key passenger bypass compass first_pass pass_rate
    PWD OLDPWD token_address max_tokens secret_name password_column private_key_path basalt""".split(),  # noqa: SIM905
)
def test_names_of_ordinary_values(name):
    assert not is_secret_var(name)


@pytest.mark.parametrize("in_file", [True, False])
def test_a_variable_with_a_secrets_name_or_a_login_is_masked(project, in_file):
    variables = {"DB_PASS": "swordfish", "FEED": "https://ann:zq7xwk@feed.invalid/a", "HAS_TOKEN": "true"}
    project.write({".env": "".join(f"{name}={value}\n" for name, value in variables.items() if in_file)})
    columns = ", ".join(f"'{{{{ env_var('{name}') }}}}' as {name}" for name in variables)
    project.write({"models/a.sql": f"select {columns}"})
    for command in ("--debug run", "show -s a --output json"):
        output = project.cli(command, env={} if in_file else variables)
        for secret in ("swordfish", "zq7xwk"):
            assert secret not in output and secret.encode() not in everything_written(project)
    assert "https://ann:*****@feed.invalid/a" in output and '"true"' in output
    assert project.query("from a") == [tuple(variables.values())]


def test_a_variable_stays_masked_when_the_parse_is_cached(project, monkeypatch):
    monkeypatch.setenv("DB_PASS", "swordfish")
    project.write({"models/a.sql": "select '{{ env_var('DB_PASS') }}' as given"}).run()
    run = project.run("show", inline="from a")
    assert run.results["inline_query"].output["rows"] == [["*****"]]


def test_a_variable_that_python_reads_is_masked(project, monkeypatch):
    monkeypatch.setenv("FEED_TOKEN", "zq7xwk-991")
    code = "import os\ndef model(dbt, session):\n    raise ValueError(os.environ['FEED_TOKEN'])\n"
    text = project.write({"models/a.py": code}).run(exit_code=1).text
    assert "*****" in text and "zq7xwk" not in text


def test_a_secret_reaches_sql_through_var_and_not_among_the_commands_arguments(project):
    project.write(
        {"models/a.sql": "select '{{ var('db_pass') }}', $${{ tojson(invocation_args_dict.vars) }}$$"}
    )
    project.run(vars={"db_pass": "zq7xwk", "day": 3})
    assert project.query("from a") == [("zq7xwk", '{"db_pass": "*****", "day": 3}')]
    assert b"zq7xwk" not in everything_written(project)


def test_a_password_inside_an_address_is_a_credential():
    attach = [{"path": "postgres://me:one1@host/db"}, {"path": "dbname=x password='two 2' port=1"}]
    profile = {"path": "md:db?motherduck_token=three3&x=1", "attach": attach}
    assert sorted(credentials(profile)) == ["one1", "three3", "two 2"]


@pytest.mark.parametrize("word", ["shop", "main", "db"])
def test_a_password_that_is_also_a_public_name_changes_no_name(project, word):
    project.profile(password=word).write({"models/a.sql": "select 1"}).run()
    assert "*****" not in json.dumps(project.artifact("manifest.json"))


def test_a_secret_var_is_masked_as_it_renders(project, monkeypatch):
    monkeypatch.setenv("KEY", "zq7xwk")
    project.configure({"vars": {"api_key": "{{ env_var('KEY') }}"}})
    run = project.write({"models/a.sql": "select {{ var('api_key') }}"}).run(exit_code=1)
    assert "zq7xwk" not in run.text and b"zq7xwk" not in everything_written(project)


def test_a_secret_with_no_space_before_it_is_refused_unseen(project):
    assert "zq7xwk" not in project.cli("run --vars {api_key:zq7xwk}", exit_code=2)


def test_one_line_of_a_secret_is_masked_by_itself():
    assert Secrets(["-- key --\n  zq7xw-body\n-- end --"]).mask("It is zq7xw-body.") == "It is *****."


def test_a_secret_is_masked_in_the_case_that_a_warehouse_folds_it_to():
    assert Secrets(["Zq7xwK"]).mask("zq7xwk, ZQ7XWK") == "*****, *****"


def test_a_secret_that_is_kept_as_a_number_is_not_cached(project):
    project.write({"models/a.sql": "{{ config(meta={'pin': var('a_token')}) }} select 1"})
    project.run("parse", vars={"a_token": 739154682})
    assert (739154682).to_bytes(4) not in everything_written(project)


def test_a_token_that_is_a_whole_login_is_a_credential():
    token = "zq7xwk" * 5
    assert list(credentials({"path": f"https://{token}@host/db", "other": "https://ann@host/db"})) == [token]


def test_code_that_happens_to_hold_a_secret_is_not_modified(project):
    variables = {"quote_token": "WETH"}
    macro = "{% macro pair() %}'WETH-DAI'{% endmacro %}"
    project.write({"models/a.sql": "select 'WETH', {{ pair() }}", "macros/m.sql": macro})
    project.run("parse", vars=variables)
    (project.root / "target").rename(project.root / "old")
    assert project.run("run", "state:modified", state="old", vars=variables).results == {}


def test_only_a_name_that_the_id_spells_is_left_beside_an_id():
    secrets = Secrets(["zq7xwk"])
    assert secrets.mask_struct(Symbol("a_zq7xwk", "column", unique_id="model.shop.m")).name == "a_*****"
    assert secrets.mask_struct(Symbol("zq7xwk", "node", unique_id="model.shop.zq7xwk")).name == "zq7xwk"
    assert secrets.mask_struct(Diff(relation="m", changed_cells={"zq7xwk": 1})).changed_cells == {"*****": 1}


def test_the_columns_of_sources_are_kept_without_a_secret_in_their_place(project):
    source = """sources: [{name: raw, tables: [{name: t, identifier: "t_{{ var('api_key') }}"}]}]"""
    project.write({"models/s.yml": source, "models/a.sql": "select 1 -- {{ source('raw', 't') }}"})
    project.run("run", vars={"api_key": "zq7xwk9"})
    assert project.artifact("source_columns.json") and b"zq7xwk" not in everything_written(project)
