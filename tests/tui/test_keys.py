import re
from pathlib import Path
from typing import get_args

import pytest
from textual.events import Key, Paste

from tests.tui.driver import NARROW, opened
from tui_transform.tui.keys import KEYS
from tui_transform.tui.paint.view import Hint


def test_no_key_has_two_meanings():
    names = [name for key in KEYS for name in key.keys.split()]
    assert len(names) == len(set(names))


def test_every_word_of_the_footer_belongs_to_one_key():
    words = [word for literal in get_args(Hint) for word in get_args(literal)]
    assert sorted(words) == sorted(key.hint for key in KEYS if key.hint)


def test_the_manual_names_every_key():
    manual = (Path(__file__).parents[2] / "docs/screen.md").read_text(encoding="utf-8")
    assert [key.help for key in KEYS if key.keys and f"`{key.shown[0]}`" not in manual] == []


def test_every_key_is_pressed_by_some_test():
    tests = "".join(file.read_text(encoding="utf-8") for file in Path(__file__).parent.glob("test_*.py"))
    pressed = set(re.findall(r'"([^"\s]+)"', " ".join(re.findall(r"\.(?:press|run)\(([^)]*)\)", tests))))
    assert {name for key in KEYS for name in key.keys.split()} - pressed == set()


async def test_help_lists_every_key(shop):
    async with opened(shop) as screen:
        await screen.press("?")
        assert all(key.help in screen.text for key in KEYS)
        await screen.press("q")
        assert screen.bench.dialog is None and screen.app.is_running


async def test_the_footer_has_help_first_and_six_keys_at_most_in_every_tab(shop):
    async with opened(shop, NARROW) as screen:
        for key in "12]]]34]5":
            await screen.type(key)
            hints = screen.footer.strip().split("  ")
            assert hints[0] == "? help" and 2 <= len(hints) <= 6 and "…" not in screen.footer


async def test_an_unavailable_key_says_why(shop):
    async with opened(shop) as screen:
        await screen.find("doubled")
        for key, reason in {
            "p": "Move to a model",
            "b": "nothing to build in doubled",
            "x": "Nothing is running",
            ".": "no command to repeat",
            "n": "Nothing failed",
            "o": "There are no rows",
            "m": "not in git",
            "Z": "? shows the keys",
        }.items():
            await screen.type(key)
            assert reason in screen.footer


async def test_letters_do_not_act_in_a_text_box(shop):
    async with opened(shop) as screen:
        for opener in "fs/:a":
            await screen.press(opener)
            await screen.type("bqrx")
            assert "bqrx" in screen.text and not screen.bench.monitor.busy
            await screen.press("escape")
        assert screen.bench.dialog is None and screen.bench.board.outcomes.run is None


async def test_escape_and_a_letter_that_arrive_together_are_two_keys(shop):
    async with opened(shop) as screen:
        await screen.press("f")
        screen.app.post_message(Key("alt+j", "j"))
        await screen.until(lambda: screen.current == "revenue")


async def test_pasted_text_goes_into_a_text_box_and_is_never_obeyed(shop):
    async with opened(shop) as screen:
        screen.app.post_message(Paste("bq\n"))
        await screen.press("s")
        screen.app.post_message(Paste("orders\nrevenue"))
        await screen.until("orders revenue  2 models")
        assert screen.bench.board.outcomes.run is None and not screen.bench.monitor.busy


async def test_the_palette_runs_a_command_by_its_name(shop):
    async with opened(shop) as screen:
        await screen.press(":")
        await screen.type("zoom this\n")
        assert screen.bench.layout.zoomed


async def test_q_closes_a_zoom_and_then_quits(shop):
    async with opened(shop) as screen:
        await screen.press("z", "q")
        assert "3 Lineage" in screen.text
        await screen.pilot.press("q")
    assert screen.app.return_code == 0


async def test_a_crash_report_has_no_local_variables(shop, capsys):
    def fail():
        password = "hunter2"[::-1]
        raise ValueError(len(password))

    with pytest.raises(ValueError, match="7"):
        async with opened(shop) as screen:
            screen.app.schedule(fail)
            await screen.until(lambda: screen.app.return_code)
    report = capsys.readouterr().err
    assert "ValueError" in report and "2retnuh" not in report
