"""The tools that read the project's files. An agent reads each docstring as the tool's description."""

from collections import Counter
from typing import Annotated, Any, Literal

from pydantic import Field

from tui_transform.agents.replies import Reply, present
from tui_transform.agents.served_project import ServedProject, named, refusal
from tui_transform.engine.core.errors import NeedsWarehouse
from tui_transform.engine.core.graph.test_targets import tested_nodes
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import DataTest, Macro, Model, Node, Seed, Snapshot, Source, UnitTest
from tui_transform.engine.core.reports.column_lineage import ColumnId, Edge
from tui_transform.engine.core.reports.queries import CompiledSql, CompileNode
from tui_transform.engine.core.text.phrases import first_line, shortened
from tui_transform.engine.workspace.workspace import Workspace

Name = Annotated[str, Field(description="A name such as `orders` or `crm.accounts`, or a unique id.")]
Selector = Annotated[str, Field(description="In dbt's syntax, such as `+orders` or `tag:daily`.")]
Limit = Annotated[int, Field(ge=1, le=1000)]
Kind = (
    Literal["", "model", "source", "seed", "snapshot", "function", "analysis", "operation", "macro"]
    | Literal["test", "unit_test", "exposure", "metric", "semantic_model", "saved_query"]
)

_LONGEST_SUMMARY = 160
_TESTS = (DataTest, UnitTest)


class CodeTools:
    def __init__(self, project: ServedProject) -> None:
        self._project = project

    def find(
        self,
        text: Annotated[str, Field(description="Words that a name, description or column holds.")] = "",
        select: Selector = "",
        resource_type: Kind = "",
        limit: Limit = 50,
    ) -> Reply:
        """List the project's models, sources, seeds, snapshots, exposures, metrics and macros, best match
        first. Tests are listed only if `resource_type` asks for them."""
        with self._project.now() as workspace:
            manifest = workspace.loaded.manifest
            among: list[Node | Macro] = [*manifest.nodes.values()]
            if select:
                among = [manifest.nodes[unique_id] for unique_id in self._project.selected(select)]
            elif text or resource_type == "macro":
                among += manifest.macros.values()
        if resource_type:
            among = [one for one in among if one.resource_type == resource_type]
        else:
            among = [one for one in among if not isinstance(one, _TESTS)]
        words = text.lower().split()
        found = [one for one in among if all(word in _searched(one) for word in words)]
        found.sort(
            key=lambda one: (
                one.name.lower() != text.lower(),
                -sum(word in one.name.lower() for word in words),
                one.package_name != manifest.project_name,
            )
        )
        return {"total": len(found), "items": [_summary(manifest, one) for one in found[:limit]]}

    def describe(self, name: Name) -> Reply:
        """One node or macro: its file, relation, config, columns with types and descriptions, parents,
        children, tests and code."""
        with self._project.now() as workspace:
            loaded = workspace.loaded
            manifest = loaded.manifest
            found = named(manifest, name)
            facts = _summary(manifest, found) | present(description=found.description)
            if isinstance(found, Macro):
                return facts | present(arguments=found.arguments, code=found.macro_sql)
            children = [manifest.nodes[child] for child in loaded.graph.children[found.unique_id]]
            tests = [one for one in children if isinstance(one, _TESTS)]
            origins = workspace.config_origins(found.unique_id)
            return facts | present(
                relation=manifest.plain_relation_name(found),
                errors=[
                    str(problem) for problem in manifest.problems if problem.unique_id == found.unique_id
                ],
                config={key: value for key, value in found.config.items() if origins.get(key)},
                **_columns(workspace, found),
                parents=found.parents,
                children=[child.unique_id for child in children if not isinstance(child, _TESTS)],
                tests=[test.name for test in tests if found.unique_id in tested_nodes(test)],
                definition=getattr(found, "type_params", None) or getattr(found, "query_params", None),
                code=getattr(found, "raw_code", None),
            )

    def lineage(
        self,
        name: Name,
        column: Annotated[str, Field(description="Trace this column of the node instead.")] = "",
        direction: Literal["upstream", "downstream", "both"] = "both",
        depth: Annotated[int | None, Field(ge=1, description="For nodes. By default, all the way.")] = None,
    ) -> Reply:
        """What a node or one of its columns comes from and what it feeds, nearest first. Use it before
        changing a model, to see what would be affected."""
        with self._project.now() as workspace:
            graph = workspace.loaded.graph
            unique_id = _node(graph.manifest, name).unique_id
            found: dict[str, Any]
            if column:
                trace = workspace.named_column_lineage(f"{unique_id}.{column}")
                found = {"upstream": trace.upstream, "downstream": trace.downstream}
                found = {side: list(map(_edge, edges)) for side, edges in found.items()}
            else:
                sides = {"upstream": graph.parents, "downstream": graph.children}
                found = {side: _steps(neighbours, unique_id, depth) for side, neighbours in sides.items()}
        return {"id": unique_id} | {side: found[side] for side in found if direction in (side, "both")}

    def compile(self, name: Name) -> Reply:
        """The SQL that a model, snapshot, analysis or test renders to. It is not run."""
        with self._project.now() as workspace:
            manifest = workspace.loaded.manifest
            unique_id = _node(manifest, name).unique_id
            for problem in manifest.problems:
                if problem.unique_id == unique_id:
                    raise problem.as_error()
            if not hasattr(manifest.nodes[unique_id], "language"):
                raise refusal(f"{name} has no SQL.")
            try:
                return {"id": unique_id, "sql": workspace.compile(unique_id).sql}
            except NeedsWarehouse:
                pass
        compiled, messages = self._project.ask(CompileNode(unique_id), CompiledSql)
        return present(id=unique_id, sql=compiled.sql, messages=messages)

    def check(self, select: Selector = "") -> Reply:
        """Find mistakes without running anything: broken Jinja, refs, YAML and SQL, and unknown or
        ambiguous columns. Use it after each edit. By default it checks the whole project."""
        with self._project.now() as workspace:
            report = workspace.check(self._project.selected(select) if select else None)
        severities = Counter(finding.severity for finding in report.findings)
        errors_first = sorted(report.findings, key=lambda finding: finding.severity != "error")
        counts = {"errors": severities["error"], "warnings": severities["warning"], "checked": report.checked}
        return counts | present(findings=list(map(str, errors_first)), not_fully_checked=report.unknown)


