"""Each save is checked."""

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
