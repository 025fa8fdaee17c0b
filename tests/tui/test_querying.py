"""The query box, and looking into rows."""

import shutil

import pytest
from textual.events import Paste

from tests.support import SLOW_QUERY, edit
from tests.tui.driver import NARROW, opened
from tui_transform.engine.adapters.adapter import Adapter
from tui_transform.engine.core.request import Deferral


def rows(screen):
    return screen.bench.panes.data.shown


@pytest.mark.also_on_postgres
async def test_a_query_is_completed_run_and_recalled_in_a_later_sitting(shop):
    shop.run()
    async with opened(shop, NARROW) as screen:
        await screen.press("S")
        await screen.type("select {{ doubled('sum(amount)') }} as n from {{ ref('stg_o")
        assert "stg_orders" in screen.pane("dialog")
        await screen.press("tab")
        await screen.type("') }}\n")
        assert rows(screen) == [["70"]]
    async with opened(shop, NARROW) as screen:
        await screen.press("S", "up", "enter")
        assert rows(screen) == [["70"]]
        await screen.press("S", "tab")
        await screen.type("where id = 2\n")
        assert rows(screen) == [["2", "bob", "50"]]


async def test_a_failed_query_stays_to_be_mended_and_a_write_is_refused(shop):
    shop.run()
    async with opened(shop) as screen:
        await screen.press("S")
        screen.app.post_message(Paste("-- how many\r\nselect count(*) from orders\r\nwhere idd"))
        await screen.until("where idd")
        await screen.press("enter")
        assert "> 3 | where idd" in screen.text and "inline_query" not in screen.text
        await screen.press("S", "backspace")
        await screen.type(" > 1\n")
        assert rows(screen) == [["2"]]
        await screen.type("Sdelete from orders\n")
        assert "can only read" in screen.text


async def test_a_query_in_the_editor_runs_at_each_save(shop, editor):
    editor('echo "select 1 as n" > "$2"')
    async with opened(shop) as screen:
        await screen.press("S", "ctrl+o")
        assert rows(screen) == [["1"]]
        (shop.root / "target/scratch/query.sql").write_text("select 22 as later")
        await screen.until(lambda: getattr(screen.bench.panes.data, "shown", None) == [["22"]])


async def test_keys_work_during_a_slow_query_and_x_cancels_it(shop):
    async with opened(shop) as screen:
        await screen.press("S")
        await screen.type(SLOW_QUERY)
        await screen.pilot.press("enter", "1", "j")
        assert screen.current == "revenue" and screen.bench.background.is_busy("query")
        await screen.press("x")
        assert "Cancelled." in screen.text


@pytest.mark.also_on_postgres
async def test_from_a_profile_to_a_value_to_its_rows_and_back(shop):
    shop.run()
    async with opened(shop, NARROW) as screen:
        await screen.press("V")
        assert rows(screen)[2][0::2] == ["points", "1", "2", "50"]
        await screen.press("j", "enter")
        assert rows(screen) == [["ann", "2", "66.7"], ["bob", "1", "33.3"]]
        await screen.press("enter")
        assert len(rows(screen)) == 2 and "where customer = ann" in screen.text
        await screen.press("W", "p", "o", "tab")
        await screen.type(" is null\n")
        assert rows(screen) == [["3", "ann", None]]
        await screen.press("v")
        assert rows(screen) == [["3", "1", "100.0"]]
        await screen.press("escape", "escape")
        assert len(rows(screen)) == 2
        await screen.press("escape", "escape", "escape")
        assert screen.focus == "tree"


async def test_a_condition_that_fails_leaves_the_rows_and_can_be_mended(shop):
    shop.run()
    async with opened(shop) as screen:
        await screen.type("Wid > 1\n")
        await screen.type("W and idd\n")
        assert len(rows(screen)) == 2 and "W mends it" in screen.footer
        await screen.press("W")
        assert "id > 1 and idd" in screen.pane("dialog") and "not found" in screen.pane("dialog")
        await screen.press("ctrl+u", "enter")
        assert len(rows(screen)) == 3


async def test_a_filter_that_is_typed_ahead_is_for_the_rows_on_their_way(shop):
    async with opened(shop) as screen:
        await screen.type("Sselect range as n from range(5)\nWn > 3\n")
        assert rows(screen) == [["4"]]


@pytest.mark.also_on_postgres
async def test_a_table_that_a_shell_builds_is_seen_at_once(shop):
    async with opened(shop) as screen:
        await screen.find("raw_orders")
        await screen.press("p")
        assert "not built yet" in screen.text
        shop.run("seed")
        await screen.press("p")
        assert len(rows(screen)) == 3


