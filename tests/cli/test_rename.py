import subprocess

from tests.support import COMMAND


def test_a_rename_shows_its_edits_and_needs_a_yes(project):
    project.write({"models/a.sql": "select 1 as id", "models/b.sql": "select id from {{ ref('a') }}"})
    shown = project.cli("rename model a c", exit_code=1)
    assert "+++ models/c.sql" in shown and "+select id from {{ ref('c') }}" in shown
    assert (project.root / "models/a.sql").exists()
    assert "Changed 2 files." in project.cli("--target dev rename model a c --yes")
    assert "There is no model" in project.cli("rename model a d --yes", exit_code=2)


def test_uses_that_are_left_go_to_standard_error(project):
    project.write({"models/a.sql": "select 1 as id", "models/b.sql": "select id from main.a"})
    command = [*COMMAND, "rename", "model", "a", "c", "--yes"]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True, check=True)
    assert "models/b.sql:1:21" in done.stderr and "the 1 place not rewritten" in done.stderr
