import json

import pytest

from tests.engine.graph.sample import SETTINGS
from tests.support import edit
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.events import RunStarted
from tui_transform.engine.graph.state import read_state_nodes

MARTS = "models/marts/marts.yml"
SOURCES = "models/staging/sources.yml"


@pytest.fixture
def state(choose):
    """The sample project, with its manifest for the target prod saved in `saved`."""
    choose.project.run("parse", target="prod")
    (choose.project.root / "target").rename(choose.project.root / "saved")

    def select(text="state:modified"):
        choose.reload()
        return choose(text, state="saved", indirect_selection="empty")

    return select


def test_another_target_is_no_change(state, choose):
    assert state() == state("state:new") == ""
    assert state("state:unmodified") == state("state:old") == choose()


def test_the_way_another_engine_writes_a_manifest_is_no_change(state, project):
    path = project.root / "saved/manifest.json"
    saved = json.loads(path.read_text())
    for item in [*saved["nodes"].values(), *saved["macros"].values()]:
        for key in item.keys() & {"raw_code", "macro_sql"}:
            item[key] = item[key].replace("\n", "\r\n")
    for package in ("dbt", "dbt_duckdb"):
        saved["macros"][f"macro.{package}.config"] = {
            "name": "config",
            "package_name": package,
            "macro_sql": "",
        }
    saved["nodes"]["model.shop.orders"]["unrendered_config"]["materialized"] = "Const(value='table')"
    saved["unit_tests"]["unit_test.shop.stg_orders.keeps_ids"]["checksum"] = "another"
    saved["exposures"]["exposure.shop.board"]["owner"] = {"email": None, "name": "Sales", "slack": None}
    path.write_text(json.dumps(saved, sort_keys=True))
    assert state() == ""


@pytest.mark.parametrize(
    ("name", "old", "new", "aspect", "expected"),
    [
        ("models/marts/lines.sql", "select *", "select id", "body", "lines"),
        ("seeds/regions.csv", "north", "south", "body", "regions"),
        ("tests/both_staged.sql", "false", "1 = 0", "body", "both_staged"),
        ("macros/numbers.sql", "%}{{ x }} *", "%}{{ x }} +", "macros", "orders"),
        ("dbt_project.yml", "_stage", "_staging", "relation", "stg_orders stg_people"),
        (SOURCES, "_raw", "_landing", "relation", "raw.orders raw.people"),
        (MARTS, "severity: warn", "severity: error", "configs", "orders_key"),
        (MARTS, "access: public", "access: public, post_hook: select 1", "configs", "orders"),
        (MARTS, "access: public", "access: public, grants: {select: [ann]}", "configs", "orders"),
        (MARTS, "integer", "integer(4)", "contract", "people.v1 people.v2 people.v3"),
        (MARTS, "latest_version: 2", "latest_version: 3", None, "people.v1 people.v2 people.v3"),
        (MARTS, "expect: {rows: [{id: 1}]}", "expect: {rows: [{id: 1, note: null}]}", None, "keeps_ids"),
        (MARTS, "name: Sales", "name: Support", None, "board"),
        (SOURCES, "count: 1", "count: 2", None, "raw.orders"),
        (MARTS, "One row an order.", "Not in the warehouse.", None, ""),
        ("macros/numbers.sql", "({{ x }} *", "({{ x }} +", None, ""),
        ("dbt_project.yml", "staged", "retagged", None, ""),
    ],
)
def test_an_edit_modifies_its_nodes(state, project, name, old, new, aspect, expected):
    edit(project, name, old, new)
    assert state() == expected
    assert not aspect or state(f"state:modified.{aspect}") == expected


def test_a_new_node_is_modified(state, project):
    project.write({"models/fresh.sql": "select 1"})
    assert state("state:new") == state() == "fresh"


def test_a_description_counts_once_it_is_persisted(state, project):
    project.configure(SETTINGS | {"models": {"+persist_docs": {"relation": True}} | SETTINGS["models"]})
    edit(project, MARTS, "One row an order.", "Reworded.")
    assert state("state:modified.persisted_descriptions") == "orders"


