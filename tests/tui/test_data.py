import os

from tests.support import edit
from tests.tui.driver import NARROW, opened


async def test_previewing_sorting_copying_and_reading_a_row(shop):
    shop.run()
    async with opened(shop) as screen:
        await screen.press("p")
        await screen.press("l", "l", "o")
        screen.matches_snapshot("preview")
        await screen.press("o")
        assert [row[2] for row in screen.bench.panes.data.shown] == [
            "50",
            "20",
            None,
        ] and "points ↓" in screen.text
        await screen.press("h", "y")
        assert screen.app.clipboard == "bob" and "OSC 52" in screen.footer
        await screen.press("/", *"ann", "enter", "j", "enter")
        assert len(screen.bench.panes.data.shown) == 2 and "‹null›" in screen.pane("dialog")
        await screen.press("escape", "escape", "escape", "2", "j", "j", "P")
        assert (
            screen.bench.panes.data.shown == [["2", "bob", "25"]] and "Data: large in orders" in screen.text
        )


async def test_an_export_has_every_row_and_overwrites_nothing(project):
    project.write({"models/many.sql": "select range as n from range(900) limit 700", "taken.csv": "mine"})
    async with opened(project) as screen:
        await screen.press("p")
        assert "500 of 700 rows" in screen.text
        await screen.press("Y", "enter")
        await screen.until("Wrote 700 rows to target/many.csv")
        assert len((project.root / "target/many.csv").read_text().splitlines()) == 701
        await screen.press("Y", "ctrl+u", *"taken.csv", "enter")
        assert (
            "not overwritten" in screen.pane("dialog") and (project.root / "taken.csv").read_text() == "mine"
        )


async def test_a_long_value_is_exported_whole_and_never_copied_in_part(project):
    async with opened(project.write({"models/long.sql": "select repeat('x', 300000) as t"})) as screen:
        await screen.press("p")
        await screen.press("y")
        assert "Nothing was copied" in screen.footer
        await screen.press("Y", "enter")
        await screen.until("Wrote 1 row")
        assert (project.root / "target/long.csv").read_text().count("x") == 300000


async def test_a_slow_preview_is_cancelled_and_a_wrong_one_is_explained(project):
    project.write(
        {
            "models/a_slow.sql": "select sum(hash(range)) from range(10e12::bigint)",
            "models/b.sql": "select\nnope",
        }
    )
    async with opened(project) as screen:
        await screen.pilot.press("p")
        await screen.until("Asking the warehouse")
        await screen.press("x")
        assert "Cancelled." in screen.pane("results")
        await screen.press("escape", "j", "p")
        assert "Database Error in models/b.sql:2" in screen.pane("results")


async def test_a_number_cut_by_the_edge_is_marked_and_the_whole_row_cuts_nothing(project):
    project.write(
        {"models/wide.sql": "select repeat('x', 40) a, repeat('y', 23) b, 1234567890123456 as 顧客番号"}
    )
    async with opened(project, NARROW) as screen:
        await screen.press("p")
        assert "123456789›│" in screen.pane("results")
        await screen.press("enter")
        assert "顧客番号  bigint   1234567890123456" in screen.pane("dialog")


async def test_markup_and_escape_sequences_stay_text(project):
    nasty = "[bold red]x[/] \x1b[2J\x9b1m\x07"
    project.write({"models/odd.sql": f"select '{nasty}' as \"[b]name\", '日本語' as wide"})
    project.write({"models/odd.yml": 'models: [{name: odd, description: "\\e]0;title\\a"}]'})
    async with opened(project) as screen:
        await screen.press("i", "p")
        assert screen.text.count("[bold red]x[/] \\x1b[2J\\x9b1m\\x07") == 2 and "[b]name" in screen.text
        assert all(strip.text.isprintable() for strip in screen.strips)
        assert {sum(segment.cell_length for segment in strip) for strip in screen.strips} == {160}


async def test_diffs_against_what_is_built_and_against_another_target(shop):
    shop.run()
    shop.run(target="prod")
    edit(shop, "macros/doubled.sql", "* 2", "* 3")
    async with opened(shop) as screen:
        await screen.press("d")
        assert "2 changed" in screen.pane("results") and "revenue" in screen.pane("results")
        await screen.press("D", "enter")
        assert "against prod" in screen.text and "2 changed" in screen.pane("results")


async def test_under_tmux_a_copy_also_goes_to_its_buffer(shop, tmp_path, monkeypatch):
    (tmp_path / "tmux").write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/buffer; cat >> {tmp_path}/buffer\n')
    (tmp_path / "tmux").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("TMUX", str(tmp_path / "socket"))
    async with opened(shop) as screen:
        await screen.press("j", "c", "y")
        assert "Copied the compiled SQL to the tmux buffer" in screen.footer
    assert (tmp_path / "buffer").read_text().startswith("load-buffer -w -\nselect customer, sum(points)")


async def test_a_preview_before_any_build_says_what_to_build(shop):
    async with opened(shop) as screen:
        await screen.press("p")
        assert "not built yet" in screen.text and "b build" in screen.footer
        await screen.run("+", "b")
        edit(shop, "models/marts/orders.sql", "select id,", "select stg_orders.nothing,")
        await screen.until("stg_orders.nothing")
        await screen.press("p")
        assert "Binder Error" in screen.text and "not built yet" not in screen.text
