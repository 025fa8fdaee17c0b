"""Whatever the source and the config do, a key has one open version, and its versions follow one another."""

import random
from itertools import groupby, pairwise

import pytest

CHECK = {"strategy": "check", "check_cols": ["plan"]}
TIMESTAMP = {"strategy": "timestamp", "updated_at": "seen"}
STRATEGIES = [CHECK, CHECK | {"updated_at": "seen"}, CHECK | {"check_cols": "all"}, TIMESTAMP]
MARKERS = [None, "'9999-12-31'::timestamp", "'2999-01-01'::timestamp", "'1900-01-01'::timestamp"]


def take(project, rows, config, extra=""):
    """Each row is a key, a plan and the year in which it last changed."""
    values = ", ".join(map(str, rows)).replace("None", "null")
    query = (
        f"select id, plan, (yr::varchar || '-01-01')::timestamp as seen {extra}\n"
        f"from (values {values}) as t (id, plan, yr)"
    )
    take_query(project, query, config)


def take_query(project, query, config):
    body = f"{{{{ config({ {'unique_key': 'id'} | config }) }}}} {query}"
    project.write({"snapshots/h.sql": f"{{% snapshot h %}}{body}{{% endsnapshot %}}"}).run("snapshot")


def size(project):
    return project.query("select count(*) from dev.h")[0][0]


def is_open(marker):
    return f"coalesce(dbt_valid_to = {marker or 'null'}, dbt_valid_to is null)"


def current(project, marker=None):
    """Checks the history, and gives the plan of each key that has an open version."""
    versions = project.query(
        f"select id, plan, dbt_valid_from, dbt_valid_to, {is_open(marker)} from dev.h order by 1, 3, 5, 4"
    )
    plans = {}
    for key, group in groupby(versions, lambda version: version[0]):
        history = list(group)
        assert all(still_open or start <= end for _, _, start, end, still_open in history), history
        for (*_, end, still_open), (_, _, next_start, *_) in pairwise(history):
            assert not still_open and end <= next_start, history
        if history[-1][4]:
            plans[key] = history[-1][1]
    return plans


def change_at_random(dice, source, config):
    """The timestamp strategy is owed a later time with every change. The others are owed nothing."""
    for key in range(1, 5):
        plan, year, there = source[key]
        there = there != (dice.random() < 0.3)
        if there and dice.random() < 0.5:
            plan += 1
            year += dice.choice([1, 2, 15] if config["strategy"] == "timestamp" else [-3, 0, 1])
        source[key] = (plan, year, there)


@pytest.mark.parametrize("seed", range(8))
def test_random_histories(project, seed):
    project.profile(schema="dev")
    dice = random.Random(seed)
    source = dict.fromkeys(range(5), (0, 2005, True))
    hard_deletes = "new_record"  # the first build must make its column
    marker = None
    for _ in range(9):
        config = dice.choice(STRATEGIES) | {"hard_deletes": hard_deletes, "dbt_valid_to_current": marker}
        change_at_random(dice, source, config)
        rows = [(key, plan, year) for key, (plan, year, there) in source.items() if there]
        take(project, rows, config)
        plans = current(project, marker)
        assert all(plans.get(key) == plan for key, plan, _ in rows)
        deleted = project.query(f"select id from dev.h where dbt_is_deleted = 'True' and {is_open(marker)}")
        live = plans.keys() - {key for (key,) in deleted}
        present = {key for key, *_ in rows}
        assert live >= present if hard_deletes == "ignore" else live == present
        hard_deletes = dice.choice(["ignore", "invalidate", "new_record"])
        marker = dice.choice(MARKERS)
    before = size(project)
    take(project, rows, config)
    assert size(project) == before


@pytest.mark.parametrize(("old", "new"), [(1, 0), (1, 2), (0, 1), (3, 0)])
def test_open_versions_stay_current_under_another_marker(anywhere, old, new):
    take(anywhere, [(1, 1, 2020), (2, 1, 2020)], CHECK | {"dbt_valid_to_current": MARKERS[old]})
    take(anywhere, [(1, 1, 2020), (2, 2, 2020)], CHECK | {"dbt_valid_to_current": MARKERS[new]})
    assert current(anywhere, MARKERS[new]) == {1: 1, 2: 2} and size(anywhere) == 3


@pytest.mark.parametrize("hard_deletes", ["invalidate", "new_record"])
def test_a_row_that_returns_starts_after_its_deletion_and_still_changes(anywhere, hard_deletes):
    for second in ([(2, 1, 2020)], [], [(2, 1, 2020)], [(2, 2, 2021)]):
        take(anywhere, [(1, 1, 2020), *second], TIMESTAMP | {"hard_deletes": hard_deletes})
    assert current(anywhere) == {1: 1, 2: 2}
    assert anywhere.query("select count(distinct dbt_scd_id) from dev.h")[0][0] == size(anywhere)


@pytest.mark.parametrize("hard_deletes", ["invalidate", "new_record"])
def test_a_row_dated_in_the_future_does_not_end_before_it_starts(project, hard_deletes):
    project.profile(schema="dev")
    for second in ([(2, 1, 2900)], []):
        take(project, [(1, 1, 2020), *second], TIMESTAMP | {"hard_deletes": hard_deletes})
    ended = "select year(dbt_valid_from), year(dbt_valid_to) from dev.h where dbt_valid_to is not null"
    assert project.query(ended) == [(2900, 2900)]


