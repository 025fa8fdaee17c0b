import shutil
import threading

import pytest

from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.events import SqlSent
from tui_transform.engine.core.request import RunRequest

ENDLESS = "{{ config(materialized='table') }} select sum(hash(range)) as n from range(1e13::bigint)"
CHAIN = {
    "models/a.sql": "select null::int as id",
    "models/b.sql": "from {{ ref('a') }}",
    "models/c.sql": "from {{ ref('b') }}",
}


def not_null(severity):
    return {
        "models/p.yml": (
            f"models: [{{name: a, columns: [{{name: id, tests: [not_null: {{severity: {severity}}}]}}]}}]"
        )
    }


def test_a_failed_test_skips_what_is_downstream_and_says_why(project):
    run = project.write(CHAIN | not_null("error")).run(exit_code=1)
    assert run.statuses == {"a": "success", "not_null_a_id": "fail", "b": "skipped", "c": "skipped"}
    assert run.results["c"].message == "Skipped because not_null_a_id failed"


def test_a_warning_skips_nothing(project):
    assert project.write(CHAIN | not_null("warn")).run().statuses["c"] == "success"


def test_failure_passes_through_unselected_nodes(project):
    run = project.write(CHAIN | {"models/a.sql": "select nope"}).run("run", ("a", "c"), exit_code=1)
    assert run.statuses == {"a": "error", "c": "skipped"}


def test_on_error_continue_lets_children_run(project):
    project.write(CHAIN).run()
    project.write({"models/a.sql": "{{ config(on_error='continue') }} select nope"})
    assert project.run(exit_code=1).statuses == {"a": "error", "b": "success", "c": "success"}


def test_a_failed_unit_test_keeps_its_model_from_being_built(project):
    unit = (
        "unit_tests: [{name: u, model: b, given: [{input: ref('a'), rows: [{id: 1}]}], "
        "expect: {rows: [{id: 2}]}}]"
    )
    run = project.write(CHAIN | {"models/u.yml": unit}).run(exit_code=1)
    assert run.statuses == {"a": "success", "b.u": "fail", "b": "skipped", "c": "skipped"}


def test_fail_fast_stops_what_is_running(project):
    late_error = "{{ config(pre_hook='select sum(hash(range)) from range(2e7::bigint)') }} select nope"
    files = {
        "models/slow.sql": ENDLESS,
        "models/bad.sql": late_error,
        "models/next.sql": "from {{ ref('slow') }}",
    }
    run = project.write(files).run(exit_code=1, fail_fast=True)
    assert run.statuses["bad"] == "error" and run.statuses["next"] == "skipped"


def test_cancelling_stops_the_query_and_keeps_the_old_table(project):
    project.write({"models/slow.sql": "{{ config(materialized='table') }} select 1 as n"}).run()
    workspace = project.write(
        {"models/slow.sql": ENDLESS, "models/next.sql": "from {{ ref('slow') }}"}
    ).workspace()
    cancellation = Cancellation()

    def cancel_once_sent(event):
        if isinstance(event, SqlSent) and "1e13" in event.sql:
            threading.Timer(0.05, cancellation.cancel).start()

    finished = workspace.run(RunRequest(command=Command.RUN), cancel_once_sent, cancellation)
    workspace.release()
    assert (finished.cancelled, finished.exit_code, project.query("from slow")) == (True, 2, [(1,)])
    assert [result["status"] for result in project.artifact("run_results.json")["results"]] == ["skipped"] * 2


def test_run_hooks_go_packages_first_and_see_the_results(project):
    summary = "{{ schemas | join }} {% for r in results %}{{ r.node.name }}={{ r.status }}{% endfor %}"
    opening = ["create temp table note as select 'root'", "{# nothing #}", "insert into log from note"]
    project.configure({"on-run-start": opening, "on-run-end": f"insert into log values ('{summary}')"})
    project.write(
        {
            "dbt_packages/kit/dbt_project.yml": (
                "name: kit\non-run-start: create table log as select 'kit' as line"
            ),
            "models/a.sql": "select 1",
        }
    ).run()
    assert project.query("from log") == [("kit",), ("root",), ("main a=success",)]


