import pytest

from tests.warehouses import plugins
from tests.warehouses.postgres import shared_server
from tests.warehouses.projects import ProjectOn


class PluginProject(ProjectOn):
    def cli(self, arguments, *, exit_code=0, env=None):
        return super().cli(arguments, exit_code=exit_code, env=plugins.make_importable() | (env or {}))

    def query(self, sql):
        """Not through the bridge."""
        return shared_server().sql(sql, self.output["dbname"], self.output["user"])

    def relations(self):
        listed = self.query("select table_name from information_schema.tables where table_schema = 'dev'")
        return sorted(name for (name,) in listed)


@pytest.fixture
def project(tmp_path, postgres_profile):
    """On PostgreSQL, through dbt-postgres."""
    plugins.make_importable()
    return PluginProject(tmp_path / "shop", postgres_profile | {"use_plugin": True})


@pytest.fixture
def homemade(project):
    return project.profile(type="homemade", use_plugin=False)
