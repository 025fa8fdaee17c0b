"""The tokenizer, on scripts made of pieces that are easy to misread."""

import random

import duckdb
import pytest

from tui_transform.engine.sql.ctes import top_level_ctes
from tui_transform.engine.sql.read_only import leaves_no_trace, only_reads
from tui_transform.engine.sql.references import references
from tui_transform.engine.sql.statements import read_create
from tui_transform.engine.sql.syntax import Syntax
from tui_transform.engine.sql.table_aliases import uses_of
from tui_transform.engine.warehouses.duckdb.statements import files_read, read_attach
from tui_transform.engine.warehouses.duckdb.syntax import SYNTAX as DUCKDB
from tui_transform.engine.warehouses.snowflake.syntax import SYNTAX as SNOWFLAKE

PIECES = [";", "'", '"', "--", "//", "/*", "*/", "$$", "$a$", "\\", "(", ")", ".", "e", "é", " ", "\n", "\r"]


def noise(rng, without=()):
    pieces = [piece for piece in PIECES if piece not in without]
    return "".join(rng.choices(pieces, k=rng.randrange(12)))


def gap(rng):
    line = noise(rng, without=("\n", "\r"))
    block = noise(rng, without=("/*", "*/", "//"))
    return rng.choice([" ", f" --{line}\n", f" --{line}\r", f" /* {block} /* {block} */ {block} */ "])


def select(rng):
    text = noise(rng)
    values = [
        "'" + text.replace("'", "''") + "'",
        "E'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'",
        f"$tag$ {text} $tag$",
        '1 as "x' + text.replace('"', '""') + '"',
        "7 // 2 as a$b$",
    ]
    return f"{gap(rng)}select{gap(rng)}{rng.choice(values)}{gap(rng)}"


@pytest.mark.parametrize("syntax", [DUCKDB, SNOWFLAKE])
def test_tokens_and_comments_tile_any_text(syntax):
    rng = random.Random(1)
    for _ in range(2000):
        sql = noise(rng) + noise(rng)
        tokens = list(syntax.tokens(sql))
        end = 0
        for token in tokens:
            assert token.text and token.start >= end
            assert sql[token.start : token.end] == token.text
            assert sql[end : token.start].lstrip()[:2] in ("", "--", "//", "/*"), sql
            end = token.end
        assert sql[end:].lstrip()[:2] in ("", "--", "//", "/*"), sql
        assert list(syntax.symbols(sql, ";(")) == [token for token in tokens if token.key in (";", "(")], sql


def test_scripts_split_where_duckdb_splits_them():
    rng = random.Random(2)
    with duckdb.connect() as connection:
        for _ in range(500):
            script = ";".join(rng.choice([select, select, gap])(rng) for _ in range(rng.randint(1, 4)))
            theirs = [statement.query for statement in connection.extract_statements(script)]
            ours = [statement for _, statement in DUCKDB.statements(script)]
            assert len(ours) == len(theirs), script
            for statement, query in zip(ours, theirs, strict=True):
                assert statement.strip() in query, script


def test_the_quote_mark_is_the_warehouses():
    syntax = Syntax(comment="#[^\n]*", string='"[^"]*"', quote="`")
    [table] = references('select "from a" from `b;``c`.d # from e', syntax).tables
    assert [part.unquoted for part in table.parts] == ["b;`c", "d"]


@pytest.mark.parametrize("syntax", [DUCKDB, SNOWFLAKE])
@pytest.mark.parametrize("filler", ["(", "update a ", "(copy ", "\\'", "a.", "from ", "explain ("])
def test_long_runs_of_one_thing_are_read_once(syntax, filler):
    sql = "with a as (select '" * (filler == "\\'") + "select " + filler * 20_000
    assert only_reads(sql, syntax) == (filler != "(copy ")
    assert len(list(references(sql, syntax).tables)) < 20_000


@pytest.mark.parametrize(
    "statement",
    [
        "/* a /* b */ select */ delete from t",
        "with a as (select 1) update /* why */ 't' set b = 1",
        "with a as (select 1) insert -- why\n into t from a",
        "select \"nextval\"('s')",
        "explain (format json, analyze) create table t (a int)",
        "with a as (copy t(copy) to 'f') select 1",
    ],
)
def test_writes_are_seen_however_they_are_spelled(statement):
    assert not leaves_no_trace(statement, DUCKDB)


@pytest.mark.parametrize(
    "statement",
    [
        "select 'delete from t', \"update\", last_update from t -- insert into t",
        "select j ->> copy, nextval from t",
        "explain (select 1 as analyze)",
        "/* a /* b */ delete */ (select 1)",
    ],
)
def test_reads_may_mention_writes(statement):
    assert only_reads(statement, DUCKDB)


@pytest.mark.parametrize(
    ("syntax", "sql", "tables"),
    [
        (DUCKDB, 'from a . /* b */ "c", f(1) join d on x is distinct from y', [["a", "c"], ["d"]]),
        (DUCKDB, "select extract(day from x), t.from, z from (from a), b where c in (d, e)", [["a"], ["b"]]),
        (SNOWFLAKE, "select 1 from shop..orders", [["shop", "public", "orders"]]),
    ],
)
def test_tables_are_found_in_from_clauses(syntax, sql, tables):
    assert [[part.unquoted for part in name.parts] for name in references(sql, syntax).tables] == tables


def test_a_name_is_used_only_whole_and_in_code():
    sql = "select 's.t', s.t.a from x.s.t, s.t2, s.t -- s.t"
    assert [start for start, _ in uses_of("s.t", sql, DUCKDB)] == [14, 38]


def test_ctes_are_found_up_to_an_unfinished_one():
    sql = '((with recursive a(x) as not materialized (select (1)), "b""" as (select'
    assert [(cte.name, cte.depth) for cte in top_level_ctes(sql, DUCKDB)] == [("a", 2), ('b"', 2)]


def test_the_query_of_a_create_follows_its_columns():
    create = read_create("create or replace temp table s.t (a decimal(9, 2)) as select 1 as a", DUCKDB)
    assert (create.name.text, create.is_temporary, create.query) == ("s.t", True, " select 1 as a")


@pytest.mark.parametrize(
    ("query", "has_limit"),
    [("(select 1 limit 1)", True), ("(select 1 limit 1) union (select 2)", False), ("select 'limit'", False)],
)
def test_a_clause_is_the_outermost_querys(query, has_limit):
    assert DUCKDB.has_clause(query, "limit") == has_limit


def test_paths_are_found_in_every_kind_of_string():
    sql = "from 'a''s' join read_csv([$$b$$, e'c'], sep = ';') -- from 'd'"
    assert [read.paths for read in files_read(sql)] == [["a's"], ["b", "c"]]
    assert read_attach("attach $x$read_only.db$x$ as a (type 'SQLite')") == (
        "read_only.db",
        "a",
        "sqlite",
        False,
    )


@pytest.mark.parametrize("syntax", [DUCKDB, SNOWFLAKE])
def test_the_quick_search_for_a_name_misses_none(syntax):
    rng = random.Random(1)
    for _ in range(2000):
        sql = noise(rng) + noise(rng)
        assert all(
            syntax.may_name(sql, token.unquoted.upper()) for token in syntax.tokens(sql) if token.is_name
        )
    assert not syntax.may_name("select 'orders' from stg_orders -- orders", "orders")
