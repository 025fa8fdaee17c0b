import pytest

from tests.tui.driver import opened
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.targets import is_production
from tui_transform.tui.model.selection import REACHES, Selection
from tui_transform.tui.services.project_reader import ProjectReader


async def test_plus_cycles_through_the_four_reaches(shop):
    async with opened(shop) as screen:
        for shown in (
            "+orders  2 models, 1 seed",
            "orders+  2 models, 1 test",
            "+orders+  3",
            " orders  1 model",
        ):
            await screen.press("+")
            assert shown in screen.header


async def test_the_selector_box_completes_counts_and_highlights(shop):
    async with opened(shop) as screen:
        await screen.press("s", *"+stg", "tab")
        assert "› +stg_orders" in screen.pane("dialog") and "1 model, 1 seed" in screen.pane("dialog")
        assert screen.bench.board.is_highlighted("seed.shop.raw_orders")
        await screen.type(" nope:x")
        assert "There is no method" in screen.pane("dialog")
        await screen.press("ctrl+w", "ctrl+w", "enter", "j")
        assert "+stg_orders  1 model, 1 seed" in screen.header
        await screen.press("s", "ctrl+u", *"revenue", "escape", "+", "+")
        assert "+stg_orders+  3 models" in screen.header
        await screen.press("escape")
        assert " revenue  1 model" in screen.header
        await screen.type("s+\n+")
        assert "Put the + into the selector itself" in screen.footer


async def test_a_selector_can_exclude(shop):
    async with opened(shop) as screen:
        await screen.type("s+revenue --exclude orders\n")
        await screen.run("r")
        assert set(screen.ran) == {"stg_orders", "revenue"}


async def test_space_marks_nodes_and_folders(shop):
    async with opened(shop) as screen:
        await screen.press("k", "space")
        await screen.find("stg_orders")
        await screen.press("space")
        assert "3 marked  3 models" in screen.header and screen.pane("project").count("●") == 3
        await screen.press("space")
        assert "2 marked" in screen.header


@pytest.mark.parametrize("reach", REACHES)
def test_what_is_counted_is_what_the_engine_selects(shop, reach):
    shop.write(
        {
            "models/marts.sql": "select 1",  # these two share their names with a folder and the package
            "models/shop.sql": "select 1",
            "models/two words/spaced.sql": "select * from {{ source('erp', 'orders') }}",
            "models/people_v1.sql": "select 1",
            "models/people_v2.sql": "select 2",
            "models/more.yml": """
                sources: [{name: erp, tables: [{name: orders, columns: [{name: id, tests: [unique]}]}]}]
                models: [{name: people, versions: [{v: 1}, {v: 2}]}]
                exposures: [{name: kpis, type: ml, owner: {name: Ann}, depends_on: ["ref('revenue')"]}]
            """,
        }
    )
    workspace, catalog = shop.workspace(), ProjectReader(shop.options()).load()
    folders = {folder for node in catalog.nodes.values() for folder in catalog.outline.folders_above(node)}
    selection = Selection(reach=reach)
    for id in [*catalog.nodes, *folders]:
        request = selection.request(Command.LIST, catalog, id)
        assert set(workspace.select(request)) == selection.resolve(catalog, id).ids, request.select


@pytest.mark.parametrize("name", ["prod", "PROD", "production", "eu_prod", "prod-2", "prd", "live"])
def test_production_targets(name):
    assert is_production(name)


@pytest.mark.parametrize("name", ["dev", "product_dev", "preprod", "non_prod", "delivery"])
def test_other_targets(name):
    assert not is_production(name)


@pytest.mark.parametrize(
    ("typed", "summary", "complaint"),
    [
        ("-s +revenue --exclude=orders raw_orders", "2 models", ""),
        ("--exclude orders --select stg_orders+", "2 models", ""),
        ("--exclude revenue", "2 models, 1 seed, 1 test", ""),
        ("--exclude", "", ""),
        ("orders --exclude-resource-type test", "", "but not --exclude-resource-type"),
    ],
)
def test_a_selector_pasted_with_its_flags(shop, typed, summary, complaint):
    selected = Selection(typed=typed).resolve(ProjectReader(shop.options()).load(), "")
    assert selected.summary == summary
    assert complaint in selected.complaint and bool(complaint) == bool(selected.complaint)
