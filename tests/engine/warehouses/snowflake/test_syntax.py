import pytest

from tests.warehouses.scripted import field, number
from tui_transform.engine.warehouses.snowflake.column import SnowflakeColumn
from tui_transform.engine.warehouses.snowflake.syntax import (
    canonical,
    first_word,
    like_pattern,
    split_statements,
    text_literal,
)


@pytest.mark.parametrize(
    ("script", "statements"),
    [
        ("select 1; select 2;", ["select 1", "select 2"]),
        (";; -- nothing\n/* at; all */", []),
        (r"select 'it\'s; fine'; select 2", [r"select 'it\'s; fine'", "select 2"]),
        (r"select '\\'; select 'a'';b'", [r"select '\\'", "select 'a'';b'"]),
        ('select 1 as "a;""b"; select 2', ['select 1 as "a;""b"', "select 2"]),
        ("select 1 // it's; here\n; select 2", ["select 1 // it's; here", "select 2"]),
        ("select $$a;'$$; select a$$b; select c$$d", ["select $$a;'$$", "select a$$b", "select c$$d"]),
        ("copy into t from s3://a/b; select 2", ["copy into t from s3://a/b", "select 2"]),
        ("begin; delete from t; commit;", ["begin", "delete from t", "commit"]),
        ("BEGIN  TRANSACTION; commit", ["BEGIN  TRANSACTION", "commit"]),
        ("use role a; begin\n  let x := 1;\nend;", ["use role a", "begin\n  let x := 1;\nend;"]),
        ("declare x int; begin return x; end", ["declare x int; begin return x; end"]),
    ],
)
def test_scripts_split_where_snowflake_ends_a_statement(script, statements):
    assert list(split_statements(script)) == statements


def test_a_scripting_block_is_not_the_start_of_a_transaction():
    assert first_word("/* a */ BEGIN\n/* b */") == "begin"
    assert first_word("begin select 1; end") == "block"


def test_text_stays_text():
    assert text_literal("a\\'; --\x001") == r"'a\\''; --\x001'"


def test_canonical_sql_ignores_only_what_cannot_matter():
    assert canonical("select a,b -- why\nfrom t") == canonical("SELECT A , B FROM T")
    assert canonical("select 'a  b'") != canonical("select 'a b'")
    assert canonical('select "a"') != canonical('select "A"')


@pytest.mark.parametrize(
    ("described", "kind", "result"),
    [
        ("NUMBER(10,2)", "FIXED", number("C", 10, 2)),
        ("VARCHAR(16777216)", "TEXT", field("C", size=134_217_728)),
        ("VARCHAR(3)", "TEXT", field("C", size=3)),
        ("FLOAT", "REAL", field("C")),
        ("TIMESTAMP_NTZ(9)", "TIMESTAMP_NTZ", field("C", precision=0, scale=9)),
        ("TIME(3)", "TIME", field("C", precision=0, scale=3)),
    ],
)
def test_a_table_and_a_query_spell_a_type_alike(described, kind, result):
    assert SnowflakeColumn.from_description("C", described) == SnowflakeColumn.from_result(kind, result)


def test_collations_and_structured_types_are_kept_whole():
    collated = SnowflakeColumn.from_description("C", "VARCHAR(5) COLLATE 'en-ci'")
    assert collated.expanded_data_type == "character varying(5) collate 'en-ci'"
    assert SnowflakeColumn.from_description("C", "ARRAY(NUMBER(38,0))").data_type == "ARRAY(NUMBER(38,0))"


def test_a_backslash_in_a_name_is_no_escape_in_its_like_pattern():
    assert like_pattern("A\\_B'S") == like_pattern("A__B'S")
    assert "\\_" not in like_pattern("A\\_B")
