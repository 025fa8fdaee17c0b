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
from itertools import chain
from pathlib import Path
from typing import TypeVar

import jinja2
import msgspec
from msgspec import Struct
from msgspec.msgpack import decode, encode
from msgspec.structs import replace
from platformdirs import user_cache_path

import tui_transform
from tui_transform.engine.builtins.registry import BuiltinIndex
from tui_transform.engine.core.files.text import write_atomically
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.secret_names import without_credentials
from tui_transform.engine.parse.cache.encoding import decoded_parse, encoded_parse
from tui_transform.engine.parse.cache.sources import FileState
from tui_transform.engine.parse.digests import digest
from tui_transform.engine.parse.steps import Ledger, Step
from tui_transform.engine.project.project import Project
from tui_transform.engine.templating.programs import compiled_code

Holder = TypeVar("Holder", Manifest, Step)

_MAX_STORED_PROGRAMS = 20_000
_HEADING_BYTES = 8
_END = b"\xff" * _HEADING_BYTES  # in place of a heading, so that a file cut short is noticed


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
    ledger: Ledger
    request: str  # a digest of the command that templates saw, or empty if none looked at it


class _Miss(Exception):
    """A file is damaged or stale, or must not be written."""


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
                request = decode(next(frames), type=str)
                return Parsed(inputs, *decoded_parse(frames), request)
        return None

    def write_parsed(self, parsed: Parsed) -> None:
        heading = [encode(parsed.inputs), encode(parsed.request)]
        with suppress(OverflowError):  # an integer in the user's YAML that MessagePack cannot hold
            self._write(self._parsed_name, chain(heading, encoded_parse(*_without_logs(parsed))))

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
            # It may hold what has become a secret since. And ext4 flushes a file that replaces another.
            (self._folder / name).unlink(missing_ok=True)
            write_atomically(self._folder / name, content())


def _without_logs(parsed: Parsed) -> tuple[Manifest, Ledger]:
    """What a template logs or prints is shown only by the process that rendered it."""

    def quiet(holder: Holder) -> Holder:
        return replace(holder, warnings=[message for message in holder.warnings if message.level == "warn"])

    steps = {
        phase: {subject: quiet(step) if step.warnings else step for subject, step in by_subject.items()}
        for phase, by_subject in parsed.ledger.steps.items()
    }
    return quiet(parsed.manifest), replace(parsed.ledger, steps=steps)


def _heading(frame: bytes) -> bytes:
    return len(frame).to_bytes(4) + zlib.crc32(frame).to_bytes(4)
