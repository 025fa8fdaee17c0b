from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from tests.engine.explore.asking import ask
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.errors import Location, TransformError
from tui_transform.engine.core.events import Message, ignore
from tui_transform.engine.core.reports.queries import PreviewNode
from tui_transform.engine.core.request import RunRequest

STOCK = "api.Relation.create('db', 'main', 'stock', type='table')"
WRITERS = {
    "block": "{% call statement() %} update stock set n = 0 {% endcall %}",
    "query": "{% do run_query('insert into stock values (9)') %}",
    "committed": "{% do run_query('begin; delete from stock; commit; drop table stock') %}",
    "rolled_back": "{% do run_query('rollback; truncate stock') %}",
    "method": "{% do adapter.execute('delete from stock', auto_begin=true) %}{% do adapter.commit() %}",
    "dropped": f"{{% do adapter.drop_relation({STOCK}) %}}",
    "schema": "{% do adapter.create_schema(api.Relation.create('db', 'extra')) %}",
    "header": "{{ config(sql_header='alter table stock rename to gone;') }}",
}


@pytest.fixture
def project(project):
    project.query("create table stock as select 7 as n; create sequence ids")
    project.query("create macro next_id() as nextval('ids')")
    return project.profile(threads=1)


@pytest.mark.parametrize("transactions", [True, False])
@pytest.mark.parametrize("command", ["compile", "show", "generate"])
def test_nothing_is_committed(project, command, transactions):
    project.profile(threads=1, disable_transactions=not transactions)
    project.write({f"models/{name}.sql": f"{code} select 1 as n" for name, code in WRITERS.items()})
    assert "this change is not kept: update stock set n = 0" in project.run(command).text
    assert project.query("from stock") == [(7,)]
    assert project.query("from duckdb_schemas() where schema_name = 'extra'") == []


@pytest.mark.parametrize("kind", ["table", "temp table"])
def test_a_scratch_table_is_read_back(project, kind):
    model = f"""
        {{{{ config(sql_header="load json; set threads = 1; create temp macro twice(x) as 2 * x;") }}}}
        {{% do run_query("create {kind} notes as from stock; insert into notes values (3); commit") %}}
        select twice({{{{ run_query("select sum(n) from notes")[0][0] if execute }}}}) + count(*) from notes
    """
    project.write({"models/a.sql": model, "models/b.sql": model})
    assert [result.output["rows"] for result in project.run("show").results.values()] == [[[22]]] * 2
    assert ask(project, PreviewNode, "a").rows == [["22"]]
    assert project.query("select table_name from duckdb_tables()") == [("stock",)]


@pytest.mark.parametrize(
    "statement",
    [
        "copy stock to 'FILE'",
        "copy (select n from stock) to 'FILE'",
        "with w as (copy (select 1) to 'FILE') select * from w",
        "explain analyze copy stock to 'FILE'",
        "export database 'FILE'",
        "attach 'FILE' as other",
        "attach $$FILE$$ as other",
        "attach 'FILE' as other -- not read_only",
        "select 1 -- ends at a carriage return\\r; copy stock to 'FILE'",
        "set log_query_path = 'FILE'",
        "select nextval('ids')",
        "create sequence if not exists ids; select nextval('ids')",
        "select next_id()",
        "select setval('ids', 40)",
        "insert into stock values (nextval('ids'))",
    ],
)
def test_what_cannot_be_undone_stops_only_its_node(project, statement):
    file = project.root / "made"
    model = f'{{% do run_query("{statement.replace("FILE", str(file))}") %}} select 1'
    run = project.write({"models/a.sql": model, "models/b.sql": "select 1"}).run("compile", exit_code=2)
    assert run.statuses == {"a": "error", "b": "success"}
    assert "read-only mode" in run.text or "would change the warehouse" in run.text
    assert not file.exists()
    assert project.query("select nextval('ids')") == [(1,)]


