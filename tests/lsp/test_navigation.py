import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

ORDERS = "models/orders.sql"
STAGED = "models/stg_orders.sql"
SCHEMA = "models/schema.yml"


async def test_completion_replaces_the_word_in_the_editors_units(editor):
    editor.type(ORDERS, "select 1\r\nfrom /* 😀 */ {{ ref('stg_x') }}\r\n")
    found = await editor.client.text_document_completion_async(
        types.CompletionParams(**editor.after(ORDERS, "stg"))
    )
    [item] = found.items
    assert editor.text_in(editor.uri(ORDERS), item.text_edit.range)[1] == "stg_x"
    assert item.documentation.value == "One row for each order."


async def test_hover_and_definition(editor):
    assert await editor.hover(ORDERS, "ref('stg") == (
        "`stg_orders`: model, view, db.main.stg_orders\n\nOne row for each order.\n\n"
        "- `order_id` integer: The shop's own number.\n- `customer_id`\n- `amount`"
    )
    assert (
        await editor.hover(ORDERS, "select order")
        == "`order_id`: stg_orders, integer\n\nThe shop's own number."
    )
    assert (
        await editor.hover(ORDERS, "{{ cen")
        == "`cents(column, scale=100)`\n\nWhole cents.\n\n- `column`: In euros."
    )
    assert await editor.hover(ORDERS, "wi") is None
    assert await editor.definition(ORDERS, "select order") == [(STAGED, "order_id")]
    assert await editor.definition(ORDERS, "{{ cen") == [
        ("macros/money.sql", editor_line(editor, "macros/money.sql"))
    ]
    assert await editor.definition(ORDERS, "from sta") == [(ORDERS, "staged as (")]


def editor_line(editor, name):
    return (editor.root / name).read_text().partition("\n")[0]


async def test_symbols(editor):
    editor.type(SCHEMA)
    asked = types.DocumentSymbolParams(editor.document(SCHEMA))
    staged, source, _ = await editor.client.text_document_document_symbol_async(asked)
    assert [staged.name, staged.children[0].name, source.children[1].name] == [
        "stg_orders",
        "order_id",
        "visits",
    ]

    [found] = await editor.client.workspace_symbol_async(types.WorkspaceSymbolParams("crm.acc"))
    assert editor.text_in(found.location.uri, found.location.range) == (SCHEMA, "- name: accounts")


@pytest.mark.parametrize(
    ("cursor", "name", "files"),
    [("ref('stg", "stg_orders", {ORDERS, SCHEMA}), ("select order", "order_id", {ORDERS, STAGED, SCHEMA})],
)
async def test_references(editor, cursor, name, files):
    asked = types.ReferenceParams(context=types.ReferenceContext(True), **editor.after(ORDERS, cursor))
    found = [
        editor.text_in(one.uri, one.range)
        for one in await editor.client.text_document_references_async(asked)
    ]
    assert {file for file, text in found if text == name} == files


async def test_renaming_a_model_edits_unsaved_text_and_moves_its_file(editor):
    editor.type(ORDERS, "-- 😀\r\nselect '😀' as a from {{ ref('stg_orders') }}\r\n")
    place = editor.after(ORDERS, "ref('stg")
    prepared = await editor.client.text_document_prepare_rename_async(types.PrepareRenameParams(**place))
    assert prepared.placeholder == "stg_orders"

    edit = await editor.client.text_document_rename_async(types.RenameParams(new_name="sales", **place))
    *changes, move = edit.document_changes
    assert (move.old_uri, move.new_uri) == (editor.uri(STAGED), editor.uri("models/sales.sql"))
    made = {
        (*editor.text_in(one.text_document.uri, e.range), e.new_text) for one in changes for e in one.edits
    }
    assert made == {(ORDERS, "stg_orders", "sales"), (SCHEMA, "stg_orders", "sales")}


async def test_renaming_a_column_edits_closed_files_as_windows_saves_them(project, start):
    project.write(
        {
            "seeds/raw.csv": "\ufeffid,amount\r\n1,2\r\n".encode(),
            STAGED: "\ufeff/* 😀 */ select amount\r\nfrom {{ ref('raw') }}\r\n".encode(),
            ORDERS: "select amount from {{ ref('stg_orders') }}",
        }
    )
    async with start(project.root) as editor:
        asked = types.RenameParams(new_name="total", **editor.after(ORDERS, "amo"))
        changes = (await editor.client.text_document_rename_async(asked)).document_changes
    [edits] = [one.edits for one in changes if one.text_document.uri == editor.uri(STAGED)]
    assert [(str(edit.range), edit.new_text) for edit in edits] == [("0:22-0:22", " as total")]


async def test_what_cannot_be_renamed_says_why(editor):
    for cursor, new, reason in (("{{ cen", "x", "Only models"), ("ref('stg", "orders", "orders")):
        with pytest.raises(JsonRpcException, match=reason):
            await editor.client.text_document_rename_async(
                types.RenameParams(new_name=new, **editor.after(ORDERS, cursor))
            )


async def test_the_compiled_sql_is_of_the_unsaved_text(editor):
    editor.type(ORDERS, "{% set n = 2 -%}\n{#\n#}select\n{{ n * 21 }} as answer")
    place = await editor.client.text_document_declaration_async(
        types.DeclarationParams(**editor.after(ORDERS, "answer"))
    )
    compiled = (editor.root / "target/editor/shop" / ORDERS).read_text()
    assert place.uri == editor.uri(f"target/editor/shop/{ORDERS}")
    assert compiled.split("\n")[place.range.start.line] == "42 as answer"

    command = types.ExecuteCommandParams("tui-transform.showCompiled", [editor.uri(ORDERS)])
    assert (await editor.client.workspace_execute_command_async(command))["sql"] == compiled
    [shown] = await editor.until(lambda: editor.client.shown_documents)
    assert shown.uri == place.uri


async def test_of_two_snapshots_in_a_file_the_one_under_the_cursor_is_compiled(editor):
    config = "{{ config(unique_key='id', strategy='check', check_cols='all') }}"
    blocks = (f"{{% snapshot {n} %}}{config}\nselect '{n}' as id\n{{% endsnapshot %}}" for n in "ab")
    editor.type("snapshots/two.sql", "\n".join(blocks))
    for name in "ab":
        asked = types.DeclarationParams(**editor.after("snapshots/two.sql", f"'{name}'"))
        place = await editor.client.text_document_declaration_async(asked)
        compiled = (editor.root / "target/editor/shop/snapshots/two.sql").read_text()
        assert compiled.split("\n")[place.range.start.line] == f"select '{name}' as id"
    command = types.ExecuteCommandParams("tui-transform.showCompiled", [editor.uri("snapshots/two.sql"), 4])
    assert "'b'" in (await editor.client.workspace_execute_command_async(command))["sql"]


async def test_sql_that_needs_the_warehouse_compiles_once_it_is_saved(editor):
    editor.type(ORDERS, "select {{ run_query('select 6 * 7')[0][0] if execute }} as answer")
    command = types.ExecuteCommandParams("tui-transform.showCompiled", [editor.uri(ORDERS)])
    with pytest.raises(JsonRpcException, match=r"Save orders\.sql first"):
        await editor.client.workspace_execute_command_async(command)
    editor.save(ORDERS)
    editor.type("macros/more.sql", "{% macro half(x) %}{{ x }} / 2{% endmacro %}")
    with pytest.raises(JsonRpcException, match=r"Save more\.sql first"):
        await editor.client.workspace_execute_command_async(command)
    editor.close("macros/more.sql")
    assert (await editor.client.workspace_execute_command_async(command))["sql"] == "select 42 as answer"