def test_an_end_in_the_future_at_which_a_version_starts_is_no_marker(project):
    """Any version of a NULL key may be open, so only its end tells."""
    project.profile(schema="dev").configure({"flags": {"enable_truthy_nulls_equals_macro": True}})
    for row in ((None, 1, 2020), (None, 2, 2900)):
        take(project, [(1, 1, 2020), row], TIMESTAMP | {"dbt_valid_to_current": MARKERS[1]})
    take(project, [(1, 1, 2020), (None, 2, 2900)], TIMESTAMP)
    versions = project.query("select plan, year(dbt_valid_to) from dev.h where id is null order by plan")
    assert versions == [(1, 2900), (2, None)]


@pytest.mark.parametrize("year", [2019, None])
def test_a_change_with_an_earlier_time_or_none_starts_when_it_is_seen(anywhere, year):
    for row in ((1, 1, 2020), (1, 2, year)):
        take(anywhere, [row], CHECK | {"updated_at": "seen"})
    assert current(anywhere) == {1: 2}


@pytest.mark.parametrize("updated_at", ["seen", "coalesce(seen, null)", "touched"])
def test_after_a_move_to_timestamps_only_changed_rows_get_a_version(anywhere, updated_at):
    take(anywhere, [(1, 1, 2020), (2, 1, 2020)], CHECK)
    config = TIMESTAMP | {"updated_at": updated_at}
    for _ in range(2):
        take(anywhere, [(1, 1, 2020), (2, 2, 2021)], config, ", (yr::varchar || '-01-01')::date as touched")
    assert current(anywhere) == {1: 1, 2: 2} and size(anywhere) == 3


def test_a_column_that_leaves_is_one_change_for_the_rows_that_had_a_value(anywhere):
    rows = [(1, 1, 2020), (2, 1, 2020)]
    for extra in (", nullif(id, 2) as fax", "", ""):
        take(anywhere, rows, CHECK | {"check_cols": "all"}, extra)
    assert anywhere.query("select id, fax, dbt_valid_to is null from dev.h order by 1, 3") == [
        *((1, 1, False), (1, None, True), (2, None, True))
    ]


@pytest.mark.parametrize(
    ("hook", "versions"), [("update {{ this }} set tier = 1", 1), ("{{ grade() }}", 1), ("", 2)]
)
def test_a_column_that_a_hook_or_a_default_fills_is_not_a_change_at_every_run(project, hook, versions):
    grade = "{% macro grade() %} update {{ this }} set tier = 1 {% endmacro %}"
    project.profile(schema="dev").write({"macros/grade.sql": grade})
    config = CHECK | {"check_cols": "all"}
    take(project, [(1, 1, 2020)], config)
    project.query("alter table dev.h add column tier int default 1")
    for _ in range(3):
        take(project, [(1, 1, 2020)], config | {"post_hook": hook})
    assert size(project) == versions


@pytest.mark.parametrize("moments", [("5", "3", "999"), ("'2024-05'", "'2024-03'", "'9999'")])
def test_times_may_be_numbers_or_text(project, moments):
    project.profile(schema="dev")
    first, earlier, marker = moments
    config = CHECK | {"updated_at": "seen"}
    take_query(
        project, f"select 1 as id, 1 as plan, {first} as seen", config | {"dbt_valid_to_current": marker}
    )
    take_query(project, f"select 1 as id, 2 as plan, {earlier} as seen", config)
    assert current(project) == {1: 2}


def test_a_history_that_already_overlaps_goes_on_and_is_not_rewritten(project):
    take(project.profile(schema="dev"), [(1, 1, 2020)], TIMESTAMP)
    project.query("""
        insert into dev.h values
            (1, 7, '2021-01-01', 'ends before it starts', '2021-01-01', '2021-01-01', '1970-01-01'),
            (1, 8, '2019-01-01', 'has an old marker', '2019-01-01', '2019-01-01', '9999-12-31'),
            (1, 2, '2022-01-01', 'is open too', '2022-01-01', '2022-01-01', null)
    """)
    take(project, [(1, 2, 2022)], TIMESTAMP)
    take(project, [(1, 3, 2023)], TIMESTAMP)
    assert project.query("select plan, year(dbt_valid_from), year(dbt_valid_to) from dev.h order by all") == [
        *(
            (1, 2020, 2022),
            (2, 2022, 2022),
            (2, 2022, 2023),
            (3, 2023, None),
            (7, 2021, 1970),
            (8, 2019, 9999),
        )
    ]


def test_each_of_two_current_versions_is_deleted_no_earlier_than_it_started(project):
    config = TIMESTAMP | {"hard_deletes": "invalidate"}
    take(project.profile(schema="dev"), [(1, 1, 2020), (2, 1, 2020)], config)
    project.query("insert into dev.h values (2, 2, '2900-01-01', 'x', '2900-01-01', '2900-01-01', null)")
    take(project, [(1, 1, 2020)], config)
    ends = project.query("select year(dbt_valid_to) = 2900 from dev.h where id = 2 order by plan")
    assert ends == [(False,), (True,)]
