import subprocess
import sys
import threading

import duckdb
import pytest

from tests.support import NO_DOWNLOADS
from tui_transform.engine.adapters.activity import Activity
from tui_transform.engine.adapters.registry import make_adapter
from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.errors import Cancelled, TransformError
from tui_transform.engine.warehouses.duckdb import database
from tui_transform.engine.warehouses.duckdb.column import DuckDBColumn
from tui_transform.engine.warehouses.duckdb.syntax import SYNTAX


@pytest.fixture
def connect(tmp_path):
    made = []

    def connect(**keys):
        profile = {"type": "duckdb", "path": "db.duckdb", "config_options": NO_DOWNLOADS} | keys
        made.append(make_adapter(profile, {}, tmp_path))
        return made[-1]

    yield connect
    for adapter in made:
        adapter.close()


def rows(adapter, sql):
    return adapter.execute(sql, fetch=True).rows


def python(code, **options):
    return subprocess.Popen([sys.executable, "-c", code], text=True, **options)


def test_making_an_adapter_does_not_import_the_driver():
    code = (
        "import sys, pathlib; from tui_transform.engine.adapters.registry import make_adapter;"
        "from tui_transform.engine.builtins.registry import builtin_macros;"
        "builtin_macros(make_adapter({'type': 'duckdb'}, {}, pathlib.Path()));"
        "sys.exit('duckdb' in sys.modules or 'agate' in sys.modules)"
    )
    assert python(code).wait() == 0


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        ({"type": "oracle"}, "pip install dbt-oracle"),
        ({"plugins": [{"module": "excel"}]}, "not supported: plugins"),
        ({"database": "other"}, "calls the one at its path 'db'"),
        ({"attach": [{"alias": "x"}]}, "missing required field `path`"),
        ({"settings": {"no_such_setting": 1}}, "setting 'no_such_setting' failed"),
    ],
)
def test_a_bad_profile_is_explained(connect, keys, says):
    with pytest.raises(TransformError, match=says):
        connect(**keys).execute("select 1")


@pytest.mark.parametrize(
    "path", ["a.b.duckdb", "new/folder/my-db.db", "main.duckdb", ".hidden.db", ":memory:"]
)
def test_the_database_is_named_as_duckdb_names_it(connect, path):
    adapter = connect(path=path)
    assert rows(adapter, "select current_database()") == [(adapter.database,)]


def test_settings_attachments_and_files_are_found_from_the_project(connect, tmp_path):
    with duckdb.connect(tmp_path / "raw.duckdb") as raw:
        raw.execute("create table t as select 7 as n")
    (tmp_path / "in.csv").write_text("n\n8\n")
    attach = [{"path": "raw.duckdb", "alias": "lake", "read_only": "true"}]
    adapter = connect(attach=attach, settings={"TimeZone": "Asia/Tokyo"}, extensions=["json"])
    query = "select (from lake.t), (from 'in.csv'), current_setting('TimeZone')"
    assert rows(adapter, query) == [(7, 8, "Asia/Tokyo")]
    with pytest.raises(TransformError, match="read-only"):
        adapter.execute("drop table lake.t")


def test_secrets_are_created_and_never_shown(connect):
    adapter = connect(secrets=[{"type": "http", "name": "api", "bearer_token": "it's-dummy"}])
    assert rows(adapter, "select name from duckdb_secrets()") == [("api",)]
    assert "dummy" not in str(adapter.target_fields())
    with pytest.raises(TransformError, match="Secret 1") as raised:
        connect(path="other.db", secrets=[{"type": "http", "bad key": "dummy"}]).execute("select 1")
    assert "dummy" not in str(raised.value)


def test_an_error_points_at_a_character_not_a_byte(connect):
    sql = "select 'éé', nope from range(3)"
    with pytest.raises(TransformError, match='Binder Error: Referenced column "nope"') as raised:
        connect().execute(sql)
    assert sql[raised.value.offset :].startswith("nope")


def test_a_late_error_surfaces_without_fetching(connect):
    with pytest.raises(TransformError, match="too far"):
        connect().execute("select if(range < 900000, 1, error('too far')) from range(1000000)")


@pytest.mark.parametrize("text", ["it's", "back\\slash", "nul\0byte", "$$ -- ;\n"])
def test_text_stays_text(connect, text):
    adapter = connect()
    assert rows(adapter, f"select {adapter.dialect.text_literal(text)}") == [(text,)]


