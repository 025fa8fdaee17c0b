"""The real application under Textual's pilot, and a small shop to open in it."""

import asyncio
import os
import re
import time
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path

from textual.events import Key
from textual.keys import key_to_character

from tui_transform.cli.typed_commands import COMMAND_LINE
from tui_transform.tui.app import WorkbenchApp
from tui_transform.tui.keys import press
from tui_transform.tui.model.board import Board

WIDE, NARROW = (160, 45), (80, 24)
PATIENCE = 60
SNAPSHOTS = Path(__file__).with_name("snapshots")

SHOP = {
    "seeds/raw_orders.csv": "id,customer,amount\n1,ann,10\n2,bob,25\n3,ann,\n",
    "macros/doubled.sql": "{% macro doubled(column) %}{{ column }} * 2{% endmacro %}\n",
    "models/staging/stg_orders.sql": "select id, customer, amount from {{ ref('raw_orders') }}\n",
    "models/marts/orders.sql": """\
        {{ config(materialized='table') }}
        with large as (
            select * from {{ ref('stg_orders') }} where amount > 20
        ),
        everything as (
            select id, customer, {{ doubled('amount') }} as points from {{ ref('stg_orders') }}
        )
        select * from everything
        """,
    "models/marts/revenue.sql": "select customer, sum(points) points from {{ ref('orders') }} group by 1\n",
    "models/shop.yml": """\
        models:
          - name: stg_orders
            columns:
              - name: customer
                description: Who placed it.
          - name: orders
            description: |
              One row per **order**.

              - large
              - small
            columns:
              - name: id
                description: The key.
                data_tests: [unique]
        """,
}


class Screen:
    def __init__(self, app, pilot):
        self.app, self.pilot, self.bench = app, pilot, app.bench

    async def press(self, *keys):
        """Each once the last has had its effect. The pilot would also wait for an idle processor."""
        for key in keys:
            self.app.post_message(Key(key, key_to_character(key)))
            await self.pilot.pause(0)
            await self.settle()

    async def type(self, text):
        """As fast as a paste: no key waits for the one before it."""
        for character in text:
            press(self.bench, {"\n": "enter", " ": "space"}.get(character, character))
        await self.settle()

    async def after(self, keys):
        """The text on the terminal after these keys, which are separated by spaces."""
        await self.press(*keys.split())
        return self.text

    async def find(self, name):
        await self.type(f"f{name}\n")

    async def run(self, *keys):
        """Press keys that start a run, and wait for its end."""
        before = self.bench.board.outcomes.run
        await self.press(*keys)
        await self.run_after(before)

    async def run_after(self, before):
        await self.until(lambda: self.bench.board.outcomes.run is not before and not self.bench.monitor.busy)

    async def settle(self):
        await self.until(lambda: self.bench.background.idle)

    async def until(self, wanted):
        """`wanted` is a condition, or text that must be showing."""
        deadline = time.monotonic() + PATIENCE
        while not (wanted in self.text if isinstance(wanted, str) else wanted()):
            assert time.monotonic() < deadline, f"never saw {wanted!r} in:\n{self.text}"
            await asyncio.sleep(0.01)
        await self.pilot.pause(0)
        await self.pilot.pause(0)

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def text(self):
        return "\n".join(strip.text.rstrip() for strip in self.strips)

    @property
    def header(self):
        return self.text.partition("\n")[0]

    @property
    def footer(self):
        return self.text.rpartition("\n")[2]

    def pane(self, name):
        region = self.app.query_one(f"#{name}").region
        return "\n".join(s.crop(region.x, region.right).text for s in self.strips[region.y : region.bottom])

    @property
    def current(self):
        return self.bench.board.catalog.label(self.bench.board.current)

    @property
    def focus(self):
        return self.bench.layout.focus

    @property
    def ran(self):
        """The statuses of the last run's nodes, by label."""
        run = self.bench.board.outcomes.run
        return {run.planned[id].label: state.name.lower() for id, state in run.states.items()}

    def matches_snapshot(self, name):
        """UPDATE_SNAPSHOTS=1 writes them anew."""
        file, text = SNAPSHOTS / f"{name}.txt", re.sub(r"[ \d]\d\.\d\ds", " 0.00s", self.text) + "\n"
        if os.environ.get("UPDATE_SNAPSHOTS"):
            file.write_text(text, encoding="utf-8")
        assert text == file.read_text(encoding="utf-8")


@asynccontextmanager
async def opened(project, size=WIDE, ascii_only=False, options=None, deferral=None, state=None):
    # The engine does not trust the times of files written a moment ago, and would read them again mid-test.
    for file in project.root.rglob("*.csv"):
        os.utime(file, (0, 0))
    board = Board(deferral=deferral, given_state=state)
    app = WorkbenchApp(options or project.options(), board, COMMAND_LINE, ascii_only)
    app.suspend = nullcontext  # the pilot has no terminal to hand to an editor
    async with app.run_test(size=size) as pilot:
        screen = Screen(app, pilot)
        await screen.settle()
        yield screen
