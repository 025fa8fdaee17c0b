import json

import pytest

from tests.engine.analysis.check.checking import MODEL, loaded, marked, on_snowflake, told, with_refs

ORDERS = {"models/orders.sql": "select 1 as order_id, 2 as amount, 'a' as status"}
QUERIED = "{% macro queried() %}{{ run_query('select 1')[0][0] }}{% endmacro %}"


def test_a_finding_has_the_place_and_the_nearest_name(project):
    sql = "{{ config(tags=['é']) }}\nselect\n\to.amout\nfrom @orders o"
    expected = ["models/m.sql:3:4: There is no column 'amout' in orders. Did you mean 'amount'?"]
    assert told(project, sql, ORDERS) == expected
    saved = b"\xef\xbb\xbf" + with_refs(sql).replace("\n", "\r\n").encode()
    assert told(project, files={"models/m.sql": saved}) == expected
    assert not (project.root / "db.duckdb").exists()


@pytest.mark.parametrize(
    ("sql", "place"),
    [
        ("select\n  {{ cents('o.amout') }} as c\nfrom @orders o", "2:15"),
        ("{% set names = ['amout'] %}\nselect {% for n in names %}{{ n }}{% endfor %} from @orders", "1:18"),
        (
            "{% set test %}\n  amout > 0\n{% endset %}\nselect 'amout' as a from @orders where {{ test }}",
            "2:3",
        ),
        ("select 1 as one,\n  {{ fixed() }} as c\nfrom @orders", "2:3"),
    ],
)
def test_a_name_is_followed_through_jinja(project, sql, place):
    macros = "{% macro cents(c) %}{{ c }} * 100{% endmacro %}{% macro fixed() %}amout{% endmacro %}"
    (finding,) = told(project, sql, ORDERS | {"macros/m.sql": macros})
    assert finding.startswith(f"models/m.sql:{place}: There is no column 'amout'")


def test_a_slip_is_reported_once_and_not_by_each_reader(project):
    files = ORDERS | {
        "models/child.sql": with_refs("select amount from @m"),
        "models/m.yml": "models: [{name: m, columns: [{name: amount, data_tests: [not_null]}]}]",
    }
    assert len(told(project, "with c as (select amout from @orders) select amount from c", files)) == 1
    assert len(told(project, "select amout from @orders", files)) == 1


def test_columns_pass_through_seeds_ephemerals_snapshots_and_stars(project):
    files = {
        "seeds/rates.csv": "currency;rate\nEUR;1\n",
        "models/e.sql": with_refs("{{ config(materialized='ephemeral') }} select * from @rates"),
        "snapshots/s.yml": "snapshots: [{name: s, relation: ref('e'), "
        "config: {unique_key: currency, strategy: check, check_cols: all}}]",
    }
    assert told(project, "select rate, dbt_valid_to, rates from @s", files) == [
        "models/m.sql:1:28: warning: There is no column 'rates' in s, unless only the warehouse has it."
        " Did you mean 'rate'?"
    ]


def test_both_builds_of_an_incremental_model_are_checked(project):
    sql = """{{ config(materialized='incremental') }} select x from @a
        {% if is_incremental() %} where x > (select max(t.y) from {{ this }} t)
        {% else %} where z {% endif %}"""
    assert [marked(project, one.location) for one in loaded(project, sql).check().findings] == ["y", "z"]


def test_a_projects_own_is_incremental_decides(project):
    macro = "{% macro is_incremental() %}{{ return(var('adds') and dbt.is_incremental()) }}{% endmacro %}"
    sql = "{{ config(materialized='incremental') }} from @a {% if is_incremental() %} where nope {% endif %}"
    for adds in (True, False):
        assert len(told(project.configure({"vars": {"adds": adds}}), sql, {"macros/m.sql": macro})) == adds


