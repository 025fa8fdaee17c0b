import os
import signal
from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import HealthCheck, settings

from tests.background import gated_project
from tests.support import DUCKDB, SampleProject
from tests.warehouses import plugins
from tests.warehouses.projects import ProjectOn, ProjectOnPostgres, live_profile
from tests.warehouses.stand_in import stand_in_profile
from tui_transform.engine.adapters.registry import WAREHOUSES
from tui_transform.engine.history.wakeup_pipe import wake_listener

os.environ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION"] = "true"
# A shell starts `pytest &` with SIGINT ignored, and the processes that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def tmp_path(tmp_path):
    """pytest reuses the name of a folder that it has removed, and DuckDB knows open files by name."""
    return Path(mkdtemp(dir=tmp_path))


@pytest.fixture(autouse=True)
def isolated_user_folders(tmp_path, monkeypatch):
    home = tmp_path.with_suffix(".user")
    for name in ("XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(home / name.lower()))
    for name in [name for name in os.environ if name.startswith("DBT_")]:
        monkeypatch.delenv(name)
    yield
    # A run outlives the test that started it. Once it is cancelled, its worker leaves.
    for run in home.glob("xdg_state_home/*/*/runs-*/*.bell"):
        wake_listener(run)


@pytest.fixture
def postgres_profile():
    """An empty database of the test's own, and an ordinary role."""
    from tests.warehouses.postgres import shared_server

    profile = shared_server().new_profile()
    yield profile
    shared_server().drop(profile)


@pytest.fixture
def project(request, tmp_path):
    """On DuckDB. On either warehouse its schema is `main`, which queries need not name."""
    if getattr(request, "param", "duckdb") == "duckdb":
        return SampleProject(tmp_path / "shop")
    return ProjectOnPostgres(tmp_path / "shop", request.getfixturevalue("postgres_profile"))


@pytest.fixture
def project_on(request, tmp_path, monkeypatch):
    """Makes the sample project on the named kind of warehouse, with the schema `dev`."""

    def profile(kind):
        match kind:
            case "duckdb":
                return DUCKDB | {"schema": "dev"}
            case "strict":
                monkeypatch.setitem(WAREHOUSES, kind, "tests.warehouses.strict.adapter:StrictAdapter")
                return profile("duckdb") | {"type": kind}
            case "postgres":
                return request.getfixturevalue("postgres_profile")
            case "plugin":
                plugins.make_importable()
                return profile("postgres") | {"use_plugin": True}
        return {"stand-in": stand_in_profile, "snowflake": live_profile}[kind]()

    return lambda kind: ProjectOn(tmp_path / "shop", profile(kind))


@pytest.fixture
def gated(project):
    with gated_project(project) as gated:
        yield gated


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, to use the time that tests spend waiting."""
    return (yield) + 1


def pytest_generate_tests(metafunc):
    marks = {mark.name for mark in metafunc.definition.iter_markers()}
    is_shared = "also_on_postgres" in marks and "duckdb_only" not in marks
    if is_shared and "project" in metafunc.fixturenames:
        metafunc.parametrize("project", ["duckdb", "postgres"], indirect=True)
