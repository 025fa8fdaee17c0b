"""In these files `@` marks the name that is renamed, from `amount` to `total`, and `[a|b]` any other edit."""

import re
from textwrap import dedent

import pytest

from tui_transform.engine.core.errors import TransformError

BASE = {
    "models/a.sql": "select 1 as id, 10 as @ union all select 2, 20",
    "models/other.sql": "select 1 as id, 10 as amount, 7 as tax",
}
A = "{{ ref('a') }}"
OTHER = "{{ ref('other') }}"
INCREMENTAL = "{{ config(materialized='incremental', unique_key='id') }} "


def version(files, index):
    def text(marked):
        chosen = re.sub(r"\[([^\[\]|]*)\|([^\[\]|]*)\]", lambda edit: edit[index + 1], dedent(marked))
        return chosen.replace("@", ("amount", "total")[index])

    return {path: text(marked) for path, marked in files.items()}


def renamed(project, rename, files, column="a.amount", *options):
    project.write(version(files, 0))
    plan = rename.column(column, "total", *options)
    assert {path: rename.text(path) for path in files} == version(files, 1)
    return plan


@pytest.mark.parametrize(
    "sql",
    [
        f"select @ from {A} where @ > 0 order by @  -- the amount",
        f"select @ as x, 'amount' as label, sum(@) as amount from {A} group by @ order by amount",
        f"with x as (select * from {A}), y as (select x.@ from x) "
        f"select y.@, o.amount as o from y, {OTHER} o",
        f"select * exclude (@) from {A}",
        f"select * replace (@ * 2 as @) from {A}",
        f'select "@" from {A} qualify row_number() over (order by @) = 1',
        f"select @ from {A} union all select amount from {OTHER} order by @",
        f"select amount from {OTHER} union all select @ from {A}",
        f"select amount from {OTHER} o where exists (select 1 from {A} a where a.@ = o.amount and @ > 0)",
        f"select @ from {A} x join {A} y using (@)",
        f"select @ from {A} x join {OTHER} y [using (amount)|on x.total = y.amount] "
        f"join {OTHER} z [using (amount)|on x.total = z.amount]",
        f"select tax, @ from {A} x left join {OTHER} y [using (amount)|on x.total = y.amount]",
        f"select amount from {OTHER} x join {A} y [using (amount)|on x.amount = y.total]",
        f"select tax from {A} x join {OTHER} y [USING (id, amount)|ON x.id = y.id AND x.total = y.amount]",
        f"select {{{{ twice('@') }}}} as n from {A}",
        f"select {{% for c in ['@', 'id'] %}}{{{{ c }}}}, {{% endfor %}} 1 as n from {A}",
        f"select {{{{ adapter.get_columns_in_relation(ref('a')) | map(attribute='name') "
        f"| join(',') }}}} from {A}",
        "select {% for c in adapter.get_columns_in_relation(ref('a')) if c.name != '@' %}"
        f"{{{{ c.name }}}},{{% endfor %}} 1 as n from {A}",
        f"{INCREMENTAL} select id from {A} {{% if is_incremental() %}} where @ > 0 {{% endif %}}",
        f"with recursive r as (select @ from {A} union all select @ + 1 from r where @ < 12) select @ from r",
    ],
)
def test_downstream_sql(project, rename, sql):
    files = BASE | {
        "models/b.sql": sql,
        "macros/m.sql": "{% macro twice(x) %}{{ x }} + {{ x }}{% endmacro %}",
    }
    project.write(version(files, 0)).run()
    rows = project.query("select * from b order by all")
    assert renamed(project, rename, files).missed == []
    project.run()
    assert project.query("select * from b order by all") == rows


