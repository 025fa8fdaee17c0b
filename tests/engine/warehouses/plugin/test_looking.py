import pytest

from tests.engine.explore.asking import ask
from tests.engine.explore.test_metrics import assert_metrics_work
from tests.engine.review.test_branch import assert_macros_see_edits
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.reports.queries import CUT_MARK, PreviewNode
from tui_transform.engine.warehouses.plugin.dialect import PluginDialect, sql_facts
from tui_transform.engine.warehouses.plugin.errors import PluginError
from tui_transform.engine.warehouses.plugin.sandbox import harmless_script


def test_a_preview(project):
    project.write(
        {"models/m.sql": "select 1 as n, '007' as code, repeat('x', 200000) as long, null::int as no"}
    )
    rows = ask(project, PreviewNode, "m")
    assert rows.rows[0][:2] == ["1", "007"] and rows.rows[0][2].endswith(CUT_MARK) and rows.rows[0][3] is None
    assert [column.name for column in rows.columns] == ["n", "code", "long", "no"]


@pytest.mark.parametrize(
    ("call", "exit_code"),
    [
        ("run_query('commit; drop table dev.kept')", 0),
        ("adapter.add_query('truncate dev.kept')", 0),
        ("adapter.drop_relation(adapter.get_relation(this.database, 'dev', 'kept'))", 0),
        ("drop_schema(this)", 0),
        ("run_query('select 1 into dev.made')", 2),
        ("run_query('delete from dev.kept returning *')", 2),
        ("adapter.tidy()", 2),
    ],
)
def test_a_command_that_looks_leaves_a_write_out_or_refuses_it(homemade, call, exit_code):
    homemade.query("create schema dev; create table dev.kept as select 1")
    homemade.write({"models/m.sql": f"{{% do {call} %}} select 1"})
    assert "only reads" in homemade.run(Command.COMPILE, exit_code=exit_code).text
    assert homemade.relations() == ["kept"] and homemade.query("table dev.kept")


def test_a_method_that_needs_no_connection_may_be_called(homemade):
    homemade.write({"models/m.sql": "select {{ adapter.doubled(21) }}"})
    assert ask(homemade, PreviewNode, "m").rows == [["42"]]


def test_what_a_function_writes_is_not_committed(project):
    project.query("create schema dev; create table dev.kept as select 1")
    project.query("create function dev.wipe() returns void language sql as 'delete from dev.kept'")
    calls = (
        "{% do run_query('commit') %}{% do run_query('select dev.wipe(); commit') %}{{ adapter.commit() }}"
    )
    project.write({"models/m.sql": f"{calls} select 1"}).run(Command.COMPILE)
    assert project.query("table dev.kept") == [(1,)]


@pytest.mark.parametrize(
    ("kind", "quote", "harmless", "harmful"),
    [
        ("bigquery", "`", "select '''a';drop table t''' # ;drop table t", "begin drop table t; end"),
        ("spark", "`", r"select 'a\'; drop table t'", "from t insert overwrite u select *"),
        ("trino", '"', "set session a = 'b'", r"select 'a\'; call p() --'"),
        ("snowflake", '"', "select $$; drop table t$$", "select 1 ->> drop table t"),
        ("unheard_of", '"', "begin transaction", "call anything()"),
    ],
)
def test_statements_end_where_the_warehouse_ends_them(kind, quote, harmless, harmful):
    syntax = PluginDialect(sql_facts([kind], quote, None)).syntax
    assert harmless_script(harmless, syntax) == harmless
    with pytest.raises(TransformError, match="would change"):
        harmless_script(harmful, syntax)


@pytest.mark.parametrize(
    "message",
    [
        "line 2:3: Column 'nope' cannot be resolved",
        "Unrecognized name: nope at [2:3]",
        "[UNRESOLVED_COLUMN] SQLSTATE: 42703; line 2 pos 2",
        "error line 2 at position 2\ninvalid identifier",
        "Syntax error: failed at position 10",
        "no such column\nLINE 2:   nope",
    ],
)
def test_the_ways_to_say_where_an_error_is(message):
    assert PluginError(Exception(message), "Database", "select\n  nope").offset == 9


def test_a_review_and_a_metric_query(project):
    assert_macros_see_edits(project)
    assert_metrics_work(project)
