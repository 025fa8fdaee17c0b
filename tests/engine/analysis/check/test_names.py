"""The warehouse itself says which of these queries are wrong."""

import pytest

from tests.engine.analysis.check.checking import PARENTS, loaded, marked, on_snowflake, with_refs
from tui_transform.engine.analysis.check.checker import Checker
from tui_transform.engine.warehouses.plugin.dialect import PluginDialect, sql_facts

RIGHT = [
    "select a.x, z from @a a join @b b on a.id = b.id",
    "select id, x, z from @a a join @b b using (id)",
    "select id from @a a natural join @b b",
    "select a.id from @a a join @b b on a.id = b.id order by id",
    "select x + 1 as w from @a group by w order by w",
    "select count(*) from @a order by count(*)",
    "select x from @a a where exists (select 1 from @b b where b.id = a.id and z > y)",
    "select (select max(z) from @b b where id = x) as most from @a a",
    "select to_json(a) as whole from @a a",
    "select rank() over w as r from @a window w as (partition by x order by y)",
    "select x from @a union all select z from @b order by x",
    "with c(i, j) as (select id, x from @a) select i, c.j from c",
    "with recursive r as (select id from @a union all select id + 1 from r where id < 3) select id from r",
    "select w from @a a, lateral (select a.x + 1 as w) l",
    "select v from @a a, unnest(array[x, y]) u(v)",
    "select g, g.g as h from generate_series(1, 2) g",
    "select extract(year from current_date) as y, current_user as u, current_schema as s",
    "select n from (values (1), (2)) v(n)",
    "select 1 as one from @a a1, @a a2 join @b b on x = z",
    "select table_name from information_schema.tables",
]
RIGHT_ON_DUCKDB = [
    "select x + 1 as w, w * 2 as v from @a where w > 0",
    "select s.f, t.s.f as g from (select {'f': x} as s from @a) t",
    "select s.* from (select {'f': x} as s from @a)",
    "select f from (select unnest({'f': x}) from @a)",
    "select list_transform([x], lambda v: v + y) as l, [v for v in [id]] as m from @a",
    "select * exclude (id) replace (x + 1 as x) rename (y as w) from @a",
    "select * exclude (id) from @a a, @b b",
    "select x.abs() as m, from @a group by all",
    "select x from @a a semi join @b b on a.id = b.id and z > 0",
    "select id_1 from (from @a a, @b b)",
    "select one from @a pivot (sum(y) for x in (1 as one))",
    "select k, v from (unpivot @a on x, y into name k value v)",
    'select "count_star()" as n from (select count(*) from @a)',
    "select x from @a qualify row_number() over (partition by y) = 1",
    "select z from (from @a union all by name from @b)",
    "select struct_pack(k := x) as s from @a",
]
RIGHT_ON_POSTGRES = [
    "select count from (select count(*) from @a) c",
    "select x from (select x::text from @a) c",
    "select count(*) from @a order by count",
    "select normalize('a', nfc) as n",
    "select relname, xmin from pg_class",
]
# With the word that is at fault.
WRONG = {
    "select nope from @a": "nope",
    "select a.z from @a a join @b b using (id)": "z",
    "select id from @a a join @b b on a.id = b.id": "id",
    "select x from @a a join @b b on id = z": "id",
    "select x from @a a join @b b using (z)": "z",
    "select c.x from @a a": "c",
    "select c.* from @a a": "c",
    "with c as (select x from @a) select c.x from @a a": "c",
    "with c as (select * from @a), d as (select id, x from c) select y from d": "y",
    "select x from @a where nope > 0": "nope",
    "select sum(x) as s from @a group by nope": "nope",
    "select sum(x) as s from @a having max(nope) > 0": "nope",
    "select x from @a order by nope": "nope",
    "select sum(nope) as nope from @a": "nope",
    "select rank() over (order by nope) as r from @a": "nope",
    "select x from @a where id in (select nope from @b)": "nope",
    "select x from @a where exists (select nope from @b)": "nope",
    "select x from @a union all select x from @b": "x",
    "select x from @a except select y from @b": "y",
    "with c(i) as (select id from @a) select id from c": "id",
    "with staged as (select x from @a) select x from stagd": "stagd",
    'select "nope" from @a': "nope",
    "select coalesce(year, 0) as y from @a": "year",
}
WRONG_ON_DUCKDB = {
    "select * exclude (nope) from @a": "nope",
    "select y from (select * exclude (y) from @a)": "y",
    "select x from @a a semi join @b b on a.id = b.nope": "nope",
    "from @a unpivot (v for k in (x, nope))": "nope",
    "select x from @a a join @a c using (id)": "x",
}
WRONG_ON_POSTGRES = {"select x + 1 as w from @a where w > 0": "w", "select x as w, w as v from @a": "w"}
RIGHT_ON_SNOWFLAKE = [
    "select x:name::text as n, x:a.b[0] as m from @a",
    "select f.value, index from @a, lateral flatten(input => x) f",
    "select datediff(day, x, y) as d, last_day(x, month) as l, date_trunc(week, y) as w from @a",
    "select x from @a a join @a c using (id)",
    "select id + 1 as n, b.id from @a a join @b b on x = z",
    "select metadata$action, $1 from @a",
    "select level from @a start with id = 1 connect by id = prior x",
    "select \"'k'\" from @a pivot (sum(y) for x in ('k'))",
    "select column1 from values (1)",
    "select filter(x, v -> v > y) as f from @a",
]


