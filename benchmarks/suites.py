"""What is timed. Each suite prints a Markdown table for docs/performance.md."""

from pathlib import Path
from statistics import median_low

from benchmarks.large_data import EVENTS
from benchmarks.synthetic import SHAPES, write_files, write_project
from benchmarks.timing import (
    OURS,
    Contestant,
    Timing,
    print_comparison,
    print_comparison_heading,
    print_heading,
)

# Each is timed cold, from a fresh copy, or else after one model is edited.
_COMMANDS = (
    ("parse", True),
    ("parse", False),
    ("ls --select +{model}+", False),
    ("compile", True),
    ("build", True),
    ("build --select {model}", False),
    ("show --select {model}", False),
    ("test", False),
    ("docs generate", False),
)

_REVIEWING = (
    "lineage --select +{model}+",
    "lineage --column {model}.price",
    "lineage --column sales_0.price",
    "diff --select {model}",
    "orphans",
    "run --dry-run",
    "build --dry-run",
)

_REUSE_PROJECT = {
    "dbt_project.yml": "name: bench\nprofile: bench\nmodels: {+materialized: table}\n",
    "models/sources.yml": "sources: [{name: main, tables: [{name: events}, {name: kinds}]}]",
}
_TOTALS = """
    select kind, id % BUCKETS as bucket, count(*) as events, sum(amount * rate) as amount
    from {{ source('main', 'events') }} join {{ source('main', 'kinds') }} using (kind)
    group by all
"""


def commands(dbt: Path, scratch: Path, models: int, runs: int) -> None:
    project = write_project(scratch / "synthetic", models)
    edited = sorted(project.glob("models/*/*.sql"))[models // 2].relative_to(project)
    both = [Contestant(engine, project, scratch) for engine in (dbt, OURS)]
    both[1].time(f"build --select +{edited.stem} --indirect-selection cautious")  # writes our bytecode

    def median(contestant: Contestant, command: str, cold: bool) -> Timing:
        timings = []
        for _ in range(runs):
            contestant.start_cold() if cold else contestant.edit(edited)
            timings.append(contestant.time(command.format(model=edited.stem)))
        return median_low(timings)

    print_comparison_heading(f"{models:,} models")
    for command, cold in _COMMANDS:
        label = f"`{command.format(model='m')}`{', cold' if cold else ''}"
        print_comparison(label, [median(contestant, command, cold) for contestant in both])


def reviewing(scratch: Path, models: int) -> None:
    """The commands that dbt does not have."""
    ours = Contestant(OURS, write_project(scratch / "synthetic", models), scratch)
    model = f"model_{models // 2:05}"
    ours.time("build")
    ours.time("parse")  # the files were too new for the first parse to be trusted
    print_heading(f"{models:,} models", "Seconds")
    for command in _REVIEWING:
        print(
            f"| `{command.format(model='m')}` | {ours.time(command.format(model=model)).seconds:.2f} |",
            flush=True,
        )


def checking(scratch: Path, models: int) -> None:
    ours = Contestant(OURS, write_project(scratch / "synthetic", models), scratch)
    model = next(ours.folder.rglob(f"model_{models // 2:05}.sql")).relative_to(ours.folder)
    print_heading(f"`check`, {models:,} models", "Seconds")
    print(f"| Cold, with the parse | {ours.time('check').seconds:.2f} |")
    ours.time("check")  # the files were too new for the first parse to be trusted
    print(f"| Nothing changed | {ours.time('check').seconds:.2f} |")
    ours.edit(model)
    print(f"| After an edit to a model | {ours.time('check').seconds:.2f} |", flush=True)


def growth(scratch: Path) -> None:
    print_heading("Cold", "1,000 s", "10,000 s", "Growth", "1,000 MiB", "10,000 MiB", "Growth")
    for shape in SHAPES:
        sizes = [
            Contestant(OURS, write_project(scratch / f"{shape}{n}", n, shape), scratch)
            for n in (1000, 10_000)
        ]
        for command in ("parse", "compile", "build"):
            for contestant in sizes:
                contestant.start_cold()
            cells = [
                f"{small:.{digits}f} | {large:.{digits}f} | {large / small:.1f}"
                for digits, small, large in zip(
                    (2, 0), *(contestant.time(command) for contestant in sizes), strict=True
                )
            ]
            print(f"| `{command}`, {shape} | {' | '.join(cells)} |", flush=True)


def reuse(scratch: Path) -> None:
    """Fifty tables that each join and group one large source."""
    import duckdb

    files = {f"models/totals_{n}.sql": _TOTALS.replace("BUCKETS", str(100 + n)) for n in range(50)}
    write_files(project := scratch / "reuse", files | _REUSE_PROJECT)
    with duckdb.connect(project / "bench.duckdb") as database:
        database.execute(f"create table events as {EVENTS.format(rows=10**7)}")
        database.execute("create table kinds as select 'k' || range as kind, range + 1 as rate from range(3)")
    ours = Contestant(OURS, project, scratch)

    def measure(label: str, command: str, statement: str = "") -> None:
        if statement:
            with duckdb.connect(ours.folder / "bench.duckdb") as database:
                database.execute(statement)
        print(f"| {label} | {ours.time(command).seconds:.2f} |", flush=True)

    print_heading("50 tables from 10 million rows", "Seconds")
    measure("`build`", "build")
    measure("`build --reuse` after it, which hashes each table once", "build --reuse")
    measure("`build --reuse`, nothing changed", "build --reuse")
    measure("`build --reuse`, after a write to another table", "build --reuse", "create table other (n int)")
    measure("`build --reuse`, one row changed", "build --reuse", "update events set amount = -1 where id = 7")


def own_projects(dbt: Path, scratch: Path, folders: list[Path]) -> None:
    """A whole cold build of each: the commands in its steps.txt, or else `build`."""
    print_comparison_heading("Project")
    for folder in folders:
        listing = folder / "steps.txt"
        steps = listing.read_text().strip().splitlines() if listing.exists() else ["build"]
        totals = []
        for contestant in (Contestant(engine, folder.resolve(), scratch) for engine in (dbt, OURS)):
            seconds, memory = zip(*(contestant.time(step, worst_exit_code=1) for step in steps), strict=True)
            totals.append(Timing(sum(seconds), max(memory)))
        print_comparison(folder.resolve().name, totals)
