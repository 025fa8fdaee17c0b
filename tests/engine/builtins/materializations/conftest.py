import pytest

from tests.support import SampleProject


@pytest.fixture(params=["duckdb", "postgres", "stand-in"])
def anywhere(request, tmp_path, project_on):
    """The sample project on each warehouse. All keep its relations in the schema `dev`."""
    if request.param == "duckdb":
        return SampleProject(tmp_path / "shop").profile(schema="dev")
    return project_on(request.param)
