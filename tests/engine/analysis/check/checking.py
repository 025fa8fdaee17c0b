"""Checking a small project whose models a(id, x, y) and b(id, z) are the parents of the one under test."""

import json
import re

from tui_transform.engine.workspace.workspace import Workspace

PARENTS = {"models/a.sql": "select 1 as id, 2 as x, 3 as y", "models/b.sql": "select 1 as id, 4 as z"}
MODEL = "model.shop.m"
SNOWFLAKE = {
    "type": "snowflake",
    "account": "a",
    "host": "127.0.0.1",
    "user": "u",
    "database": "d",
    "schema": "s",
}


def with_refs(sql):
    """`@a` stands for a ref."""
    return re.sub(r"@(\w+)", r"{{ ref('\1') }}", sql)


def on_snowflake(project):
    return project.write(
        {"profiles.yml": json.dumps({"shop": {"target": "dev", "outputs": {"dev": SNOWFLAKE}}})}
    )


def loaded(project, sql=None, files=None):
    project.write(PARENTS | ({"models/m.sql": with_refs(sql)} if sql else {}) | (files or {}))
    workspace = Workspace(project.options())
    workspace.load()
    return workspace


def told(project, sql=None, files=None):
    return list(map(str, loaded(project, sql, files).check().findings))


def marked(project, location):
    """The text that a location spans."""
    line = (project.root / location.path).read_text().split("\n")[location.line - 1]
    return line[location.column - 1 : location.end_column - 1]
