import pytest

from tests.engine.scaffold.asking import asked
from tests.support import NO_DOWNLOADS
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.reports.scaffolds import AddSource, AddStaging, AddTest, AddYaml

SHOP = "sources:\n  - name: shop\n    schema: raw_shop\n    tables:\n      - name: orders  # keep me\n"
READS = "select id from {{ source('shop', 'orders') }}"


@pytest.fixture
def raw(project):
    project.query(
        "create schema raw_shop; create table raw_shop.orders as select 1 as id, 'new' as status;"
        "create table raw_shop.items (id int, price decimal(9, 2));"
        "comment on table raw_shop.items is '{# a';"
        "create schema raw_crm; create table raw_crm.leads (id int)"
    )
    return project


def read(project, name):
    return (project.root / name).read_text()


def paths(scaffold):
    return [file.path for file in scaffold.files]


@pytest.mark.parametrize(
    ("present", "expected"),
    [
        ([], ["staging/raw_crm/_raw_crm__sources.yml", "staging/raw_crm/stg_raw_crm__leads.sql"]),
        (["sources.yml", "stg/stg_orders.sql"], ["sources.yml", "stg/stg_leads.sql"]),
        (["shop/src_shop.yml", "shop/base_shop_orders.sql"], ["crm/src_crm.yml", "crm/base_crm_leads.sql"]),
    ],
)
def test_a_new_source_and_its_model_follow_the_others(raw, present, expected):
    raw.write({f"models/{name}": text for name, text in zip(present, [SHOP, READS], strict=False)})
    assert paths(asked(raw, AddSource("raw_crm", staging=True))) == [f"models/{name}" for name in expected]
    assert raw.run().finished.exit_code == 0


def test_a_file_that_a_few_sources_share_does_not_draw_a_new_one(raw):
    ads = "sources:\n- {name: search, tables: [{name: a}]}\n- {name: social, tables: [{name: a}]}\n"
    raw.write({"models/ads/_ads.yml": ads, "models/shop/_shop.yml": SHOP})
    raw.write({"models/web/_web.yml": "sources:\n- {name: web, tables: [{name: a}]}\n"})
    assert paths(asked(raw, AddSource("raw_crm"))) == ["models/raw_crm/_raw_crm.yml"]


def test_a_table_joins_the_source_that_has_its_schema(raw):
    raw.write({"models/s.yml": ("\ufeff" + SHOP.replace("\n", "\r\n")).encode()})
    assert asked(raw, AddSource("raw_shop")).notes == ["orders is the source shop.orders already."]
    added = """\
      - name: items
        description: "{{ '{' }}# a"
        columns:
          - name: id
            data_type: integer
          - name: price
            data_type: decimal(9,2)
""".replace("decimal(9,2)", '"decimal(9,2)"')
    assert (raw.root / "models/s.yml").read_bytes().decode() == "\ufeff" + (SHOP + added).replace(
        "\n", "\r\n"
    )
    assert raw.workspace().manifest.nodes["source.shop.shop.items"].description == "{# a"


def test_a_name_that_is_taken_gives_way(raw):
    raw.write({"models/s.yml": SHOP, "models/stg_orders.sql": READS, "seeds/stg_items.csv": "id\n1\n"})
    assert paths(asked(raw, AddSource("raw_shop", staging=True)))[1:] == ["models/stg_shop__items.sql"]
    with pytest.raises(TransformError, match="in another schema"):
        asked(raw, AddSource("raw_crm", name="shop"))


def test_a_file_that_the_project_ignores_is_not_overwritten(raw):
    name = "models/staging/shop/stg_shop__orders.sql"
    raw.write({"models/s.yml": SHOP, name: "mine", ".dbtignore": name})
    with pytest.raises(TransformError, match="exists"):
        asked(raw, AddStaging(("source.shop.shop.orders",)))
    assert read(raw, name) == "mine"


def test_another_database_is_named(raw):
    raw.query(f"attach '{raw.root}/lake.duckdb' as lake; create table lake.main.events (id int)")
    raw.profile(attach=[{"path": "lake.duckdb"}], config_options=NO_DOWNLOADS)
    asked(raw, AddSource("main", database="lake", name="lake", staging=True))
    assert raw.run().statuses == {"stg_lake__events": "success"}


