"""Time tui-transform beside dbt. Run nothing else meanwhile."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import large_data, parsing, suites
from benchmarks.synthetic import write_project
from benchmarks.timing import OURS, installed_dbt

# A child's peak memory counts what its parent held, so the suite that loads data here comes last.
SUITES = [
    *("commands", "growth", "reviewing", "check", "screen", "language-server"),
    *("seeds", "snapshots", "large-data", "reuse"),
]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SUITES, default=SUITES)
    parser.add_argument(
        "--models", type=int, default=2000, help="the size of the project for `commands` and `reviewing`"
    )
    parser.add_argument(
        "--projects", nargs="+", type=Path, help="time these instead; each needs its profiles.yml"
    )
    parser.add_argument("--parse", nargs="+", type=Path, help="time only parsing these, cold and after edits")
    parser.add_argument("--compile", nargs="+", type=Path, help="time only a cold compile of these")
    parser.add_argument(
        "--runs", type=int, default=1, help="of each side: --parse, --compile, commands, seeds, snapshots"
    )
    parser.add_argument("--engine", type=Path, default=OURS, help="our executable, for those two")
    parser.add_argument("--dbt", type=Path, help="a dbt executable; by default one is installed in .venv-dbt")
    arguments = parser.parse_args()
    given = [suite for suite in ("projects", "parse", "compile") if getattr(arguments, suite)]
    for suite in given or sorted(arguments.only, key=SUITES.index):
        with tempfile.TemporaryDirectory() as folder:
            run(suite, arguments, Path(folder))


def run(suite: str, arguments: argparse.Namespace, scratch: Path) -> None:
    if suite == "growth":
        suites.growth(scratch)
    elif suite == "reviewing":
        suites.reviewing(scratch, arguments.models)
    elif suite == "check":
        suites.checking(scratch, arguments.models)
    elif suite == "reuse":
        suites.reuse(scratch)
    elif suite == "screen":
        for models in (2000, 10_000):
            project = write_project(scratch / str(models), models)
            subprocess.run([sys.executable, Path(__file__).with_name("screen.py"), project], check=True)
    elif suite == "language-server":
        project = write_project(scratch, arguments.models)
        subprocess.run([sys.executable, Path(__file__).with_name("language_server.py"), project], check=True)
    elif suite in ("parse", "compile"):
        measure = parsing.parsing if suite == "parse" else parsing.compiling
        engines = [arguments.dbt or installed_dbt(), arguments.engine]
        measure(engines, scratch, getattr(arguments, suite), arguments.runs)
    elif suite == "commands":
        suites.commands(arguments.dbt or installed_dbt(), scratch, arguments.models, arguments.runs)
    elif suite == "large-data":
        large_data.beside_dbt(arguments.dbt or installed_dbt(), scratch)
    elif suite == "seeds":
        large_data.seeds(arguments.dbt or installed_dbt(), scratch, arguments.runs)
    elif suite == "snapshots":
        large_data.snapshots(scratch, arguments.runs)
    else:
        suites.own_projects(arguments.dbt or installed_dbt(), scratch, arguments.projects)


main()
