"""Reading a table in place, and ending versions by their key, leave the history that the long way leaves."""

import random

import pytest

CLOCK = "{% macro snapshot_get_time() %} timestamp '{{ var('year') }}-06-01' {% endmacro %}"
BY_ID = """{% macro snapshot_merge_sql(target, source, columns) %}
    {{ return(dbt.snapshot_merge_sql(target, source, columns)) }} {% endmacro %}"""
CONFIGS = [
    {"strategy": "timestamp", "updated_at": "seen", "unique_key": "id"},
    {"strategy": "check", "check_cols": "all", "unique_key": ["id", "region"]},
    {"strategy": "check", "check_cols": ["plan"], "updated_at": "seen", "unique_key": "id"}
    | {"dbt_valid_to_current": "timestamp '9999-12-31'"},
]


def snapshot(project, query, config=CONFIGS[0], year=2030, exit_code=0):
    body = f"{{% snapshot h %}}{{{{ config({config}) }}}} {query} {{% endsnapshot %}}"
    return project.write({"snapshots/h.sql": body}).run("snapshot", vars={"year": year}, exit_code=exit_code)


def random_rows(dice):
    keys = [key for key in ("null", 1, 2, 3, 4) if dice.random() < 0.8] or [1]
    row = "({}::int, {}::int, {}, timestamp '202{}-01-01')"
    rows = [row.format(key, dice.choice(["null", 1]), dice.randrange(2), dice.randrange(6)) for key in keys]
    return ", ".join(rows + dice.sample(rows, dice.randrange(2)))


@pytest.mark.parametrize("config", CONFIGS)
@pytest.mark.also_on_postgres
def test_random_histories_are_the_same_either_way(project, config):
    def history(macros, query):
        project.write({"macros/m.sql": macros}).query("drop table if exists h")
        dice = random.Random(str(config))
        for year in range(2030, 2035):
            rows = f"(values {random_rows(dice)}) as t (id, region, plan, seen)"
            project.query(f"drop table if exists src; create table src as select * from {rows}")
            run = snapshot(project, query, config, year)
            if year == 2031:  # as dbt leaves them: several current versions, of one id and of several
                project.query("insert into h select * from h where id < 3")
                project.query("update h set dbt_scd_id = md5(dbt_scd_id) where id = 4")
        return "\n".join(run.statements), sorted(project.query("select * from h"), key=repr)

    project.configure({"flags": {"enable_truthy_nulls_equals_macro": True}})
    short_sql, short = history(CLOCK, "select * from main.src")
    long_sql, long = history(CLOCK + BY_ID, "select * from main.src where true")
    assert short == long
    assert "dbt_old_scd_id as" not in short_sql and "dbt_old_scd_id as" in long_sql


@pytest.mark.parametrize(
    ("source", "is_copied"),
    [
        ("create table src as from base", False),
        ("create view src as from base", True),
        ("create view src as from base; create schema other; create table other.src as from base", True),
        ("create table src (id int, seen date, twice as (id * 2)); insert into src from base", True),
    ],
)
def test_only_a_stored_table_is_read_in_place(project, source, is_copied):
    project.query(f"create table base as select 1 as id, date '2024-01-01' as seen; {source}")
    *_, later = (snapshot(project, "select * from src -- all of it") for _ in range(2))
    assert any("__dbt_source" in sql for sql in later.statements) is is_copied
    assert project.query("select count(*) from src") == [(1,)]


def test_a_query_that_only_starts_like_all_of_a_table_keeps_its_filter(project):
    project.query("create table src as select range as id, date '2024-01-01' as seen from range(3)")
    for _ in range(2):
        snapshot(project, "select * from src where id = 1")
    assert project.query("select id from h") == [(1,)]


def test_a_table_that_is_read_in_place_is_still_checked(project):
    project.query("create table src as select 1 as id, 'free' as plan, date '2024-01-01' as seen")
    snapshot(project, "select * from src")
    project.query("insert into src values (1, 'gold', '2024-02-01')")
    assert "duplicate" in snapshot(project, "select * from src", exit_code=1).text
    assert project.query("select plan, dbt_valid_to from h") == [("free", None)]


def test_a_projects_own_materialization_is_given_the_ids_to_end(project):
    macro = """
        {% materialization snapshot, default %}
          {% set how = snapshot_timestamp_strategy(model, 'snapshotted_data', 'source_data', config, true) %}
          {% call statement('main') %}
            create table changes as {{ snapshot_staging_table(how, sql, this) }}
          {% endcall %}
          {{ return({'relations': []}) }}
        {% endmaterialization %}
    """
    snapshot(project, "select 1 as id, date '2024-01-01' as seen")
    snapshot(project.write({"macros/m.sql": macro}), "select 1 as id, date '2024-02-01' as seen")
    ended = project.query("select dbt_scd_id from changes where dbt_change_type = 'update'")
    assert ended == project.query("select dbt_scd_id from h")
