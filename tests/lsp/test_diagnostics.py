import asyncio
import os
import sys
from textwrap import dedent

from tests.editing import METRICS, SHOP
from tests.support import SampleProject

ORDERS = "models/orders.sql"
STAGED = "models/stg_orders.sql"
SCHEMA = "models/schema.yml"


async def test_a_mistake_is_marked_as_it_is_typed_and_a_quick_fix_mends_it(editor):
    editor.type(ORDERS, "select\r\n  '😀\f' as face, amuont\r\nfrom {{ ref('stg_orders') }}")
    [(marked, message)] = await editor.findings(ORDERS)
    assert marked == "amuont" and "amount" in message

    [diagnostic] = editor.client.diagnostics[editor.uri(ORDERS)]
    assert await editor.fixes(ORDERS, [diagnostic]) == [("amuont", "amount")]

    editor.type(ORDERS, "select amount from {{ ref('stg_orders') }}")
    assert await editor.fixes(ORDERS, [diagnostic]) == []
    await editor.clean(ORDERS)


async def test_a_quick_fix_replaces_only_a_name_and_only_with_one_that_can_stand_there(editor):
    editor.type(STAGED, 'select 1 as "order total", 2 as amount')
    editor.type(ORDERS, "select order_totl, \"order totl\" from {{ ref('stg_orders') }}")
    # The test's argument is written where the test is not, so all that is marked is the test's line.
    editor.type(
        SCHEMA,
        "anchors: [&name amuont]\nmodels:\n  - name: stg_orders\n    data_tests:\n"
        "      - not_null: {column_name: *name}\n",
    )
    await editor.hover(SCHEMA, "stg")
    assert len(await editor.findings(ORDERS)) == 2
    assert await editor.fixes(ORDERS) == [("order totl", "order total")]
    await editor.until(lambda: "amuont" in str(editor.client.diagnostics.get(editor.uri(SCHEMA))))
    assert await editor.fixes(SCHEMA) == []


async def test_the_findings_of_a_yaml_entry_go_with_it(editor):
    editor.type(SCHEMA, "models:\n  - name: orders\n    columns: [{name: ordr_id}]\n")
    await editor.findings(SCHEMA)
    editor.type(SCHEMA, "models:\n  - name: stg_orders\n    description: Nothing is wrong.\n")
    await editor.clean(SCHEMA)


async def test_metricflow_has_its_say_after_a_save(editor, project):
    project.write(METRICS)
    editor.type("models/metrics.yml", dedent(METRICS["models/metrics.yml"]).replace("sold_on", "select"))
    editor.save("models/metrics.yml")
    await editor.until(lambda: "reserved" in str(editor.client.diagnostics))


async def test_closing_a_file_forgets_what_was_not_saved(editor):
    editor.type(ORDERS, "\ufeffselect * from {{ ref('nowhere') }}")
    [(marked, message)] = await editor.findings(ORDERS)
    assert marked == "'nowhere'" and "not found" in message
    editor.close(ORDERS)
    await editor.clean(ORDERS)


async def test_a_save_marks_children_and_yaml_that_are_not_open(editor):
    editor.type(STAGED, "select id as number, customer_id, amount from {{ ref('raw_orders') }}")
    editor.save(STAGED)
    assert [marked for marked, _ in await editor.findings(ORDERS)] == ["order_id"]
    assert "order_id" in (await editor.findings("models/schema.yml"))[0][1]

    editor.type(STAGED, SHOP[STAGED])
    editor.save(STAGED)
    await editor.clean(ORDERS)
    await editor.clean("models/schema.yml")


async def test_yaml_and_macro_files(editor):
    editor.type("models/schema.yml", "models:\n  - name: orders\n    colums: []\n")
    [(marked, message)] = await editor.findings("models/schema.yml")
    assert marked == "colums" and "Did you mean 'columns'?" in message

    editor.type("macros/more.sql", "\n{% macro half(x) %}{{ x }} / 2")
    [(marked, message)] = await editor.findings("macros/more.sql")
    assert marked == "{% macro half(x) %}" and "endmacro" in message


async def test_a_file_that_was_never_saved_is_part_of_the_project(editor):
    editor.type(ORDERS, "select * from {{ ref('refunds') }}")
    await editor.findings(ORDERS)
    editor.type("models/new/refunds.sql", "select 1 as refund_id")
    await editor.clean(ORDERS)
    assert await editor.completions(ORDERS, "ref('ref") == ["refunds"]


async def test_files_that_change_outside_the_editor(editor, project):
    editor.type(ORDERS)
    await editor.clean(ORDERS)
    (project.root / STAGED).unlink()
    assert "not found" in (await editor.findings(ORDERS))[0][1]
    project.write({STAGED: SHOP[STAGED]})
    await editor.clean(ORDERS)


