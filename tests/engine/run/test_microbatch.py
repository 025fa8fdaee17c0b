from datetime import UTC, datetime, timedelta

import pytest

from tui_transform.engine.warehouses.duckdb.adapter import DuckDBAdapter

pytestmark = pytest.mark.also_on_postgres

SOURCES = "sources: [{name: raw, schema: main, tables: [{name: events, config: {event_time: seen}}]}]"
QUERY = """
select seen, cast(amount as int) as amount, '{{ model.batch.id if model.batch }}' as batch
from {{ source('raw', 'events') }}
"""


def day(number):
    return datetime(2024, 1, number, tzinfo=UTC)


def days(*numbers):
    return [[day(number).isoformat(), day(number + 1).isoformat()] for number in numbers]


def model(project, query=QUERY, **config):
    batching = {"event_time": "seen", "begin": "2024-01-01", "batch_size": "day"}
    config = {"materialized": "incremental", "incremental_strategy": "microbatch"} | batching | config
    project.write({"models/daily.sql": f"{{{{ config({config}) }}}}{query}", "models/raw.yml": SOURCES})


def events(project, *amounts):
    rows = ", ".join(f"(timestamp '2024-01-0{at} 12:00', '{amount}')" for at, amount in enumerate(amounts, 1))
    project.query(
        f"drop table if exists events; create table events as select * from (values {rows}) t(seen, amount)"
    )


def run(project, first=1, last=3, **fields):
    window = {"event_time_start": day(first), "event_time_end": day(last + 1)}
    return project.run("run", **window, **fields).results["daily"]


def amounts(project):
    return [amount for (amount,) in project.query("select amount from daily order by seen")]


@pytest.fixture(autouse=True, params=[True, False], ids=["DDL rolls back", "DDL commits"])
def three_days(project, monkeypatch, request):
    if not request.param and request.node.callspec.params.get("project") == "postgres":
        pytest.skip("only DuckDB is made to imitate a warehouse whose DDL commits")
    monkeypatch.setattr(DuckDBAdapter, "transactional_ddl", request.param)
    model(project)
    events(project, 1, 2, 3)


def test_each_batch_reads_and_replaces_its_own_rows(project):
    assert run(project).batch_results == {"successful": days(1, 2, 3), "failed": []}
    assert project.query("select batch from daily order by seen") == [
        ("20240101",),
        ("20240102",),
        ("20240103",),
    ]
    events(project, 10, 20, 30)
    run(project, 2, 2)
    assert amounts(project) == [1, 20, 3]


def test_the_first_run_starts_at_begin_and_later_ones_look_back(project):
    model(project, begin=f"{datetime.now(UTC) - timedelta(days=5):%Y-%m-%d}", lookback=2)
    counts = [len(project.run("run").results["daily"].batch_results["successful"]) for _ in range(2)]
    assert counts == [6, 3]


@pytest.mark.parametrize("filled", [False, True])
@pytest.mark.duckdb_only
def test_a_failed_batch_spares_the_others_and_is_retried_alone(project, filled):
    if filled:
        run(project)
    events(project, 10, "twenty", 30)
    result = run(project, exit_code=1)
    assert (result.status, result.message) == ("partial success", "PARTIAL SUCCESS (2/3)")
    assert result.batch_results == {"successful": days(1, 3), "failed": days(2)}
    assert (
        "Batch 2024-01-02" in result.problem.message and str(result.problem.location) == "models/daily.sql:2"
    )
    events(project, 0, 20, 0)
    retried = run(project, previous_batches={result.unique_id: result.batch_results}, full_refresh=True)
    assert retried.batch_results == {"successful": days(1, 2, 3), "failed": []}
    assert amounts(project) == [10, 20, 30]


def test_a_retry_builds_every_batch_of_a_table_that_was_dropped_since(project):
    earlier = {"model.shop.daily": {"successful": days(1, 3), "failed": days(2)}}
    run(project, previous_batches=earlier)
    assert amounts(project) == [1, 2, 3]


def test_a_failed_first_batch_skips_the_rest(project):
    events(project, "one", 2, 3)
    result = run(project, exit_code=1)
    assert (result.status, result.batch_results) == ("error", {"successful": [], "failed": days(1, 2, 3)})


def test_a_full_refresh_replaces_the_table_wholly_or_not_at_all(project):
    run(project)
    events(project, 10, "twenty", 30)
    assert run(project, full_refresh=True, exit_code=1).status == "error"
    assert amounts(project) == [1, 2, 3]
    events(project, 10, 20)
    run(project, full_refresh=True)
    assert amounts(project) == [10, 20]


