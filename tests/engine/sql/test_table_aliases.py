"""A column may be qualified in a run that replaces its table just as in any other."""

import pytest

from tests.engine.adapters.test_every_warehouse import project  # noqa: F401
from tests.support import SampleProject
from tui_transform.engine.core.edits import edited
from tui_transform.engine.sql.table_aliases import alias_edits
from tui_transform.engine.warehouses.duckdb.syntax import SYNTAX

TRIPS = """
    {{ config(materialized='table', event_time='at_time') }} select 1 as id, timestamp '2024-05-01' as at_time
"""
QUERIES = [
    "select trips.id, at_time from REF",
    "select t.id, at_time from REF t",
    "select t.id, at_time from REF /* why */ AS t",
    "select REF.id, at_time from REF -- last",
    "select trips.id, t.at_time from REF t, REF where t.id = trips.id",
    "select trips.id, trips.at_time from (select 1 as n) one right join\nREF on n = trips.id",
    "with a as (select trips.* from REF) select * from a",
]


def models(config):
    head = f"{{{{ config({config}) }}}}\n"
    queries = {
        f"models/m{n}.sql": head + q.replace("REF", "{{ ref('trips') }}") for n, q in enumerate(QUERIES)
    }
    return queries | {"models/trips.sql": TRIPS}


MICROBATCH = (
    "materialized='incremental', incremental_strategy='microbatch', event_time='at_time', "
    "begin='2024-05-01', batch_size='day'"
)


@pytest.mark.parametrize(
    ("config", "flags", "rows"),
    [
        ("materialized='table'", {"empty": True}, 0),
        ("materialized='table'", {"sample": "{'start': '2024-04-01', 'end': '2024-06-01'}"}, 1),
        (MICROBATCH, {"event_time_start": "2024-05-01", "event_time_end": "2024-05-02"}, 1),
    ],
    ids=["empty", "sample", "microbatch"],
)
def test_filtered_refs_keep_their_names(project, config, flags, rows):  # noqa: F811
    project.write(models(config)).run("run", **flags)
    for n in range(len(QUERIES)):
        assert project.query(f"select count(id) from {{dev}}.m{n}") == [(rows,)]


def test_fixtures_keep_their_names(project):  # noqa: F811
    given = "given: [{input: ref('trips'), rows: [{id: 1}]}], expect: {rows: [{id: 1}]}"
    tests = ", ".join(f"{{name: u{n}, model: m{n}, {given}}}" for n in range(len(QUERIES)))
    run = project.write(models("") | {"models/u.yml": f"unit_tests: [{tests}]"}).run()
    assert list(run.statuses.values()).count("pass") == len(QUERIES)


def test_queries_hooks_and_tests_keep_them_too(project):  # noqa: F811
    model = """
        {{ config(post_hook="select trips.id from {{ ref('trips') }}") }}
        {% do run_query('select trips.id from ' ~ ref('trips')) %} select 1 as n
    """
    test = "select trips.id from {{ ref('trips') }}"
    project.write({"models/trips.sql": TRIPS, "models/m.sql": model, "tests/none.sql": test})
    assert project.run(empty=True).statuses == {"trips": "success", "m": "success", "none": "pass"}


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("from A join B using (id)", 'from A as "t" join B as "t_2" using (id)'),
        (
            "select t.a from A union select t.a from B;",
            'select t.a from A as "t" union select t.a from B as "t";',
        ),
        ("from (A asof left join x on true)", 'from (A as "t" asof left join x on true)'),
        ("from A select t.a", 'from A as "t" select t.a'),
        ("from A sample (10)", 'from A as "t" sample (10)'),
        ("from A sample where true", None),
        ('from A "where"', None),
        ("from A orders", None),
        ("from AB", None),
        ("from o: A", None),
        ("select 'from A' -- from A\nwhere x in (A)", None),
    ],
)
def test_an_alias_is_added_only_to_a_table_that_has_none(sql, expected):
    assert edited(sql, alias_edits(sql, {"A": "t", "B": "t"}, SYNTAX)) == (expected or sql)


def test_an_error_after_an_alias_keeps_its_line(tmp_path):
    model = "select 1\nfrom {{ ref('trips') }}\nwhere\nnope\n\n\n\n\n\n\n\n\n\n\nand true"
    shop = SampleProject(tmp_path).write({"models/trips.sql": TRIPS, "models/m.sql": model})
    assert "models/m.sql:4" in shop.run(empty=True, exit_code=1).text
