"""dbt-postgres, in a folder of its own: it asks for dbt-core, which the bridge must not need."""

import sys
from pathlib import Path

from tests.warehouses.installing import install_once

# One for each version of Python, since its driver is compiled.
FOLDER = Path(__file__).parents[2] / ".venv-plugins" / sys.implementation.cache_tag
PLUGIN = "dbt-postgres==1.11.0"
ITS_NEEDS = ["dbt-adapters==1.25.0", "dbt-common==1.39.0", "psycopg2-binary"]
PATHS = [str(FOLDER / "plugin"), str(FOLDER / "needs"), str(Path(__file__).with_name("homemade_plugin"))]


def install():
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--target"]
    commands = [[*pip, PATHS[0], "--no-deps", PLUGIN], [*pip, PATHS[1], *ITS_NEEDS]]
    install_once(FOLDER, [PLUGIN, *ITS_NEEDS], commands)


def make_importable():
    """Behind this environment's own packages. Returns the variables that do the same for a process."""
    install()
    sys.path += [path for path in PATHS if path not in sys.path]
    from dbt_common.behavior_flags import BehaviorFlagRendered

    # It labels each flag by `inspect.stack()`, which in a worker of xdist takes seconds for every run.
    BehaviorFlagRendered._default_source = lambda flag: "dbt"
    return {"PYTHONPATH": ":".join(filter(None, sys.path)), "DO_NOT_TRACK": "1"}


if __name__ == "__main__":
    install()
