import pytest

from tests.support import edit
from tests.tui.driver import NARROW, opened

SOURCE = {
    "models/sources.yml": "sources: [{name: raw, tables: [{name: visits}]}]",
    "models/traffic.sql": "{{ config(materialized='table') }} select * from {{ source('raw', 'visits') }}",
}


def marked(screen):
    return {line.strip("│ ↻") for line in screen.pane("project").splitlines() if "↻" in line}


async def test_marks_follow_each_save_without_the_warehouse(shop):
    shop.run()
    (database,) = shop.root.glob("*.duckdb")
    database.unlink()
    async with opened(shop) as screen:
        assert marked(screen) == set()
        await screen.press("i", "G", "1")
        edit(shop, "macros/doubled.sql", "* 2", "* 3")
        await screen.until("2 stale")
        assert {"orders", "revenue"} <= marked(screen) and "stg_orders" not in marked(screen)
        assert "↻ revenue" in screen.pane("lineage") and "u update" in screen.footer
        assert "stale because macro `doubled` changed" in await screen.after("i")
        await screen.find("revenue")
        assert "`orders` is stale: macro" in screen.text
        await screen.type(":Select what is stale\n")
        assert "stale  2 models, 1 test" in screen.header
        edit(shop, "macros/doubled.sql", "* 3", "* 2")
        await screen.until(lambda: "↻" not in screen.text)
    assert not database.exists()


async def test_u_builds_what_is_stale_upstream_too_and_says_why(shop):
    shop.run()
    edit(shop, "macros/doubled.sql", "* 2", "* 3")
    async with opened(shop, NARROW) as screen:
        await screen.find("revenue")
        await screen.run("u")
        await screen.settle()
        assert "↻" not in screen.text and screen.bench.board.staleness.nodes == {}
        assert "reused" in screen.text
        await screen.press("4", "g")
        while screen.current != "orders":
            await screen.press("j")
        assert "It ran because macro `doubled` changed." in screen.text


async def test_what_reads_a_rebuilt_table_stays_stale(shop):
    edit(shop, "models/marts/revenue.sql", "select", "{{ config(materialized='table') }} select")
    shop.run()
    edit(shop, "macros/doubled.sql", "* 2", "* 3")
    async with opened(shop) as screen:
        await screen.find("orders")
        await screen.run("r")
        await screen.settle()
        assert screen.bench.board.staleness.explain("model.shop.revenue") == "`orders` was built since"
        assert "orders" not in marked(screen)


@pytest.mark.also_on_postgres
async def test_the_warehouse_is_asked_by_a_key_and_its_answer_outlives_saves(shop):
    shop.write(SOURCE).query("create schema raw; create table raw.visits as select 1 as id")
    shop.run(reuse=True)
    shop.query("insert into raw.visits values (2)")
    async with opened(shop) as screen:
        assert marked(screen) == set()
        await screen.press("A")
        assert "`raw.visits` " in screen.footer and "traffic" in marked(screen)
        edit(shop, "models/marts/revenue.sql", "sum(", "max(")
        await screen.until(lambda: {"revenue", "traffic"} <= marked(screen))
        await screen.run("U")
        await screen.settle()
        assert marked(screen) == set()
