from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from tests.support import TABLES
from tui_transform.engine.warehouses.duckdb.adapter import DuckDBAdapter

pytestmark = pytest.mark.also_on_postgres

KEYED = ["delete+insert", "merge"]


@pytest.fixture
def build(project):
    """Run the model `totals` with this query, and give its rows, or its error."""

    def build(query, *, fails=False, run=None, **config):
        project.write(
            {"models/totals.sql": f"{{{{ config({config | {'materialized': 'incremental'}}) }}}}\n{query}"}
        )
        finished = project.run("run", exit_code=int(fails), **(run or {}))
        return finished.text if fails else rows(project)

    return build


def rows(project):
    return project.query("select * from totals as t order by t")


def values(tuples, columns="id, n"):
    return f"select * from (values {tuples}) t({columns})"


def test_is_incremental_only_for_an_existing_table_that_is_kept(project, build):
    query = "select {{ is_incremental() }} as again -- a final comment"
    project.query("create view totals as select 1 as n")
    assert build(query) == [(False,)]
    assert build(query) == [(False,), (True,)]
    assert build(query, run={"full_refresh": True}, full_refresh=False) == [(False,), (True,), (True,)]
    assert build(query, run={"full_refresh": True}) == [(False,)]


def test_append_ignores_the_key_and_matches_columns_by_name(build):
    build("select 1 as id, 5 as n")
    assert build("select 6 as n, 1 as id", incremental_strategy="append", unique_key="id") == [(1, 5), (1, 6)]


@pytest.mark.parametrize("strategy", KEYED)
@pytest.mark.parametrize("key", [["shop", "promo"], "shop, promo"])
def test_a_key_that_is_partly_null_matches(build, strategy, key):
    config = {"incremental_strategy": strategy, "unique_key": key}
    build(values("(1, 'x', 5), (1, null, 7), (null, null, 8)", "shop, promo, n"), **config)
    assert build(values("(1, null, 70), (null, null, 8), (2, 'x', 9)", "shop, promo, n"), **config) == [
        *((1, "x", 5), (1, None, 70), (2, "x", 9), (None, None, 8))
    ]


def test_a_key_may_be_an_expression(build):
    build(values("('a', 1), ('b', 1)"))
    assert build(values("('A', 2)"), unique_key="concat(lower(id), ',')") == [("A", 2), ("b", 1)]


@pytest.mark.parametrize(
    ("strategy", "predicate"),
    [
        ("delete+insert", "n > 1 or n < 0"),
        ("delete+insert", "totals.n > 1"),
        ("delete+insert", "DBT_INCREMENTAL_TARGET.n > 1"),
        ("merge", "DBT_INTERNAL_DEST.n > 1"),
    ],
)
def test_predicates_limit_the_rows_that_are_replaced(build, strategy, predicate):
    build(values("(1, 1), (2, 2), (3, -1)"))
    config = {"incremental_strategy": strategy, "unique_key": "id", "incremental_predicates": [predicate]}
    assert build(values("(1, 9), (2, 9)"), **config) == [(1, 1), (1, 9), (2, 9), (3, -1)]


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"merge_update_columns": ["a"]}, [(1, 5, 1), (2, 1, 1), (3, 5, 5)]),
        ({"merge_exclude_columns": ["A"]}, [(1, 1, 5), (2, 1, 1), (3, 5, 5)]),
        (
            {"merge_update_set_expressions": {"a": "DBT_INTERNAL_DEST.a + 1"}},
            [(1, 2, 5), (2, 1, 1), (3, 5, 5)],
        ),
        ({"merge_update_condition": "false", "merge_insert_condition": "false"}, [(1, 1, 1), (2, 1, 1)]),
        (
            {"unique_key": None, "merge_on_using_columns": ["id"], "merge_returning_columns": ["id"]},
            [(1, 5, 5), (2, 1, 1), (3, 5, 5)],
        ),
        ({"unique_key": None}, [(1, 1, 1), (1, 5, 5), (2, 1, 1), (3, 5, 5)]),
        (
            {
                "merge_clauses": {
                    "when_matched": [{"action": "delete", "condition": ["DBT_INTERNAL_SOURCE.a = 5"]}],
                    "when_not_matched": [
                        {"by": "source", "action": "update", "set_expressions": {"b": "0"}},
                        {
                            "action": "insert",
                            "mode": "explicit",
                            "insert": {"columns": ["id"], "values": ["7"]},
                        },
                    ],
                }
            },
            [(2, 1, 0), (7, None, None)],
        ),
    ],
)
@pytest.mark.duckdb_only
def test_merge_options(build, config, expected):
    build(values("(1, 1, 1), (2, 1, 1)", "id, a, b"))
    config = {"incremental_strategy": "merge", "unique_key": "id"} | config
    assert build(values("(1, 5, 5), (3, 5, 5)", "id, a, b"), **config) == expected


