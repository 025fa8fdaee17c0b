import pytest

from tui_transform.cli.typed_commands import read_command
from tui_transform.engine.core.request import Deferral, ProjectOptions


@pytest.mark.parametrize(
    ("line", "screens", "obeyed"),
    [
        ("build", None, None),
        ("build", Deferral(state="chosen"), Deferral(state="chosen")),
        ("build --state other", Deferral(target="prod"), Deferral(target="prod")),
        ("build --no-defer", Deferral(target="prod"), None),
        ("build --defer-target ci", Deferral(target="prod", favor=True), Deferral(target="ci")),
    ],
)
def test_a_line_comes_before_the_screen_and_that_before_the_environment(monkeypatch, line, screens, obeyed):
    monkeypatch.setenv("DBT_DEFER", "true")
    monkeypatch.setenv("DBT_DEFER_STATE", "from_environment")
    assert Deferral.of(read_command(line.split(), ProjectOptions(), screens, None).request) == obeyed


def test_the_screens_state_is_compared_with_but_its_run_is_not_retried():
    def read(command):
        return read_command([command], ProjectOptions(), Deferral(state="prod"), "prod")

    assert read("build").request.state == "prod" and "--state=prod" not in read("retry").arguments
