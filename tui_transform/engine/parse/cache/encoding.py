"""A manifest and its ledger as MessagePack frames, for the cache and for another process."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, cast

from msgspec import UNSET, Struct
from msgspec.msgpack import Decoder, decode, encode
from msgspec.structs import replace

from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import NO_CONTRACT, PLAIN_COLUMN_CONFIG, SHOWN_IN_DOCS, AnyNode, Json
from tui_transform.engine.parse.steps import Ledger, Step

_NODES_AT_ONCE = 50


class _Findings(Struct, array_like=True):
    """All but the nodes. Steps share what they read, so each such set is stored once."""

    manifest: Manifest
    ledger: Ledger
    read_sets: list[frozenset[str]]
    read_numbers: list[int]


class _Batch(Struct, array_like=True):
    """Nodes without their configs, which most of them share. Each is stored, and decoded, once."""

    nodes: list[AnyNode]
    new_configs: list[Json]
    config_numbers: list[int]  # for each node, counted through all batches


class _PlainColumn(Struct, omit_defaults=True, gc=False):
    """All that there is to store of a column that its YAML only describes. It is decoded as a ColumnInfo."""

    name: str
    description: str
    doc_blocks: list[str] = []


def encoded_parse(manifest: Manifest, ledger: Ledger) -> Iterator[bytes]:
    numbers: dict[frozenset[str], int] = {}
    read_numbers = [numbers.setdefault(step.reads, len(numbers)) for step in _steps(ledger)]
    steps = {
        phase: {subject: replace(step, reads=frozenset()) for subject, step in by_subject.items()}
        for phase, by_subject in ledger.steps.items()
    }
    yield encode(
        _Findings(replace(manifest, nodes={}), replace(ledger, steps=steps), list(numbers), read_numbers)
    )
    yield from map(encode, _batches(manifest.nodes.values()))


def decoded_parse(frames: Iterator[bytes]) -> tuple[Manifest, Ledger]:
    found = decode(next(frames), type=_Findings)
    for step, number in zip(_steps(found.ledger), found.read_numbers, strict=True):
        step.reads = found.read_sets[number]
    found.manifest.nodes = _decoded_nodes(frames)
    return found.manifest, found.ledger


def _steps(ledger: Ledger) -> list[Step]:
    return [step for by_subject in ledger.steps.values() for step in by_subject.values()]


def _batches(nodes: Iterable[AnyNode]) -> Iterator[_Batch]:
    numbers: dict[int, int] = {}  # by the address of a config
    remaining = iter(nodes)
    while some := list(islice(remaining, _NODES_AT_ONCE)):
        batch = _Batch(list(map(_without_shared_parts, some)), [], [])
        for node in some:
            if id(node.config) not in numbers:
                numbers[id(node.config)] = len(numbers)
                batch.new_configs.append(node.config)
            batch.config_numbers.append(numbers[id(node.config)])
        yield batch


def _without_shared_parts(node: AnyNode) -> AnyNode:
    """A field that is unset is not stored, and is decoded as its default."""
    lean: Any = replace(node, config={})
    if getattr(node, "docs", None) == SHOWN_IN_DOCS:
        lean.docs = UNSET
    if getattr(node, "contract", None) == NO_CONTRACT:
        lean.contract = UNSET
    if columns := getattr(node, "columns", None):
        lean.columns = {
            name: _PlainColumn(column.name, column.description, column.doc_blocks)
            if column.config is PLAIN_COLUMN_CONFIG
            else column
            for name, column in columns.items()
        }
    return cast(AnyNode, lean)


def _decoded_nodes(frames: Iterable[bytes]) -> dict[str, AnyNode]:
    nodes = {}
    configs: list[Json] = []
    for batch in map(Decoder(_Batch).decode, frames):
        configs += batch.new_configs
        for node, number in zip(batch.nodes, batch.config_numbers, strict=True):
            node.config = configs[number]
            nodes[node.unique_id] = node
    return nodes
