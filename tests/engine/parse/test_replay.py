"""A parse that replays steps, from memory, disk or other processes, against one that runs them all."""

import os
import random
import time
from itertools import zip_longest
from pathlib import Path
from unittest.mock import Mock

import msgspec
import pytest

from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.errors import Cancelled
from tui_transform.engine.core.request import RunRequest
from tui_transform.engine.parse.cache import parallel
from tui_transform.engine.parse.definitions import Definitions
from tui_transform.engine.parse.parser import Parser
from tui_transform.engine.run.open_project import OpenProject

NAMES = "abcd"


class Files:
    """Random text for each kind of file. Names are few, so that files clash and depend on each other."""

    def __init__(self, rng, breakage):
        self.rng = rng
        self.breakage = breakage

    def name(self):
        return self.rng.choice(NAMES)

    def some(self, *parts, chance=0.25):
        return [part for part in parts if self.rng.random() < chance]

    def broken(self, *parts):
        return self.some(*parts, chance=self.breakage)

    def code(self):
        expressions = self.some(
            f"ref('{self.name()}')",
            self.rng.choice([f"source('raw', '{self.name()}')", "source('base', 't')"]),
            f"config(materialized='{self.rng.choice(['view', 'table', 'ephemeral'])}')",
            f"config(enabled={self.rng.random() < 0.5})",
            f"config(alias='{self.name()}', materialised=1)",
            f"config(group='{self.rng.choice('gga')}', access='{self.rng.choice(['private', 'public'])}')",
            "config(tags=[env_var('SHADE', 'none'), var('size', 'none')])",
            f"config(meta={{'m': m_{self.name()}() ~ ''}})",
            f"config(meta={{'has': shop.m_{self.name()} is defined, 'lib': lib.m_{self.name()}() ~ ''}})",
            f"config(meta={{'any': context.get('m_' ~ '{self.name()}') is none}})",
            "config(meta={'refresh': flags.FULL_REFRESH})",
            "config(post_hook='{{ m_a() }}')",
            "exceptions.warn('careful')",
            chance=0.15,
        )
        expressions += self.broken(
            "1 +", "metric('a')", "function('a')", f"config(tags=adapter.dispatch('m_{self.name()}')())"
        )
        return (
            "\n" * self.rng.randrange(2) + "".join(f"{{{{ {text} }}}}\n" for text in expressions) + "select 1"
        )

    def macros(self):
        name = self.name()
        prefix = self.rng.choice(["default", "duckdb"])
        blocks = self.some(
            f"{{% macro m_{name}() %}}{self.name()}{{% endmacro %}}",
            f"{{% macro m_{self.name()}() %}}{{{{ inner() }}}}{{% endmacro %}}",
            f"{{% macro inner() %}}{{{{ config(tags=['{name}']) }}}}{{% endmacro %}}",
            f"{{% macro {prefix}__m_{name}() %}}{self.name()}{{% endmacro %}}",
            f"{{% test own(model, column_name) %}}{{{{ config(alias=ref('{name}').name) }}}}{{% endtest %}}",
        )
        blocks += self.some(
            f"{{% test unique(model, column_name) %}}{{{{ config(tags=['{name}']) }}}}{{% endtest %}}",
            f"{{% macro generate_schema_name(a, b) %}}{name}{{{{ m_a() }}}}{{% endmacro %}}",
            f"{{% macro ref(name) %}}{{{{ return(builtins.ref('{name}')) }}}}{{% endmacro %}}",
            chance=0.05,
        )
        return "\n".join(["\n" * self.rng.randrange(2), *blocks, *self.broken("{% macro open() %}")])

    def tests(self):
        tests = self.some(
            "unique",
            "not_null",
            "own",
            "{own: {name: named, config: {enabled: false}}}",
            f"{{relationships: {{field: id, to: ref('{self.name()}')}}}}",
            chance=0.4,
        )
        key = "data_test" if self.rng.random() < 0.15 else "data_tests"
        return f"columns: [{{name: id, {key}: [{', '.join(tests)}]}}]"

    def entry(self, *fields):
        own = self.some(
            f"description: {self.name()}",
            f"config: {{tags: [{self.name()}], enabled: {self.rng.random() < 0.8}}}",
            "description: \"{{ doc('a') }}\"",
        )
        return "{" + ", ".join([f"name: {self.name()}", *fields, *own]) + "}"

    def section(self, key, entry):
        return f"{key}:\n" + "".join(f"  - {entry()}\n" for _ in range(self.rng.randint(1, 2)))

    def model_entry(self):
        extras = ("versions: [{v: 1}, {v: 2}]", "deprecation_date: 2001-01-01", "group: g")
        return self.entry(self.tests(), *self.some(*extras, chance=0.08))

    def unit_test(self):
        given = f"given: [{{input: \"ref('s')\"{self.rng.choice(['', ', rows: []'])}}}]"
        expect = self.rng.choice(["{rows: []}", "{format: csv, fixture: wanted}"])
        return self.entry(f"model: {self.name()}", given, f"expect: {expect}")

    def properties(self):
        owner = "owner: {name: x}"
        measure = f"measures: [{{name: {self.name()}, agg: sum, create_metric: true}}]"
        source = "{{name: raw, {}tables: [{}]}}".format
        sections = self.some(self.section("models", self.model_entry), chance=0.8) + self.some(
            self.section("sources", lambda: source("", self.entry(self.tests()))),
            f"sources: [{source('overrides: lib, schema: other, ', self.entry())}]\n",
            f"seeds: [{{name: s, config: {{column_types: {{id: {self.rng.choice(['int', 'text'])}}}}}}}]\n",
            self.section("macros", lambda: f"{{name: m_{self.name()}, description: {self.name()}}}"),
            self.section("groups", lambda: self.entry(owner)),
            self.section(
                "exposures", lambda: self.entry(owner, "type: ml", f"depends_on: [ref('{self.name()}')]")
            ),
            self.section("semantic_models", lambda: self.entry(f"model: ref('{self.name()}')", measure)),
            self.section("unit_tests", self.unit_test),
            self.section("functions", lambda: self.entry("returns: {data_type: int}")),
            f"snapshots: [{{name: y, relation: ref('{self.name()}'), config: {{{CHECKED}}}}}]\n",
            chance=0.15,
        )
        return "\n" * self.rng.randrange(2) + "".join(sections + self.broken("]"))

    def snapshot(self):
        config = "{{ config(strategy='check', unique_key='id', check_cols='all') }}"
        return f"{{% snapshot {self.rng.choice('az')} %}}{config}{self.code()}{{% endsnapshot %}}"

    def docs(self):
        return f"{{% docs {self.rng.choice('aab')} %}}{self.name()}{{% enddocs %}}"

    def rows(self):
        return f"id\n{self.rng.randrange(3)}\n"

    def makers(self):
        code = [f"models/{name}.sql" for name in (*NAMES, "a_v1", "old/a")]
        code += ["tests/a.sql", "analyses/b.sql", "functions/a.sql", "dbt_packages/lib/models/b.sql"]
        return {
            **dict.fromkeys(code, self.code),
            **dict.fromkeys(["macros/m.sql", "macros/n.sql", "dbt_packages/lib/macros/m.sql"], self.macros),
            **dict.fromkeys(
                ["models/p.yml", "models/q.yml", "models/r.yml", "dbt_packages/lib/models/p.yml"],
                self.properties,
            ),
            **dict.fromkeys(["models/d.md", "models/e.md"], self.docs),
            **dict.fromkeys(["seeds/s.csv", "tests/fixtures/wanted.csv"], self.rows),
            "snapshots/z.sql": self.snapshot,
        }

    def edit(self):
        name, make = self.rng.choice(list(self.makers().items()))
        return name, None if self.rng.random() < (0.8 if "old" in name else 0.15) else make()


