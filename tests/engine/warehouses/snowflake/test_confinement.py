import pytest

from tests.agent import Agent
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.reports.queries import PreviewNode


@pytest.mark.parametrize("statement", ["put file://notes.csv @~", "get @~ file://out"])
def test_an_agent_moves_no_file_to_or_from_this_machine(project, script, statement):
    project.write({"models/m.sql": f"{{% do run_query('{statement}') %}} select 1"})
    agent = Agent(project)
    assert "can only read" in agent.refusal(statement)
    with pytest.raises(TransformError, match="could not be undone"):
        agent.ask(PreviewNode("model.shop.m"))
    assert not script.work
