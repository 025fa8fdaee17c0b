import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

SETTINGS = """
[sqlfluff]
templater = tui-transform
dialect = duckdb
rules = CP01,LT01,LT12
[sqlfluff:rules:capitalisation.keywords]
capitalisation_policy = lower
[sqlfluff:templater:dbt]
target = prod
[sqlfluff:templater:dbt:context]
extra = yes
"""


@pytest.fixture
def sqlfluff(project, tmp_path):
    """The real command, which finds the templater by the entry point that the package declares."""
    declared = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
    points = declared["project"]["entry-points"]["sqlfluff"]
    info = tmp_path / "site" / "plugin-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: plugin\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[sqlfluff]\n" + "".join(f"{k} = {v}\n" for k, v in points.items())
    )
    project.write({".sqlfluff": SETTINGS})

    def run(*arguments, text="", **variables):
        path = os.pathsep.join([str(info.parent), os.environ.get("PYTHONPATH", "")])
        environment = os.environ | {"PYTHONPATH": path} | variables
        command = [sys.executable, "-m", "sqlfluff", *arguments]
        done = subprocess.run(
            command, cwd=project.root, env=environment, input=text, capture_output=True, text=True
        )
        assert done.returncode < 2 and "Traceback" not in done.stderr, done.stderr
        return done.stdout

    return run


def findings(output):
    found = {file["filepath"]: file["violations"] for file in json.loads(output)}
    return {path: [(v["code"], v["start_line_no"]) for v in found[path]] for path in found}


def test_lint_sees_what_a_run_would_render(project, sqlfluff):
    project.write(
        {
            "models/a.sql": "{{ config(materialized='ephemeral') }}\nSELECT 1 as id\n",
            "models/b.sql": """\
                select {{ one() }}
                {% if target.name == 'prod' and var('extra') %}
                    ,  {{ run_query('select 7')[0][0] if execute }} as n
                {% else %}
                    , 2 AS n
                {% endif %}
                FROM {{ ref('a') }}""",
            "models/broken.sql": "select 1\nfrom {{ ref('gone') }}\n",
            "models/off.sql": "{{ config(enabled=false) }} SELECT 1",
            "macros/one.sql": "{% macro one() %}1 AS one{% endmacro %}",
            "snapshots/s.sql": "{% snapshot s %}\n"
            "{{ config(strategy='check', unique_key='id', check_cols='all') }}\n"
            "select 1 AS id\n{% endsnapshot %}\n",
        }
    )
    found = findings(sqlfluff("lint", ".", "--format", "json"))
    assert {path: sorted(set(some) - {("LT01", 1)}) for path, some in found.items() if some} == {
        "models/a.sql": [("CP01", 2)],
        "models/b.sql": [("CP01", 7), ("LT01", 3), ("LT12", 7)],
        "models/broken.sql": [("TMP", 2)],
        "snapshots/s.sql": [("CP01", 3)],
    }


def test_fix_keeps_the_jinja_and_any_secret_in_the_file(project, sqlfluff):
    sql = "SELECT 'hunter2hunter2' as x,  id\nFROM {{ ref('a') }}\n"
    project.write({"models/a.sql": "select 1 as id\n", "models/b.sql": sql})
    sqlfluff("fix", "models/b.sql", DBT_ENV_SECRET_KEY="hunter2hunter2")
    assert (project.root / "models/b.sql").read_text() == sql.lower().replace("  ", " ")


def test_an_editor_can_send_unsaved_text(project, sqlfluff):
    project.write({"models/a.sql": "select 1 as id\n"})
    arguments = ("lint", "-", "--stdin-filename", "models/new.sql", "--format", "json")
    found = findings(sqlfluff(*arguments, text="select id\nFROM {{ ref('a') }}\n"))
    assert list(found.values()) == [[("CP01", 2)]]


def test_a_tag_that_calls_a_built_in_macro_is_fixed(project, sqlfluff):
    project.write({"models/a.sql": "select\n    {{ dbt.safe_cast('1', 'int')}} as id\n"})
    sqlfluff("fix", "models", "--rules", "JJ01")
    assert "{{ dbt.safe_cast('1', 'int') }}" in (project.root / "models/a.sql").read_text()