@pytest.mark.parametrize(
    ("config", "says"),
    [
        ({"merge_update_columns": ["n"], "merge_exclude_columns": ["id"]}, "but not both"),
        ({"merge_update_columns": ["nope"]}, "nope"),
        ({"merge_update_set_expressions": {"nope": "1"}}, "nope"),
        ({"merge_clauses": {"when_matched": [{"action": "upsert"}]}}, "'upsert'"),
        ({"merge_clauses": {"when_matched": [{"action": "error", "error_message": "it's new"}]}}, "it's new"),
    ],
)
@pytest.mark.duckdb_only
def test_bad_merges_are_refused(build, config, says):
    build(values("(1, 1)"))
    assert says in build(
        values("(1, 2)"), fails=True, incremental_strategy="merge", unique_key="id", **config
    )


def test_a_merge_does_not_choose_between_two_updates_of_a_row(project, build):
    config = {"incremental_strategy": "merge", "unique_key": "id"}
    build(values("(1, 1)"))
    assert "duplicate" in build(values("(1, 2), (1, 3)"), fails=True, **config)
    assert build(values("(1, 2), (1, 2)"), **config) == [(1, 2)]


@pytest.mark.parametrize(
    ("strategy", "says"),
    [("marge", "Did you mean 'merge'"), ("insert_overwrite", "has no incremental strategy")],
)
def test_an_unknown_strategy_fails_the_first_run(build, strategy, says):
    assert says in build("select 1 as n", fails=True, incremental_strategy=strategy)


@pytest.mark.parametrize(
    "call",
    [
        "default__get_merge_sql(a.target_relation, a.temp_relation, 'id', a.dest_columns)",
        "dbt.get_merge_sql(a.target_relation, a.temp_relation, ['id'], a.dest_columns, predicates=['true'])",
        "get_delete_insert_merge_sql(a.target_relation, a.temp_relation, 'id', a.dest_columns, none)",
        "get_insert_overwrite_merge_sql(a.target_relation, a.temp_relation, a.dest_columns, ['id = 1'])",
    ],
)
def test_a_custom_strategy_can_use_the_public_macros(project, build, call):
    project.write(
        {"macros/s.sql": f"{{% macro get_incremental_own_sql(a) %}}{{{{ {call} }}}}{{% endmacro %}}"}
    )
    build(values("(1, 1), (2, 2)"))
    assert build(values("(1, 9), (3, 3)"), incremental_strategy="own") == [(1, 9), (2, 2), (3, 3)]


@pytest.mark.parametrize("strategy", KEYED)
@pytest.mark.parametrize(
    ("policy", "query", "expected"),
    [
        ("ignore", "select 2 as id, 2 as old, 3 as new", [(1, 1), (2, 2)]),
        ("append_new_columns", "select 2 as ID, 3 as new", [(1, 1, None), (2, None, 3)]),
        ("sync_all_columns", "select 2.5 as id, 3 as new", [(Decimal("1.0"), None), (Decimal("2.5"), 3)]),
        ("fail", "select 2 as old, 2 as id", [(1, 1), (2, 2)]),
    ],
)
def test_schema_changes(build, strategy, policy, query, expected):
    build("select 1 as id, 1 as old")
    assert build(query, on_schema_change=policy, incremental_strategy=strategy, unique_key="id") == expected