CHECKED = "strategy: check, unique_key: id, check_cols: all"


SOUND = {
    **{f"models/{name}.sql": "select 1" for name in NAMES},
    "models/base.yml": "sources: [{name: base, tables: [{name: t}]}]\ngroups: [{name: g, owner: {name: x}}]",
    "models/d.md": "{% docs a %}text{% enddocs %}",
    "seeds/s.csv": "id\n1\n",
    "tests/fixtures/wanted.csv": "id\n1\n",
    "dbt_packages/lib/dbt_project.yml": "name: lib",
}


def start(project, seed):
    project.write(SOUND).configure({"models": {"shop": {"old": {"+tags": ["old"]}}}})
    return Files(random.Random(seed), breakage=0.05)


def grow(project, files):
    """Only by edits that leave no error, with which far less would be replayed."""
    opened = project.workspace()
    for _ in range(60):
        name, text = files.edit()
        before = text_of(project, name)
        save(project, name, text)
        opened.load()
        if opened.manifest.problems or text is None:
            save(project, name, before)


def text_of(project, name):
    return (project.root / name).read_text() if (project.root / name).exists() else None


def save(project, name, text):
    (project.root / name).unlink(missing_ok=True) if text is None else project.write({name: text})


def facts(opened):
    manifest = msgspec.to_builtins(opened.manifest)
    order = [list(manifest[table]) for table in ("nodes", "macros", "docs", "disabled", "stranded_tests")]
    return manifest | {"order": order, "parents": opened.graph.parents}