def test_a_model_can_read_and_name_itself_while_it_is_first_built(project):
    query = """
        select seen, '{{ this.name }}' as name,
          {% if is_incremental() %} (select count(*) from {{ this }}) {% else %} 0 {% endif %} as earlier
        from {{ source('raw', 'events') }}
    """
    model(project, query)
    run(project)
    assert project.query("select name, earlier from daily order by seen") == [("daily", n) for n in range(3)]


def test_hooks_run_once_a_model(project):
    project.query("create table notes (hook text)")
    model(project, pre_hook="insert into notes values ('pre')", post_hook="insert into notes values ('post')")
    run(project)
    run(project)
    assert project.query("select * from notes") == [("pre",), ("post",)] * 2


def test_a_sample_fills_a_new_table_and_spares_a_filled_one(project):
    project.run("run", sample="{start: 2024-01-02, end: 2024-01-04}")
    assert amounts(project) == [2, 3]
    events(project, 10, 20, 30)
    project.run("run", sample="{start: 2024-01-01, end: 2024-01-03}")
    run(project, empty=True)
    assert amounts(project) == [2, 3]


@pytest.mark.parametrize(
    ("config", "says"),
    [
        ({"event_time": None}, "event_time"),
        ({"begin": "soon"}, "begin must be a date"),
        ({"begin": "1900-01-01", "batch_size": "hour"}, "over the limit"),
    ],
)
def test_bad_configs_are_named(project, config, says):
    model(project, **config)
    assert says in project.run("run", exit_code=1).text


def test_hooks_of_a_first_build_see_its_first_and_last_batch(project):
    note = "insert into notes values ('{{ model.batch.id }}')"
    project.query("create table notes (batch text)")
    model(project, pre_hook=note, post_hook=note)
    run(project)
    assert project.query("select * from notes") == [("20240101",), ("20240103",)]


def test_no_batch_of_a_full_refresh_is_incremental(project):
    run(project)
    model(project, QUERY + "where not {{ is_incremental() }}")
    events(project, 10, 20, 30)
    run(project, full_refresh=True)
    assert amounts(project) == [10, 20, 30]


def test_the_batch_is_also_in_the_config(project):
    start = "{{ model.config.__dbt_internal_microbatch_event_time_start.day if model.batch }}"
    end = "{{ config.get('__dbt_internal_microbatch_event_time_end').day if model.batch }}"
    model(project, f"select seen, {start}{end} as amount from {{{{ source('raw', 'events') }}}}")
    run(project)
    assert amounts(project) == [12, 23, 34]


@pytest.fixture
def recent(project):
    """Days are counted back from today, which a run without a window reaches."""
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    rows = ", ".join(f"(timestamp '{today - timedelta(ago):%Y-%m-%d}', '{ago}')" for ago in range(7))
    project.query(
        f"drop table if exists events; create table events as select * from (values {rows}) t(seen, amount)"
    )
    model(project, begin=f"{today - timedelta(6):%Y-%m-%d}", full_refresh=False)
    child = (project.root / "models/daily.sql").read_text().split("}}\n")[0]
    child += "}} select * from {{ ref('daily') }}"
    project.write({"models/child.sql": child})

    def window(first, last):
        return {"event_time_start": today - timedelta(first), "event_time_end": today - timedelta(last - 1)}

    return window


def assert_whole(project):
    for name in ("daily", "child"):
        assert project.query(f"select array_agg(amount order by amount) from {name}") == [(list(range(7)),)]
    assert not project.comments()
    assert len(project.run("run").results["child"].batch_results["successful"]) == 2


def test_a_first_build_of_one_window_is_completed_by_the_next_plain_run(project, recent):
    once = "{{ config(materialized='incremental') }}"
    once += " select * from {{ ref('daily') }} where not {{ is_incremental() }}"
    project.write({"models/copy.sql": once}).run("run", **recent(4, 4))
    project.run("run", **recent(3, 3))
    assert amounts(project) == [4, 3]
    assert len(project.run("run").results["daily"].batch_results["successful"]) == 5
    assert_whole(project)
    assert project.query("select count(*) from copy") == [(7,)]


@pytest.mark.parametrize("failing", [5, 3])
@pytest.mark.parametrize("built", [False, True])
def test_a_failed_batch_is_built_by_a_later_run_also_downstream(project, recent, built, failing):
    if built:
        project.query(f"update events set amount = '99' where amount = '{failing}'")
        project.run("run")
    project.query(f"update events set amount = 'bad' where amount in ('99', '{failing}')")
    project.run("run", exit_code=1, **(recent(5, 2) if built else {}))
    project.run("run", exit_code=1)
    project.query(f"update events set amount = '{failing}' where amount = 'bad'")
    project.run("run")
    assert_whole(project)
