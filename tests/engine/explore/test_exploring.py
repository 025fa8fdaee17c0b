"""Typed queries, filters and summaries, on every kind of warehouse."""

import pytest

from tests.engine.explore.asking import ask
from tests.warehouses.projects import BUILT_IN
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.events import SqlSent
from tui_transform.engine.core.reports.queries import AdHoc, Match, PreviewNode, Profile, Sort, Values

AWKWARD = "x' or '1'='1 \\ {{ 1 / 0 }} %s --"
FILES = {
    "seeds/sales.csv": f"id,kind,price\n1,tea,0.1\n2,tea,\n10,{AWKWARD},2.5\n4,,0.1\n",
    "models/sold.sql": "select id, kind, cast(price as double precision) as price from {{ ref('sales') }}",
    "models/teas.sql": "{{ config(materialized='ephemeral') }} select * from {{ ref('sales') }} where id < 3",
    "macros/twice.sql": "{% macro twice(x) %}{{ x }} * 2{% endmacro %}",
}


@pytest.fixture(params=[*BUILT_IN, "plugin"])
def project(request, project_on):
    project = project_on(request.param).write(FILES)
    project.run("seed")
    return project


def ids(rows):
    return [row[0] for row in rows.rows]


def test_a_query_takes_refs_and_macros_and_counts_its_rows(project):
    sql = "select {{ twice('id') }} as n from {{ ref('teas') }}; -- done"
    assert ids(ask(project, AdHoc, sql, sort=Sort(0, descending=True))) == ["4", "2"]
    assert ask(project, AdHoc, sql, limit=1).total is None
    assert ask(project, AdHoc, sql, limit=1, count=True).total == 2
    assert ask(project, PreviewNode, "sold", limit=0, count=True, where="id > 1").total == 3
    asking = "select {{ run_query('select max(id) from ' ~ ref('sales')).rows[0][0] }} as n"
    assert ids(ask(project, AdHoc, asking)) == ["10"]


def test_what_is_typed_can_only_read(project):
    delete = "delete from {{ ref('sales') }}"
    hidden = "{% do run_query('delete from ' ~ ref('sales')) %}"
    queries = [
        delete,
        f"select 1; {delete}",
        f"with gone as ({delete} returning id) select * from gone",
        "create temporary table t as select 1 as n",
        "set search_path = 'x'",
        f"{hidden} select 1",
        "{% call statement('s') %}drop table {{ ref('sales') }}{% endcall %} select 1",
    ]
    filters = [f"{hidden} true", f"true); {delete} where (true", "true) or (true", f"true; {delete}"]
    events = []
    for sql, where in [*((sql, "") for sql in queries), *(("select 1 as n", where) for where in filters)]:
        with pytest.raises(TransformError, match=r"can only read|one condition"):
            ask(project, AdHoc, sql, where=where, emit=events.append)
    assert [event.sql for event in events if isinstance(event, SqlSent) and "sales" in event.sql] == []
    with pytest.raises(TransformError, match="one statement"):
        ask(project, AdHoc, "select 1; select 2")
    assert ask(project, PreviewNode, "sales").total == 4


def test_filters_run_before_the_cap_and_values_stay_text(project):
    def sold(**fields):
        return ids(ask(project, PreviewNode, "sold", sort=Sort(0), **fields))

    assert sold(where="where id > 2 or id = 1 -- some", limit=2) == ["1", "4"]
    assert sold(where="id in (select id from {{ ref('teas') }})") == ["1", "2"]
    assert sold(where="id = 1 or id = 4", matches=(Match("kind", "tea"),)) == ["1"]
    assert sold(matches=(Match("kind", AWKWARD),)) == ["10"]
    assert sold(matches=(Match("kind", None),)) == ["4"]


def test_each_counted_value_finds_its_rows_again(project):
    counts = ask(project, PreviewNode, "sold", summary=Values("price"))
    assert [row[1:] for row in counts.rows] == [["2", "50.0"], ["1", "25.0"], ["1", "25.0"]]
    for value, rows, _ in counts.rows:
        assert ask(project, PreviewNode, "sold", matches=(Match("price", value),)).total == int(rows)
    by_value = ask(
        project, PreviewNode, "sold", summary=Values("id"), sort=Sort(0, True), limit=2, count=True
    )
    assert (by_value.rows, by_value.total) == ([["10", "1", "25.0"], ["4", "1", "25.0"]], 4)


def test_a_profile_covers_the_filtered_rows(project):
    sql = "select id, kind, cast(price as decimal(3, 1)) price, id > 1 as later from {{ ref('sold') }}"
    project.run("run")
    profile = ask(project, AdHoc, sql, summary=Profile(), where="id < 10", sort=Sort(4, descending=True))
    assert [[row[0].lower(), *row[2:]] for row in profile.rows] == [
        ["id", "0", "0.0", "3", "1", "4", "2.33"],
        ["later", "0", "0.0", "2", "", "", ""],
        ["kind", "1", "33.3", "1", "tea", "tea", ""],
        ["price", "1", "33.3", "1", "0.1", "0.1", "0.1"],
    ]
    assert ask(project, AdHoc, sql, summary=Profile(), where="id < 0").rows[0][2:] == [
        "0",
        "",
        "0",
        "",
        "",
        "",
    ]
