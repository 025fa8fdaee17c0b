import json
import random
from collections import Counter

import pytest
import sqlglot
import yaml

from tests.engine.explore.asking import ask
from tests.support import NO_DOWNLOADS
from tui_transform.engine.core.errors import Location, TransformError
from tui_transform.engine.core.reports.diff_report import report
from tui_transform.engine.core.reports.queries import CUT_MARK, ColumnChange, DiffNode, SampleRow
from tui_transform.engine.explore.cells import MAX_CELL

pytestmark = pytest.mark.also_on_postgres

KEYED = "models: [{name: m, columns: [{name: id, data_tests: [unique]}]}]"


def diff(project, before, after, keyed=True, **fields):
    project.write({"models/m.sql": before, "models/m.yml": KEYED if keyed else ""}).run("run")
    return ask(project.write({"models/m.sql": after}), DiffNode, "m", **fields)


def values(*rows, columns="id, v"):
    return f"select * from (values {', '.join(map(str, rows)).replace('None', 'null')}) as t({columns})"


def test_rows_are_matched_by_key_and_null_matches_null(project):
    before, after = (
        values((1, "a"), (2, "b"), (3, None), (None, "n")),
        values((2, "b"), (3, ""), (4, "d"), (None, "n")),
    )
    found = diff(project, before, after)
    assert (found.key, found.rows_before, found.rows_after) == (["id"], 4, 4)
    assert (found.added, found.removed, found.changed, found.changed_cells) == (1, 1, 1, {"v": 1})
    assert found.samples == [
        SampleRow("added", None, ["4", "d"]),
        SampleRow("changed", ["3", None], ["3", ""], ("v",)),
        SampleRow("removed", ["1", "a"], None),
    ]
    assert len(project.query("select * from m where id = 1")) == 1


def test_whole_rows_count_like_multisets(project):
    chance = random.Random(1)
    old, new = ([(chance.choice([1, 2, None]), chance.choice("ab")) for _ in range(n)] for n in (30, 25))
    found = diff(project, values(*old), values(*new), keyed=False)
    assert (found.added, found.removed) == (
        (Counter(new) - Counter(old)).total(),
        (Counter(old) - Counter(new)).total(),
    )
    assert (found.key, found.rows_before, found.rows_after) == ([], 30, 25)


def test_each_surplus_copy_of_a_row_counts(project):
    found = diff(project, values((1, "a"), *[(2, "b")] * 3), values(*[(1, "a")] * 4), keyed=False)
    assert (found.added, found.removed) == (3, 3)


LAYERS = {
    "models/rates.sql": "{{ config(materialized='table') }} select 1 as id, 10 as rate",
    "models/passed.sql": "{{ config(materialized='ephemeral') }} select rates.* from {{ ref('rates') }}",
    "models/rates_twice.sql": "with rates as (select * from {{ ref('passed') }})"
    " select id, 2 * rate as v from rates",
    "models/stock.sql": "{{ config(materialized='table') }} select 1 as id, random() as noise",
    "models/m.sql": """
        select id, r.v, noise, '{{ ref('rates_twice') }}' as origin
        from {{ ref('rates_twice') }} r join {{ ref('stock') }} using (id)
    """,
    "models/m.yml": KEYED,
}


def test_an_ancestor_is_read_as_edited_until_it_is_built(project):
    project.configure({"models": {"+materialized": "table"}}).write(LAYERS).run("run")
    found = ask(project, DiffNode, "m")
    assert (found.identical, found.recomputed, found.notes) == (True, [], [])
    project.write({"models/rates.sql": LAYERS["models/rates.sql"].replace("10", "15")}).run("compile")
    found = ask(project, DiffNode, "m")
    assert (found.changed_cells, found.samples[0].after[1]) == ({"v": 1}, "30")
    assert any(line.text.endswith("rates, rates_twice") for line in report(found))
    project.run("run", "+rates_twice")
    found = ask(project, DiffNode, "m")
    assert (found.changed_cells, found.recomputed) == ({"v": 1}, [])


def test_an_edited_ancestor_that_cannot_be_computed_is_named(project):
    project.write({"seeds/fees.csv": "fee\n1\n", "models/m.sql": "select * from {{ ref('fees') }}"}).run()
    assert ask(project, DiffNode, "m").notes == []
    project.write({"seeds/fees.csv": "fee\n2\n"})
    assert "fees is read as built" in ask(project, DiffNode, "m").notes[0]


def test_an_ancestor_that_only_lost_its_last_clause_is_edited(project):
    project.write(
        {
            "models/a.sql": "select * from generate_series(0, 4) t(id) where id < 2",
            "models/m.sql": "select * from {{ ref('a') }}",
        }
    )
    project.configure({"models": {"+materialized": "table"}}).run()
    found = ask(project.write({"models/a.sql": "select * from generate_series(0, 4) t(id)"}), DiffNode, "m")
    assert (found.added, found.recomputed) == (3, ["a"])


