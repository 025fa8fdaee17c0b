from datetime import datetime
from hashlib import md5

import pytest

from tests.support import TABLES

pytestmark = pytest.mark.also_on_postgres

CHECK = {"strategy": "check", "check_cols": ["plan"]}
TIMESTAMP = {"strategy": "timestamp", "updated_at": "seen"}
JANUARY, FEBRUARY = "timestamp '2024-01-01'", "timestamp '2024-02-01'"


@pytest.fixture
def take(project):
    """Snapshot these source rows, and give each version's values and whether it is current, or the error."""

    def take(rows, columns="id, plan", *, fails=False, run=None, **config):
        config = {"unique_key": "id"} | (config if "strategy" in config else CHECK | config)
        body = f"{{{{ config({config}) }}}}\nselect * from (values {rows}) t({columns}) -- the end"
        project.write({"snapshots/history.sql": f"{{% snapshot history %}}{body}{{% endsnapshot %}}"})
        finished = project.run("snapshot", exit_code=int(fails), **(run or {}))
        if fails:
            return finished.text
        shown = columns.removesuffix(", seen")
        end = config.get("snapshot_meta_column_names", {}).get("dbt_valid_to", "dbt_valid_to")
        return project.query(f"select * from (select {shown}, {end} is null from history) as t order by t")

    return take


def test_the_table_has_dbts_columns_and_ids(project, take):
    take(f"(1, 'free', {JANUARY})", "id, plan, seen", **TIMESTAMP)
    take(f"(1, 'gold', {FEBRUARY})", "id, plan, seen", **TIMESTAMP)
    assert project.columns("history") == [
        *("id", "plan", "seen", "dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to")
    ]
    first, second = datetime(2024, 1, 1), datetime(2024, 2, 1)
    assert project.query("select * from history order by seen") == [
        (1, "free", first, md5(b"1|2024-01-01 00:00:00").hexdigest(), first, first, second),
        (1, "gold", second, md5(b"1|2024-02-01 00:00:00").hexdigest(), second, second, None),
    ]
    assert project.query(TABLES) == [("history",)]


@pytest.mark.parametrize("updated_at", ["seen", "coalesce(seen, null)"])
def test_timestamp_goes_by_updated_at_alone(take, updated_at):
    config = TIMESTAMP | {"updated_at": updated_at}
    take(f"(1, 'free', {FEBRUARY}), (2, 'free', null)", "id, plan, seen", **config)
    assert take(f"(1, 'gold', {JANUARY}), (2, 'gold', {JANUARY})", "id, plan, seen", **config) == [
        *((1, "free", True), (2, "free", False), (2, "gold", True))
    ]


def test_check_looks_only_at_its_columns_and_sees_nulls(take):
    take("(1, 'free', 'a'), (2, null, 'a'), (3, null, 'a')", "id, plan, note")
    assert take("(1, 'free', 'b'), (2, 'gold', 'a'), (3, null, 'a')", "id, plan, note") == [
        *((1, "free", "a", True), (2, "gold", "a", True), (2, None, "a", False), (3, None, "a", True))
    ]


@pytest.mark.parametrize(
    ("check_cols", "expected"),
    [(["plan"], [(1, "free", None, True)]), ("all", [(1, "free", 5, True), (1, "free", None, False)])],
)
def test_a_new_column_is_added_and_is_a_change_if_it_is_checked(take, check_cols, expected):
    take("(1, 'free')", check_cols=check_cols)
    assert take("(1, 'free', 5)", "id, plan, seats", check_cols=check_cols) == expected


@pytest.mark.parametrize(
    ("config", "deleted", "revived"),
    [
        ({}, [True], [True]),
        ({"invalidate_hard_deletes": True}, [False], [False, True]),
        ({"hard_deletes": "invalidate"}, [False], [False, True]),
        ({"hard_deletes": "new_record"}, [False, True], [False, False, True]),
    ],
)
def test_hard_deletes(take, config, deleted, revived):
    def versions(rows):
        return [current for key, _, current in take(rows, **config) if key == 2]

    take("(1, 'free'), (2, 'gold')", **config)
    assert versions("(1, 'free')") == versions("(1, 'free')") == deleted
    assert versions("(1, 'free'), (2, 'gold')") == revived


def test_meta_columns_can_be_renamed_and_current_rows_marked(project, take):
    config = {
        "hard_deletes": "new_record",
        "dbt_valid_to_current": "date '9999-12-31'",
        "snapshot_meta_column_names": {"dbt_valid_to": "until", "dbt_is_deleted": "gone"},
    }
    take("(1, 'free'), (2, 'gold')", **config)
    take("(1, 'team', 3)", "id, plan, seats", **config)
    assert project.query(
        "select * from (select id, plan, seats, gone, until > '9999-01-01' from history) as t order by t"
    ) == [
        (1, "free", None, "False", False),
        (1, "team", 3, "False", True),
        (2, "gold", None, "False", False),
        (2, "gold", None, "True", True),
    ]
    assert 'missing configured columns: "dbt_valid_to"' in take("(1, 'free')", fails=True)


