"""Changes that another session makes and undoes around a build, and the run's own, which look like them."""

import time

import pytest

from tests.engine.run.reuse.test_reuse import ORDERS, TABLE, built, settle, shop, writing_around_builds  # noqa: F401

pytestmark = pytest.mark.parametrize("project", ["postgres"], indirect=True)

KEYED = "{{ config(materialized='incremental', unique_key='id') }} "
VIEW = "create or replace view raw.v as select {} as cents"
FUNCTION = "create or replace function raw.f() returns int language sql as 'select {}'"
PARTS = "alter table raw.parts "
SECURITY = "alter table raw.forced {} row level security"


def swap(renaming, one, other):
    return "; ".join(renaming.format(*names) for names in [(one, "x"), (other, one), ("x", other)])


def await_deletes(project, count):
    deadline = time.monotonic() + 30
    while project.query("select pg_stat_get_tuples_deleted('p'::regclass)") < [(count,)]:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def build_between(project, monkeypatch, source, before, after):
    project.write({"models/a.sql": TABLE + f"select sum(cents)::int as n from {source}"})
    with writing_around_builds(project, monkeypatch, before, after):
        assert built(project).keys() == {"a"}
    assert project.query("select n from a") != [(10,)]


@pytest.mark.parametrize(
    ("source", "before", "after"),
    [
        ("raw.v", VIEW.format(5), VIEW.format(10)),
        ("(select raw.f() as cents) as t", FUNCTION.format(5), FUNCTION.format(10)),
        (ORDERS, *[swap("alter table raw.{} rename to {}", "orders", "other")] * 2),
        (ORDERS, *[swap("alter table raw.orders rename {} to {}", "id", "cents")] * 2),
        (ORDERS, *[swap("alter schema {} rename to {}", "raw", "spare")] * 2),
        ("raw.parts", PARTS + "detach partition raw.low", PARTS + "attach partition raw.low default"),
        ("raw.forced", SECURITY.format("enable"), SECURITY.format("disable")),
    ],
    ids=["view", "function", "tables", "columns", "schemas", "partition", "row security"],
)
def test_a_definition_that_was_put_back_is_seen(project, shop, monkeypatch, source, before, after):  # noqa: F811
    project.query(
        f"{VIEW.format(10)}; {FUNCTION.format(10)}; create table raw.other as select 1 as id, 5 as cents;"
        "create schema spare; create table spare.orders as table raw.other;"
        "create table raw.parts (cents int) partition by list (cents);"
        "create table raw.low partition of raw.parts default; insert into raw.parts values (10);"
        "create table raw.forced as select 10 as cents; alter table raw.forced force row level security"
    )
    build_between(project, monkeypatch, source, before, after)
    assert "was altered during the run" in built(project)["a"]
    assert project.query("select n from a") == [(10,)]
    assert built(project) == {}


@pytest.mark.parametrize(("config", "own_deletes"), [(TABLE, 0), (KEYED, 1)], ids=["table", "incremental"])
def test_a_row_that_came_and_went_in_a_model_is_seen(project, monkeypatch, config, own_deletes):
    for id_ in ("1", "0 + 1"):
        settle(project, {"models/p.sql": config + f"select {id_} as id, 10 as cents"})
    await_deletes(project, own_deletes)
    project.query("create table unrelated (n int)")
    assert built(project) == {}
    writes = ("insert into p values (2, 5)", "delete from p where id = 2")
    build_between(project, monkeypatch, "{{ ref('p') }}", *writes)
    await_deletes(project, own_deletes + 1)
    project.query("drop table unrelated")
    assert "a" in built(project)
    assert project.query("select n from a") == [(10,)]


def test_views_that_the_run_moves_and_grants_that_it_gives_spoil_nothing(project):
    hook = "{{ config(post_hook='grant select on all tables in schema main to public') }} "
    built(project.write({"models/p.sql": TABLE + "select 1 as n"}))
    project.query("create view main.outside as select n from main.p")
    files = {
        "models/v.sql": "select n from {{ ref('p') }}",
        "models/a.sql": TABLE + "select n from {{ ref('v') }} join main.outside using (n)",
    }
    settle(project, files)
    assert built(project.write({"models/p.sql": TABLE + "select 2 as n"})).keys() == {"p", "a"}
    assert built(project) == {}
    project.write(
        {"models/p.sql": TABLE + "select 3 as n", "models/z.sql": hook + "select n from {{ ref('a') }}"}
    )
    assert "a" in built(project)
    assert "during the run" not in built(project).get("a", "")
