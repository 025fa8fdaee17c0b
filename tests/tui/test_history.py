import pytest
from msgspec.structs import replace

from tests.background import record
from tests.tui.driver import NARROW, WIDE, opened
from tui_transform.engine.core.reports.timeline import Timeline
from tui_transform.engine.history.store import History
from tui_transform.tui.history.run_reports import timeline_lines
from tui_transform.tui.paint.lines import text_of


@pytest.fixture
def shop(project):
    files = {
        "models/bad.sql": "select nope from {{ ref('orders') }}",
        "models/orders.sql": "{{ log('[red]hello\x1b[2J', true) if execute }}select 1 as id",
    }
    record(project.write(files))
    record(project, "run", select=("orders",), options=project.options(target="prod"))
    return project


async def test_a_run_opens_on_its_failures_and_has_a_timeline_and_a_log(shop):
    async with opened(shop, NARROW) as screen:
        newer, older = (await screen.after("H")).splitlines()[3:5]
        assert "✓" in newer and "prod    run -s orders" in newer and "✗1 ✓1" in older
        assert "✗ bad" in (await screen.after("j enter")).splitlines()[4]
        details = await screen.after("enter")
        assert "models/bad.sql:1" in details and "create view" in details
        timeline = await screen.after("escape ]")
        assert all(part in timeline for part in ("Thread-", "Critical path", "Slowest"))
        assert r"[red]hello\x1b[2J" in await screen.after("]")
        assert "no match" in await screen.after("/ z z") and "Enter keep" in screen.footer
        await screen.press("escape")
        assert "Slowest" in await screen.after("[")
        assert "2 runs" in await screen.after("backspace")
        assert "History" not in await screen.after("escape")


async def test_a_nodes_trend_leads_to_its_runs_and_back_to_the_node(shop):
    async with opened(shop, NARROW) as screen:
        trend = await screen.after("H enter m")
        assert "duration of orders" in trend and "2 runs" in trend and "█" in trend
        assert "failed in" in await screen.after("G enter")
        assert "History" not in await screen.after("j f")
        assert screen.current == "orders"
        assert "duration of orders" in await screen.after("H m")
        assert "History" not in await screen.after("q")


async def test_runs_and_results_can_be_filtered(shop):
    async with opened(shop, WIDE, ascii_only=True) as screen:
        runs = await screen.after("H / f a i l enter")
        assert "1 run" in runs and "run -s orders" not in runs and "Commit" in runs
        assert "1 result" in await screen.after("enter / o r d enter")
        assert "2 results" in await screen.after("escape")
        assert "?" not in "".join((await screen.after("]")).splitlines()[1:-1])
        assert "2 runs" in await screen.after("escape escape")


async def test_a_generic_test_has_its_readable_name_and_is_found_by_the_generated_one(project):
    described = "models: [{name: orders, columns: [{name: id, data_tests: [unique]}]}]"
    record(project.write({"models/orders.sql": "select 1 as id", "models/orders.yml": described}))
    async with opened(project, NARROW) as screen:
        await screen.type("H\n/unique_ord\n")
        for keys in ("j", "enter", "m", "escape escape ] ]"):
            assert "orders: unique(id)" in await screen.after(keys)


async def test_an_empty_history_says_what_it_is_for(project):
    async with opened(project, NARROW) as screen:
        assert "Every build, run and test is recorded here" in await screen.after("H enter j ]")
        assert "Choose a node" in await screen.after("m")


def test_a_slow_hook_does_not_shrink_the_bars_of_the_nodes(project):
    project.configure({"on-run-start": "select 1"})
    record(project.write({"models/only.sql": "select 1"}))
    history = History(project.root)
    run = next(history.runs())
    timeline = Timeline(run, history.events(run))
    for id, result in timeline.results.items():
        timeline.results[id] = replace(result, execution_time=60 if id.startswith("operation.") else 1)
    assert text_of(timeline_lines(timeline, 80)[-1]).endswith("1.00s " + "█" * 25)
