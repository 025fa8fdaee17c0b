"""Time the screen through a real pseudo-terminal: python benchmarks/screen.py PROJECT

It works on a copy of the project, which must have its profiles.yml and build into a file of its own.
A key's time runs from its byte being written to the arrival of the frame that shows its effect.
"""

import argparse
import fcntl
import os
import pty
import re
import select
import shutil
import struct
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path
from statistics import median, quantiles

from tui_transform.engine.history.store import History

COLUMNS = 160
ROWS = 45
FOLDERS_WALKED = 12
STEPS_IN_A_FOLDER = 8
QUIET = 0.12  # seconds without output, after which the screen counts as settled
IDLE = 5
PATIENCE = 120
ESCAPE_SEQUENCE = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]")


class Terminal:
    def __init__(self, project: Path) -> None:
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
        self.started = time.perf_counter()
        self._process = subprocess.Popen(
            [sys.executable, "-m", "tui_transform"], cwd=project, stdin=slave, stdout=slave, stderr=slave
        )
        os.close(slave)

    def read(self, timeout: float) -> bytes:
        ready = select.select([self._master], [], [], timeout)[0]
        return os.read(self._master, 1 << 20) if ready else b""

    def wait_for(self, text: str) -> float:
        """When the frame with this text in it had all arrived."""
        seen = b""
        deadline = time.perf_counter() + PATIENCE
        while text.encode() not in ESCAPE_SEQUENCE.sub(b"", seen):
            if time.perf_counter() > deadline:
                raise SystemExit(f"The screen never showed {text!r}.")
            seen = seen[-1000:] + self.read(1)
        arrived = time.perf_counter()
        while self.read(0.001):
            arrived = time.perf_counter()
        return arrived

    def settle(self, at_most: float) -> None:
        deadline = time.perf_counter() + at_most
        while self.read(QUIET) and time.perf_counter() < deadline:
            pass

    def press(self, keys: str, shows: str) -> float:
        sent = time.perf_counter()
        os.write(self._master, keys.encode())
        return self.wait_for(shows) - sent

    def quit(self) -> None:
        os.write(self._master, b"\x03qc")  # close a dialog or cancel the run, and quit
        try:
            while self._process.poll() is None:
                self.read(0.1)
        except OSError:  # the terminal closes with the process
            self._process.wait()
        os.close(self._master)


def launch(project: Path) -> tuple[Terminal, float]:
    terminal = Terminal(project)
    return terminal, terminal.wait_for("1 Project") - terminal.started


def walks(project: Path) -> list[list[Path]]:
    """Runs of models that are neighbours in the tree, from all over the project."""
    folders = sorted({file.parent for file in (project / "models").rglob("*.sql")})
    runs = [sorted(folder.glob("*.sql"), key=lambda file: file.stem) for folder in folders]
    runs = [run[:STEPS_IN_A_FOLDER] for run in runs if len(run) > 1]
    return runs[:: max(len(runs) // FOLDERS_WALKED, 1)][:FOLDERS_WALKED]


def key_times(terminal: Terminal, runs: list[list[Path]]) -> list[float]:
    """Find a model, walk down from it, widen the selection and visit other panes."""
    times = []
    for first, *others in runs:
        name = first.stem
        steps = [("f", " Find "), (name[:2], name[:2]), *((name[n], name[: n + 1]) for n in range(2, 6))]
        steps += [(name[6:], name), ("\r", first.name), *(("j", model.name) for model in others)]
        last = others[-1].stem
        steps += [("+", f"+{last}"), ("+", f"{last}+"), ("+", f"+{last}+"), ("+", last)]
        for keys, shows in [*steps, ("3", " parent"), ("2", " open"), ("1", " build")]:
            elapsed = terminal.press(keys, shows) if keys else 0
            times += [elapsed] * (len(keys) == 1)
            terminal.settle(QUIET)
    return times


def data_times(terminal: Terminal, model: Path) -> list[float]:
    """Type a query that is completed as it grows, walk through its rows, and type in the palette."""
    sql = f"select * from {{{{ ref('{model.stem}') }}}}"
    steps = [("S", " Query "), *((sql[n], sql[max(n - 2, 0) : n + 1].strip()) for n in range(len(sql)))]
    times = [_timed(terminal, *step) for step in steps]
    terminal.press("\x15select range as n, range * 7 as m from range(10000)\r", "of 10,000")
    times += [_timed(terminal, "\x04", "\u2502") for _ in range(10)]
    line = "build -s +orders"
    steps = [(":", " Commands "), *((line[n], line[: n + 1].strip()) for n in range(len(line)))]
    times += [_timed(terminal, *step) for step in steps]
    terminal.press("\x031", " build")
    return times


def _timed(terminal: Terminal, key: str, shows: str) -> float:
    terminal.settle(QUIET)
    return terminal.press(key, shows)


def save_times(terminal: Terminal, model: Path) -> list[float]:
    terminal.press(f"f{model.stem}\r", model.name)
    text = model.read_text()
    times = []
    for number in range(100, 120):
        time.sleep(0.5)
        terminal.settle(2)
        saved = time.perf_counter()
        model.write_text(f"-- {{{{ 'save' ~ {number} }}}}\n{text}")
        times.append(terminal.wait_for(f"save{number}") - saved)
    return times


def idle_bytes(terminal: Terminal) -> int:
    time.sleep(1)
    terminal.settle(5)
    deadline = time.perf_counter() + IDLE
    sent = 0
    while (left := deadline - time.perf_counter()) > 0:
        sent += len(terminal.read(left))
    return sent


def spread(times: list[float]) -> str:
    p95 = quantiles(times, n=20, method="inclusive")[-1]
    return f"median {median(times) * 1000:.0f} ms, p95 {p95 * 1000:.0f} ms, of {len(times)}"


def measure(project: Path) -> None:
    launches = []
    for _ in range(4):  # the first fills the caches
        terminal, elapsed = launch(project)
        launches.append(elapsed)
        time.sleep(1)
        terminal.quit()
    print(f"Launch to a usable tree, warm   {median(launches[1:]):.2f} s (cold: {launches[0]:.2f} s)")
    terminal = launch(project)[0]
    runs = walks(project)
    try:
        print(f"Bytes sent in {IDLE} idle seconds    {idle_bytes(terminal)}")
        print(f"Key to repaint                  {spread(key_times(terminal, runs))}")
        print(f"The same in a query and its rows {spread(data_times(terminal, runs[0][0]))}")
        print(f"Save to fresh compiled SQL      {spread(save_times(terminal, runs[len(runs) // 2][0]))}")
        terminal.press("B", "waiting")
        times = key_times(terminal, runs[::3])
        caveat = "" if History(project).live_runs() else " (the build ended first)"
        print(f"Key to repaint during a build   {spread(times)}{caveat}")
    finally:
        terminal.quit()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    source = parser.parse_args().project
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        project = Path(scratch, "project")
        shutil.copytree(source, project, ignore=shutil.ignore_patterns("target", "logs", "*.duckdb*"))
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.update(TERM="xterm-256color", COLORTERM="truecolor")
        os.environ.update({f"XDG_{kind}_HOME": f"{scratch}/{kind}" for kind in ("CACHE", "STATE", "CONFIG")})
        print(f"{len(list((project / 'models').rglob('*.sql'))):,} models, at {COLUMNS}x{ROWS}")
        measure(project)
        # The scratch folder must outlast the cancelled run.
        subprocess.run([sys.executable, "-m", "tui_transform", "attach"], cwd=project, capture_output=True)


if __name__ == "__main__":
    main()
