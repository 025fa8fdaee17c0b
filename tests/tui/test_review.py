import pytest

from tests.support import SLOW_QUERY, edit, git
from tests.tui.driver import NARROW, opened


@pytest.fixture
def branch(shop):
    shop.write({".gitignore": "target\nlogs\n*.duckdb*\n"}).run()
    for command in ("init -b main", "add -A", "commit -m Begin", "checkout -b feature"):
        git(shop, *command.split())
    return shop


def raise_amounts(project):
    edit(project, "models/staging/stg_orders.sql", "amount from", "amount + 1 as amount from")


async def test_each_model_has_its_code_diff_and_on_request_its_data_diff(branch):
    raise_amounts(branch)
    async with opened(branch, NARROW) as screen:
        await screen.press("M")
        assert "Review of feature against main" in screen.text and "~ stg_orders" in screen.text
        text = await screen.after("enter")
        assert "+select id, customer, amount + 1" in text and "d compares its rows" in text
        text = await screen.after("] d")
        assert "matched by id" in text and "points: 20 -> 22" in text
        assert "2 changed of 3 rows" in await screen.after("escape")
        assert "1 changed, 2 downstream" in await screen.after("g enter")
        assert "cannot be diffed" in await screen.after("d")
        await screen.press("backspace", "G", "[", "f")
        assert screen.bench.dialog is None and screen.current == "orders"


async def test_a_wide_terminal_has_the_list_beside_the_page(branch):
    edit(branch, "models/staging/stg_orders.sql", "amount from", "amont from")
    (branch.root / "models/marts/revenue.sql").unlink()
    async with opened(branch) as screen:
        await screen.type("Mj")  # typed ahead of the answer
        assert "- revenue" in screen.text and "+select id, customer, amont" in screen.text
        assert "Database Error in models/staging/stg_orders.sql:1" in await screen.after("tab l h d")
        await screen.press("q")
        assert screen.bench.dialog is None


async def test_keys_work_during_a_slow_diff_and_x_cancels_it(branch):
    edit(branch, "models/marts/revenue.sql", "group by", f"where ({SLOW_QUERY}) = 0 group by")
    async with opened(branch, NARROW) as screen:
        await screen.press("M")
        await screen.pilot.press("d", "escape")
        await screen.until("asking…")
        assert "asking…" not in await screen.after("x")


async def test_it_says_when_nothing_differs(branch):
    async with opened(branch) as screen:
        await screen.press("M")
        assert "Nothing differs from main" in screen.footer and screen.bench.dialog is None


async def test_after_a_save_it_is_out_of_date_and_compares_no_rows_until_it_is_made_again(branch):
    raise_amounts(branch)
    async with opened(branch) as screen:
        await screen.press("M")
        edit(branch, "models/staging/stg_orders.sql", "+ 1", "+ 7")
        await screen.until("Out of date")
        assert "Out of date" in (await screen.after("d")).rpartition("\n")[2]
        text = await screen.after("M g j")
        assert "amount + 7" in text and "Out of date" not in text
        assert "points: 20 -> 34" in await screen.after("j d")