def test_unknown_names_and_unreadable_yaml_stop_it(raw):
    with pytest.raises(TransformError, match="Did you mean 'items'"):
        asked(raw, AddSource("raw_shop", ("item",)))
    with pytest.raises(TransformError, match="Did you mean 'raw_crm'"):
        asked(raw, AddSource("rawcrm"))
    with pytest.raises(TransformError, match=r"s\.yml"):
        asked(raw.write({"models/s.yml": SHOP + "  broken: ["}), AddSource("raw_shop"))


@pytest.mark.parametrize(
    ("example", "properties", "expected"),
    [
        ("marts/a", "marts/all.yml", "marts/all.yml"),
        ("marts/a", "marts/_a.yml", "marts/_m.yml"),
        ("marts/a", "marts/docs/a.yml", "marts/docs/m.yml"),
        ("core/a", "core/_core__models.yml", "marts/_marts__models.yml"),
        ("core/a", "core/schema.yml", "marts/schema.yml"),
        ("core/a", "schema.yml", "schema.yml"),
    ],
)
def test_a_new_entry_goes_where_its_neighbours_have_theirs(project, example, properties, expected):
    project.write({f"models/{name}.sql": "select 1 as id" for name in (example, "marts/m")})
    project.write({f"models/{properties}": "models:\n  - name: a\n"})
    assert paths(asked(project, AddYaml(("model.shop.m",)))) == [f"models/{expected}"]


@pytest.mark.also_on_postgres
def test_columns_come_from_the_code_when_nothing_is_built(project):
    project.write(
        {
            "models/a.sql": "select 1 as id, 2 as n",
            "models/b.sql": "select * from {{ ref('a') }}",
            "models/c.sql": "select * from nowhere",
            "models/m.yml": "models:\n- name: b\n  columns:\n  - name: N\n    data_type: int\n",
        }
    )
    asked(project, AddYaml(("model.shop.b", "model.shop.a")))
    nodes = project.workspace().manifest.nodes
    assert list(nodes["model.shop.b"].columns) == ["N", "id"]
    assert nodes["model.shop.a"].columns["id"].data_type == "integer"
    with pytest.raises(TransformError, match="nowhere"):
        asked(project, AddYaml(("model.shop.c",)))


def test_a_version_gets_its_own_columns_and_shares_the_tests_of_shared_ones(project):
    text = "models:\n- name: m\n  columns:\n  - name: id\n  versions:\n  - v: 1\n  - v: 2\n"
    project.write(
        {"models/m_v1.sql": "select 1 id", "models/m_v2.sql": "select 1 id, 2 n", "models/m.yml": text}
    )
    asked(project, AddYaml(("model.shop.m.v2",)))
    asked(project, AddTest("model.shop.m.v2", "n", "unique"))
    asked(project, AddTest("model.shop.m.v2", "id", "unique"))
    assert set(project.run().statuses) == {
        "m.v1",
        "m.v2",
        "unique_m_v1_id",
        "unique_m_v2_id",
        "unique_m_v2_n",
    }


def test_a_test_takes_the_file_s_word_and_is_added_once(raw):
    raw.write(
        {"models/s.yml": SHOP + "        columns:\n          - name: id\n            tests: [unique]\n"}
    )
    source = "source.shop.shop.orders"
    assert asked(raw, AddTest(source, "id", "unique")).notes == ["id has the test unique already."]
    asked(raw, AddTest(source, "status", "accepted_values"))
    assert read(raw, "models/s.yml").endswith(
        "- name: status\n            tests:\n              - accepted_values:\n"
        "                  arguments:\n                    values: [new]\n"
    )
    with pytest.raises(TransformError, match="Did you mean 'status'"):
        asked(raw, AddTest(source, "statu", "unique"))


def test_a_secret_is_not_written(project, monkeypatch):
    monkeypatch.setenv("DBT_ENV_SECRET_TOKEN", "s3cr3t-value")
    project.write({"models/m.sql": "select 's3cr3t-value' as token"})
    with pytest.raises(TransformError, match="is a secret"):
        asked(project, AddTest("model.shop.m", "token", "accepted_values"))


def test_one_secret_among_several_additions_stops_them_all(project, monkeypatch):
    monkeypatch.setenv("DBT_ENV_SECRET_TOKEN", "s3cr3t_value")
    entries = "models:\n  - name: a\n  - name: b\n"
    project.write({"models/a.sql": "select 1 as id", "models/b.sql": "select 1 as s3cr3t_value"})
    with pytest.raises(TransformError, match="is a secret"):
        asked(project.write({"models/p.yml": entries}), AddYaml(("model.shop.a", "model.shop.b")))
    assert read(project, "models/p.yml") == entries
