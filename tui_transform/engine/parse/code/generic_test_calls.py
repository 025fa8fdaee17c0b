"""Finding what a generic test refers to and configures."""

from tui_transform.engine.builtins.materializations.tests.generic_test_call import (
    call_generic_test,
    find_generic_test,
    render_arguments,
)
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import Location, TransformError
from tui_transform.engine.core.nodes import DataTest, TestMetadata
from tui_transform.engine.parse.context import ParseState
from tui_transform.engine.parse.steps import MACRO_NAMES


def record_test_calls(state: ParseState, scope: NodeScope, node: DataTest, at: Location) -> None:
    test = node.test_metadata
    assert test
    macro = f"test_{test.name}"
    state.steps.reads.add(macro)
    if not test.namespace and scope.uses_builtin(macro):
        _record_builtin(scope, node, test, at)
    elif node.config["enabled"]:
        try:
            find_generic_test(scope, test, at)
        except TransformError as unknown:  # that test will fail, but the models can run
            state.steps.reads.add(MACRO_NAMES)
            state.warn(f"{unknown.message} {unknown.hint}", "JinjaLogWarning", at)
            render_arguments(scope, test.kwargs, at)
        else:
            call_generic_test(scope, test, at)


def _record_builtin(scope: NodeScope, node: DataTest, test: TestMetadata, at: Location) -> None:
    """A built-in test's body holds no ref and no config, so only its arguments matter."""
    scope.macros_called[f"macro.dbt.test_{test.name}"] = None
    if len(test.kwargs) > 2 or "{" in str(test.kwargs.get("column_name")):
        scope.macros_called["macro.dbt.get_where_subquery"] = None
        render_arguments(scope, {key: value for key, value in test.kwargs.items() if key != "model"}, at)
    # What is tested comes last, both in a draft and in a node that is parsed again.
    if str(node.file_key_name).startswith("sources."):
        scope.sources += node.sources[-1:]
    else:
        scope.refs += node.refs[-1:]