def test_a_failed_opening_hook_skips_everything(project):
    run = (
        project.configure({"on-run-start": ["select nope", "select 1"]})
        .write(CHAIN)
        .run("run", "a", exit_code=1)
    )
    assert list(run.statuses.values()) == ["error", "skipped", "skipped"] and "dbt_project.yml:" in run.text


def test_a_table_that_an_opening_hook_restores_is_continued_not_replaced(project):
    project.configure({"on-run-start": "create table events as select 1 as n"})
    project.write({"models/events.sql": "{{ config(materialized='incremental') }} select 2 as n"}).run()
    assert project.query("from events order by 1") == [(1,), (2,)]


@pytest.mark.parametrize(
    ("setting", "start", "end"),
    [
        ("by {{ node.name }}", "/* by a */", ""),
        ({"comment": "on {{ target.name }}", "append": True}, "begin", "/* on dev */"),
        (None, "begin", ""),
    ],
)
def test_statements_carry_the_query_comment(project, setting, start, end):
    sent = project.configure({"query-comment": setting}).write(CHAIN).run("run", "a").statements
    [statement] = [sql for sql in sent if "create view" in sql]
    assert statement.startswith(start) and statement.endswith(end)


def test_defer_reads_unbuilt_parents_from_the_other_environment(project):
    project.write(
        {"models/a.sql": "select '{{ target.name }}' as env", "models/b.sql": "from {{ ref('a') }}"}
    )
    project.run(target="prod")
    shutil.copytree(project.root / "target", project.root / "state")

    def built_from(**flags):
        project.run("run", "b", defer=True, state="state", **flags)
        return project.query("from main.b")[0][0]

    assert built_from() == "prod"
    project.run("run", "a")
    assert (built_from(), built_from(favor_state=True)) == ("dev", "prod")


def test_an_operation_takes_arguments_and_may_ref_anything(project):
    macro = (
        "{% macro copy(to) %}{% do run_query('create table ' ~ to ~ ' as from ' ~ ref('a')) %}{% endmacro %}"
    )
    project.write({"models/a.sql": "select 1", "macros/m.sql": macro}).run()
    project.run("run-operation", macro="copy", macro_args={"to": "twin"})
    project.run("run-operation", inline="insert into twin from {{ ref('a') }}")
    assert project.query("from twin") == [(1,), (1,)]
    assert "Did you mean 'copy'?" in project.run("run-operation", macro="cpy", exit_code=2).text
    assert (
        "already exists"
        in project.run("run-operation", macro="copy", macro_args={"to": "twin"}, exit_code=1).text
    )


def test_an_operation_never_defers_to_the_other_environment(project):
    project.write({"models/a.sql": "{{ config(materialized='table') }} select 1"}).run(target="prod")
    shutil.copytree(project.root / "target", project.root / "state")
    project.run("run-operation", inline="drop table if exists {{ ref('a') }}", defer=True, state="state")
    assert project.query("from prod.a") == [(1,)]


@pytest.mark.parametrize("command", ["parse", "list"])
def test_commands_that_never_defer_need_no_state(project, command):
    project.run(command, defer=True, state="not_downloaded_yet")


def test_what_a_build_selected_can_be_looked_up_in_the_graph(project):
    names = "{% for id in selected_resources %}{{ graph.nodes[id].name }}{% endfor %}"
    project.configure({"on-run-start": f"create table log as select '{names}'"})
    unit = "unit_tests: [{name: u, model: a, expect: {rows: [{n: 1}]}}]"
    project.write({"models/a.sql": "select 1 as n", "models/a.yml": unit}).run()
    assert project.query("from log") == [("a",)]


def test_an_ephemeral_model_sends_its_queries_once(project):
    asks = "{{ config(materialized='ephemeral') }} {% do run_query('select 4321') %} select 1"
    project.write({"models/e.sql": asks, "models/a.sql": "from {{ ref('e') }}"})
    assert project.run().statements.count("select 4321") == 1


def test_the_graph_gains_compiled_code_after_it_was_first_read(project):
    code = "{{ graph.nodes['model.shop.a'].compiled_code if execute }}"
    project.configure({"on-run-start": code, "on-run-end": f"create table log as {code}"})
    project.write({"models/a.sql": "select {{ 1 + 1 }}"}).run()
    assert project.query("from log") == [(2,)]
