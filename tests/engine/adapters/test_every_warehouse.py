"""What must hold on every warehouse: DuckDB, PostgreSQL, a strict one, and Snowflake or its stand-in."""

from datetime import date, datetime
from decimal import Decimal

import pytest

from tests.engine.explore.asking import ask
from tests.warehouses.projects import BUILT_IN
from tui_transform.engine.core.errors import ErrorKind, TransformError
from tui_transform.engine.core.reports.queries import DiffNode, PreviewNode

AWKWARD = 'it\'s \\ a $$ -- %s; "é"\n'


@pytest.fixture(params=BUILT_IN)
def project(request, project_on):
    project = project_on(request.param)
    project.query("create schema if not exists {dev}")
    yield project
    if request.param == "snowflake":
        project.query("drop schema {dev} cascade")


@pytest.fixture
def adapter(project):
    adapter = project.adapter()
    yield adapter
    adapter.close()


def rows(*values, columns="id, v"):
    return f"select * from (values {', '.join(map(str, values)).replace('None', 'null')}) as t ({columns})"


def model(config, query):
    return {"models/m.sql": f"{{{{ config({config}) }}}}\n{query}"}


def contents(project, name="m"):
    return project.query(f"select * from {{dev}}.{name} order by 1 nulls last, 2")


def test_values_and_text_come_back_as_they_were_sent(adapter):
    sql = (
        f"select 1; select {adapter.dialect.text_literal(AWKWARD)}, 2, 1.5::decimal(5, 2), date '2025-01-02';"
    )
    assert adapter.execute(sql, fetch=True).rows == [(AWKWARD, 2, Decimal("1.50"), date(2025, 1, 2))]
    assert len(adapter.execute(rows((1, 1), (2, 2)), fetch=True, limit=1).rows) == 1


def test_relations_and_columns_are_found_whatever_their_case(adapter):
    table, view, absent = (adapter.relation(adapter.database, adapter.schema, name) for name in "tvx")
    adapter.execute(
        f"create table {table} (id int, price decimal(9, 2)); create view {view} as select 1 as id"
    )
    names = [
        one.replace_path(identifier=one.name.upper()).quote(identifier=False) for one in (table, view, absent)
    ]
    found = list(map(adapter.find_relation, names))
    assert [one and one.type for one in found] == ["table", "view", None]
    columns = adapter.columns(table)
    assert [column.name.lower() for column in columns] == ["id", "price"] and not adapter.columns(absent)
    assert columns == adapter.query_columns(f"select * from {table}")


def test_a_failed_transaction_leaves_nothing(adapter):
    table = adapter.relation(adapter.database, adapter.schema, "t")
    adapter.execute(f"create table {table} as select 1 as id")
    with pytest.raises(TransformError) as caught, adapter.transaction():
        adapter.execute(f"delete from {table}; select nonsense from {table}")
    assert caught.value.kind is ErrorKind.DATABASE
    assert adapter.execute(f"select * from {table}", fetch=True).rows == [(1,)]


def test_a_model_changes_kind_and_survives_a_failed_build(project):
    for number, kind in enumerate(("view", "table", "view")):
        project.write(model(f"materialized='{kind}'", rows((number, "a")))).run()
    project.write(model("materialized='table'", "select nonsense")).run(exit_code=1)
    assert contents(project) == [(2, "a")]


def test_a_seed_follows_its_file(project):
    project.write({"seeds/s.csv": 'id,zip\n1,00501\n2,"a\\\'b"\n'}).run()
    assert contents(project, "s") == [(1, "00501"), (2, "a\\'b")]
    project.write({"seeds/s.csv": "id,zip\n3,x\n"}).run()
    assert contents(project, "s") == [(3, "x")]
    project.write({"seeds/s.csv": "id,day,ok\n4,2025-01-02,true\n"}).run()
    assert contents(project, "s") == [(4, date(2025, 1, 2), True)]


@pytest.mark.parametrize("strategy", ["merge", "delete+insert"])
def test_an_incremental_replaces_rows_by_key_and_takes_new_columns(project, strategy):
    config = f"materialized='incremental', incremental_strategy='{strategy}', unique_key='id'"
    config += ", on_schema_change='append_new_columns'"
    project.configure({"flags": {"enable_truthy_nulls_equals_macro": True}})
    project.write(model(config, rows((1, "a"), (2, "b"), (None, "n")))).run()
    project.write(model(config, rows((2, "longer", 7), (None, "m", 8), columns="id, v, w"))).run()
    assert contents(project) == [(1, "a", None), (2, "longer", 7), (None, "m", 8)]


