"""One edit, as `m`, `w`, `R` and `state:modified` each see it."""

import shutil

import pytest

from tests.support import edit, git
from tests.tui.driver import opened

EVENTS = "model.shop.events"
FILES = {
    "macros/recent.sql": "{% macro recent() %}id > 0{% endmacro %}",
    "macros/strategy.sql": """
        {% macro get_incremental_mine_sql(arg_dict) %}
        {{ get_incremental_append_sql(arg_dict) }} -- one
        {% endmacro %}
    """,
    "models/events.sql": """
        {{ config(materialized='incremental', incremental_strategy='mine') }}
        select * from (select {{ var('rate') }} as id)
        {% if is_incremental() %}where {{ recent() }}{% endif %}
    """,
    "models/report.sql": "select no_such_column from {{ ref('events') }}",
    "models/apart.sql": "select 1 as id",
    "models/p.yml": "models: [{name: events, description: One}]",
}


@pytest.fixture
def branch(project):
    project.write(FILES).configure({"vars": {"rate": 1}})
    git(project, "init", "-b", "main")
    git(project, "add", ".")
    git(project, "commit", "-m", "Start")
    return project


async def save(screen, project, *change):
    before = screen.bench.board.catalog
    edit(project, *change)
    await screen.until(lambda: screen.bench.board.catalog is not before)
    await screen.settle()


LATE_MACRO = ("macros/recent.sql", "> 0", "> -1")
VAR = ("dbt_project.yml", "rate: 1", "rate: 2")
STRATEGY = ("macros/strategy.sql", "one", "two")
DESCRIPTION = ("models/p.yml", "One", "Two")


@pytest.mark.parametrize(
    ("change", "compares_vars", "is_modified"),
    [
        (LATE_MACRO, False, True),
        (VAR, False, False),
        (VAR, True, True),
        (STRATEGY, True, False),
        (DESCRIPTION, True, False),
    ],
)
def test_state_modified_counts_what_it_documents(branch, change, compares_vars, is_modified):
    branch.configure({"vars": {"rate": 1}, "flags": {"state_modified_compare_vars": compares_vars}})
    branch.run("parse")
    shutil.copytree(branch.root / "target", branch.root / "state")
    edit(branch, *change)
    run = branch.run("run", "state:modified", state="state")
    assert list(run.results) == ["events"] * is_modified


@pytest.mark.parametrize(
    ("change", "is_rebuilt"), [(LATE_MACRO, True), (VAR, True), (STRATEGY, True), (DESCRIPTION, False)]
)
async def test_m_marks_it_and_a_retry_rebuilds_it(branch, change, is_rebuilt):
    async with opened(branch) as screen:
        await screen.run("B")
        await save(screen, branch, *change)
        await screen.press("m")
        assert screen.bench.board.selection.marks == {EVENTS}
        await screen.run("R")
        assert screen.ran == {"report": "failed"} | ({"events": "done"} if is_rebuilt else {})


async def test_each_save_builds_it(branch):
    async with opened(branch) as screen:
        await screen.press("w")
        for change in (LATE_MACRO, VAR, STRATEGY):
            last = screen.bench.board.outcomes.run
            edit(branch, *change)
            await screen.run_after(last)
            assert screen.ran == {"events": "done"}
        last = screen.bench.board.outcomes.run
        await save(screen, branch, *DESCRIPTION)
        board = screen.bench.board
        await screen.until(lambda: board.last_built is board.catalog)
        assert board.outcomes.run is last and not screen.bench.monitor.busy


async def test_an_error_from_a_run_lapses_when_its_node_is_edited(branch):
    async with opened(branch) as screen:
        await screen.run("B")
        await save(screen, branch, "models/apart.sql", "1", "2")
        assert screen.bench.board.problem("model.shop.report")
        await save(screen, branch, "models/report.sql", "no_such_column", "id")
        assert screen.bench.board.problem("model.shop.report") is None