def test_a_macro_that_is_called_only_at_run_time_counts(choose, project):
    project.write({"models/late.sql": "select {% if execute %}{{ doubled(1) }}{% endif %}"}).run("parse")
    edit(project, "macros/numbers.sql", "(x, 2)", "(x, 3)")
    choose.reload()
    assert choose("state:modified", "run", state="target") == "late orders"


USERS = {
    "macros/parts.sql": """
        {% macro fee() %}{{ var('fee') }}{% endmacro %}
        {% macro applied(part) %}{{ part() }}{% endmacro %}
        {% macro shadowing(fee, by=1) %}{{ fee }}{% for fee in [1] %}{{ fee }}{% endfor %}{% endmacro %}
    """,
    "models/passes.sql": "select {{ applied(fee) }}",
    "models/aliases.sql": "{% set part = shop.fee %} select {% if execute %}{{ part() }}{% endif %}",
    "models/looks_up.sql": "select {% if execute %}{{ context['fee']() }}{% endif %}",
    "models/hooked.sql": "{{ config(post_hook='select {{ var(\"total\") }}') }} select 1",
    "models/unrelated.sql": "select 1 as fee, {{ shadowing(fee=1) }}, {{ 'fee' }} {# {{ fee() }} #}",
    "models/computes.sql": "select {{ var('ra' ~ 'te') }}",
    "models/defaults.sql": "select {{ var('unset', 3) }}",
}


def save_users(project, flags, **variables):
    known = {"fee": 1, "rate": 2, "total": "{{ fee() }}"}
    project.write(USERS).configure({"flags": flags, "vars": known}).run("parse", vars=variables)
    (project.root / "target").rename(project.root / "saved")


def modified(project, text="state:modified", **variables):
    run = project.run("list", text, state="saved", vars=variables)
    [started] = [event for event in run.events if isinstance(event, RunStarted)]
    return " ".join(node.label for node in started.nodes), run.text


def test_a_macro_counts_however_it_is_reached(project):
    save_users(project, {})
    edit(project, "macros/parts.sql", "{{ var('fee') }}", "2")
    assert modified(project)[0] == "aliases hooked looks_up passes"


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, ""),
        ({"fee": 5}, "aliases computes hooked looks_up passes"),
        ({"unset": 4}, "computes defaults"),
        ({"db_password": "another-one"}, ""),
    ],
)
def test_vars_count_under_the_flag(project, variables, expected):
    save_users(project, {"state_modified_compare_vars": True}, db_password="the-first-one")
    assert modified(project, **variables)[0] == expected
    assert modified(project, "state:modified.vars", **variables)[0] == expected


def test_vars_do_not_count_without_the_flag(project):
    save_users(project, {})
    assert modified(project, fee=5)[0] == ""
    assert (
        "state_modified_compare_vars"
        in project.run("list", "state:modified.vars", state="saved", exit_code=2).text
    )


def test_vars_that_were_not_recorded_count_as_changed(project):
    save_users(project, {})
    edit(project, "dbt_project.yml", "flags: {}", "flags: {state_modified_compare_vars: true}")
    selected, text = modified(project)
    assert selected == "aliases computes hooked looks_up passes"
    assert "records no vars" in text


def test_a_large_seed_is_compared_by_its_rows(project):
    rows = "id\n" + "1234567\n" * 300_000
    project.write({"seeds/big.csv": rows}).run("parse")
    (project.root / "target").rename(project.root / "saved")
    project.write({"seeds/big.csv": rows.replace("\n", "\r\n").encode()})
    assert modified(project)[0] == ""
    project.write({"seeds/big.csv": rows[:-2] + "8\n"})
    assert modified(project)[0] == "big"


def test_a_template_edited_for_another_target_counts(state, project):
    edit(
        project,
        MARTS,
        "materialized: table",
        "materialized: \"{{ 'view' if target.name == 'ci' else 'table' }}\"",
    )
    assert state() == "people.v1 people.v2 people.v3"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("integer", "text", "changed type from integer to text"),
        ("{name: id, data_type", "{name: key, data_type", "Column id was removed"),
        (", constraints: [{type: not_null}]", "", "not_null constraint of column id"),
        ("enforced: true", "enforced: false", "no longer enforced"),
        ("materialized: table", "materialized: view", "now a view"),
        ("{v: 1}", "{v: 1, config: {enabled: false}}", "people.v1' was disabled"),
    ],
)
def test_breaking_a_versioned_contract_is_an_error(state, project, old, new, message):
    edit(project, MARTS, old, new)
    with pytest.raises(TransformError, match=message):
        state()


