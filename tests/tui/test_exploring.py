from textual.events import MouseScrollDown

from tests.support import edit, git
from tests.tui.driver import NARROW, opened


async def test_moving_through_the_tree(shop):
    async with opened(shop) as screen:
        assert screen.current == "orders"
        for keys, expected in [
            (["j"], "revenue"),
            (["down", "down"], "stg_orders"),
            (["k", "up"], "revenue"),
            (["h"], "marts"),
            (["g"], "models"),
            (["G"], "macros"),
            (["home"], "models"),
            (["end"], "macros"),
        ]:
            await screen.press(*keys)
            assert screen.current == expected
        await screen.press("k", "up", "down", "j", "g", "end", "home", "G")
        await screen.press("l", "right")
        assert screen.current == "doubled"
        await screen.press("h", "left")
        assert "doubled" not in screen.pane("project")
        await screen.press("enter")
        assert "doubled" in screen.pane("project")


async def test_a_large_project_opens_at_its_first_folders_and_pages(project):
    project.write({f"models/{side}/m_{side}{n:02}.sql": "select 1" for side in "ab" for n in range(40)})
    async with opened(project, NARROW) as screen:
        assert "▸ a" in screen.pane("project") and "m_a00" not in screen.pane("project")
        await screen.press("j", "l", "j", "pagedown", "ctrl+d")
        assert screen.current == "m_a36" and "m_a36" in screen.pane("project")
        await screen.press("pageup", "ctrl+u")
        assert screen.current == "m_a00"


async def test_a_folder_that_holds_everything_starts_open(project):
    project.write({f"models/all/{side}/m_{side}{n}.sql": "select 1" for side in "ab" for n in range(21)})
    async with opened(project) as screen:
        assert "▾ all" in screen.pane("project") and "▸ b 21" in screen.pane("project")


async def test_finding_prefers_the_whole_name_and_matches_scattered_letters(shop):
    async with opened(shop) as screen:
        await screen.press("f", *"stgord", "enter")
        assert screen.current == "stg_orders"
        await screen.find("orders")
        assert screen.current == "orders"
        await screen.press("backspace")
        assert screen.current == "stg_orders"


async def test_filtering_the_tree(shop):
    async with opened(shop) as screen:
        await screen.press("/", *"reve", "enter")
        assert screen.current == "revenue" and "stg_orders" not in screen.pane("project")
        await screen.press("escape")
        assert screen.current == "revenue" and "stg_orders" in screen.pane("project")
        await screen.type("/nothing like it")
        assert "Nothing matches" in screen.pane("project")


async def test_panes_tabs_and_zoom(shop):
    async with opened(shop) as screen:
        visited = []
        for keys in (
            ["2"],
            ["3"],
            ["4"],
            ["5"],
            ["1"],
            ["tab"],
            ["tab"],
            ["tab"],
            ["shift+tab"],
            ["]"],
            ["["],
        ):
            await screen.press(*keys)
            visited.append(screen.focus)
        assert (
            " ".join(visited) == "source lineage run data tree source compiled lineage compiled sent compiled"
        )
        await screen.press("1", "tab", "shift+tab", "2", "]", "[", "4", "5", "3", "z")
        assert "1 Project" not in screen.text and screen.app.query_one("#lineage").size == (160, 43)


async def test_a_narrow_terminal_shows_the_tree_and_one_pane_and_cuts_no_sql(shop):
    async with opened(shop) as screen:
        await screen.press("c")
        await screen.pilot.resize_terminal(*NARROW)
        await screen.press("2")
        assert "1 Project" in screen.text and "╭─ 3 Lineage" not in screen.text
        words = (shop.root / "models/marts/orders.sql").read_text().split()
        assert set(words) <= set(screen.pane("code").replace("│", " ").split())


async def test_enter_follows_a_macro_or_a_ref_and_backspace_returns_to_the_line(shop):
    async with opened(shop) as screen:
        await screen.press("enter", "l", "l", "enter")
        assert screen.current == "doubled"
        await screen.press("backspace")
        assert (screen.current, screen.bench.panes.source.cursor) == ("orders", 5)
        await screen.press("l", "enter")
        assert screen.current == "stg_orders"


