from tests.agent import Agent


def test_an_agents_sql_is_refused_unless_the_warehouse_is_trusted(project):
    project.write({"models/m.sql": "select 1 as {{ adapter.quote('a b') }}"})
    agent = Agent(project)
    assert not agent.workspace.load().manifest.problems
    assert agent.workspace.compile("model.shop.m").sql == 'select 1 as "a b"'
    assert "cannot be confined on postgres through its plugin" in agent.refusal("select 1")
    sql = "select {{ run_query('select 2').rows[0][0] }}, '{{ adapter.config.credentials.password }}'"
    assert Agent(project, trusts_warehouse=True).rows(sql) == [["2", ""]]
