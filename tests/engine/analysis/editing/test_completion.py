import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.editing import SHOP

MODEL = "models/orders.sql"
YAML = "models/schema.yml"
SETTINGS = "dbt_project.yml"
STAGED_REF = "{{ ref('stg_orders') }}"
STAGED = "models:\n  - name: stg_orders\n"
COLUMN = STAGED + "    columns:\n      - name: order_id\n"
RELATIONSHIPS = COLUMN + "        tests:\n        - relationships:\n"


def offered(workspace, typed, path=MODEL):
    """The cursor is at the caret."""
    found = workspace.completions(typed.replace("‸", ""), typed.index("‸"), path)
    return [item.text for item in found.items]


@pytest.mark.parametrize(
    ("path", "typed", "expected"),
    [
        (MODEL, "select * from {{ ref('‸", ["orders", "stg_orders", "raw_customers", "raw_orders"]),
        (MODEL, 'from {{ ref("stg‸") }} join {{ ref("orders") }}', ["stg_orders"]),
        (MODEL, "{{ ref('ord‸\nwhere a = 'b'", ["orders", "stg_orders", "raw_orders"]),
        (MODEL, "{{ ref('rcu‸", ["raw_customers"]),
        (MODEL, "{{ ref('shop', 'stg‸", ["stg_orders"]),
        (MODEL, "{{ ref('other', 'stg‸", []),
        (MODEL, "{{ ref('broken' } {{ source('‸", ["crm"]),
        (MODEL, "{{ source('crm',\n  '‸", ["accounts", "visits"]),
        (MODEL, "{% set x = var('‸", ["start_day", "currency"]),
        (MODEL, "{{ cents(var('cur‸", ["currency"]),
        (
            MODEL,
            '{{ config(post_hook="{{ this }}", materialized=\'eph‸',
            ["ephemeral"],
        ),
        (MODEL, "{{ config(post_hook=\"grant {{ ref('stg‸", ["stg_orders"]),
        (MODEL, "{{ config(meta={'a': {'b': 1}},\n  uniq‸", ["unique_key="]),
        (MODEL, "{{ config(on_schema_change='sy‸') }}", ["sync_all_columns"]),
        (MODEL, "{{ config(unique_key=['order_id', 'cus‸", ["customer_id"]),
        (MODEL, "{{ shop.‸", ["cents", "test_positive"]),
        (MODEL, "{{ target.sche‸", ["schema"]),
        (MODEL, "{{ x | trim‸", ["trim"]),
        (MODEL, "{% endf‸", ["endfor", "endif"]),
        (MODEL, "{# {{ ref('‸", []),
        (MODEL, "select 1 -- from ‸", []),
        (MODEL, "select 'from ‸", []),
        (MODEL, "select * from acc‸", ["{{ source('crm', 'accounts') }}"]),
        (MODEL, "with stage as (select 1) select * from stg‸", ["{{ ref('stg_orders') }}", "stage"]),
        (MODEL, f"select ‸ from {STAGED_REF}", ["order_id", "customer_id", "amount"]),
        (MODEL, f"select extract(day from am‸) from {STAGED_REF}", ["amount"]),
        (MODEL, f"with a as (select amount as n from {STAGED_REF}) select sum(a.‸ from a", ["n"]),
        (
            MODEL,
            f"select 1 from {STAGED_REF} as o join {{{{ source('crm', 'accounts') }}}} a on a.‸",
            ["account_id"],
        ),
        (MODEL, f"select 1 from {STAGED_REF} {{% if is_incremental() %}} where am‸", ["amount"]),
        (MODEL, f"select amount as ‸ from {STAGED_REF}", []),
        (MODEL, 'with a as (select 1 as "a b") select ‸ from a', ['"a b"']),
        ("snapshots/s.sql", f"{{% snapshot s %}}select am‸ from {STAGED_REF}{{% endsnapshot %}}", ["amount"]),
        (MODEL, f"select {{{{ cents('am‸') }}}} from {STAGED_REF}", ["amount"]),
        (MODEL, f"select {{{{ no_such() }}}} as b, am‸ from {STAGED_REF}\n{{{{ no_such() }}}}", ["amount"]),
        ("", f"select am‸ from {STAGED_REF}", ["amount"]),
        ("", "select * from {{ ref('stg‸", ["stg_orders"]),
        ("models/new.py", "def model(dbt, session):\n    return dbt.ref('stg‸", ["stg_orders"]),
        ("models/notes.md", "{{ doc('‸", ["order_status"]),
        (YAML, "models:\n  - name: stg‸", ["stg_orders"]),
        (YAML, "seeds:\n- name: ‸", ["raw_customers", "raw_orders"]),
        (YAML, STAGED + "    colu‸", ["columns", "quote_columns"]),
        (YAML, STAGED + "    description: \"{{ doc('‸", ["order_status"]),
        (YAML, STAGED + "    description: |\n      colu‸", []),
        (YAML, STAGED + "    config:\n      materialized: inc‸", ["incremental"]),
        (YAML, STAGED + "    config:\n      uniq‸", ["unique_key"]),
        (YAML, STAGED + "    columns:\n      - name: ‸", ["order_id", "customer_id", "amount"]),
        (YAML, COLUMN + "        data_tests:\n          - pos‸", ["positive"]),
        (YAML, COLUMN + "        data_tests: [unique, not‸]", ["not_null"]),
        (
            YAML,
            COLUMN + "        tests:\n        - positive:\n            arguments:\n              ‸",
            ["strictly"],
        ),
        (
            YAML,
            RELATIONSHIPS + "            to: ref('stg‸",
            ["stg_orders"],
        ),
        (
            YAML,
            RELATIONSHIPS + "            to: ref('raw_customers')\n            field: ‸",
            ["id", "name"],
        ),
        (
            YAML,
            COLUMN + "        tests:\n        - unique:\n            config:\n              seve‸",
            ["severity"],
        ),
        (SETTINGS, "model-p‸", ["model-paths"]),
        (SETTINGS, "models:\n  shop:\n    +materiali‸", ["materialized"]),
        (SETTINGS, "models:\n  shop:\n    materiali‸", ["+materialized"]),
        (SETTINGS, "models:\n  shop:\n    +materialized: vi‸", ["view", "materialized_view"]),
    ],
)
def test_what_is_offered(workspace, path, typed, expected):
    assert offered(workspace, typed, path) == expected


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("{{ cen‸", "cents"),
        ("{{ cents('a', ‸", "column="),
        ("{{ dbt.datea‸", "dateadd"),
        ("{% if is_inc‸", "is_incremental"),
        ("{% for method in methods %}{{ meth‸", "method"),
        ("{% macro m(first_day, n=f(1, x)) %}{{ first‸", "first_day"),
        ("{{ adapter.get_columns_in_r‸", "get_columns_in_relation"),
    ],
)
def test_what_comes_first(workspace, typed, first):
    assert offered(workspace, typed)[0] == first


