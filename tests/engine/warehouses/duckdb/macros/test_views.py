"""A view is built by one script, unless the project overrides a macro that has a part in it."""

from tests.support import SampleProject

OVERRIDE = {
    "macros/rename.sql": """{% macro rename_relation(from_relation, to_relation) %}
        {{ dbt.default__rename_relation(from_relation, to_relation) }}{% endmacro %}"""
}
VERSIONS = [
    ("select 1 as id\n-- the end", 0),
    ("select 'é;' as id,\n  nope\nfrom range(3)", 1),
    ("select 2 as id, 'commit;' as word", 0),
    ("select 3 as id\n/* never closed", 1),
    ("select 4 as id\nfrom from", 1),
    ("{{ config(materialized='table') }} select 5 as id", 0),
    ("select 6 as id", 0),
]


def outcomes(project):
    project.query("create view a__dbt_tmp as select 'left by a crash' as id")
    for sql, exit_code in VERSIONS:
        run = project.write({"models/a.sql": sql}).run(exit_code=exit_code)
        result = run.results["a"]
        yield (
            result.problem.location if result.problem else (result.message, result.adapter_response),
            project.query("from a"),
            project.query("select table_name, table_type from information_schema.tables"),
            (project.root / "target/run/shop/models/a.sql").read_text(),
        )


def test_the_script_does_what_the_single_statements_do(project, tmp_path):
    plain = SampleProject(tmp_path / "plain").write(OVERRIDE)
    assert list(outcomes(project)) == list(outcomes(plain))
    assert len(project.run().statements) + 4 == len(plain.run().statements)
