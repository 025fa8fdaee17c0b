import random

import pytest

from tui_transform.tui.paint.lines import cells, crop, shorten_name, text_of, width_of
from tui_transform.tui.paint.markdown import markdown_lines
from tui_transform.tui.paint.wrapping import wrap
from tui_transform.tui.panes.page import Page

HEART = "\u2764\ufe0f"  # two cells wide, though its two characters are one and none


def test_wrapping_loses_nothing_and_cropping_is_exact():
    generator = random.Random(1)
    for _ in range(500):
        line = [("".join(generator.choices("ab  .(日é", k=generator.randrange(12))), ink) for ink in "xyz"]
        width, start = generator.randrange(4, 20), generator.randrange(10)
        rows = wrap(line, width, indent=generator.randrange(6))
        assert all(width_of(row) <= width for row in rows)
        assert "".join(map(text_of, rows)).replace(" ", "") == text_of(line).replace(" ", "")
        assert width_of(crop(line, start, width)) == max(min(width_of(line) - start, width), 0)


def test_marks_without_width_are_wrapped_like_any_text():
    text = "a" + "\u0301" * 500 + "b" * 200
    rows = wrap([(text, "")], 80)
    assert "".join(map(text_of, rows)) == text and max(map(width_of, rows)) == 80


def test_cropping_counts_an_emoji_as_the_terminal_does():
    assert text_of(crop([(HEART * 3 + "ab", "")], 6, 9)) == "ab"
    assert width_of(crop([(HEART * 3, "")], 5, 9)) == 1


@pytest.mark.parametrize(
    ("name", "shown"),
    [("stg_shop__order_items", "stg_…der_items"), ("顧客別の月次売上集計_最終版", "顧客…計_最終版")],
)
def test_a_shortened_name_keeps_its_end(name, shown):
    assert shorten_name(name, 14) == shown and cells(shown) == 14


@pytest.mark.parametrize(
    ("markdown", "lines"),
    [
        ("3. three\n4. four", ["3. three", "4. four"]),
        ("one  \ntwo\nthree", ["one", "two three"]),
        ("[wiki](http://w/x) <http://y>", ["wiki (http://w/x) http://y"]),
        ("a\n\n---", ["a", "", "─" * 30]),
        ("| a | b |\n|-|-|\n| 日本 | c |", ["a     b", "日本  c"]),
        ("> quoted", ["│ quoted"]),
    ],
)
def test_descriptions(markdown, lines):
    assert list(map(text_of, markdown_lines(markdown, 30))) == lines


def page_of(*texts):
    page = Page(lambda _: [[(text, "")] for text in texts])
    page.width, page.height = 6, 3
    return page


def test_a_search_goes_round_from_a_match_on_the_last_page_and_clearing_it_moves_nothing():
    page, tops = page_of("-", "x", "-", "-", "-", "-", "x", "x"), []
    page.search("x")
    for _ in range(4):
        page.lines()
        tops.append(page.top)
        page.next_match(1)
    page.search("")
    assert (tops, page.top) == ([1, 5, 5, 1], 5)


def test_a_line_that_goes_on_past_the_edge_says_so():
    page = page_of("12345678", "123456")
    assert list(map(text_of, page.lines())) == ["12345›", "123456"]
    page.move_sideways(1)
    assert list(map(text_of, page.lines())) == ["345678", "3456"]
