import pytest

ROWS = "from (values (1, 'a;b', 'x'), (2, null, 'y')) t(id, note, part)"


def external(sql, **config):
    return f"{{{{ config({config | {'materialized': 'external'}!r}) }}}}\n{sql}"


@pytest.mark.parametrize(
    ("config", "file"),
    [
        ({}, "m.parquet"),
        ({"format": "json"}, "m.json"),
        ({"location": "out/{{ target.name }}.csv.gz", "delimiter": ";"}, "out/dev.csv.gz"),
        ({"format": "csv", "options": {"header": False, "NULL": "n/a"}}, "m.csv"),
        ({"options": {"partition_by": "part", "overwrite": True}}, "m/part=x"),
    ],
)
def test_files_are_read_back_as_they_were_written(project, config, file):
    copy = "{{ config(materialized='table') }} select id, note, part from {{ ref('m') }}"
    project.write({"models/m.sql": external(ROWS, **config), "models/copy.sql": copy}).run()
    project.run()
    assert (project.root / file).exists()
    assert project.query("from copy order by id") == [(1, "a;b", "x"), (2, None, "y")]


@pytest.mark.parametrize(
    "config", [{}, {"format": "csv"}, {"format": "json"}, {"options": {"partition_by": "part"}}]
)
def test_no_rows_still_have_columns(project, config):
    count = "{{ config(materialized='table') }} select count(note) + count(*) from {{ ref('m') }}"
    project.write({"models/m.sql": external(ROWS + " where false", **config), "models/n.sql": count}).run()
    assert project.query("from n") == [(0,)]


def test_a_failed_query_leaves_the_file(project):
    project.write({"models/m.sql": external("select 1 as n", format="csv")}).run()
    project.write({"models/m.sql": external("select error('boom') as n", format="csv")}).run(exit_code=1)
    assert (project.root / "m.csv").read_text() == "n\n1\n"


def test_a_failed_hook_puts_the_file_back(project):
    def run(number, hook, exit_code):
        sql = external(f"select {number} as n", location="out/m.csv", post_hook=hook)
        project.write({"models/m.sql": sql}).run(exit_code=exit_code)
        return [file.read_text() for file in (project.root / "out").iterdir()]

    assert run(1, "select nope", 1) == []
    assert run(2, "select 1", 0) == ["n\n2\n"]
    assert run(3, "select nope", 1) == ["n\n2\n"]
    assert run(4, {"sql": "select nope", "transaction": False}, 1) == ["n\n4\n"]


def test_a_database_in_memory_finds_earlier_files(project):
    project.profile(path=":memory:", external_root="lake")
    project.configure({"on-run-start": "{{ register_upstream_external_models() }}"})
    child = external("select n + 1 as n from {{ ref('a') }}", format="csv")
    project.write({"models/a.sql": external("select 1 as n"), "models/b.sql": child}).run(select="a")
    project.run(select="b")
    assert (project.root / "lake/b.csv").read_text() == "n\n2\n"


@pytest.mark.parametrize(
    "config",
    [
        {"format": "csv"},
        {"format": "csv", "options": {"header": False}},
        {"format": "json"},
        {"options": {"partition_by": "code", "overwrite": True}},
    ],
)
def test_earlier_files_keep_their_types(project, config):
    project.profile(path=":memory:").configure({"on-run-start": "{{ register_upstream_external_models() }}"})
    parent = external("select '110' as code, '1.10' as version, 2.50 as price", **config)
    child = external(
        "select typeof(code) || ' ' || version || ' ' || price as v from {{ ref('a') }}", format="csv"
    )
    project.write({"models/a.sql": parent, "models/b.sql": child}).run(select="a")
    assert "guessed" not in project.run(select="b").text
    assert (project.root / "b.csv").read_text() == "v\nVARCHAR 1.10 2.50\n"


@pytest.mark.parametrize(
    "config", [{"format": "csv"}, {"format": "json"}, {"options": {"partition_by": "n", "overwrite": True}}]
)
def test_small_integers_in_text_are_read_as_bigint(project, config):
    rows = "select 100000 as n, 1 as other"
    project.write({"models/m.sql": external(rows, **config)})
    project.write({"models/no_rows.sql": external(f"{rows} where false", **config)}).run()
    assert project.query("select n * n from m") == [(10**10,)]
    assert project.query("select typeof(any_value(n)) from no_rows") == [("BIGINT",)]


def test_nested_integers_are_widened_and_names_are_not(project):
    rows = "select {'INTEGER': [1], 'TINYINT': 2::utinyint} as s, 'INTEGER'::enum('INTEGER') as e"
    project.write({"models/m.sql": external(rows, format="json")}).run()
    assert project.query("select typeof(s.INTEGER), typeof(s.TINYINT), e from m") == [
        ("BIGINT[]", "BIGINT", "INTEGER")
    ]


