import threading

import pytest

from tui_transform.engine.warehouses.duckdb import block_cache

TABLES = 40
REPORT = """{% if execute %}{% do log(run_query("select 'cached ' || (sum(memory_usage_bytes) >> 18) || ' of '
    || current_setting('memory_limit') from duckdb_memory() where tag like '%TABLE'")[0][0], true)
    %}{% endif %}"""


@pytest.fixture
def cached_after_build(project, monkeypatch):
    """The blocks in the cache at the end, and the limit."""
    monkeypatch.setattr(block_cache, "_WORTH_FREEING", 2**20)
    monkeypatch.setattr(block_cache, "_LARGE_PROCESS_KIB", 0)
    monkeypatch.setattr(block_cache, "_KEPT", 2**20)
    monkeypatch.setattr(block_cache, "_PAUSE_SECONDS", 60)
    project.write(
        {f"models/t{n}.sql": f"select range + {n} as id, 'x' as word from range(100)" for n in range(TABLES)}
    )

    def build(every, *hooks):
        monkeypatch.setattr(block_cache, "_NODES_BETWEEN_LOOKS", every)
        settings = {"models": {"+materialized": "table"}, "on-run-start": list(hooks), "on-run-end": REPORT}
        text = project.configure(settings).profile(threads=1).run().text
        assert [project.query(f"select min(id), count(*) from t{n}") for n in (0, 39)] == [
            [(0, 100)],
            [(39, 100)],
        ]
        _, blocks, _, limit = text.splitlines()[0].split(" ", 3)
        return int(blocks), limit

    return build


def test_the_blocks_of_small_tables_are_freed_and_the_limit_comes_back(project, cached_after_build):
    blocks, limit = cached_after_build(10)
    assert blocks < TABLES / 2
    assert [(limit,)] == project.query("select current_setting('memory_limit')")


def test_a_limit_that_the_project_sets_is_left_alone(cached_after_build):
    blocks, limit = cached_after_build(10, "set memory_limit = '1GiB'")
    assert blocks >= TABLES and limit == "1.0 GiB"


def test_a_pause_holds_statements_back_and_gives_way_to_a_long_one(monkeypatch):
    monkeypatch.setattr(block_cache, "_PAUSE_SECONDS", 0.01)
    statements = block_cache.STATEMENTS
    with statements, statements.paused() as is_idle:
        assert not is_idle
    started = threading.Event()

    def send():
        with statements:
            started.set()

    with statements.paused() as is_idle:
        (thread := threading.Thread(target=send)).start()
        assert is_idle and not started.wait(0.05)
    thread.join()
    assert started.is_set()
