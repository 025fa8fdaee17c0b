import json
import os
import re
import signal
import time
from datetime import UTC, datetime

from tests.support import edit
from tests.tui.driver import NARROW, opened
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.errors import ErrorKind, TransformError
from tui_transform.engine.core.events import (
    NodeFinished,
    NodeProgress,
    NodeResult,
    NodeStarted,
    PlannedNode,
    RunStarted,
    Status,
)
from tui_transform.tui.model.run_log import RunLog
from tui_transform.tui.paint.lines import text_of
from tui_transform.tui.panes.run import node_row

ORDERS = "models/marts/orders.sql"
TWICE = "select * from everything union all select * from everything where id = 2"


async def test_build_run_test_and_repeat(shop):
    async with opened(shop) as screen:
        await screen.run("+", "b")
        assert screen.ran == dict.fromkeys(["raw_orders", "stg_orders", "orders", "unique_orders_id"], "done")
        assert "✓4" in screen.header and "✓ stg_orders ──▶ ✓ orders ──▶ · revenue" in screen.pane("lineage")
        assert len(shop.artifact("run_results.json")["results"]) == 4
        await screen.run("escape", "t")
        assert list(screen.ran) == ["unique_orders_id"]
        await screen.run("j", "r")
        await screen.run("k", ".")
        assert list(screen.ran) == ["revenue"]
        await screen.press("c", "c")
        assert "create or replace table" in screen.pane("beside")
        await screen.press("H")
        assert "build -s +orders" in screen.pane("dialog")
    async with opened(shop) as screen:
        assert "✓ orders" in screen.pane("project") and "✓ revenue" in screen.pane("project")


async def test_from_a_failed_test_to_its_rows_to_the_fix_and_a_retry(shop, editor):
    edit(shop, ORDERS, "select * from everything", TWICE)
    calls = editor('sed -i.old "s/ union all .*//" "$2"')
    async with opened(shop, NARROW) as screen:
        await screen.run("B")
        assert screen.ran["revenue"] == "skipped" and "≠ orders" in screen.pane("project")
        await screen.press("n")
        screen.matches_snapshot("failure_narrow")
        await screen.press("enter")
        assert screen.pane("results").count("bob") == 2 and "2 failing rows" in screen.text
        await screen.press("e")
        assert calls() == [f"+1 {ORDERS}"]
        await screen.run("R")
        assert screen.ran == dict.fromkeys(["orders", "unique_orders_id", "revenue"], "done")
        await screen.press("R")
        assert "Nothing is left to retry" in screen.footer


async def test_a_retry_runs_a_test_whose_arguments_were_mended(shop):
    edit(shop, "models/shop.yml", "[unique]", "[{accepted_values: {arguments: {values: [1]}}}]")
    async with opened(shop) as screen:
        await screen.run("B")
        await screen.press("n")
        edit(shop, "models/shop.yml", "values: [1]", "values: [1, 2, 3]")
        await screen.until(lambda: screen.current == "orders")
        await screen.run("R")
        assert screen.ran == {"accepted_values_orders_id__1__2__3": "done", "revenue": "done"}


async def test_errors_open_at_their_lines_and_skips_say_why(shop, editor):
    edit(shop, ORDERS, "select id, customer", "select id, custom")
    shop.write({"models/staging/other.sql": "select\nnope"})
    calls = editor()
    async with opened(shop) as screen:
        await screen.run("B")
        assert "Skipped because orders failed" in screen.pane("results")
        await screen.press("n")
        first = screen.current
        await screen.press("n")
        assert {first, screen.current} == {"orders", "other"}
        await screen.press("N")
        assert screen.current == first
        await screen.press("/", *"orders", "enter", "g", "enter", "e")
        assert screen.focus == "source" and calls() == [f"+6 {ORDERS}"]
        assert '"custom" not found' in screen.pane("code")


async def test_a_failed_unit_test_opens_its_whole_report(shop):
    case = {
        "name": "doubles",
        "model": "orders",
        "given": [{"input": "ref('stg_orders')", "rows": [{"id": n, "amount": 1} for n in range(9)]}],
        "expect": {"rows": [{"id": n, "points": 77} for n in range(9)]},
    }
    shop.write({"models/unit.yml": json.dumps({"unit_tests": [case]})})
    async with opened(shop, NARROW) as screen:
        await screen.run("B")
        await screen.press("n")
        assert "i shows all of it" in screen.pane("results")
        await screen.press("enter")
        assert screen.pane("dialog").count("77") == 9


def test_a_long_query_shows_its_progress():
    run, id = RunLog("1", "build", {}.get), "model.shop.slow"
    run.apply(RunStarted("", Command.BUILD, "dev", 1, datetime.now(UTC), [PlannedNode(id, "slow", "table")]))
    run.apply(NodeStarted(id, "Thread-1", time.time() - 30))
    run.apply(NodeProgress(id, 71.0))
    assert re.fullmatch(r" ▶ slow +table +3\ds  █{14}░{6} 71%", text_of(node_row(run, id, 100)))


def test_a_long_test_name_leaves_room_for_an_error():
    run, message = RunLog("1", "build", {}.get), "Parser Error: SELECT clause without selection list"
    nodes = [PlannedNode("model.shop.bad", "bad", "view"), PlannedNode("test.shop.t", "t" * 90, "test")]
    run.apply(RunStarted("", Command.BUILD, "dev", 1, datetime.now(UTC), nodes))
    problem = TransformError(message, ErrorKind.DATABASE).problem()
    run.apply(NodeFinished(NodeResult(unique_id="model.shop.bad", status=Status.ERROR, problem=problem)))
    assert text_of(node_row(run, "model.shop.bad", 118)).endswith(message)
    assert "bad" in text_of(node_row(run, "model.shop.bad", 18))


