from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from tests.secretive import BROKEN_MODEL, BROKEN_SETTINGS, SECRET, SHOWN, assert_masked, with_secrets
from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.errors import NeedsWarehouse, TransformError
from tui_transform.engine.core.reports.queries import (
    CompileNode,
    DiffNode,
    FailingRows,
    FindStale,
    PreviewCte,
    PreviewNode,
)
from tui_transform.engine.core.request import RunRequest
from tui_transform.engine.project.secrets import Secrets
from tui_transform.engine.workspace.masking import Mask, Masked
from tui_transform.engine.workspace.retry import Retry
from tui_transform.engine.workspace.runs import Runs
from tui_transform.engine.workspace.setup import Setup
from tui_transform.engine.workspace.workspace import Workspace

BASE = "model.shop.base"
CHILD = "model.shop.child"
BUILD = RunRequest(command=Command.BUILD)


@pytest.fixture
def shop(project, monkeypatch):
    return with_secrets(project, monkeypatch)


@pytest.fixture
def workspace(shop):
    workspace = Workspace(shop.options())
    assert not workspace.load().manifest.problems
    yield workspace
    workspace.release()


def outcome(ask):
    """As text, all that a call returns, raises or passes to its callback."""
    heard = []
    try:
        result = ask(lambda *given: heard.append(given))
    except TransformError as error:
        result = (str(error), error.args, vars(error))
    return repr((result, heard))


def test_no_answer_holds_the_secret(shop, workspace):
    go = Cancellation()
    loaded = workspace.loaded
    known = next(id for id in loaded.manifest.nodes if ".known" in id)
    asks = [
        lambda hear: workspace.dry_run(BUILD, hear, go),
        lambda hear: workspace.run(BUILD, hear, go),
        lambda hear: workspace.run(RunRequest(command=Command.GENERATE, exclude=("raising",)), hear, go),
        lambda hear: workspace.loaded.manifest,
        lambda hear: workspace.catalog(),
        lambda hear: workspace.load().graph.manifest,
        lambda hear: workspace.compile(BASE),
        lambda hear: workspace.compile("model.shop.raising"),
        lambda hear: workspace.query(PreviewNode(CHILD), go, hear),
        lambda hear: workspace.query(PreviewNode("model.shop.refused"), go, hear),
        lambda hear: workspace.query(PreviewCte(BASE, cte="first"), go, hear),
        lambda hear: workspace.query(FailingRows(known), go, hear),
        lambda hear: workspace.query(CompileNode(BASE), go, hear),
        lambda hear: workspace.query(DiffNode(BASE, against="prod"), go, hear),
        lambda hear: workspace.orphans(go, hear),
        lambda hear: workspace.explain(TransformError(SECRET)),
        lambda hear: workspace.columns(CHILD),
        lambda hear: workspace.column_description(CHILD, "told"),
        lambda hear: workspace.column_lineage(CHILD, "more"),
        lambda hear: workspace.named_column_lineage("child.more"),
        lambda hear: workspace.named_column_lineage("child.absent"),
        lambda hear: loaded.select(RunRequest(command=Command.LIST, select=(f"tag:no{SECRET}",)), hear),
        lambda hear: loaded.complete("tag:"),
        lambda hear: loaded.as_script([f"select '{SECRET}'"]),
        lambda hear: loaded.cte_at(f'with "{SECRET}" as (select 1) select 1', 1),
        lambda hear: [Runs(shop.root).events(run) for run in Runs(shop.root).all()],
    ]
    for ask in asks:
        assert_masked(outcome(ask))
    assert shop.query("select told from base") == [(SECRET,)]


def test_errors_in_reading_the_project_are_masked(shop, workspace):
    shop.write(BROKEN_MODEL)
    assert_masked(repr(workspace.load().manifest.problems))
    shop.configure(BROKEN_SETTINGS)
    assert_masked(outcome(lambda hear: workspace.load()))
    assert_masked(outcome(Setup(shop.options()).debug))


def test_setting_up_shows_no_secret(shop):
    shop.configure({"clean-targets": [f"old/{SHOWN}"]}).write({f"old/{SECRET}/a.txt": ""})
    shop.write({"packages.yml": f'packages: [{{git: "{shop.root}/{SHOWN}", revision: "{SHOWN}"}}]'})
    setup = Setup(shop.options())
    flags = {"upgrade": False, "lock_only": False, "add": None, "source": "hub"}
    assert_masked(outcome(setup.clean))
    failure = outcome(lambda hear: setup.install_packages(hear, **flags))
    assert "Cannot fetch" in failure
    assert_masked(failure, held_it=False)  # the address is quoted as it is written


def test_a_retry_runs_with_the_true_value_of_a_var(project):
    project.write({"models/a.sql": "{{ config(materialized='table') }} select '{{ var('a_token') }}' from b"})
    project.cli("run --vars 'a_token: forgotten9'", exit_code=1)
    project.query("create table b as select 1")
    retry = Retry(project.options(vars={"a_token": SECRET}), plan_job=lambda *_: [])
    heard = []
    assert retry.left == ("model.shop.a",)
    assert retry.run({}, lambda: nullcontext(heard.append), Cancellation()) == 0
    assert_masked(repr(heard))
    assert project.query("from a") == [(SECRET,)]


