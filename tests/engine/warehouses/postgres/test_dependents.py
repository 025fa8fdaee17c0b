"""A rebuild keeps what depends on the relation, or says what it cannot keep."""

import pytest

from tests.warehouses.postgres import ROLE, SUPERUSER
from tui_transform.engine.warehouses.postgres.swap import locks

TABLE = "{{ config(materialized='table') }} "
SYNCED = "{{ config(materialized='incremental', unique_key='n', on_schema_change='sync_all_columns') }} "
STORED = "{{ config(materialized='materialized_view') }} "
KINDS = {"table": TABLE, "view": "", "synced": SYNCED, "stored": STORED}

# Everything about the relations in `reports` but their queries and oids
FACTS = """
select relname, relkind, relowner::regrole::text, relispopulated, obj_description(c.oid, 'pg_class'),
    array(select unnest(reloptions) order by 1),
    array(select unnest(coalesce(relacl, acldefault('r', relowner)))::text order by 1),
    array(select concat(attname, attacl, col_description(c.oid, attnum), atthasdef) from pg_attribute
        where attrelid = c.oid and attnum > 0 order by attnum),
    array(select pg_get_triggerdef(oid) from pg_trigger where tgrelid = c.oid),
    array(select concat(rulename, ev_type, is_instead) from pg_rewrite where ev_class = c.oid order by 1)
from pg_class as c where relnamespace = 'reports'::regnamespace order by 1
"""


@pytest.fixture(params=[ROLE, SUPERUSER])
def either(request, project):
    return project.profile(user=request.param)


@pytest.fixture
def admin(project, server):
    return lambda sql, user=SUPERUSER: server.sql(sql, project.output["dbname"], user)


@pytest.fixture
def analyst(project, server, admin):
    """Another role, with a view on dev.base, which the project's role has no rights to."""

    def make_view(query="select label from dev.base"):
        role = server.new_role()
        admin(f"create schema reports authorization {role}; grant usage on schema dev to {role}")
        admin(f"grant select on dev.base to {role}")
        admin(f"create view reports.board as {query}", role)
        return lambda: admin("select * from reports.board", role)

    return make_view


def build(project, code, **options):
    return project.write({"models/base.sql": code}).run("run", "base", **options)


def leftovers(project):
    return project.query(
        "select relname from pg_class where relname like '%dbt%' and relkind in ('r', 'v', 'm')"
    )


@pytest.mark.parametrize(
    ("user", "change"),
    [(ROLE, change) for change in ("table table", "view view", "table view", "table stored", "synced synced")]
    + [(SUPERUSER, change) for change in ("table table", "view table", "stored table")],
)
def test_views_keep_all_that_they_have(project, server, user, change):
    project.profile(user=user)
    before, after = (KINDS[kind] for kind in change.split())
    checked = "" if "stored" in change else "with local check option"
    reader = server.new_role()
    build(project, before + "select 1 as n, 'a'::text as label")
    project.query(f"""
        create schema reports;
        create view reports.plain with (security_barrier, security_invoker) as
            select n, label from dev.base where n > 0 {checked};
        create view reports."On ""top""\" as select a.n + 10 as n from reports.plain as a, dev.base as b;
        create materialized view reports.stored as select n from reports.plain;
        create unique index stored_n on reports.stored (n);
        create materialized view reports.unfilled with (fillfactor = 50) as
            select n from dev.base with no data;
        comment on view reports.plain is 'it''s 100%';
        comment on column reports.plain.n is 'a number';
        comment on index reports.stored_n is 'by n';
        grant select on reports.plain, reports.stored to {reader} with grant option;
        grant update (label) on reports.plain to public;
        alter view reports.plain alter label set default 'none';
        create function reports.skip() returns trigger language plpgsql as 'begin return null; end';
        create trigger skipping instead of insert on reports.plain
            for each row execute function reports.skip();
        create rule counting as on delete to reports.plain do instead select count(*) from dev.base;
        alter default privileges in schema reports grant select on tables to public;
    """)
    facts = project.query(FACTS)
    for number, value in [(2, "2"), (3, "3::bigint")]:  # the second makes every view anew
        build(project, after + f"select {value} as n, 'b'::text as label", full_refresh=number == 2)
        assert project.query(FACTS) == facts
        assert project.query('select max(n) from reports."On ""top"""') == [(number + 10,)]
    assert project.query("select count(*) from reports.stored") == [(1,)]
    assert leftovers(project) == []