def loaded(project, request, unsaved=None, **options):
    opened = OpenProject(project.options(**options))
    opened.load(request=request, unsaved=unsaved)
    return opened


@pytest.fixture(autouse=True)
def trusted_stamps(monkeypatch):
    """Seeds that are too new for their times to be trusted would be parsed again at every load."""
    now = time.time_ns
    monkeypatch.setattr("time.time_ns", lambda: now() + 3 * 10**9)


@pytest.mark.parametrize("seed", range(6))
def test_a_replayed_parse_equals_a_whole_one_after_random_edits(project, monkeypatch, seed):
    files = start(project, seed)
    grow(project, files)
    live = project.workspace()
    unsaved = {}
    undoing = {}
    for _ in range(25):
        before = live.manifest
        shown = msgspec.json.encode(before)
        changed = []
        if live.manifest.problems and files.rng.random() < 0.8:
            edits, undoing = undoing, {}
        else:
            edits = dict(files.edit() for _ in range(files.rng.choice([1, 1, 1, 3])))
            undone = {name: unsaved.get(Path(name), text_of(project, name)) for name in edits}
            undoing = undone | undoing if live.manifest.problems else undone
        for name, text in edits.items():
            if seed % 3 == 2 and files.rng.random() < 0.5:
                unsaved[Path(name)] = text
            else:
                unsaved.pop(Path(name), None)
                save(project, name, text)
                changed.append(project.root / name)
        if files.rng.random() < 0.04:
            monkeypatch.setenv("SHADE", files.name())
        request = RunRequest(command=Command.RUN, full_refresh=files.rng.random() < 0.2)
        live.load(changed, request, unsaved=unsaved)
        from_disk = loaded(project, request, unsaved)
        with monkeypatch.context() as elsewhere:
            elsewhere.setenv("XDG_CACHE_HOME", str(project.root / ".cache"))
            whole = facts(loaded(project, request, unsaved, partial_parse=False))
        assert facts(live) == whole
        assert facts(from_disk) == whole
        assert msgspec.json.encode(before) == shown


