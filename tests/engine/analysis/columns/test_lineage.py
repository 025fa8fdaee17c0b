import json
import os

import pytest

from tests.engine.analysis.check.checking import SNOWFLAKE
from tui_transform.engine.analysis.columns.lineage import ColumnLineage
from tui_transform.engine.core.reports.column_lineage import ColumnId

SOURCES = """
    sources:
      - name: raw
        tables:
          - {name: orders, columns: [{name: ID, description: The order number.}]}
          - {name: files, config: {external_location: "read_csv('files/*.csv')"}}
"""
SHOP = {
    "models/sources.yml": SOURCES,
    "seeds/rates.csv": "\ufeffcurrency;Rate\r\nEUR;1\r\n",
    "models/staged.sql": """
        {{ config(materialized='ephemeral') }}
        select id as order_id, cents / 100 as amount, currency from {{ source('raw', 'orders') }}
    """,
    "models/orders.sql": """
        {{ config(materialized='incremental') }}
        select staged.*, amount * rate as euros
        from {{ ref('staged') }} as staged join {{ ref('rates') }} using (currency)
        {% if is_incremental() %} where order_id > (select max(order_id) from {{ this }}) {% endif %}
    """,
    "models/totals.sql": "select sum(euros) as euros, max(order_id) as latest from {{ ref('orders') }}",
}


def lineage(project, files=None):
    workspace = project.write(SHOP | (files or {})).workspace()
    assert not workspace.manifest.problems
    return ColumnLineage(workspace)


def told(edges):
    def name(column):
        return f"{column.unique_id.split('.', 2)[2]}.{column.name}" if column else "?"

    return [f"{name(edge.source)} {edge.kind} {name(edge.target)}" for edge in edges]


def test_a_column_is_followed_both_ways_without_a_warehouse(project):
    shop = lineage(project)
    assert shop.columns("model.shop.orders") == ["order_id", "amount", "currency", "euros"]
    assert told(shop.upstream("model.shop.orders", "EUROS")) == [
        "staged.amount derived orders.euros",
        "rates.Rate derived orders.euros",
        "raw.orders.cents derived staged.amount",
    ]
    assert told(shop.downstream("source.shop.raw.orders", "id")) == [
        "raw.orders.ID copied staged.order_id",
        "staged.order_id copied orders.order_id",
        "orders.order_id derived totals.latest",
    ]
    assert not (project.root / "db.duckdb").exists()


def test_only_an_unchanged_column_inherits_a_description(project):
    mixed = "select order_id from {{ ref('orders') }} union all select latest from {{ ref('totals') }}"
    shop = lineage(project, {"models/mixed.sql": mixed})
    assert shop.description("model.shop.orders", "order_id") == "The order number."
    assert shop.description("model.shop.totals", "latest") is None
    assert shop.description("model.shop.mixed", "order_id") is None


def test_a_star_over_a_source_is_complete_once_there_is_a_catalog(project):
    files = {"models/all.sql": "select *, 1 as one from {{ source('raw', 'orders') }}"}
    shop = lineage(project, files)
    assert (shop.columns("model.shop.all"), shop.is_complete("model.shop.all")) == (["ID", "one"], False)
    assert "raw.orders.cents copied all.cents" in told(shop.downstream("source.shop.raw.orders", "cents"))
    columns = {name: {"name": name, "type": "int", "index": 1} for name in ("id", "cents", "currency")}
    table = {"metadata": {"type": "table", "schema": "raw", "name": "orders"}, "columns": columns}
    files["target/catalog.json"] = json.dumps({"sources": {"source.shop.raw.orders": table}})
    shop = lineage(project, files)
    assert (shop.columns("model.shop.all"), shop.is_complete("model.shop.all")) == ([*columns, "one"], True)


