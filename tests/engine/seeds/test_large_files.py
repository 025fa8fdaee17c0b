"""A file that is read in blocks, or proved plain, gives just what it would give if it were read whole."""

import random
import tracemalloc
from itertools import product

import pytest

from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.files.project_files import ProjectFiles
from tui_transform.engine.seeds import blocks, layout, spool
from tui_transform.engine.seeds.dates import moment_kind
from tui_transform.engine.seeds.plain import form_of
from tui_transform.engine.seeds.reading import read_seed_file
from tui_transform.engine.seeds.table import Kind

USUAL = [
    ["1", "-20", "0", "999999999"],
    ["1", "3000000000", "-999999999999999999"],
    ["1.5", "2", "-0.25", "1234567.1234567", "1.234"],
    ["1.234", "5.000", "7"],
    ["true", "FALSE"],
    ["2024-02-29", "1999-12-31"],
    ["2024-01-02 03:04:05"],
    ["2024-01-02T03:04:05.5Z", "2024-01-02T03:04:05"],
    ["2024-01-02T03:04:05+02:00", "2024-01-02T03:04:05Z"],
    ["tea", " é ", "007", "#", "\\", "a,b;c", 'say "hi" ', "two\nlines", "a\r\n\r\nb\rc", "Null", "12"],
    ["555 123 456"],
    ["1,5", "1.234,5"],
    ["$5", "$1,200.50"],
    ["01/02/2024", "03/02/2024"],
    [""],
]
ODD = [
    *(
        "",
        "null",
        "NULL",
        "Null",
        " 1",
        "01",
        "+1",
        "1.0",
        "1e3",
        "1,5",
        "1,234",
        "NaN",
        "2147483648",
        "x",
        "$5",
    ),
    *(
        "9223372036854775808",
        "0.10000000000000001",
        "9007199254740.993",
        "2023-02-29",
        "2024-1-2",
        "13/02/2024",
    ),
    *(
        "2024-01-02 24:00:00",
        "2024-01-02T03:04:05.1234567",
        "0000-01-01",
        "fal\u017fe",
        "1\u00a0200",
        "\u0663",
    ),
]
COMMAS = ["1,5", "-0,25", "12", "1.234,5", "12.345.678", "1234,125"]
DAMAGE = ['"', ' "a" ', "\n", "\r", "\r\n", ",", ";", " ", "\n\n"]
TYPES = ["text", "bigint", "double", "decimal(9, 2)", "date", "timestamp", "boolean", "varchar[]"]


def random_seed(rng):
    """Its text, its configured delimiter and its declared types."""
    delimiter = rng.choice(",,;\t|")
    pools = [rng.choice(USUAL) for _ in range(rng.randint(1, 3))]
    rows = [[rng.choice([*pool * 4, "", "null"]) for pool in pools] for _ in range(rng.randint(8, 30))]
    if rng.random() < 0.5:
        rng.choice(rows)[rng.randrange(len(pools))] = rng.choice(ODD)

    def written(value):
        is_quoted = rng.random() < 0.1 or any(mark in value for mark in f'{delimiter}"\r\n')
        return '"' + value.replace('"', '""') + '"' if is_quoted else value

    names = [f"c{number}" for number in range(len(pools))]
    newline = rng.choice(["\n", "\n", "\r\n", "\r\n", "\r"])
    text = newline.join(
        delimiter.join(map(written, row)) for row in [names, *rows]
    ) + newline * rng.randrange(3)
    if rng.random() < 0.2:
        place = rng.randrange(len(text))
        text = text[:place] + rng.choice(DAMAGE) + text[place:]
    declared = {name: rng.choice(TYPES) for name in names if rng.random() < 0.25}
    return text, rng.choice([None, delimiter]), declared


def outcome(read, root, delimiter, declared):
    try:
        table = read(ProjectFiles(root), "a.csv", delimiter, declared, amounts=True)
    except TransformError as error:
        return None, str(error.problem())
    columns = [(one.name, one.kind.name, one.scale, list(one.values)) for one in table.columns]
    return table, (columns, len(table), table.warnings, table.locate("'x' is no number"))


def in_small_blocks(monkeypatch, characters):
    monkeypatch.setattr(blocks, "_BLOCK_CHARACTERS", characters)
    monkeypatch.setattr(layout, "_CHUNK_ROWS", 1)
    monkeypatch.setattr(spool, "_BYTES_IN_MEMORY", 200)


def test_blocks_and_the_proof_change_no_type_value_or_error(tmp_path, monkeypatch):
    rng = random.Random(1)
    plain = 0
    for _ in range(1500):
        text, delimiter, declared = random_seed(rng)
        (tmp_path / "a.csv").write_bytes(text.encode())
        _, whole = outcome(read_seed_file, tmp_path, delimiter, declared)
        with monkeypatch.context() as patch:
            in_small_blocks(patch, rng.choice([1, 20, 60]))
            table, in_blocks = outcome(read_seed_file, tmp_path, delimiter, declared)
        assert in_blocks == whole, (text, delimiter, declared)
        plain += bool(table and table.plain)
    assert 100 < plain < 1000


def test_no_odd_value_at_the_end_passes_for_plain(tmp_path, monkeypatch):
    for pool, odd in product(USUAL[:9], ODD):
        (tmp_path / "a.csv").write_bytes("".join(f"1|{value}\n" for value in ["v", *pool * 9, odd]).encode())
        _, whole = outcome(read_seed_file, tmp_path, "|", {})
        with monkeypatch.context() as patch:
            in_small_blocks(patch, 60)
            assert outcome(read_seed_file, tmp_path, "|", {})[1] == whole, (pool, odd)


