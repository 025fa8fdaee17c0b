from textwrap import dedent

import pytest

from tui_transform.engine.core.errors import TransformError

# Each OLD is renamed, and no `orders` is.
EVERYWHERE = {
    "dbt_project.yml": """
        name: shop
        profile: shop
        vars: {main: "{{ ref('OLD') }}", orders: 1}
        models:
          shop:
            marts:
              OLD: {+materialized: table}  # é 😀
              +tags: orders
    """,
    "models/marts/OLD.sql": "select 1 as id, 2 as orders",
    "models/marts/OLD.yml": """
        # é 😀
        models:
          - name: 'OLD'  # orders
            description: All orders
            columns: [{name: id, data_tests: [unique]}, {name: orders}]
          - name: child
            columns:
              - name: id
                data_tests:
                  - relationships: {arguments: {to: "ref(\\"OLD\\")", field: id}}
                  - relationships: {arguments: {to: 'ref(''OLD'')', field: id}, name: second}
        unit_tests:
          - {name: a, model: OLD, given: [], expect: {rows: [{id: 1}]}}
          - {name: b, model: child, given: [{input: "ref('OLD')", rows: []}], expect: {rows: []}}
        exposures:
          - {name: board, type: dashboard, owner: {name: x}, depends_on: ["ref('shop', 'OLD')"]}
    """,
    "models/child.sql": "with orders as (select * from {{ ref( 'OLD' ) }}) select orders.id from orders",
    "models/by_var.sql": "select id from {{ var('main') }} where id in ({{ ids() }})",
    "models/off.sql": "{{ config(enabled=false) }} select * from {{ ref('OLD') }}",
    "models/snake.py": "def model(dbt, session):\n    return dbt.ref('OLD')\n",
    "macros/ids.sql": "{% macro ids() %}select id from {{ ref('OLD') }}{% endmacro %}",
    "tests/none.sql": 'select 1 from {{ ref("OLD") }} where false',
    "selectors.yml": """
        selectors:
          - name: orders
            definition:
              union: [OLD+, "tag:orders", {method: fqn, value: shop.marts.OLD}, {file: OLD.sql},
                      {exclude: ["path:models/marts/OLD.sql"]}]
    """,
    "jobs.yml": """
        jobs:
          orders:
            steps: ["build -s child +OLD,tag:orders --exclude=@OLD", build --selector orders]
    """,
}


def named(name):
    return {path.replace("OLD", name): dedent(text).replace("OLD", name) for path, text in EVERYWHERE.items()}


def test_every_use_is_renamed_and_nothing_else(project, rename):
    project.write(named("orders"))
    plan = rename.model("orders", "sales")
    assert {path: rename.text(path) for path in named("sales")} == named("sales")
    assert not list(project.root.glob("models/marts/orders.*"))
    assert plan.missed == []
    assert "db.main.orders stays in the warehouse" in plan.notes[0].message
    project.run()


def test_usages_are_the_same_places(project, rename):
    project.write(named("orders"))
    found = rename.workspace.usages("model.shop.orders")
    assert [str(usage.location) for usage in found if usage.is_definition] == ["models/marts/orders.sql:1"]
    uses = [usage for usage in found if not usage.is_definition]
    assert len(uses) == sum(text.count("OLD") for text in EVERYWHERE.values())
    assert {u.line_text[u.location.column - 1 : u.location.end_column - 1] for u in uses} == {"orders"}
    assert {"model.shop.child", "macro.shop.ids", "test.shop.none"} <= {usage.unique_id for usage in uses}


