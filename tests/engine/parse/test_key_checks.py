import pytest

MODEL = "models:\n  - name: orders\n"
COLUMN = MODEL + "    columns:\n      - name: id\n"
TEST = COLUMN + "        data_tests:\n          - accepted_values:\n"
UNIT = "unit_tests:\n  - name: u\n    model: orders\n    expect: {rows: [{id: 1}]}\n"


def parse(project, text, exit_code):
    project.write({"models/orders.sql": "select 1 as id", "models/p.yml": text})
    return project.run("parse", exit_code=exit_code).text


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        (COLUMN + "        Data-Tests: [unique]", 5, "'data_tests'"),
        (COLUMN + "        tests: [unique]\n        tests: [not_null]", 6, "appears twice"),
        (COLUMN + "        tests: [unique]\n        name: other", 6, "'id' would not be tested"),
        (MODEL + "    colums: [{name: id, tests: [unique]}]", 3, "'columns'"),
        (MODEL + "    config:\n      columns: [{name: id, tests: [unique]}]", 4, "under `config`"),
        (COLUMN + "tests: [{name: n, test_name: unique}]", 5, "would never run"),
        (MODEL + "    unit_tests: [{name: u}]", 3, "would never run"),
        (TEST + "              values: [1]\n              values: [2]", 8, "would not check"),
        (TEST + "              arguments: {values: [1]}\n              arguments: {quote: no}", 8, "twice"),
        (COLUMN + "        tests:\n          - not_null: {where: a}\n            not_null: {}", 7, "twice"),
        (UNIT + "    expect: {rows: []}", 5, "appears twice"),
        (UNIT + "    overides: {vars: {a: 1}}", 5, "'overrides'"),
        (UNIT + "    overrides: {var: {a: 1}}", 5, "'vars'"),
        (UNIT + "    given:\n      - {input: ref('orders'), row: [{id: 1}]}", 6, "'rows'"),
    ],
)
def test_a_key_that_would_drop_or_change_a_test_is_an_error(project, text, line, says):
    output = parse(project, text, 2)
    assert f"p.yml:{line}" in output and says in output


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (COLUMN + "        descripton: x", "'description'"),
        (COLUMN + "        tests: [unique]\n        tests: [unique]", "appears twice"),
        (MODEL + "    config: {tags: a, tags: b}", "appears twice"),
        (TEST + "              values: [1]\n              config: {severty: warn}", "'severity'"),
        (MODEL + "columns: [{name: id, tests: [unique]}]", "indented"),
        (UNIT.replace("{id: 1}", "{id: 2, id: 1}"), "appears twice"),
        (UNIT + "    owner: me", "`owner`"),
        ("tests: [{name: singular, config: {tags: [core]}}]", "Did you mean 'data_tests'?"),
    ],
)
def test_any_other_is_a_warning(project, text, says):
    assert says in parse(project, text, 0)


def test_an_installed_packages_lost_test_is_a_warning_since_the_user_cannot_mend_it(project):
    package = {
        "dbt_project.yml": "name: kit",
        "models/orders.sql": "select 1 as id",
        "models/p.yml": COLUMN + "        test: [unique]",
    }
    run = project.write({f"dbt_packages/kit/{name}": text for name, text in package.items()}).run()
    assert run.statuses == {"orders": "success"} and "p.yml:5: `test` is not a key" in run.text


def test_mistakes_in_settings_are_warned_of(project):
    settings = "name: shop\nprofile: shop\nvars: {a: 1}\nvars: {b: 2}\n"
    project.write(
        {"dbt_project.yml": settings, "models/a.sql": "{{ config(unique_keys='n') }} select 1 as n"}
    )
    text = project.run("parse").text
    assert "dbt_project.yml:4: `vars` appears twice" in text and "Did you mean 'unique_key'?" in text
