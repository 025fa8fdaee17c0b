import pytest
from msgspec.structs import replace

from tests.engine.analysis.check.checking import MODEL, loaded, marked, with_refs
from tui_transform.engine.analysis.check.checker import Checker


def uses(project, sql, files=None):
    def naming(one):
        return f"{one.column.unique_id[11:]}.{one.column.name}" if one.column else f"line {one.alias.line}"

    found = loaded(project, sql, files).column_map(MODEL).uses
    assert all(marked(project, use.location) == use.name for use in found if use.written)
    return [f"{use.name} {use.role} {' '.join(map(naming, use.namings))}" for use in found]


def test_a_name_passes_through_stars_and_ctes_until_an_alias(project):
    sql = """with c as (select * from @a),
        d as (select c.x, y as w from c)
        select x, w from d
        order by w"""
    assert uses(project, sql) == [
        *("x selected a.x", "y read a.y", "w alias line 2"),
        *("x selected a.x", "w selected line 2", "w read line 2"),
    ]


def test_a_key_in_using_is_of_both_tables(project):
    sql = "select id from @a l join @b r using (id)"
    assert uses(project, sql) == ["id selected a.id b.id", "id joined a.id b.id"]
    assert loaded(project).column_map(MODEL).uses[1].tables == ("l", "r")


def test_a_name_in_a_macros_argument_is_written_and_one_in_its_body_is_not(project):
    macro = {"macros/m.sql": "{% macro plus_y(c) %}{{ c }} + y{% endmacro %}"}
    found = loaded(project, "select {{ plus_y('x') }} as s from @a", macro).column_map(MODEL)
    assert {use.name: use.written for use in found.uses} == {"x": True, "y": False, "s": True}
    assert [use.role for use in found.spelled_at["s"]] == ["alias"]


def test_types_come_from_casts_and_yaml_and_follow_copies(project):
    yaml = {"models/a.yml": "models: [{name: a, columns: [{name: x, data_type: smallint}]}]"}
    workspace = loaded(project, "with c as (select x as k, y::date as d, id from @a) select * from c", yaml)
    columns = workspace.known_columns(MODEL).columns
    assert [(one.name, one.data_type) for one in columns] == [("k", "smallint"), ("d", "date"), ("id", "")]
    assert workspace.column_map(MODEL).uses[0].data_type == "smallint"


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("select | from @a", "id x y"),
        ("select b.| from @a a, @b b", "id z"),
        ("select x,\n  b.i|\n  y\nfrom @a a, @b b", "id z"),
        ("select x as k\n  |\nfrom @a", "id x y k"),
        ("select sum(|\nfrom @b", "id z"),
        ("select case when |\nfrom @b", "id z"),
        ("select 1 from @a a join @b b on b.|", "id z"),
        ("select 1 from @a a join @b b using (|)", "id id"),
        ("with c as (select y from @a), d as (\nselect | from c", "y"),
        ("select 1 from @a a where exists (select 1 from @b b where a.|)", "id x y"),
        (
            "{{ config(materialized='incremental') }} from @b {% if is_incremental() %} where |{% endif %}",
            "id z",
        ),
        ("select '|' from @a", ""),
    ],
)
def test_the_columns_in_scope_of_unfinished_sql(project, sql, expected):
    code = with_refs(sql)
    loaded(project, sql.replace("|", ""))
    opened = project.workspace()
    draft = replace(opened.manifest.nodes[MODEL], raw_code=code.replace("|", ""))
    assert " ".join(one.name for one in Checker(opened).in_scope(draft, code.index("|"))) == expected