def test_usages_of_sources_macros_and_vars(project, rename):
    project.configure({"vars": {"shop": {"top": 1}}}).write(
        {
            "models/a.sql": "select {{ cents(var('top')) }} as n\nfrom {{ source('raw', 'a') }}",
            "models/s.yml": """\
                sources: [{name: raw, tables: [{name: a}]}, {name: other, tables: [{name: a}]}]
                models: [{name: a, data_tests: [odd]}]
            """,
            "macros/m.sql": """\
                {% macro cents(n) %}{{ adapter.dispatch('inner')(n) }}{% endmacro %}
                {% macro default__inner(n) %}{{ n }}{% endmacro %}
                {% test odd(model) %}select {{ shop.cents(1) }}{% endtest %}
            """,
        }
    )
    workspace = rename.workspace

    def places(usages):
        return [f"{'*' * u.is_definition}{u.location}:{u.location.column}" for u in usages]

    assert places(workspace.usages("source.shop.raw.a")) == ["models/a.sql:2:24", "*models/s.yml:1:39"]
    assert places(workspace.usages("macro.shop.cents")) == [
        "*macros/m.sql:1:10",
        "macros/m.sql:3:37",
        "models/a.sql:1:11",
    ]
    assert places(workspace.usages("macro.shop.default__inner")) == [
        "macros/m.sql:1:42",
        "*macros/m.sql:2:10",
    ]
    assert places(workspace.usages("macro.shop.test_odd")) == ["*macros/m.sql:3:9", "models/s.yml:2:33"]
    assert places(workspace.var_usages("top")) == ["*dbt_project.yml:5:5", "models/a.sql:1:22"]


@pytest.mark.also_on_postgres
@pytest.mark.parametrize(
    "sql",
    [
        "select orders.id from {{ ref('orders') }}",
        "select (select max(orders.id) from {{ ref('orders') }} where orders.id > 0) as id",
        "with sales as (select 1 as n) select id from {{ ref('orders') }} join sales on n = id",
    ],
)
def test_a_table_that_goes_by_its_name_gets_an_alias(project, rename, sql):
    project.write({"models/orders.sql": "select 1 as id", "models/child.sql": sql})
    rename.model("orders", "sales")
    assert "{{ ref('sales') }} as orders" in rename.text("models/child.sql")
    project.run()
    assert project.query("select id from child") == [(1,)]


STORED = [
    {"models/orders.sql": "{{ config(materialized='incremental') }}\nselect 1 as id"},
    {
        "snapshots/all.sql": "{% snapshot orders %}\n"
        "{{ config(strategy='check', unique_key='id', check_cols='all') }}"
        "select 1 as id{% endsnapshot %}"
    },
]


@pytest.mark.parametrize("files", STORED)
def test_stored_rows_are_not_stranded(project, rename, files):
    project.write(files).run()
    with pytest.raises(TransformError, match="would start empty"):
        rename.model("orders", "sales")
    rename.model("orders", "sales", "keep")
    assert project.run().statuses == {"sales": "success"}
    assert not project.columns("sales")
    assert "stays in the warehouse" not in str(rename.model("sales", "deals").notes)  # the alias holds


def test_stored_rows_are_not_said_to_be_kept_where_an_alias_is_ignored(project, rename):
    naming = "{% macro generate_alias_name(alias, node) %}{{ node.name }}{% endmacro %}"
    project.write(STORED[0] | {"macros/naming.sql": naming})
    with pytest.raises(TransformError, match="Not even an alias"):
        rename.model("orders", "sales", "keep")


def test_stored_rows_can_be_abandoned(project, rename):
    project.write(STORED[0])
    assert "with its stored rows" in rename.model("orders", "sales", "abandon").notes[0].message


def test_all_versions_move(project, rename):
    versions = (
        "models: [{name: OLD, latest_version: 2, versions: [{v: 1}, {v: 2}, {v: 3, defined_in: OLD_v9}]}]"
    )
    project.write({f"models/orders{end}.sql": "select 1 as id" for end in ("_v1", "", "_v9", "_view")})
    project.write(
        {"models/s.yml": versions.replace("OLD", "orders"), "models/c.sql": "from {{ ref('orders', v=1) }}"}
    )
    rename.model("orders", "sales")
    assert rename.text("models/s.yml") == versions.replace("OLD", "sales")
    names = sorted(path.stem for path in project.root.glob("models/*.sql"))
    assert names == ["c", "orders_view", "sales", "sales_v1", "sales_v9"]
    project.run()


