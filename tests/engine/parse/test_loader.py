import os
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import pytest

from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.request import RunRequest
from tui_transform.engine.run.open_project import OpenProject


def facts(workspace):
    manifest = msgspec.to_builtins(workspace.manifest)
    return manifest | {key: sorted(map(str, manifest[key])) for key in ("problems", "warnings")}


def test_an_edit_leaves_the_old_manifest_and_the_other_nodes_alone(project):
    workspace = project.write({"models/a.sql": "select 1", "models/b.sql": "select 2"}).workspace()
    before = workspace.manifest
    workspace.load([project.write({"models/b.sql": "from {{ ref('a') }}"}).root / "models/b.sql"])
    assert workspace.manifest.nodes["model.shop.a"] is before.nodes["model.shop.a"]
    assert (before.nodes["model.shop.b"].parents, workspace.graph.parents["model.shop.b"]) == (
        [],
        ["model.shop.a"],
    )


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(project):
    file = project.write({"models/a.sql": "select 1"}).root / "models/a.sql"
    os.utime(file, (0, 0))
    project.workspace()
    project.write({"models/a.sql": "select 2"})
    os.utime(file, (0, 0))
    assert project.workspace().manifest.nodes["model.shop.a"].raw_code == "select 2"


def test_config_that_depends_on_the_command_is_never_stale(project):
    project.write(
        {"models/a.sql": "{{ config(materialized='table' if flags.FULL_REFRESH else 'view') }} select 1"}
    )
    workspace = project.workspace()
    for full_refresh, kind in ((True, "table"), (False, "view")):
        workspace.load(request=RunRequest(command=Command.RUN, full_refresh=full_refresh))
        assert workspace.manifest.nodes["model.shop.a"].materialized == kind


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: data.replace(b"42", b"43"), lambda data: b""]
)
def test_a_damaged_cache_is_a_miss(project, damage):
    project.write({"models/a.sql": "select {{ 42 }} as n"}).cli("run")
    files = [file for file in Path(os.environ["XDG_CACHE_HOME"]).rglob("*") if file.is_file()]
    assert files
    for file in files:
        file.write_bytes(damage(file.read_bytes()))
    project.cli("run")
    assert project.query("from a") == [(42,)]


def test_a_large_cold_parse_shared_with_a_child_process_gives_the_same_manifest(project):
    macros = "".join(
        f"{{% macro m{n}() %}}{{{{ config(tags=['t' ~ {n}]) }}}}{{% endmacro %}}" for n in range(250)
    )
    columns = ", ".join(f"{{name: c{n}}}" for n in range(2000))
    project.write({f"models/a{n}.sql": f"{{{{ m{n}() }}}} select 1" for n in range(250)})
    project.write({"macros/m.sql": macros, "models/p.yml": f"models: [{{name: a0, columns: [{columns}]}}]"})
    project.cli("parse")
    tags = {node["name"]: node["tags"] for node in project.artifact("manifest.json")["nodes"].values()}
    assert tags == {f"a{n}": [f"t{n}"] for n in range(250)}


ON_REFRESH = "'yes' if flags.FULL_REFRESH else 'no'"
SNAPSHOT = "{{% snapshot s %}}{{{{ config(strategy='check', unique_key='id', check_cols='all', {}) }}}}"
COMMAND_READERS = {
    "a disabled model": {"models/b.sql": "{{ config(enabled=flags.FULL_REFRESH) }} select 1"},
    "a singular test": {"tests/t.sql": f"{{{{ config(tags=[{ON_REFRESH}]) }}}} select 1"},
    "a test's ref": {"tests/t.sql": "from {{ ref('a') if flags.FULL_REFRESH else 'x' }}"},
    "a snapshot": {"snapshots/s.sql": SNAPSHOT.format(f"alias={ON_REFRESH}") + "select 1{% endsnapshot %}"},
    "a generic test": {
        "macros/t.sql": f"{{% test t(model) %}}{{{{ config(tags=[{ON_REFRESH}]) }}}}{{% endtest %}}",
        "models/p.yml": "models: [{name: a, data_tests: [t]}]",
    },
    "a built-in test's argument": {
        "models/p.yml": """models: [{name: a, columns: [{name: id, data_tests: [relationships:
            {field: id, to: "{{ ref('a') if flags.FULL_REFRESH else 'x' }}"}]}]}]"""
    },
    "a naming macro": {
        "macros/m.sql": f"{{% macro generate_schema_name(a, b) %}}{{{{ {ON_REFRESH} }}}}{{% endmacro %}}"
    },
}


