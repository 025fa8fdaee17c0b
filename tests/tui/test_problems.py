"""Each save is checked."""

import re

from tests.support import edit
from tests.tui.driver import NARROW, opened


async def test_an_entry_whose_model_is_gone_is_in_view(shop):
    async with opened(shop, NARROW) as screen:
        (shop.root / "models/marts/revenue.sql").unlink()
        (shop.root / "models/marts/orders.sql").rename(shop.root / "models/marts/order.sql")
        await screen.until("▲1")
        assert "shop.yml" in screen.pane("project")
        await screen.press("n")
        assert "Warning in models/shop.yml:6" in screen.text and "Did you mean 'order'?" in screen.text
        await screen.press("enter")
        assert str(screen.bench.panes.source.location) == "models/shop.yml:6"
        (shop.root / "models/marts/order.sql").rename(shop.root / "models/marts/orders.sql")
        await screen.until(lambda: "▲" not in screen.text and "shop.yml" not in screen.pane("project"))


async def test_a_save_marks_the_line_and_n_visits_it(shop):
    async with opened(shop, NARROW) as screen:
        await screen.until(lambda: screen.bench.board.is_checked)
        edit(shop, "models/marts/orders.sql", "select id, customer,", "select id, custmer,")
        edit(shop, "models/marts/revenue.sql", "sum(points)", "sum(pints)")
        await screen.until("▲2")
        tree = screen.pane("project")
        assert re.search(r"orders +▲", tree) and re.search(r"revenue +▲", tree)
        assert "line 6" in screen.pane("code") and "no column 'custmer'" in screen.pane("code")
        visited = set()
        for key in "nN":
            await screen.press(key)
            visited.add(screen.current)
        assert visited == {"orders", "revenue"} and "▲ orders.sql:6" in screen.text
        await screen.type("/orders\n")
        await screen.press("g", "enter")
        assert str(screen.bench.panes.source.location) == "models/marts/orders.sql:6"
        edit(shop, "models/marts/orders.sql", "custmer", "customer")
        edit(shop, "models/marts/revenue.sql", "pints", "points")
        await screen.until(lambda: "▲" not in screen.text)


async def test_a_save_is_checked_downstream_and_through_macros(shop):
    async with opened(shop) as screen:
        await screen.until(lambda: screen.bench.board.is_checked)
        await screen.find("stg_orders")
        edit(shop, "macros/doubled.sql", "* 2", "* rate")
        await screen.until("orders.sql:6: ")
        edit(shop, "macros/doubled.sql", "* rate", "* 2")
        await screen.until(lambda: "rate" not in screen.text)
        edit(shop, "models/staging/stg_orders.sql", "amount", "amount as total")
        await screen.until("orders.sql:3: ")
        assert screen.bench.board.outcomes.run is None and not (shop.root / "db.duckdb").exists()


async def test_a_mistake_that_a_run_has_met_is_listed_once(shop):
    edit(shop, "models/marts/revenue.sql", "sum(points)", "sum(pints)")
    async with opened(shop) as screen:
        await screen.run("B")
        await screen.press("n", "n")
        assert screen.bench.panes.run.entry == "model.shop.revenue"
        assert all(isinstance(entry, str) for entry in screen.bench.panes.run.entries)


async def test_a_problem_goes_when_a_run_sees_that_the_source_has_the_column(project):
    project.query("create table raw (id int)")
    reading = "select {} from {{{{ source('main', 'raw') }}}}"
    sources = "sources: [{name: main, tables: [{name: raw}]}]"
    project.write({"models/s.yml": sources, "models/m.sql": reading.format("id")}).run()
    project.query("alter table raw add discount int")
    async with opened(project.write({"models/m.sql": reading.format("discount")})) as screen:
        assert "▲1" in screen.header
        await screen.run("B")
        await screen.until(lambda: "▲" not in screen.header)