@pytest.mark.parametrize("seed", range(4))
def test_an_amended_parse_equals_a_whole_one(project, monkeypatch, seed):
    files = start(project, seed)
    grow(project, files)
    live = project.workspace()
    replays = Mock(wraps=Parser)
    monkeypatch.setattr("tui_transform.engine.parse.parser.Parser", replays)
    request = RunRequest(command=Command.PARSE)
    live.load(request=request)
    slight = ["{} -- more", "\n{}", " {}", "{}{{{{ m_a is defined }}}}", "{}{{{{ var('size', 1) }}}}"]
    amended = 0
    for _ in range(12):
        names = [f"models/{name}.sql" for name in files.rng.sample(NAMES, files.rng.choice([1, 1, 2]))]
        for name in names:
            save(project, name, files.rng.choice(slight).format(text_of(project, name)))
        replays.reset_mock()
        live.load([project.root / name for name in names], request)
        amended += not replays.called
        assert facts(live) == facts(loaded(project, request))
        with monkeypatch.context() as elsewhere:
            elsewhere.setenv("XDG_CACHE_HOME", str(project.root / ".cache"))
            assert facts(live) == facts(loaded(project, request, partial_parse=False))
    assert amended


def test_a_macro_that_an_amended_model_begins_to_call_is_followed(project):
    opened = project.write(SMALL).workspace()
    for name, text in [
        ("models/a.sql", "{{ two() }} select 1"),
        ("macros/m.sql", SMALL["macros/m.sql"].replace("two() %}", "two() %}{{ config(alias='x') }}")),
    ]:
        save(project, name, text)
        opened.load([project.root / name])
    assert opened.manifest.nodes["model.shop.a"].alias == "x"


def share_among(processes, monkeypatch):
    """Each has its own bundles, where a small project would be done before a child began."""
    monkeypatch.setattr(parallel, "FILES_PER_PROCESS", 1)
    monkeypatch.setattr(parallel, "_FILES_PER_BUNDLE", 1)
    monkeypatch.setattr(parallel, "_claimed", lambda bundles, _, number, count: iter(bundles[number::count]))
    monkeypatch.setattr(parallel, "usable_cores", lambda: processes)
    monkeypatch.setattr(parallel, "_can_fork", lambda: True)


@pytest.mark.parametrize("seed", range(8))
def test_a_parse_shared_with_other_processes_equals_one_that_is_not(project, monkeypatch, seed):
    files = start(project, seed)
    if seed % 2:
        grow(project, files)
    else:
        project.write({name: make() for name, make in files.makers().items()})
    request = RunRequest(command=Command.PARSE)
    alone = facts(loaded(project, request, partial_parse=False))
    share_among(2 + seed % 3, monkeypatch)
    assert facts(loaded(project, request, partial_parse=False)) == alone


@pytest.mark.parametrize("count", [2, 3, 4])
def test_processes_between_them_claim_every_bundle_once(count):
    claims = bytearray(11)
    turns = [parallel._claimed(list(range(11)), claims, number, count) for number in range(count)]
    taken = [bundle for bundles in zip_longest(*turns) for bundle in bundles if bundle is not None]
    assert sorted(taken) == list(range(11))


def test_a_child_that_dies_costs_only_time(project, monkeypatch):
    project.write({f"models/{name}.sql": "select 1" for name in NAMES})
    share_among(2, monkeypatch)
    monkeypatch.setattr(parallel, "encoded_parse", lambda *_: os._exit(9))
    assert sorted(node.name for node in project.workspace().manifest.nodes.values()) == list(NAMES)


@pytest.mark.parametrize(
    "odd", ["granularity: 5", f"meta: {{n: {10**30}}}", "meta: {on: 2024-01-01, 1.5: .inf}"]
)
def test_an_odd_value_comes_from_a_child_as_it_would_have_without(project, monkeypatch, odd):
    for name in "ab":
        entry = f"models: [{{name: {name}, columns: [{{name: id, {odd}}}]}}]"
        project.write({f"models/{name}.sql": "select 1", f"models/{name}.yml": entry})
    alone = project.workspace(partial_parse=False).manifest
    share_among(2, monkeypatch)
    assert project.workspace(partial_parse=False).manifest == alone


