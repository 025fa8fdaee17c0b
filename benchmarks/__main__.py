"""Time tui-transform beside dbt. Run nothing else meanwhile."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import suites
from benchmarks.synthetic import write_project
from benchmarks.timing import installed_dbt

# A child's peak memory counts what its parent held, so the suites that load data here come last.
SUITES = ["commands", "growth", "reviewing", "screen", "language-server", "reuse", "large-data"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SUITES, default=SUITES)
    parser.add_argument(
        "--models", type=int, default=2000, help="the size of the project for `commands` and `reviewing`"
    )
    parser.add_argument(
        "--projects", nargs="+", type=Path, help="time these instead; each needs its profiles.yml"
    )
    parser.add_argument("--dbt", type=Path, help="a dbt executable; by default one is installed in .venv-dbt")
    arguments = parser.parse_args()
    for suite in ["projects"] if arguments.projects else sorted(arguments.only, key=SUITES.index):
        with tempfile.TemporaryDirectory() as folder:
            run(suite, arguments, Path(folder))


def run(suite: str, arguments: argparse.Namespace, scratch: Path) -> None:
    if suite == "growth":
        suites.growth(scratch)
    elif suite == "reviewing":
        suites.reviewing(scratch, arguments.models)
    elif suite == "reuse":
        suites.reuse(scratch)
    elif suite == "screen":
        for models in (2000, 10_000):
            project = write_project(scratch / str(models), models)
            subprocess.run([sys.executable, Path(__file__).with_name("screen.py"), project], check=True)
    elif suite == "language-server":
        project = write_project(scratch, arguments.models)
        subprocess.run([sys.executable, Path(__file__).with_name("language_server.py"), project], check=True)
    elif suite == "commands":
        suites.commands(arguments.dbt or installed_dbt(), scratch, arguments.models)
    elif suite == "large-data":
        suites.large_data(arguments.dbt or installed_dbt(), scratch)
    else:
        suites.own_projects(arguments.dbt or installed_dbt(), scratch, arguments.projects)


main()