def test_the_types_of_a_file_that_another_program_replaced_are_not_trusted(project):
    project.profile(path=":memory:").configure({"on-run-start": "{{ register_upstream_external_models() }}"})
    child = external("select m from {{ ref('a') }}", format="csv")
    project.write({"models/a.sql": external("select 1 as n", format="csv"), "models/b.sql": child})
    project.run(select="a")
    assert "are guessed" in project.write({"a.csv": "m\nx\n"}).run(select="b").text
    assert (project.root / "b.csv").read_text() == "m\nx\n"


def test_a_folder_named_like_a_column_does_not_replace_its_values(project):
    location = f"{project.root}/day=1/m.parquet"
    project.write({"models/m.sql": external("select 5 as day", location=location)}).run()
    assert project.query("from m") == [(5,)]


def test_parquet_does_not_round_a_sum(project):
    project.write({"models/m.sql": external("select sum({{ var('n') }}::bigint) as total")})
    project.run(vars={"n": 2**53})
    assert "would round 9007199254740993" in project.run(vars={"n": 2**53 + 1}, exit_code=1).text


def test_sources_may_be_files(project):
    sources = """
        sources:
          - name: raw
            meta: {external_location: "data/{name}.csv"}
            tables:
              - name: one
              - name: two
                config:
                  external_location: "read_csv('data/$name.csv', columns={'n': 'int'})"
                  formatter: template
        """
    sql = "{{ config(materialized='table') }} from {{ source('raw', 'one') }}, {{ source('raw', 'two') }}"
    files = {
        "data/one.csv": "m\n1\n",
        "data/two.csv": "n\n2\n",
        "models/raw.yml": sources,
        "models/m.sql": sql,
    }
    project.write(files).run()
    assert project.query("from m") == [(1, 2)]


def test_a_table_function_takes_parameters(project):
    config = "materialized='table_function', parameters=['a', 'b'], persist_docs={'relation': true}"
    properties = "models: [{name: f, description: Adds.}]"
    project.write(
        {"models/f.sql": f"{{{{ config({config}) }}}} select a + b", "models/f.yml": properties}
    ).run()
    assert project.query("from f(1, 2)") == [(3,)]


