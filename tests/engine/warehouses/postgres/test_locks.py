"""Readers wait only for the swap, and nothing deadlocks."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.warehouses.projects import ProjectOn

TABLE = "{{ config(materialized='table') }} "
WAITING = "select 1 from pg_locks where not granted and database = (select oid from pg_database "
WAITING += "where datname = '{}')"


@pytest.fixture
def connect(project, server):
    return lambda: server.connect(project.output["dbname"])


def test_a_long_reader_delays_the_swap_but_not_other_readers(project, server, connect):
    project.write({"models/base.sql": TABLE + "select {{ var('n', 1) }} as n"})
    project.write({"models/top.sql": "select n from {{ ref('base') }}"}).run()
    with ThreadPoolExecutor() as pool, connect() as slow, connect() as quick:
        slow.execute("begin; select from dev.base")
        run = pool.submit(project.run, "run", "base", vars={"n": 2})
        server.wait_for(WAITING.format(project.output["dbname"]))
        assert quick.execute("select n from dev.top").fetchall() == [(1,)]
        assert slow.execute("select n from dev.top").fetchall() == [(1,)]  # the opposite order of locks
        slow.execute("commit")
        run.result()
        assert quick.execute("select n from dev.top").fetchall() == [(2,)]


def test_the_sessions_lock_timeout_ends_the_wait(project, connect):
    project.write({"models/base.sql": TABLE + "select {{ var('n', 1) }} as n"}).run()
    project.configure({"models": {"+pre-hook": "set lock_timeout = 300"}})
    with connect() as reader:
        reader.execute("begin; select from dev.base")
        text = project.run(vars={"n": 2}, exit_code=1).text
        assert "lock timeout of 0.3 seconds" in text and f"process {reader.info.backend_pid}" in text
    assert project.query("select n from dev.base") == [(1,)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "models/t.sql",
            "{{ config(materialized='table', indexes=[{'columns': ['gate(n)']}]) }} select 1 as n",
        ),
        ("seeds/t.csv", "n\n1\n"),
    ],
)
def test_readers_do_not_wait_for_rows_or_indexes(project, server, connect, name, text):
    project.query(
        "create function gate(int) returns bool immutable language plpgsql as "
        "'begin perform pg_advisory_xact_lock_shared(1); return true; end';"
        "create domain gated as int check (gate(value))"
    )
    project.configure({"seeds": {"+column_types": {"n": "gated"}}}).write({name: text}).run()
    with ThreadPoolExecutor() as pool, connect() as reader:
        reader.execute("select pg_advisory_lock(1); set lock_timeout = '5s'")
        run = pool.submit(project.run, full_refresh=True)
        server.wait_for(WAITING.format(project.output["dbname"]))
        assert reader.execute("select count(*) from dev.t").fetchall() == [(1,)]
        reader.execute("select pg_advisory_unlock(1)")
        run.result()


def test_threads_rebuild_tables_under_shared_views_while_others_read(project, connect):
    tables = [f"t{number}" for number in range(6)]
    slow = (
        "{{ config(materialized='table', post_hook='select pg_sleep(0.02)', grants={'select': ['public']}) }}"
    )
    project.profile(threads=6).write({f"models/{name}.sql": f"{slow} select 1 as n" for name in tables})
    for view, order in [("up", tables), ("down", tables[::-1])]:
        union = " union all ".join(f"select n from {{{{ ref('{name}') }}}}" for name in order)
        project.write({f"models/{view}.sql": union})
    project.run()
    done = threading.Event()

    def read(query):
        with connect() as reader:
            return {reader.execute(query).fetchone() for _ in iter(done.is_set, True)}

    with ThreadPoolExecutor() as pool:
        queries = ["select count(*) from dev.up", "select count(*) from dev.t3, dev.down"]
        readers = [pool.submit(read, query) for query in queries]
        try:
            for _ in range(3):
                project.run()
        finally:
            done.set()
        assert [reader.result() for reader in readers] == [{(6,)}, {(6,)}]


GATED = "post_hook='select pg_advisory_xact_lock_shared(1)'"
ADDING = {
    "models/t.sql": f"{{{{ config(materialized='incremental', unique_key='n', {GATED}) }}}} table numbers",
    "snapshots/t.sql": "{% snapshot t %}"
    f"{{{{ config(strategy='check', unique_key='n', check_cols='all', {GATED}) }}}}"
    "table numbers {% endsnapshot %}",
}


@pytest.mark.parametrize("name", ADDING)
def test_two_runs_at_once_add_a_new_key_once(project, server, connect, tmp_path, name):
    project.query("create table numbers as select 1 as n")
    project.write({name: ADDING[name]}).run()
    project.query("insert into numbers values (2); delete from numbers where n = 1")
    rival = ProjectOn(tmp_path / "rival", project.output).write({name: ADDING[name]})
    with ThreadPoolExecutor() as pool, connect() as gate:
        gate.execute("select pg_advisory_lock(1)")
        runs = []
        for one in (project, rival):
            runs.append(pool.submit(one.run))
            server.wait_for(f"{WAITING.format(project.output['dbname'])} having count(*) = {len(runs)}")
        gate.execute("select pg_advisory_unlock(1)")
        for run in runs:
            run.result()
    assert project.query("select n from dev.t order by n") == [(1,), (2,)]