def test_a_lock_names_its_holder_and_closing_releases_ours(connect, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 0.1)
    adapter = connect()
    adapter.execute("select 1")
    adapter.close()
    hold = f"import duckdb; db = duckdb.connect({str(tmp_path / 'db.duckdb')!r}); print(flush=True); input()"
    with python(hold, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        with pytest.raises(TransformError, match=rf"db.duckdb is locked by .*\(PID {holder.pid}\)"):
            adapter.execute("select 1")
        holder.communicate("\n")
    assert rows(adapter, "select 1") == [(1,)]


def test_a_database_in_memory_outlives_closing(connect):
    adapter = connect(path=":memory:")
    adapter.execute("create table t as select 1")
    adapter.close()
    assert rows(adapter, "from t") == [(1,)]


def test_cancelling_stops_the_statement_and_rolls_back(connect):
    adapter, cancellation = connect(), Cancellation()
    with pytest.raises(Cancelled), Activity(cancellation, str), adapter.transaction():
        adapter.execute("create table t as select 1")
        threading.Timer(0.05, cancellation.cancel).start()
        adapter.execute("select sum(hash(range)) from range(1000000000000)")
    assert rows(adapter, "from duckdb_tables()") == []


def test_a_rollback_restores_the_cache(connect):
    adapter = connect()
    adapter.execute("create table Orders as select 1")
    orders = adapter.relation("DB", "main", "orders")
    assert adapter.find_relation(orders).is_table
    with pytest.raises(TransformError), adapter.transaction():
        adapter.execute("drop table orders")
        adapter.forget(orders)
        assert adapter.find_relation(orders) is None
        adapter.execute("select nope")
    assert adapter.find_relation(orders).identifier == "Orders"


def test_a_swallowed_error_cannot_pass_for_a_commit(connect):
    adapter = connect()
    with pytest.raises(TransformError, match="nothing was saved"), adapter.transaction():
        adapter.execute("create table t as select 1")
        with pytest.raises(TransformError):
            adapter.execute("select nope")


def test_asking_for_a_missing_relations_columns_keeps_the_transaction(connect):
    adapter = connect()
    adapter.warm_cache([adapter.relation("db", "main")])
    assert adapter.columns(adapter.relation("db", "absent", "t")) == []
    with adapter.transaction():
        adapter.execute("create table t as select 1 as n")
        assert adapter.columns(adapter.relation("db", "main", "absent")) == []
        assert [column.name for column in adapter.columns(adapter.relation("db", "main", "t"))] == ["n"]
    assert rows(adapter, "from t") == [(1,)]


def test_one_nodes_session_state_does_not_reach_the_next(connect):
    adapter = connect(settings={"TimeZone": "UTC"})
    adapter.execute("/* header */ set TimeZone = 'Asia/Tokyo'; begin; create table t as select 1")
    adapter.finish_node(True)
    assert rows(adapter, "select current_setting('TimeZone'), (from t)") == [("UTC", 1)]


def test_a_finished_threads_connection_is_used_again(connect):
    adapter, sessions = connect(), []
    thread = threading.Thread(target=lambda: sessions.append(adapter.session))
    thread.start()
    thread.join()
    assert adapter.session is sessions[0]


@pytest.mark.parametrize(
    ("sql", "kinds"),
    [
        ("-- begin;\nselect ';commit' ;", ["select"]),
        ("BEGIN; create or replace temp table t (n int); /* ; */ commit", ["begin", "temp", "commit"]),
        ("", []),
    ],
)
def test_statement_kinds(sql, kinds):
    assert SYNTAX.kinds(sql) == kinds


def test_column_types(connect):
    query = (
        """select 'a' as s, 1.50 as d, 1::hugeint as h, 1e0 as f, {'a b': 1.5, 'c': {'d': [1]}} as n -- end"""
    )
    text, decimal, huge, double, nested = connect().query_columns(query)
    assert (text.data_type, decimal.data_type) == ("character varying(256)", "DECIMAL(3,2)")
    assert decimal.is_numeric() and huge.is_integer() and double.is_float() and not text.is_number()
    assert [(leaf.name, leaf.dtype) for leaf in nested.flatten()] == [
        ("n.a b", "DECIMAL(2,1)"),
        ("n.c.d", "INTEGER[]"),
    ]
    assert DuckDBColumn.from_description("s", "varchar(8)").can_expand_to(text)


@pytest.mark.parametrize("key", ["s3_access_key_id", "s3_session_token", "azure_storage_connection_string"])
def test_templates_see_no_credential_among_the_targets_settings(connect, key):
    adapter = connect(settings={key: "a hidden value", "s3_region": "north"})
    assert adapter.target_fields()["settings"] == {"s3_region": "north"}
