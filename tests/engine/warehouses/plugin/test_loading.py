import os
import sys
from pathlib import Path

import pytest

from tests.support import SampleProject
from tests.warehouses.postgres import PASSWORD
from tui_transform.engine.core.commands import Command

MODELS = {
    "models/sources.yml": "sources: [{name: Raw, tables: [{name: Events, quoting: {schema: false}}]}]",
    "models/a.sql": "select 1 as id",
    "models/a.yml": "models: [{name: a, columns: [{name: id, data_tests: [not_null: {where: id > 0}]}]}]",
    "models/b.sql": """
        {% set found = adapter.get_relation(this.database, this.schema, 'a') if not execute %}
        select cast(id as {{ dbt.type_string() }}),
            cast(1 as {{ dbt.type_numeric() }}) as {{ adapter.quote('N') }},
            {{ concat(['1', '2']) }},
            '{{ target.flavour }} {{ this is mapping }} {{ this.include(database=false) }}'
        from {{ ref('a') }}, {{ source('Raw', 'Events') }},
            {{ api.Relation.create(schema='S', identifier='T') }}
    """,
}


def imports_the_plugin(project, arguments):
    return "dbt_common" in project.cli(arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})


def test_only_the_first_start_imports_the_plugin_and_later_ones_write_the_same_sql(homemade):
    compiled = homemade.write(MODELS).root / "target/compiled/shop/models/b.sql"
    assert imports_the_plugin(homemade, "parse")
    assert not imports_the_plugin(homemade, "ls --no-partial-parse")
    assert not imports_the_plugin(homemade, "compile --no-introspect")
    without_it = compiled.read_text()
    homemade.run(select="a b", exit_code=1)
    assert compiled.read_text() == without_it and 'raw."events",' in without_it and '"s"."t"' in without_it


def test_a_plugins_own_words_place_models_and_sources(homemade):
    with (homemade.root / "dbt_project.yml").open("a") as settings:
        settings.write("\nquoting: {dbname: false}\nmodels: {+dbname: far, +shelf: low}\n")
    source = "{name: raw, dbname: lake, shelf: top, tables: [{name: t, quoting: {shelf: false}}]}"
    model = "{{ config(shelf='high') }}{{ this }} {{ source('raw', 't') }}"
    homemade.write({"models/m.sql": model, "models/sources.yml": f"sources: [{source}]"})
    assert "belongs here" not in homemade.run(Command.COMPILE, introspect=False).text
    compiled = (homemade.root / "target/compiled/shop/models/m.sql").read_text()
    assert compiled == 'far."dev_high"."m" "lake".top."t"'
    homemade.write({"models/m.sql": "{{ config(shelf='high', schema='low') }}"})
    assert "conflicting keys" in homemade.run(Command.PARSE, exit_code=2).text


def test_a_seed_is_uploaded_as_it_was_read_and_leaves_no_copy(homemade, tmp_path):
    upload = """{% macro homemade__load_csv_rows(model, agate_table) %}
        {% do run_query("insert into " ~ this ~ " (b) values ('" ~ adapter.uploaded(agate_table) ~ "')") %}
    {% endmacro %}"""
    seeds = {"seeds/plain.csv": "a,b\n1,null\n2,x\n", "seeds/odd.csv": "Sales\n\na;b\n1;x\n2;y\n"}
    homemade.write(seeds | {"macros/upload.sql": upload}).cli("seed", env={"TMPDIR": str(tmp_path)})
    assert not list(tmp_path.glob("*.csv"))
    assert homemade.query("select b from dev.plain") == [(seeds["seeds/plain.csv"],)]
    assert homemade.query("select b from dev.odd") == [("a,b\n1,x\n2,y\n",)]