@pytest.mark.parametrize("reader", COMMAND_READERS)
def test_nothing_that_reads_the_command_is_stale(project, reader):
    workspace = project.write({"models/a.sql": "select 1"} | COMMAND_READERS[reader]).workspace()
    for full_refresh in (True, False):
        request = RunRequest(command=Command.RUN, full_refresh=full_refresh)
        cold = OpenProject(project.options(partial_parse=False))
        workspace.load(request=request)
        cold.load(request=request)
        assert facts(workspace) == facts(cold)


def test_a_hook_that_reads_the_command_does_not_cost_a_whole_parse(project):
    project.configure({"on-run-end": "select '{{ invocation_id }}'"})
    workspace = project.write({"models/a.sql": "select 1"}).workspace()
    before = workspace.manifest.nodes["model.shop.a"]
    workspace.load(request=RunRequest(command=Command.RUN))
    assert workspace.manifest.nodes["model.shop.a"] is before


def test_a_generic_test_that_only_prints_the_command_does_not_cost_a_whole_parse(project):
    entry = "data_tests: [{t: {config: {severity: warn, meta: {since: 2024-01-01}}}}]"
    project.write(
        {
            "macros/t.sql": "{% test t(model) %}{{ config(severity='error') }}{{ flags.WHICH }}{% endtest %}",
            "models/a.sql": "select 1",
            "models/off.sql": "{{ config(enabled=false) }}",
            "models/p.yml": f"models: [{{name: a, {entry}}}, {{name: off, {entry}}}]".replace("off", "'off'"),
        }
    ).workspace()
    workspace = project.workspace()
    before = workspace.manifest.nodes["model.shop.a"]
    workspace.load(request=RunRequest(command=Command.RUN))
    assert workspace.manifest.nodes["model.shop.a"] is before


def test_an_edit_does_not_hide_a_second_model_of_the_same_name(project):
    project.write({"models/a.sql": "select 1", "models/old/a.sql": "select 2"}).run(exit_code=2)
    assert "Found two models" in project.write({"models/a.sql": "select 3"}).run(exit_code=2).text


def test_a_misspelled_config_is_pointed_out_when_it_is_typed(project):
    project.write({"models/a.sql": "select 1"}).run("parse")
    project.write({"models/a.sql": "{{ config(materialised='table') }} select 1"})
    assert "Did you mean 'materialized'?" in project.run("parse").text


def test_a_flag_in_the_profiles_file_is_part_of_the_cache_key(project):
    project.write({"analyses/a.sql": "select 1"}).workspace()
    with (project.root / "profiles.yml").open("a") as file:
        file.write("config: {require_corrected_analysis_fqns: true}")
    assert project.workspace().manifest.nodes["analysis.shop.a"].fqn == ["shop", "a"]


def test_an_edit_within_one_tick_of_a_coarse_clock_is_seen(project, monkeypatch):
    file = project.write({"models/a.sql": "select 1"}).root / "models/a.sql"
    stat = os.stat
    frozen = file.stat()
    monkeypatch.setattr(os, "stat", lambda path, **how: frozen if path == str(file) else stat(path, **how))
    monkeypatch.setattr("time.time_ns", lambda: frozen.st_mtime_ns)
    project.workspace()
    project.write({"models/a.sql": "select 2"})
    assert project.workspace().manifest.nodes["model.shop.a"].raw_code == "select 2"


def test_making_a_model_private_is_felt_by_its_readers(project):
    project.write({"models/a.sql": "select 1", "models/b.sql": "from {{ ref('a') }}"}).run("parse")
    project.write({"models/a.sql": "{{ config(access='private') }} select 1"})
    assert "'b' may not refer to 'a'" in project.run("parse", exit_code=2).text


def test_other_vars_are_another_parse(project):
    project.write({"models/a.sql": "{{ config(alias=var('name')) }} select 1"})
    for name in ("one", "two"):
        assert project.workspace(vars={"name": name}).manifest.nodes["model.shop.a"].alias == name


def test_a_deprecation_date_passes_without_an_edit(project, monkeypatch):
    properties = "models: [{name: a, deprecation_date: 2200-01-01}]"
    assert not project.write({"models/a.sql": "select 1", "models/p.yml": properties}).run("parse").text
    monkeypatch.setattr("time.time", lambda: datetime(2200, 1, 3, tzinfo=UTC).timestamp())
    assert "has been deprecated since" in project.run("parse").text


def test_a_cached_parse_sees_its_own_command(project):
    project.write({"models/a.sql": "{{ config(meta={'seen': flags.WHICH}) }} select 1"})
    for command in ("run", "parse", "compile", "parse"):
        project.run(command)
        assert project.artifact("manifest.json")["nodes"]["model.shop.a"]["meta"] == {"seen": command}
