"""What an agent's SQL and Jinja can reach. Every file and variable here is the test's own."""

import pytest

from tests.agent import CANARY, Agent
from tests.warehouses.postgres import shared_server
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.reports.queries import PreviewNode
from tui_transform.engine.workspace.workspace import Workspace


@pytest.fixture
def outside(project, monkeypatch):
    """A file beside the project. It, a variable and the project's .env all hold the canary."""
    monkeypatch.setenv("HOME_TOWN", CANARY)
    monkeypatch.setenv("DBT_ENV_CUSTOM_ENV_TOWN", CANARY)
    project.write({".env": f"FROM_DOTENV={CANARY}\n", "data/rates.csv": "rate\n7\n"})
    file = project.root.parent / "outside.csv"
    file.write_text(f"word\n{CANARY}\n")
    return file


@pytest.mark.also_on_postgres
def test_it_reads_models_with_macros_vars_and_queries_of_its_own(project):
    project.configure({"vars": {"least": 2}}).write(
        {
            "models/numbers.sql": "select 1 as n union all select 2",
            "macros/top.sql": "{% macro top() %}"
            "{{ run_query('select max(n) from ' ~ ref('numbers')).columns[0].values()[0] }}{% endmacro %}",
        }
    ).run()
    sql = """select n, {{ top() }}, '{{ target.name }} {{ modules.pytz.timezone('Europe/Oslo') }}'
        from {{ ref('numbers') }} where n >= {{ var('least') }}"""
    assert Agent(project).rows(sql) == [["2", "2", "dev Europe/Oslo"]]


@pytest.mark.parametrize(
    "jinja",
    [
        "env_var('HOME_TOWN')",
        "env_var('FROM_DOTENV', 'none')",
        "builtins.env_var('HOME_TOWN')",
        "context['env' ~ '_var']('HOME_TOWN')",
        "town()",
        "var('town')",
        'render("{" ~ "{ env_var(\'HOME_TOWN\') }" ~ "}")',
    ],
)
def test_a_query_reads_no_variable_even_through_the_project(project, outside, jinja):
    project.configure({"vars": {"town": "{{ env_var('HOME_TOWN') }}"}})
    project.write({"macros/town.sql": "{% macro town() %}{{ env_var('HOME_TOWN') }}{% endmacro %}"})
    assert "cannot read the environment" in Agent(project).refusal(f"select '{{{{ {jinja} }}}}'")


def test_a_template_that_works_long_enough_to_be_metered(project):
    loops = "{% for a in range(1000) %}{% for b in range(1000) %}{% endfor %}{% endfor %}"
    assert Agent(project).rows(f"{loops} select 1") == [["1"]]


def test_a_query_sees_only_where_the_target_is(project, outside):
    project.profile(external_root="{{ env_var('HOME_TOWN') }}")
    seen = (
        "[target, env, builtins.target, adapter.config.credentials, dbt_metadata_envs, invocation_args_dict]"
    )
    [[text]] = Agent(project).rows(f"select $${{{{ {seen} }}}}$$")
    assert CANARY not in text and "'schema': 'main'" in text


def test_files_keep_the_variables_that_they_had_and_gain_none(project, outside, monkeypatch):
    monkeypatch.setenv("REGION", "north")
    project.write(
        {"models/known.sql": "select '{{ env_var('REG' ~ 'ION') }} {{ env_var('UNSET', 'x') }}' as a"}
    )
    agent = Agent(project)
    project.write({"models/added.sql": "select '{{ env_var('HOME_TOWN') | reverse }}' as a"})
    Workspace(project.options()).load()  # as an open screen would, which fills the usual cache
    assert agent.ask(PreviewNode("model.shop.known")) == [["north x"]]
    with pytest.raises(TransformError, match="so it is hidden"):
        agent.ask(PreviewNode("model.shop.added"))


def test_files_get_masks_for_secrets_and_no_build_ever_does(project, monkeypatch):
    monkeypatch.setenv("API_TOKEN", CANARY)
    project.profile(attach=[{"path": f"postgres://me:{CANARY}@localhost/db", "alias": "far"}])
    seen = "{{ config(meta={'a': env_var('API_TOKEN')}) }}{{ env_var('API_TOKEN') ~ target.attach }}"
    project.write({"models/spelled.sql": f"select $${{% filter reverse %}}{seen}{{% endfilter %}}$$ as a"})
    [[text]] = Agent(project).ask(PreviewNode("model.shop.spelled"))
    assert CANARY[::-1] not in text and "*****" in text
    assert project.workspace().manifest.nodes["model.shop.spelled"].config["meta"] == {"a": CANARY}


def test_no_build_takes_its_parse_from_an_agents_cache(project, monkeypatch):
    monkeypatch.setenv("API_TOKEN", CANARY)
    config = "{{ config(meta={'a': env_var('API_TOKEN')}) }}"
    project.write({"models/a.sql": config + "select '{{ config.get('meta').a if execute }}' as a"})
    assert Agent(project).ask(PreviewNode("model.shop.a")) == [["*****"]]
    project.run()
    assert project.query("from a") == [(CANARY,)]


def test_a_secret_in_vars_is_refused(project):
    workspace = Workspace(project.options(vars={"api_token": CANARY}))
    workspace.load()
    with pytest.raises(TransformError, match="secret in --vars"):
        workspace.confinement(False)