async def test_rows_are_counted_and_scrolling_fetches_more_up_to_a_limit(project):
    async with opened(project.write({"models/many.sql": "select range as n from range(30000)"})) as screen:
        await screen.press("p")
        assert "500 of 30,000 rows" in screen.text
        await screen.press("G")
        assert "2,500 of 30,000 rows" in screen.text and screen.bench.panes.data.cursor == 499
        await screen.press("G")
        await screen.press("G")
        assert rows(screen)[-1] == ["9999"] and "10,000 rows are the most" in screen.footer


async def test_rows_say_when_they_are_out_of_date_and_p_keeps_their_filter(shop):
    shop.run()
    async with opened(shop) as screen:
        await screen.type("Wid = 2\n")
        edit(shop, "macros/doubled.sql", "* 2", "* 3")
        await screen.until("Out of date: orders was edited")
        await screen.press("p")
        assert rows(screen) == [["2", "bob", "75"]] and "Out of date" not in screen.text
        shop.cli("run -s revenue")
        await screen.until(lambda: screen.bench.board.built and not screen.bench.monitor.busy)
        await screen.settle()
        assert "Out of date" not in screen.text
        shop.cli("seed")
        await screen.until("Out of date: raw_orders was built")


async def test_the_downstream_of_a_diff_can_be_followed(shop):
    shop.run()
    edit(shop, "models/staging/stg_orders.sql", "amount from", "amount + 1 as amount from")
    async with opened(shop, NARROW) as screen:
        await screen.find("stg_orders")
        await screen.press("d")
        await screen.press("G", "j", "enter")
        assert (screen.current, screen.focus) == ("revenue", "source")
        await screen.press("backspace", "k", "enter")
        assert screen.current == "orders"


async def test_deferring_is_shown_and_obeyed_by_previews_diffs_and_runs(shop):
    shop.run(target="prod")
    async with opened(shop, NARROW) as screen:
        await screen.type(":defer\nprod\n")
        assert "defers to prod" in screen.header
        await screen.press("d")
        assert "No differences in 3 rows" in screen.text
        await screen.press("p")
        assert len(rows(screen)) == 3
        await screen.run("b")
        assert set(screen.ran.values()) == {"done"}
        await screen.run("u")
        assert len(screen.ran) == 2 and "↻" not in screen.pane("project")
        await screen.type(":defer\nstop\n5")
        assert "prod" not in screen.header and "Out of date" in screen.text


async def test_deferring_to_a_saved_state(shop):
    shop.run(target="prod")
    (shop.root / "target").rename(shop.root / "saved")
    async with opened(shop, deferral=Deferral(state="lost")) as screen:
        await screen.type(":defer\nsaved state\n\n")
        assert "no manifest.json" in screen.pane("dialog")
        await screen.press("ctrl+u")
        await screen.type("saved\np")
        assert "defers to saved" in screen.header and len(rows(screen)) == 3


@pytest.mark.parametrize("given", [None, "saved"])
async def test_a_selector_compares_with_the_given_state_or_else_the_one_deferred_to(shop, given):
    shop.run(target="prod")
    (shop.root / "target").rename(shop.root / "saved")
    edit(shop, "models/marts/revenue.sql", "sum(", "max(")
    shop.run("parse", target="prod")
    shutil.copytree(shop.root / "target", shop.root / "newer")
    async with opened(shop, deferral=Deferral(state="newer" if given else "saved"), state=given) as screen:
        await screen.type("sstate:modified.body\n")
        await screen.run("b")
        assert screen.ran == {"revenue": "done"}
        await screen.type(":ls -s state:modified.body\n")
        await screen.until("shop.marts.revenue")
        await screen.type("s --state newer\n")
        assert not screen.bench.board.selected.ids


async def test_where_queries_are_billed_rows_are_counted_only_when_asked(project, monkeypatch):
    monkeypatch.setattr(Adapter, "bills_queries", True)
    async with opened(project.write({"models/many.sql": "select range as n from range(900)"})) as screen:
        assert "first 500 rows, # counts all" in await screen.after("p")
        await screen.press("#")
        assert "500 of 900 rows" in screen.text and "Counting" not in screen.footer


@pytest.mark.parametrize("box", "SW")
async def test_text_that_escape_leaves_can_be_recalled(shop, box):
    async with opened(shop) as screen:
        await screen.type(f"{box}half a thought")
        assert "half a thought" in await screen.after(f"escape {box} up")


async def test_values_are_not_counted_for_a_name_that_two_columns_have(shop):
    async with opened(shop) as screen:
        await screen.type("Sselect 1 as a, 2 as a\n")
        assert "Several columns are named a" in await screen.after("l v")


async def test_an_export_is_named_by_the_words_of_its_title(shop):
    shop.run()
    async with opened(shop) as screen:
        await screen.press("p")
        await screen.press("v")
        assert "values_of_id_in_orders.csv" in await screen.after("Y")