def test_an_incremental_refuses_to_round(project):
    project.write(
        model("materialized='incremental'", "select 1 as id, cast(1.5 as decimal(9, 1)) as v")
    ).run()
    project.write(model("materialized='incremental'", "select 2 as id, cast(1.25 as decimal(9, 2)) as v"))
    assert "cannot hold" in project.run(exit_code=1).text
    assert contents(project) == [(1, Decimal("1.5"))]


def test_microbatches_replace_their_own_rows_and_a_failed_rebuild_keeps_the_table(project):
    config = "materialized='incremental', incremental_strategy='microbatch', event_time='seen'"
    config += ", begin='2025-01-01', batch_size='day'"
    events = (
        "{{ config(event_time='seen') }} select 1 as id, cast('2025-01-01 12:00:00' as timestamp) as seen"
    )
    project.write(model(config, "select * from {{ ref('events') }}") | {"models/events.sql": events})
    days = {"event_time_start": datetime(2025, 1, 1), "event_time_end": datetime(2025, 1, 3)}
    for full_refresh in (False, False, True):
        project.run(full_refresh=full_refresh, **days)
        assert contents(project) == [(1, datetime(2025, 1, 1, 12))]
    fails_later = (
        "select {{ 2 if model.batch.id == '20250101' else 'nonsense' }} as id, seen from {{ ref('events') }}"
    )
    project.write(model(config, fails_later)).run(full_refresh=True, exit_code=1, **days)
    assert contents(project) == [(1, datetime(2025, 1, 1, 12))]


def test_a_snapshot_keeps_every_version(project):
    config = "config(strategy='check', unique_key='id', check_cols='all', hard_deletes='new_record')"
    for query in (rows((1, "a"), (2, "b")), rows((1, "changed"), (3, "c"))):
        project.write(
            {"snapshots/h.sql": f"{{% snapshot h %}}{{{{ {config} }}}} {query} {{% endsnapshot %}}"}
        ).run()
    assert project.query("select id, v, dbt_valid_to is null, dbt_is_deleted from {dev}.h order by 1, 3") == [
        (1, "a", False, "False"),
        (1, "changed", True, "False"),
        (2, "b", False, "False"),
        (2, "b", True, "True"),
        (3, "c", True, "False"),
    ]


def test_data_tests_and_unit_tests(project):
    properties = """
    models:
      - name: up
        columns: [{name: v, data_tests: [unique, accepted_values: {arguments: {values: ["it's"]}}]}]
    unit_tests:
      - name: right
        model: m
        given: &given [{input: ref('up'), rows: [{id: 2}]}]
        expect: {rows: [{twice: 4}]}
      - {name: wrong, model: m, given: *given, expect: {rows: [{twice: 5}]}}
    """
    up = "select 1 as id, 'it''s' as v union all select 2, 'it''s'"
    project.write(
        model("", "select id * 2 as twice from {{ ref('up') }}")
        | {"models/up.sql": up, "models/p.yml": properties}
    )
    project.run("run")
    statuses = project.run("test", exit_code=1).statuses
    assert sorted(name.split("_")[0] for name, status in statuses.items() if status == "fail") == [
        "m.wrong",
        "unique",
    ]
    assert list(statuses.values()).count("pass") == 2


def test_freshness_and_the_catalog(project):
    source = "{name: m, config: {loaded_at_field: seen, freshness: {warn_after: {count: 1, period: day}}}}"
    project.write(model("materialized='table'", "select cast('2020-01-01' as timestamp) as seen")).run()
    project.write(
        {"models/s.yml": f"sources: [{{name: raw, schema: '{{{{ target.schema }}}}', tables: [{source}]}}]"}
    )
    assert project.run("freshness").statuses == {"raw.m": "warn"}
    project.run("generate")
    entry = project.artifact("catalog.json")["nodes"]["model.shop.m"]
    assert (entry["metadata"]["type"], [name.lower() for name in entry["columns"]]) == (
        "BASE TABLE",
        ["seen"],
    )