def test_an_external_source_and_a_source_loaded_as_a_seed(project):
    shop = lineage(
        project,
        {
            "models/listing.sql": "select size from {{ source('raw', 'files') }}",
            "models/seeded.yml": "sources: [{name: seeded, schema: main, tables: [{name: rates}]}]",
        },
    )
    assert told(shop.upstream("model.shop.listing", "size")) == ["raw.files.size copied listing.size"]
    assert shop.columns("source.shop.seeded.rates") == ["currency", "Rate"]
    assert shop.columns("source.shop.raw.files") is None


def test_a_snapshot_adds_its_own_columns(project):
    snapshot = """
        snapshots:
          - name: history
            relation: ref('totals')
            config: {unique_key: latest, strategy: check, check_cols: all,
                     snapshot_meta_column_names: {dbt_valid_to: until}}
    """
    shop = lineage(project, {"snapshots/history.yml": snapshot})
    meta = ["dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "until"]
    assert shop.columns("snapshot.shop.history") == ["euros", "latest", *meta]
    assert told(shop.downstream("model.shop.totals", "euros")) == ["totals.euros copied history.euros"]
    assert shop.upstream("snapshot.shop.history", "until") == []


@pytest.mark.parametrize(
    ("name", "code", "reason"),
    [
        ("odd.py", "def model(dbt, session):\n    return dbt.ref('totals')", "written in Python"),
        ("odd.sql", "select from from {{ ref('totals') }} (", "could not be read"),
        ("odd.sql", "select var_map(1) from {{ ref('totals') }}", "could not be read"),
        ("odd.sql", "{{ 'from (' * 20000 }} from {{ ref('totals') }} {{ ')' * 20000 }}", "nests too deeply"),
        ("odd.sql", "from query_table('{{ ref('totals').name }}')", "table function query_table"),
        ("odd.sql", "select {{ run_query('select 1') }} from {{ ref('totals') }}", "queries the warehouse"),
    ],
)
def test_a_model_that_cannot_be_read_is_unknown_in_both_directions(project, name, code, reason):
    shop = lineage(project, {f"models/{name}": code})
    assert shop.columns("model.shop.odd") is None
    for edges in (shop.upstream("model.shop.odd", "euros"), shop.downstream("model.shop.totals", "euros")):
        assert [(edge.kind, reason in edge.reason) for edge in edges] == [("unknown", True)]


def test_a_table_outside_the_project_is_no_reason_to_doubt_other_columns(project):
    shop = lineage(project, {"models/mixed.sql": "select t.latest, e.note from {{ ref('totals') }} t, x.y e"})
    assert told(shop.upstream("model.shop.mixed", "note")) == ["? unknown mixed.note"]
    assert shop.downstream("model.shop.totals", "euros") == []


def test_a_source_is_recognised_by_its_written_out_name(project):
    shop = lineage(project, {"models/direct.sql": "select cents from raw.orders"})
    assert told(shop.upstream("model.shop.direct", "cents")) == ["raw.orders.cents copied direct.cents"]


def test_a_chain_of_ctes_too_long_to_follow_is_unknown(project):
    ctes = "".join(f", c{n + 1} as (from c{n})" for n in range(400))
    shop = lineage(project, {"models/long.sql": f"with c0 as (from {{{{ ref('totals') }}}}){ctes} from c400"})
    assert [edge.reason for edge in shop.upstream("model.shop.long", "euros")] == ["its SQL nests too deeply"]


def test_a_column_that_its_parent_lacks_is_unknown(project):
    shop = lineage(project, {"models/stale.sql": "select gone from {{ ref('totals') }}"})
    assert shop.upstream("model.shop.stale", "gone")[-1].reason == "totals has no such column"


LISTING = """
    {% macro listed(relation) %}
        {% for column in adapter.get_columns_in_relation(relation) if CONDITION %}
            {{ column.quoted }},
        {% endfor %}
    {% endmacro %}
"""
LISTED = {"models/listed.sql": "select {{ listed(ref('rates')) }} from {{ ref('rates') }}"}


def test_a_macro_that_lists_a_parents_columns_is_answered_offline(project):
    shop = lineage(
        project, LISTED | {"macros/listed.sql": LISTING.replace("CONDITION", "column.name != 'Rate'")}
    )
    assert shop.columns("model.shop.listed") == ["currency"]


def test_on_snowflake_such_a_macro_sees_capitals(project):
    profile = json.dumps({"shop": {"target": "dev", "outputs": {"dev": SNOWFLAKE}}})
    macro = LISTING.replace("CONDITION", "column.name != 'RATE'")
    shop = lineage(project, LISTED | {"macros/listed.sql": macro, "profiles.yml": profile})
    assert shop.columns("model.shop.listed") == ["CURRENCY"]


def test_a_macro_that_needs_types_is_read_as_last_compiled_until_the_model_is_edited(project):
    files = LISTED | {"macros/listed.sql": LISTING.replace("CONDITION", "column.is_string()")}
    assert lineage(project, files).columns("model.shop.listed") is None
    project.run("build", "rates listed")
    assert ColumnLineage(project.workspace()).columns("model.shop.listed") == ["currency"]
    os.utime(project.root / "target/compiled/shop/models/listed.sql", (0, 0))
    assert ColumnLineage(project.workspace()).columns("model.shop.listed") is None


def test_an_incremental_model_is_read_as_first_built_and_does_not_feed_itself(project):
    sql = """{{ config(materialized='incremental') }}
        select {{ 'latest' if is_incremental() else 'euros' }} as v from {{ ref('totals') }}
        union all select v from {{ this }}"""
    shop = lineage(project, {"models/m.sql": sql})
    assert told(shop.edges_into(ColumnId("model.shop.m", "v"))) == ["totals.euros copied m.v"]


def test_a_column_that_only_may_be_the_origin_is_followed_no_further(project):
    shop = lineage(project, {"models/m.sql": "select t.v from {{ ref('totals') }}, some_macro(euros) t"})
    assert told(shop.upstream("model.shop.m", "v")) == ["? unknown m.v", "totals.euros unknown m.v"]


def test_templates_see_a_build(project):
    sql = "select {{ 'euros' if flags.WHICH == 'build' else 'null' }} as v from {{ ref('totals') }}; -- end"
    shop = lineage(project, {"models/m.sql": sql})
    assert told(shop.upstream("model.shop.m", "v"))[0] == "totals.euros copied m.v"


def test_a_placeholder_that_docs_generate_compiled_does_not_hide_built_columns(project):
    sql = """select 1 as a
        {% if execute and flags.WHICH == 'build' %}, {{ run_query('select 2')[0][0] }} as b {% endif %}"""
    project.write({"models/m.sql": sql}).run("build")
    project.cli("docs generate")
    shop = ColumnLineage(project.workspace())
    assert shop.columns("model.shop.m") == ["a", "b"]
    assert told(shop.upstream("model.shop.m", "b")) == ["? unknown m.b"]


def test_a_deep_chain_of_stars_needs_no_recursion(project):
    chain = {f"models/m{n + 1}.sql": f"select * from {{{{ ref('m{n}') }}}}" for n in range(400)}
    shop = lineage(project, chain | {"models/m0.sql": "select order_id from {{ ref('orders') }}"})
    assert len(shop.upstream("model.shop.m400", "order_id")) == 403
    assert shop.description("model.shop.m400", "order_id") == "The order number."


def test_models_in_a_cycle_end(project):
    project.write({"models/a.sql": "from {{ ref('b') }}", "models/b.sql": "from {{ ref('a') }}"})
    shop = ColumnLineage(project.workspace())
    assert told(shop.upstream("model.shop.a", "x")) == ["b.x copied a.x", "a.x copied b.x"]
    assert (shop.columns("model.shop.a"), shop.description("model.shop.a", "x")) == (None, None)
