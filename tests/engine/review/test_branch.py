import json

import pytest
from markdown_it import MarkdownIt

from tests.engine.explore.asking import answered
from tests.support import NO_DOWNLOADS, TABLES, SampleProject, copy_demo, edit, git
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.reports.queries import ReviewBranch
from tui_transform.engine.core.reports.review_report import MAX_MARKDOWN, as_markdown, outcome, report
from tui_transform.engine.core.request import Deferral

pytestmark = pytest.mark.also_on_postgres

SHOP = {
    ".gitignore": "target\nlogs\n*.duckdb\n",
    "seeds/raw.csv": "id,who,amount\n1,ann,10\n2,bob,25\n3,ann,5\n",
    "macros/rate.sql": "{% macro rate() %}1{% endmacro %}",
    "models/staged.sql": "select cast(id as int) as id, who, amount * {{ rate() }} as amount\n"
    "from {{ ref('raw') }}\n",
    "models/orders.sql": "{{ config(materialized='incremental') }}\nselect * from {{ ref('staged') }}\n",
    "models/totals.sql": "{{ config(materialized='table') }}\n"
    "select who, cast(sum(amount) as integer) as total from {{ ref('orders') }} group by who\n",
    "models/spare.sql": "select 1 as one\n",
    "models/shop.yml": """\
        models:
          - {name: orders, columns: [{name: id, data_tests: [unique]}]}
          - name: totals
            config: {contract: {enforced: true}}
            columns: [{name: who, data_type: text, data_tests: [unique]}, {name: total, data_type: integer}]
        exposures:
          - {name: board, type: dashboard, owner: {name: Sales}, depends_on: ["ref('totals')"]}
        """,
}


def branched(project):
    git(project, "init", "-b", "main")
    git(project, "add", "-A")
    git(project, "commit", "-m", "Begin")
    git(project, "checkout", "-b", "feature")
    return project


@pytest.fixture
def shop(project):
    project.write(SHOP).run()
    return branched(project)


def review(project, **fields):
    return answered(project, ReviewBranch(**fields))


def outcomes(found):
    return {node.label: outcome(node) for node in found.nodes if outcome(node)}


def node(found, label):
    return next(node for node in found.nodes if node.label == label)


def words(found):
    return "\n".join(line.text for line in report(found))


def double_bobs(project):
    edit(project, "models/staged.sql", "amount * ", "amount * case when id = 2 then 2 else 1 end * ")


DOUBLED = {
    "staged": "1 added, 1 removed of 3 rows",
    "orders": "1 changed of 3 rows",
    "totals": "1 changed of 2 rows",
}


def test_an_edit_is_followed_through_unbuilt_parents_and_nothing_is_written(shop):
    assert "no changes" in words(review(shop))
    double_bobs(shop)
    (shop.root / "models/spare.sql").unlink()
    shop.write({"models/fresh.sql": "select * from {{ ref('totals') }}"})
    tables = shop.query(TABLES)
    found = review(shop, samples=5)
    assert {node.label: node.status for node in found.nodes} == {
        "staged": "changed",
        "fresh": "added",
        "orders": "downstream",
        "totals": "downstream",
        "spare": "deleted",
    }
    assert outcomes(found) == DOUBLED | {"fresh": "new, with 2 rows"}
    assert "who=bob   total: 25 -> 50" in words(found) and found.exposures == {"board": "Sales"}
    assert shop.query(TABLES) == tables and shop.query("select max(total) from totals") == [(25,)]


