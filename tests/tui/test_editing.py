import gc
import threading
import weakref
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.tui.driver import opened
from tui_transform.tui.actions import memory
from tui_transform.tui.services.editor import editor_command


async def test_the_editor_opens_the_sql_or_the_yaml_at_the_line(shop, editor):
    calls = editor("""case "$2" in *.sql) echo "-- {{ 6 * 7 }}" >> "$2";; esac""")
    async with opened(shop) as screen:
        await screen.press("2", "j", "j", "e")
        assert "-- 42" in screen.pane("beside")
        await screen.press("E", "1", "j", "E")
    assert calls() == ["+3 models/marts/orders.sql", "+6 models/shop.yml", "+1 models/marts/properties.yml"]


async def test_a_missing_editor_is_named(shop, monkeypatch):
    monkeypatch.setenv("EDITOR", "no-such-editor")
    async with opened(shop) as screen:
        await screen.press("e")
        assert "'no-such-editor' was not found" in screen.footer


async def test_adding_a_model(shop, editor):
    calls = editor()
    async with opened(shop) as screen:
        await screen.press("a", "enter")
        for name, refusal in {
            "stg_orders": "is taken",
            "../../x": "belongs under models/",
            "1 a": "letters",
        }.items():
            await screen.type(f"{name}\n")
            assert refusal in screen.pane("dialog")
            await screen.press(*["backspace"] * len(name))
        await screen.type("new/best\n")
        await screen.until("orders ──▶ · best")
        assert screen.current == "best" and calls() == ["+1 models/marts/new/best.sql"]


@pytest.mark.parametrize(
    ("program", "arguments"),
    [("nano", ["+7", "a.sql"]), ("code", ["--goto", "a.sql:7"]), ("hx", ["a.sql:7"])],
)
def test_each_editor_is_told_the_line_in_its_own_way(tmp_path, monkeypatch, program, arguments):
    (tmp_path / program).touch(0o755)
    monkeypatch.setenv("VISUAL", f"{tmp_path / program} -w")
    assert editor_command(Path("a.sql"), 7)[1:] == ["-w", *arguments]


async def test_an_old_reading_is_freed_without_the_collector(shop):
    async with opened(shop) as screen:
        board = screen.bench.board
        readings = []
        for number in range(4):
            (shop.root / "models/marts/orders.sql").write_text(f"select {number} as n")
            await screen.until(f"select {number} as n")
            await screen.settle()
            readings.append(weakref.ref(board.catalog))
        await screen.until(lambda: readings[0]() is None)


async def test_circles_that_readings_leave_are_freed_when_the_screen_is_idle(shop, monkeypatch):
    monkeypatch.setattr(memory, "_READINGS_BETWEEN", 1)
    monkeypatch.setattr(memory, "_IDLE_SECONDS", 0.05)
    async with opened(shop) as screen:
        circle = threading.Event()
        circle.itself = circle
        left = weakref.ref(circle)
        gc.freeze()
        del circle
        (shop.root / "models/marts/orders.sql").write_text("select 1 as n")
        await screen.until(lambda: left() is None)


async def test_the_screen_comes_back_from_an_editor_that_cannot_start(shop, editor, tmp_path):
    resumed = []

    @contextmanager
    def suspend():
        yield
        resumed.append(True)

    editor()
    (tmp_path / "editor").write_text("no program")
    async with opened(shop) as screen:
        screen.app.suspend = suspend
        assert "Exec format error" in await screen.after("e") and resumed


async def test_a_file_that_cannot_be_written_is_an_error_and_a_typed_path_can_be_mended(shop, editor):
    editor()
    shop.write({"target/scratch": "a file", "models/notes": "a file"})
    async with opened(shop) as screen:
        assert "Runtime Error" in await screen.after("S ctrl+o")
        await screen.press("escape", "a", "enter", "ctrl+u")
        await screen.type("models/notes/new\n")
        assert "models/notes/new" in screen.pane("dialog") and "File exists" in screen.pane("dialog")
