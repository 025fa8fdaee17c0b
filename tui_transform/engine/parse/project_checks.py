"""What can be worked out, or found wanting, only once every node is known."""

import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import chain

from tui_transform.engine.builtins.macro_aliases import MissingMacro
from tui_transform.engine.core.errors import ErrorKind, TransformError, did_you_mean
from tui_transform.engine.core.nodes import DataTest, Json, Model, Seed, Snapshot
from tui_transform.engine.core.plain import listed
from tui_transform.engine.parse.config import section_of
from tui_transform.engine.parse.context import ParseState
from tui_transform.engine.parse.steps import ANY_PROPERTIES, FILE_LIST, NODE_IDS, OUTLINE

_CONFIGURED_SECTIONS = ("models", "seeds", "snapshots", "functions", "sources", "data_tests")


def check_project(state: ParseState) -> None:
    steps = state.steps
    nodes = state.manifest.nodes
    gone = [steps.earlier.nodes[unique_id] for unique_id in steps.earlier.nodes.keys() - nodes.keys()]
    if gone or len(nodes) != len(steps.earlier.nodes):
        steps.changed.add(NODE_IDS)
    models = [node for node in nodes.values() if type(node) is Model]
    own = steps.own_nodes()
    replaced = [
        steps.earlier.nodes.get(node.unique_id, node) for node in own
    ]  # a test may have changed hands
    touched = {getattr(node, "attached_node", node.unique_id) for node in (*gone, *own, *replaced)}
    _infer_primary_keys(state, [model for model in models if model.unique_id in touched])
    _check_groups(state)
    _warn_of_deprecated_models(state, models)
    for check, reads in (
        (_check_names, [OUTLINE]),
        (_warn_of_unused_config, [OUTLINE, FILE_LIST, ANY_PROPERTIES, NODE_IDS]),
        (_warn_of_repeated_keys, []),
    ):
        if not steps.replay("checks", check.__name__):
            with steps.running("checks", check.__name__):
                steps.reads.update(reads)
                check(state)
    _warn_of_idle_overrides(state)


def _warn_of_repeated_keys(state: ParseState) -> None:
    from tui_transform.engine.parse.properties.key_checks import check_project_keys

    check_project_keys(state)


def _infer_primary_keys(state: ParseState, models: list[Model]) -> None:
    tested: defaultdict[tuple[object, str], list[str]] = defaultdict(list)
    ids = {model.unique_id for model in models}
    for test in state.manifest.nodes.values() if ids else ():
        if type(test) is DataTest and test.attached_node in ids and test.test_metadata:
            kwargs = test.test_metadata.kwargs
            kind = test.test_metadata.name
            columns = kwargs.get("column_name") or kwargs.get("combination_of_columns")
            kind = "unique" if kind == "unique_combination_of_columns" else kind
            tested[test.attached_node, kind] += map(str, listed(columns))
    for model in models:
        declared = [
            name for item in model.constraints if item["type"] == "primary_key" for name in item["columns"]
        ]
        declared += [
            name
            for name, column in model.columns.items()
            for item in column.constraints
            if item["type"] == "primary_key"
        ]
        unique = set(tested.get((model.unique_id, "unique"), ()))
        required = unique.intersection(tested.get((model.unique_id, "not_null"), ()))
        if (key := sorted(declared or required or unique)) != model.primary_key:
            state.own(model).primary_key = key


def _check_names(state: ParseState) -> None:
    """Models, seeds and snapshots share the names that `ref` takes."""
    seen: dict[tuple[str, str], Model | Seed | Snapshot] = {}
    for node in state.manifest.nodes.values():
        if isinstance(node, (Model, Seed, Snapshot)):
            first = seen.setdefault((node.package_name, node.label), node)
            if first is not node:
                other = state.manifest.location(first)
                error = TransformError(
                    f"Found two resources with the name '{node.name}'. The other is {other.path}."
                )
                state.report(error, state.manifest.location(node))


def _check_groups(state: ParseState) -> None:
    known = {group.name for group in state.manifest.groups.values()}
    for node in state.manifest.nodes.values():
        if (group := node.config.get("group")) and str(group) not in known:
            error = TransformError(
                f"Invalid group '{group}'.", ErrorKind.PARSING, hint=did_you_mean(str(group), known)
            )
            state.report(error, state.manifest.location(node))


def _warn_of_deprecated_models(state: ParseState, models: list[Model]) -> None:
    for model in models:
        if not (date := model.deprecation_date):
            continue
        if (moment := datetime.fromisoformat(date).timestamp()) > time.time():
            state.expires = min(state.expires, moment)
        else:
            text = f"The model '{model.label}' has been deprecated since {date[:10]}."
            state.warn(text, "DeprecatedModel", state.manifest.location(model))


def _warn_of_idle_overrides(state: ParseState) -> None:
    builtins = state.runtime.macros.packages["dbt"]
    called = {other for macro in state.manifest.macros.values() for other in macro.depends_on["macros"]}
    for name, macro in state.runtime.macros.packages[state.project.name].items():
        replaced = builtins.get(name) or builtins.get(name.partition("__")[2])
        if "__" in name and isinstance(replaced, MissingMacro) and macro.unique_id not in called:
            text = f"'{name}' overrides a dbt built-in macro that tui-transform never calls."
            state.warn(
                text, "JinjaLogWarning", state.manifest.location(state.manifest.macros[macro.unique_id])
            )


def _warn_of_unused_config(state: ParseState) -> None:
    manifest = state.manifest
    package = state.project.package
    nodes = [*manifest.nodes.values(), *(node for group in manifest.disabled.values() for node in group)]
    one_of_each_folder = {tuple(node.fqn[:-1]): node for node in nodes}.values()
    for section in _CONFIGURED_SECTIONS:
        for path, level in _configured_paths(section_of(package.settings, section), []):
            if not any(node.fqn[: len(path)] == path for node in chain(one_of_each_folder, nodes)):
                text = f"The config under {'.'.join([section, *path])} applies to nothing."
                state.warn(text, "UnusedResourceConfigPath", package.location(level))


def _configured_paths(tree: Json, path: list[str]) -> Iterator[tuple[list[str], Json]]:
    folders = {
        key: level for key, level in tree.items() if isinstance(level, dict) and not str(key).startswith("+")
    }
    if path and any(value is not None for key, value in tree.items() if key not in folders):
        yield path, tree
    for key, level in folders.items():
        yield from _configured_paths(level, [*path, str(key)])
