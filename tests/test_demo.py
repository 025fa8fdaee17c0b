import pytest

from tests.support import NO_DOWNLOADS, SampleProject, copy_demo


@pytest.fixture
def demo(tmp_path):
    project = SampleProject(tmp_path / "demo")
    copy_demo(project.root)
    return project


def test_the_readmes_selection_builds_from_nothing(demo):
    profile = demo.root / "profiles.yml"
    profile.write_text(profile.read_text().replace("threads: 4", f"settings: {NO_DOWNLOADS}"))
    assert "ERROR=0 SKIP=0" in demo.cli("build --select +orders+")


def test_it_builds_and_rebuilds_on_postgres(demo, postgres_profile):
    names = {"HOST": "host", "PORT": "port", "USER": "user", "PASSWORD": "password", "DATABASE": "dbname"}
    variables = {f"PG{name}": str(postgres_profile[key]) for name, key in names.items()}
    for command in ("build", "build", "build --dry-run --no-print"):
        assert "ERROR=0 SKIP=0" in demo.cli(f"{command} --target postgres", env=variables)