def check_and_build(project, queries):
    """By query: what is marked in it, and whether the warehouse builds it."""
    names = {f"m{index}": sql for index, sql in enumerate(queries)}
    report = loaded(
        project, files={f"models/{name}.sql": with_refs(sql) for name, sql in names.items()}
    ).check()
    statuses = project.run("run", exit_code=1).statuses
    return {
        sql: (
            [
                marked(project, one.location)
                for one in report.findings
                if one.unique_id == f"model.shop.{name}"
            ],
            statuses[name] == "success",
        )
        for name, sql in names.items()
    }


@pytest.mark.also_on_postgres
def test_it_agrees_with_the_warehouse(project, request):
    on_duckdb = "duckdb" in request.node.callspec.id
    right = RIGHT + (RIGHT_ON_DUCKDB if on_duckdb else RIGHT_ON_POSTGRES)
    wrong = WRONG | (WRONG_ON_DUCKDB if on_duckdb else WRONG_ON_POSTGRES)
    expected = dict.fromkeys(right, ([], True)) | {sql: ([word], False) for sql, word in wrong.items()}
    found = check_and_build(project, expected)
    assert {sql: result for sql, result in found.items() if result != expected[sql]} == {}


def test_snowflakes_forms_raise_no_alarm(project):
    files = {f"models/m{index}.sql": with_refs(sql) for index, sql in enumerate(RIGHT_ON_SNOWFLAKE)}
    files["models/wrong.sql"] = with_refs("select f.valu from @a, lateral flatten(input => nope) f")
    report = loaded(on_snowflake(project), files=PARENTS | files).check()
    assert [marked(project, finding.location) for finding in report.findings] == ["valu", "nope"]


@pytest.mark.parametrize(
    ("kind", "quote", "sql"),
    [
        (
            "bigquery",
            "`",
            'select id, field, n, "text", _partitiontime from @a a, unnest(x) id with offset n',
        ),
        ("bigquery", "`", "select * except (x), date_diff(x, y, isoweek), r'\\'', struct(x as k) from @a a"),
        ("trino", '"', 'select k, v, 0x, "$path", transform(x, e -> e + y) from @a a, unnest(x) t(k, v)'),
        ("spark", "`", "select e, x.field from @a a lateral view explode(x) t as e"),
        ("clickhouse", '"', "with 1 as k select id, k, (x as n) + n from @a a join @b b on x = z"),
        ("unheard_of", '"', "select some_keyword from @a a"),
    ],
)
def test_a_plugins_dialect(project, kind, quote, sql):
    loaded(project, f"{sql} where a.nope")
    opened = project.workspace()
    opened.adapter.dialect = PluginDialect(sql_facts([kind], quote, None))
    assert [marked(project, one.location) for one in Checker(opened).check().findings] == ["nope"]