@pytest.mark.parametrize(
    "sql",
    [
        f"select amount[| as total] from {OTHER} where amount > 0",
        f"with x as (select o.amount[| as total] from {OTHER} o) select * from x where @ > 0",
        f"with x as (select tax as @ from {OTHER}) select @ from x",
        f"select sum(amount) as @ from {OTHER}",
        f"with x as (select * from {OTHER}) select *[| rename (amount as total)] from x order by amount",
        "select * from (values (1, 2)) as t(id, @)",
    ],
)
def test_the_model_itself(project, rename, sql):
    assert renamed(project, rename, BASE | {"models/a.sql": sql}).missed == []
    project.run()
    assert "total" in project.columns("a")


DESCRIBED = BASE | {
    "dbt_project.yml": "{name: shop, profile: shop, models: {shop: {b: {+cluster_by: [@]}, "
    "other: {+sort: amount}}}}",
    "models/b.sql": "{{ config(materialized='table', partition_by={'field': '@', 'data_type': 'amount'},"
    " tags=['amount']) }} select * from {{ ref('a') }}",
    "tests/positive.sql": "select * from {{ ref('b') }} where @ < 0",
    "tests/generic/holds.sql": "{% test holds(model, expression) %}from {{ model }} "
    "where not ({{ expression }}){% endtest %}",
    "tests/fixtures/few.csv": "id,@\n1,5\n",
    "models/s.yml": """
        models:
          - name: b
            config: {contract: {enforced: true}}
            constraints: [{type: check, expression: "@ > 0"}, {type: unique, columns: [id, @]}]
            data_tests:
              - holds:
                  arguments: {expression: '@ > 0 and ''amount'' <> cast(@ as text)'}
                  config: {where: "@ is not null"}
            columns:
              - {name: id, data_type: int}
              - name: "@"  # the amount
                description: amount
                data_type: int
          - name: other
            columns:
              - name: amount
                data_tests:
                  - relationships: {arguments: {to: "ref('b')", field: @}}
                  - accepted_values: {arguments: {values: [10]}, config: {where: amount > 0}}
        unit_tests:
          - name: as_dict
            model: b
            given: [{input: "ref('a')", format: csv, fixture: few}]
            expect: {rows: [{id: 1, @: 5}]}
          - name: as_text
            model: b
            given: [{input: "ref('a')", format: sql, rows: "select 1 as id, 5 as @"}]
            expect:
              format: csv
              rows: |
                @,id
                5,1
    """,
}


def test_yaml_configs_tests_and_fixtures(project, rename):
    plan = renamed(project, rename, DESCRIBED)
    assert plan.missed == []
    assert "promised to others" in str(plan.notes)
    project.run()


def test_usages_are_the_places_that_a_rename_edits(project, rename):
    project.write(version(DESCRIBED, 0))
    found = rename.workspace.column_usages("model.shop.a", "amount")
    assert len(found) == sum(text.count("@") for text in DESCRIBED.values())
    assert [str(usage.location) for usage in found if usage.is_definition] == ["models/a.sql:1"]


def test_semantic_elements_keep_their_names(project, rename):
    described = """
        semantic_models:
          - name: s
            model: ref('a')
            entities: [{name: thing, type: primary, expr: id}]
            dimensions:
              - name: amount[|
                expr: total]
                type: categorical
              - {name: doubled, type: categorical, expr: @ * 2}
        models:
          - name: b
            semantic_model: true
            columns:
              - {name: id, entity: primary}
              - name: @
                dimension: [categorical|{type: categorical, name: amount}]
    """
    renamed(project, rename, BASE | {"models/b.sql": f"from {A}", "models/s.yml": described})


def test_a_seed_and_the_source_that_reads_it(project, rename):
    files = {
        "seeds/s.yml": """
            seeds: [{name: raw, config: {column_types: {@: bigint}}}]
            sources: [{name: main, tables: [{name: raw, columns: [{name: @, data_tests: [unique]}]}]}]
        """,
        "models/b.sql": "select @ from {{ source('main', 'raw') }}",
    }
    project.write({"seeds/raw.csv": b'\xef\xbb\xbf"amount";net amount\r\n1;amount\r\n'})
    project.write(version(files, 0)).run()
    renamed(project, rename, files, "raw.amount")
    project.run()
    assert (project.root / "seeds/raw.csv").read_bytes() == b'\xef\xbb\xbf"total";net amount\r\n1;amount\r\n'


