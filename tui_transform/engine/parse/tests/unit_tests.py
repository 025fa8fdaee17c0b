"""Unit tests: read from YAML, then linked to each version of their model."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from hashlib import sha256

from msgspec import json
from msgspec.structs import replace

from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.core.errors import ErrorKind, TransformError, did_you_mean
from tui_transform.engine.core.graph.name_index import NameIndex
from tui_transform.engine.core.nodes import DependsOn, Json, Model, Seed, UnitTest
from tui_transform.engine.core.plain import listed, plain
from tui_transform.engine.parse.context import ParseState
from tui_transform.engine.parse.properties.property_file import PropertyFile
from tui_transform.engine.parse.tests.unit_fixtures import InputFinder, read_fixture

_DEFAULTS: Json = {"tags": [], "meta": {}, "enabled": True, "static_analysis": None}
_OVERRIDES = ("macros", "vars", "env_vars")


def read_unit_tests(file: PropertyFile) -> Iterator[UnitTest]:
    for entry in file.entries("unit_tests"):
        with file.state.reporting(file.location(entry)):
            yield _read(file, entry)


def _read(file: PropertyFile, entry: Json) -> UnitTest:
    if not isinstance(entry.get("model"), str):
        raise file.error(f"The unit test '{entry['name']}' needs the name of a `model`.", entry)
    names = (entry["model"], str(entry["name"]))
    content = _content(file, entry)
    test = UnitTest(
        **file.source.identity("unit_test", *names),
        **content,
        fqn=file.fqn(*names),
        description=file.description(entry)[0],
        config=file.config("unit_tests", file.fqn(*names), _DEFAULTS, entry)[0],
        checksum=sha256(json.encode(content)).hexdigest(),
    )
    file.state.place(test.unique_id, file.location(entry))
    return test


def _content(file: PropertyFile, entry: Json) -> Json:
    expect = read_fixture(file, file.mapping(entry, "expect"))
    if expect["rows"] is None:
        raise file.error(f"The unit test '{entry['name']}' needs `expect`, with rows or a fixture.", entry)
    inputs = file.named(entry, "given", by="input")
    overrides = file.mapping(entry, "overrides")
    versions = file.mapping(entry, "versions")
    if versions.get("include") and versions.get("exclude"):
        raise file.error("`versions` takes `include` or `exclude`, not both.", entry, "versions")
    return {
        "model": entry["model"],
        "given": [{"input": str(given["input"]), **read_fixture(file, given)} for given in inputs],
        "expect": expect,
        "overrides": {key: plain(file.mapping(overrides, key)) for key in _OVERRIDES} if overrides else None,
        "versions": {key: plain(versions.get(key)) for key in ("include", "exclude")} if versions else None,
    }


def _error(message: str, hint: str | None = None) -> TransformError:
    return TransformError(message, ErrorKind.PARSING, hint=hint)


class UnitTestLinker:
    def __init__(self, state: ParseState, names: NameIndex) -> None:
        manifest = state.manifest
        self.state = state
        self.manifest = manifest
        self.names = names
        self.versions: defaultdict[tuple[str, str], list[Model]] = defaultdict(list)
        for node in manifest.nodes.values():
            if isinstance(node, Model):
                self.versions[node.package_name, node.name].append(node)
        self.disabled = {
            (node.package_name, node.name)
            for same in manifest.disabled.values()
            for node in same
            if not isinstance(node, UnitTest)
        }

    def link_all(self, tests: Iterable[UnitTest]) -> Iterator[UnitTest]:
        """One test for each version that it covers. The test of a disabled model is disabled."""
        for test in tests:
            try:
                yield from self.link(test)
            except TransformError as error:
                self.state.report(error, self.manifest.location(test), test.unique_id)

    def link(self, test: UnitTest) -> list[UnitTest]:
        key = (test.package_name, test.model)
        if not test.config["enabled"] or (key not in self.versions and key in self.disabled):
            return [replace(test, config=test.config | {"enabled": False})]
        if key not in self.versions:
            message = f"The unit test '{test.name}' is for '{'.'.join(key)}', which is not a model."
            raise _error(message, did_you_mean(test.model, (name for _, name in self.versions)))
        return [self.for_version(test, model) for model in _covered(test, self.versions[key])]

    def for_version(self, test: UnitTest, model: Model) -> UnitTest:
        self.state.steps.reads.add(model.unique_id)
        _check_incremental(test, model)
        unique_id = test.unique_id + ("" if model.version is None else f"_v{model.version}")
        self.state.place(unique_id, self.manifest.location(test))
        return replace(
            test,
            unique_id=unique_id,
            given=[self.with_rows(given, test, model) for given in test.given],
            depends_on=DependsOn(nodes=[model.unique_id]),
            schema=model.schema,
            version=model.version,
        )

    def with_rows(self, given: Json, test: UnitTest, model: Model) -> Json:
        """A seed that is given no rows brings its own."""
        if given["rows"] is not None:
            return given
        finder = InputFinder(model, self.manifest, self.names)
        seed = finder.find(given["input"], self.manifest.location(test))
        if not isinstance(seed, Seed):
            raise _error(
                f"The input {given['input']} needs `rows` or a `fixture`. Only a seed brings its own."
            )
        self.state.steps.reads.add(seed.unique_id)
        return given | {"rows": _seed_rows(seed, self.state.runtime)}


def _seed_rows(seed: Seed, runtime: Runtime) -> list[Json]:
    """The values that the seed's table holds."""
    from tui_transform.engine.builtins.materializations.seed.loading import seed_table

    table = seed_table(seed, runtime)
    return [dict(zip(table.column_names, row, strict=True)) for row in table.rows()]


def _covered(test: UnitTest, models: list[Model]) -> list[Model]:
    versions = test.versions or {}
    included = set(map(str, listed(versions.get("include"))))
    excluded = set(map(str, listed(versions.get("exclude"))))
    if (included or excluded) and models[0].version is None:
        raise _error(f"Unit test '{test.name}' has `versions`, but the model '{test.model}' has none.")
    wanted = (included or {str(model.version) for model in models}) - excluded
    if covered := [model for model in models if str(model.version) in wanted]:
        return covered
    raise _error(f"The `versions` of unit test '{test.name}' leave no version of '{test.model}' to test.")


def _check_incremental(test: UnitTest, model: Model) -> None:
    incremental = (test.overrides or {}).get("macros", {}).get("is_incremental")
    asks = "macro.dbt.is_incremental" in model.depends_on.macros
    if asks and incremental and all(given["input"].strip() != "this" for given in test.given):
        message = f"Unit test '{test.name}' sets is_incremental, so it must have a 'this' input."
        raise _error(message, "Give the rows already in the table under `- input: this`.")
