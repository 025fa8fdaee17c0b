"""From a request to its listing, or to the edits of its scaffold."""

from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.core.errors import Cancelled, TransformError, refusal
from tui_transform.engine.core.nodes import Model, Seed, Snapshot, Source
from tui_transform.engine.core.reports.scaffolds import (
    AddSource,
    AddStaging,
    AddTest,
    AddYaml,
    ListColumns,
    Listed,
    Listing,
    ListWarehouse,
    Scaffold,
    ScaffoldQuery,
)
from tui_transform.engine.explore.queried_node import parsed_node
from tui_transform.engine.run.open_project import OpenProject
from tui_transform.engine.scaffold.browsing import list_warehouse
from tui_transform.engine.scaffold.columns import columns_of
from tui_transform.engine.scaffold.draft import Draft
from tui_transform.engine.scaffold.properties import add_test, add_yaml
from tui_transform.engine.scaffold.sources import add_source, add_staging


def answer_scaffold(open_project: OpenProject, runtime: Runtime, query: ScaffoldQuery) -> Listing | Scaffold:
    if isinstance(query, ListWarehouse):
        return list_warehouse(runtime, query)
    draft = Draft(open_project, runtime)
    if isinstance(query, ListColumns):
        columns = columns_of(draft, _node(draft, query.unique_id))
        return Listing([Listed(None, column.name.text, column.data_type) for column in columns])
    for problem in runtime.manifest.problems:
        # A file that cannot be read may hold the very entry, which would then be there twice.
        if problem.location and problem.location.path.endswith((".yml", ".yaml")) and not problem.unique_id:
            raise problem.as_error()
    match query:
        case AddSource():
            add_source(draft, query)
        case AddStaging() | AddYaml():
            for unique_id in query.unique_ids:
                try:
                    _add_for(draft, query, _node(draft, unique_id))
                except TransformError as error:
                    if isinstance(error, Cancelled) or len(query.unique_ids) == 1:
                        raise
                    draft.problems.append(error.problem(unique_id))
        case AddTest():
            parent = _node(draft, query.parent[0]) if query.parent else None
            add_test(draft, _node(draft, query.unique_id), query, parent)
    return draft.finished()


def _add_for(draft: Draft, query: AddStaging | AddYaml, node: Model | Seed | Snapshot | Source) -> None:
    if isinstance(query, AddYaml):
        add_yaml(draft, node)
    elif isinstance(node, Source):
        add_staging(draft, node)
    else:
        raise refusal(f"{node.label} is not a source.")


def _node(draft: Draft, unique_id: str) -> Model | Seed | Snapshot | Source:
    if not isinstance(node := parsed_node(draft.manifest, unique_id), Model | Seed | Snapshot | Source):
        raise refusal(f"{unique_id} is no model, source, seed or snapshot of the project.")
    return node
