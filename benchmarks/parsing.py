"""Parsing and compiling any project, with the same number of runs on both sides."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median_low

from benchmarks import edits
from benchmarks.timing import Contestant, Timing, print_comparison, print_comparison_heading, print_heading


def parsing(engines: Sequence[Path], scratch: Path, folders: list[Path], runs: int) -> None:
    """Cold, then after one edit of each kind. Last, the same edits in a live process."""
    live = {}
    print_comparison_heading("`parse`")
    for folder in folders:
        both = _warmed(engines, folder, scratch)
        live[folder.name] = _live_times(both[1].folder, scratch)
        print_comparison(f"{folder.name}, cold", _medians(both, Contestant.start_cold, "parse", runs))
        for kind, (name, _) in live[folder.name].items():
            timings = _medians(both, partial(_edit, kind, name), "parse", runs)
            print_comparison(f"{folder.name}, {kind}", timings)
    print_heading("Milliseconds from an edit to its manifest", *edits.KINDS)
    for name, times in live.items():
        cells = (f"{times[kind][1] * 1000:.0f}" if kind in times else "" for kind in edits.KINDS)
        print(f"| {name} | {' | '.join(cells)} |")


def compiling(engines: Sequence[Path], scratch: Path, folders: list[Path], runs: int) -> None:
    print_comparison_heading("`compile`, cold")
    for folder in folders:
        both = _warmed(engines, folder, scratch)
        print_comparison(folder.name, _medians(both, Contestant.start_cold, "compile", runs))


def _warmed(engines: Sequence[Path], folder: Path, scratch: Path) -> list[Contestant]:
    both = [Contestant(engine, folder.resolve(), scratch) for engine in engines]
    both[1].time("parse")  # writes our bytecode
    return both


def _medians(
    both: list[Contestant], prepare: Callable[[Contestant], None], command: str, runs: int
) -> list[Timing]:
    def time(contestant: Contestant) -> Timing:
        prepare(contestant)
        return contestant.time(command)

    return [median_low(time(contestant) for _ in range(runs)) for contestant in both]


def _edit(kind: str, name: str, contestant: Contestant) -> None:
    file, text = edits.edited(kind, contestant.folder / name)
    file.write_text(text)


def _live_times(folder: Path, scratch: Path) -> dict[str, tuple[str, float]]:
    """By kind of edit, the file and the seconds. Apart, or its memory would count for both."""
    environment = os.environ | {"XDG_CACHE_HOME": str(scratch / "live")}
    output = subprocess.check_output([sys.executable, edits.__file__, folder], env=environment)
    return {kind: (name, seconds) for kind, (name, seconds) in json.loads(output).items()}