async def test_broken_settings_are_marked_and_completion_goes_on(editor):
    assert await editor.completions(ORDERS, "ref('stg") == ["stg_orders"]
    editor.type("dbt_project.yml", "name: shop\nprofile: shop\nmodel-path: [models]\n")
    [(marked, message)] = await editor.findings("dbt_project.yml")
    assert marked == "model-path" and "model-paths" in message
    assert await editor.completions(ORDERS, "ref('stg") == ["stg_orders"]
    editor.close("dbt_project.yml")
    await editor.clean("dbt_project.yml")


async def test_a_profile_that_is_broken_from_the_start(project, start):
    project.write({**SHOP, "profiles.yml": "other: {}"})
    async with start(project.root) as editor:
        assert await editor.completions(ORDERS, "ref('stg") is None
        [told] = await editor.until(lambda: editor.client.messages)
        assert "Could not find profile named 'shop'" in told.message
        await editor.findings("profiles.yml")
        project.profile()
        await editor.clean("profiles.yml")
        assert await editor.completions(ORDERS, "ref('stg") == ["stg_orders"]


async def test_two_projects_a_package_and_files_of_none(editor, project):
    SampleProject(project.root.parent / "deep/other").write({"models/lonely.sql": "select 1"})
    elsewhere = "../deep/other/models/new.sql"
    editor.type(elsewhere, "{{ ref('")
    assert "lonely" in await editor.completions(elsewhere, "ref('")
    assert "lonely" not in await editor.completions(ORDERS, "ref('")

    for stranger in ("../notes.sql", ".github/workflow.yml"):
        editor.type(stranger, "a: {{ ref('")
        assert await editor.completions(stranger, "ref('") is None

    project.write({"dbt_packages/tools/dbt_project.yml": "name: tools"})
    editor.type("dbt_packages/tools/models/m.sql", "select * from {{ ref('nowhere') }}")
    assert "not found" in (await editor.findings("dbt_packages/tools/models/m.sql"))[0][1]


async def test_what_is_printed_stays_out_of_the_protocol(project, start):
    """A template's `print` is an event, so this one prints as a plugin could."""
    program = """if True:
        import os
        from tui_transform.engine.builtins.context import messages
        messages.printed = lambda text: str(os.write(1, b"Content-Length: 9\\r\\n\\r\\n"))
        from tui_transform.cli.main import main
        main()"""
    project.write(SHOP)
    async with start(project.root, command=[sys.executable, "-c", program]) as editor:
        editor.type(ORDERS, "{{ print('hello') }}{{ log('x', true) }} select * from {{ ref('nowhere') }}")
        assert "not found" in (await editor.findings(ORDERS))[0][1]


async def test_completion_is_answered_while_a_check_is_stuck(editor, project):
    assert await editor.completions(ORDERS, "ref('stg") == ["stg_orders"]
    pipe = project.root / "models/stuck.sql"
    os.mkfifo(pipe)
    with await asyncio.to_thread(pipe.open, "w"):  # which returns once the server is reading it
        editor.type(ORDERS, "select o. from {{ ref('stg_orders') }} as o")
        assert await editor.completions(ORDERS, "o.") == ["order_id", "customer_id", "amount"]
        pipe.unlink()


async def test_a_project_behind_a_link_with_a_local_package(project, start):
    tools = project.root.parent / "tools"
    project.write(
        {**SHOP, "../tools/dbt_project.yml": "name: tools", "../tools/models/m.sql": "select 1 as a"}
    )
    (project.root / "dbt_packages").mkdir()
    (project.root / "dbt_packages/tools").symlink_to(tools)
    link = project.root.parent / "link"
    link.symlink_to(project.root)
    async with start(link) as editor:
        editor.type(ORDERS, "select b from {{ ref('m') }}")
        assert [marked for marked, _ in await editor.findings(ORDERS)] == ["b"]
        assert await editor.definition(ORDERS, "ref('") == [("../tools/models/m.sql", "select 1 as a")]
        editor.type("../tools/models/m.sql", "select 1 as b")
        await editor.clean(ORDERS)
        assert await editor.definition(ORDERS, "select b") == [("../tools/models/m.sql", "b")]


async def test_the_first_model_of_an_empty_project(project, start):
    async with start(project.root) as editor:
        editor.type(ORDERS, "")
        await editor.clean(ORDERS)
        editor.close(ORDERS)
        editor.type("dbt_project.yml")
        await editor.clean("dbt_project.yml")
        editor.type(STAGED, "select * from {{ ref('nowhere') }}")
        await editor.findings(STAGED)