def test_a_source_on_a_seed_follows_it(project, rename):
    sources = "sources:\n  - name: raw\n    schema: main\n    tables:\n      - name: orders  # all\n"
    project.write({"seeds/orders.csv": b"id\r\n1\r\n", "models/s.yml": sources})
    rename.model("orders", "sales")
    assert rename.text("models/s.yml") == sources + "        identifier: sales\n"
    assert (project.root / "seeds/sales.csv").read_bytes() == b"id\r\n1\r\n"


PACKAGE = {"dbt_packages/p/dbt_project.yml": "name: p"}


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"seeds/Sales.csv": "id\n1"}, "already is a seed named 'Sales'"),
        ({"models/x.sql": "{{ config(alias='sales') }} select 1"}, "would overwrite"),
        (
            {"models/s.yml": "sources: [{name: main, tables: [{name: sales}]}]"},
            "would overwrite .* main.sales",
        ),
        (PACKAGE | {"dbt_packages/p/models/x.sql": "from {{ ref('orders') }}"}, "package p uses it"),
        (
            {"models/prod/orders.sql": "{{ config(enabled=false, materialized='incremental') }}"},
            "disabled here",
        ),
        ({"models/x.sql": "{{ ref('gone') }}"}, "while the project has errors"),
        (
            {
                "models/orders/x.sql": "select 1",
                "dbt_project.yml": "{name: shop, profile: shop, models: {shop: {orders: {+schema: s}}}}",
            },
            "config `schema` of orders would change",
        ),
        (
            {"dbt_project.yml": "{name: shop, profile: shop, models: {shop: {sales: {+schema: s}}}}"},
            "config `schema` of orders would change",
        ),
    ],
)
def test_refusals(project, rename, files, reason):
    project.write({"models/orders.sql": "select 1 as id"} | files)
    with pytest.raises(TransformError, match=reason):
        rename.model("orders", "sales")


def test_a_package_and_a_bad_name_are_refused(project, rename):
    project.write(PACKAGE | {"dbt_packages/p/models/x.sql": "select 1", "models/a.sql": "select 1"})
    for old, new, reason in [
        ("x", "y", "belongs to the package"),
        ("a", "../b", "will not do"),
        ("b", "c", "no model"),
    ]:
        with pytest.raises(TransformError, match=reason):
            rename.model(old, new)


def test_what_cannot_be_rewritten_is_listed(project, rename):
    project.write(
        {
            "models/orders.sql": "select '{{ this.name }}' as made_by",
            "models/direct.sql": "select *\nfrom {{ target.schema }}.orders",
            "models/looped.sql": "{% for name in ['orders'] %}\nfrom {{ ref(name) }}{% endfor %}",
            "jobs.yml": "jobs: {a: {steps: [build -s ord*]}}",
        }
    )
    plan = rename.model("orders", "sales")
    assert set(rename.missed(plan)) >= {"jobs.yml:1", "models/direct.sql:2", "models/looped.sql:1"}
    assert "its rows may change" in str(plan.notes)


def test_a_secret_in_a_file_is_not_shown_and_not_overwritten(project, rename, monkeypatch):
    monkeypatch.setenv("DBT_ENV_SECRET_KEY", "hunter2hunter2")
    project.write({"models/a.sql": "select 1", "models/b.sql": "select 'hunter2hunter2' from {{ ref('a') }}"})
    workspace = rename.workspace
    assert "hunter2" not in "".join(workspace.shown_edits(workspace.rename_model("a", "c").files))
    rename.model("a", "c")
    assert rename.text("models/b.sql") == "select 'hunter2hunter2' from {{ ref('c') }}"
