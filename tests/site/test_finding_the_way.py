"""Keys, links, search and small screens."""

import pytest
import yaml

SCROLLED = "document.getElementById('page').scrollTop"
ORDERS = "#/model.tea_shop.orders"


@pytest.fixture
def awkward(project, generated):
    wide = "|".join(f"heading_{number}" for number in range(12))
    prose = f"[down](#the-end) [mark](#mark)\n\n{wide}\n{'-|' * 12}\n\n" + "filler\n\n" * 60
    columns = [{"name": f"field_{number}"} for number in range(100)]
    columns += [{"name": "x" * 200}, {"name": "email", "config": {"tags": ["private data"]}}]
    model = {
        "name": "category",
        "description": prose + '## The end!\n\n<a name="mark"></a>last\n\n' + "filler\n\n" * 60,
        "config": {"alias": "dim_shelf", "meta": {"owner": "Buying team"}},
        "columns": columns,
    }
    report = {"name": "wtr_v2", "label": "Weekly report", "type": "dashboard", "owner": {"name": "Sales"}}
    source = {"name": "crm", "description": "The **old** system", "tables": [{"name": "leads"}]}
    properties = yaml.safe_dump({"models": [model], "exposures": [report], "sources": [source]})
    project.write({"models/category.sql": "select 1", "models/m.yml": properties})
    return generated()


def is_in_view(browser, selector):
    top = browser.evaluate(f"document.querySelector({selector!r}).getBoundingClientRect().top")
    return 0 < top < 900 and browser.evaluate(f"document.querySelector({selector!r}).checkVisibility()")


def test_the_page_has_the_focus_and_can_be_skipped_to(browser, demo):
    browser.open(demo + ORDERS)
    browser.press("PageDown")
    browser.wait_until(f"{SCROLLED} > 0")
    browser.click(".tree [title=daily_revenue]")
    assert browser.evaluate("document.activeElement.id") == "page"
    assert browser.evaluate("document.querySelector('a, button, input').id") == "skip"
    browser.evaluate("document.getElementById('skip').focus()")
    browser.click("#skip")
    assert browser.evaluate("document.activeElement.id") == "page"


def test_going_back_keeps_the_scroll(browser, demo):
    browser.open(demo + ORDERS)
    browser.centre_of(".relatives [title=customers]")
    scrolled = browser.evaluate(SCROLLED)
    browser.click(".relatives [title=customers]")
    assert browser.evaluate(SCROLLED) == 0 < scrolled
    browser.go_back()
    assert browser.evaluate(SCROLLED) == scrolled


def test_a_link_to_the_open_address_scrolls_there(browser, demo):
    browser.open(f"{demo}{ORDERS}/tests")
    assert is_in_view(browser, "#tests")
    browser.evaluate(f"{SCROLLED} = 0")
    browser.click(".jumps [href$=tests]")
    assert is_in_view(browser, "#tests")


def test_anchors_in_a_description(browser, awkward):
    for link, target in [("the-end", ".prose h2"), ("mark", "[data-anchor=mark]")]:
        browser.open(f"{awkward}#/model.shop.category")
        assert not is_in_view(browser, target)
        browser.click(f".prose [href='#{link}']")
        assert is_in_view(browser, target)
        browser.open(browser.evaluate("location.href"))
        assert is_in_view(browser, target)


def test_a_sources_description_is_rendered(browser, awkward):
    browser.open(f"{awkward}#/source.shop.crm.leads")
    assert browser.texts(".about-source strong") == ["old"]
    browser.click(".about-source > a")
    assert browser.texts(".prose strong, .card strong") == ["old", "crm.leads"]


def test_search_finds_what_people_type(browser, project, awkward):
    browser.open(f"{awkward}#/model.shop.category")
    relation = browser.texts(".facts dd")[0]
    quoted = ".".join(f'"{part}"' for part in relation.split("."))
    wanted = {
        relation: "category",
        quoted: "category",
        f"{relation}.email": "email",
        "categories": "category",
        "lead": "crm.leads",
        "emails": "email",
        "buying team": "category",
        "private": "email",
        'tag:"private data"': "email",
        "wtr_v2": "Weekly report",
    }
    best = "searchFor({!r}), showResults(true), document.querySelector('#results strong')?.textContent"
    assert {query: browser.evaluate(best.format(query)) for query in wanted} == wanted


def test_every_result_can_be_reached(browser, awkward):
    browser.open(awkward)
    browser.press(*"/field", *["ArrowDown"] * 99, "Enter")
    assert browser.texts(".chosen th") == ["field_99"]


def test_a_column_that_is_picked_is_not_hidden_by_the_filter(browser, awkward):
    browser.open(f"{awkward}#/model.shop.category")
    browser.click("#columns input")
    browser.press(*"field_1")
    browser.click("#search input")
    browser.press(*"email", "Enter")
    assert is_in_view(browser, "[data-column=email]")


@pytest.mark.parametrize("width", [1440, 700, 360])
def test_nothing_is_wider_than_the_page(browser, demo, awkward, width):
    browser.resize(width, 800)
    spilling = """[...document.querySelectorAll("html, #bar, #page, .panel")]
        .filter(one => one.scrollWidth > one.clientWidth).map(one => one.id || one.className)"""
    for address in (demo, demo + ORDERS, f"{demo}#/lineage", f"{awkward}#/model.shop.category"):
        browser.open(address)
        assert browser.evaluate(spilling) == []
    assert browser.evaluate("searchBox.clientWidth") > 300
