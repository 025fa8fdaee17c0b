import signal

import pytest

from tests.background import eventually, is_gone, record
from tui_transform.engine.core.reports.run_records import Outcome


def test_attach_follows_a_detached_run_and_ctrl_c_leaves_it_running(gated, project):
    assert "(`build` on dev) in the background" in project.cli("build --detach")
    run = gated.run_at_gate()
    leaving, staying = gated.start("attach"), gated.start(f"attach {run.short_id}")
    next(line for line in leaving.stdout if "first" in line)
    leaving.send_signal(signal.SIGINT)
    assert leaving.wait() == 130 and gated.history.is_alive(run.id)

    gated.open_gate()
    assert "PASS=3" in staying.stdout.read() and staying.wait() == 0
    eventually(lambda: is_gone(run.pid))


def test_cancel_stops_a_run_of_the_command_line_and_asks_which_of_several(gated, project):
    build = gated.start("build")
    gated.run_at_gate()
    waiting = gated.start("run -s first")
    eventually(lambda: len(gated.history.live_runs()) == 2)
    assert "Name one, or give --all" in project.cli("cancel", exit_code=2)
    assert project.cli("cancel --all").count("Stopped") == 2
    assert (build.wait(), waiting.wait()) == (2, 2)
    assert [run.outcome for run in gated.history.runs()] == [Outcome.CANCELLED] * 2
    assert project.query("select * from first") == [(1,)]


def test_attach_to_a_run_that_is_over_gives_its_exit_code(project):
    record(project.write({"models/bad.sql": "select nope"}))
    assert "models/bad.sql:1" in project.cli("attach", exit_code=1)


def test_a_detached_run_without_a_target_says_so_at_once(gated, project):
    assert "nowhere" in project.cli("build --detach -t nowhere", exit_code=2)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_retry_resumes_an_interrupted_run_without_repeating_what_was_done(gated, project, number):
    build = gated.start("build")
    gated.run_at_gate()
    build.send_signal(number)
    build.wait()
    gated.open_gate()
    project.run("show", inline="select 1 as n")
    assert "PASS=2" in project.cli("retry")
    assert project.query("select * from last") == [(1,)]


def test_attach_follows_a_detached_job_through_its_steps(gated, project):
    project.write({"jobs.yml": "jobs: {all: {steps: [run -s first gated, run -s last]}}"})
    project.cli("job run all --detach")
    gated.run_at_gate()
    attached = gated.start("attach")
    next(line for line in attached.stdout if "Attached" in line)
    gated.open_gate()
    assert "all: run -s last" in attached.stdout.read() and attached.wait() == 0
