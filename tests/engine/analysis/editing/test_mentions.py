import pytest

from tui_transform.engine.core.errors import Location

ORDERS = "models/orders.sql"
STAGED = "models/stg_orders.sql"
SCHEMA = "models/schema.yml"


def mentioned(workspace, project, typed, path=ORDERS):
    """The cursor is at the caret."""
    text = typed.replace("‸", "")
    workspace.load(unsaved={project.root / path: text})
    mention = workspace.mention(text, typed.index("‸"), path)
    return mention and mention.symbol


@pytest.mark.parametrize(
    ("typed", "name", "place", "words"),
    [
        ("{{ r‸ef('shop', 'stg_orders') }}", "stg_orders", f"{STAGED}:1", "One row for each order."),
        ("{{ source('crm', 'acc‸ounts') }}", "accounts", f"{SCHEMA}:13", "Who buys."),
        ("{{ var('start_day‸') }}", "start_day", "dbt_project.yml:4", '"2024-01-01"'),
        ("{{ var('‸currency') }}", "currency", "dbt_project.yml:6", '"EUR"'),
        ("{{ shop.ce‸nts('a') }}", "cents", "macros/money.sql:1", "(column, scale=100)"),
        ("{% set n = 1 %}\n{{ ‸n }}", "n", f"{ORDERS}:1", ""),
        ("{{ dbt.date‸add( }}", "dateadd", "None", "built in"),
        ("select {{ cents('order‸_id') }} from {{ ref('stg_orders') }}", "order_id", f"{STAGED}:1", "own"),
        ("with t as (select {{ '1 as a, 2 as b' }})\nselect a,\n‸b from t", "b", f"{ORDERS}:3", "orders"),
        ("with a as (select 1),\nb as (from a) from ‸b", "b", f"{ORDERS}:2", "CTE"),
        ("select o.order‸_id from {{ ref('stg_orders') }} o", "order_id", f"{STAGED}:1", "own number"),
        (
            "select account‸_id from {{ source('crm', 'accounts') }}",
            "account_id",
            f"{SCHEMA}:16",
            "Never reused",
        ),
        ("with a as (\nselect 1 as n\n) select n‸ + 1 as m from a", "n", f"{ORDERS}:2", ""),
    ],
)
def test_in_a_model(workspace, project, typed, name, place, words):
    symbol = mentioned(workspace, project, typed)
    assert (symbol.name, str(symbol.location)) == (name, place)
    assert words in symbol.detail + symbol.description


@pytest.mark.parametrize(
    ("typed", "unique_id", "place"),
    [
        ("models:\n  - name: ord‸ers", "model.shop.orders", f"{ORDERS}:1"),
        (
            "models:\n  - name: orders\n    columns:\n      - name: order_‸id",
            "model.shop.stg_orders",
            f"{ORDERS}:4",
        ),
        (
            "models:\n  - name: orders\n    data_tests:\n      - posi‸tive:",
            "macro.shop.test_positive",
            "macros/money.sql:3",
        ),
        (
            "models:\n  - name: orders\n    description: '{{ doc(\"order_‸status\") }}'",
            None,
            "models/notes.md:1",
        ),
    ],
)
def test_in_yaml(workspace, project, typed, unique_id, place):
    symbol = mentioned(workspace, project, typed, "models/more.yml")
    assert (symbol.unique_id, str(symbol.location)) == (unique_id, place)


@pytest.mark.parametrize(
    "typed", ["sel‸ect 1", "select 1 -- stg‸_orders", "select 'cen‸ts'", "{{ ref('no‸ne') }}"]
)
def test_other_words_name_nothing(workspace, project, typed):
    assert mentioned(workspace, project, typed) is None


def test_a_column_is_renamed_from_the_first_model_that_has_it(workspace, project):
    symbol = mentioned(workspace, project, "select customer‸_id from {{ ref('orders') }}", "models/new.sql")
    assert symbol.unique_id == "model.shop.stg_orders"
    symbol = mentioned(workspace, project, "select na‸me from {{ ref('raw_customers') }}", "models/new.sql")
    assert symbol.unique_id == "model.shop.new"


def test_the_outline_of_unfinished_text(workspace):
    text = "{% macro a() %}{{ x {% endmacro %}\n{% test b(model) %}\n{% endtest %}{% macro c("
    assert [(one.name, one.location) for one in workspace.outline(text, "macros/m.sql")] == [
        ("a", Location("macros/m.sql", 1, 10, 1, 35)),
        ("b", Location("macros/m.sql", 2, 9, 3, 14)),
    ]
    text = "{{ config(tags='a') }}\nwith a as (select {{ m() }}), b as (select"
    assert [one.name for one in workspace.outline(text, ORDERS)] == ["a", "b"]


def test_the_projects_symbols(workspace):
    assert [one.name for one in workspace.symbols("order")][:3] == ["orders", "order_status", "stg_orders"]
