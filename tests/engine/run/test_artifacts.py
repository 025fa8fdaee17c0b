from dbt_artifacts_parser import parser

from tests.support import copy_demo

EXTRAS = {
    "analyses/look.sql": "from {{ ref('orders') }}",
    "models/off.sql": "{{ config(enabled=false) }} select 1",
    "models/extra.yml": """
        groups: [{name: money, owner: {name: Finance}}]
        macros: [{name: helper, description: Helps., arguments: [{name: n, type: int}]}]
        models: [{name: "off", columns: [{name: id, data_tests: [unique]}]}]
        sources:
          - name: clock
            schema: main
            config: {loaded_at_query: select now(), freshness: {warn_after: {count: 1, period: day}}}
            tables: [{name: ticks}]
    """,
    "macros/helper.sql": "{% macro helper(n) %}{% endmacro %}",
}


def test_every_artifact_follows_dbts_published_schema(project):
    copy_demo(project.root)
    project.write(EXTRAS).run()
    assert len(parser.parse_run_results(project.artifact("run_results.json")).results) > 50
    assert "model.tea_shop.orders" in parser.parse_manifest(project.artifact("manifest.json")).nodes
    project.run("generate")
    assert "model.tea_shop.orders" in parser.parse_catalog(project.artifact("catalog.json")).nodes
    project.run("freshness", "source:clock")
    assert len(parser.parse_sources(project.artifact("sources.json")).results) == 1


def test_sql_files_go_where_dbt_puts_them(project):
    snapshot = (
        "{% snapshot s %}{{ config(unique_key='id', strategy='check', check_cols='all') }} "
        "select 1 as id{% endsnapshot %}"
    )
    files = {
        "models/x/a.sql": "select {{ 1 }} as id",
        "models/x/p.yml": "models: [{name: a, columns: [{name: id, tests: [unique]}]}]",
        "snapshots/file.sql": snapshot,
    }
    project.write(files).run()
    for folder in (project.root / "target/compiled/shop", project.root / "target/run/shop"):
        written = {str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file()}
        assert written == {"models/x/a.sql", "models/x/p.yml/unique_a_id.sql", "snapshots/file.sql/s.sql"}
    assert "select 1 as id" in (project.root / "logs/dbt.log").read_text()


def test_a_target_folder_that_cannot_be_written_fails_the_command_and_not_the_nodes(project):
    run = project.write({"models/a.sql": "select 1", "target/compiled": "a file in the way"}).run(exit_code=2)
    assert run.statuses == {"a": "success"} and "target/compiled" in run.text


def test_the_catalog_holds_the_selected_nodes_and_sources(project):
    project.write(
        {
            "seeds/raw.csv": "id\n1\n",
            "models/a.sql": "select * from {{ source('shop', 'raw') }}",
            "models/b.sql": "select 1 as id",
            "models/s.yml": "sources: [{name: shop, schema: '{{ target.schema }}', tables: [{name: raw}]}]",
        }
    ).cli("build")

    def catalogued(flags):
        project.cli(f"docs generate {flags}")
        catalog = project.artifact("catalog.json")
        return sorted(key.split(".", 2)[2] for key in catalog["nodes"] | catalog["sources"])

    assert catalogued("--select +a") == ["a", "shop.raw"]
    assert catalogued("--exclude b") == ["a", "raw", "shop.raw"]
    project.write({"selectors.yml": "selectors: [{name: usual, default: true, definition: b}]"})
    assert catalogued("") == ["b"]
    assert catalogued("--no-compile") == ["a", "b", "raw", "shop.raw"]


def test_shorter_sql_leaves_nothing_of_the_file_that_it_replaces(project):
    project.write({"models/a.sql": "select 1 as a_long_name"}).cli("compile")
    project.write({"models/a.sql": "select 2"}).cli("compile")
    [file] = project.root.glob("target/compiled/**/a.sql")
    assert file.read_text() == "select 2"