def test_a_renamed_model_is_one_change_and_is_compared_with_its_old_self(shop):
    (shop.root / "models/spare.sql").rename(shop.root / "models/extra.sql")
    (shop.root / "models/totals.sql").rename(shop.root / "models/sums.sql")
    edit(shop, "models/shop.yml", "name: totals", "name: sums")
    edit(shop, "models/shop.yml", "ref('totals')", "ref('sums')")
    found = review(shop)
    assert {one.label: (one.status, one.changes) for one in found.nodes if one.kind == "model"} == {
        "extra": ("changed", ["renamed from spare"]),
        "sums": ("changed", ["renamed from totals"]),
    }
    assert outcomes(found) == {"extra": "the same 1 row", "sums": "the same 2 rows"}
    assert "is gone" in node(found, "sums").broken_contract[0]
    shop.write({"models/twin.sql": SHOP["models/spare.sql"]})
    assert node(review(shop, data=False), "spare").status == "deleted"


def test_the_answer_is_the_same_whatever_is_built(project):
    double_bobs(branched(project.write(SHOP)))
    assert outcomes(review(project)) == DOUBLED
    project.run()
    assert outcomes(review(project)) == DOUBLED


def test_new_data_is_not_taken_for_the_branchs_doing(shop):
    shop.query("insert into raw values (4, 'cy', 1) returning id")
    edit(shop, "models/staged.sql", "select", "-- A remark.\nselect")
    assert outcomes(review(shop))["totals"] == "the same 3 rows"


def test_edits_to_seeds_and_macros_are_followed(shop):
    edit(shop, "seeds/raw.csv", "3,ann,5", "3,o'neil,5")
    assert outcomes(review(shop))["totals"] == "1 added, 1 changed of 2 rows"
    git(shop, "checkout", ".")
    edit(shop, "macros/rate.sql", "%}1", "%}3")
    found = review(shop)
    assert node(found, "staged").changes == ["macros"] and "amount * 3" in node(found, "staged").code_diff[-2]
    assert outcomes(found)["totals"] == "2 changed of 2 rows"


def test_diffs_are_bounded_nearest_first_and_the_rest_is_named(shop):
    double_bobs(shop)
    found = review(shop, max_diffs=2)
    assert list(outcomes(found)) == ["staged", "orders"]
    assert "Since only the nearest 2 are compared:\n    totals" in words(found)
    found = review(shop, select=("totals",))
    assert outcomes(found) == {"totals": DOUBLED["totals"]} and node(found, "staged").left_out


def test_words_and_tags_cost_no_query(shop):
    edit(shop, "models/shop.yml", "{name: orders,", "{name: orders, description: Sold, config: {tags: [a]},")
    found = review(shop)
    assert node(found, "orders").changes == ["documentation", "tags: [] -> ['a']"]
    assert not outcomes(found) and not found.exposures


def test_against_and_defer(project):
    project.write(SHOP).run(target="prod")
    project.query("update prod.raw set amount = 6 where id = 3 returning id")
    edit(branched(project), "models/totals.sql", "sum(amount)", "sum(amount) + 1")
    deferred = review(project, defer=Deferral(target="prod"), samples=1)
    assert "total: 15 -> 16" in words(deferred)  # prod's orders, which is incremental, on both sides
    against = node(review(project, against="prod"), "totals").diff
    assert '"prod"."totals"' in against.relation and against.changed == 2


@pytest.mark.parametrize("data", [True, False])
def test_columns_and_contracts(shop, data):
    edit(shop, "models/staged.sql", "as int) as id,", "as bigint) as id, true as is_new,")
    edit(shop, "models/totals.sql", "cast(sum(amount) as integer) as total", "count(*) as sales")
    found = review(shop, data=data)
    orders = {change.name: change for change in node(found, "orders").columns}
    assert orders["is_new"].before is None
    assert orders["id"].after.lower() == "bigint"
    assert node(found, "totals").broken_contract == [
        "Column sales is not in the contract.",
        "Column total is in the contract, but not in the query.",
    ]
    edit(shop, "models/shop.yml", "total, data_type: integer", "sales, data_type: bigint")
    assert node(review(shop, data=data), "totals").broken_contract == ["Column total was removed."]


