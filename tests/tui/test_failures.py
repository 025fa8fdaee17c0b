"""What the screen remembers of failures, and how it names and marks them."""

from tests.support import edit, git
from tests.tui.driver import NARROW, opened
from tests.tui.test_palette import SLOW

NOT_NULL = "      - name: points\n        data_tests: [not_null]\n      - name: id"


async def test_a_failed_test_is_named_as_a_call_and_its_model_has_another_mark(shop):
    edit(shop, "models/shop.yml", "      - name: id", NOT_NULL)
    shop.cli("build", exit_code=1)
    async with opened(shop) as screen:
        assert "≠ orders" in screen.pane("project") and "✗ orders: not_null(points)" in screen.pane("results")
        await screen.find("not_null_orders")
        assert "✗ not_null(points)" in screen.pane("project")


async def test_failures_stay_through_a_cancelled_run_until_they_run(shop):
    edit(shop, "models/shop.yml", "      - name: id", NOT_NULL)
    shop.cli("build", exit_code=1)
    edit(shop.write(SLOW), "models/staging/stg_orders.sql", "select", "-- {{ ref('slow') }}\nselect")
    async with opened(shop) as screen:
        await screen.press("B")
        await screen.until("▶ slow")
        await screen.press("x")
        await screen.until(lambda: not screen.bench.monitor.busy)
        await screen.type("srevenue\nn")
        assert screen.current == "orders: not_null(points)" and "in an earlier run" in screen.text
        assert screen.bench.board.selection.typed == "revenue"
        await screen.press("enter")
        assert screen.bench.panes.data.shown == [["3", "ann", None]]


async def test_m_selects_the_children_of_a_deleted_model(shop):
    (shop.root / ".gitignore").write_text("target\nlogs\n*.duckdb*\n")
    for command in ("init -b main", "add .", "commit -m first"):
        git(shop, *command.split())
    (shop.root / "models/staging/stg_orders.sql").unlink()
    async with opened(shop, NARROW) as screen:
        await screen.press("m")
        assert {"model.shop.orders", "model.shop.revenue"} <= screen.bench.board.selected.ids
