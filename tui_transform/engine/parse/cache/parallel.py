"""Using every core on a cold parse: processes run its steps ahead, a few files at a time.

The parse proper then replays them. Whatever they did not reach, or got wrong for seeing so few files,
it runs itself. So a child that fails costs only time.
"""

import marshal
import mmap
import os
import re
import signal
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from typing import IO
from warnings import catch_warnings

from msgspec import ValidationError

from tui_transform.engine.core.cancellation import Listener
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.parse.cache.encoding import decoded_parse, encoded_parse
from tui_transform.engine.parse.cache.sources import Sources
from tui_transform.engine.parse.context import ParseState, name_index
from tui_transform.engine.parse.definitions import NODE_FILES, Definitions
from tui_transform.engine.parse.steps import FILE_LIST, OUTLINE, Ledger
from tui_transform.engine.project.discovery import SourceFile
from tui_transform.engine.templating.meter import on_trial
from tui_transform.engine.templating.programs import sharing_programs

FILES_PER_PROCESS = 150
_MOST_PROCESSES = 4  # each compiles the macros that it calls, so more gain little
_FILES_PER_BUNDLE = 12
_NAME = re.compile(r"name: *['\"]?(\w+)")


def parse_ahead(state: ParseState, files: list[SourceFile], sources: Sources) -> None:
    """Leave `state` with steps to replay, if that is worth it."""
    work = [file for file in files if file.kind == "properties" or file.kind in NODE_FILES]
    count = min(usable_cores(), _MOST_PROCESSES, len(work) // FILES_PER_PROCESS)
    if count < 2 or not _can_fork():
        return
    bundles = list(_bundles(work, sources))
    with ExitStack() as cleanup:
        claims = cleanup.enter_context(mmap.mmap(-1, len(bundles)))
        children: dict[int, IO[bytes]] = {}
        cleanup.callback(_end, children)
        cleanup.enter_context(on_trial())
        # Python warns of a fork beside any thread, even a listener.
        with (
            suppress(OSError),
            catch_warnings(action="ignore", category=DeprecationWarning),
        ):
            cleanup.enter_context(sharing_programs())
            for number in range(1, count):
                output = cleanup.enter_context(tempfile.TemporaryFile())
                if not (child := os.fork()):
                    _serve(state, _claimed(bundles, claims, number, count), sources, output)
                children[child] = output
        parts = [_parse(state, _claimed(bundles, claims, 0, count), sources)]
        for child in list(children):
            _, status = os.waitpid(child, 0)
            results = children.pop(child)
            if status == 0:
                with suppress(ValidationError):  # a value of the user's YAML is not of its field's type
                    parts.append(_received(state, sources, results))
    state.steps.follow(*_merged(parts))
    state.steps.changed.clear()
    state.steps.changed.update((OUTLINE, FILE_LIST), state.steps.earlier.nodes)  # none is linked yet


def _can_fork() -> bool:
    """A fork copies locks that other threads hold, and nobody would release them."""
    return sum(not isinstance(thread, Listener) for thread in threading.enumerate()) == 1


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _bundles(files: list[SourceFile], sources: Sources) -> Iterator[list[SourceFile]]:
    """Each YAML file with the files that it seems to describe. Neighbours call the same macros."""
    by_name: defaultdict[str, list[SourceFile]] = defaultdict(list)
    for file in files:
        if file.kind != "properties":
            by_name[file.stem].append(file)
    groups = []
    for file in files:
        if file.kind == "properties":
            with suppress(TransformError):
                text = sources.read(file)
                names = _NAME.findall(text) if "models:" in text or "seeds:" in text else []
                groups.append([file, *(other for name in names for other in by_name.pop(name, ()))])
    bundle: list[SourceFile] = []
    for group in sorted([*groups, *by_name.values()], key=lambda group: group[0].shown):
        bundle += group
        if len(bundle) >= _FILES_PER_BUNDLE:
            yield bundle
            bundle = []
    yield bundle


def _claimed(
    bundles: list[list[SourceFile]], claims: mmap.mmap, number: int, count: int
) -> Iterator[list[SourceFile]]:
    """Processes work towards each other in pairs. If two take one bundle, the parse proper does it again."""
    start = len(bundles) * (number + number % 2) // (count + count % 2)
    for distance in range(len(bundles)):
        index = (start - 1 - distance if number % 2 else start + distance) % len(bundles)
        if not claims[index]:
            claims[index] = 1
            yield bundles[index]


def _parse(
    state: ParseState, bundles: Iterator[list[SourceFile]], sources: Sources
) -> tuple[Manifest, Ledger]:
    apart = state.apart(state.manifest)
    nodes = apart.manifest.nodes
    for bundle in bundles:
        known = len(nodes)
        definitions = Definitions(apart, bundle, sources.read)
        definitions.read_ahead()
        definitions.read_tests(
            name_index(state.project, islice(reversed(nodes.values()), len(nodes) - known))
        )
    return apart.manifest, apart.steps.ledger


def _serve(
    state: ParseState, bundles: Iterator[list[SourceFile]], sources: Sources, output: IO[bytes]
) -> None:
    status = 1
    try:
        manifest, ledger = _parse(state, bundles, sources)
        frames = list(encoded_parse(_without_blocks(manifest), ledger))
        digests = {name: file.digest for name, file in sources.states.items() if file.digest}
        marshal.dump((frames, digests, state.project.environment.read), output)
        output.flush()
        status = 0
    finally:
        os._exit(status)


def _without_blocks(manifest: Manifest) -> Manifest:
    manifest.macros = {}
    manifest.docs = {}
    return manifest


def _received(state: ParseState, sources: Sources, output: IO[bytes]) -> tuple[Manifest, Ledger]:
    output.seek(0)
    frames, digests, variables = marshal.loads(output.read())
    sources.learn(digests)
    state.project.environment.read |= variables
    return decoded_parse(iter(frames))


def _end(children: Iterable[int]) -> None:
    for child in children:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _merged(parts: list[tuple[Manifest, Ledger]]) -> tuple[Manifest, Ledger]:
    """An id that two parts have is left out, so that neither step is replayed."""
    (manifest, ledger), *others = parts
    shared: set[str] = set()
    for other, record in others:
        shared |= {*manifest.nodes, *manifest.disabled} & {*other.nodes, *other.disabled}
        for table in ("nodes", "disabled", "lines", "columns", "property_locations"):
            getattr(manifest, table).update(getattr(other, table))
        for phase, steps in record.steps.items():
            ledger.steps[phase] |= steps
        ledger.summaries |= record.summaries
        ledger.naming |= record.naming
        ledger.layers |= record.layers
    for unique_id in shared:
        manifest.nodes.pop(unique_id, None)
        manifest.disabled.pop(unique_id, None)
    return manifest, ledger