@pytest.mark.duckdb_only
def test_on_schema_change_fail_names_the_differences(build):
    build("select 1 as id, 1 as old")
    text = build("select 1::bigint as id, 1 as new", fails=True, on_schema_change="fail")
    assert "Only in the query: new" in text and "Only in the table: old" in text and "id BIGINT" in text


@pytest.mark.duckdb_only
def test_columns_of_an_indexed_table_can_be_synced(project, build):
    config = {"on_schema_change": "sync_all_columns", "indexes": [{"columns": ["id"]}]}
    build("select 1 as old, 1 as n, 1 as id", **config)
    assert build("select 2::bigint as n, 2 as id", **config) == [(1, 1), (2, 2)]
    assert project.query("select count(*) from duckdb_indexes()") == [(1,)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("3", "2.49"),
        ("3", "3000000000"),
        ("3", "'007'"),
        ("3", "'2.5'"),
        ("1.5", "1.25"),
        ("1::float", "0.1::float8"),
        ("1::float8", "9007199254740993"),
        ("true", "2"),
        ("date '2024-01-01'", "timestamp '2024-01-02 03:00'"),
        ("date '2024-01-01'", "'2024-01-02 03:00'"),
        ("timestamp_s '2024-01-01'", "timestamp '2024-01-02 03:00:00.5'"),
        ("[1]", "[1.5]"),
        ("{'a': 1}", "{'a': 1, 'b': 2}"),
        ("[1]", "'[1.5]'"),
        ("[1]", "'[1, x]'"),
        ("[1]::int[1]", "'[1.5]'"),
        ("[[1]]", "'[[1], [2, 2.5]]'"),
        ("[date '2024-01-01']", "'[2024-01-02 03:00:00]'"),
        ("{'a b': [1]}", """'{"a b": [1.5]}'"""),
        ("map {'a': 1}", "'{a=1.5}'"),
        ("map {1: 'a'}", "'{1.5=a}'"),
        ("timestamp '2024-01-01'", "'2024-01-02 03:00:00.123456789'"),
        ("time '03:00'", "'03:00:00.123456789'"),
        ("time '03:00'", "'2024-01-02 03:00:00'"),
        ("1::hugeint", "'123456789012345678901234.5'"),
        ("1::bignum", "'1.5'"),
    ],
)
@pytest.mark.duckdb_only
def test_a_value_that_would_change_to_fit_is_refused(project, build, old, new):
    before = build(f"select {old} as price")
    text = build(f"select {new} as price, 1 as extra", fails=True, on_schema_change="append_new_columns")
    assert "'price'" in text and "--full-refresh" in text
    assert rows(project) == before


@pytest.mark.duckdb_only
def test_a_type_change_that_loses_nothing_goes_through(build):
    columns = "a, b, c, d, e, f, g"
    build(values("(1, 1.50, 'x', date '2024-01-01', 1, 1::float8, 1)", columns))
    changed = "(2.00, 2.5::float8, 7, timestamp '2024-01-02', '4.0', 19.99, null)"
    assert build(values(changed, columns))[1] == (2, Decimal("2.50"), "7", date(2024, 1, 2), 4, 19.99, None)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("[1, null]", "[1.0, NULL]"),
        ("[]::int[]", "[]"),
        ("{'a': ['007'], 'b': 2}", '{"a": ["007"], "b": 2}'),
        ("map {1: 2.5}", "{1=2.50}"),
        ("time '03:00'", "03:00:00.000000000"),
        ("timestamp_ns '2024-01-02 03:00:00.123456789'", "2024-01-02 03:00:00.123456789"),
        ("123456789012345678901234", "123456789012345678901234.0"),
    ],
)
@pytest.mark.duckdb_only
def test_text_that_spells_a_value_of_the_column_goes_through(project, build, value, text):
    build(f"select {value} as v")
    build(f"select * from (values ('{text}'), (null)) t(v)")
    assert project.query("select count(v), count(distinct v) from totals") == [(2, 1)]


