"""A node whose SQL and inputs are the same, and which must be built all the same."""

import pytest

from tests.engine.run.reuse.test_reuse import ORDERS, TABLE, built, settle, shop  # noqa: F401
from tui_transform.engine.changes import build_store
from tui_transform.engine.warehouses.duckdb.evidence import DuckDBEvidence

ONE = {"models/a.sql": TABLE + "select 1 as n"}
on_postgres = pytest.mark.parametrize("project", ["postgres"], indirect=True)


def test_a_remembered_warning_does_not_stand_for_an_error(project):
    settle(project, {"tests/few.sql": "{{ config(severity='warn') }} select 1 as n"})
    assert project.run(reuse=True, warn_error=True, exit_code=1).statuses == {"few": "fail"}


def test_the_projects_flags_count(project):
    settle(project, ONE)
    project.configure({"flags": {"enable_truthy_nulls_equals_macro": True}})
    assert "flags" in built(project)["a"]


def test_a_constraint_of_the_whole_model_counts(project):
    def properties(constraints):
        contract = "config: {contract: {enforced: true}}, columns: [{name: n, data_type: int}]"
        return {"models/a.yml": f"models: [{{name: a, {contract}, constraints: {constraints}}}]"}

    settle(project, ONE | properties("[]"))
    project.write(properties("[{type: check, expression: n > 1}]"))
    assert project.run(reuse=True, exit_code=1).statuses == {"a": "error"}


def test_the_view_of_a_latest_version_comes_back(project):
    properties = "models: [{name: m, config: {latest_version_pointer: {enabled: true}}, versions: [{v: 1}]}]"
    built(project.write({"models/m_v1.sql": "select 1 as n", "models/m.yml": properties}))
    project.query("drop view m")
    built(project)
    assert project.query("select n from m") == [(1,)]


def test_a_hook_that_renders_only_after_the_build_is_run(project):
    hook = "{% if load_result('main') %} insert into main.audit values (1) {% endif %}"
    project.query("create table main.audit (n int)")
    project.write(
        {"models/a.sql": f'{{{{ config(materialized="table", post_hook="{hook}") }}}} select 1 as n'}
    )
    for _ in range(3):
        built(project)
    assert project.query("select count(*) from audit") == [(3,)]


def test_a_table_that_only_a_config_reads_is_followed(project):
    project.query("create table main.limits as select 5 as n")
    limits = "warn_if='> 9', error_if='> (select n from main.limits)'"
    settle(project, {"tests/few.sql": f"{{{{ config({limits}) }}}} select 1 as n"})
    project.query("update main.limits set n = 0")
    assert project.run(reuse=True, exit_code=1).statuses == {"few": "fail"}


def test_the_mark_of_a_partial_parent_is_passed_on_though_its_rows_are_the_same(shop):  # noqa: F811
    child = TABLE + "select 1 as n -- {{ ref('a') }}"
    settle(shop, {"models/a.sql": TABLE + f"select * from {ORDERS} where false", "models/b.sql": child})
    built(shop, select="a", empty=True)
    assert built(shop, select="b").keys() == {"b"}


@on_postgres
def test_a_trigger_on_its_own_table_fires_each_time(project):
    settle(
        project, {"models/a.sql": "{{ config(materialized='incremental', unique_key='n') }} select 1 as n"}
    )
    project.query(
        "create table main.audit (n int); create function main.note() returns trigger language plpgsql as"
        " 'begin insert into main.audit values (1); return null; end';"
        "create trigger noted after insert on main.a execute function main.note()"
    )
    for _ in range(3):
        assert "its relation" in built(project)["a"]
    assert project.query("select count(*) from audit") == [(3,)]


def test_flags_that_ask_for_more_than_the_last_build_gave(project):
    settle(project, {"seeds/a.csv": "n\n1\n", "tests/none.sql": "select 1 as n where false"})
    assert built(project, show_seeds=True) == {"a": "--show was given"}
    assert built(project, store_failures=True) == {"none": "its config changed"}


@on_postgres
def test_a_query_that_writes_is_sent_each_time(project):
    project.query("create table main.audit (n int)")
    query = "with cleared as (delete from main.audit returning n) select count(*) as n from cleared"
    built(project.write({"models/a.sql": TABLE + query}))
    assert built(project) == {"a": "its SQL is more than a query"}


def test_a_key_does_not_keep_an_append_from_adding_rows(project):
    config = "materialized='incremental', incremental_strategy='append', unique_key='n'"
    project.write({"models/a.sql": f"{{{{ config({config}) }}}} select 1 as n"})
    for _ in range(3):
        built(project)
    assert project.query("select count(*) from a") == [(3,)]


def test_what_another_release_built_is_built_again(project, monkeypatch):
    settle(project, ONE)
    monkeypatch.setattr(build_store, "__version__", "99")
    assert built(project) == {"a": "no earlier build is recorded"}


def test_a_key_does_not_undo_what_a_hook_adds(project):
    config = "materialized='incremental', unique_key='n', post_hook='insert into {{ this }} values (2)'"
    project.write({"models/a.sql": f"{{{{ config({config}) }}}} select 1 as n"})
    for _ in range(3):
        built(project)
    assert project.query("select count(*) from a") == [(4,)]


def test_nothing_is_believed_during_or_after_a_run_beside_another(project, monkeypatch):
    settle(project, ONE)
    with monkeypatch.context() as patch:
        patch.setattr(DuckDBEvidence, "has_company", lambda _: True)
        assert built(project) == {"a": "another run is under way"}
    assert built(project).keys() == {"a"}


def test_a_foreign_key_ties_a_table_to_others(project):
    project.query("create table main.known (n int primary key); insert into main.known values (1)")
    key = "{type: foreign_key, expression: main.known (n)}"
    column = f"{{name: n, data_type: int, constraints: [{key}]}}"
    contract = f"config: {{contract: {{enforced: true}}}}, columns: [{column}]"
    built(project.write(ONE | {"models/a.yml": f"models: [{{name: a, {contract}}}]"}))
    assert built(project) == {"a": "keys or triggers tie it to other tables"}


def test_a_python_model_is_always_built(project):
    built(project.write({"models/a.py": "def model(dbt, session):\n    return session.sql('select 1 as n')"}))
    assert built(project) == {"a": "it is a Python model"}


def test_a_new_body_of_the_projects_function_reaches_its_callers(project):
    macro = """{% macro duckdb__scalar_function_sql(target_relation) %}
        create or replace macro {{ target_relation }}() as ({{ model.compiled_code }}){% endmacro %}"""
    project.write(
        {
            "macros/m.sql": macro,
            "functions/f.yml": "functions: [{name: rate, returns: {data_type: integer}}]",
            "models/a.sql": TABLE + "select {{ function('rate') }}() as n",
        }
    )
    for body in (1, 1, 2):
        built(project.write({"functions/rate.sql": f"select {body}"}))
    assert project.query("select n from a") == [(2,)]


@on_postgres
def test_what_a_templates_query_writes_through_a_function_is_seen(project):
    project.query(
        "create table main.tally as select 0 as n; create function main.bump() returns int language plpgsql"
        " as 'begin update main.tally set n = n + 1; return 1; end'"
    )
    writer = "{% do run_query('select main.bump()') %} select 1 as n"
    project.write({"models/a.sql": writer, "models/b.sql": TABLE + "table main.tally -- {{ ref('a') }}"})
    for _ in range(3):
        assert built(project).keys() == {"a", "b"}
    assert project.query("table b") == project.query("table tally")