def test_only_the_views_that_read_it_directly_are_touched(project):
    chain = {
        f"models/v{n}.sql": f"select n from {{{{ ref('{f'v{n - 1}' if n else 'base'}') }}}}" for n in range(4)
    }
    project.write(chain | {"models/base.sql": TABLE + "select 1 as n"}).run()
    sent = "".join(build(project, TABLE + "select 2 as n").statements)
    assert "v0" in sent and "v1" not in sent
    assert "v2" not in "".join(project.run("run", "v1").statements)
    assert project.query("select n from dev.v3") == [(2,)]


def test_a_view_that_stays_is_as_a_new_one_would_be(project, server):
    reader = server.new_role()
    hooks = "post_hook='create rule quiet as on insert to {{ this }} do instead nothing'"
    project.write({"models/top.sql": "select n from {{ ref('base') }}"})
    build(project, f"{{{{ config(grants={{'select': ['{reader}']}}, {hooks}) }}}} select 1 as n")
    project.run()
    build(project, "select 2 as n, 3 as m")
    assert project.query(f"select has_table_privilege('{reader}', 'dev.base', 'select')") == [(False,)]
    assert project.query("select * from dev.top") == [(2,)]


def test_a_view_cannot_come_to_read_itself(project):
    project.write(
        {"models/base.sql": "select 1 as n", "models/top.sql": "select n from {{ ref('base') }}"}
    ).run()
    project.write({"models/top.sql": "select 1 as n"})
    assert "would read itself" in build(project, "select n from {{ ref('top') }}", exit_code=1).text
    project.run()


def test_the_projects_views_are_made_again_from_their_code_or_dropped_with_a_warning(either):
    either.write(
        {
            "models/base.sql": TABLE + "select 1 as n, 'a' as label",
            "models/inlined.sql": "{{ config(materialized='ephemeral') }} select * from {{ ref('base') }}",
            "models/everything.sql": "select * from {{ ref('inlined') }}",
            "models/diamond.sql": STORED
            + "select * from {{ ref('everything') }} join {{ ref('base') }} using (n, label)",
            "models/labels.sql": "select label from {{ ref('base') }}",
            "models/over_labels.sql": "select * from {{ ref('labels') }}",
        }
    ).run()
    either.query("create schema reports; create view reports.board as select n from dev.everything")
    either.write(
        {
            "models/diamond.sql": STORED
            + "select * from {{ ref('everything') }} join {{ ref('base') }} using (n)"
        }
    )
    text = build(either, TABLE + "select 2 as n").text
    assert "dev.everything no longer fitted" in text
    assert "Build labels to get it back" in text and "Build over_labels to get it back" in text
    assert either.query("select * from reports.board, dev.diamond") == [(2, 2)]
    assert either.query("select to_regclass('dev.labels')") == [(None,)]


def test_a_template_cannot_commit_half_of_a_swap(project):
    committing = "{% if execute and var('commits', false) %}{% do run_query('commit') %}{% endif %}"
    project.write({"models/base.sql": TABLE + "select 1 as n, 2 as m"})
    project.write({"models/top.sql": committing + "select * from {{ ref('base') }}"}).run()
    project.query("create view dev.by_hand as select n from dev.top")
    assert "dev.by_hand" in build(project, TABLE + "select 5 as n", vars={"commits": True}, exit_code=1).text
    assert project.query("select n from dev.by_hand") == [(1,)]


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_a_view_that_no_node_owns_is_never_dropped(project, kind):
    project.write({"models/base.sql": kind + "select 1 as n, 'a'::text as label"})
    project.write({"models/top.sql": "select * from {{ ref('base') }}"}).run()
    project.query("create schema reports; create view reports.board as select label from dev.top")
    assert "view reports.board" in build(project, kind + "select 2 as n", exit_code=1).text
    assert project.query("select * from reports.board, dev.base") == [("a", 1, "a")]


