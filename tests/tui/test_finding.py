"""`f` beyond names, `n` in a search, and following a column."""

from tests.tui.driver import NARROW, opened


def place(screen):
    return str(screen.bench.panes.source.location)


async def test_a_column_is_found_in_every_node_that_has_it(shop):
    async with opened(shop, NARROW) as screen:
        await screen.press("f", "tab")
        await screen.type("points")
        assert "orders" in screen.pane("dialog") and "2 columns" in screen.pane("dialog")
        await screen.press("ctrl+u")
        await screen.type("rev.points\n")
        assert (screen.current, screen.bench.panes.info.target.name) == ("revenue", "points")


async def test_text_is_found_in_code_and_in_yaml(shop):
    async with opened(shop, NARROW) as screen:
        await screen.press("f", "tab", "tab")
        await screen.type("AMOUNT > 2\n")
        assert (screen.current, place(screen)) == ("orders", "models/marts/orders.sql:3")
        await screen.type(":find text\nwho placed\n")
        assert (screen.current, place(screen)) == ("stg_orders", "models/shop.yml:5")
        await screen.press("backspace")
        assert place(screen) == "models/marts/orders.sql:3"


async def test_n_goes_to_the_next_match_while_a_search_is_shown(shop):
    async with opened(shop) as screen:
        await screen.type("2/ref(\n")
        assert "n next match" in screen.footer
        for key, line in [("n", 6), ("n", 3), ("N", 6)]:
            await screen.press(key)
            assert (screen.focus, place(screen)) == ("source", f"models/marts/orders.sql:{line}")
        await screen.press("escape", "n")
        assert "Nothing failed" in screen.footer


async def test_a_column_is_followed_to_its_place_in_the_parent(shop):
    async with opened(shop, NARROW) as screen:
        await screen.find("revenue")
        await screen.type("i/points\n\n")
        await screen.press("h", "enter")
        assert (screen.focus, place(screen)) == ("source", "models/marts/orders.sql:6")


async def test_the_usages_of_the_macro_under_the_cursor_or_of_the_node(shop):
    async with opened(shop, NARROW) as screen:
        await screen.press("2", "G", "k", "k", "f", "shift+tab")
        assert "1 use of doubled" in screen.pane("dialog")
        await screen.press("escape", "1")
        await screen.find("stg_orders")
        await screen.type(":find the usages\neverything\n")
        await screen.press("ctrl+u")
        await screen.type("points\n")
        assert (screen.current, place(screen)) == ("orders", "models/marts/orders.sql:6")


async def test_a_model_is_renamed_once_its_edits_are_agreed_to(shop):
    async with opened(shop, NARROW) as screen:
        await screen.type(":rename this\n_v\n\n")
        assert "+ select customer, sum(points) points from {{ ref('orders_v') }}" in await screen.after("G")
        await screen.press("escape")
        assert (shop.root / "models/marts/orders.sql").exists()
        await screen.type(":rename this\n_v\ny")
        assert screen.current == "orders_v" and "Renamed in 3 files" in screen.footer
        await screen.run("B")
        assert set(screen.ran.values()) == {"done"}


async def test_a_model_with_stored_rows_can_keep_its_table(project):
    project.write({"models/log.sql": "{{ config(materialized='incremental') }}\nselect 1 as id\n"})
    async with opened(project, NARROW) as screen:
        await screen.type(":rename this\ns\n")
        assert "log would start empty" in screen.pane("dialog")
        await screen.type("ky")
        assert screen.current == "logs" and "alias='log'" in screen.pane("code")


async def test_the_column_under_the_cursor_is_renamed_downstream_too(shop):
    async with opened(shop, NARROW) as screen:
        await screen.type("i/points\n")
        await screen.press("f", "shift+tab")
        assert "of orders.points" in screen.pane("dialog") and "revenue.sql:1" in screen.pane("dialog")
        await screen.press("escape")
        await screen.type(":rename a column\n_won\ny")
        assert screen.bench.panes.info.target.name == "points_won"
    assert "sum(points_won) points" in (shop.root / "models/marts/revenue.sql").read_text()
