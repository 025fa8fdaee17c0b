"""Changes that write no row of an input, and builds that go another way the second time."""

import pytest

from tests.engine.run.reuse.test_reuse import TABLE, built, is_duckdb, settle, shop  # noqa: F401
from tui_transform.engine.run.reuse.attempt import Attempt

pytestmark = pytest.mark.also_on_postgres


@pytest.fixture
def postgres_shop(shop):  # noqa: F811
    if is_duckdb(shop):
        pytest.skip("DuckDB has no such thing")
    return shop


def test_a_column_that_was_dropped_and_added_again_has_new_values(project):
    def add_again(table):
        project.query(f"alter table {table} drop column n; alter table {table} add column n int default 5")

    project.query("create table main.loose as select 1 as id, 1 as n")
    settle(project, {"models/a.sql": TABLE + "select * from main.loose"})
    add_again("main.a")
    assert built(project).keys() == {"a"}
    add_again("main.loose")
    assert built(project).keys() == {"a"}
    assert project.query("select n from a") == [(5,)]


@pytest.mark.duckdb_only
@pytest.mark.parametrize("kind", ["variant", "union(a int, b text)"])
def test_values_that_print_alike_may_differ_in_type(project, kind):
    child = TABLE + "from {{ ref('a') }}"
    settle(project, {"models/a.sql": TABLE + f"select 1::{kind} as n", "models/b.sql": child})
    project.write({"models/a.sql": TABLE + f"select '1'::text::{kind} as n"})
    assert built(project).keys() == {"a", "b"}


def test_a_function_may_mean_a_table_in_another_schema(shop):  # noqa: F811
    query = "select max(cents) from orders"
    function = f"function main.f() returns int language sql set search_path = raw as '{query}'"
    shop.query(
        "create table main.orders as select 1 as cents;"
        f"create {f'macro main.f() as ({query})' if is_duckdb(shop) else function};"
        "create view raw.most as select main.f() as n"
    )
    built(shop.write({"models/a.sql": TABLE + "select n from raw.most"}))
    shop.query("update raw.orders set cents = 20")
    built(shop)
    assert shop.query("select n from a") == [(20,)]


def test_a_table_may_serve_as_a_type(project, postgres_shop):
    query = """select to_json(json_populate_record(null::raw.orders, '{"note": "a"}'))::text as n"""
    built(project.write({"models/a.sql": TABLE + query}))
    project.query("alter table raw.orders add note text")
    assert built(project).keys() == {"a"}


def test_a_hook_that_writes_to_a_view_writes_to_its_table(project, postgres_shop):
    hook = "{{ config(post_hook='update {{ this }} set cents = cents + 1') }} "
    built(project.write({"models/a.sql": hook + "select * from raw.orders"}))
    assert built(project) == {"a": "a hook reads or writes elsewhere"}
    assert project.query("select cents from raw.orders") == [(12,)]


def test_a_seed_keeps_what_its_hook_added(project):
    hook = "seeds: [{name: a, config: {post_hook: 'create index once on {{ this }} (n)'}}]"
    built(project.write({"seeds/a.csv": "n\n1\n", "seeds/a.yml": hook}))
    assert project.run(reuse=True, exit_code=1).statuses == {"a": "error"}  # as in a plain build
    built(project.write({"seeds/a.yml": hook.replace("once", "if not exists once")}))
    assert built(project) == {}


def test_a_hook_that_adds_an_index_each_time_is_run_each_time(project, postgres_shop):
    config = "materialized='incremental', post_hook='create index on {{ this }} (n)'"
    project.write({"models/a.sql": f"{{{{ config({config}) }}}} select 1 as n where false"})
    for _ in range(3):
        assert built(project).keys() == {"a"}


def test_a_table_made_afresh_says_nothing_of_the_macros_that_add_to_it(project):
    strategy = """{% macro get_incremental_default_sql(given) %}
        insert into {{ given.target_relation }} select * from {{ given.temp_relation }}{% endmacro %}"""
    project.write(
        {"macros/m.sql": f"{strategy} {{% macro reset_csv_table() %}}{{{{ '' if varargs }}}}{{% endmacro %}}"}
    )
    built(project.write({"models/a.sql": "select 1 as n", "seeds/b.csv": "n\n1\n"}))
    project.write({"models/a.sql": "{{ config(materialized='incremental', unique_key='n') }} select 1 as n"})
    built(project)
    assert built(project).keys() == {"a", "b"}
    built(project, full_refresh=True)
    assert built(project).keys() == {"a", "b"}
    assert project.query("select count(*) from a, b") == [(4,)]


@pytest.mark.parametrize("key", ["predicates", "incremental_predicates"])
def test_rows_that_predicates_keep_from_being_replaced_are_added_each_time(project, key):
    config = f"materialized='incremental', unique_key='n', {key}=['n < 0']"
    project.write({"models/a.sql": f"{{{{ config({config}) }}}} select 1 as n"})
    for _ in range(3):
        built(project)
    assert project.query("select count(*) from a") == [(3,)]


def test_a_seed_that_was_edited_as_it_loaded_is_loaded_again(project, monkeypatch):
    """Any edit but of the space at its ends stops the seed."""
    call_step = Attempt._call_step

    def with_an_edit(*arguments):
        project.write({"seeds/a.csv": "word\ntea \n"})
        call_step(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Attempt, "_call_step", with_an_edit)
        built(project.write({"seeds/a.csv": "word\ntea\n"}))
    assert project.query("select word from a") == [("tea ",)]
    built(project.write({"seeds/a.csv": "word\ntea\n"}))
    assert project.query("select word from a") == [("tea",)]


def test_what_only_a_hook_calls_is_followed(project):
    hook = "{{ config(post_hook='update {{ this }} set n = random()') }} "
    built(project.write({"models/a.sql": TABLE + hook + "select 0::float8 as n"}))
    assert "random()" in built(project)["a"]


@pytest.mark.duckdb_only
@pytest.mark.parametrize(
    "change",
    ["update loose set word = 'A'", "pragma disable_checkpoint_on_shutdown; update loose set word = 'b'"],
    ids=["only in case", "only in the log"],
)
def test_a_change_that_duckdb_hardly_shows_is_seen(project, change):
    project.query("create table loose (word text collate nocase); insert into loose values ('a')")
    settle(project, {"models/a.sql": TABLE + "from main.loose"})
    project.query(change)
    assert built(project) == {"a": "`main.loose` has new rows"}
