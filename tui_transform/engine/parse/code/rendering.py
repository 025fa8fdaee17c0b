"""Finishing a drafted node: the forgiving render that finds its refs and config, then its names."""

from hashlib import sha256

from msgspec.structs import replace

from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import ErrorKind, Location, TransformError
from tui_transform.engine.core.nodes import (
    Buildable,
    DataTest,
    Function,
    Json,
    Model,
    Node,
    Operation,
    Snapshot,
    Templated,
)
from tui_transform.engine.parse import defaults
from tui_transform.engine.parse.code.generic_test_calls import record_test_calls
from tui_transform.engine.parse.config import Layer
from tui_transform.engine.parse.context import ParseState
from tui_transform.engine.templating.size_limits import check_nesting
from tui_transform.engine.templating.template import render, render_chunks


def complete(
    state: ParseState, node: Buildable, code_start: Location, properties: Layer | None
) -> list[Layer]:
    """Returns the node's own layers of config. An error is reported, and the node is kept."""
    start = code_start.whole_line
    section, initial = config_defaults(state, node)
    adapter = state.runtime.adapter
    node.database = adapter.database
    node.schema = adapter.schema
    node.alias = node.name
    node.config = initial
    scope = NodeScope(state.runtime, node)
    layers = [properties] if properties else []
    try:
        node.config, node.unrendered_config = state.configs.resolve(section, node.fqn, initial, layers)
        scope.config = node.config
        try:
            _read_code(state, scope, node, code_start)
        except TransformError as error:
            # It is named all the same, so that the nodes around it parse as before.
            state.report(error, start, node.unique_id)
        if scope.config_calls:
            check_nesting(scope.config_calls)
            calls = [Layer(call, call, start) for call in scope.config_calls]
            # A generic test's calls are in its macro, and only set defaults for its YAML entry.
            layers = calls + layers if isinstance(node, DataTest) and node.test_metadata else layers + calls
            node.config, node.unrendered_config = state.configs.resolve(section, node.fqn, initial, layers)
        _adopt_config(state, node)
        state.namer.name(node)
        _read_hooks_and_constraints(scope, node, start)
    except TransformError as error:
        state.report(error, start, node.unique_id)
    node.depends_on.macros = list(scope.macros_called)
    if isinstance(node, Templated):
        node.refs = scope.refs
        node.sources = scope.sources
        node.metrics = scope.metrics
        node.functions = scope.functions
    scope.close()
    return layers


def completed_copy(state: ParseState, node: Buildable) -> tuple[Buildable, list[Layer]]:
    """A node of the manifest, rendered afresh, and its own layers of config."""
    draft = replace(node, depends_on=type(node.depends_on)())
    start = state.manifest.location(node)
    return draft, complete(state, draft, start, state.property_layers.get(node.unique_id))


def _read_code(state: ParseState, scope: NodeScope, node: Buildable, start: Location) -> None:
    if isinstance(node, DataTest) and node.test_metadata:
        record_test_calls(state, scope, node, start)
    elif isinstance(node, Model) and node.language == "python":
        from tui_transform.engine.parse.code.python_models import record_calls

        record_calls(node.raw_code, scope, start.whole_line)
    elif "{" in node.raw_code:
        render_chunks(node.raw_code, scope, start)
    if isinstance(node, Function):
        _read_overloads(state, scope, node)


def _read_overloads(state: ParseState, scope: NodeScope, node: Function) -> None:
    """What they refer to makes edges for the function. What they configure does not count."""
    own_calls = len(scope.config_calls)
    for overload in node.overloads:
        start = state.manifest.overload_starts[node.overload_id(overload["defined_in"])]
        render_chunks(overload["raw_body"], scope, start)
    del scope.config_calls[own_calls:]


def config_defaults(state: ParseState, node: Node) -> tuple[str, Json]:
    """The section of dbt_project.yml that configures a node, and its defaults."""
    if node.resource_type == "analysis" and state.project.flags.get("require_corrected_analysis_fqns"):
        return "analyses", defaults.ANALYSIS
    return defaults.BY_TYPE[node.resource_type]


def _adopt_config(state: ParseState, node: Buildable) -> None:
    """Copy the settings that manifest.json also keeps outside `config`."""
    config = node.config
    if config is not state.checked_config:  # neighbours mostly share theirs
        defaults.check_config(config)
        state.checked_config = config
    if isinstance(node, DataTest):
        node.config = defaults.with_failure_storage(config)
    elif isinstance(node, Snapshot) and config["enabled"]:
        defaults.check_snapshot_config(config)
    elif isinstance(node, Function):
        defaults.check_function_config(config)
    inherited = node.tags if isinstance(node, (DataTest, Operation)) else []
    node.tags = list(dict.fromkeys([*inherited, *config["tags"]]))
    node.meta = config["meta"]
    node.group = config["group"]
    node.docs = config.get("docs", node.docs)
    if isinstance(node, Model):
        node.access = config["access"] or "protected"
        node.contract = _contract(node)
        if node.contract["enforced"] and config["enabled"]:
            _warn_of_idle_constraints(state, node)


def _warn_of_idle_constraints(state: ParseState, model: Model) -> None:
    kind = model.materialized
    if kind not in ("table", "incremental") and any(item["warn_unsupported"] for item in _constraints(model)):
        text = (
            f"A model materialized as {kind} enforces no constraints. "
            "Check them with data tests, and set `warn_unsupported: false` on each constraint."
        )
        place = state.manifest.property_locations.get(model.unique_id) or state.manifest.location(model)
        state.warn(text, "UnsupportedConstraintMaterialization", place, model.unique_id)


def _constraints(model: Model) -> list[Json]:
    return [*model.constraints, *(item for column in model.columns.values() for item in column.constraints)]


def _contract(model: Model) -> Json:
    settings = model.config["contract"]
    contract = {
        "enforced": bool(settings["enforced"]),
        "alias_types": settings["alias_types"],
        "checksum": None,
    }
    if contract["enforced"]:
        shape = sorted(
            (name, str(column.data_type), str(column.constraints)) for name, column in model.columns.items()
        )
        contract["checksum"] = sha256(repr((shape, model.constraints)).encode()).hexdigest()
    return contract


def _read_hooks_and_constraints(scope: NodeScope, node: Buildable, start: Location) -> None:
    """Both can hold a `ref`, which makes an edge."""
    if isinstance(node, (DataTest, Operation)):
        return
    texts = [hook["sql"] for hook in (*node.config["pre-hook"], *node.config["post-hook"])]
    if isinstance(node, Model):
        keys = [item for item in _constraints(node) if item["type"] == "foreign_key"]
        targets = [str(item["to"]) for item in keys if item["to"]]
        texts += [
            f"{{{{ {target} }}}}" for target in targets if target.lstrip().startswith(("ref", "source"))
        ]
    for text in texts:
        try:
            render(text, scope, start)
        except TransformError as error:
            error.location = Location(start.path)
            error.hint = error.hint or f"It is in: {text.strip()}"
            raise
    if not isinstance(node, Templated) and (scope.refs or scope.sources or scope.functions):
        hint = "Remove the ref(), source() or function() from its hooks."
        raise TransformError("Seeds cannot depend on other nodes.", ErrorKind.PARSING, hint=hint)
