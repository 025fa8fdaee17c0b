"""Values and types of which Snowflake or its connector says less than it seems to."""

from tests.warehouses.scripted import field, number, table

ROWS = table([number("ID"), field("RATE", "FIXED", precision=38)])  # as a DECFLOAT is described


def rerun(project, config, **options):
    model = f"{{{{ config(materialized='incremental', {config}) }}}} select id, rate from t"
    return project.write({"models/a.sql": model}).run(**options)


def test_a_new_decfloat_column_gets_the_type_that_snowflake_names(project, script):
    script.holds(A="TABLE")
    script.on(r"select (\* from \( select )?id, rate", ROWS)
    script.describes("db.dev.a", ID="NUMBER(38,0)")
    script.describes("db.dev.a__dbt_tmp", ID="NUMBER(38,0)", RATE="DECFLOAT(38)")
    rerun(project, "on_schema_change='append_new_columns'")
    assert "describe table db.dev.a__dbt_tmp" in script.work
    assert 'alter table db.dev.a add column "RATE" DECFLOAT' in script.work


def test_a_decfloat_is_not_rounded_into_a_whole_number(project, script):
    script.holds(A="TABLE")
    script.on(r"select (\* from \( select )?id, rate", ROWS)
    script.describes("db.dev.a", ID="NUMBER(38,0)", RATE="NUMBER(38,0)")
    script.on("select max", table("example", ("0.5",)))
    assert "cannot hold the DECFLOAT value 0.5" in rerun(project, "", exit_code=1).text


def test_a_shared_scan_finds_nulls_as_the_tests_own_queries_do(project, script):
    """COUNT skips a VARIANT's JSON null, of which `is null` is false."""
    script.on("select count|select case", table("a b", (0, 0)))
    properties = "models: [{name: a, columns: [{name: doc, data_tests: [not_null, unique]}]}]"
    project.write({"models/a.sql": "select 1", "models/a.yml": properties}).run("test")
    (scan,) = script.work
    assert "count(*) - count(case when doc is not null then 1 end)" in scan
    assert "count(case when doc is not null then 1 end) = count(distinct doc)" in scan