def test_a_dependent_that_is_overlooked_stops_the_build(project, monkeypatch):
    build(project, TABLE + "select 1 as n")
    project.query("create view dev.by_hand as select n from dev.base")
    monkeypatch.setattr(locks, "links_in", lambda rows: [])
    assert "other objects depend on it" in build(project, TABLE + "select 2 as n", exit_code=1).text
    assert project.query("select n from dev.by_hand") == [(1,)]


def test_another_roles_view_goes_on_working(either, analyst):
    indexed = "{{ config(materialized='table', indexes=[{'columns': ['label']}], "
    indexed += "post_hook='create index by_hook on {{ this }} (lower(label))') }} "
    build(either, TABLE + "select 1 as n, 'a'::text as label, 1 as m")
    read = analyst()
    facts = either.query(FACTS)
    for label, code in [
        ("b", TABLE + "select 2 as n, 'b'::text as label, 2 as m"),
        ("c", indexed + "select 'c'::text as label, 2.5 as extra, 'x'::text as m"),
        ("d", indexed + "select 'd'::text as label, 2.5 as extra, 'x'::text as m"),
    ]:
        build(either, code)
        assert read() == [(label,)]
    assert either.query("select extra::text, m from dev.base") == [("2.5", "x")]
    assert either.query("select count(*) from pg_indexes where tablename = 'base'") == [(2,)]
    assert either.query(FACTS) == facts
    assert "reports.board" in build(either, TABLE + "select 1 as n", exit_code=1).text
    assert leftovers(either) == []


def test_another_roles_view_on_a_view(project, analyst):
    build(project, "select 'a'::text as label")
    read = analyst()
    build(project, "select 'b'::text as label, 1 as n")
    assert "may not alter it" in build(project, TABLE + "select 'c'::text as label", exit_code=1).text
    assert read() == [("b",)]


def test_the_grants_config_can_still_take_a_grant_away(project, analyst):
    build(project, TABLE + "select 'a'::text as label")
    read = analyst()
    build(project, "{{ config(materialized='table', grants={'select': []}) }} select 'b'::text as label")
    with pytest.raises(Exception, match="permission denied"):
        read()


def test_a_materialized_view_on_a_table_keeps_its_rows(project):
    build(project, TABLE + "select 1 as n")
    project.query("create materialized view dev.by_hand as select n from dev.base")
    build(project, TABLE + "select 2 as n")
    assert project.query("select * from dev.by_hand, dev.base") == [(1, 2)]


@pytest.mark.parametrize(
    ("sql", "name"),
    [
        ("create function f() returns int begin atomic select n from dev.base; end", "function f()"),
        ("create function f(dev.base) returns int language sql as 'select 1'", "function f(dev.base)"),
        ("create table t (rows dev.base[])", "table t"),
        (
            "create table t (); create policy p on t using (exists (select n from dev.base))",
            "policy p on table t",
        ),
        (
            "create table t (); create rule r as on insert to t do insert into dev.base (n) values (1)",
            "rule r",
        ),
    ],
)
def test_other_dependents_are_kept_or_named(project, sql, name):
    dependents = "select count(*) from pg_depend where deptype = 'n' and refobjid in "
    dependents += "('dev.base'::regclass, 'dev.base'::regtype, 'dev.base[]'::regtype)"
    build(project, TABLE + "select 1 as n")
    project.query(sql)
    before = project.query(dependents)
    build(project, TABLE + "select 2 as n")
    assert name in build(project, TABLE + "select 3 as m", exit_code=1).text
    assert (project.query(dependents), project.query("select n from dev.base")) == (before, [(2,)])


