import shutil

import pytest
import yaml

from tests.engine.explore.asking import ask
from tests.support import NO_DOWNLOADS
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.reports.queries import AdHoc, DiffNode, PreviewNode
from tui_transform.engine.core.request import Deferral

pytestmark = pytest.mark.also_on_postgres

PROD = Deferral(target="prod")
FILES = {
    "seeds/raw.csv": "id\n1\n",
    "models/parent.sql": "select id, '{{ target.name }}' as place from {{ ref('raw') }}",
    "models/child.sql": "{{ config(materialized='table') }} select * from {{ ref('parent') }}",
}


def in_another_file(project, path):
    dev = {"type": "duckdb", "path": "db.duckdb", "config_options": NO_DOWNLOADS}
    profile = {"shop": {"target": "dev", "outputs": {"dev": dev, "prod": dev | {"path": path}}}}
    project.write({"profiles.yml": yaml.safe_dump(profile)} | FILES).run(target="prod")


def test_queries_and_runs_read_unbuilt_parents_from_another_target(project):
    project.write(FILES).run(target="prod")
    assert ask(project, PreviewNode, "child", defer=PROD).rows == [["1", "prod"]]
    assert ask(project, PreviewNode, "raw", defer=PROD).rows == [["1"]]
    project.cli("run -s child --defer-target prod")
    assert project.query("select place from child") == [("prod",)]
    project.run("run", "parent", defer_target="prod")
    sql = "select place from {{ ref('parent') }}"
    assert ask(project, AdHoc, sql, defer=PROD).rows == [["dev"]]
    assert ask(project, AdHoc, sql, defer=Deferral(target="prod", favor=True)).rows == [["prod"]]


def test_a_diff_compares_with_the_deferred_relation_and_takes_in_edits(project):
    project.write(FILES).run(target="prod")
    shutil.copytree(project.root / "target", project.root / "saved")
    found = ask(project, DiffNode, "child", defer=PROD)
    assert found.identical and "prod" in found.relation and "as built on prod" in found.notes[0]
    assert "No differences" in project.cli("diff -s child", env={"DBT_DEFER": "true", "DBT_STATE": "saved"})
    project.write({"models/parent.sql": "select id + 1 as id, 'prod' as place from {{ ref('raw') }}"})
    found = ask(project, DiffNode, "child", defer=Deferral(state="saved"))
    assert (found.recomputed, found.added, found.removed) == (["parent"], 1, 1)


@pytest.mark.duckdb_only
def test_another_targets_file_is_attached_for_as_long_as_it_is_read(project):
    in_another_file(project, "prod.duckdb")
    assert ask(project, DiffNode, "child", against="prod", defer=PROD).identical
    project.run("run", "child", defer_target="prod")
    assert project.query("select place from child") == [("prod",)]


@pytest.mark.duckdb_only
def test_two_databases_of_one_name_are_not_confused(project):
    in_another_file(project, "other/db.duckdb")
    with pytest.raises(TransformError, match=r"'db'"):
        ask(project, PreviewNode, "child", defer=PROD)
