import pytest

from tests.warehouses.postgres import shared_server
from tests.warehouses.projects import ProjectOn


@pytest.fixture
def server():
    return shared_server()


@pytest.fixture
def project(tmp_path, postgres_profile):
    return ProjectOn(tmp_path / "shop", postgres_profile)
