"""The sample project on a warehouse other than its DuckDB file."""

import os
from uuid import uuid4

import yaml

from tests.support import SampleProject
from tui_transform.engine.adapters.registry import make_adapter

_LIVE_PREFIX = "SNOWFLAKE_TEST_"


class ProjectOn(SampleProject):
    def __init__(self, root, output):
        self.output = output
        super().__init__(root)

    def profile(self, **keys):
        self.output = dev = self.output | keys
        outputs = {"dev": dev, "prod": dev | {"schema": self.prod_schema()}}
        return self.write({"profiles.yml": yaml.safe_dump({"shop": {"target": "dev", "outputs": outputs}})})

    def prod_schema(self):
        return f"{self.output['schema']}_prod"

    def adapter(self, **quoting):
        return make_adapter(self.output, quoting, self.root)

    def query(self, sql):
        """`{dev}` stands for the target's schema."""
        adapter = self.adapter()
        try:
            return adapter.execute(sql.replace("{dev}", self.output["schema"]), fetch=True).rows
        finally:
            adapter.close()


class ProjectOnPostgres(ProjectOn):
    """With the schemas that it has on DuckDB, `main` and `prod`. Queries need not name the first."""

    def __init__(self, root, output):
        super().__init__(root, output | {"schema": "main", "search_path": "main"})
        self.query("create schema main")

    def prod_schema(self):
        return "prod"

    def comments(self):
        listed = self.query(
            "select relname, obj_description(oid) from pg_class where pg_table_is_visible(oid)"
        )
        return {name: comment for name, comment in listed if comment}


def live_profile():
    """Each variable gives a profile key: SNOWFLAKE_TEST_ACCOUNT is `account`. None without them."""
    names = (name for name in os.environ if name.startswith(_LIVE_PREFIX))
    keys = {name.removeprefix(_LIVE_PREFIX).lower(): os.environ[name] for name in names}
    return (
        keys | {"type": "snowflake", "schema": f"tuit_test_{uuid4().hex[:8]}"} if "account" in keys else None
    )


BUILT_IN = ["duckdb", "strict", "postgres", "stand-in", *(["snowflake"] if live_profile() else [])]
