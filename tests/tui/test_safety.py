"""What keeps a key from writing to the wrong place, or more than was meant."""

import json
import threading

import pytest

from tests.background import record
from tests.support import edit
from tests.tui.driver import opened
from tui_transform.tui.keys import press

ORDERS = "models/marts/orders.sql"


async def test_a_full_refresh_and_production_both_ask_first(shop):
    async with opened(shop) as screen:
        await screen.press("+", "F", "enter")
        assert "Build +orders (2 models, 1 seed, 1 test) on dev?" in screen.pane("dialog")
        await screen.press("escape", "T", "down", "enter")
        assert "prod:duckdb" in screen.header
        for key in "brtBw":
            await screen.type(key)
            assert "This is a production target" in screen.pane("dialog")
            await screen.type("n")
        assert not (shop.root / "db.duckdb").exists() and not screen.bench.board.rebuild_on_save
        await screen.run("F", "y")
        assert shop.artifact("run_results.json")["args"]["full_refresh"] is True
        await screen.press(".")
        assert "made from scratch" in screen.pane("dialog")
    assert shop.artifact("manifest.json")["nodes"]["model.shop.orders"]["schema"] == "prod"


async def test_a_job_asks_first_however_it_comes_to_be_a_full_refresh(shop, monkeypatch):
    jobs = {"spelled": "build --full-refresh", "joined": "build -xf", "inherited": "build"}
    shop.write({"jobs.yml": json.dumps({"jobs": {name: {"steps": [step]} for name, step in jobs.items()}})})
    async with opened(shop) as screen:
        for name in jobs:
            monkeypatch.setenv("DBT_FULL_REFRESH", str(name == "inherited"))
            await screen.type(f":job {name}\n")
            assert f"Run the job {name} on dev?" in screen.text and "made from scratch" in screen.text
            await screen.press("escape")


async def test_a_job_with_a_production_target_of_its_own_asks_first(shop):
    shop.write({"jobs.yml": "jobs: {nightly: {target: prod, steps: [seed]}}"})
    async with opened(shop) as screen:
        await screen.type(":nightly\n")
        assert "Run the job nightly on prod?" in screen.pane("dialog")


async def test_retrying_a_full_refresh_asks_again_and_refreshes_nothing_more(shop):
    edit(shop, ORDERS, "select id,", "select nope,")
    record(shop, full_refresh=True)
    async with opened(shop) as screen:
        edit(shop, "models/staging/stg_orders.sql", "select id,", "select id as nope, id,")
        await screen.until(lambda: screen.bench.board.catalog is not screen.bench.board.baseline)
        await screen.press("R")
        assert "made from scratch" in screen.pane("dialog")
        await screen.run("y")
        assert "orders" in screen.ran and "stg_orders" not in screen.ran


async def test_runs_go_to_the_target_in_the_header_though_the_profiles_default_has_changed(shop):
    async with opened(shop) as screen:
        screen.bench.watcher.close()  # as in the moment before a save is noticed
        await screen.settle()
        edit(shop, "profiles.yml", "target: dev", "target: prod")
        await screen.run("B")
        assert "dev:duckdb" in screen.header
    assert shop.artifact("manifest.json")["nodes"]["model.shop.orders"]["schema"] == "main"


async def test_another_target_turns_off_building_on_save_and_keeps_its_runs_apart(shop):
    async with opened(shop) as screen:
        await screen.press("w", "T", "down", "enter")
        assert "prod:duckdb" in screen.header and "on save" not in screen.header
        record(shop, "seed")
        await screen.until("On dev: seed succeeded")
        assert "· raw_orders" in screen.pane("project")


@pytest.mark.parametrize("keys", [["b"], [*":nightly", "enter"]])
async def test_a_command_waits_until_the_latest_save_has_been_read(shop, monkeypatch, keys):
    shop.write({"jobs.yml": "jobs: {nightly: {steps: [build]}}"})
    async with opened(shop) as screen:
        reader, slow = screen.bench.reader, threading.Event()
        load = reader.load
        monkeypatch.setattr(reader, "load", lambda changed: slow.wait() and load(changed))
        edit(shop, ORDERS, "{{ config", "{{ if config")
        await screen.until(lambda: screen.bench.background.is_busy("load"))
        for key in keys:
            press(screen.bench, key)
        slow.set()
        await screen.settle()
        assert "The project has 1 error" in screen.footer and not screen.bench.monitor.busy
