"""Batches that no run asked for and that a model still lacks, and the nodes that read such a model."""

from datetime import UTC, datetime, timedelta

import pytest

pytestmark = pytest.mark.also_on_postgres

TODAY = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
WEEK = list(range(7))
SOURCES = "sources: [{name: raw, schema: main, tables: [{name: events, config: {event_time: seen}}]}]"
EVENTS = "select seen, cast(amount as int) as amount from {{ source('raw', 'events') }}"
DAILY = "select * from {{ ref('daily') }}"


def ago(days):
    return f"timestamp '{TODAY - timedelta(days):%Y-%m-%d}'"


def window(first, last):
    return {"event_time_start": TODAY - timedelta(first), "event_time_end": TODAY - timedelta(last - 1)}


def batched(name, query, **config):
    batching = {"event_time": "seen", "begin": f"{TODAY - timedelta(6):%Y-%m-%d}", "batch_size": "day"}
    config = {"materialized": "incremental", "incremental_strategy": "microbatch"} | batching | config
    return {f"models/{name}.sql": f"{{{{ config({config}) }}}} {query}"}


@pytest.fixture
def shop(project):
    """One event a day, whose amount is its age in days."""
    rows = ", ".join(f"({ago(days)}, '{days}')" for days in WEEK)
    project.query(f"create table events as select * from (values {rows}) t(seen, amount)")
    return project.write({"models/raw.yml": SOURCES} | batched("daily", EVENTS))


def amounts(shop, table="daily"):
    return [amount for (amount,) in shop.query(f"select amount from {table} order by amount")]


def set_amount(shop, days, amount):
    shop.query(f"update events set amount = '{amount}' where seen = {ago(days)}")


def batches_of_a_run(shop):
    return len(shop.run("run").results["daily"].batch_results["successful"])


def test_days_without_a_run_are_made_up_with_the_rest_of_the_last_runs_day(shop):
    shop.run()
    shop.query("delete from daily where amount < 4")
    shop.query(f"insert into events values ({ago(4)} + interval '20 hour', '44')")
    assert [batches_of_a_run(shop), batches_of_a_run(shop)] == [5, 2]
    assert amounts(shop) == [*WEEK, 44]
    assert not shop.comments()


def test_without_a_lookback_no_batch_is_built_twice(shop):
    shop.write(batched("daily", EVENTS, lookback=0)).run()
    shop.query("delete from daily where amount < 3")
    assert batches_of_a_run(shop) == 3 and amounts(shop) == WEEK


def test_quiet_days_are_not_built_again_and_again(shop):
    shop.query("delete from events where amount < '4'")
    assert [batches_of_a_run(shop) for _ in range(3)] == [7, 2, 2]
    shop.query("comment on table daily is null")  # as if dbt had built it
    assert [batches_of_a_run(shop) for _ in range(2)] == [5, 2]


def test_rows_that_another_tool_added_outlive_their_source(shop):
    shop.run(**window(6, 6))
    shop.query("insert into daily select seen, amount::int from events where amount < '6'")
    shop.query("delete from events where amount > '2'")
    shop.run()
    assert amounts(shop) == WEEK and batches_of_a_run(shop) == 2
    shop.run(**window(4, 4))
    assert 4 not in amounts(shop)


def test_an_overdue_batch_keeps_its_rows_if_only_some_have_expired(shop):
    shop.run(**window(6, 6))
    shop.query(f"insert into daily values ({ago(4)}, 4), ({ago(4)}, 44)")
    assert "keeps its 2 rows" in shop.run().text
    assert amounts(shop) == [*WEEK, 44]


def test_an_old_batch_that_keeps_failing_holds_up_no_new_one(shop):
    shop.query("create table notes (hook text)")
    shop.write(batched("daily", EVENTS, pre_hook="insert into notes values ('pre')"))
    set_amount(shop, 4, "bad")
    shop.run(exit_code=1)
    shop.query("delete from notes")
    set_amount(shop, 0, 100)
    assert shop.run(exit_code=1).statuses["daily"] == "partial success"
    assert amounts(shop) == [1, 2, 3, 5, 6, 100] and shop.query("select * from notes") == [("pre",)]


def test_children_left_out_of_the_run_that_mends_a_batch_build_it_later(shop):
    shop.write(batched("child", DAILY) | batched("grandchild", "select * from {{ ref('child') }}")).run()
    set_amount(shop, 4, "bad")
    shop.run(**window(5, 3), exit_code=1)
    set_amount(shop, 4, 44)
    for name in ("daily", "grandchild", "child", "grandchild"):
        shop.run(select=name)
    assert amounts(shop, "grandchild") == [0, 1, 2, 3, 5, 6, 44]
    assert not shop.comments()


def test_a_batch_that_is_built_from_a_missing_one_is_missing_too(shop):
    shop.write(batched("child", DAILY)).run(select="daily", **window(3, 0))
    shop.run(select="child")
    for name in ("daily", "child"):
        shop.run(select=name)
    assert amounts(shop, "child") == WEEK


@pytest.mark.parametrize("first", [{}, window(3, 3)], ids=["plain", "window"])
def test_an_empty_build_needs_no_full_refresh(shop, first):
    shop.write(batched("daily", EVENTS, full_refresh=False)).run(empty=True)
    shop.run(**first)
    shop.run()
    assert amounts(shop) == WEEK


def test_a_watermark_does_not_pass_a_missing_batch(shop):
    newer = "{% if is_incremental() %} where seen > (select max(seen) from {{ this }}) {% endif %}"
    config = "{{ config(materialized='incremental', unique_key='seen') }}"
    shop.write({"models/newer.sql": f"{config} {DAILY} {newer}", "models/merged.sql": f"{config} {DAILY}"})
    shop.run(**window(6, 5))
    set_amount(shop, 3, "bad")
    shop.run(**window(4, 3), exit_code=1)
    run = shop.run(**window(2, 2), exit_code=1)
    assert run.statuses == {"daily": "success", "merged": "success", "newer": "error"}
    set_amount(shop, 3, 3)
    shop.run()
    assert amounts(shop, "newer") == amounts(shop, "merged") == WEEK


@pytest.mark.parametrize("hard_deletes", ["invalidate", "new_record"])
def test_a_snapshot_takes_no_missing_batch_for_deleted_rows(shop, hard_deletes):
    config = f"unique_key='seen', strategy='check', check_cols='all', hard_deletes='{hard_deletes}'"
    body = f"{{{{ config({config}) }}}} {DAILY}"
    shop.write({"snapshots/kept.sql": f"{{% snapshot kept %}}{body}{{% endsnapshot %}}"})
    shop.run(**window(3, 2))
    shop.run(**window(1, 1))
    shop.run()
    assert shop.run(**window(3, 0), full_refresh=True, exit_code=1).statuses["kept"] == "error"
    shop.run()
    assert amounts(shop, "kept") == amounts(shop, "kept where dbt_valid_to is null") == WEEK
