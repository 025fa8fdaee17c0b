"""The SDK's own client, against the command as a real process."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager
from itertools import product

import pytest
from mcp import Client, StdioServerParameters

from tests.agent import CANARY
from tests.background import gated_project
from tests.editing import METRICS, SHOP
from tests.support import COMMAND, SLOW_QUERY, TABLES, edit, git
from tui_transform.agents.replies import MAX_CHARACTERS, bounded
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.reports.queries import AdHoc
from tui_transform.engine.core.request import RunRequest

READING = ["find", "describe", "lineage", "compile", "check", "query", "review", "history", "metrics"]


class Agent:
    def __init__(self, client):
        self.client = client

    async def tools(self):
        return {tool.name: tool for tool in (await self.client.list_tools()).tools}

    async def ask(self, tool, **arguments):
        return json.loads(await self._text(tool, arguments, is_error=False))

    async def refusal(self, tool, **arguments):
        return await self._text(tool, arguments, is_error=True)

    async def _text(self, tool, arguments, is_error):
        result = await self.client.call_tool(tool, arguments)
        [content] = result.content
        assert result.is_error == is_error, content.text
        assert len(content.text) <= MAX_CHARACTERS + 100
        return content.text


@asynccontextmanager
async def serving(project, *flags):
    arguments = [*COMMAND[1:], "mcp", "--project-dir", project.root.name, *flags]
    server = StdioServerParameters(
        command=COMMAND[0], args=arguments, env=dict(os.environ), cwd=project.root.parent
    )
    async with Client(server) as client:
        yield Agent(client)


async def test_the_tools_that_read_files(project):
    project.write(SHOP)
    async with serving(project) as agent:
        tools = await agent.tools()
        assert list(tools) == READING
        assert all(tool.annotations.read_only_hint and tool.description for tool in tools.values())
        assert tools["query"].input_schema["required"] == ["sql"]

        found = await agent.ask("find", text="own number")
        assert [item["id"] for item in found["items"]] == ["model.shop.stg_orders"]
        assert (await agent.ask("find", select="+orders", resource_type="model"))["total"] == 2

        orders = await agent.ask("describe", name="orders")
        assert orders["columns"][0] == {
            "name": "order_id",
            "type": "integer",
            "description": "The shop's own number.",
        }
        assert (orders["parents"], orders["relation"]) == (["model.shop.stg_orders"], "db.main.orders")
        assert (await agent.ask("describe", name="crm.accounts"))["description"] == "Who buys."
        assert "{% macro cents" in (await agent.ask("describe", name="cents"))["code"]
        assert "Did you mean 'orders'?" in await agent.refusal("describe", name="ordres")

        lineage = await agent.ask("lineage", name="raw_orders", direction="downstream")
        assert [(one["id"], one["steps"]) for one in lineage["downstream"]] == [
            ("model.shop.stg_orders", 1),
            ("model.shop.orders", 2),
        ]
        traced = await agent.ask("lineage", name="orders", column="amount_cents")
        assert traced["upstream"][-1]["source"] == "seed.shop.raw_orders.amount"

        assert "amount * 100 as amount_cents" in (await agent.ask("compile", name="orders"))["sql"]
        assert "has no SQL" in await agent.refusal("compile", name="raw_orders")
        project.write({"models/off.sql": "{{ config(enabled=false) }} select 1"})
        assert "off is disabled" in await agent.refusal("describe", name="off")
        assert "'model'" in await agent.refusal("find", resource_type="models")
        for tool in ("find", "check", "review"):
            assert "Did you mean 'orders'?" in await agent.refusal(tool, select="stg_orders ordres")

        assert (await agent.ask("check"))["errors"] == 0
        edit(project, "models/orders.sql", "select order_id", "select oder_id")
        [finding] = (await agent.ask("check", select="orders"))["findings"]
        assert finding.startswith("models/orders.sql:4:8:") and "order_id" in finding


async def test_the_tools_that_read_the_warehouse_and_a_refused_write(project):
    project.write({**SHOP, **METRICS, ".gitignore": "*\n!*/\n!*.sql\n!*.yml\n!*.csv\n!*.md\ntarget/"})
    project.cli("build")
    git(project, "init", "--initial-branch=main")
    git(project, "add", ".")
    git(project, "commit", "-m", "First")
    tables = project.query(TABLES)
    async with serving(project) as agent:
        found = await agent.ask("query", sql="select * from {{ ref('orders') }} order by 1", limit=1)
        assert (found["rows"], found["more_rows"]) == ([["1", "1", "1000"]], True)
        for write in ("drop view orders", "{% do run_query('create table t (a int)') %} select 1"):
            assert "can only read" in await agent.refusal("query", sql=write)
        assert "build" in await agent.refusal("build", select="orders")

        assert (await agent.ask("metrics"))["metrics"] == [{"name": "revenue"}]
        assert (await agent.ask("metrics", metrics=["revenue"], group_by=["metric_time__month"]))["rows"][0][
            1
        ] == "35"
        assert "SUM(amount)" in (await agent.ask("metrics", metrics=["revenue"], show="sql"))["sql"]
        group_bys = (await agent.ask("metrics", metrics=["revenue"], show="group_bys"))["group_bys"]
        assert "sale" in [one["name"] for one in group_bys]
        assert "its own groups" in await agent.refusal("metrics", saved_query="monthly", show="group_bys")
        peeking = f"exists (from read_text('{project.root}/profiles.yml'))"
        assert "Permission Error" in await agent.refusal("metrics", metrics=["revenue"], where=[peeking])

        edit(project, "models/stg_orders.sql", "amount from", "amount + 1 as amount from")
        review = await agent.ask("review")
        assert review["summary"].startswith("1 changed") and "Rows of orders" in review["report"]

        [run] = (await agent.ask("history"))["runs"]
        assert (run["command"], run["outcome"]) == ("build", "succeeded")
        assert len((await agent.ask("history", run="last", limit=3))["results"]) == 3
        assert (await agent.ask("history", name="orders"))["runs"][0]["result"]["status"] == "success"
    assert project.cli("show --inline 'select 1'") and project.query(TABLES) == tables


async def test_builds_are_for_those_who_ask_and_never_on_production(project):
    project.write(
        {"models/good.sql": "select 1 as a", "models/bad.sql": "select nothing from {{ ref('good') }}"}
    )
    async with serving(project, "--allow-builds", "--target", "prod") as agent:
        assert "production target" in await agent.refusal("build", select="good")
    project.cli("parse --target-path earlier")
    edit(project, "models/good.sql", "select", "select /* edited */")
    async with serving(project, "--allow-builds", "--state", "earlier") as agent:
        assert not (await agent.tools())["build"].annotations.read_only_hint
        for typo in ({"select": "godo"}, {"select": "good+", "exclude": "bda"}):
            assert "does not match" in await agent.refusal("build", **typo)
        built = await agent.ask("build", select="state:modified+")
        assert [(one["id"], one["status"]) for one in built["results"]] == [
            ("model.shop.bad", "error"),
            ("model.shop.good", "success"),
        ]
        assert (await agent.ask("query", sql="from {{ ref('good') }}"))["rows"] == [["1"]]

        edit(project, "profiles.yml", "target: dev", "target: prod")
        assert "profiles.yml has changed" in await agent.refusal("build", select="good")


async def test_replies_are_bounded_masked_and_in_time(project, monkeypatch):
    monkeypatch.setenv("SHOP_API_TOKEN", "hunter2hunter2")
    async with serving(project, "--timeout", "30") as agent:
        found = await agent.ask("query", sql="select repeat('x', 150), range from range(1000)", limit=1000)
        assert found["cut_short"] == ["rows"] and found["more_rows"] and len(found["rows"]) > 20
        assert (await agent.ask("query", sql="select 'hunter2' || 'hunter2'"))["rows"] == [["*****"]]
        assert "environment" in await agent.refusal("query", sql="select '{{ env_var('PATH') }}'")

        found = await agent.ask("query", sql="select repeat('x', 30000)")
        assert found["cut_short"] == ["rows"] and not found["more_rows"]

        (project.root.parent / "elsewhere").mkdir()
        for folder in ("../elsewhere", ".private", "."):
            project.configure({"seed-paths": [folder]})
            assert "outside its own" in await agent.refusal("find")
        project.configure({"seed-paths": ["data"]})
        await agent.ask("find")
    async with serving(project, "--timeout", "0.5") as agent:
        assert "stopped after 0.5 s" in await agent.refusal("query", sql=SLOW_QUERY)


async def test_a_link_shows_an_agent_no_file_that_is_not_the_projects(project):
    project.write({".env": f"NOTE={CANARY}", "../outside.txt": CANARY, "drafts/own.sql": "select 7"})
    edit(project, "profiles.yml", "shop:", f"# {CANARY}\nshop:")
    links = {
        "models/hidden.sql": "../.env",
        "models/profile.sql": "../profiles.yml",
        "models/outside.sql": "../../outside.txt",
        "seeds/header.csv": "../.env",
        "models/own.sql": "../drafts/own.sql",
    }
    for name, target in links.items():
        (project.root / name).parent.mkdir(exist_ok=True)
        (project.root / name).symlink_to(target)
    async with serving(project) as agent:
        for tool, name in product(("describe", "compile"), ("hidden", "profile", "outside", "header")):
            assert CANARY not in str(await agent.client.call_tool(tool, {"name": name}))
        findings = (await agent.ask("check"))["findings"]
        assert [CANARY not in one and "agents may not see" in one for one in findings] == [True] * 4
        assert (await agent.ask("compile", name="own"))["sql"] == "select 7"


async def test_an_agent_and_a_screen_take_turns_on_one_file(project, monkeypatch):
    monkeypatch.chdir(project.root)
    outside = project.root.parent / "outside.csv"
    outside.write_text("a\n7\n")
    with gated_project(project) as gated:
        screen = gated.viewer()
        async with serving(project) as agent:
            screen.start_run(project.options(), RunRequest(command=Command.BUILD))
            gated.run_at_gate()
            waiting = asyncio.create_task(agent.ask("query", sql="from {{ ref('last') }}"))
            assert (await agent.ask("history"))["runs"][0]["outcome"] == "running"
            gated.open_gate()
            assert (await waiting)["rows"] == [["1"]]
            for _ in range(2):
                assert screen.query(project.options(), AdHoc(f"from '{outside}'")).rows == [["7"]]
                assert "Permission Error" in await agent.refusal("query", sql=f"from '{outside}'")


def test_without_the_extra_it_says_what_to_install(project):
    program = "import sys; sys.modules['mcp'] = None; from tui_transform.cli.main import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", program, "mcp"], cwd=project.root, capture_output=True, text=True
    )
    assert done.returncode == 2 and "pip install 'tui-transform[mcp]'" in done.stderr


@pytest.mark.parametrize(
    ("reply", "cut"),
    [
        ({"id": "a", "code": "x" * 10**6, "columns": ["a", "b"]}, ["code"]),
        ({"id": "a", "config": {"x" * 10**5: 1}}, ["config"]),
        ({"id": "a", "rows": [["x" * 300] * 2000]}, ["rows"]),
        ({"id": "a", "reasons": {str(n): "why" for n in range(10**4)}}, ["reasons"]),
    ],
)
def test_only_what_is_too_long_is_cut(reply, cut):
    text = bounded(reply)
    kept = json.loads(text)
    assert len(text) <= MAX_CHARACTERS and kept.pop("cut_short") == cut
    assert [key for key in reply if kept[key] != reply[key]] == cut
