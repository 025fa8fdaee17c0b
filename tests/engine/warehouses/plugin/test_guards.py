import pytest

from tests.engine.explore.asking import ask
from tests.engine.review.test_dry_run import dry_run
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.reports.queries import DiffNode, FailingRows


def incremental(rows, names, extra="json", **config):
    settings = ", ".join(f"{key}={value!r}" for key, value in config.items())
    query = f"select *, '{{}}'::{extra} as extra from (values {rows}) t({names})"
    return {"models/m.sql": f"{{{{ config(materialized='incremental', {settings}) }}}} {query}"}


def snapshot(rows, key="id"):
    config = f"unique_key={key!r}, strategy='check', check_cols=['v'], hard_deletes='invalidate'"
    query = f"select *, '{{}}'::json as extra from (values {rows}) t(id, part, v)"
    return {"snapshots/h.sql": f"{{% snapshot h %}}{{{{ config({config}) }}}} {query} {{% endsnapshot %}}"}


def test_a_seeds_table_follows_its_file_and_keeps_its_views(project):
    project.write({"seeds/s.csv": "code,n\n1,2\n", "models/v.sql": "select code from {{ ref('s') }}"}).run()
    project.write({"seeds/s.csv": "n,code\n12345678901234567.89,7\n"}).run(Command.SEED)
    assert project.query("select n::text, (table dev.v) from dev.s") == [("12345678901234567.89", 7)]

    project.write({"seeds/s.csv": "code,n,more\n007,1,3000000000\n"})
    assert "--full-refresh --select s+" in project.run(Command.SEED, exit_code=1).text
    assert project.query("table dev.v") == [(7,)]
    project.query("drop view dev.v")
    project.run(Command.SEED)
    assert project.query("table dev.s") == [("007", 1, 3000000000)]


@pytest.mark.parametrize("strategy", ["merge", "delete+insert"])
def test_null_keys_match_or_are_refused(project, strategy):
    def run(rows, **expected):
        model = incremental(rows, "a, b, n", unique_key=["a", "b"], incremental_strategy=strategy)
        return project.write(model).run(**expected)

    run("(1, 'x', 1), (1, null, 1), (0, null, 1), (null, null, 1)")
    run("(1, 'x', 2), (1, null, 2), (1, '0', 2), (null, null, 1)")
    rows = [(0, None, 1), (1, "0", 2), (1, "x", 2), (1, None, 2), (None, None, 1)]
    assert project.query("select a, b, n from dev.m order by 1, 2") == rows
    assert "enable_truthy_nulls_equals_macro" in run("(null::int, null, 3)", exit_code=1).text


def test_a_null_key_outside_the_predicates_is_not_replaced(project):
    config = {"unique_key": ["a", "b"], "incremental_predicates": ["n > 1"]}
    for rows in ("(1, null::int, 1), (2, null, 2)", "(1, null::int, 9), (2, null, 9)"):
        project.write(incremental(rows, "a, b, n", **config)).run()
    assert project.query("select a, n from dev.m order by 1, 2") == [(1, 1), (1, 9), (2, 9)]


def test_a_row_outside_its_batch_is_refused(project):
    """The plugin's own strategy needs a key, and a merge loses no row."""
    keyless = "{% macro get_incremental_microbatch_sql(a) %}{{ get_incremental_append_sql(a) }}{% endmacro %}"
    files = {
        "macros/keyless.sql": keyless,
        "models/events.sql": "{{ config(event_time='day') }} select date '2025-01-02' as day",
        "models/m.sql": """
            {{ config(materialized='incremental', incremental_strategy='microbatch',
                      event_time='day', batch_size='day', begin='2025-01-01') }}
            select day + 1 as day from {{ ref('events') }}
        """,
    }
    run = project.write(files).run(event_time_start="2025-01-01", event_time_end="2025-01-03", exit_code=1)
    assert "outside the batch" in run.text and project.query("table dev.m") == []


def test_a_build_stops_if_a_check_that_failed_has_undone_its_hook(project):
    project.query("create table public.audit (n int)")
    project.configure({"snapshots": {"+pre-hook": "insert into public.audit values (1)"}})
    [(name, code)] = snapshot("(1, 1, 1)").items()
    clashing = code.replace("select *", "select *, 1 as __dbt_count")  # which the check of keys also makes
    assert "ambiguous" in project.write({name: clashing}).run(exit_code=1).text
    assert project.relations() == []


def test_a_value_is_not_rounded_and_types_that_lose_nothing_cost_no_query(project):
    project.write(incremental("(3, 1::bigint, array[1::bigint])", "price, n, list")).run()
    sent = project.write(incremental("(4, 1, array[1])", "price, n, list")).run().statements
    assert not any("max(case when" in sql and "__dbt_tmp" in sql for sql in sent)
    refused = project.write(incremental("(2.49, 1, array[1])", "price, n, list")).run(exit_code=1)
    assert "'price' cannot hold" in refused.text
    assert project.query("select price from dev.m order by 1") == [(3,), (4,)]