def test_answers_that_follow_a_flag_are_asked_once_for_each_setting(homemade):
    sql = "{{ dbt.type_string() }} {{ 'on' if adapter.behavior.wide_text else 'off' }} {{ this.shelf }}"
    homemade.write({"models/m.sql": sql})
    compiled = homemade.root / "target/compiled/shop/models/m.sql"
    homemade.run(Command.COMPILE, introspect=False)
    assert compiled.read_text() == "TEXT off dev"
    with (homemade.root / "dbt_project.yml").open("a") as settings:
        settings.write("\nflags: {wide_text: true}\n")
    assert imports_the_plugin(homemade, "compile --no-introspect")
    assert not imports_the_plugin(homemade, "compile --no-introspect --no-partial-parse")
    assert compiled.read_text() == "varchar(999) on dev"


def test_an_upgrade_is_noticed(homemade, tmp_path):
    homemade.write(MODELS).run(Command.PARSE)
    homemade.cli("parse")
    (tmp_path / "site" / "dbt_homemade-2.0.dist-info").mkdir(parents=True)
    upgraded = {"PYTHONPATH": ":".join([*sys.path, str(tmp_path / "site")]), "PYTHONPROFILEIMPORTTIME": "1"}
    assert "dbt_common" in homemade.cli("parse", env=upgraded)


def test_the_cache_holds_nothing_of_the_profile(project):
    project.profile(user="someone-secret").run(Command.PARSE)
    [file] = Path(os.environ["XDG_CACHE_HOME"], "tui-transform", "plugins").iterdir()
    assert not any(text.encode() in file.read_bytes() for text in (PASSWORD, "someone-secret"))
    assert project.workspace().project.target["user"] == "someone-secret"
    file.write_bytes(file.read_bytes()[:100])
    project.run(Command.PARSE)


def test_a_new_password_or_a_name_inside_a_default_costs_no_import(homemade):
    homemade.profile(user="vanil", password="vanil").write({"models/m.sql": "select '{{ target.user }}'"})
    homemade.cli("parse")
    homemade.profile(password="renewed")
    assert not imports_the_plugin(homemade, "compile --no-introspect")
    assert (homemade.root / "target/compiled/shop/models/m.sql").read_text() == "select 'vanil'"


@pytest.mark.parametrize(
    "login",
    [
        {"http_headers": {"Authorization": "Basic c2VjcmV0"}},
        {"http_headers": {"Cookie": "Basic c2VjcmV0"}},
        {"PWD": "Basic c2VjcmV0"},
        {"keyfile_json": {"private_key": "Basic c2VjcmV0"}},
    ],
)
def test_a_login_under_another_name_is_masked(project, login):
    project.profile(**login)
    assert project.workspace().secrets.mask("sent Basic c2VjcmV0") == "sent *****"


def test_a_password_that_is_the_warehouses_name_is_left_in_macro_names(homemade):
    assert homemade.profile(password="homemade").workspace().secrets.mask("homemade__x") == "homemade__x"


def test_an_offline_compile_says_when_it_needs_the_warehouse(project):
    project.write({"models/m.sql": "select {{ adapter.get_columns_in_relation(this) | length }}"})
    assert "queries the warehouse" in project.run(Command.COMPILE, introspect=False, exit_code=2).text


def test_the_variable_overrides_the_profile(project):
    project.write({"models/m.sql": "select '{{ this.relation_max_name_length() }}'"}).profile(
        use_plugin=False
    )
    assert "'63'" in project.cli("compile -s m", env={"TUI_TRANSFORM_USE_PLUGIN": "true"})
    assert "true or false" in project.cli("parse", env={"TUI_TRANSFORM_USE_PLUGIN": "maybe"}, exit_code=2)


def test_a_profile_that_the_plugin_refuses(project):
    [problem] = project.profile(port="many").run(Command.PARSE, exit_code=2).finished.problems
    assert "`port`" in problem.message and problem.location.path == "profiles.yml"


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({"type": "bigquery"}, "pip install dbt-bigquery"),
        ({"type": "snowflake", "use_plugin": True}, "pip install dbt-snowflake"),
        ({"type": "duckbd"}, "duckdb"),
    ],
)
def test_a_missing_plugin(tmp_path, keys, advice):
    assert advice in SampleProject(tmp_path).profile(**keys).run(Command.PARSE, exit_code=2).text
