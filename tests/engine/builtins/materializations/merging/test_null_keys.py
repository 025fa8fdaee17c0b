from collections import Counter

import pytest

FLAG = "enable_truthy_nulls_equals_macro"
REFUSED = None
GUEST_1, GUEST_2, GUEST_3 = (None, None, 1), (None, None, 2), (None, None, 3)
SHOP_1, SHOP_2, SHOP_3 = (7, None, 1), (7, None, 2), (7, None, 3)

# The flag, the stored rows, the new ones, and what the table then holds.
CASES = {
    "a different row": (None, [GUEST_1], [GUEST_2], REFUSED),
    "a different row beside an identical one": (None, [GUEST_1], [GUEST_1, GUEST_2], REFUSED),
    "identical rows": (None, [GUEST_1, GUEST_2], [GUEST_1, GUEST_2], [GUEST_1, GUEST_2]),
    "one identical row of two": (None, [GUEST_1, GUEST_2], [GUEST_2], [GUEST_1, GUEST_2]),
    "none stored": (None, [SHOP_1], [GUEST_1, GUEST_2], [SHOP_1, GUEST_1, GUEST_2]),
    "none new": (None, [GUEST_1, GUEST_2, SHOP_1], [SHOP_2], [GUEST_1, GUEST_2, SHOP_2]),
    "part of a key": (None, [SHOP_1], [SHOP_2], [SHOP_2]),
    "part of a key in several rows": (None, [SHOP_1, SHOP_2], [SHOP_3], REFUSED),
    "true": (True, [GUEST_1], [GUEST_2], [GUEST_2]),
    "false": (False, [GUEST_1, GUEST_2], [GUEST_2, GUEST_3], [GUEST_1, GUEST_2, GUEST_3]),
    "false, part of a key": (False, [SHOP_1], [SHOP_2], [SHOP_2]),
    "false, part of a key in several rows": (False, [SHOP_1, SHOP_2], [SHOP_3], [SHOP_1, SHOP_2, SHOP_3]),
}


def query_of(rows):
    values = ", ".join(map(str, rows)).replace("None", "null")
    return f"select a::int as shop, b::int as promo, c::int as n from (values {values}) as t (a, b, c)"


def model(project, rows, **config):
    config = {"materialized": "incremental", "unique_key": ["shop", "promo"]} | config
    return project.write({"models/kept.sql": f"{{{{ config({config}) }}}} {query_of(rows)}"})


def snapshot(project, rows, **config):
    config = {"strategy": "check", "check_cols": ["n"], "unique_key": ["shop", "promo"]} | config
    body = f"{{{{ config({config}) }}}} {query_of(rows)}"
    return project.write({"snapshots/kept.sql": f"{{% snapshot kept %}}{body}{{% endsnapshot %}}"})


def held(project, where="true"):
    return Counter(map(tuple, project.query(f"select shop, promo, n from dev.kept where {where}")))


def run_twice(project, flag, refused):
    project.configure({"flags": {} if flag is None else {FLAG: flag}})
    for _ in range(2):
        assert (FLAG in project.run(exit_code=int(refused)).text) == refused


@pytest.mark.parametrize("strategy", ["merge", "delete+insert"])
@pytest.mark.parametrize(("flag", "stored", "new", "expected"), CASES.values(), ids=CASES)
def test_incrementals(anywhere, strategy, flag, stored, new, expected):
    model(anywhere, stored).run()
    run_twice(model(anywhere, new, incremental_strategy=strategy), flag, expected is REFUSED)
    assert held(anywhere) == Counter(expected or stored)


@pytest.mark.parametrize(("flag", "stored", "new", "expected"), CASES.values(), ids=CASES)
def test_snapshots(anywhere, flag, stored, new, expected):
    # By another key, the first run leaves several current rows of a NULL key, as dbt does.
    snapshot(anywhere, stored, unique_key=["shop", "n"]).run()
    run_twice(snapshot(anywhere, new), flag, expected is REFUSED)
    assert held(anywhere, "dbt_valid_to is null") == Counter(expected or stored)


@pytest.mark.parametrize("hard_deletes", ["invalidate", "new_record"])
def test_a_deleted_row_without_a_key_ends_alone(anywhere, hard_deletes):
    snapshot(anywhere, [GUEST_1, GUEST_2], hard_deletes=hard_deletes).run()
    run_twice(snapshot(anywhere, [GUEST_2], hard_deletes=hard_deletes), None, refused=False)
    assert held(anywhere, "dbt_valid_to is not null") == Counter([GUEST_1])


@pytest.mark.parametrize("key", ["shop", "shop + promo"])
def test_one_column_or_expression_is_a_whole_key(project, key):
    model(project, [GUEST_1]).run()
    assert FLAG in model(project, [GUEST_2], unique_key=key).run(exit_code=1).text


def test_a_projects_own_strategy_is_guarded_through_the_public_macros(project):
    call = "get_merge_sql(a.target_relation, a.temp_relation, a.unique_key, a.dest_columns)"
    project.write(
        {"macros/own.sql": "{% macro get_incremental_own_sql(a) %}{{ " + call + " }}{% endmacro %}"}
    )
    model(project, [GUEST_1]).run()
    assert FLAG in model(project, [GUEST_2], incremental_strategy="own").run(exit_code=1).text


@pytest.mark.parametrize("strategy", ["merge", "delete+insert"])
def test_rows_that_predicates_protect_raise_no_doubt(anywhere, strategy):
    model(anywhere, [GUEST_1]).run()
    predicates = ["DBT_INTERNAL_DEST.n > 1"]
    model(anywhere, [GUEST_2], incremental_strategy=strategy, incremental_predicates=predicates).run()
    assert held(anywhere) == Counter([GUEST_1, GUEST_2])


@pytest.mark.parametrize("macro", ["get_merge_sql", "get_delete_insert_merge_sql"])
def test_a_table_that_is_yet_to_be_made_is_matched_without_its_nulls(project, macro):
    load = """
        {% macro load() %}{% call statement() %}
          create table kept as select null::int as id, 1 as n;
          create table fresh as select null::int as id, 2 as n;
          {{ MACRO('kept', 'fresh', 'id', [{'name': 'id'}, {'name': 'n'}]) }}
        {% endcall %}{% endmacro %}
    """
    project.write({"macros/load.sql": load.replace("MACRO", macro)}).cli("run-operation load")
    assert project.query("select n from kept order by n") == [(1,), (2,)]


def test_every_open_row_without_a_key_takes_a_new_end_marker(anywhere):
    anywhere.configure({"flags": {FLAG: False}})
    for rows in ([GUEST_1], [GUEST_1, GUEST_2]):
        snapshot(anywhere, rows, dbt_valid_to_current="cast('9999-12-31' as timestamp)").run()
    snapshot(anywhere, [GUEST_1, GUEST_2]).run()
    assert held(anywhere, "dbt_valid_to is null") == held(anywhere) == Counter([GUEST_1, GUEST_2])


def test_rows_that_share_part_of_a_key_can_all_be_sent_again(project):
    run_twice(model(project.profile(schema="dev"), [SHOP_1, SHOP_2]), None, refused=False)
    assert held(project) == Counter([SHOP_1, SHOP_2])