@pytest.mark.also_on_postgres
@pytest.mark.parametrize(
    ("given", "read"), [("amount", '"amount"'), ('"Amount"', '"Amount"'), ("AMOUNT", "amount")]
)
def test_quoted_and_bare_names_still_match(project, rename, given, read):
    project.write({"models/a.sql": f"select 1 as {given}", "models/b.sql": f"select {read} from {A}"})
    rename.column("a.amount", "NetTotal")
    project.run()
    assert [name.lower() for name in project.columns("b")] == ["nettotal"]


def test_capitals_stay_where_the_warehouse_folds_to_them(project, rename):
    output = {
        "type": "snowflake",
        "account": "a",
        "user": "u",
        "password": "p4ssw0rd",
        "database": "d",
        "schema": "s",
    }
    project.write({"profiles.yml": str({"shop": {"target": "dev", "outputs": {"dev": output}}})})
    renamed(project, rename, BASE | {"models/b.sql": f'select @, "[AMOUNT|TOTAL]" + 1 as n from {A}'})


STORED = BASE | {
    "models/b.sql": f"{INCREMENTAL} with x as (select id, @[| as amount] from {A}) select * from x"
    " {% if is_incremental() %} where amount > (select max(amount) from {{ this }}) {% endif %}",
    "models/c.sql": "select amount from {{ ref('b') }}",
}


def test_stored_rows_refuse_and_can_keep_the_name(project, rename):
    project.write(version(STORED, 0)).run()
    with pytest.raises(TransformError, match="b stores amount"):
        rename.column("a.amount", "total")
    assert renamed(project, rename, STORED, "a.amount", "keep").missed == []
    project.run()
    assert project.query("select amount from c order by 1") == [(10,), (20,)]


def test_a_snapshot_of_a_star_can_keep_the_name(project, rename):
    snapshot = (
        "{% snapshot h %}{{ config(strategy='check', unique_key='id', check_cols='all') }}"
        f"select *[| rename (total as amount)] from {A}{{% endsnapshot %}}"
    )
    files = BASE | {"snapshots/h.sql": snapshot}
    project.write(version(files, 0)).run()
    rows = project.query("select * from h order by id")
    renamed(project, rename, files, "a.amount", "keep")
    project.run()
    assert project.query("select * from h order by id") == rows


def test_stored_rows_can_be_abandoned(project, rename):
    project.write(version(STORED, 0))
    assert "rename the column in" in str(rename.column("a.amount", "total", "abandon").notes)
    assert "amount" not in rename.text("models/b.sql") + rename.text("models/c.sql")


