"""`a`: from a table that the project has never seen to a described and tested model."""

import pytest

from tests.support import SLOW_QUERY, edit
from tests.tui.driver import NARROW, opened


@pytest.fixture
def raw(shop):
    shop.query("create schema crm; create table crm.leads as select 1 as id, 'new' as \"[b]Stage\"")
    return shop


def read(project, name):
    return (project.root / name).read_text()


@pytest.mark.also_on_postgres
async def test_a_raw_table_becomes_a_tested_model(raw):
    async with opened(raw, NARROW) as screen:
        await screen.press("a", "down", "enter")
        await screen.type("crm\n")
        assert "leads" in screen.pane("dialog")
        await screen.press("backspace")
        await screen.type("crm\n")
        await screen.press("enter", "enter")
        await screen.until("Wrote _crm__sources.yml and stg_crm__leads.sql")
        assert screen.current == "stg_crm__leads" and '"[b]Stage"' in screen.pane("code")

        await screen.type("ayaml\n")
        await screen.until("- name: stg_crm__leads")
        await screen.press("i")
        assert screen.bench.panes.source.path.endswith("stg_crm__leads.sql")
        await screen.type("/stage\n")
        await screen.type("atest\n")
        assert "Test stg_crm__leads.[b]Stage" in screen.text
        await screen.type("accepted\n")
        await screen.until("Added accepted_values")
        await screen.run("b")
        assert list(screen.ran.values()) == ["done", "done"]
    assert "values: [new]" in read(raw, "models/shop.yml")


async def test_a_known_table_offers_its_node_and_its_staging_model(raw):
    raw.write({"models/crm.yml": "sources:\n  - name: crm\n    tables:\n      - name: leads\n"})
    async with opened(raw) as screen:
        await screen.type("astaging\n")
        assert "Move to a source table" in screen.footer
        await screen.type(":browse the w\n")
        await screen.type("crm\n")
        assert "source crm.leads" in screen.pane("dialog")
        await screen.press("enter", "enter")
        assert screen.current == "crm.leads"
        await screen.type("astaging\n")
        await screen.until(lambda: screen.current == "stg_crm__leads")
        await screen.find("crm.leads")
        await screen.type("astaging\n")
        assert "has the staging model stg_crm__leads already" in screen.footer


async def test_a_test_is_added_from_the_rows_or_from_a_list(shop):
    shop.run()
    async with opened(shop) as screen:
        await screen.press("p")
        await screen.press("l")
        await screen.type("atest\nnot_null\n")
        await screen.until("Added not_null on customer")
        await screen.type("1atest\n")
        await screen.type("id\nrelation\nstg_orders\n")
        await screen.press("enter")
        await screen.until("Added relationships on id")
        await screen.run("t")
        assert list(screen.ran.values()) == ["done"] * 3
    assert "to: ref('stg_orders')\n" in read(shop, "models/shop.yml")


async def test_the_info_has_the_warehouse_s_columns_and_flags_one_that_is_only_documented(raw):
    source = "sources:\n- name: crm\n  tables:\n  - name: leads\n    columns:\n    - name: phone\n"
    async with opened(raw.write({"models/crm.yml": source})) as screen:
        await screen.find("crm.leads")
        await screen.press("i")
        assert "id  integer" not in screen.text
        await screen.type("/asks the\n\n")
        for line in ("id  integer", "[b]Stage  varchar", "phone  ▲ documented, but not a column"):
            assert line in screen.pane("beside")


async def test_a_table_is_previewed_before_it_is_added(raw):
    async with opened(raw) as screen:
        await screen.type("asource\n")
        await screen.type("crm\n")
        await screen.type("leads\npreview\n")
        assert "Data: crm.leads" in screen.text and "[b]Stage" in screen.pane("results")
        await screen.type("asource\nonly\n")
        await screen.until(lambda: screen.current == "crm.leads")


async def test_the_info_flags_a_documented_column_and_asks_for_types_only_after_a_run(shop):
    edit(shop, "models/shop.yml", "      - name: id", "      - name: key\n      - name: id")
    async with opened(shop) as screen:
        await screen.press("i")
        assert "key  ▲ documented, but not a column" in screen.pane("beside")
        assert not (shop.root / "db.duckdb").exists()
        await screen.find("revenue")
        await screen.run("1", "B")
        assert "customer  varchar" in await screen.after("i")


async def test_additions_take_turns_and_outlast_a_preview(shop):
    shop.run()
    async with opened(shop) as screen:
        await screen.press("p")
        await screen.type("atest\nnot_null\nlatest\nnot_null\np")
        await screen.until(lambda: len(screen.bench.board.catalog.tests_of("model.shop.orders")) == 3)


async def test_x_takes_back_a_slow_addition(project):
    project.write({"models/slow.sql": SLOW_QUERY})
    async with opened(project) as screen:
        await screen.type("atest\n")
        await screen.type("\naccepted\nx")
        assert "Nothing was added" in screen.footer and not list(project.root.glob("models/*.yml"))