@pytest.mark.parametrize("columns", ["2 as n", "2 as n, 2 as m"], ids=["deleted", "truncated"])
def test_a_table_that_inherits_from_it_keeps_its_rows(project, columns):
    build(project, TABLE + "select 1 as n")
    project.query("create table archive () inherits (dev.base); insert into archive values (7)")
    build(project, f"{TABLE} select {columns}")
    assert project.query("select n from dev.base order by n") == [(2,), (7,)]


def test_a_foreign_key_is_kept_and_its_actions_never_run(project):
    keyed = "{{ config(materialized='table', post_hook='alter table {{ this }} add primary key (n)') }} "
    project.write({"models/base.sql": keyed + "select 1 as n", "seeds/codes.csv": "n\n1\n"}).run()
    project.query("""
        alter table dev.codes add primary key (n);
        create table child (
            a int references dev.base on delete cascade, b int references dev.codes on delete cascade);
        insert into child values (1, 1)
    """)
    project.write(
        {"models/base.sql": keyed + "select 1 as n union select 2", "seeds/codes.csv": "n\n1\n2\n"}
    ).run()
    run = project.write({"models/base.sql": keyed + "select 2 as n", "seeds/codes.csv": "n\n2\n"}).run(
        exit_code=1
    )
    assert "child_a_fkey" in run.text and "child_b_fkey" in run.text
    assert project.query("select * from child") == [(1, 1)]
    assert project.query("select count(*) from pg_constraint where contype = 'f'") == [(2,)]


def test_a_refill_runs_no_action_of_a_foreign_key(project):
    """The materialized view keeps the table in place."""
    keyed = "{{ config(materialized='table', post_hook='alter table {{ this }} add primary key (n)') }} "
    build(project, keyed + "select 1 as n")
    project.query("""
        create materialized view by_hand as table dev.base;
        create table child (n int references dev.base on delete cascade);
        insert into child values (1)
    """)
    build(project, keyed + "select 1 as n union select 2")
    assert project.query("select * from child") == [(1,)]


def test_seeds_stored_failures_pointers_and_clones_keep_their_views(project):
    files = {
        "seeds/codes.csv": "n\n1\n",
        "tests/odd.sql": "{{ config(store_failures=true, severity='warn') }} "
        "select * from {{ ref('codes') }}",
        "models/orders_v1.sql": TABLE + "select * from {{ ref('codes') }}",
        "models/p.yml": "models: [{name: orders, "
        "config: {latest_version_pointer: {enabled: true}}, versions: [{v: 1}]}]",
    }
    project.write(files | {"seeds/codes.csv": "n,m\n1,1\n"}).run()
    project.query("create view a as select c.n from dev.codes c, dev_dbt_test__audit.odd, dev.orders")
    project.write({"seeds/codes.csv": "n\n2.5\n"}).run(full_refresh=True)
    assert project.query("select n::text from a") == [("2.5",)]
    project.write({"seeds/codes.csv": "n\n7\n"}).run(target="prod")
    (project.root / "target").rename(project.root / "state")
    project.cli("clone --state state --full-refresh")
    assert project.query("select n from a") == [(7,)]


RENAMING = """
    {% set draft = make_intermediate_relation(target) %}
    {% set backup = make_backup_relation(target, 'table') %}
    {% call statement('main') %}{{ create_table_as(false, draft, sql) }}{% endcall %}
    {% if old %}{% do adapter.rename_relation(old, backup) %}{% endif %}
    {% do adapter.rename_relation(draft, target) %}
    {% do adapter.commit() %}
    {% do adapter.drop_relation(backup) %}
"""
DROPPING = """
    {% if old %}{% do adapter.drop_relation(old) %}{% endif %}
    {% call statement('main') %}{{ create_table_as(false, target, sql) }}{% endcall %}
    {% do run_query('commit') %}
"""
SCRIPTED = """
    {% call statement('main') %}
    {{ get_replace_sql(old, target, sql) if old else get_create_sql(target, sql) }}
    {% endcall %}
"""


def own_materialization(project, body):
    start = "{% set target = this.incorporate(type='table') %}{% set old = load_cached_relation(this) %}"
    end = "{{ return({'relations': [target]}) }}{% endmaterialization %}"
    project.write({"macros/own.sql": "{% materialization own, default %}" + start + body + end})
    return "{{ config(materialized='own') }} "