async def test_compiled_sql_scrolls_in_step_with_its_source(project):
    columns = "".join(f"{n} as column_{n},\n" for n in range(80))
    project.write({"models/long.sql": "select\n{% for n in range(30) %}1,\n{% endfor %}\n" + columns + "0"})
    async with opened(project) as screen:
        await screen.press("2", "/", *"column_60", "enter")
        rows = [row for row in screen.text.split("\n") if "column_60" in row]
        assert len(rows) == 1 and rows[0].count("column_60") == 2
        await screen.press("c", "/", *"column_20", "enter")
        assert screen.bench.panes.source.location.line == 24


async def test_a_model_that_needs_a_query_is_compiled_only_on_request(project):
    project.write({"models/asks.sql": "select {{ run_query('select 6 * 7')[0][0] if execute }} as answer"})
    async with opened(project) as screen:
        assert "C compiles it now" in screen.pane("beside") and not (project.root / "db.duckdb").exists()
        await screen.press("C")
        assert "select 42 as answer" in screen.pane("beside")


async def test_info_has_docs_inherited_descriptions_and_the_origin_of_each_config(shop):
    async with opened(shop) as screen:
        await screen.press("i", "z")
        info = screen.pane("beside")
        assert "One row per order." in info and "• large" in info and "unique(id)" in info
        assert "customer  described upstream" in info and "Who placed it." in info
        assert "table  models/marts/orders.sql" in info
        await screen.press("/", *"materialized", "enter", "enter")
        assert screen.focus == "source"


async def test_secrets_are_masked_in_compiled_sql_and_config(project):
    project.write(
        {"models/m.sql": "{{ config(meta={'key': var('api_token')}) }} select '{{ var('api_token') }}'"}
    )
    async with opened(project, options=project.options(vars={"api_token": "hunter2-hunter2"})) as screen:
        assert "select '*" in screen.pane("beside") and "hunter2" not in screen.text
        await screen.press("i")
        assert '{"key": "*****"}' in screen.pane("beside") and "hunter2" not in screen.text


async def test_a_column_is_traced_through_the_graph(shop):
    async with opened(shop) as screen:
        await screen.press("i", "/", *"points", "enter", "enter")
        path = "· raw_orders.amount ──▶ · stg_orders.amount ──▶ · orders.points ──▶ · revenue.points"
        assert path in screen.pane("lineage")
        await screen.press("h")
        assert screen.current == "stg_orders" and path in screen.pane("lineage")
        await screen.press("escape")
        assert (screen.current, screen.focus) == ("orders", "info") and path not in screen.text


async def test_walking_the_lineage_and_changing_its_depth(shop):
    async with opened(shop) as screen:
        await screen.press("3", "<")
        assert "raw_orders" not in screen.pane("lineage")
        await screen.press("h", "h")
        assert screen.current == "raw_orders"
        await screen.press("h")
        assert "raw_orders has no parents" in screen.footer
        await screen.press(">", ">")
        assert "revenue" in screen.pane("lineage")
        await screen.press("l", "l", "l")
        assert screen.current == "revenue"


async def test_a_large_folder_is_drawn_as_the_flow_between_its_folders(project):
    project.write({f"models/early/a{n}.sql": "select 1" for n in range(21)})
    project.write({f"models/late/b{n}.sql": "select * from {{ ref('a0') }}" for n in range(21)})
    async with opened(project) as screen:
        assert "· early/ ──▶ · late/" in screen.pane("lineage")
        await screen.press("3", "j", "l")
        assert "late/  21 models" in screen.header


async def test_a_fault_in_background_work_is_reported_and_survived(shop, monkeypatch):
    async with opened(shop) as screen:
        monkeypatch.setattr(screen.bench.reader, "compile", lambda *_: 1 / 0)
        await screen.press("j")
        assert "ZeroDivisionError" in screen.pane("beside") and "sum(points)" in screen.pane("code")


async def test_the_lineage_scrolls_through_two_hundred_children(project):
    children = {f"models/child_{n:03}.sql": "select * from {{ ref('base') }}" for n in range(200)}
    project.write({"models/base.sql": "select 1", **children})
    async with opened(project, NARROW) as screen:
        await screen.find("base")
        await screen.press("3", "l", "G")
        last = screen.current
        await screen.press("g")
        assert {last, screen.current} == {"child_000", "child_199"} and screen.current in screen.pane(
            "lineage"
        )


async def test_a_broken_file_marks_one_node_and_a_save_mends_it(shop):
    edit(shop, "models/marts/revenue.sql", "ref('orders')", "ref('ordrs')")
    async with opened(shop) as screen:
        assert "✗ revenue" in screen.pane("project") and "· orders" in screen.pane("project")
        await screen.press("b")
        assert "1 error" in screen.footer
        await screen.press("n")
        assert screen.current == "revenue" and "Did you mean 'orders'?" in screen.text
        edit(shop, "models/marts/revenue.sql", "ref('ordrs')", "ref('stg_orders')")
        await screen.until('"db"."main"."stg_orders"')
        await screen.until("stg_orders ──▶ · revenue")
        assert "✗" not in screen.text