def test_a_branch_with_errors_is_still_reviewed(shop):
    (shop.root / "models/orders.sql").unlink()
    edit(shop, "models/staged.sql", "who,", "whom,")
    found = review(shop)
    assert {error.location.path for error in found.errors} >= {"models/totals.sql", "models/staged.sql"}
    assert node(found, "orders").status == "deleted" and found.exposures == {"board": "Sales"}
    assert str(node(found, "staged").failure.location) == "models/staged.sql:1"


def test_a_model_that_was_broken_at_the_base_is_compared_with_what_is_built(project):
    project.write(SHOP).run()
    branched(project.write({"models/spare.sql": "select nothing"})).write(
        {"models/spare.sql": "select 2 as one"}
    )
    found = review(project)
    assert outcomes(found) == {"spare": "1 added, 1 removed of 1 row"} and "on main fails here" in words(
        found
    )


@pytest.mark.duckdb_only
def test_without_data_the_warehouse_is_not_opened(project):
    double_bobs(branched(project.write(SHOP)))
    assert "Since no data was asked for:\n    staged" in words(review(project, data=False))
    assert not (project.root / "db.duckdb").exists()


@pytest.mark.duckdb_only
def test_it_says_when_there_is_no_base(project):
    with pytest.raises(TransformError, match="not in git"):
        review(project.write(SHOP))
    git(branched(project), "checkout", "--orphan", "alone")
    git(project, "commit", "-m", "As a shallow clone has it")
    assert "No main branch shares history" in words(review(project))


@pytest.mark.duckdb_only
def test_markdown_keeps_text_as_text_and_values_to_itself(shop):
    odd = "``` @ann <img src=x> | [a](b) **c**"
    git(shop, "checkout", "-b", "a`b<i>")
    shop.write({"models/spare.sql": f"select 'private\n# {odd}' as one, 1 as \"{odd}\""})
    edit(shop, "models/totals.sql", "select who", "select cast(who as integer) as who")
    found = review(shop, samples=5)
    assert "private" not in as_markdown(found) and "'ann'" not in as_markdown(found)
    text = as_markdown(found, with_values=True)
    assert "private" in text and odd in text
    tokens = MarkdownIt().parse(text)
    outside = [child for token in tokens for child in token.children or () if child.type != "code_inline"]
    assert {child.type for child in outside} == {"text"} and "html_block" not in {t.type for t in tokens}
    assert not any(sign in child.content for child in outside for sign in "@<`")
    found.nodes *= 3000
    assert len(as_markdown(found, with_values=True)) <= MAX_MARKDOWN + 100


def test_on_the_demo_from_the_command_line(tmp_path):
    demo = SampleProject(tmp_path / "demo")
    copy_demo(demo.root)
    edit(demo, "profiles.yml", "threads: 4", f"settings: {NO_DOWNLOADS}")
    branched(demo.write({".gitignore": SHOP[".gitignore"]})).cli("build")
    assert "no changes" in demo.cli("review --exit-code")
    assert "2025-01-01" in demo.cli("query --metrics revenue --group-by metric_time__month")
    edit(demo, "models/staging/shop/stg_shop__payments.sql", " as amount", " * 2 as amount")
    (demo.root / "models/marts/marketing/email_domains.sql").unlink()
    text = demo.cli("review --select daily_revenue --output markdown --exit-code", exit_code=1)
    assert "- model  email_domains" in text and "daily_revenue  90 changed of 90 rows" in text
    assert "weekly_trading_report" in text and "Sample rows" not in text
    (demo.root / "models/marts/finance/product_sales.sql").unlink()
    found = json.loads(demo.cli("review --no-data --output json", exit_code=2))
    assert found["errors"][0]["location"]["path"] == "models/marts/_exposures.yml"


