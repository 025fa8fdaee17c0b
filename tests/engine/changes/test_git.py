import pytest

from tests.support import git_in
from tui_transform.engine.changes.git import git_changes
from tui_transform.engine.run.open_project import OpenProject
from tui_transform.engine.workspace.workspace import Workspace

PROPERTIES = """
    models: [{name: a, description: one}, {name: b, description: two}]
    sources: [{name: raw, tables: [{name: x}, {name: y}]}]
"""
MACROS = """
    {% macro inner() %}1{% endmacro %}
    {% macro outer() %}{{ inner() }}{% endmacro %}
    {% macro apart() %}5{% endmacro %}
"""
FILES = {
    "models/a.sql": "select {{ outer() }}",
    "models/b.sql": "select {{ apart() }}, {{ var('rate', 0) }}",
    "models/marts/c.sql": "select 1",
    "models/m.yml": PROPERTIES,
    "macros/m.sql": MACROS,
}


def git(project, *arguments):
    git_in(project.root.parent, *arguments)


def commit(project):
    git(project, "add", ".")
    git(project, "commit", "-m", "Work")


@pytest.fixture
def branch(project):
    """The project is a folder inside the repository."""
    git(project.write(FILES), "init", "-b", "main")
    commit(project)
    git(project, "switch", "-c", "feature")
    return project


def changed(project):
    ids = Workspace(project.options()).load().branch_changes().nodes
    return sorted(unique_id.rpartition(".")[2] for unique_id in ids)


def test_outside_a_repository(project):
    assert git_changes(project.root) is None


def test_before_the_first_commit(project):
    git(project.write(FILES), "init", "-b", "main")
    assert changed(project) == ["a", "b", "c", "x", "y"]


def test_marks_count_from_where_the_branch_left_main(branch):
    commit(branch.write({"models/a.sql": "select 2"}))
    git(branch, "switch", "main")
    commit(branch.write({"models/b.sql": "select 3"}))
    git(branch, "switch", "feature")
    assert not git_changes(branch.root).dirty
    (branch.write({"models/né w.sql": "select 4"}).root / "models/marts/c.sql").unlink()
    changes = git_changes(branch.root)
    assert (changes.branch, changes.main, changes.dirty) == ("feature", "main", True)
    assert changes.marks == {"models/a.sql": "M", "models/né w.sql": "A", "models/marts/c.sql": "D"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"models/marts/c.sql": "select 2"}, ["c"]),
        ({"models/m.yml": PROPERTIES.replace("two", "three")}, ["b"]),
        ({"models/m.yml": PROPERTIES.replace("name: y", "name: y, identifier: z")}, ["y"]),
        ({"models/m.yml": PROPERTIES + "# a comment"}, []),
        ({"macros/m.sql": MACROS.replace("}1{", "}2{")}, ["a"]),
    ],
)
def test_only_the_nodes_that_an_edit_touches(branch, files, expected):
    assert changed(branch.write(files)) == expected


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({"vars": {"rate": 2}}, ["b"]), ({"models": {"shop": {"marts": {"+materialized": "table"}}}}, ["c"])],
)
def test_project_settings(branch, settings, expected):
    assert changed(branch.configure(settings)) == expected


def test_files_that_came_and_went_and_a_seed(branch):
    branch.write({"seeds/same.csv": "id\r\n1\r\n", "seeds/rows.csv": "id\n1\n", "notes.bin": b"\xff"})
    commit(branch)
    git(branch, "branch", "-f", "main")
    (branch.root / "models/marts/c.sql").rename(branch.root / "models/c.sql")
    branch.write({"seeds/same.csv": "id\n1\n", "seeds/rows.csv": "id\n2\n", "models/d.sql": "select 1"})
    assert changed(branch) == ["c", "d", "rows"]


def test_the_base_is_parsed_once_and_again_when_it_moves(branch, monkeypatch):
    parses = []
    parse = OpenProject.apart
    monkeypatch.setattr(OpenProject, "apart", lambda *given: parses.append(given) or parse(*given))
    workspace = Workspace(branch.write({"models/a.sql": "select 2"}).options())
    assert workspace.load().branch_changes().nodes == {"model.shop.a"}
    branch.write({"models/b.sql": "select 2"})
    assert workspace.load().branch_changes().nodes == {"model.shop.a", "model.shop.b"}
    assert workspace.loaded.manifest.nodes["model.shop.a"].raw_code == "select 2"
    assert len(parses) == 1
    commit(branch)
    git(branch, "branch", "-f", "main")
    assert not workspace.load().branch_changes().nodes


@pytest.mark.parametrize(
    ("broken", "expected", "fails"),
    [
        ({"models/a.sql": "select {{"}, ["a"], False),
        ({"models/m.yml": "models: ["}, ["a", "b", "x", "y"], False),
        ({"dbt_project.yml": "{name: shop, profile: former}"}, [], False),
        ({"dbt_project.yml": "name: ["}, ["a", "b", "c", "x", "y"], True),
    ],
)
def test_a_base_that_does_not_parse(branch, broken, expected, fails):
    commit(branch.write(broken))
    git(branch, "branch", "-f", "main")
    branch.write(FILES).configure()
    assert changed(branch) == expected
    assert bool(Workspace(branch.options()).load().branch_changes().failure) == fails
