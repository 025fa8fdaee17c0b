import pytest

from tests.engine.review.test_dry_run import dry_run
from tui_transform.engine.core.errors import Location
from tui_transform.engine.warehouses.postgres.dialect import SYNTAX

WRITERS = [
    "update stock set n = 0",
    "begin; delete from stock; commit; drop table stock",
    "rollback; truncate stock",
    "with gone as (delete from stock returning n) select * from gone",
    "savepoint s; delete from stock; rollback to s; alter table stock rename to other; end",
    "do $$ begin delete from stock; end $$",
    "explain analyze delete from stock",
    "create table extra as select wipe()",
]
SLY_WRITERS = [
    "set transaction read write; select wipe()",
    "SET TRANSACTION READ WRITE; SELECT wipe()",
    "select lo_unlink(77)",
]


@pytest.fixture
def project(project):
    project.profile(threads=1).query(
        "create table stock as select 7 as n; create sequence ids; select lo_create(77);"
        "create function wipe() returns int language sql as 'delete from stock returning n'"
    )
    yield project
    assert project.query("select n, nextval('ids'), to_regclass('extra') from stock") == [(7, 1, None)]
    assert project.query("select oid from pg_largeobject_metadata") == [(77,)]


def sending(*statements):
    return {
        f"models/m{number}.sql": f'{{% do run_query("{sql}") %}} select 1 as n'
        for number, sql in enumerate(statements)
    }


@pytest.mark.parametrize("autocommit", [False, True])
def test_nothing_is_committed(project, autocommit):
    run = project.profile(autocommit=autocommit).write(sending(*WRITERS, *SLY_WRITERS)).run("show")
    assert "this change is not kept: update stock set n = 0" in run.text


def test_what_cannot_be_undone_stops_only_its_node(project):
    lasting = ("select nextval('ids')", "select setval('ids', 9)", "select wipe()", "select 1 into extra")
    run = project.write(sending("select 1", "copy stock to stdout", *lasting)).run("compile", exit_code=2)
    assert [name for name, status in run.statuses.items() if status == "success"] == ["m0"]


@pytest.mark.parametrize(
    ("statement", "lasts"),
    [
        ("do $$ begin perform setval('ids', 9); end $$", True),
        ("do $$ begin execute 'copy stock to ''out.csv'' csv'; end $$", True),
        ("copy (table stock) to 'out.csv'", True),
        ("select pg_catalog.pg_terminate_backend(0)", True),
        ("select pg_stat_reset()", True),
        ("select * from dblink('other', 'delete from stock returning n') as t (n int)", True),
        ("select * from dblink('other', 'select updated_at from stock') as t (n int)", False),
        ("select 'setval(' as pg_promote from pg_class -- setval()", False),
    ],
)
def test_what_no_rollback_reaches_is_known(project, statement, lasts):
    assert SYNTAX.escapes_a_transaction(statement) == lasts


@pytest.mark.parametrize("kind", ["table", "temp table"])
def test_a_scratch_table_is_read_back(project, kind):
    model = f'{{% do run_query("create {kind} extra as table stock; commit") %}} select n + 1 from extra'
    run = project.write({"models/a.sql": model, "models/b.sql": model}).run("show")
    assert [result.output["rows"] for result in run.results.values()] == [[[8]]] * 2


@pytest.mark.parametrize("command", ["show", "run"])
def test_an_error_is_at_its_line(project, command):
    project.write({"models/a.sql": "select 'é',\n  nope\nfrom stock"})
    run = project.run(command, exit_code=2 if command == "show" else 1)
    assert run.results["a"].problem.location == Location("models/a.sql", 2, 3, 2, 7)


def test_a_dry_run_writes_nothing_and_waits_for_no_reader(project, server):
    hooks = [
        *WRITERS[:-2],
        "create table extra as select wipe(), nextval('ids')",
        "create index on stock (n)",
    ]
    project.write({"models/t.sql": "{{ config(materialized='table') }} select n from stock"}).run()
    project.configure({"on-run-end": hooks})
    with server.connect(project.output["dbname"]) as reader:
        reader.execute("begin; table stock; table dev.t")
        assert dry_run(project).statuses["t"] == "success"
    assert project.query("select count(*) from pg_indexes where tablename = 'stock'") == [(0,)]
