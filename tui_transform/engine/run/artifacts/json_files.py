"""manifest.json and run_results.json, in dbt's formats."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from hashlib import md5
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from tui_transform import DBT_VERSION
from tui_transform.engine.builtins.context.invocation import custom_environment, invocation_arguments
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.changes.variables import vars_record
from tui_transform.engine.core.events import NodeResult
from tui_transform.engine.core.files.text import write_atomically
from tui_transform.engine.core.graph.dag import Graph
from tui_transform.engine.core.manifest import SECTIONS
from tui_transform.engine.core.nodes import Json, Node, Resource, Templated, shown_fields
from tui_transform.engine.project.secrets import Secrets
from tui_transform.engine.run.artifacts.semantic_manifest import semantic_manifest

_ENTRIES_AT_ONCE = 50


def artifact_metadata(runtime: Runtime, schema: str) -> Json:
    """`schema` is like "manifest/v12"."""
    return {
        "dbt_schema_version": f"https://schemas.getdbt.com/dbt/{schema}.json",
        "dbt_version": DBT_VERSION,
        "generated_at": datetime.now(UTC),
        "invocation_id": runtime.invocation_id,
        "invocation_started_at": runtime.started_at,
        "env": custom_environment(runtime),
    }


def writes_artifacts(runtime: Runtime) -> bool:
    return bool(runtime.request.write_json and runtime.project.flags.get("write_json", True))


def write_artifact(runtime: Runtime, name: str | Path, content: Json, *, is_derived: bool = False) -> None:
    """`name` is relative to the target folder."""
    if writes_artifacts(runtime):
        parts = _in_parts(content, runtime.project.secrets)
        write_atomically(runtime.project.target_path / name, parts, is_derived=is_derived)


def _in_parts(content: Json, secrets: Secrets) -> Iterator[bytes | memoryview]:
    """A large manifest encoded at once would be a quarter of the process's memory."""

    def encoded(value: Any) -> bytes:
        return secrets.mask_json(msgspec.json.encode(value, enc_hook=str))

    for position, (key, value) in enumerate(content.items()):
        yield b"," if position else b"{"
        if not isinstance(value, dict) or len(value) <= _ENTRIES_AT_ONCE:
            yield encoded({key: value})[1:-1]
            continue
        entries = iter(value.items())
        opening = encoded(key) + b":{"
        while batch := dict(islice(entries, _ENTRIES_AT_ONCE)):
            yield opening
            yield memoryview(encoded(batch))[1:-1]
            opening = b","
        yield b"}"
    yield b"}"


def write_manifest(runtime: Runtime, graph: Graph) -> None:
    manifest = runtime.manifest
    project = runtime.project
    sections: dict[str, Json] = {section: {} for section in ("nodes", *SECTIONS.values())}
    members: defaultdict[str, list[str]] = defaultdict(list)
    for unique_id, node in (manifest.nodes | manifest.stranded_tests).items():
        sections[SECTIONS.get(node.resource_type, "nodes")][unique_id] = _encodable(node)
        if group := getattr(node, "group", None):
            members[group].append(unique_id)
    metadata = artifact_metadata(runtime, "manifest/v12") | {
        "project_name": project.name,
        "project_id": md5(project.name.encode(), usedforsecurity=False).hexdigest(),
        "adapter_type": project.adapter_type,
        "quoting": runtime.adapter.quoting,
        "env": custom_environment(runtime) | vars_record(project),
    }
    content = {
        "metadata": metadata,
        **sections,
        "macros": manifest.macros,
        "docs": manifest.docs,
        "groups": manifest.groups,
        "selectors": {entry["name"]: entry for entry in project.selectors},
        "disabled": {key: list(map(_encodable, nodes)) for key, nodes in manifest.disabled.items()},
        "parent_map": graph.parents | {key: test.parents for key, test in manifest.stranded_tests.items()},
        "child_map": graph.children,
        "group_map": members,
    }
    write_artifact(runtime, "manifest.json", content, is_derived=True)
    write_artifact(runtime, "semantic_manifest.json", semantic_manifest(manifest))


def _encodable(node: Resource) -> Resource | Json:
    """Most nodes are encoded as they are, which is quicker."""
    for column in getattr(node, "columns", {}).values():
        if column.extra:
            return shown_fields(node)
    return node


def write_run_results(runtime: Runtime, results: list[NodeResult], nodes: list[Node], elapsed: float) -> None:
    """`nodes` are those selected, of which an inline query is in no manifest."""
    known = runtime.manifest.nodes | {node.unique_id: node for node in nodes}
    content = {
        "metadata": artifact_metadata(runtime, "run-results/v6"),
        "results": [result_fields(result, known.get(result.unique_id)) for result in results],
        "elapsed_time": elapsed,
        "args": invocation_arguments(runtime),
    }
    write_artifact(runtime, "run_results.json", content)


def result_fields(result: NodeResult, node: Node | None) -> Json:
    templated = node if isinstance(node, Templated) else None
    return {
        "status": result.status,
        "timing": result.timing,
        "thread_id": result.thread_id,
        "execution_time": result.execution_time,
        "adapter_response": result.adapter_response | ({"reason": result.reason} if result.reason else {}),
        "message": result.message,
        "failures": result.failures,
        "unique_id": result.unique_id,
        "compiled": templated and bool(templated.compiled),
        "compiled_code": templated and (templated.compiled_code or None),
        "relation_name": templated and templated.relation_name,
        "batch_results": result.batch_results,
        "overload_results": result.overload_results,
    }
