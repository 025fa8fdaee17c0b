"""The readings of a project's nodes, each made again only when something that it rests on has changed."""

from contextlib import suppress
from functools import cached_property
from hashlib import sha1

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tui_transform.engine.analysis.check.reading import Reading
from tui_transform.engine.analysis.check.reshaping import may_be_reshaped
from tui_transform.engine.analysis.columns.offline_sql import Names, parents_of
from tui_transform.engine.analysis.columns.seed_columns import seed_behind, seed_header
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.core.nodes import Node, Seed, Source, Templated
from tui_transform.engine.parse.cache.store import ParseCache, environment_digests, settings_digest
from tui_transform.engine.run.artifacts.source_columns import SourceColumns

_NOTHING_KNOWN = Reading([None])
_encode = msgspec.msgpack.Encoder(enc_hook=repr).encode


class _Stored(Struct):
    setting: bytes = b""  # a digest of the project's settings and macros
    environment: dict[str, str | None] = {}
    readings: dict[str, Reading] = {}


class Knowledge:
    """Of one load. It takes over what the load before it knew, or else the last command."""

    def __init__(self, runtime: Runtime, before: "Knowledge | None") -> None:
        self.runtime = runtime
        project = runtime.project
        self._macros = runtime.manifest.macros
        is_same = before and before._macros is self._macros
        self._macro_digest: bytes = before._macro_digest if before and is_same else self._digest_macros()
        setting = _digest([settings_digest(project), self._macro_digest])
        stored = before._stored if before else self._from_disk()
        environment = environment_digests(project, stored.environment)
        if (stored.setting, stored.environment) != (setting, environment):
            stored = _Stored(setting)
        self._stored: _Stored = stored
        self._is_saved: bool = before._is_saved if before else True
        self._current: dict[str, Reading] = {}
        self._faces: dict[str, bytes] = {}  # digests of all that a child's reading depends on

    @cached_property
    def sources(self) -> SourceColumns:
        return SourceColumns(self.runtime)

    def of(self, node: Node) -> Reading:
        """It reads the ancestors first, without recursion."""
        if known := self._current.get(node.unique_id):
            return known
        pending = [node]
        opened = set[str]()
        while pending:
            current = pending[-1]
            unique_id = current.unique_id
            if unique_id in self._current:
                pending.pop()
            elif unique_id not in opened:
                opened.add(unique_id)
                pending += [one for one in self._inputs(current) if one.unique_id not in opened]
            else:
                self.runtime.cancellation.check()
                reading = self._current[unique_id] = self._read(current)
                place = (getattr(current, "relation_name", None), current.config.get("materialized"))
                self._faces[unique_id] = _digest([place, reading.likely, reading.certain])
        return self._current[node.unique_id]

    def likely(self, unique_id: str) -> Names:
        return self._input(unique_id).likely

    def certain(self, unique_id: str) -> Names:
        return self._input(unique_id).from_code

    def save(self) -> None:
        if not self._is_saved:
            nodes = self.runtime.manifest.nodes
            readings = {key: reading for key, reading in self._stored.readings.items() if key in nodes}
            ParseCache(self.runtime.project).write_check(_encode(replace(self._stored, readings=readings)))
            self._is_saved = True

    def _input(self, unique_id: str) -> Reading:
        """A parent has been read, except in a cycle. A template may also come upon a seed."""
        node = self.runtime.manifest.nodes.get(unique_id)
        return self._current.get(unique_id) or (self.of(node) if isinstance(node, Seed) else _NOTHING_KNOWN)

    def _inputs(self, node: Node) -> list[Node]:
        if isinstance(node, Source):
            return list(filter(None, [seed_behind(self.runtime, node)]))
        return parents_of(self.runtime, node)

    def _read(self, node: Node) -> Reading:
        if isinstance(node, Source):
            return self._source(node)
        if not isinstance(node, Seed | Templated):
            return _NOTHING_KNOWN
        key = self._key(node)
        stored = self._stored
        if key and (known := stored.readings.get(node.unique_id)) and known.key == key:
            return known
        reading, is_reusable = self._new_reading(node)
        if key and is_reusable:
            reading.key = key
            stored.readings[node.unique_id] = reading
            project = self.runtime.project
            stored.environment |= environment_digests(
                project, project.environment.read - stored.environment.keys()
            )
            self._is_saved = False
        return reading

    def _new_reading(self, node: Seed | Templated) -> tuple[Reading, bool]:
        if isinstance(node, Seed):
            gap = [None] * may_be_reshaped(self.runtime, node)
            return Reading([*seed_header(self.runtime, node), *gap]), True
        from tui_transform.engine.analysis.check.node_check import NodeCheck  # sqlglot is slow to import

        check = NodeCheck(self.runtime, node, self.likely, self.certain)
        return check.reading(), check.is_reusable

    def _source(self, source: Source) -> Reading:
        if seed := seed_behind(self.runtime, source):
            return Reading(self.likely(seed.unique_id))
        seen: Names = [*self.sources.of(source)] or [None]
        present = {name.lower() for name in seen if name}
        documented = map(self.runtime.manifest.unquoted, source.columns)
        return Reading([*seen, *(name for name in documented if name.lower() not in present)], [None])

    def _key(self, node: Seed | Templated) -> bytes:
        manifest = self.runtime.manifest
        start = manifest.code_start(node)
        # The checksum of a large seed is only its path.
        is_large = isinstance(node, Seed) and node.checksum.name == "path"
        stamp = self.runtime.project.files.stamp(start.path) if is_large else ()
        faces = [self._faces.get(parent) for parent in node.parents]
        with suppress(OverflowError, UnicodeEncodeError):  # what MessagePack cannot hold
            return b"" if stamp is None else _digest([replace(node, created_at=0), start, stamp, faces])
        return b""

    def _digest_macros(self) -> bytes:
        return _digest({key: macro.macro_sql for key, macro in self._macros.items()})

    def _from_disk(self) -> _Stored:
        project = self.runtime.project
        with suppress(msgspec.DecodeError):
            if project.options.partial_parse:
                return msgspec.msgpack.decode(ParseCache(project).read_check(), type=_Stored)
        return _Stored()


def _digest(value: object) -> bytes:
    return sha1(_encode(value), usedforsecurity=False).digest()
