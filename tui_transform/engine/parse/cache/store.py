"""The last parse, and the compiled templates, kept in the user's cache folder.

Compiled templates are code, so they stay out of target/, which gets copied and committed.
"""

import marshal
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from itertools import chain, islice
from pathlib import Path
from typing import Any, cast

import jinja2
import msgspec
from msgspec import UNSET, Struct
from msgspec.msgpack import Decoder, decode, encode
from msgspec.structs import replace
from platformdirs import user_cache_path

import tui_transform
from tui_transform.engine.builtins.registry import BuiltinIndex
from tui_transform.engine.core.files.project_files import Stamp
from tui_transform.engine.core.files.text import write_atomically
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import NO_CONTRACT, PLAIN_COLUMN_CONFIG, SHOWN_IN_DOCS, AnyNode, Json
from tui_transform.engine.core.secret_names import without_credentials
from tui_transform.engine.parse.config import Layer
from tui_transform.engine.project.project import Project
from tui_transform.engine.templating.programs import compiled_code

_MAX_STORED_PROGRAMS = 20_000
_NODES_AT_ONCE = 50
_HEADING_BYTES = 8
_END = b"\xff" * _HEADING_BYTES  # in place of a heading, so that a file cut short is noticed


class FileState(Struct, array_like=True, frozen=True, gc=False):
    stamp: Stamp | None  # None if the file was too fresh for its times to be trusted
    digest: bytes | None  # None if parsing did not read it


class Inputs(Struct):
    """What a parse was made from."""

    settings: str  # a digest of the project's settings, vars and target
    environment: dict[str, str | None]  # a digest of each variable read; None if it was absent
    files: dict[str, FileState]
    expires: float  # the time at which the next model passes its deprecation date
    builtins: BuiltinIndex


class Parsed(Struct):
    inputs: Inputs
    manifest: Manifest
    property_layers: dict[str, Layer]
    volatile: set[str]
    request: str  # a digest of the command that the volatile nodes saw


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


class _Miss(Exception):
    """A file is damaged or stale, or must not be written."""


def digest(value: object) -> str:
    return sha256(repr(value).encode(errors="replace")).hexdigest()


def environment_digests(project: Project, names: Iterable[str]) -> dict[str, str | None]:
    values = {name: project.environment.get(name) for name in names}
    return {name: None if value is None else digest(value) for name, value in values.items()}


def settings_digest(project: Project) -> str:
    packages = [
        (package.folder, package.settings, package.unrendered) for package in project.packages.values()
    ]
    variables = (project.options.vars, project.file_vars)
    output = without_credentials(project.output)
    return digest((packages, variables, project.flags, project.target, output, project.warehouse.revision))


@cache
def _engine_digest() -> bytes:
    """Changes with any edit of the engine, not only with a release."""
    stamps = []
    for folder, subfolders, names in os.walk(Path(tui_transform.__file__).with_name("engine")):
        subfolders[:] = set(subfolders) - {"__pycache__"}
        stamps += [(name, os.stat(f"{folder}/{name}").st_mtime_ns) for name in names if name.endswith(".py")]
    return digest((sys.version, jinja2.__version__, sorted(stamps))).encode()


class ParseCache:
    """A damaged, stale or unwritable cache is only a miss.

    A file is a series of frames, since finding memory for all of a large one is slower than reading it.
    """

    def __init__(self, project: Project) -> None:
        self._secrets = project.secrets
        # An agent's parse has masks for secrets, and nothing may be built with those.
        kind = "confined" if project.options.confinement else "parse"
        self._folder = user_cache_path("tui-transform") / kind / digest(str(project.root))[:16]
        self._parsed_name = f"manifest-{digest(project.target_name)[:8]}"

    def read_inputs(self) -> Inputs | None:
        """Enough to tell whether the rest is worth reading."""
        with suppress(_Miss, OSError, msgspec.DecodeError):
            return decode(next(self._read(self._parsed_name)), type=Inputs)
        return None

    def read_parsed(self, inputs: Inputs) -> Parsed | None:
        with suppress(_Miss, OSError, msgspec.DecodeError):
            frames = self._read(self._parsed_name)
            if next(frames) == encode(inputs):  # or another process has replaced the file
                findings = decode(next(frames), type=tuple[Manifest, dict[str, Layer], set[str], str])
                parsed = Parsed(inputs, *findings)
                parsed.manifest.nodes = _decoded_nodes(frames)
                return parsed
        return None

    def write_parsed(self, parsed: Parsed) -> None:
        findings = replace(parsed.manifest, nodes={}), parsed.property_layers, parsed.volatile, parsed.request
        parts = chain([parsed.inputs, findings], _batches(parsed.manifest.nodes.values()))
        with suppress(OverflowError):  # an integer in the user's YAML that MessagePack cannot hold
            self._write(self._parsed_name, map(encode, parts))

    def read_programs(self) -> None:
        with suppress(_Miss, OSError):
            compiled_code.update(marshal.loads(next(self._read("programs"))))

    def write_programs(self) -> None:
        self._write("programs", [marshal.dumps(dict(list(compiled_code.items())[-_MAX_STORED_PROGRAMS:]))])

    def read_check(self) -> bytes:
        """What `check` knows of each node. Empty for a miss."""
        with suppress(_Miss, OSError):
            return next(self._read(f"check-{self._parsed_name}"))
        return b""

    def write_check(self, content: bytes) -> None:
        self._write(f"check-{self._parsed_name}", [content])

    def _read(self, name: str) -> Iterator[bytes]:
        with (self._folder / name).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            if file.read(len(_engine_digest())) != _engine_digest():
                raise _Miss
            while (heading := file.read(_HEADING_BYTES)) != _END:
                frame = file.read(min(int.from_bytes(heading[:4]), size))
                if heading != _heading(frame):
                    raise _Miss
                yield frame

    def _write(self, name: str, frames: Iterable[bytes]) -> None:
        def content() -> Iterator[bytes]:
            yield _engine_digest()
            for frame in frames:
                if self._secrets.appear_in(frame):
                    raise _Miss
                yield _heading(frame)
                yield frame
            yield _END

        with suppress(_Miss, OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self._folder / name).unlink(missing_ok=True)  # ext4 flushes a file that replaces another
            write_atomically(self._folder / name, content())


def _heading(frame: bytes) -> bytes:
    return len(frame).to_bytes(4) + zlib.crc32(frame).to_bytes(4)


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
