"""DuckDB ignores the case of ASCII letters only, where its `lower` knows them all."""

import duckdb
import pytest

from tests.support import NO_DOWNLOADS


@pytest.mark.parametrize(("schema", "alias"), [("Ärger", "past"), ("main", "Übersicht")])
def test_another_tools_snapshot_is_known_under_any_name(project, schema, alias):
    table = f'"{schema}"."{alias}"'
    times = "now() as dbt_updated_at, now() as dbt_valid_from, now() as dbt_valid_to"
    project.query(f'create schema if not exists "{schema}"')
    project.query(f"create table {table} as select 'x' as dbt_scd_id, {times}")
    model = f"{{{{ config(materialized='table', alias='{alias}') }}}} select 1 as id"
    run = project.profile(schema=schema).write({"models/a.sql": model}).run(exit_code=1)
    assert "whose columns are those of a snapshot" in run.text
    assert project.query(f"select dbt_scd_id from {table}") == [("x",)]


def test_a_partial_build_is_marked_in_a_database_of_any_name(project):
    model = "{{ config(materialized='incremental') }} from {{ ref('a') }} where not {{ is_incremental() }}"
    project.profile(path="Übung.duckdb").write({"models/a.sql": "select 1 as id", "models/b.sql": model})
    project.run(empty=True)
    project.run()
    with duckdb.connect(str(project.root / "Übung.duckdb"), config=NO_DOWNLOADS) as database:
        assert database.execute("from b").fetchall() == [(1,)]