@pytest.mark.parametrize("strategy", KEYED)
@pytest.mark.parametrize(("old", "new"), [("'007'", "7"), ("9007199254740993", "9007199254740992::float8")])
def test_a_key_of_another_type_does_not_replace_a_different_key(project, build, strategy, old, new):
    config = {"unique_key": "ID", "incremental_strategy": strategy}
    before = build(f"select {old} as id", **config)
    assert "cast the key" in build(f"select {new} as id", fails=True, **config)
    assert rows(project) == before


@pytest.mark.duckdb_only
def test_a_number_replaces_the_text_key_that_spells_it(build):
    build(values("('7', '007')"), unique_key="id")
    assert build(values("(7, 2)"), unique_key="id") == [("7", "2")]


@pytest.mark.duckdb_only
def test_a_column_that_began_as_bare_nulls_takes_values(build):
    build("select 1 as id, null as n")
    assert build("select 2 as id, 5 as n") == [(1, None), (2, 5)]


def test_syncing_does_not_round_the_rows_that_are_there(build):
    build("select 2.49 as price")
    assert "2.49" in build("select 3 as price", fails=True, on_schema_change="sync_all_columns")


@pytest.mark.parametrize("transactional_ddl", [True, False])
def test_a_failed_insert_brings_the_deleted_rows_back(project, build, monkeypatch, transactional_ddl):
    monkeypatch.setattr(DuckDBAdapter, "transactional_ddl", transactional_ddl)
    project.query("create table totals (id int, n int not null); insert into totals values (1, 1)")
    assert "null" in build("select 1 as id, null::int as n", fails=True, unique_key="id").lower()
    assert rows(project) == [(1, 1)]


def test_a_failed_hook_undoes_the_rows_and_the_new_column(project, build):
    build("select 1 as id")
    build(
        "select 2 as id, 2 as n", fails=True, on_schema_change="append_new_columns", post_hook="select nope"
    )
    assert rows(project) == [(1,)]


@pytest.mark.parametrize("flag", [{"empty": True}, {"sample": "1 day"}])
@pytest.mark.parametrize("full_refresh", [False, True])
def test_a_trial_run_leaves_a_filled_table_alone(build, flag, full_refresh):
    build("select 1 as id, 1 as n")
    config = {
        "unique_key": "id",
        "on_schema_change": "sync_all_columns",
        "post_hook": "delete from {{ this }}",
    }
    run = flag | {"full_refresh": full_refresh}
    assert build("select 1 as id", run=run, **config) == [(1, 1)]
    assert "nope" in build("select nope", fails=True, run=run)


@pytest.mark.duckdb_only
def test_a_trial_run_spares_the_table_from_a_projects_own_materialization(project, build):
    build("select 1 as id")
    body = "{% call statement('main') %} delete from {{ this }} {% endcall %}"
    opening = "{% materialization incremental, adapter='duckdb' %}"
    project.write({"macros/m.sql": opening + body + "{% endmaterialization %}"})
    assert build("select 2 as id", run={"empty": True}) == [(1,)]
    assert build("select 2 as id") == []


def test_a_contract_is_checked_on_every_run(project, build):
    properties = """
        models:
          - name: totals
            config: {contract: {enforced: true}, on_schema_change: fail}
            columns:
              - {name: id, data_type: int, constraints: [{type: primary_key}]}
              - {name: n, data_type: int}
    """
    project.write({"models/totals.yml": properties})
    build("select 1 as id, 1 as n", unique_key="id")
    assert build("select 1 as id, 2 as n", unique_key="id") == [(1, 2)]
    assert "contract" in build("select 1 as id, 'x' as n", fails=True, unique_key="id")


