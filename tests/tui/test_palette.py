import pytest

from tests.support import SLOW_QUERY
from tests.tui.driver import NARROW, opened
from tui_transform.engine.core.request import Deferral

SLOW = {"models/slow.sql": "{{ config(materialized='table') }} " + SLOW_QUERY}


@pytest.mark.parametrize("text", ["", "w", "lint", "rtry"])
async def test_enter_takes_no_weak_match(shop, text):
    async with opened(shop) as screen:
        await screen.type(f":{text}\n")
        board = screen.bench.board
        assert screen.bench.dialog and not (board.outcomes.run or board.rebuild_on_save)


async def test_q_means_quit_and_leaves_a_run_going(project):
    async with opened(project.write(SLOW)) as screen:
        await screen.press("B")
        await screen.type(":q\n")
        assert "leave it running" in screen.text and screen.bench.monitor.busy
        await screen.press("escape")
        await screen.press("x")
        await screen.until(lambda: not screen.bench.monitor.busy)


async def test_a_typed_run_takes_its_flags_and_the_screens_deferral(shop):
    shop.run(target="prod")
    shop.write({"models/flag.sql": "select {{ var('n', 0) }} as n from {{ ref('revenue') }} limit 1"})
    async with opened(shop, NARROW, deferral=Deferral(target="prod")) as screen:
        await screen.type(":dbt run --selct flag\n")
        assert "No such option" in screen.pane("dialog")
        await screen.press("ctrl+u")
        await screen.type("run -s flag --vars '{n: 7}'\n")
        await screen.run_after(None)
        await screen.until(lambda: screen.ran == {"flag": "done"})
    assert shop.cli("show -q --inline 'from flag' --output json").count('"n": 7') == 1


@pytest.mark.parametrize("line", ["build -t prod", "build -f", "retry --threads 1", "job run nightly"])
async def test_a_typed_command_asks_as_a_key_would(shop, line):
    async with opened(shop) as screen:
        await screen.type(f":{line}\n")
        assert "y go ahead" in screen.pane("dialog")
        await screen.press("enter", "escape")
        assert not screen.bench.monitor.worker.runs.live() and screen.bench.board.outcomes.run is None


async def test_a_typed_run_is_repeated_on_the_target_that_the_header_shows(shop):
    async with opened(shop, options=shop.options(target="prod")) as screen:
        await screen.type(":seed -s raw_orders\n")
        await screen.run("y")
        await screen.type("Tdev\n")
        await screen.run(".")
    assert shop.artifact("manifest.json")["nodes"]["seed.shop.raw_orders"]["schema"] == "main"


async def test_it_is_as_tall_as_its_matches_and_its_box_stays_in_place(shop):
    async with opened(shop) as screen:
        await screen.press(":")
        top = screen.app.query_one("#dialog").region.y
        await screen.type("rename")
        region = screen.app.query_one("#dialog").region
        assert (region.y, region.height) == (top, 6)


async def test_a_click_on_a_commands_name_fills_it_in(shop):
    async with opened(shop) as screen:
        await screen.type(":orph")
        await screen.pilot.click("#dialog", offset=(6, 2))
        await screen.until("› orphans ")


async def test_any_other_command_prints_into_the_data_pane(shop):
    async with opened(shop, options=shop.options(target="prod", vars={"n": 5})) as screen:
        await screen.type(":compile --inline \"{{ target.name }} {{ var('n') }}\"\n")
        await screen.until("✓ done")
        assert "prod 5" in screen.pane("results")
        await screen.type(":show -s orders\n")
        assert "ended with code 2" in screen.footer


async def test_x_cancels_a_command(project):
    async with opened(project.write(SLOW)) as screen:
        await screen.type(":show -s slow")
        await screen.pilot.press("enter")
        await screen.until("running")
        await screen.press("x")
        assert "show was cancelled" in screen.footer


async def test_a_shell_reads_through_the_worker_while_a_run_has_the_file(shop, monkeypatch):
    monkeypatch.chdir(shop.root)
    shop.run()
    async with opened(shop.write(SLOW)) as screen:
        await screen.find("slow")
        await screen.press("b")
        await screen.until("▶ slow")
        assert "bob" in shop.cli("show -s orders")
        assert "No differences" in shop.cli("diff -s orders")
        assert "slow" in shop.cli("status")
        shop.cli("orphans")
        await screen.press("x")
        await screen.until(lambda: not screen.bench.monitor.busy)