def _node(manifest: Manifest, name: str) -> Node:
    if isinstance(found := named(manifest, name), Macro):
        raise refusal(f"{name} is a macro, and this takes a node.")
    return found


def _searched(resource: Node | Macro) -> str:
    columns = getattr(resource, "columns", {})
    described = (f"{name} {column.description}" for name, column in columns.items())
    return " ".join([getattr(resource, "label", resource.name), resource.description, *described]).lower()


def _summary(manifest: Manifest, resource: Node | Macro) -> Reply:
    return present(
        id=resource.unique_id,
        file=str(manifest.location(resource)),
        materialized=(isinstance(resource, Model) and resource.materialized) or None,
        description=shortened(first_line(resource.description), _LONGEST_SUMMARY),
    )


def _columns(workspace: Workspace, node: Node) -> Reply:
    if not isinstance(node, Model | Seed | Snapshot | Source):
        return {}
    known = workspace.known_columns(node.unique_id)
    columns = [
        present(
            name=column.name,
            type=column.data_type,
            description=workspace.column_description(node.unique_id, column.name),
        )
        for column in known.columns
    ]
    return {"columns": columns, "may_have_more_columns": not known.complete or None}


def _steps(neighbours: dict[str, list[str]], start: str, depth: int | None) -> list[Reply]:
    """Without tests, which would outnumber everything else."""
    steps = {start: 0}
    found = []
    queue = [start]
    for unique_id in queue:
        for other in neighbours[unique_id] if steps[unique_id] != depth else ():
            if other not in steps and not other.startswith(("test.", "unit_test.")):
                steps[other] = steps[unique_id] + 1
                queue.append(other)
                found.append({"id": other, "steps": steps[other], "through": unique_id})
    return found


def _edge(edge: Edge) -> Reply:
    def name(column: ColumnId | None) -> str | None:
        return ".".join(column) if column else None

    return present(source=name(edge.source), target=name(edge.target), kind=edge.kind, reason=edge.reason)
