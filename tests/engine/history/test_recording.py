"""A project that is edited while its run waits for its turn."""

import pytest

from tests.background import record_request
from tests.support import Run
from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.events import ignore
from tui_transform.engine.core.reports.run_records import Step
from tui_transform.engine.core.request import RunRequest
from tui_transform.engine.history.recording import Recording, run_recorded
from tui_transform.engine.history.retry import plan_retry
from tui_transform.engine.run.open_project import OpenProject

RUN = RunRequest(command=Command.RUN)


def queued(project, edit):
    workspace, events = OpenProject(project.options()), []

    def emit(event):
        if not events:  # the notice that it is waiting
            edit()
            ahead.__exit__()
        events.append(event)

    with Recording(
        OpenProject(project.options()), Step(project.options(), RUN), ignore, Cancellation()
    ) as ahead:
        finished = run_recorded(workspace, RUN, emit, Cancellation())
    workspace.release()
    return Run(events, finished)


def replace_in_profile(project, old, new):
    project.write({"profiles.yml": (project.root / "profiles.yml").read_text().replace(old, new)})


@pytest.fixture(autouse=True)
def model(project):
    project.configure({"vars": {"age": "old"}}).write({"models/a.sql": "select '{{ var('age') }}', 'old'"})


def test_settings_and_models_are_both_those_of_its_turn(project):
    edited = {"models/a.sql": "select '{{ var('age') }}', 'new'"}
    queued(project, lambda: project.configure({"vars": {"age": "new"}}).profile(threads=1).write(edited))
    assert project.query("from a") == [("new", "new")]


def test_another_default_target_stops_it_and_a_retry_keeps_the_first(project):
    run = queued(project, lambda: replace_in_profile(project, "target: dev", "target: prod"))
    assert "from 'dev' to 'prod'" in run.text and (run.finished.exit_code, run.statements) == (2, [])
    record_request(*plan_retry(project.options()).completed({}))
    assert project.query("select table_schema from information_schema.tables") == [("main",)]


@pytest.mark.parametrize("change", [{"schema": "live"}, {"path": "live.duckdb"}, {"path": "../db.duckdb"}])
def test_a_target_that_points_elsewhere_stops_it(project, change):
    run = queued(project, lambda: project.profile(**change))
    assert "has changed" in run.text and not run.statements


@pytest.mark.parametrize("project", ["postgres"], indirect=True)
def test_another_port_is_another_server(project):
    port = project.output["port"]
    run = queued(project, lambda: project.profile(port=port + 1))
    assert f"port has changed from '{port}'" in run.text and not run.statements


def test_it_does_not_run_on_a_target_whose_turn_it_has_not_waited_for(project):
    run = queued(project.write({"profiles.yml": "{"}), project.profile)
    assert "was not known" in run.text and not run.statements
