"""A real PostgreSQL server on loopback, which the tests start themselves."""

import hmac
import os
import shutil
import socket
import subprocess
import tempfile
import time
import weakref
from base64 import b64encode
from functools import cache
from hashlib import pbkdf2_hmac, sha256
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest

ROLE = "builder"  # an ordinary one, which owns each test's database
SUPERUSER = "admin"
PASSWORD = "not-a-password"

_ADVICE = "PostgreSQL's server programs were not found. On Debian or Ubuntu: apt-get install postgresql"
_SETTINGS = {"listen_addresses": "127.0.0.1", "unix_socket_directories": "", "timezone": "UTC"}
_FAST = {"fsync": "off", "autovacuum": "off", "shared_buffers": "32MB", "jit": "off"}
# The server ends when this shell's input does, so it cannot outlive the tests even if they are killed.
_WATCHDOG = 'cat; "$0" stop -D data -m immediate; rm -rf "$PWD"'


def programs():
    """Their folder. Without it the test is skipped, except in CI."""
    on_path = [Path(found).resolve() for found in [shutil.which("initdb")] if found]
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda one: float(one.parts[-3]))
    if not (found := debian + on_path):
        (pytest.fail if os.getenv("CI") else pytest.skip)(_ADVICE)
    return found[-1].parent


def _verifier():
    """SCRAM's, of one round. The usual 4,096 would be most of what a login costs the client."""
    salted = pbkdf2_hmac("sha256", PASSWORD.encode(), b"salt", 1)
    client, server = (hmac.digest(salted, key, "sha256") for key in (b"Client Key", b"Server Key"))
    salt, stored, server = (b64encode(one).decode() for one in (b"salt", sha256(client).digest(), server))
    return f"SCRAM-SHA-256$1:{salt}${stored}:{server}"


class Server:
    """Most tests share `shared_server()`. One that stops or configures the server makes its own."""

    def __init__(self):
        self._programs = programs()
        self.home = Path(tempfile.mkdtemp(prefix="postgres-"))
        self.data = self.home / "data"
        # It refuses to run as root.
        self._owner = (
            {"user": "postgres", "group": "postgres", "extra_groups": []} if os.geteuid() == 0 else {}
        )
        self.give(self.home)
        watchdog = subprocess.Popen(
            ["sh", "-c", _WATCHDOG, self._programs / "pg_ctl"],
            cwd=self.home,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            **self._owner,
        )
        self.close = weakref.finalize(self, watchdog.communicate)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._run("initdb", "-U", SUPERUSER, "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        (self.data / "pg_hba.conf").write_text(
            f"host all {SUPERUSER} 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        )
        self.configure(port=self.port, **_SETTINGS, **_FAST)
        self.start()
        self.sql(f"create role {ROLE} login password '{_verifier()}'")

    def give(self, path):
        """Make a file the server's own."""
        if self._owner:
            shutil.chown(path, "postgres", "postgres")

    def configure(self, **settings):
        """They hold from the next start."""
        with (self.data / "postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in settings.items())

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", self.data, *arguments]
        done = subprocess.run(command, cwd=self.home, capture_output=True, text=True, **self._owner)
        log = self.home / "log"
        assert done.returncode == 0, done.stdout + done.stderr + (log.read_text() if log.exists() else "")

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log", "log")

    def stop(self, mode="fast"):
        """The mode "immediate" is as good as a crash."""
        self._run("pg_ctl", "stop", "--wait", "--mode", mode)

    def connect(self, database="postgres", user=SUPERUSER):
        return psycopg.connect(
            host="127.0.0.1", port=self.port, dbname=database, user=user, password=PASSWORD, autocommit=True
        )

    def sql(self, sql, database="postgres", user=SUPERUSER):
        with self.connect(database, user) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def wait_for(self, query, database="postgres"):
        """Until it gives a row."""
        deadline = time.monotonic() + 30
        while not (rows := self.sql(query, database)):
            assert time.monotonic() < deadline, f"No rows from: {query}"
            time.sleep(0.02)
        return rows

    def new_role(self, options=""):
        """Roles belong to the whole server, so each gets a name that no other test uses."""
        name = f"role_{uuid4().hex[:8]}"
        self.sql(f"create role {name} login password '{PASSWORD}' {options}")
        return name

    def new_profile(self):
        """On an empty database that no other test uses."""
        database = f"db_{uuid4().hex[:8]}"
        self.sql(f"create database {database} owner {ROLE}")
        login = {"host": "127.0.0.1", "port": self.port, "user": ROLE, "password": PASSWORD}
        return {"type": "postgres", **login, "dbname": database, "schema": "dev", "threads": 2}

    def drop(self, profile):
        self.sql(f"drop database {profile['dbname']} with (force)")


@cache
def shared_server():
    """One for each test process."""
    return Server()
