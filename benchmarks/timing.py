"""Timing whole processes, each engine on its own copy of a project."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

OURS = Path(sys.executable).with_name("tui-transform")
_DBT_ENVIRONMENT = Path(__file__).parents[1] / ".venv-dbt"
_DBT_PACKAGES = ("dbt-core==1.12.8", "dbt-duckdb==1.12.0", "duckdb==2.0.1")


class Timing(NamedTuple):
    seconds: float
    mebibytes: float


def installed_dbt() -> Path:
    """Real dbt, in an environment of its own, which is made on first use."""
    executable = _DBT_ENVIRONMENT / "bin/dbt"
    if not executable.exists():
        subprocess.run([sys.executable, "-m", "venv", _DBT_ENVIRONMENT], check=True)
        python = _DBT_ENVIRONMENT / "bin/python"
        subprocess.run([python, "-m", "pip", "install", "--quiet", "uv"], check=True)
        # dbt's optional second parser downloads a binary as it installs, and is not timed here.
        overrides = _DBT_ENVIRONMENT / "overrides.txt"
        overrides.write_text("dbt-core-experimental-parser ; sys_platform == 'never'\n")
        flags = ["--quiet", "--compile-bytecode", "--python", str(python), "--overrides", str(overrides)]
        subprocess.run([python, "-m", "uv", "pip", "install", *flags, *_DBT_PACKAGES], check=True)
    return executable


class Contestant:
    def __init__(self, executable: Path, source: Path, scratch: Path) -> None:
        self._executable = executable
        self._source = source
        self.folder = Path(tempfile.mkdtemp(dir=scratch), source.name)
        self.start_cold()

    def start_cold(self) -> None:
        """No target folder, no warehouse, and no cache."""
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self._source, self.folder)

    def edit(self, path: Path) -> None:
        with (self.folder / path).open("a") as file:
            file.write("\n-- changed\n")

    def time(self, command: str, worst_exit_code: int = 0, executable: Path | None = None) -> Timing:
        homes = {
            name: str(self.folder / ".user") for name in ("XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME")
        }
        environment = os.environ | homes | {"DBT_PROFILES_DIR": str(self.folder), "DO_NOT_TRACK": "1"}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        with tempfile.TemporaryFile("w+") as output:
            began = time.perf_counter()
            arguments = [str(executable or self._executable), *shlex.split(command)]
            process = subprocess.Popen(
                arguments, cwd=self.folder, env=environment, stdout=output, stderr=output
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - began
            process.returncode = os.waitstatus_to_exitcode(status)
            if not 0 <= process.returncode <= worst_exit_code:
                output.seek(0)
                sys.exit(f"{output.read()[-2000:]}\n`{self._executable.name} {command}` failed")
        return Timing(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def print_heading(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n|---|{'---:|' * (len(columns) - 1)}")


def print_comparison_heading(subject: str) -> None:
    print_heading(subject, "dbt s", "Ours s", "Ratio", "dbt MiB", "Ours MiB")


def print_comparison(label: str, timings: Sequence[Timing]) -> None:
    dbt, ours = timings
    ratio = dbt.seconds / ours.seconds
    print(
        f"| {label} | {dbt.seconds:.1f} | {ours.seconds:.2f} | {ratio:.1f} | "
        f"{dbt.mebibytes:.0f} | {ours.mebibytes:.0f} |",
        flush=True,
    )
