"""From a raw table with awkward names to passing tests, on each kind of warehouse."""

import pytest

from tests.engine.scaffold.asking import asked
from tests.warehouses.postgres import shared_server
from tui_transform.engine.core.reports.scaffolds import AddSource, AddTest, AddYaml, ListWarehouse

ODD = ["Order Date", "user", "{{ 6 * 7 }}", "a: #b", "no", "2024", "it's", "Größe", "MixedCase"]
MODEL = "model.shop.stg_raw__order_items"


@pytest.fixture(params=["duckdb", "stand-in", "postgres", "plugin"])
def warehouse(request, project_on):
    project = project_on(request.param)
    if request.param != "plugin":
        return project, project.query
    return project, lambda sql: shared_server().sql(sql, project.output["dbname"], project.output["user"])


def test_names_stay_names_and_values_stay_values(warehouse):
    project, send = warehouse
    send("create schema raw")
    selected = ", ".join(f'{number} as "{name}"' for number, name in enumerate(ODD))
    status = "cast('it''s {{ x }}' as varchar) as status"
    send(f'create table raw."Order Items" as select 7 as id, {status}, {selected}')
    send("create table raw.plain as select 7 as id")

    schemas = [item.name.lower() for item in asked(project, ListWarehouse()).items]
    assert "raw" in schemas and "information_schema" not in schemas
    asked(project, AddSource("raw", staging=True))
    tables = asked(project, ListWarehouse(schema="RAW")).items
    assert [table.owner for table in tables] == ["source.shop.raw.order_items", "source.shop.raw.plain"]
    asked(project, AddYaml((MODEL,)))
    for column in ODD:
        asked(project, AddTest(MODEL, column, "not_null"))
    asked(project, AddTest(MODEL, "status", "accepted_values"))
    asked(project, AddTest(MODEL, "user", "accepted_values"))
    asked(project, AddTest(MODEL, "ID", "relationships", ("source.shop.raw.plain", "id")))

    assert list(project.workspace().manifest.nodes[MODEL].columns) == ["id", "status", *ODD]
    statuses = list(project.run().statuses.values())
    assert (statuses.count("success"), set(statuses)) == (2, {"success", "pass"})
    built = send(f"select * from {project.output['schema']}.stg_raw__order_items")
    assert built == [(7, "it's {{ x }}", *range(len(ODD)))]
    assert (
        asked(project, AddSource("raw", staging=True)).files == asked(project, AddYaml((MODEL,))).files == []
    )