def test_a_file_of_the_same_name_in_the_working_folder_is_not_read(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.csv").write_text("n\n9\n")
    project.write({"models/m.sql": external("select 1 as n", format="csv")}).run()
    assert project.query("from m") == [(1,)]


AWKWARD = """from (values
    (1::bigint, '007', '', 12345678901234567890.123::decimal(38, 3), '2024-02-03', ['a,''b', null], '01'),
    (2, '1e3', null, null, 'n/a', [], '2'),
    (3, 'true', ' say "hi",' || chr(10) || '#x ', 0.1, '', null, '2')
) t(id, code, note, amount, day, tags, part)"""
PARTITIONED = {"partition_by": "part", "overwrite": True}


@pytest.mark.parametrize(
    "config",
    [
        {"format": "csv"},
        {"format": "csv", "options": {"header": False, "null": "n/a"}},
        {"format": "csv", "options": PARTITIONED, "csv_read_options": {"auto_detect": True}},
        {"format": "csv", "options": {"partition_by": "part", "append": True}},
        {"format": "json"},
        {"format": "json", "options": {"array": True}},
        {"format": "json", "options": PARTITIONED},
        {"options": PARTITIONED},
        {"options": PARTITIONED | {"write_partition_columns": True}},
    ],
)
def test_values_and_types_survive_the_file(project, config):
    copy = "{{ config(materialized='table') }} from {{ ref('m') }}"
    project.write({"models/m.sql": external(AWKWARD, **config), "models/copy.sql": copy}).run()
    assert project.query("from copy order by id") == project.query(AWKWARD)
    assert project.query("describe copy") == project.query(f"describe {AWKWARD}")


@pytest.mark.parametrize("form", ["csv", "json"])
def test_a_lone_column_keeps_its_nulls(project, form):
    copy = "{{ config(materialized='table') }} from {{ ref('m') }}"
    rows = "from (values (null), (''), ('a'), (null)) t(note)"
    project.write({"models/m.sql": external(rows, format=form), "models/copy.sql": copy}).run()
    assert project.query("from copy") == project.query(rows)


def source_at(location):
    return f'sources: [{{name: raw, tables: [{{name: t, meta: {{external_location: "{location}"}}}}]}}]'


@pytest.mark.parametrize(
    ("files", "location", "cause"),
    [
        ({"models/raw.yml": source_at("in/a.csv")}, "in/../in/a.csv", "its source raw.t"),
        ({"models/raw.yml": source_at("read_csv(['in/*.csv'], quote='')")}, "in/b.csv", "its source raw.t"),
        ({"models/raw.yml": source_at("in/**/*.csv")}, "link/a.csv", "its source raw.t"),
        ({"seeds/s.csv": "n\n1\n"}, "seeds/s.csv", "the seed 's'"),
        ({}, "db.duckdb", "a database"),
        ({}, "db.duckdb.wal", "a database's log"),
        ({"models/twin.sql": external("select 2", location="./in/a.csv")}, "in/a.csv", "both write"),
    ],
)
def test_no_input_is_written_over(project, files, location, cause):
    reads = "from {{ source('raw', 't') }}" if "models/raw.yml" in files else "select 1 as n"
    model = external("from {{ ref('stage') }} where false", location=location, format="csv")
    project.write({"in/a.csv": "n\n1\n", "models/stage.sql": reads, "models/m.sql": model, **files})
    (project.root / "link").symlink_to("in")
    run = project.run(exit_code=1)
    assert cause in run.results["m"].message
    assert run.statuses["stage"] == "success"
    assert contents(project, "in") == {"a.csv": "n\n1\n"}


def test_a_file_that_is_read_by_name_is_not_written_over(project):
    project.write({"m.csv": "n\n1\n", "models/m.sql": external("from 'm.csv' where n > 1", format="csv")})
    assert "which it reads" in project.run(exit_code=1).text
    project.write({"models/m.sql": external("from 'm.csv' union all select 2", format="csv")}).run()
    assert (project.root / "m.csv").read_text() == "n\n1\n2\n"


def test_a_later_source_may_be_a_models_file(project):
    project.write({"models/raw.yml": source_at("m.csv"), "models/m.sql": external("select 1", format="csv")})
    project.write({"models/later.sql": "from {{ source('raw', 't') }}"}).run(select="m")


def contents(project, folder):
    top = project.root / folder
    return {str(file.relative_to(top)): file.read_text() for file in top.rglob("*") if file.is_file()}


def partitioned(project, parts, value, *, mode="overwrite", exit_code=0, **config):
    sql = f"select {value} as n, unnest({list(parts)}) as part"
    config = {"location": "out", "format": "csv", "options": {"partition_by": "part", mode: True}} | config
    return project.write({"models/m.sql": external(sql, **config)}).run(exit_code=exit_code)


def test_a_folder_loses_only_the_models_own_files(project):
    mine = {"README.md": "mine", "part=b/notes.txt": "mine", "kept/deep/data_0.csv": "mine"}
    project.write({f"out/{name}": text for name, text in mine.items()})
    partitioned(project, "abc", 1)
    partitioned(project, "a", 2)
    assert contents(project, "out") == mine | {"part=a/data_0.csv": "n\n2\n"}
    assert not (project.root / "out/part=c").exists()


@pytest.mark.parametrize("mode", ["overwrite", "overwrite_or_ignore", "append"])
def test_a_failed_hook_puts_the_folder_back(project, mode):
    partitioned(project, "ab", 1, mode=mode)
    before = contents(project, "out")
    assert "nope" in partitioned(project, "abc", 2, mode=mode, post_hook="select nope", exit_code=1).text
    assert contents(project, "out") == before


def test_a_partition_that_is_not_written_again_is_refused_or_kept(project):
    partitioned(project, "ab", 1, mode="overwrite_or_ignore")
    assert "keep_partitions" in partitioned(project, "a", 2, mode="overwrite_or_ignore", exit_code=1).text
    assert set(contents(project, "out").values()) == {"n\n1\n"}
    partitioned(project, "a", 2, mode="overwrite_or_ignore", keep_partitions=True)
    assert contents(project, "out") == {"part=a/data_0.csv": "n\n2\n", "part=b/data_0.csv": "n\n1\n"}


def test_a_stale_partition_behind_a_url_is_refused(project):
    config = {"mode": "overwrite_or_ignore", "location": f"file://{project.root}/out"}
    partitioned(project, "ab", 1, **config)
    assert "would also read" in partitioned(project, "a", 2, exit_code=1, **config).text


def test_a_strangers_file_is_neither_read_nor_deleted(project):
    project.write({"out/part=a/mine.csv": "n\n9\n"})
    assert "mine.csv" in partitioned(project, "a", 1, exit_code=1).text
    assert contents(project, "out") == {"part=a/mine.csv": "n\n9\n"}


@pytest.mark.parametrize(("mode", "exit_code"), [("append", 0), ("overwrite", 1)])
def test_two_models_share_a_folder_only_if_both_append(project, mode, exit_code):
    config = {"location": "out", "format": "csv", "options": {"partition_by": "part", "append": True}}
    project.profile(threads=1).write({"models/twin.sql": external("select 1 as n, 'a' as part", **config)})
    project.run()
    before = contents(project, "out")
    run = partitioned(project, "a", 2, mode=mode, exit_code=exit_code)
    assert ("both write" in run.text) == bool(exit_code)
    assert before.items() <= contents(project, "out").items()


def test_a_dry_run_leaves_the_folder(project):
    partitioned(project, "ab", 1)
    before = contents(project, "out")
    project.cli("run --dry-run")
    assert contents(project, "out") == before