def test_previews_and_diffs(project):
    key = {"models/m.yml": "models: [{name: m, columns: [{name: id, data_tests: [unique]}]}]"}
    project.write(model("materialized='table'", rows((1, "a"), (2, "b"))) | key).run("run")
    project.write(model("materialized='table'", rows((2, "changed"), (3, "c"))))
    preview, diff = ask(project, PreviewNode, "m"), ask(project, DiffNode, "m")
    assert sorted(preview.rows) == [["2", "changed"], ["3", "c"]] and preview.columns[0].numeric
    assert (diff.added, diff.removed, diff.changed) == (1, 1, 1)


def test_rows_that_share_a_key_and_differ_are_shown(project):
    def snapshot(query):
        config = "config(strategy='check', unique_key='id', check_cols='all')"
        return {"snapshots/h.sql": f"{{% snapshot h %}}{{{{ {config} }}}} {query} {{% endsnapshot %}}"}

    project.write(snapshot(rows((1, "a")))).run()
    text = project.write(snapshot(rows((1, "b"), (1, "c"), (2, "d")))).run(exit_code=1).text
    shown = [line.replace(" ", "").lower() for line in text.splitlines() if " | " in line]
    assert sorted(shown) == ["1|b", "1|c", "id|v"]


def test_long_names_leave_room_for_working_names(project):
    stem = "n" * 36
    kinds = {"e": "ephemeral", "f": "ephemeral", "t": "table", "v": "view", "i": "incremental"}
    both = f"select e.id, f.v from {{{{ ref('{stem}_e') }}}} as e, {{{{ ref('{stem}_f') }}}} as f"
    for letter, kind in kinds.items():
        query = rows((1, letter)) if kind == "ephemeral" else both
        project.write({f"models/{stem}_{letter}.sql": f"{{{{ config(materialized='{kind}') }}}} {query}"})
    for full_refresh in (False, True, False):
        project.run(full_refresh=full_refresh)
    assert contents(project, f"{stem}_v") == [(1, "f")]
    assert contents(project, f"{stem}_i") == [(1, "f"), (1, "f")]


def test_a_quoted_column_is_tested_and_an_empty_input_keeps_its_name(project):
    column = "{name: Odd One, quote: true, data_tests: [not_null, unique]}"
    files = {
        "models/up.sql": "select 1 as id, 2 as {{ adapter.quote('Odd One') }}",
        "models/p.yml": f"models: [{{name: up, columns: [{column}]}}]",
    }
    run = project.write(model("", "select up.id, 0 as v from {{ ref('up') }}") | files).run(empty=True)
    assert list(run.statuses.values()).count("pass") == 2 and contents(project) == []


def test_the_cross_database_macros_agree(project):
    if project.output["type"] == "strict":
        pytest.skip("it has none of its own")
    day = "cast('2025-02-10' as date)"
    expected = {
        f'datediff("{day}", dbt.dateadd("day", 3, "{day}"), "day")': 3,
        f'last_day("{day}", "month")': date(2025, 2, 28),
        "split_part(\"'a-b'\", \"'-'\", 2)": "b",
        "right(\"'abc'\", 0)": "",
        "safe_cast(\"'7'\", dbt.type_int())": 7,
        "bool_or('n > 1')": True,
        "listagg('v', \"'+'\", 'order by n desc')": "b+a",
        "hash(\"'a'\")": "0cc175b9c0f1b6a831c399e269772661",
    }
    if project.output["type"] != "postgres":  # which has no cast that forgives
        expected["safe_cast(\"'x'\", dbt.type_int())"] = None
    columns = ", ".join(f"{{{{ dbt.{call} }}}} as c{index}" for index, call in enumerate(expected))
    project.write(
        model("", f"select {columns} from ({rows((1, 'a'), (2, 'b'), columns='n, v')}) as given")
    ).run()
    assert contents(project) == [tuple(expected.values())]


def test_text_that_a_float_cannot_tell_from_a_whole_number_is_not_rounded(project):
    model = "{{ config(materialized='incremental') }} select "
    project.write({"models/a.sql": f"{model} cast(1 as bigint) as n"}).run()
    project.write({"models/a.sql": f"{model} '9007199254740993.5' || '' as n"}).run(exit_code=1)
    assert project.query("select n from {dev}.a") == [(1,)]