@pytest.mark.parametrize("command", ["compile", "generate"])
def test_hooks_that_write_as_they_render_do_not_stop_the_command(project, command):
    file = project.root / "made.csv"
    statements = ("create table audit (n int)", "insert into audit values (1)", f"copy stock to '{file}'")
    hooks = [f'{{% do run_query("{statement}") %}}' for statement in statements]
    run = project.configure({"on-run-end": hooks}).write({"models/a.sql": "select 1"}).run(command)
    assert run.text.count("left uncompiled") == 2 and not file.exists()
    assert project.query("select table_name from duckdb_tables()") == [("stock",)]
    project.configure({"on-run-end": "{{ nope() if execute }}"}).run(command, exit_code=2)


def test_a_preview_draws_no_numbers(project):
    with pytest.raises(TransformError, match="would change the warehouse"):
        ask(project.write({"models/a.sql": "select nextval('ids')"}), PreviewNode, "a")


def test_files_are_read_and_own_sequences_are_drawn_from(project):
    project.query(f"attach '{project.root}/side.duckdb'; create table side.t as select 5 as n")
    header = f"""attach '{project.root}/side.duckdb'; create temp sequence own;
        copy stock (n) from '{project.root}/more.csv';"""
    model = f"""{{{{ config(sql_header="{header}") }}}}
        select nextval('own') + (from side.t) + (select sum(n) from stock)"""
    project.write({"more.csv": "n\n10\n", "models/a.sql": model, "models/b.sql": model})
    assert [result.output["rows"] for result in project.run("show").results.values()] == [[[23]]] * 2


def test_an_error_after_a_skipped_statement_keeps_its_line(project):
    model = "{{ config(sql_header='begin; commit;') }}\nselect\n  nope\nfrom stock"
    run = project.write({"models/a.sql": model}).run("show", exit_code=2)
    assert run.results["a"].problem.location.whole_line == Location("models/a.sql", 3)


def test_nothing_reaches_a_later_run_in_the_same_process(project):
    model = f"{{% if flags.WHICH == 'compile' %}}{WRITERS['dropped']}{{% endif %}} select 1 as n"
    workspace = project.write({"models/a.sql": model}).workspace()
    assert workspace.run(RunRequest(command=Command.COMPILE), ignore).exit_code == 0
    assert workspace.adapter.find_relation(workspace.adapter.relation("db", "main", "stock"))
    assert workspace.run(RunRequest(command=Command.RUN), ignore).exit_code == 0
    workspace.release()
    assert project.query("from stock, a") == [(7, 1)]


def test_nodes_on_several_threads_make_the_same_scratch_table(project):
    model = "{% do run_query('create table notes as from range(500000)') %} select count(*) from notes"
    run = project.profile(threads=4).write({f"models/{name}.sql": model for name in "abcd"}).run("show")
    assert [result.output["rows"] for result in run.results.values()] == [[[500000]]] * 4


def test_a_run_waits_for_a_preview_that_has_changed_its_rows(project):
    model = "{% do run_query('update stock set n = n + 1') %} select 1 as n"
    workspace = project.write({"models/a.sql": model}).workspace()
    has_spoken = Event()

    def emit(event):
        if isinstance(event, Message) and "Waiting for a preview" in event.text:
            has_spoken.set()

    with ThreadPoolExecutor() as pool:
        with workspace.session() as runtime:
            runtime.adapter.execute("update stock set n = 0")
            run = pool.submit(workspace.run, RunRequest(command=Command.RUN), emit)
            run.add_done_callback(lambda _: has_spoken.set())
            has_spoken.wait()
        assert run.result().exit_code == 0
    workspace.release()
    assert project.query("from stock") == [(8,)]


def test_a_read_is_tried_again(project, monkeypatch):
    def arrive(seconds):
        project.write({"late.csv": "n\n4\n"})

    monkeypatch.setattr("tui_transform.engine.warehouses.duckdb.session.pause", arrive)
    project.profile(retries={"query_attempts": 2})
    run = project.run("show", inline=f"from read_csv('{project.root}/late.csv')")
    assert run.results["inline_query"].output["rows"] == [[4]]
