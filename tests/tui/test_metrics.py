import pytest

from tests.engine.explore.test_metrics import SHOP
from tests.tui.driver import NARROW, opened
from tui_transform.tui.paint.chart import chart
from tui_transform.tui.paint.lines import text_of, width_of


@pytest.fixture
def metrics(project):
    project.write(SHOP).run()
    return project


async def test_p_on_a_metric_picks_dimensions_and_charts_the_rows(metrics):
    async with opened(metrics, NARROW) as screen:
        await screen.find("revenue")
        assert "Group revenue by" in await screen.after("p")
        text = await screen.after("enter")
        assert "metric_time__month" in text and "2024-02-01" in text and " 17 │" in text and "█" in text
        await screen.press("l", "o", "o")
        assert [row[1] for row in screen.bench.table().shown] == ["17", "5"]
        await screen.type("1pstatus __day\n")  # typed ahead of the list
        columns = [column.name for column in screen.bench.table().answer.columns]
        assert columns == ["sale__status", "metric_time__day", "revenue"]
        await screen.type("1ptotal\n")
        assert screen.bench.table().shown == [["22"]]


async def test_p_on_a_saved_query_asks_nothing(metrics):
    async with opened(metrics) as screen:
        await screen.find("by_status")
        await screen.press("p")
        assert screen.bench.table().shown == [["open", "7"], ["paid", "15"]]


async def test_escape_gives_up_the_wait_for_the_dimensions(metrics):
    async with opened(metrics) as screen:
        await screen.find("revenue")
        await screen.press("p", "escape")
        assert screen.bench.dialog is None


def test_a_chart_takes_any_numbers_and_follows_the_cursor():
    assert list(map(text_of, chart(["8", "-2", None, "nan"], 0, 13, 2))) == [" 8 │█       ", " 0 │█ ▄     "]
    lines = chart(["0"] * 499 + ["1e300"], 499, 30, 3)
    assert all(width_of(line) <= 30 for line in lines) and lines[0][-1] == ("█", "key")
