"""fakesnow, in an environment of its own because it cannot be imported beside connector 5."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from uuid import uuid4

from tests.warehouses.installing import install_once

# One for each version of Python, since a test imports its compiled connector.
ENVIRONMENT = Path(__file__).parents[2] / ".venv-fakesnow" / sys.implementation.cache_tag
PYTHON = ENVIRONMENT / "bin" / "python"
REQUIREMENTS = ["fakesnow[server]==0.12.1", "snowflake-connector-python==4.8.1", "sqlglotc==30.22.0"]


def install():
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--no-compile", *REQUIREMENTS]
    install_once(ENVIRONMENT, REQUIREMENTS, [[sys.executable, "-m", "venv", ENVIRONMENT], pip])


@cache
def _server():
    """One for each test process, which it cannot outlive: it ends when its input pipe closes."""
    install()
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
    process = subprocess.Popen(
        [PYTHON, Path(__file__).with_name("serve_fakesnow.py")],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environment | {"SNOWFLAKE_DISABLE_PLATFORM_DETECTION": "true"},
    )
    return process, int(process.stdout.readline())


def stand_in_profile():
    """A database that no other test uses. The first login creates it, and drops the one before."""
    return {
        "type": "snowflake",
        "account": "test",
        "user": "tester",
        "password": "not-a-password",
        "host": "127.0.0.1",
        "port": _server()[1],
        "protocol": "http",
        "database": f"db_{uuid4().hex[:8]}",
        "schema": "dev",
        "threads": 1,
    }


def connector_4():
    """Variables for a process that should import fakesnow's version of the connector."""
    install()
    return {"PYTHONPATH": str(next(ENVIRONMENT.glob("lib/*/site-packages")))}


if __name__ == "__main__":
    install()
