"""What is remembered of sources and of earlier checks, and when it stops being trusted."""

import json
from pathlib import Path

import pytest

from tests.engine.analysis.check.checking import MODEL, loaded, told, with_refs
from tui_transform.engine.analysis.check.node_check import NodeCheck
from tui_transform.engine.run.artifacts import source_columns
from tui_transform.engine.warehouses.duckdb.adapter import DuckDBAdapter

SOURCE = {"models/s.yml": "sources: [{name: raw, schema: main, tables: [{name: orders}]}]"}


def reading(columns):
    return f"select {columns} from {{{{ source('raw', 'orders') }}}}"


def severities(project, sql, files=None):
    return [finding.severity for finding in loaded(project, sql, files).check().findings]


@pytest.fixture
def built(project):
    project.query("create table orders (id int, amount int, line_1 text)")
    assert loaded(project, reading("amount"), SOURCE).check().unknown == {
        MODEL: "not all columns of raw.orders are known"
    }
    project.run("run")
    return project


@pytest.fixture
def checked(monkeypatch):
    """The names of the nodes whose SQL is read."""
    names = []
    original = NodeCheck.reading
    monkeypatch.setattr(NodeCheck, "reading", lambda self: names.append(self._node.name) or original(self))
    return names


@pytest.mark.also_on_postgres
def test_a_run_notes_the_columns_of_its_sources(built):
    workspace = loaded(built, reading("amout"))
    (finding,) = workspace.check().findings
    assert (finding.severity, finding.suggestion) == ("error", "amount")
    assert workspace.known_columns("source.shop.raw.orders").columns[0].data_type.lower() == "integer"


@pytest.mark.also_on_postgres
def test_a_column_that_the_source_may_have_gained_is_only_a_warning_until_the_next_run(built):
    built.query("alter table orders add line_2 text")
    child = {"models/child.sql": with_refs("select discount from @all"), "models/all.sql": reading("*")}
    assert severities(built, reading("line_2"), child) == ["warning", "warning"]
    built.run("run", "m")
    assert severities(built, reading("line_2")) == ["warning"]


def test_a_column_that_the_source_may_have_lost_makes_nothing_ambiguous(built):
    assert told(built, reading("id") + ", @a") == []


def test_a_described_column_is_taken_to_exist(built):
    described = SOURCE["models/s.yml"].replace("orders", "orders, columns: [{name: discount}]")
    assert told(built, reading("discount"), {"models/s.yml": described}) == []


def test_a_source_that_has_moved_or_was_seen_long_ago_is_unknown(built):
    moved = SOURCE["models/s.yml"].replace("main", "other")
    assert told(built, reading("amout"), {"models/s.yml": moved}) == []
    old = {key: seen | {"at": 1} for key, seen in built.artifact("source_columns.json").items()}
    assert told(built, reading("amout"), SOURCE | {"target/source_columns.json": json.dumps(old)}) == []
    assert told(built, files={"target/source_columns.json": "{", "target/catalog.json": "["}) == []


def test_the_catalog_counts_if_it_is_newer(built):
    built.query("alter table orders rename amount to total")
    built.cli("docs generate --no-compile")
    assert (severities(built, reading("total")), severities(built, reading("totl"))) == ([], ["error"])


def test_a_run_that_would_keep_no_answer_asks_nothing(built):
    (built.root / "target/source_columns.json").unlink()
    assert not any(
        "describe" in sql and "orders" in sql for sql in built.run("run", write_json=False).statements
    )
    built.cli("run --dry-run")
    assert not (built.root / "target/source_columns.json").exists()


def test_a_fault_in_describing_a_source_does_not_fail_the_run(built, monkeypatch):
    (built.root / "target/source_columns.json").unlink()
    monkeypatch.setattr(DuckDBAdapter, "columns", lambda *_: 1 / 0)
    assert built.run("run").results


def test_a_source_that_is_slow_to_describe_is_interrupted_and_not_asked_about_again(built, monkeypatch):
    (built.root / "target/source_columns.json").unlink()
    endless = "select sum(a.range * b.range) from range(10000000) a, range(10000000) b"
    monkeypatch.setattr(source_columns, "_SECONDS_AT_MOST", 0.2)
    monkeypatch.setattr(DuckDBAdapter, "columns", lambda adapter, _: adapter.execute(endless))
    built.run("run")
    assert [seen["columns"] for seen in built.artifact("source_columns.json").values()] == [{}]


def test_a_run_asks_again_only_after_an_edit(built):
    assert not any("describe" in sql and "orders" in sql for sql in built.run("run").statements)


def test_a_load_keeps_what_is_known_of_nodes_that_an_edit_does_not_reach(project, checked):
    workspace = loaded(project, "select x from @a", {"models/child.sql": with_refs("select x from @m")})
    assert workspace.check().findings == []
    for sql, expected, count in [
        ("select x from @a where y", ["m"], 0),
        ("select y from @a", ["m", "child"], 1),
    ]:
        checked.clear()
        workspace.load(unsaved={Path("models/m.sql"): with_refs(sql)})
        assert (len(workspace.check().findings), checked) == (count, expected)


def test_the_next_command_knows_it_too_until_a_macro_var_or_variable_changes(project, checked, monkeypatch):
    def check(files=None):
        checked.clear()
        workspace = loaded(project, files=files)
        findings = workspace.check().findings
        workspace.release()
        return [finding.message.split("'")[1] for finding in findings]

    sql = """select {{ name() }},
        {% if execute %}{{ env_var('NAME', 'x') }}, {{ var('name', 'x') }}{% endif %} from @a"""
    macro = "{%% macro name() %%}%s{%% endmacro %%}"
    assert check({"models/m.sql": with_refs(sql), "macros/n.sql": macro % "one"}) == ["one"]
    assert (check(), checked) == (["one"], [])
    assert check({"macros/n.sql": macro % "x"}) == []
    monkeypatch.setenv("NAME", "two")
    assert check() == ["two"]
    project.configure({"vars": {"name": "three"}})
    assert check() == ["two", "three"]


def test_no_secret_is_kept_or_shown(project, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("API_TOKEN", "hunter2hunter2")
    workspace = loaded(project, "select {{ env_var('API_TOKEN') }} from @a")
    (finding,) = workspace.check().findings
    workspace.release()
    kept = [path.read_bytes() for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    assert kept and not any(b"hunter2" in content for content in kept)
    assert "hunter2" not in finding.message