def test_a_variable_that_only_a_child_read_is_part_of_the_cache_key(project, monkeypatch):
    project.write(
        {"models/a.sql": "select 1", "models/b.sql": "{{ config(alias=env_var('SHADE')) }} select 1"}
    )
    share_among(2, monkeypatch)
    for shade in ("red", "blue"):
        monkeypatch.setenv("SHADE", shade)
        assert project.workspace().manifest.nodes["model.shop.b"].alias == shade


SMALL = {
    "models/a.sql": "{{ one() }} select 1",
    "models/b.sql": "{{ two() }} select * from {{ ref('a') }}",
    "models/p.yml": "models:\n- {name: a, description: \"{{ doc('d') }}\"}\n- {name: b}",
    "models/t.yml": "sources: [{name: raw, tables: [{name: t, data_tests: [unique]}]}]",
    "models/d.md": "{% docs d %}text{% enddocs %}",
    "macros/m.sql": "{% macro one() %}{% endmacro %}{% macro two() %}{% endmacro %}",
    "seeds/s.csv": "id\n1\n",
}


@pytest.mark.parametrize(
    ("name", "text", "parsed"),
    [
        ("models/a.sql", "select 2", {"a"}),
        ("models/c.sql", "select * from {{ ref('a') }}", {"c"}),
        ("seeds/s.csv", None, set()),
        ("seeds/s.csv", "id\n2\n", {"s"}),
        ("models/p.yml", SMALL["models/p.yml"].replace("b}", "b, description: new}"), {"b"}),
        ("models/d.md", "{% docs d %}other{% enddocs %}", {"a"}),
        ("macros/m.sql", "\n{% macro one() %}{% endmacro %}{% macro two() %} {% endmacro %}", {"b"}),
        ("macros/new.sql", "{% macro three() %}{% endmacro %}", set()),
    ],
)
def test_only_what_depends_on_the_edit_is_parsed_again(project, name, text, parsed):
    opened = project.write(SMALL).workspace()
    before = opened.manifest.nodes
    save(project, name, text)
    opened.load([project.root / name])
    assert {node.name for key, node in opened.manifest.nodes.items() if node is not before.get(key)} == parsed


def test_a_file_that_changed_unannounced_is_not_mixed_with_its_old_summary(project):
    opened = project.write(SMALL).workspace()
    project.write({"models/p.yml": "models: [{name: b, description: only}]", "models/b.sql": "select 2"})
    opened.load([project.root / "models/b.sql"])
    assert [opened.manifest.nodes[f"model.shop.{name}"].description for name in "ab"] == ["", "only"]


def test_a_folder_that_is_swapped_for_one_with_the_same_names_is_read_again(project):
    opened = project.write({"models/in/a.sql": "select 1", "spare/a.sql": "select 22"}).workspace()
    (project.root / "models/in").rename(project.root / "gone")
    (project.root / "spare").rename(project.root / "models/in")
    opened.load([project.root / "models/in"])
    assert opened.manifest.nodes["model.shop.a"].raw_code == "select 22"


def test_a_first_load_reads_every_file_whatever_it_is_told_has_changed(project):
    whole = project.write(SMALL).workspace().manifest
    opened = OpenProject(project.options())
    opened.load([])
    assert opened.manifest == whole


def test_an_edit_is_not_lost_with_a_load_that_is_cancelled(project, monkeypatch):
    opened = project.write(SMALL).workspace()
    project.write({"models/a.sql": "select 2"})
    with monkeypatch.context() as stopping, pytest.raises(Cancelled):
        stopping.setattr(Definitions, "read_again", Mock(side_effect=Cancelled))
        opened.load([project.root / "models/a.sql"])
    opened.load([])
    assert opened.manifest.nodes["model.shop.a"].raw_code == "select 2"