async def test_broken_settings_keep_the_last_good_project_on_show(shop):
    async with opened(shop) as screen:
        shop.write({"dbt_project.yml": "name: [shop\n"})
        await screen.until("✗ dbt_project.yml")
        assert "revenue" in screen.pane("project")
        shop.configure()
        await screen.until("Nothing has run yet")


async def test_files_that_come_and_go_are_noticed(shop):
    async with opened(shop) as screen:
        shop.write({"models/extra/fresh.sql": "select 1", "analyses/idea.sql": "select 1"})
        await screen.until("▸ extra")
        await screen.until("▸ analyses")
        (shop.root / "models/marts/revenue.sql").unlink()
        await screen.until(lambda: "revenue" not in screen.text)
        (shop.root / "models/shop.yml").write_text("models: [")
        await screen.until("✗ shop.yml")


async def test_git_marks_and_selecting_what_changed(shop):
    for command in ("init -b main", "add .", "commit -m first", "switch -c work"):
        git(shop, *command.split())
    edit(shop, "models/marts/orders.sql", "amount > 20", "amount > 5")
    async with opened(shop) as screen:
        await screen.until("work*")
        assert [row.split()[2] for row in screen.pane("project").split("\n") if row.endswith("M│")] == [
            "orders"
        ]
        await screen.press("m")
        assert "changed+  2 models, 1 test" in screen.header


async def test_the_mouse_moves_the_cursor_turns_tabs_and_opens(shop):
    async with opened(shop) as screen:
        await screen.pilot.click("#project", (10, 4))
        await screen.settle()
        assert screen.current == "revenue"
        row = next(n for n, text in enumerate(screen.pane("lineage").split("\n")) if "stg_orders" in text)
        await screen.pilot.click(
            "#lineage", (screen.pane("lineage").split("\n")[row].index("stg_orders"), row)
        )
        await screen.settle()
        assert (screen.current, screen.focus) == ("stg_orders", "lineage")
        await screen.pilot.click("#beside", (screen.pane("beside").index("Info"), 0))
        await screen.settle()
        assert screen.focus == "info"
        await screen.pilot.double_click("#project", (5, 2))
        await screen.settle()
        assert "▸ marts" in screen.pane("project")
        await screen.pilot._post_mouse_events([MouseScrollDown], "#project", (5, 2))
        await screen.settle()
        assert screen.current == "seeds"


async def test_long_names_leave_the_parents_and_children_in_view(project):
    first, second, middle, last = (f"{'a_long_prefix_' * 3}{end}" for end in ("ant", "bee", "cat", "dog"))
    parents = {first: [], second: [first], middle: [first, second], last: [middle, second]}
    refs = {name: "".join(f"{{{{ ref('{parent}') }}}}" for parent in parents[name]) for name in parents}
    project.write({f"models/{name}.sql": f"select 1 -- {calls}" for name, calls in refs.items()})
    async with opened(project, NARROW) as screen:
        await screen.find(middle)
        for keys in ("3", "> <", "1"):
            await screen.after(keys)
            drawn = screen.pane("lineage")
            assert all(end in drawn for end in ("_ant", "_bee", "_cat", "_dog", "2 edges hidden"))
            assert "‹" not in drawn and "›" not in drawn
        await screen.press("3", "/", *"prefix_a_long_prefix_dog", "enter")
        assert screen.current == last


async def test_a_search_that_finds_nothing_says_so_and_stays_put(shop):
    async with opened(shop) as screen:
        await screen.press("i", "G")
        line = screen.bench.panes.info.cursor
        await screen.type("/@@@")
        assert "no match" in screen.footer and screen.bench.panes.info.cursor == line


async def test_one_cause_marks_each_node_and_is_one_error(project):
    project.write(
        {f"models/{name}.sql": "select {{ env_var('UNSET_REGION') }}" for name in ("north", "south")}
    )
    async with opened(project) as screen:
        assert "✗ north" in screen.pane("project") and "✗ south" in screen.pane("project")
        await screen.press("b")
        assert "1 error" in screen.footer
        await screen.press("n")
        assert "The same in 1 more place: models/south.sql:1" in screen.text