def test_a_snapshot_refuses_duplicates_and_rounding(project):
    assert "duplicate" in project.write(snapshot("(1, 1, 1), (1, 1, 2)")).run(exit_code=1).text
    assert project.relations() == []
    project.write(snapshot("(1, 1, 1)")).run()
    assert "duplicate" in project.write(snapshot("(1, 1, 2), (1, 1, 3)")).run(exit_code=1).text
    assert "'v' cannot hold" in project.write(snapshot("(1, 1, 2.5)")).run(exit_code=1).text
    assert project.query("select v, dbt_valid_to from dev.h") == [(1, None)]


def test_a_snapshot_matches_keys_that_are_partly_null(project):
    project.write(snapshot("(null, 1, 1), (2, null, 1), (3, null, 1)", ["id", "part"])).run()
    project.write(snapshot("(null, 1, 1), (2, null, 2)", ["id", "part"])).run()
    versions = project.query("select id, v, dbt_valid_to is null from dev.h order by 1, 2")
    assert versions == [(2, 1, False), (2, 2, True), (3, 1, False), (None, 1, True)]


def test_failing_rows_are_whole_and_an_apostrophe_is_accepted(project):
    test = "{accepted_values: {name: known, arguments: {values: [it's]}}}"
    project.write(
        {
            "models/m.sql": "select * from (values (1, 'it''s'), (2, 'other')) t(id, note)",
            "models/m.yml": f"models: [{{name: m, columns: [{{name: note, data_tests: [{test}]}}]}}]",
        }
    ).run(exit_code=1)
    assert ask(project, FailingRows, "known").rows == [["2", "other"]]


def test_a_diff_matches_null_keys(project):
    rows = "(1, current_date, 'a', {}), (null, null, null, 1.5::float8)"
    project.write(
        incremental(rows.format(1), "id, day, name, x", "jsonb", unique_key=["id", "day", "name"])
    ).run()
    project.write(incremental(rows.format(2), "id, day, name, x", "jsonb", unique_key=["id", "day", "name"]))
    diff = ask(project, DiffNode, "m")
    assert (diff.key, diff.added, diff.removed) == (["id", "day", "name"], 0, 0)
    assert diff.changed_cells == {"x": 1} and diff.samples[0].after[3] == "2.0"


def test_a_partial_build_never_passes_for_a_whole_one(project):
    newer = "{% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}"
    project.write(
        {
            "seeds/s.csv": "id\n1\n2\n",
            "models/v.sql": "select * from {{ ref('s') }}",
            "models/m.sql": "{{ config(materialized='incremental') }} select * from {{ ref('v') }} " + newer,
        }
    ).run(empty=True)
    assert "dbt_mark" not in project.cli("orphans")
    assert "built afresh" in project.run().text
    assert project.query("table dev.m") == [(1,), (2,)] and project.relations() == ["m", "s", "v"]

    project.run(select="v", empty=True)
    assert "reads a partial build" in project.run(select="m", exit_code=1).text
    project.query("drop view dev.v")
    project.run()
    assert project.relations() == ["m", "s", "v"]


def test_a_dry_run_shows_the_plugins_statements_and_writes_nothing(project):
    files = {"seeds/s.csv": "id\n1\n", "models/v.sql": "select * from {{ ref('s') }}"}
    project.write(files | incremental("(1, 3)", "id, price", unique_key="id") | snapshot("(1, 1, 1)"))
    assert set(dry_run(project).statuses.values()) == {"success"}
    assert project.query("select 1 from pg_namespace where nspname = 'dev'") == []

    project.run()
    project.write({"seeds/s.csv": "id\n2.5\n"} | incremental("(2, 4)", "id, price", unique_key="id"))
    run = dry_run(project.write(snapshot("(1, 1, 2)")))
    assert set(run.statuses.values()) == {"success"}
    assert '."m" ("id", "price", "extra")' in run.text and "adapter.rename_relation(" in run.text
    lossy = dry_run(project.write(incremental("(2, 2.49)", "id, price")), "m", exit_code=1)
    assert "'price' cannot hold" in lossy.text
    held = "select (table dev.v), (select id from dev.m), (select v from dev.h)"
    assert project.query(held) == [(1, 1, 1)] and project.relations() == ["h", "m", "s", "v"]


def test_orphans_and_column_lineage(project):
    project.write(
        {"models/a.sql": "select 1::int as n", "models/b.sql": "select * from {{ ref('a') }}"}
    ).run()
    project.query('create table dev."Old" ()')
    assert '"dev"."Old";' in project.cli("orphans")
    assert "a.n" in project.cli("lineage --column b.n")