@pytest.mark.duckdb_only
def test_a_python_model_adds_rows(project):
    model = """
        def model(dbt, session):
            dbt.config(materialized="incremental", unique_key="id")
            again = dbt.is_incremental
            return session.sql(f"select range as id, {again} as again from range({1 + again})")
    """
    project.write({"models/totals.py": model}).run("run")
    project.run("run")
    assert rows(project) == [(0, True), (1, True)]
    assert project.query(TABLES) == [("totals",)]


def test_an_error_in_a_later_run_names_its_line(build):
    build("select 1 as id")
    assert "totals.sql:3" in build("select\n  nope as id", fails=True)


def test_a_batch_adds_no_rows_of_other_batches(project, build):
    batching = {"event_time": "seen", "begin": "2024-01-01", "batch_size": "day"}
    window = {
        "event_time_start": datetime(2024, 1, 1, tzinfo=UTC),
        "event_time_end": datetime(2024, 1, 3, tzinfo=UTC),
    }
    every_day = values("(timestamp '2024-01-01'), (timestamp '2024-01-02')", "seen")
    for _ in range(2):
        assert len(build(every_day, run=window, incremental_strategy="microbatch", **batching)) == 2


def test_a_batch_deletes_no_row_that_a_predicate_protects(build):
    config = {"incremental_strategy": "microbatch", "event_time": "seen", "begin": "2024-01-01"}
    config |= {"batch_size": "day", "incremental_predicates": ["id <> 1"]}
    start = datetime(2024, 1, 1, tzinfo=UTC)
    window = {"event_time_start": start, "event_time_end": start.replace(day=2)}
    build("select unnest(array[1, 2]) as id, timestamp '2024-01-01' as seen", run=window, **config)
    kept = build("select 3 as id, timestamp '2024-01-01' as seen", run=window, **config)
    assert [key for key, _ in kept] == [1, 3]


def test_a_post_hook_can_tell_the_first_build_from_later_ones(build):
    hook = "insert into {{ this }} values ({{ 20 if is_incremental() else 10 }})"
    assert build("select 1 as id", post_hook=hook) == [(1,), (10,)]
    assert build("select 2 as id", post_hook=hook) == [(1,), (2,), (10,), (20,)]


@pytest.mark.parametrize(("macro", "rows"), [("get_merge_sql", [(1,)]), ("duckdb__get_merge_sql", [])])
@pytest.mark.duckdb_only
def test_only_duckdbs_own_merge_macro_replaces_its_merge(project, macro, rows):
    settings = "materialized='incremental', incremental_strategy='merge', unique_key='id'"
    override = "(target, source, key, columns, predicates) %}delete from {{ target }}{% endmacro %}"
    files = {"models/m.sql": "{{ config(" + settings + ") }} select 1 as id"}
    project.write(files | {"macros/merge.sql": "{% macro " + macro + override}).run()
    project.run()
    assert project.query("select * from m") == rows


def test_a_misspelled_excluded_column_is_not_overwritten(project, build):
    config = {"incremental_strategy": "merge", "unique_key": "id", "merge_exclude_columns": ["craeted_at"]}
    build("select 1 as id, 1 as created_at", **config)
    assert "Did you mean 'created_at'" in build("select 1 as id, 2 as created_at", fails=True, **config)
    assert rows(project) == [(1, 1)]


def test_an_excluded_column_that_only_other_models_have_is_a_warning(project, build):
    project.configure({"models": {"+merge_exclude_columns": ["created_at"]}})
    build("select 1 as id, 1 as created_by", incremental_strategy="merge", unique_key="id")
    assert "names 'created_at', which is not a column" in project.run("run").text