@pytest.mark.parametrize("kind", ["table", "incremental"])
def test_an_ancestor_whose_build_failed_is_not_built(project, kind):
    config = f"{{{{ config(materialized='{kind}', post_hook=var('hook', [])) }}}}"
    child = "{{ config(materialized='table') }} select * from {{ ref('a') }}"
    project.write({"models/a.sql": f"{config} select 1 as id", "models/m.sql": child}).run()
    assert ask(project, DiffNode, "m").notes == []
    project.write({"models/a.sql": f"{config} select 2 as id"}).run(
        vars={"hook": "select * from nowhere"}, exit_code=1
    )
    found = ask(project, DiffNode, "m")
    if kind == "table":
        assert (found.added, found.recomputed) == (1, ["a"])
    else:
        assert "a is read as built" in found.notes[0]


@pytest.mark.parametrize("keyed", [True, False])
@pytest.mark.duckdb_only
def test_a_collation_hides_no_change(project, keyed):
    model = "{{{{ config(materialized='table') }}}} select 1 as id, '{}' collate nocase as v"
    assert not diff(project, model.format("ann"), model.format("Ann"), keyed).identical


def test_long_values_in_samples_are_cut(project):
    found = diff(project, "select 1 as id, 'a' as v", "select 1 as id, repeat('b', 300000) as v")
    assert found.samples == [SampleRow("changed", ["1", "a"], ["1", "b" * MAX_CELL + CUT_MARK], ("v",))]
    assert json.loads(project.cli("diff -s m --output json"))["samples"][0]["after"] == ["1", "b" * 300_000]


def test_a_key_that_repeats_is_not_used(project):
    found = diff(project, values((1, "a")), values((1, "a"), (1, "a")))
    assert (found.key, found.added, found.changed) == ([], 1, 0)
    assert "repeats in the new rows" in found.notes[0]
    with pytest.raises(TransformError, match="repeats"):
        ask(project, DiffNode, "m", key=("v",))


def test_unique_key_of_an_incremental_model(project):
    config = "{{ config(materialized='incremental', unique_key=['id', 'v'], full_refresh=false) }}"
    sql = config + values((1, "a"), (1, "b")) + "{% if is_incremental() %} where false {% endif %}"
    found = diff(project, sql, sql, keyed=False)
    assert (found.key, found.identical) == (["id", "v"], True)


@pytest.mark.duckdb_only
def test_columns_whose_type_changed_are_compared(project):
    found = diff(
        project,
        "select 1 as id, 1.5 as a, 7 as b, date '2024-01-01' as c, 5 as d, 0 as gone",
        "select '1' ID, 1.500::float8 a, '007' b, timestamp '2024-01-01' c, 5.25 d, 0 fresh",
    )
    assert found.changed_cells == {"b": 1, "d": 1}
    assert found.schema_changes[-2:] == [
        ColumnChange("fresh", None, "INTEGER"),
        ColumnChange("gone", "INTEGER", None),
    ]
    assert ColumnChange("b", "INTEGER", "VARCHAR") in found.schema_changes


@pytest.mark.parametrize(
    ("old", "new"), [("1::decimal(38, 0)", "1.4::decimal(38, 10)"), ("16777217", "16777217::real")]
)
def test_a_change_of_number_type_rounds_no_difference_away(project, old, new):
    found = diff(project, f"select {old} as v", f"select {new} as v", keyed=False)
    assert (found.added, found.removed) == (1, 1)


def test_keys_that_a_change_of_type_makes_equal_do_not_multiply_rows(project):
    found = diff(project, values((2**53, "a"), (2**53 + 1, "a")), f"select {2**53}::float8 as id, 'a' as v")
    assert (found.key, found.rows_before, found.rows_after, found.removed) == ([], 2, 1, 1)


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("0.30000000000000004", "0.3", 0),
        ("1", "1.000001", 1),
        ("0", "1e-300", 1),
        ("nan", "nan", 0),
        ("nan", "1", 1),
        ("inf", "1e308", 1),
        ("inf", "nan", 1),
        ("-1.7e308", "1.7e308", 1),
    ],
)
def test_floats_ignore_only_rounding_noise(project, old, new, changed):
    before, after = (f"select 1 as id, '{value}'::float8 as v" for value in (old, new))
    assert diff(project, before, after).changed == changed


def test_long_values_are_shown_where_they_differ(project):
    found = diff(project, values((1, "x" * 60 + "old")), values((1, "x" * 60 + "new")))
    assert report(found)[-1].text == f"  ~ id=1   v: ...{'x' * 20}old -> ...{'x' * 20}new"