def test_broken_jinja_refs_and_macros_are_findings(project):
    files = {
        "models/jinja.sql": "select {{ 1 + }}",
        "models/late.sql": "select\n{% if execute %}{{ missing() }}{% endif %}",
        "models/child.sql": with_refs("select anything from @jinja"),
    }
    findings = loaded(project, "select x\nfrom @aa", files).check().findings
    assert [(one.location.path, one.location.line, one.rule) for one in findings] == [
        ("models/jinja.sql", 1, "project"),
        ("models/late.sql", 2, "compile"),
        ("models/m.sql", 2, "project"),
    ]


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"models/p.py": "def model(dbt, session):\n    return dbt.ref('a')"}, "written in Python"),
        ({"models/p.sql": "select * from elsewhere.t where v"}, "elsewhere.t, which is not a ref"),
        ({"models/p.sql": "select 1 as one, {{ queried() }}"}, "queries the warehouse"),
        ({"models/p.sql": "{% if queried() == '1' %} select 1 as one {% endif %}"}, None),
        (
            {"models/p.sql": "{% if run_query('select 1') %} select 1 as one {% endif %}"},
            "queries the warehouse",
        ),
        (
            {"models/p.sql": "{{ config(post_hook='alter table {{ this }} add v int') }} select 1 as one"},
            None,
        ),
        ({"models/p.sql": "{{ config(materialized='own') }} not sql ("}, "could not be read"),
    ],
)
def test_what_cannot_be_known_is_counted_and_raises_no_alarm(project, files, reason):
    own = "{% materialization own, default %}{% endmaterialization %}"
    report = loaded(project, "select v from @p", files | {"macros/m.sql": QUERIED + own}).check()
    assert report.findings == []
    assert report.unknown[MODEL] == "not all columns of p are known"
    assert not reason or reason in report.unknown["model.shop.p"]


@pytest.mark.parametrize(
    "sql",
    [
        "with days as ({{ queried() }}) select day, a.nope from days, @a a",
        "select a.nope, v from @a a {{ queried() }}",
        "select a.nope from @a a where x > {{ queried() }} and y < '{{ queried() }}'",
        "select a.nope from @a a where x > 0 {{ queried() }}",
        "with c as (select x {{ queried() }} from @a a where a.nope) select v from c",
        "with c as (select {{ queried() }} as w, x_{{ queried() }} from @a a where a.nope) select v from c",
        "{% set n = run_query('select 1').columns[0].values()[0] %} select nope from @a where x > {{ n }}",
        "{{ queried() }}\nselect nope from @a",
    ],
)
def test_the_sql_around_a_query_to_the_warehouse_is_checked(project, sql):
    report = loaded(project, sql, {"macros/m.sql": QUERIED}).check()
    assert [marked(project, one.location) for one in report.findings] == ["nope"]
    assert "queries the warehouse" in report.unknown[MODEL]


def test_a_macro_that_asks_for_a_parent_is_answered_from_the_code(project):
    sql = """{% set a = adapter.get_relation(ref('a').database, ref('a').schema, 'a') %}
        with c as (select 0 as n {% for c in adapter.get_columns_in_relation(a) if c.name != 'y' %}
        , {{ c.name }} {% endfor %} from {{ a }}) select x, y from c"""
    report = loaded(project, sql).check()
    assert ([marked(project, one.location) for one in report.findings], report.unknown) == (["y"], {})


SYNTAX_ERRORS = {
    "select (x from @a": "1:8: This ( is never closed.",
    "select x) from @a": "1:9: This ) closes nothing.",
    "select 'k as k,\n 'l' as l from @a": "1:8: This quote is never closed.",
    "select x,, y from @a": "1:9: Nothing follows this comma.",
    "select x as k\n  y as l\nfrom @a": "2:3: A comma is missing before y.",
    "with c as (select 1)\nd as (select 2) select 1": "2:1: A comma is missing before d.",
    "select x, y as k form @a": "1:18: 'form' is no keyword. Did you mean 'from'?",
    "selct x, y from @a": "1:1: 'selct' is no keyword. Did you mean 'select'?",
    "select case when x then 1 as k from @a": "1:27: A case has no end before as.",
    "select x from @a\nwhere x > 0 and": "2:13: Something is missing after and.",
}


@pytest.mark.parametrize("warehouse", [lambda project: project, on_snowflake], ids=["duckdb", "snowflake"])
def test_common_slips_of_syntax(project, warehouse):
    files = {f"models/m{index}.sql": with_refs(sql) for index, sql in enumerate(SYNTAX_ERRORS)}
    expected = [f"models/m{index}.sql:{message}" for index, message in enumerate(SYNTAX_ERRORS.values())]
    assert told(warehouse(project), files=files) == expected