@pytest.mark.duckdb_only
def test_line_ends_are_no_change_and_secrets_are_masked(shop, monkeypatch):
    monkeypatch.setenv("DBT_ENV_SECRET_KEY", "hunter2hunter2")
    shop.write(
        {"models/staged.sql": b"\xef\xbb\xbf" + SHOP["models/staged.sql"].replace("\n", "\r\n").encode()}
    )
    assert review(shop).nodes == []
    shop.write({"models/spare.sql": "select 'hunter2hunter2' as one"})
    assert "hunter2" not in repr(review(shop, samples=5))


ASKING = {
    "models/wide.sql": """
        {% set columns = adapter.get_columns_in_relation(ref('staged')) %}
        select {{ columns | map(attribute='name') | join(', ') }} from {{ ref('staged') }}""",
    "models/pivoted.sql": """
        {% set names = 'with a as (select who from ' ~ ref('staged') ~ ') select distinct who from a;' %}
        select {% if execute and load_relation(ref('staged')) %}
        {% for row in run_query(names) %} 1 as {{ row[0] }}, {% endfor %}{% endif %} 1 as one""",
}


def assert_macros_see_edits(project):
    project.write(SHOP | ASKING)
    branched(project)
    edit(project, "models/staged.sql", " who,", " replace(who, 'bob', 'cy') as who, 1 as extra,")
    for is_built in (False, True):
        found = review(project)
        changes = {
            label: [(c.name.lower(), bool(c.after)) for c in node(found, label).columns]
            for label in ("wide", "pivoted")
        }
        assert changes == {"wide": [("extra", True)], "pivoted": [("cy", True), ("bob", False)]}
        assert outcomes(found)["totals"] == "1 added, 1 removed of 2 rows"
        assert not any(item.broken_contract for item in found.nodes)
        if not is_built:
            project.run()


def test_macros_that_ask_about_a_parent_see_each_sides_code(project):
    assert_macros_see_edits(project)


def test_the_id_and_start_of_the_run_are_no_change(project):
    audit = "select id, '{{ invocation_id }} {{ run_started_at }}' as run from {{ ref('staged') }}"
    double_bobs(branched(project.write(SHOP | {"models/audit.sql": audit})))
    assert outcomes(review(project))["audit"] == "the same 3 rows"


def test_a_mended_cast_is_compared_with_what_is_built(project):
    project.write(SHOP | {"models/n.sql": "select cast(id as int) as n from {{ ref('raw') }}"}).run()
    edit(project, "models/n.sql", "(id", "(who")
    edit(branched(project), "models/n.sql", "(who", "(id * 2")
    found = review(project)
    assert outcomes(found) == {"n": "2 added, 2 removed of 3 rows"}
    assert "on main fails here" in as_markdown(found) and "ann" not in as_markdown(found)


def test_a_new_contract_is_held_against_its_query(shop):
    entry = "{name: n, config: {contract: {enforced: true}}, columns: [{name: x, data_type: int}]}"
    shop.write({"models/n.sql": "select true as x", "models/n.yml": f"models: [{entry}]"})
    (reason,) = node(review(shop), "n").broken_contract
    assert reason.lower() == "column x is boolean, and the contract says integer."


def test_without_data_a_cast_outranks_the_yaml_and_its_spelling_is_no_change(shop):
    edit(shop, "models/totals.sql", "as integer", "as int4")
    assert node(review(shop, data=False), "totals").columns == []
    edit(shop, "models/totals.sql", "as int4", "as bigint")
    found = node(review(shop, data=False), "totals")
    assert found.broken_contract == ["Column total is bigint, and the contract says integer."]


def test_an_edit_is_followed_through_a_source_that_reads_its_table(project):
    source = "sources: [{name: app, schema: main, tables: [{name: raw}]}]"
    project.write(SHOP | {"models/app.yml": source})
    edit(project, "models/staged.sql", "ref('raw')", "source('app', 'raw')")
    project.run()
    edit(branched(project), "seeds/raw.csv", "25", "26")
    found = review(project)
    assert outcomes(found)["totals"] == "1 changed of 2 rows" and list(found.exposures) == ["board"]