def test_keys_with_the_same_hash_keep_their_own_history(take):
    take("('', 'free'), (null, 'free')")
    assert take("('', 'gold'), (null, 'free')") == [
        ("", "free", False),
        ("", "gold", True),
        (None, "free", True),
    ]


def test_rows_that_share_a_key_and_differ_are_shown_and_nothing_is_written(project, take):
    rivals = "(1, 'gold'), (1, 'team'), (2, 'solo')"
    assert "duplicate" in take(rivals, fails=True)
    assert project.query(TABLES) == []
    take("(1, 'free')")
    text = take(rivals, fails=True)
    assert "1  | gold" in text and "1  | team" in text and "solo" not in text
    assert project.query("select plan, dbt_valid_to from history") == [("free", None)]


@pytest.mark.parametrize("key", ["id", ["id", "region"]])
@pytest.mark.parametrize(
    "ids", [(1, 2, 2), (2, 1, 2), (1, "null", "null"), ("null", 1, "null"), (1, "null", 1)]
)
def test_a_shared_key_is_found_in_any_order(project, take, key, ids):
    project.configure({"flags": {"enable_truthy_nulls_equals_macro": True}})
    rows = ", ".join(f"({id_}, null::int, {plan})" for plan, id_ in enumerate(ids))
    assert "duplicate" in take(rows, "id, region, plan", unique_key=key, fails=True)


def test_identical_rows_count_once(take):
    assert take("(1, 'free'), (1, 'free')") == [(1, "free", True)]
    assert take("(1, 'gold'), (1, 'gold')") == [(1, "free", False), (1, "gold", True)]


def test_identical_rows_count_once_in_a_projects_own_staging(project, take):
    macro = """
        {% macro snapshot_staging_table(strategy, source_sql, target) %}
          select 'insert' as dbt_change_type, *
          from ({{ build_snapshot_table(strategy, source_sql) }}) as t
        {% endmacro %}
    """
    project.write({"macros/staging.sql": macro})
    take("(1, 'free')")
    assert take("(2, 'gold'), (2, 'gold')") == [(1, "free", True), (2, "gold", True)]


def test_a_projects_own_merge_is_given_only_current_versions_to_end(project, take):
    macro = """
        {% macro snapshot_merge_sql(target, source, columns) %}
          update {{ target }} as t set dbt_valid_to = s.dbt_valid_to from {{ source }} as s
          where s.dbt_scd_id = t.dbt_scd_id and s.dbt_change_type = 'update';
          insert into {{ target }} ({{ columns | join(', ') }})
          select {{ columns | join(', ') }} from {{ source }} where dbt_change_type = 'insert'
        {% endmacro %}
    """
    project.write({"macros/merge.sql": macro})
    for month in (1, 2, 3):
        take(f"(1, 'free', timestamp '2024-0{month}-01')", "id, plan, seen", **TIMESTAMP)
    ends = project.query("select extract(month from dbt_valid_to) from history order by seen")
    assert ends == [(2,), (3,), (None,)]


def test_a_first_snapshot_counts_the_rows_that_it_keeps(project):
    body = "{{ config(unique_key='id', strategy='check', check_cols='all') }}"
    body += " select * from (values (1), (1), (2)) t(id)"
    project.write({"snapshots/history.sql": "{% snapshot history %}" + body + "{% endsnapshot %}"})
    assert project.run("snapshot").results["history"].adapter_response["rows_affected"] == 2


@pytest.mark.duckdb_only
def test_doubled_current_versions_end_together(project, take):
    take("(1, 'free')")
    project.query("insert into history select * replace ('other' as dbt_scd_id) from history")
    assert take("(1, 'gold')") == [(1, "free", False), (1, "free", False), (1, "gold", True)]


@pytest.mark.duckdb_only
def test_doubled_current_versions_get_one_record_of_their_deletion(project, take):
    take("(1, 'free'), (2, 'gold')", hard_deletes="new_record")
    project.query("insert into history select * replace ('other' as dbt_scd_id) from history where id = 2")
    versions = take("(1, 'free')", hard_deletes="new_record")
    assert versions == [(1, "free", True), (2, "gold", False), (2, "gold", False), (2, "gold", True)]


def test_a_row_without_a_key_that_was_deleted_raises_no_doubt_about_the_next(take):
    for rows in ("(1, 'free'), (null, 'gold')", "(1, 'free')"):
        take(rows, hard_deletes="new_record")
    assert take("(1, 'free'), (null, 'team')", hard_deletes="new_record")[-1] == (None, "team", True)