def test_breaking_an_unversioned_contract_warns(choose, project):
    properties = (
        "models: [{name: t, config: {contract: {enforced: true}}, columns: [{name: a, data_type: int}]}]"
    )
    project.write({"models/t.sql": "select 1 as a", "models/t.yml": properties}).run("parse")
    edit(project, "models/t.yml", "int}", "text}")
    choose.reload()
    assert choose("state:modified.contract", state="target") == "t"
    assert [name for _, name in choose.warnings] == ["UnversionedBreakingChange"]


def results(project, path, **fields):
    listed = [{"unique_id": unique_id, "status": "pass"} | more for unique_id, more in fields.items()]
    project.write({path: json.dumps({"results": listed})})


def test_results(state, project):
    failed = {"model.shop.lines": {"status": "error"}, "model.shop.deleted": {"status": "error"}}
    results(project, "saved/run_results.json", **failed, **{"model.shop.orders": {"status": "skipped"}})
    assert (state("result:error"), state("result:error+1")) == ("lines", "lines orders")


def test_fresher_sources_are_compared_as_instants(state, project):
    def loaded(folder, orders, people):
        times = {"source.shop.raw.orders": orders, "source.shop.raw.people": people}
        results(
            project, f"{folder}/sources.json", **{key: {"max_loaded_at": at} for key, at in times.items()}
        )

    loaded("saved", "2024-01-01T10:00:00+00:00", "2024-01-01T10:00:00Z")
    loaded("target", "2024-01-01T11:00:00+02:00", "2024-01-01T10:00:01")
    assert state("source_status:fresher") == "raw.people"
    loaded("target", "2024-01-01T12:00:00+02:00", "2024-01-01T10:00:01")
    assert state("source_status:fresher") == "raw.people"


def test_nodes_to_defer_to(state, project):
    nodes = read_state_nodes(project.root / "saved")
    assert (nodes["model.shop.orders"].schema, nodes["seed.shop.regions"].alias) == ("prod", "regions")
    assert {node.resource_type for node in nodes.values()} == {"model", "seed", "snapshot"}


def test_damaged_artifacts_are_named(choose, project):
    for content in (b"", b'{"nodes": {', b"[]", b"{}", b'{"nodes": {"model.a.b": 1}}', b"\xff\xfe{"):
        project.write({"saved/manifest.json": content})
        with pytest.raises(TransformError, match=r"saved/manifest.json\s+The file is damaged"):
            choose("state:new", state="saved")
        with pytest.raises(TransformError, match="The file is damaged"):
            read_state_nodes(project.root / "saved")


def test_missing_artifacts_are_named(choose):
    with pytest.raises(TransformError, match="need --state"):
        choose("state:modified")
    for text, name in {
        "state:new": "manifest",
        "result:error": "run_results",
        "source_status:fresher": "sources",
    }.items():
        with pytest.raises(TransformError, match=f"{name}.json cannot be read"):
            choose(text, state="nowhere")


def test_a_field_that_a_freshness_query_outranks_is_no_change(project):
    table = "{name: t, config: {loaded_at_query: select now()}}"
    project.write({"models/raw.yml": f"sources: [{{name: raw, tables: [{table}]}}]"}).run("parse")
    saved = project.artifact("manifest.json")
    saved["sources"]["source.shop.raw.t"]["loaded_at_field"] = "inherited"
    project.write({"saved/manifest.json": json.dumps(saved)})
    assert "No nodes selected" in project.run("list", "state:modified", state="saved").text


@pytest.mark.parametrize("key", ["pre-hook", "post-hook"])
def test_a_changed_project_hook_is_seen_behind_a_models_own(project, key):
    project.write({"models/a.sql": f"{{{{ config({{'{key}': 'select 0'}}) }}}} select 1"})
    project.configure({"models": {f"+{key}": "select 1"}}).run("parse")
    (project.root / "target").rename(project.root / "saved")
    assert not project.run("run", "state:modified", state="saved").statuses
    project.configure({"models": {f"+{key}": "select 2"}})
    assert project.run("run", "state:modified", state="saved").statuses == {"a": "success"}
