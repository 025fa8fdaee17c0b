"""A run's events on disk, one JSON line each, written as they happen."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from tui_transform.engine.core.events import (
    AppendNoted,
    Event,
    NodeFinished,
    NodeResult,
    PlannedNode,
    RunStarted,
    SqlSent,
)

MAX_SQL_CHARACTERS = 200_000
LOST_APPEND = ".lost"  # beside a journal that lacks what keeps a retry from adding rows twice

_RESULT = re.compile(rb'\{"event":"NodeFinished","result":\{"unique_id":("(?:[^"\\\n]++|\\.)*+").*')
_encode = msgspec.json.Encoder(enc_hook=str).encode
_decode = msgspec.json.Decoder(Event).decode


class JournalWriter:
    """Any thread may append. Each line is one unbuffered write, so `kill -9` loses none."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = path.open("ab", buffering=0)
        self.failure: OSError | None = None

    def append(self, event: Event) -> None:
        if not self.failure:
            self._write(event)
        if self.failure and type(event) is AppendNoted:
            with suppress(OSError):  # an empty file needs no space
                self._path.with_suffix(LOST_APPEND).touch()

    def _write(self, event: Event) -> None:
        if type(event) is SqlSent and len(event.sql) > MAX_SQL_CHARACTERS:
            event = SqlSent(event.unique_id, event.sql[:MAX_SQL_CHARACTERS] + "\n-- (the rest is not kept)")
        try:
            line = _encode(event) + b"\n"
            while line:  # the write that fills a disk is only short; the next one says why
                line = line[self._file.write(line) :]
        except OSError as error:
            self.failure = error

    def close(self) -> None:
        self._file.close()


class JournalReader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._offset = 0

    def read(self) -> list[Event]:
        """The events written since the last call. A line still being written waits for the next."""
        content = _content(self._path, self._offset)
        whole = content[: content.rfind(b"\n") + 1]
        self._offset += len(whole)
        return list(_decoded(whole.splitlines()))


def find_results(path: Path, among: Iterable[str]) -> Iterator[NodeResult]:
    """Those of some nodes, without decoding the rest of the journal."""
    wanted = set(map(_encode, among))
    lines = (line[0] for line in _RESULT.finditer(_content(path)) if line[1] in wanted)
    return (event.result for event in _decoded(lines) if isinstance(event, NodeFinished))


def find_plan(path: Path) -> list[PlannedNode]:
    """The nodes that a run chose, reading no further than that."""
    with suppress(FileNotFoundError), path.open("rb") as lines:
        return next((event.nodes for event in _decoded(lines) if isinstance(event, RunStarted)), [])
    return []


def _content(path: Path, offset: int = 0) -> bytes:
    try:
        with path.open("rb") as file:
            file.seek(offset)
            return file.read()
    except FileNotFoundError:
        return b""


def _decoded(lines: Iterable[bytes]) -> Iterator[Event]:
    for line in lines:
        with suppress(msgspec.DecodeError, UnicodeDecodeError):  # a full disk can tear a line
            yield _decode(line)