def test_templates_see_a_build(project):
    sql = "select {{ 1 if flags.WHICH in ('run', 'build') else 0 }} as id"
    assert diff(project, sql, sql).identical


def test_no_columns_in_common(project):
    found = diff(project, "select 1 as a", "select 1 as b")
    assert (found.added, found.removed, found.samples) == (1, 1, [])


def test_a_model_that_is_not_built(project):
    found = ask(project.write({"models/m.sql": "select 1 as id -- one"}), DiffNode, "m")
    assert (found.built, found.added, found.identical) == (False, 1, False)


def test_an_error_names_the_source_line(project):
    with pytest.raises(TransformError, match="nope") as caught:
        diff(project, "select 1 as id", "select\n  1 as id,\n  nope")
    assert caught.value.location.whole_line == Location("models/m.sql", 3)


@pytest.mark.duckdb_only
def test_downstream_models_and_columns(project):
    project.write(
        {
            "models/child.sql": "select id, upper(v) as loud from {{ ref('m') }}",
            "models/grandchild.sql": "select * from {{ ref('child') }}",
            "models/other.sql": "select id from {{ ref('m') }} where v > ''",
            "models/odd.sql": "select max(columns(*)) from {{ ref('m') }}",
            "models/below_odd.sql": "select o.v, c.loud from {{ ref('odd') }} o, {{ ref('child') }} c",
        }
    )
    found = diff(project, values((1, "a")), values((1, "b")))
    assert {one.label: one.columns for one in found.downstream} == {
        "child": ["loud"],
        "grandchild": ["loud"],
        "other": [],
        "odd": None,
        "below_odd": None,
    }
    without_key = ask(project.write({"models/m.yml": ""}), DiffNode, "m")
    assert [one.columns for one in without_key.downstream] == [None] * 5


def test_a_damaged_catalog_does_not_lose_the_diff(project):
    project.write({"models/child.sql": "select v from {{ ref('m') }}", "target/catalog.json": "{"})
    found = diff(project, values((1, "a")), values((1, "b")))
    assert (found.changed, [one.label for one in found.downstream]) == (1, ["child"])


def build_in_prod(project, prod):
    dev = {"type": "duckdb", "path": "db.duckdb", "config_options": NO_DOWNLOADS}
    profile = {"shop": {"target": "dev", "outputs": {"dev": dev, "prod": dev | prod}}}
    project.write({"profiles.yml": yaml.safe_dump(profile), "models/m.sql": values((1, "old"))})
    project.run(target="prod")


def test_a_view_in_a_database_of_the_same_name_is_refused(project):
    build_in_prod(project, {"path": "other/db.duckdb"})
    with pytest.raises(TransformError, match="views cannot be compared"):
        ask(project, DiffNode, "m", against="prod")


@pytest.mark.parametrize("prod", [{"schema": "prod"}, {"path": "prod.duckdb"}, {"path": "other/db.duckdb"}])
def test_against_another_target(project, prod):
    project.configure({"models": {"+materialized": "table"}})
    build_in_prod(project, prod)
    found = diff(project, values((1, "new")), values((1, "new")), against="prod")
    assert found.samples == [SampleRow("changed", ["1", "old"], ["1", "new"], ("v",))]


@pytest.mark.parametrize("keyed", [True, False])
def test_the_comparison_parses_as_snowflake_sql(project, keyed):
    events = []
    diff(project, "select 1 as id, 1e0 as v", "select '1' as id, 2e0 as v", keyed, emit=events.append)
    sent = [event.sql for event in events if "diff_before" in event.sql and "describe" not in event.sql]
    assert len(sent) == 2 + keyed
    assert all(sqlglot.parse_one(sql, "snowflake").key == "select" for sql in sent)


def test_the_command(project):
    project.write({"models/m.sql": values((1, "a")), "models/m.yml": KEYED}).run("run")
    project.write({"models/m.sql": "select 1 as id, chr(27) || '[2J' as v"})
    printed = project.write({"models/child.sql": "select * from {{ ref('m') }}"}).cli("diff --select m+")
    assert r"~ id=1   v: a -> '\x1b[2J'" in printed
    assert "computed from code that was not built here: m" in printed
    assert json.loads(project.cli("diff -s m --output json --exit-code", exit_code=1))["changed"] == 1


def test_a_macro_sees_the_columns_of_an_edited_parent(project):
    star = "{{ adapter.get_columns_in_relation(ref('a')) | map(attribute='name') | join(', ') }}"
    project.write(
        {"models/a.sql": "select 1 as id", "models/b.sql": f"select {star} from {{{{ ref('a') }}}}"}
    )
    project.run()
    project.write({"models/a.sql": "select 1 as id, 2 as extra"})
    assert [change.name for change in ask(project, DiffNode, "b").schema_changes] == ["extra"]