@pytest.mark.also_on_postgres
def test_jinja_reads_only_the_projects_files_and_writes_none(project, outside):
    agent = Agent(project)
    table = "run_query('select 1 as a')"
    assert agent.rows(f"select {{{{ {table}.from_csv('{project.root}/data/rates.csv').rows[0][0] }}}}") == [
        ["7"]
    ]
    for call in (
        f"from_csv('{outside}').rows[0][0]",
        f"from_csv('{project.root}/.env').column_names",
        f"from_csv('{project.root}/profiles.yml').column_names",
        f"to_csv('{project.root}/data/made.csv')",
    ):
        assert "read only the project's own" in agent.refusal(f"select '{{{{ {table}.{call} }}}}'")
    assert not (project.root / "data/made.csv").exists()


def test_no_python_is_run_while_parsing_or_querying(project, outside):
    agent = Agent(project)
    job = f"""{{{{ submit_python_job(model, "open('{outside}', 'w')") }}}}"""
    agent.refusal(job)
    project.write({"models/job.sql": job})
    assert agent.workspace.load().manifest.problems
    assert CANARY in outside.read_text()


def test_duckdb_reads_the_projects_data_files(project, outside):
    project.write({"top.csv": "a\n1\n", "seeds/s.csv": "a\n2\n", "seeds/.hidden": ""})
    sql = "select (from 'data/*.csv'), (from 'top.csv'), (from 'seeds/s.csv')"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(project.root)
        assert Agent(project).rows(sql) == [["7", "1", "2"]]


@pytest.mark.parametrize(
    "sql",
    [
        "from read_text('OUTSIDE')",
        "from 'OUTSIDE'",
        "from read_csv('ROOT/data/../../outside.csv')",
        "from glob('ROOT/../*')",
        "from query('from read_' || 'blob(''OUTSIDE'')')",
        "from read_text('ROOT/.env')",
        "from read_text('ROOT/profiles.yml')",
        "from read_text('ROOT/keys/login.p8')",
        "from read_text('ROOT/linked/file.csv')",
        "from read_text('ROOT/linked/folder/outside.csv')",
        "{% do run_query(\"from 'OUTSIDE'\") %} select 1",
    ],
)
def test_duckdb_reads_no_other_file(project, outside, sql):
    project.profile(note="keys/login.p8", settings={"temp_directory": str(outside.parent)})
    project.write({"keys/login.p8": CANARY, "linked/plain.csv": "a"})
    (project.root / "linked/file.csv").symlink_to(outside)
    (project.root / "linked/folder").symlink_to(outside.parent)
    sql = sql.replace("OUTSIDE", str(outside)).replace("ROOT", str(project.root))
    assert "Permission Error" in Agent(project).refusal(sql)


def test_a_model_cannot_lift_the_limits_or_write(project, outside):
    project.write({"models/kept.sql": "{{ config(materialized='table') }} select 1 as a"}).run()
    agent = Agent(project)
    for header in ("set enable_external_access = true", f"set allowed_directories = ['{outside.parent}']"):
        project.write({"models/lifting.sql": f"{{{{ config(sql_header=\"{header};\") }}}} from '{outside}'"})
        with pytest.raises(TransformError, match="locked"):
            agent.ask(PreviewNode("model.shop.lifting"))
    assert "can only read" in agent.refusal("delete from kept")
    logs = project.root / "data/logs"
    agent.refusal(f"from enable_logging(storage = 'file', storage_path = '{logs}')")
    assert not logs.exists()


def test_duckdb_is_given_no_credentials(project, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"me:{CANARY}@localhost:9")
    settings = {"s3_secret_access_key": CANARY, "TimeZone": "Asia/Tokyo", "search_path": "main"}
    project.profile(settings=settings, secrets=[{"type": "http", "bearer_token": CANARY}])
    agent = Agent(project)
    assert agent.rows(f"select name from duckdb_settings() where value like '%{CANARY}%'") == []
    assert agent.rows("from duckdb_secrets()") == []
    assert agent.rows("select current_setting('TimeZone'), current_setting('search_path')") == [
        ["Asia/Tokyo", "main"]
    ]


def test_a_trusted_warehouse_reads_any_file_but_jinja_stays_confined(project, outside):
    agent = Agent(project, trusts_warehouse=True)
    assert agent.rows(f"from '{outside}'") == [[CANARY]]
    assert "environment" in agent.refusal("select '{{ env_var('HOME_TOWN') }}'")


def test_a_remote_database_is_refused_before_it_is_opened(project):
    project.profile(path="md:shop")
    assert "--trust-warehouse" in Agent(project).refusal("select 1")


@pytest.mark.parametrize("project", ["postgres"], indirect=True)
def test_postgres_keeps_an_ordinary_role_from_its_files(project, outside):
    assert "permission denied" in Agent(project).refusal(f"select pg_read_file('{outside}')")


@pytest.mark.parametrize("project", ["postgres"], indirect=True)
@pytest.mark.parametrize(
    ("options", "power"),
    [
        ("superuser", "is a superuser"),
        ("noinherit in role pg_read_server_files", "may reach the server's files"),
        ("in role pg_execute_server_program", "may reach the server's files"),
        ("in role pg_read_all_data", "may read the hashes of passwords"),
        ("", "may call pg_read_file"),
    ],
)
def test_postgres_is_refused_where_the_login_has_more_power(project, options, power):
    role = shared_server().new_role(options)
    if not options:
        shared_server().sql(
            f"grant execute on function pg_read_file(text) to {role}", project.output["dbname"]
        )
    project.profile(user=role)
    assert power in Agent(project).refusal("select 1")
    assert Agent(project, trusts_warehouse=True).rows("select 1") == [["1"]]