SNAPSHOT = """
    snapshots:
      - {name: h, relation: "ref('a')", config: {strategy: check, unique_key: id, check_cols: all}}
"""


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"snapshots/s.yml": SNAPSHOT}, "h stores amount"),
        (
            {"snapshots/s.yml": SNAPSHOT.replace("config: {", "config: {enabled: false, ")},
            "h is disabled here",
        ),
        (
            {
                "models/b.sql": "{{ config(materialized='incremental' if var('prod', 0) else 'view') }}"
                " from " + A
            },
            "b stores amount",
        ),
        ({"models/a.sql": INCREMENTAL + "select 1 as id, 1 as amount"}, "a stores amount"),
        (
            {
                "models/p.py": "def model(dbt, session):\n    return dbt.ref('a')",
                "models/b.sql": INCREMENTAL + "select * from {{ ref('p') }}",
            },
            "b cannot be followed, and may store",
        ),
        ({"models/a.sql": f"select *, 1 from {OTHER}"}, "(?s)Only a star.*rename other.amount"),
        ({"models/a.sql": "select 1 as {{ 'am' }}ount"}, "Jinja puts the name amount together"),
        ({"models/b.sql": f"select amount, 1 as total from {A}"}, "b already has a column total"),
        ({"models/b.sql": f"select amount as x from {A}, (select 1 as total) t"}, "would be ambiguous"),
        ({"models/b.sql": f"select id * 2 as total, total + 1 as n from {A}"}, "mean another column"),
        ({"models/b.sql": f"select -id as total from {A} order by amount"}, "mean another column"),
        (
            {"models/b.sql": f"select (select max(id + total) from {A}) as n from (select 1 as total) t"},
            "mean another column",
        ),
        ({"models/b.sql": f"select * from {A} x join {OTHER} y using (amount)"}, "in another way"),
        (
            {"models/b.sql": f"select amount + 1 as n from {A} x full join {OTHER} y using (amount)"},
            "and for another",
        ),
        ({"models/b.sql": f"select tax from {A} natural join {OTHER}"}, "natural join"),
        ({"models/b.sql": f"from {A} union all by name from {OTHER}"}, "in another way"),
        ({"models/b.sql": f"from {A} unpivot (v for k in (amount))"}, "UNPIVOT"),
        (
            {
                "models/b.sql": "select {% for c in adapter.get_columns_in_relation(ref('a')) %}"
                "'{{ c.name }}' || {% endfor %} '' as n"
            },
            "in more than the name",
        ),
        (
            {
                "dbt_packages/p/dbt_project.yml": "name: p",
                "dbt_packages/p/models/x.sql": f"select 1 from {A} where amount",
            },
            "package p uses it",
        ),
    ],
)
def test_refusals(project, rename, files, reason):
    project.write(version(BASE, 0) | files)
    with pytest.raises(TransformError, match=reason):
        rename.column("a.amount", "total")


@pytest.mark.parametrize("name", ["AMOUNT", "a b", "order", "user", "current_date"])
def test_names_that_will_not_do(project, rename, name):
    project.write(version(BASE, 0))
    with pytest.raises(TransformError, match=r"will not do|more than case"):
        rename.column("a.amount", name)


def test_what_cannot_be_rewritten_is_listed(project, rename):
    files = {
        "macros/m.sql": "{% macro fixed() %}amount{% endmacro %}",
        "tests/generic/t.sql": "{% test equality(model, to) %}\nselect amount from {{ model }}{% endtest %}",
        "models/t.yml": "models: [{name: hook, data_tests: [equality: {to: ref('other')}]}]",
        "models/hidden.sql": f"select\n{{{{ fixed() }}}} + 1 as n from {A}",
        "models/loop.sql": "select {% for c in ['amount'] %}\n{{ c }} + 1 as big_{{ c }}{% endfor %} from "
        + A,
        "models/branch.sql": f"select id from {A}\n"
        "{% if target.name == 'prod' %} where amount > 0 {% endif %}",
        "models/row.sql": f"select to_json(t) as j from {A} t",
        "models/off.sql": f"{{{{ config(enabled=false) }}}} select amount from {A}",
        "models/snake.py": "def model(dbt, session):\n    return dbt.ref('a').select('amount')",
        "models/hook.sql": f"{{{{ config(post_hook='select amount from {{{{ this }}}}') }}}} from {A}",
        "models/s.yml": "models: [{name: a, columns: &all [{name: amount}]}, {name: other, columns: *all}]",
    }
    plan = renamed(project, rename, BASE | files)
    assert rename.missed(plan) == [
        *[
            "models/branch.sql:2",
            "models/hidden.sql:2",
            "models/hook.sql",
            "models/loop.sql:1",
            "models/loop.sql:2",
        ],
        *["models/off.sql:1", "models/row.sql", "models/s.yml:1", "models/snake.py", "models/snake.py:2"],
        *["models/t.yml:1", "tests/generic/t.sql:2"],
    ]
