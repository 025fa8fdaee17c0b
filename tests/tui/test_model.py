"""What the screen works out from a project and its runs, without the screen."""

import queue

import pytest

from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.events import NodeFinished, NodeResult, Status
from tui_transform.tui.model.board import Board
from tui_transform.tui.model.run_log import RunLog
from tui_transform.tui.model.selection import Selection
from tui_transform.tui.model.status import State
from tui_transform.tui.services.background import Background
from tui_transform.tui.services.project_reader import ProjectReader, text_to_show

ORDERS = "model.shop.orders"


def read(project):
    return ProjectReader(project.options()).load()


def finish(board, unique_id, status, problem=None):
    board.outcomes.begin(RunLog("1", "build", {}.get))
    board.outcomes.run.apply(NodeFinished(NodeResult(unique_id=unique_id, status=status, problem=problem)))
    board.spread_trouble()


def test_a_failed_test_marks_its_model_and_folder_until_it_passes(shop):
    board = Board(read(shop))
    (test,) = board.catalog.tests_of(ORDERS)
    finish(board, test, Status.FAIL)
    finish(board, ORDERS, Status.SUCCESS)
    assert board.state(ORDERS) is board.state("folder/model/marts") is State.TEST_FAILED
    finish(board, test, Status.PASS)
    assert board.state(ORDERS) is State.DONE


def test_a_test_of_a_source_belongs_to_it_and_not_to_the_model_that_it_refers_to(shop):
    test = "{relationships: {arguments: {to: \"ref('orders')\", field: id}}}"
    table = f"{{name: bills, columns: [{{name: id, data_tests: [{test}]}}]}}"
    shop.write({"models/erp.yml": f"sources: [{{name: erp, tables: [{table}]}}]"})
    catalog = read(shop)
    (test,) = catalog.tests_of("source.shop.erp.bills")
    assert catalog.tested(test) == "source.shop.erp.bills"


def test_marks_on_nodes_that_have_gone_select_nothing_and_not_everything(shop):
    request = Selection(marks=frozenset({"model.shop.gone"})).request(Command.BUILD, read(shop), ORDERS)
    assert not shop.workspace().select(request)


@pytest.mark.parametrize("name", ["profiles.yml", ".env"])
def test_files_with_passwords_are_not_shown(shop, name):
    project = read(shop).project
    shop.write({name: "# hunter2"})
    assert "hunter2" not in text_to_show(project, name)


def test_the_outcome_of_replaced_work_is_dropped():
    posted, gate, outcomes = queue.Queue(), queue.Queue(), []
    background = Background(posted.put, outcomes.append)
    background.start("topic", gate.get, outcomes.append)
    gate.put("old")
    hand_over_old = posted.get()
    background.start("topic", gate.get, outcomes.append)
    hand_over_old()
    gate.put("new")
    posted.get()()
    assert outcomes == ["new"]
