import sqlite3
from contextlib import closing

import pytest

from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.project.cleaning import clean_targets, delete_all_but_databases
from tui_transform.engine.project.project import ProjectFolder


def targets(project, settings):
    return clean_targets(ProjectFolder(project.configure(settings).options()), inside_only=True)


@pytest.mark.parametrize("key", ["model-paths", "source-paths", "data-paths", "docs-paths"])
def test_every_folder_of_sources_is_kept(project, key):
    with pytest.raises(TransformError, match="holds the project's files"):
        targets(project, {key: ["mine"], "clean-targets": ["mine"]})


def test_an_empty_list_cleans_nothing(project):
    assert targets(project, {"clean-targets": []}) == []


def test_a_folder_among_the_sources_is_kept(project):
    with pytest.raises(TransformError, match="holds the project's files"):
        targets(project, {"clean-targets": ["models/marts"]})


@pytest.mark.parametrize(("place", "reason"), [("models", "project's files"), ("..", "outside the project")])
def test_a_link_is_judged_by_where_it_leads(project, place, reason):
    (project.root / "link").symlink_to(place)
    with pytest.raises(TransformError, match=reason):
        targets(project, {"clean-targets": ["link/old"]})


def test_the_databases_of_every_target_are_kept(project):
    project.profile(path="target/store/dev.duckdb").write({"models/a.sql": "select 1"}).run()
    with closing(sqlite3.connect(project.root / "target/attached")) as attached:
        attached.execute("create table t (n)")
    project.write({"target/store/dev.duckdb.wal": "", "target/store/ducks.txt": "see the DUCK there"})
    assert "Kept" in project.profile().cli("clean")
    left = {file.name for file in (project.root / "target").rglob("*")}
    assert left == {"attached", "store", "dev.duckdb", "dev.duckdb.wal"}


def test_a_link_goes_and_what_it_leads_to_stays(project):
    project.write({"exports/sales.csv": "id", "target/old.json": ""})
    (project.root / "target/latest").symlink_to("../exports")
    assert delete_all_but_databases(project.root / "target") == []
    assert (project.root / "exports/sales.csv").exists() and not (project.root / "target").exists()
