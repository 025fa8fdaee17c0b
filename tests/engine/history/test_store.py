import shutil
from contextlib import closing
from pathlib import Path

import pytest

from tests.background import record, stored_bytes
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.reports.run_records import Outcome
from tui_transform.engine.core.reports.timeline import Timeline
from tui_transform.engine.history import store as history_module
from tui_transform.engine.history.follow import follow
from tui_transform.engine.history.retry import plan_retry
from tui_transform.engine.history.state_paths import make_private, socket_path
from tui_transform.engine.history.store import History
from tui_transform.engine.history.wakeup_pipe import WakeupPipe
from tui_transform.engine.run.open_project import OpenProject

SAMPLE = Path(__file__).parent / "runs-v1"


@pytest.fixture
def history(project):
    project.write({"models/a.sql": "select 1 as id"})
    return History(project.root)


def test_a_run_is_kept_with_all_its_events_outside_the_project(project, history):
    run = record(project, select=("a",))
    kept = history.find("last")
    assert (kept.title, kept.target, kept.outcome) == ("build -s a", "dev", Outcome.SUCCEEDED)
    assert kept.counts == {"success": 1} and history.events(kept) == run.events
    assert history.find(kept.short_id) == kept and not history.live_runs()
    assert not history.folder.is_relative_to(project.root)


def test_a_skip_leaves_the_result_before_it_standing(project, history):
    record(project.write({"models/bé.sql": "select * from {{ ref('a') }}"}))
    record(project.write({"models/a.sql": "select oops"}))
    found = history.last_results(["model.shop.a", "model.shop.bé", "model.shop.never"], "dev")
    assert {key: result.status for key, (_, result) in found.items()} == {
        "model.shop.a": "error",
        "model.shop.bé": "success",
    }


def test_the_scheduler_gets_past_durations_of_real_builds_only(project, history, monkeypatch):
    took = record(project).results["a"].execution_time
    record(project, empty=True)
    given, run = [], OpenProject.run
    monkeypatch.setattr(
        OpenProject, "run", lambda *args, **named: given.append(args[-1]) or run(*args, **named)
    )
    record(project)
    record(project, options=project.options(target="prod"))
    assert given == [{"model.shop.a": round(took, 3)}, {}]
    assert len(list(history.timed_results("model.shop.a"))) == 4
    assert not list(history.timed_results("model.shop."))


@pytest.mark.parametrize(("limit", "value", "kept"), [("MAX_RUNS", 3, 3), ("MAX_BYTES", 1, 2)])
def test_the_oldest_runs_are_forgotten(project, history, monkeypatch, limit, value, kept):
    monkeypatch.setattr(history_module, limit, value)
    monkeypatch.setattr(history_module, "ALWAYS_KEPT", 2)
    for number in range(4):
        record(project, select=(f"none_{number}",))
    assert [run.request.select[0] for run in history.runs()] == ["none_3", "none_2", "none_1"][:kept]
    assert len(list(history.runs_folder.iterdir())) == 2 * kept


@pytest.mark.parametrize("target", ["dev", "no_such_target"])
def test_no_secret_is_stored(project, history, monkeypatch, target):
    monkeypatch.setenv("DBT_ENV_SECRET_KEY", "from-the-env")
    project.write(
        {"macros/say.sql": "{% macro say(password) %}{{ log(var('api_token'), true) }}{% endmacro %}"}
    )
    given = {"api_token": "from-a-var", "pin_password": 975, "db": {"url": "x/from-the-env"}, "size": 3}
    options = project.options(vars=given, target=target)
    record(project, "run-operation", options=options, macro="say", macro_args={"password": "from-args"})
    assert b"from-" not in stored_bytes(project)
    assert "975" not in history.find("last").vars


def test_damage_costs_only_what_is_damaged(project, history):
    for _ in range(2):
        record(project)
    newest, oldest = history.ids()
    (history.runs_folder / f"{oldest}.json").write_bytes(b"\xff{")
    journal = history.journal_path(newest)
    journal.write_bytes(b"\xff\x00\n" + journal.read_bytes()[:-9])
    next(history.folder.glob("durations-*")).write_text("[")
    [run] = history.runs()
    assert "model.shop.a" in Timeline(run, history.events(run)).results
    assert record(project).finished.exit_code == 0


def test_a_run_goes_on_where_history_cannot_be_written(project, history, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(project.root / "dbt_project.yml"))
    run = record(project)
    assert run.statuses == {"a": "success"} and "History cannot be written" in run.text


def test_the_critical_path_is_the_slowest_chain_through_tests_and_ephemeral_models(project, history):
    table = "{{ config(materialized='table') }} "
    files = {
        "models/a.sql": table + "select 1 as id",
        "tests/check_a.sql": "select * from {{ ref('a') }} where sleep_ms(20) is not null",
        "models/inlined.sql": "{{ config(materialized='ephemeral') }} select * from {{ ref('a') }}",
        "models/b.sql": table + "select id, sleep_ms(500) is null as x from {{ ref('inlined') }}",
        "models/aside.sql": "select 1 as id",
    }
    record(project.write(files))
    timeline = Timeline(run := history.find("last"), history.events(run))
    assert [timeline.label(result.unique_id) for result in timeline.critical_path] == ["a", "check_a", "b"]
    [slowest] = timeline.slowest(1)
    assert slowest.unique_id == "model.shop.b" and any(
        slowest in timeline.lane(name, 20) for name in timeline.threads
    )


def test_the_first_format_is_still_read(project, history):
    shutil.copytree(SAMPLE, history.runs_folder)
    crashed, failed = history.runs()
    assert (failed.outcome, failed.counts) == (Outcome.FAILED, {"success": 1, "error": 1, "skipped": 1})
    events = history.events(failed)
    assert len(events) == history.journal_path(failed.id).read_text().count("\n")
    assert Timeline(failed, events).results["model.shop.orders"].problem.location.line == 2
    assert (crashed.outcome, crashed.title) == (Outcome.CRASHED, "retry of build")
    plan = plan_retry(project.options())
    assert (plan.request.only, plan.masked) == (("model.shop.revenue",), ["api_token"])


def test_the_socket_has_a_short_path_however_deep_the_home_folder(project, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ("deep" * 40)))
    assert len(bytes(socket_path(project.root))) <= 100


def test_a_private_folder_is_never_a_link(tmp_path):
    (link := tmp_path / "link").symlink_to(tmp_path)
    with pytest.raises(TransformError, match="belongs to you"):
        make_private(link)


def test_a_live_run_is_not_forgotten(project, history, monkeypatch):
    record(project)
    monkeypatch.setattr(history_module, "MAX_RUNS", 0)
    monkeypatch.setattr(history_module, "ALWAYS_KEPT", 0)
    (run_id,) = history.ids()
    with closing(WakeupPipe(history.pipe_path(run_id))):
        history.prune()
    assert history.ids() == [run_id]


def test_a_run_that_has_saved_its_outcome_is_followed_until_it_lets_go(project, history):
    record(project)
    run = history.find("last")
    with closing(WakeupPipe(history.pipe_path(run.id))):
        updates = follow(history, run)
        assert not next(updates).last
    (ending,) = updates
    assert (ending.run.outcome, ending.events[-1].exit_code) == (Outcome.SUCCEEDED, 0)


def test_hooks_have_the_main_lane(project, history):
    record(project.configure({"on-run-start": "select 1"}))
    run = history.find("last")
    [hook] = Timeline(run, history.events(run)).threads["main"]
    assert hook.result.unique_id.startswith("operation.")