async def test_the_log_has_what_macros_print(project):
    project.write({"models/chatty.sql": "{{ log('hello from a macro', info=true) if execute }} select 1"})
    async with opened(project) as screen:
        await screen.run("b", "4", "]")
        assert "hello from a macro" in screen.pane("results") and "✓ chatty" in screen.pane("results")


async def test_a_retry_asks_for_secrets_without_showing_them(project):
    project.write({"models/guarded.sql": "select if(length('{{ var('api_token') }}') > 10, 1, error('no'))"})
    project.configure({"models": {"+materialized": "table"}, "vars": {"api_token": "unset"}})
    project.cli("build --vars '{api_token: expired-1}'", exit_code=1)
    async with opened(project) as screen:
        await screen.press("R")
        await screen.type("a-much-longer-token")
        assert "api_token" in screen.pane("dialog") and "longer" not in screen.text
        await screen.run("enter")
        assert screen.ran == {"guarded": "done"}


async def test_rebuilding_on_save(shop):
    shop.run()
    async with opened(shop) as screen:
        await screen.press("w")
        assert "on save" in screen.header
        edit(shop, "macros/doubled.sql", "* 2", "* 3")
        await screen.run_after(None)
        assert set(screen.ran) == {"orders", "unique_orders_id"}
        await screen.press("w")
        assert "on save" not in screen.header


async def test_a_job_starts_from_the_palette_and_a_retry_goes_on_to_its_later_steps(shop):
    shop.write({"jobs.yml": "jobs: {nightly: {steps: [run -s stg_orders, run -s orders]}}"})
    async with opened(shop) as screen:
        await screen.type(":nightly\n")
        await screen.run_after(None)
        assert screen.ran == {"stg_orders": "failed"}
        shop.write({"models/staging/stg_orders.sql": "select 1 as id, 2 as customer, 3 as amount"})
        await screen.press("R")
        await screen.until(lambda: screen.ran == {"orders": "done"})


async def test_a_save_during_a_run_is_built_after_it(gated):
    async with opened(gated.project) as screen:
        await screen.press("w", "B")
        await screen.until("▶ gated")
        gated.project.write({"models/extra.sql": "select 1 as id"})
        await screen.until("· extra")
        await screen.pilot.pause(0.2)
        assert not screen.bench.background.is_busy("start") and "Starting" not in screen.footer
        gated.open_gate()
        await screen.until(lambda: screen.ran == {"extra": "done"})


async def test_keys_stay_with_the_model_after_a_build_and_follow_the_row_in_the_run_pane(shop, editor):
    calls = editor()
    async with opened(shop, NARROW) as screen:
        await screen.press("2", "j", "j")
        await screen.run("B")
        await screen.press("e")
        assert calls() == [f"+3 {ORDERS}"] and "✓ revenue" in screen.pane("results")
        await screen.press("4", "p")
        assert "Data: revenue" in screen.text


async def test_cancelling_by_either_key(gated):
    async with opened(gated.project) as screen:
        await screen.press("B")
        await screen.until("▶ gated")
        await screen.press("b")
        assert "A run is going" in screen.footer
        await screen.press("x")
        await screen.until("Cancelled. R retries")
        assert screen.ran == {"first": "done", "gated": "skipped", "last": "skipped"}
        await screen.run("R", "ctrl+c")
        assert "cancelled" in screen.header and screen.app.is_running


async def test_a_run_outlives_the_screen_and_the_next_one_attaches(gated):
    async with opened(gated.project) as screen:
        await screen.press("B")
        await screen.until("▶ gated")
        await screen.press("q")
        await screen.pilot.press("l")
    async with opened(gated.project) as screen:
        await screen.until("▶ 1/3")
        await screen.press("p")
        assert "1 row" in screen.pane("results")
        gated.open_gate()
        await screen.until("✓3")


async def test_quitting_can_cancel_the_run(gated):
    async with opened(gated.project) as screen:
        await screen.press("B")
        await screen.until("▶ gated")
        await screen.pilot.press("q", "c")
    async with opened(gated.project) as screen:
        await screen.until("cancelled")


async def test_a_crashed_run_is_shown_and_can_be_retried(gated):
    async with opened(gated.project) as screen:
        await screen.press("B")
        await screen.until("▶ gated")
        os.kill(gated.run_at_gate().pid, signal.SIGKILL)
        await screen.until("The run crashed")
        gated.open_gate()
        await screen.run("R")
        assert screen.ran == {"gated": "done", "last": "done"}


async def test_n_goes_first_to_a_file_that_has_just_broken(project):
    project.write({"models/failing.sql": "select nothing", "models/other.sql": "select 1 as id"})
    async with opened(project) as screen:
        await screen.run("B")
        await screen.press("n")
        project.write({"models/other.sql": "select {{", "models/third.sql": "select {{"})
        await screen.until(lambda: len(screen.bench.board.catalog.problems) == 2)
        await screen.press("1", "n")
        assert screen.current == "other"
        await screen.press("n", "n")
        assert screen.current == "failing"


async def test_an_empty_project_points_to_adding_a_model(project):
    project.write({"models/last.sql": "select 1"})
    async with opened(project) as screen:
        (project.root / "models/last.sql").unlink()
        await screen.until("The project has no models yet")
        assert "a add" in screen.footer and "last" not in screen.header
        await screen.press("b")
        assert "nothing to build yet. a adds a model." in screen.footer
        await screen.run("B")
        assert "No node was run" in screen.footer