def test_deletions_cannot_be_recorded_in_a_table_without_their_column(project, take):
    take("(1, 'free')")
    text = take("(1, 'gold')", hard_deletes="new_record", fails=True)
    assert 'missing configured columns: "dbt_is_deleted"' in text
    assert project.query("select plan, dbt_valid_to from history") == [("free", None)]


@pytest.mark.parametrize("first", ["null", "'free'::varchar(4)"])
def test_a_column_grows_to_hold_a_new_version(take, first):
    take(f"(1, {first})")
    assert (1, "platinum", True) in take("(1, 'platinum'::varchar(8))")


def test_a_value_that_would_be_rounded_is_refused(take):
    take("(1, 3)")
    text = take("(1, 2.49)", fails=True)
    assert "'plan'" in text and "2.49" in text and "ALTER TABLE" in text
    assert take("(1, 4.00)") == [(1, 3, False), (1, 4, True)]


@pytest.mark.parametrize("run", [{"empty": True}, {"sample": "1 day"}])
def test_a_trial_run_never_alters_history(take, run):
    take("(1, 'free')", hard_deletes="invalidate")
    assert take("(2, 'gold')", hard_deletes="invalidate", run=run) == [(1, "free", True)]


def test_a_full_refresh_keeps_history_and_a_failed_hook_adds_none(take):
    take("(1, 'free')")
    take("(1, 'team')", post_hook="select nope", fails=True)
    assert take("(1, 'gold')", run={"full_refresh": True}) == [(1, "free", False), (1, "gold", True)]


def test_a_custom_strategy(project, take):
    macro = """
        {% macro snapshot_growth_strategy(node, old, new, settings, exists) %}
          {{ return({'unique_key': 'id', 'updated_at': snapshot_get_time(),
                     'row_changed': new ~ '.plan > ' ~ old ~ '.plan',
                     'scd_id': snapshot_hash_arguments(['id', 'plan'])}) }}
        {% endmacro %}
    """
    project.write({"macros/growth.sql": macro})
    take("(1, 5), (2, 5)", strategy="shop.growth")
    assert take("(1, 4), (2, 6)", strategy="growth") == [(1, 5, True), (2, 5, False), (2, 6, True)]
    assert "snapshot_decay_strategy" in take("(1, 4)", strategy="decay", fails=True)


@pytest.mark.parametrize(
    "name", ["dbt_scd_id", "DBT_VALID_TO", "dbt_unique_key", "dbt_change_type", "dbt_is_there"]
)
@pytest.mark.duckdb_only
def test_the_query_cannot_give_a_column_that_the_snapshot_needs(project, take, name):
    def refused():
        return f"keeps for itself: {name}." in take("(1, 'free', 'x')", f"id, plan, {name}", fails=True)

    assert refused() and project.query(TABLES) == []
    take("(1, 'free')")
    assert refused()


def test_a_renamed_meta_column_frees_its_name(take):
    config = {"snapshot_meta_column_names": {"dbt_updated_at": "noticed"}}
    take("(1, 'free', 'x')", "id, plan, dbt_updated_at", **config)
    assert len(take("(1, 'gold', 'x')", "id, plan, dbt_updated_at", **config)) == 2


def test_the_header_runs_once(take):
    header = "create temp table prepared as select 1;"
    assert take("(1, 'free'), (1, 'free')", sql_header=header) == [(1, "free", True)]


@pytest.mark.parametrize("hard_deletes", ["ignore", "new_record"])
@pytest.mark.duckdb_only
def test_a_number_is_not_taken_for_another_text_key(take, hard_deletes):
    take("('007', 'free')", hard_deletes=hard_deletes)
    assert "value 007" in take("(7, 'gold')", fails=True, hard_deletes=hard_deletes)


def test_an_ended_version_keeps_its_end_when_its_id_comes_back(project, take):
    config = TIMESTAMP | {"hard_deletes": "invalidate"}
    ends = "select dbt_valid_to from history where id = 1 and dbt_valid_to > '2024-02-01'"
    take(f"(1, 'free', {JANUARY})", "id, plan, seen", **config)
    take(f"(2, 'free', {JANUARY})", "id, plan, seen", **config)
    (deleted_at,) = project.query(ends)
    take(f"(1, 'free', {JANUARY})", "id, plan, seen", **config)
    take(f"(1, 'gold', {FEBRUARY})", "id, plan, seen", **config)
    assert project.query(f"{ends} order by 1")[0] == deleted_at


def test_a_view_under_its_name_is_refused_and_kept(project, take):
    project.query("create view history as select 7 as id")
    assert "it is a view, not a table" in take("(1, 'free')", fails=True)
    assert project.query("select * from history") == [(7,)]
