"""Regenerate screenshots/ by working through the demo project in the real application."""

import asyncio
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from textual.pilot import Pilot

from tui_transform.cli.typed_commands import COMMAND_LINE
from tui_transform.engine.core.request import ProjectOptions
from tui_transform.tui.app import WorkbenchApp
from tui_transform.tui.model.board import Board

REPOSITORY = Path(__file__).resolve().parents[1]
SCREENSHOTS = REPOSITORY / "screenshots"
ORDERS = "models/marts/finance/orders.sql"
QUERY = "select country, count(*) as orders, sum(net_revenue) as net from {{ ref('orders') }} group by 1"
WIDE = (160, 45)
LOW = (160, 22)
NARROW = (80, 24)
PATIENCE = 120
REMOTE_FONT = re.compile(r"@font-face \{.*?\}\s*", re.DOTALL)
FONTS = "font-family: 'Fira Code', 'DejaVu Sans Mono', Menlo, Consolas, monospace"


class Tour:
    def __init__(self, app: WorkbenchApp, pilot: Pilot[None], root: Path) -> None:
        self._app = app
        self._pilot = pilot
        self._root = root

    async def until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if time.monotonic() > deadline:
                raise SystemExit("The screen did not get there.")
            await asyncio.sleep(0.05)

    async def press(self, *keys: str) -> None:
        bench = self._app.bench
        for key in keys:
            await self._pilot.press(key)
            await self.until(lambda: bench.background.idle and not bench.monitor.busy)

    async def edit(self, old: str, new: str) -> None:
        board = self._app.bench.board
        file = self._root / ORDERS
        before = board.catalog, board.git
        file.write_text(file.read_text().replace(old, new))
        await self.until(lambda: board.catalog is not before[0] and board.git is not before[1])

    async def shoot(self, name: str) -> None:
        await self._pilot.pause(0.2)
        svg = self._app.export_screenshot(title="tui-transform", simplify=True)
        if self._root.parents[1].name in svg:
            raise SystemExit(f"{name} shows a path of this machine.")
        svg = REMOTE_FONT.sub("", svg).replace("font-family: Fira Code, monospace", FONTS)
        (SCREENSHOTS / f"{name}.svg").write_text(svg, encoding="utf-8")

    async def take(self) -> None:
        await self.press("B", "f", *"orders", "enter", "+", "+", "+", "b", "1")
        await self.shoot("workbench")
        await self.press("escape", "s", *"tag:finance +sess")
        await self.shoot("selector")
        await self._pilot.resize_terminal(*LOW)
        await self.press("escape", "+", "3", "z")
        await self.shoot("lineage")
        await self._pilot.resize_terminal(*WIDE)
        await self.press("escape", "escape", "escape", "i", "/", *"net_revenue", "enter", "enter")
        await self.shoot("column-lineage")
        await self.press("escape", "escape", "c", "p")
        await self.shoot("preview")
        await self.press("W", *"order_total > 50", "enter", *"l" * 9, "v")
        await self.shoot("values")
        await self._pilot.resize_terminal(*NARROW)
        await self.press("V", *"l" * 7)
        await self.shoot("profile")
        await self._pilot.resize_terminal(*WIDE)
        await self.press("S", *QUERY, "enter", "S", "up", *" having sum(net")
        await self.shoot("query")
        await self.press("escape", "escape")

        await self.edit("sum(line_total)", "sum(case when quantity < 3 then line_total end)")
        await self.until(lambda: self._app.bench.board.staleness.marks)
        await self.press("3", "i", "1")
        await self.shoot("stale")
        await self.press("c", "d")
        await self.shoot("data-diff")
        await self.edit("sum(case when quantity < 3 then line_total end)", "sum(line_totals)")
        await self.press("c", "1", "+", "+", "b", "n")
        await self.shoot("error")
        await self.edit("sum(line_totals)", "sum(line_total)")
        await self.edit("group by order_id", "group by order_id, product_id")
        await self.press("b", "4", "/", *"unique_orders", "enter", "g", "escape", "enter")
        await self.shoot("failing-rows")

        await self.press("H", "G", "enter", "]")
        await self.shoot("history")
        await self.press("escape", "escape")
        await self._pilot.resize_terminal(*NARROW)
        await self.press("1", "escape", "2")
        await self.shoot("narrow")

        await self._pilot.resize_terminal(*WIDE)
        await self.edit("group by order_id, product_id", "group by order_id")
        await self.press("1", "B", "f", *"revenue", "enter", "p", "down", "enter", "j", "j")
        await self.shoot("metric")
        subprocess.run(["git", "checkout", "-qb", "card-fees"], cwd=self._root, check=True)
        await self.edit(
            "charged - refunded as", "charged * 0.03 as card_fee,\n    charged * 0.97 - refunded as"
        )
        await self.press("M", "j", "d", "j", "d", "g", "j", "d")
        await self.shoot("review")

    async def take_authoring(self) -> None:
        await self.press("B", "f", *"orders", "enter", "1")
        await self.edit("sum(line_total)", "sum(line_totl)")
        await self.until(lambda: self._app.bench.board.findings.all)
        await self.shoot("problem")
        await self.edit("sum(line_totl)", "sum(line_total)")
        await self.press("a", *"source", "enter", *"raw_shop", "enter")
        await self.shoot("browse")
        await self.press("escape", "f", *"stg_shop__payments", "enter", "i", "/", *"amount", "enter")
        await self.press("escape", "f", "shift+tab")
        await self.shoot("usages")
        await self.press("escape", ":", *"rename a column", "enter", *"_usd", "enter")
        await self.shoot("rename")


def copy_of_demo(folder: Path) -> Path:
    root = folder / "tea_shop"
    ignored = shutil.ignore_patterns("target", "logs", "*.duckdb*")
    shutil.copytree(REPOSITORY / "demo_project", root, ignore=ignored)
    (root / ".gitignore").write_text("target\nlogs\n*.duckdb*\n")
    git = ["git", "-c", "user.name=Demo", "-c", "user.email=demo@example.com", "-c", "commit.gpgsign=false"]
    for command in ("init -b main", "add .", "commit -m Demo"):
        subprocess.run([*git, *command.split()], cwd=root, check=True, capture_output=True)
    return root


async def main() -> None:
    SCREENSHOTS.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        os.environ.update({f"XDG_{kind}_HOME": f"{scratch}/{kind}" for kind in ("CACHE", "STATE", "CONFIG")})
        os.environ.pop("NO_COLOR", None)
        os.environ["COLORTERM"] = "truecolor"
        for take in (Tour.take, Tour.take_authoring):
            root = copy_of_demo(Path(scratch, take.__name__))
            options = ProjectOptions(project_dir=str(root), profiles_dir=str(root))
            app = WorkbenchApp(options, Board(), COMMAND_LINE, ascii_only=False)
            async with app.run_test(size=WIDE) as pilot:
                await take(Tour(app, pilot, root))


if __name__ == "__main__":
    asyncio.run(main())