def test_sql_that_only_the_warehouse_can_read_is_no_error(project):
    report = loaded(project, "select national character 'a' as n from @a").check()
    assert (report.findings, list(report.unknown)) == ([], [MODEL])
    project.run("run")
    report = loaded(on_snowflake(project), "select x from @a some new (clause) of theirs").check()
    assert (report.findings, list(report.unknown)) == ([], [MODEL])


def test_duckdbs_own_parser_finds_the_rest(project):
    (finding,) = told(project, "select 'é' as e\nfrom @a some new (clause)")
    assert finding.startswith("models/m.sql:2:") and "syntax error" in finding


@pytest.mark.also_on_postgres
def test_a_comma_before_from_is_as_the_warehouse_has_it(project):
    findings = told(project, "select x, -- last\nfrom @a")
    project.run("run", exit_code=len(findings))


def test_yaml_that_tests_a_missing_column_is_an_error_and_describing_one_a_warning(project):
    yaml = """\
        models:
          - name: orders
            data_tests:
              - positive: {arguments: {of: amout}}
            columns:
              - name: order_id
                data_tests:
                  - relationships: {arguments: {to: ref('a'), field: idd}}
                  - unique: {config: {where: "stats = 'a'"}}
              - name: statu
                data_tests: [not_null, unique]
              - name: gone
              - {name: "order_id || status", data_tests: [unique]}
              - {name: status.field}
              - {name: absent, data_tests: [is_absent]}
        unit_tests:
          - name: u
            model: orders
            given: []
            expect: {rows: [{amont: 2}]}
    """
    macros = """{% test positive(model, of) %} select * from {{ model }} where {{ of }} < 0 {% endtest %}
        {% test is_absent(model, column_name) %} select 1 where false {% endtest %}"""
    findings = loaded(project, files=ORDERS | {"models/o.yml": yaml, "macros/t.sql": macros}).check().findings
    assert [(one.location.line, marked(project, one.location), one.severity) for one in findings] == [
        (4, "amout", "error"),
        (8, "idd", "error"),
        (9, "stats", "error"),
        (10, "statu", "error"),
        (12, "gone", "warning"),
        (15, "absent", "warning"),
        (20, "amont", "error"),
    ]


def test_a_column_from_an_anchor_is_reported_at_the_entry_that_lacks_it(project):
    yaml = """\
        models:
          - name: a
            columns: [&shared {name: x}]
          - name: b
            columns: [*shared]
          - name: m
            columns: [{name: x}]
    """
    assert told(project, "select x from @a", {"models/o.yml": yaml}) == [
        "models/o.yml:4:1: warning: There is no column 'x' in b."
    ]


def test_a_contract_must_match_both_ways(project):
    columns = [{"name": name, "data_type": "int"} for name in ("order_id", "amounts")]
    model = {"name": "orders", "config": {"contract": {"enforced": True}}, "columns": columns}
    findings = (
        loaded(project, files=ORDERS | {"models/o.yml": json.dumps({"models": [model]})}).check().findings
    )
    assert [(one.severity, one.message) for one in findings] == [
        ("error", "The contract of orders lacks its column 'status'."),
        ("error", "There is no column 'amounts' in orders. Did you mean 'amount'?"),
    ]


def test_models_in_a_cycle_or_a_long_chain_end(project):
    chain = {f"models/c{n + 1}.sql": with_refs(f"select * from @c{n}") for n in range(1100)}
    cycle = {"models/p.sql": with_refs("from @q"), "models/q.sql": with_refs("from @p")}
    workspace = loaded(
        project, "select nope from @c1100", chain | cycle | {"models/c0.sql": "select 1::int as i"}
    )
    assert [one.rule for one in workspace.check([MODEL]).findings if one.unique_id == MODEL] == [
        "unknown-column"
    ]
    assert workspace.known_columns("model.shop.c1100").columns[0].data_type == "int"
    assert not workspace.known_columns("model.shop.p").complete
