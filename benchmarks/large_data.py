"""Seeds, snapshots and incrementals of millions of rows."""

import shlex
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median_low

from benchmarks.synthetic import write_files
from benchmarks.timing import (
    OURS,
    Contestant,
    Timing,
    print_comparison,
    print_comparison_heading,
    print_heading,
)

EVENTS = """
    select range as id, 'k' || range % 3 as kind, hash(range) % 100000 / 100 as amount,
        timestamp '2025-01-01' + to_seconds(range % 86400) as seen_at
    from range({rows})
"""
_LARGE_PROJECT = {
    "dbt_project.yml": "name: bench\nprofile: bench\n",
    "models/latest.sql": """{{ config(materialized='incremental', unique_key='id') }}
        select * from main.events
        {% if is_incremental() %}where seen_at > (select max(seen_at) from {{ this }}){% endif %}""",
    "snapshots/past.sql": """{% snapshot past %}
        {{ config(unique_key='id', strategy='timestamp', updated_at='seen_at') }}
        select * from main.events {% endsnapshot %}""",
    "models/latest.yml": """models:
      - name: latest
        columns:
          - {name: id, data_tests: [unique, not_null]}
          - {name: kind, data_tests: [not_null, accepted_values: {arguments: {values: [k0, k1, k2]}}]}""",
}
_TENTH_CHANGED = "update events set seen_at = seen_at + interval 2 day where id % 10 = 0"
# What a snapshot must do at the least, with no check of keys, types or the order of times.
_VERSIONS = """select *, md5(id || '|' || seen_at) as dbt_scd_id, seen_at as dbt_updated_at,
    seen_at as dbt_valid_from, null::timestamp as dbt_valid_to"""
_LEAST_FIRST = f"create table past as {_VERSIONS} from events"
_LEAST_LATER = f"""begin;
    create temp table changed as select events.* from events
    left join (from past where dbt_valid_to is null) as old using (id)
    where old.id is null or old.dbt_valid_from < events.seen_at;
    update past set dbt_valid_to = changed.seen_at from changed
    where past.id = changed.id and dbt_valid_to is null;
    insert into past {_VERSIONS} from changed;
    commit"""
_RUN_SQL = "import duckdb, sys; duckdb.connect('bench.duckdb').execute(sys.argv[1]).close()"


def _sql(contestant: Contestant, statements: str) -> Timing:
    """In a process of its own, since a child's peak memory counts what its parent held."""
    return contestant.time(shlex.join(["-c", _RUN_SQL, statements]), executable=Path(sys.executable))


def _project(scratch: Path, statements: str) -> Path:
    write_files(folder := scratch / "large", _LARGE_PROJECT | {"seeds/.keep": ""})
    maker = Contestant(OURS, folder, scratch)
    _sql(maker, statements)
    return maker.folder


def _medians(runs: int, measure: Callable[[], Sequence[Timing]]) -> list[Timing]:
    return [median_low(timings) for timings in zip(*(measure() for _ in range(runs)), strict=True)]


def seeds(dbt: Path, scratch: Path, runs: int) -> None:
    def project(rows: int, columns: str = "*", delimiter: str = ",") -> Path:
        query = f"select {columns} from ({EVENTS.format(rows=rows)})"
        return _project(scratch, f"copy ({query}) to 'seeds/sales.csv' (delimiter '{delimiter}')")

    def cold(source: Path, *engines: Path) -> list[Timing]:
        return _medians(
            runs, lambda: [Contestant(engine, source, scratch).time("seed") for engine in engines]
        )

    print_comparison_heading("`seed`, cold")
    print_comparison("1 million rows", cold(project(10**6), dbt, OURS))
    print_heading("`seed`, cold", "File MB", "Seconds", "MiB")
    for label, source in {
        "5.5 million rows": project(5_500_000),
        "1 million rows with decimal commas": project(
            10**6, "* replace (replace(amount::text, '.', ',') as amount)", ";"
        ),
    }.items():
        [(seconds, mebibytes)] = cold(source, OURS)
        size = (source / "seeds/sales.csv").stat().st_size / 10**6
        print(f"| {label} | {size:.0f} | {seconds:.2f} | {mebibytes:.0f} |", flush=True)


def snapshots(scratch: Path, runs: int) -> None:
    """Beside a process that sends only the SQL that the job needs."""
    source = _project(scratch, f"create table events as {EVENTS.format(rows=10**7)}")
    least, ours = both = [Contestant(OURS, source, scratch) for _ in range(2)]

    def measure() -> list[Timing]:
        for contestant in both:
            contestant.start_cold()
        first = [_sql(least, _LEAST_FIRST), ours.time("snapshot")]
        for contestant in both:
            _sql(contestant, _TENTH_CHANGED)
        return [*first, _sql(least, _LEAST_LATER), ours.time("snapshot")]

    timings = _medians(runs, measure)
    print_heading(
        "Snapshot of 10 million rows", "Least SQL s", "Ours s", "Ratio", "Least SQL MiB", "Ours MiB"
    )
    for label, (bare, whole) in {
        "First run": timings[:2],
        "A tenth of the rows changed": timings[2:],
    }.items():
        times = f"{bare.seconds:.2f} | {whole.seconds:.2f} | {whole.seconds / bare.seconds:.2f}"
        print(f"| {label} | {times} | {bare.mebibytes:.0f} | {whole.mebibytes:.0f} |", flush=True)


def beside_dbt(dbt: Path, scratch: Path) -> None:
    source = _project(scratch, f"create table events as {EVENTS.format(rows=10**7)}")
    both = [Contestant(engine, source, scratch) for engine in (dbt, OURS)]

    def compare(label: str, command: str) -> None:
        print_comparison(label, [contestant.time(command) for contestant in both])

    for contestant in both:
        contestant.time("parse")
    print_comparison_heading("Large data")
    compare("Incremental, 10 million rows, first run", "run")
    compare("Snapshot, first run", "snapshot")
    for contestant in both:
        _sql(contestant, _TENTH_CHANGED)
    compare("Incremental, a tenth of the rows changed", "run")
    compare("Snapshot, a tenth of the rows changed", "snapshot")
    compare("Four tests", "test")