def test_selecting_goes_by_the_true_values(workspace):
    request = RunRequest(command=Command.RUN, select=(f"tag:{SECRET.replace('@', '?')}",))
    assert workspace.loaded.select(request) == [BASE]


def test_what_identifies_a_node_is_never_masked(project, monkeypatch):
    monkeypatch.setenv("DBT_ENV_SECRET_A", "2024")
    monkeypatch.setenv("DBT_ENV_SECRET_B", "postgres")
    monkeypatch.setenv("DBT_ENV_SECRET_C", "prod")
    source = "sources: [{name: postgres, tables: [{name: t}]}]"
    project.write({"models/sales_2024.sql": "select 1", "models/s.yml": source})
    loaded = Workspace(project.options()).load()
    ids = loaded.select(RunRequest(command=Command.LIST))
    assert [loaded.manifest.nodes[id].label for id in ids] == ["sales_2024", "postgres.t"]
    assert loaded.info.target_names == ["dev", "prod"]


def test_a_secret_that_is_found_later_is_masked_from_then_on(project, monkeypatch):
    monkeypatch.setenv("LATE_TOKEN", "swordfish")
    project.write({"models/a.sql": "select '{{ env_var('LATE_TOKEN') if execute }}'"})
    workspace = Workspace(project.options())
    workspace.load()
    assert workspace.compile("model.shop.a").sql == "select '*****'"
    workspace.run(RunRequest(command=Command.COMPILE), lambda _: None, Cancellation())
    assert workspace.loaded.manifest.nodes["model.shop.a"].compiled_code == "select '*****'"
    workspace.release()


def test_a_save_searches_only_the_nodes_that_it_replaced(shop, workspace, monkeypatch):
    before = workspace.load().manifest
    assert workspace.load([]).manifest is before
    shop.write({"models/refused.sql": "select 2 as n"})
    loaded = workspace.load([shop.root / "models/refused.sql"])
    searched = []
    monkeypatch.setattr(Secrets, "mask_struct", lambda _, value: searched.append(value) or value)
    assert loaded.manifest.nodes[BASE] is before.nodes[BASE]
    assert [node.name for node in searched if hasattr(node, "unique_id") and node.unique_id] == ["refused"]


class Example(Masked):
    def __init__(self, *secrets):
        self._mask = Mask(Secrets(secrets))

    def give(self, value):
        return value

    def tell(self, value, hear):
        hear(value)

    def fail(self, error):
        raise error


def test_a_new_method_is_masked_without_asking():
    assert Example(SECRET).give({SECRET: [(SECRET, 1)]}) == {"*****": [("*****", 1)]}
    with pytest.raises(KeyError, match=r"^'\*{5}'$"):
        Example(SECRET).fail(KeyError(SECRET))
    with pytest.raises(NeedsWarehouse):
        Example(SECRET).fail(NeedsWarehouse())


def test_a_callback_is_masked_by_place_or_by_name():
    heard = []
    Example(SECRET).tell(SECRET, heard.append)
    Example(SECRET).tell(SECRET, hear=heard.append)
    assert heard == ["*****", "*****"]


def test_a_manifest_is_searched_again_for_a_secret_that_is_found_later(project):
    manifest = project.write({"models/a.sql": "select 'swordfish'"}).workspace().manifest
    mask = Mask(Secrets([SECRET]))
    assert mask.apply(manifest).nodes["model.shop.a"].raw_code == "select 'swordfish'"
    mask.secrets.add(["swordfish"])
    assert mask.apply(manifest).nodes["model.shop.a"].raw_code == "select '*****'"


def test_an_object_that_cannot_be_searched_does_not_leave():
    with pytest.raises(TypeError, match="cannot be masked"):
        Example(SECRET).give([SimpleNamespace(text=SECRET)])


def test_without_secrets_nothing_is_copied():
    value = [["a"]]
    assert Example().give(value) is value


def test_nothing_is_reached_past_the_masking(shop, workspace):
    shop.cli("run", exit_code=1)
    doors = [workspace, workspace.loaded, Setup(shop.options()), Retry(shop.options())]
    assert [name for door in doors for name in vars(door) if not name.startswith("_")] == []


def test_a_reason_for_being_stale_is_masked(shop, workspace):
    go = Cancellation()
    shop.write({"models/later.sql": "select 1 as id"}).run(select=["later"])
    shop.write({"models/later.sql": (shop.root / "models/raising.sql").read_text()})
    ids = workspace.load().manifest.nodes.keys()
    assert_masked(outcome(lambda hear: workspace.stale(True, ids, BUILD, go, hear)))
    assert_masked(outcome(lambda hear: workspace.query(FindStale(), go, hear)))