def test_the_whole_word_is_replaced(workspace):
    text = "{{ ref('stg_odrers') }}"
    found = workspace.completions(text, text.index("_od"), MODEL)
    assert text[found.start : found.end] == "stg_odrers"


def test_a_long_list_is_cut_and_says_so(project, workspace):
    project.write({"macros/many.sql": "".join(f"{{% macro m{n}() %}}{{% endmacro %}}" for n in range(250))})
    workspace.load()
    found = workspace.completions("{{ m", 4)
    assert found.more and len(found.items) == 200


def test_a_secret_var_is_masked(project):
    from tui_transform.engine.workspace.workspace import Workspace

    workspace = Workspace(project.options(vars={"api_token": "hunter2hunter2"}))
    workspace.load()
    [item] = workspace.completions("{{ var('", 8).items
    assert item.name == "api_token" and "hunter2" not in item.detail


@given(st.data())
def test_any_text_is_answered(workspace, data):
    path = data.draw(st.sampled_from(sorted(SHOP)))
    text = SHOP[path]
    cut = data.draw(st.integers(0, len(text)))
    typed = data.draw(st.text("{}%#'\"(),.:-\n ré😀", max_size=4))
    text = text[:cut] + typed + text[cut + data.draw(st.integers(0, 40)) :]
    offset = cut + len(typed)
    found = workspace.completions(text, offset, path)
    assert found.start <= offset <= found.end
    workspace.mention(text, offset, path)
    workspace.outline(text, path)
