"""A page must not promise more than the project does."""

TESTED = """
    models:
      - name: m
        columns:
          - name: id
            data_tests:
              - unique: {config: {severity: warn}}
              - not_null: {config: {error_if: ">10", warn_if: ">5"}}
              - accepted_values: {arguments: {values: [2]}}
"""
METRICS = """
    models:
      - name: days
        time_spine: {standard_granularity_column: day}
        columns: [{name: day, granularity: day}]
    semantic_models:
      - name: sales
        model: ref('m')
        defaults: {agg_time_dimension: day}
        entities: [{name: sale, type: primary, expr: id}]
        dimensions:
          - {name: day, type: time, type_params: {time_granularity: day}}
          - {name: status, type: categorical}
        measures: [{name: dollars, agg: sum, expr: cents / 100}]
    metrics:
      - name: paid
        label: Money in
        type: simple
        type_params:
          measure: {name: dollars, filter: "{{ Dimension('sale__status') }} != 'test'", fill_nulls_with: 0}
        filter: "{{ Dimension('sale__status') }} = 'paid'"
      - name: growth
        label: Growth
        type: derived
        type_params:
          expr: paid - before
          metrics: [paid, {name: paid, alias: before, offset_window: 1 month}]
"""


def results(browser):
    return [text.partition(" on ")[0] for text in sorted(browser.texts(".test small"))]


def test_tests_show_their_severity_thresholds_and_last_result(browser, project, generated):
    project.write(
        {"models/m.sql": "select * from (values (1), (1), (null)) as t (id)", "models/m.yml": TESTED}
    )
    browser.open(f"{generated()}#/model.shop.m")
    assert results(browser) == ["○ No run recorded"] * 3
    project.cli("build", exit_code=1)
    project.cli("build --empty")  # says nothing of the real rows
    browser.open(f"{generated()}#/model.shop.m")
    assert sorted(browser.texts(".check")) == [
        "! unique (warning only)",
        "✓ not null (has a threshold)",
        "✗ accepted values",
    ]
    assert sorted(browser.texts(".test .tag")) == [
        "fails only if failures >10",
        "warning only",
        "warns if failures >5",
    ]
    assert results(browser) == ["! Warned with 1 failure", "✓ Passed", "✗ Failed with 1 failure"]
    assert browser.texts(".notice") == ["2 tests did not pass when last run."]
    assert not any("before the last build" in text for text in browser.texts(".test small"))
    project.cli("run")
    browser.open(f"{generated()}#/model.shop.m")
    assert [text.endswith("before the last build") for text in browser.texts(".test small")] == [True] * 3


def test_a_metrics_definition_is_whole(browser, project, generated):
    project.write({"models/m.sql": "select 1", "models/days.sql": "select 1", "models/m.yml": METRICS})
    page = generated()
    browser.open(f"{page}#/metric.shop.paid")
    assert dict(zip(browser.texts("#definition th"), browser.texts("#definition td"), strict=True)) == {
        "Measure": "dollars (filter: sale__status != 'test', empty periods count as: 0)",
        "Filter": "sale__status = 'paid'",
        "Measure dollars is": "in sales, the sum of cents / 100, dated by: day",
    }
    browser.open(f"{page}#/metric.shop.growth")
    assert browser.texts("#definition td") == [
        "paid - before",
        "paid",
        "paid (alias: before, earlier by: 1 month)",
    ]


def test_a_model_that_was_never_built_says_so_if_the_warehouse_was_asked(browser, project, generated):
    ephemeral = "{{ config(materialized='ephemeral') }} select 1"
    project.write(
        {"models/built.sql": "select 1", "models/new.sql": "select 1", "models/part.sql": ephemeral}
    )
    project.cli("run --select built")
    for flags, absent in [("", ["new"]), ("--select built", []), ("--empty-catalog", [])]:
        browser.open(generated(flags))
        assert browser.evaluate("listed.filter(node => node.absent).map(node => node.name)") == absent
    browser.open(f"{generated()}#/model.shop.new")
    assert browser.texts(".notice") == ["Not built: the warehouse has no such table or view."]


def test_owners(browser, project, generated):
    properties = """
        groups: [{name: sales, owner: {name: Sales team}}]
        models:
          - {name: grouped, config: {group: sales}}
          - {name: noted, config: {meta: {owner: Finance}}}
    """
    project.write({f"models/{name}.sql": "select 1" for name in ("grouped", "noted", "stray")})
    project.write({"models/m.yml": properties})
    page = generated()
    for name, owner in [("grouped", "Sales team"), ("noted", "Finance"), ("stray", "no owner")]:
        browser.open(f"{page}#/model.shop.{name}")
        assert [text for text in browser.texts(".facts div") if "Owner" in text] == [f"Owner{owner}"]


def test_the_demo_is_worth_copying(browser, demo):
    browser.open(demo)
    lacking = """listed.filter(node => !node.description
        || node.facts.some(([, value]) => value === "no owner")
        || node.kind === "model" && node.columns.some(column => !column.description)).map(node => node.id)"""
    assert browser.evaluate(lacking) == []
