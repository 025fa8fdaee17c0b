"""A small dbt project on disk, and ways to run it."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from textwrap import dedent

import duckdb
import yaml

from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.events import Message, NodeFinished, RunFinished, SqlSent
from tui_transform.engine.core.request import ProjectOptions, RunRequest

COMMAND = [sys.executable, "-m", "tui_transform"]
DEMO = Path(__file__).parents[1] / "demo_project"
TABLES = "select table_name from information_schema.tables where table_schema = 'main' order by 1"
# For a worker, which outlives a failed test: an endless computation would keep a core for good.
SLOW_QUERY = "select count(sleep_ms(120000)) as n"
NO_DOWNLOADS = {"autoinstall_known_extensions": False}
# Only a crash of the machine could tell that nothing waits for the disk.
DUCKDB = {"type": "duckdb", "path": "db.duckdb", "config_options": NO_DOWNLOADS | {"fsync_mode": "none"}}
_ATTACHED = "select database_name from duckdb_databases() where path is not null"


@dataclass
class Run:
    events: list
    finished: RunFinished

    @property
    def results(self):
        """Each node's result by its name: `model.shop.orders` is `orders`."""
        results = [event.result for event in self.events if isinstance(event, NodeFinished)]
        return {_name(result.unique_id): result for result in results}

    @property
    def statuses(self):
        return {name: str(result.status) for name, result in self.results.items()}

    @property
    def statements(self):
        return [event.sql for event in self.events if isinstance(event, SqlSent)]

    @property
    def text(self):
        """Every message and error that a user would read."""
        messages = [event.text for event in self.events if isinstance(event, Message)]
        results = [str(result.problem or result.message) for result in self.results.values()]
        return "\n".join([*messages, *results, *map(str, self.finished.problems)])


def _name(unique_id):
    kind, _, name = unique_id.split(".", 2)
    return name.split(".")[0] if kind == "test" else name


@cache
def _idle_duckdb():
    return duckdb.connect(config=DUCKDB["config_options"])


class SampleProject:
    """The project `shop`, on the DuckDB file `db.duckdb`, with the targets `dev` and `prod`."""

    def __init__(self, root):
        self.root = root
        self.configure()
        self.profile()

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        return self

    def configure(self, settings=None):
        document = {"name": "shop", "profile": "shop", **(settings or {})}
        return self.write({"dbt_project.yml": yaml.safe_dump(document, sort_keys=False)})

    def profile(self, **keys):
        dev = DUCKDB | {"threads": 2} | keys
        outputs = {"dev": dev, "prod": dev | {"schema": "prod"}}
        return self.write({"profiles.yml": yaml.safe_dump({"shop": {"target": "dev", "outputs": outputs}})})

    def options(self, **options):
        return ProjectOptions(project_dir=str(self.root), profiles_dir=str(self.root), **options)

    def workspace(self, **options):
        from tui_transform.engine.run.open_project import OpenProject

        workspace = OpenProject(self.options(**options))
        workspace.load()
        return workspace

    def run(self, command=Command.BUILD, select=(), *, exit_code=0, vars=None, target=None, **fields):
        """Run a command in this process, and check its exit code."""
        from tui_transform.engine.run.open_project import OpenProject

        request = RunRequest(
            command=Command(command), select=(select,) if isinstance(select, str) else select, **fields
        )
        workspace, events = OpenProject(self.options(vars=vars or {}, target=target)), []
        try:
            run = Run(events, workspace.run(request, events.append))
        finally:
            workspace.release()
        assert run.finished.exit_code == exit_code, run.text
        return run

    def cli(self, arguments, *, exit_code=0, env=None):
        """Run the command line as a real process, check its exit code, and return its output."""
        done = subprocess.run(
            [*COMMAND, *shlex.split(arguments)],
            cwd=self.root,
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        )
        assert done.returncode == exit_code and "Traceback" not in done.stdout, done.stdout
        return done.stdout

    def query(self, sql):
        with self.database() as database:
            return database.execute(sql).fetchall()

    @contextmanager
    def database(self):
        """To attach a file takes a tenth as long as to start DuckDB on it."""
        path = self.root / "db.duckdb"
        with _idle_duckdb().cursor() as cursor:
            try:
                cursor.execute(f"attach $${path}$$ as db; use db")
            except duckdb.ResourceInUseException:  # this process has it open, and so shares it
                with duckdb.connect(path, config=DUCKDB["config_options"]) as shared:
                    yield shared
                return
            try:
                yield cursor
            finally:
                cursor.close()
                for (name,) in _idle_duckdb().execute(_ATTACHED).fetchall():
                    _idle_duckdb().execute(f"detach {name}")
                _idle_duckdb().execute("pragma enable_checkpoint_on_shutdown")  # a test may turn it off

    def columns(self, table):
        where = f"where table_name = '{table}' order by ordinal_position"
        return [name for (name,) in self.query(f"select column_name from information_schema.columns {where}")]

    def comments(self):
        listed = self.query("select table_name, comment from duckdb_tables()")
        listed += self.query("select view_name, comment from duckdb_views()")
        return {name: comment for name, comment in listed if comment}

    def artifact(self, name):
        return json.loads((self.root / "target" / name).read_text())


def copy_demo(root):
    """Without what a build of it has left."""
    shutil.copytree(
        DEMO, root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("target", "logs", "*.duckdb*")
    )


def edit(project, name, old, new):
    text = (project.root / name).read_text()
    assert old in text
    (project.root / name).write_text(text.replace(old, new))


def git_in(folder, *arguments):
    settings = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    done = subprocess.run(["git", *settings, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def git(project, *arguments):
    return git_in(project.root, *arguments)
