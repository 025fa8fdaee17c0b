import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.editing import SHOP
from tests.support import COMMAND

HERE = Path(__file__).parent


def lines_of_the_manual():
    version = subprocess.run(["nvim", "--version"], capture_output=True, text=True).stdout
    major, minor = map(int, re.search(r"v(\d+)\.(\d+)", version).groups())
    newer, older = re.findall(
        r"```lua\n(.*?)```", (HERE.parents[1] / "docs/editors.md").read_text(), re.DOTALL
    )
    return newer if (major, minor) >= (0, 11) else older


@pytest.mark.skipif(not shutil.which("nvim"), reason="Neovim is not installed")
def test_a_session_with_the_set_up_that_the_manual_gives(project, tmp_path):
    project.write(SHOP)
    (tmp_path / "init.lua").write_text(lines_of_the_manual())
    program = tmp_path / "tui-transform"
    program.write_text(f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n')
    program.chmod(0o755)
    report = tmp_path / "report.json"
    subprocess.run(
        ["nvim", "--headless", "-n", "-i", "NONE", "-u", "init.lua", "-S", HERE / "session.lua"],
        cwd=tmp_path,
        env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "REPORT": str(report)},
        stdin=subprocess.DEVNULL,
        timeout=200,
        check=True,
    )

    seen = json.loads(report.read_text())
    assert "The shop's own number." in seen.pop("hover", ""), seen
    assert seen == {
        "marked": "amuont",
        "completed": "order_id",
        "definition": "shop/models/stg_orders.sql: " + SHOP["models/stg_orders.sql"].strip(),
        "compiled": 'shop/target/editor/shop/models/orders.sql: from "db"."main"."stg_orders"',
    }
    orders = (project.root / "models/orders.sql").read_text()
    assert orders == "select '😀' as face, order_key\nfrom {{ ref('sales') }}\n"
    assert project.run().statuses["unique_sales_order_key"] == "pass"
