import pytest

from tests.editing import SHOP
from tui_transform.engine.workspace.workspace import Workspace


@pytest.fixture
def workspace(project):
    project.write(SHOP).configure({"vars": {"start_day": "2024-01-01", "shop": {"currency": "EUR"}}})
    workspace = Workspace(project.options())
    assert not workspace.load().manifest.problems
    return workspace