@pytest.mark.parametrize("body", [RENAMING, DROPPING, SCRIPTED], ids=["renaming", "dropping", "scripted"])
def test_a_projects_own_materialization_keeps_views(project, body):
    own = own_materialization(project, body)
    build(project, own + "select 1 as n")
    project.query("create view a as select n from dev.base")
    build(project, own + "select 2 as n")
    assert "view public.a" in build(project, own + "select 3 as m", exit_code=1).text
    build(project, own + "select 1 / 0 as n", exit_code=1)
    assert project.query("select n from a") == [(2,)]
    assert leftovers(project) == []


def test_a_projects_own_materialization_keeps_another_roles_view(project, analyst):
    own = own_materialization(project, RENAMING)
    build(project, own + "select 'a'::text as label")
    read = analyst()
    build(project, own + "select 'b'::text as label")
    assert (read(), leftovers(project)) == ([("b",)], [])


def test_a_dropped_relation_does_not_hand_its_views_to_a_namesake(project):
    drop = "{% macro tidy() %}{% do adapter.drop_relation(ref('base')) %}{% endmacro %}"
    project.profile(search_path="dev,public").write({"macros/tidy.sql": drop})
    build(project, TABLE + "select 1 as n")
    project.query("create table public.base as select 2 as n; create view a as select n from dev.base")
    assert "view dev.a" in project.cli("run-operation tidy", exit_code=1)
    assert project.query("select n from a") == [(1,)]


def test_orphans_are_listed_in_an_order_that_can_be_run(project):
    build(project, TABLE + "select 1 as n")
    project.query("create table dev.a (); create view dev.c as table dev.a; create view dev.b as table dev.c")
    project.query(project.cli("orphans"))
    assert project.query("select relname from pg_class where relnamespace = 'dev'::regnamespace") == [
        ("base",)
    ]


def test_a_full_refresh_in_batches_keeps_views(project):
    batched = """{{ config(materialized='incremental', incremental_strategy='microbatch', event_time='seen',
        batch_size='day', begin='2024-01-01', indexes=[{'columns': ['n']}]) }}
        select {{ var('n') }} as n, cast('{{ model.batch.event_time_start if model.batch }}'
            as timestamptz) as seen"""
    window = "--event-time-start 2024-01-01 --event-time-end 2024-01-04"
    project.write({"models/base.sql": batched}).cli(f"run --vars 'n: 1' {window}")
    project.query("create materialized view a as select sum(n) from dev.base")
    project.cli(f"run --vars 'n: 2.5' --full-refresh {window}")
    assert project.query("select sum::text from a") == [("7.5",)]
    assert project.query("select count(*) from pg_indexes where tablename = 'base'") == [(1,)]


@pytest.mark.parametrize("stays", [False, True])
def test_contracts_keep_their_keys(project, stays):
    properties = """
        models:
          - name: base
            config: {contract: {enforced: true}}
            constraints: [{type: primary_key, columns: [n], name: base_key}]
            columns: [{name: n, data_type: int}]
          - name: child
            config: {contract: {enforced: true}}
            columns: [{name: n, data_type: int,
              constraints: [{type: foreign_key, to: ref('base'), to_columns: [n]}]}]
    """
    project.write({"models/p.yml": properties, "models/child.sql": TABLE + "select n from {{ ref('base') }}"})
    project.write({"models/base.sql": TABLE + "select {{ var('n', 1) }} as n"}).run()
    if stays:
        project.query("create materialized view a as table dev.base")
    keys = "select contype from pg_constraint where connamespace = 'dev'::regnamespace order by 1"
    project.run("run", "base")
    assert project.query(keys) == [("f",), ("p",)]
    assert "This run builds child next" in project.run(vars={"n": 2}).text
    assert project.query(keys) == [("f",), ("p",)]
    assert project.query("select conname from pg_constraint where conrelid = 'dev.base'::regclass") == [
        ("base_key",)
    ]