@pytest.mark.parametrize(("delimiter", "newline"), [(",", "\n"), (";", "\r\n"), ("\t", "\n"), ("|", "\r\n")])
@pytest.mark.also_on_postgres
def test_a_warehouse_gets_the_same_table_from_a_plain_file(project, monkeypatch, delimiter, newline):
    rng = random.Random(2)
    pools = [USUAL[number] for number in (0, 1, 2, 4, 5, 6, 7, 9)]
    rows = [[rng.choice([*pool * 2, "", "null", "NULL"]) for pool in pools] for _ in range(200)]
    lines = [delimiter.join('"' + value.replace('"', '""') + '"' for value in row) for row in rows[:100]]
    lines += [delimiter.join([*row[:-1], rng.choice(USUAL[9][:5])]) for row in rows[100:]]
    content = newline.join([delimiter.join("abcdefgh"), *lines]).encode()
    project.write({"seeds/whole.csv": content, "seeds/plain.csv": content}).run("seed", "whole")
    in_small_blocks(monkeypatch, 4000)
    assert read_seed_file(ProjectFiles(project.root), "seeds/plain.csv", None, {}).plain
    project.run("seed", "plain")
    assert repr(project.query("select * from plain")) == repr(project.query("select * from whole"))


@pytest.mark.parametrize("declared", [{}, {"v": "decimal(18, 3)"}, {"v": "bigint"}, {"v": "date"}])
def test_no_odd_value_at_the_end_passes_for_a_decimal_comma(tmp_path, monkeypatch, declared):
    odds = [*ODD, "1.234", "1.23", "1234.567", "0.123", "1,", ",5", "1,2,3", "1 234,5", "9007199254740,993"]
    plain = 0
    for pool, odd in product((COMMAS, ["1,234", "7"], ["1.234.567"], ["2,0"]), odds):
        lines = ["v;w", *(f"{value};1" for value in [*pool * 9, odd])]
        (tmp_path / "a.csv").write_bytes("\n".join(lines).encode())
        _, whole = outcome(read_seed_file, tmp_path, None, declared)
        with monkeypatch.context() as patch:
            in_small_blocks(patch, 60)
            table, in_blocks = outcome(read_seed_file, tmp_path, None, declared)
        assert in_blocks == whole, (pool, odd)
        plain += bool(table and table.plain)
    assert bool(plain) is (declared.get("v") not in ("bigint", "date"))


@pytest.mark.also_on_postgres
def test_a_warehouse_gets_the_same_numbers_from_decimal_commas(project, monkeypatch):
    values = [*COMMAS, '"3,25"', "", "null"] * 30
    content = "".join(["a;b;c\n", *(f"{value};x.y,z;{value}\n" for value in values)]).encode()
    project.configure({"seeds": {"+column_types": {"c": "decimal(18, 3)"}}})
    project.write({"seeds/whole.csv": content, "seeds/plain.csv": content}).run("seed", "whole")
    in_small_blocks(monkeypatch, 1000)
    table = read_seed_file(ProjectFiles(project.root), "seeds/plain.csv", None, {})
    assert table.plain.format.comma_columns == [0, 2]
    project.run("seed", "plain")
    assert repr(project.query("select * from plain")) == repr(project.query("select * from whole"))


def test_a_refused_value_of_a_plain_file_is_located(project, monkeypatch):
    in_small_blocks(monkeypatch, 100)
    project.configure({"seeds": {"+column_types": {"n": "tinyint"}}})
    project.write({"seeds/a.csv": "id,n\n" + "1,2\n" * 200 + "1,300\n"})
    assert "seeds/a.csv:202" in project.run("seed", exit_code=1).text


def test_only_real_days_are_plain():
    for year, month, day in product(("0000", "1900", "2000", "2023", "2024"), range(14), range(33)):
        value = [f"{year}-{month:02}-{day:02}"]
        assert bool(form_of(value, {Kind.DATE})) == bool(moment_kind(value)), value


@pytest.mark.parametrize("row", ["{0},{0}.5,word {0}\n", "{0};{0},5;word {0}\n"])
def test_memory_does_not_follow_the_size_of_the_file(tmp_path, monkeypatch, row):
    monkeypatch.setattr(blocks, "_BLOCK_CHARACTERS", 2**13)
    monkeypatch.setattr(layout, "_SAMPLE_CHARACTERS", 2**12)
    monkeypatch.setattr(spool, "_BYTES_IN_MEMORY", 2**12)

    def peak(rows):
        header = row.format("n").replace(",5", "")
        (tmp_path / "a.csv").write_text(header + "".join(map(row.format, range(rows))))
        tracemalloc.start()
        try:
            read_seed_file(ProjectFiles(tmp_path), "a.csv", None, {}).write_csv(tmp_path / "copy.csv")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(20_000) < 1.5 * peak(4_000)


def test_lines_of_a_value_that_look_like_rows_stay_in_it(project):
    """The file is long enough for DuckDB to share it among threads."""
    value = "7,b\n" * 2000
    project.write({"seeds/a.csv": ("id,note\n" + f'1,"{value}7,b"\n' * 2500).encode()}).run("seed")
    assert project.query("select count(*), list(distinct note) from a") == [(2500, [f"{value}7,b"])]
