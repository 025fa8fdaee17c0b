from tests.tui.driver import NARROW, opened

INCREMENTAL = """\
    {{ config(materialized='incremental') }}
    select 1 as id
    {% if is_incremental() %}
    where 1 > (select max(id) from {{ this }})
    {% endif %}
    """


async def test_both_branches_of_an_incremental_compile_without_the_warehouse(project):
    async with opened(project.write({"models/events.sql": INCREMENTAL})) as screen:
        await screen.press("c")
        assert "max(id)" in screen.pane("beside")
        await screen.press("h")
        assert "select 1 as id" in screen.pane("beside") and "max(id)" not in screen.pane("beside")
    assert not (project.root / "db.duckdb").exists()


async def test_panes_grow_and_shrink_within_limits(shop):
    async with opened(shop) as screen:
        size = lambda name: screen.app.query_one(f"#{name}").size  # noqa: E731
        width, height = size("project").width, size("lineage").height
        await screen.press("}")
        assert size("project").width == width + 4
        await screen.press("2", "}")
        assert size("lineage").height < height
        await screen.type("}" * 20)
        assert size("lineage").height >= 3 and "largest" in screen.footer
        await screen.pilot.resize_terminal(*NARROW)
        await screen.press("1", "{")
        await screen.type("{" * 20)
        assert size("project").width == 16 and "smallest" in screen.footer


async def test_the_depth_is_for_one_node_and_for_walking_from_it(shop):
    async with opened(shop) as screen:
        await screen.press("3", "<")
        await screen.press("l")
        assert screen.bench.panes.lineage.depth == 1
        await screen.press("1")
        assert screen.bench.panes.lineage.depth == 1
        await screen.press("k")
        assert screen.bench.panes.lineage.depth is None
