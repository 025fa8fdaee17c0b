"""Jinja source turned into Python, which is the slowest step of parsing and so is done once."""

import marshal
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fcntl import F_SETFL, fcntl
from struct import Struct
from tempfile import TemporaryFile
from traceback import walk_tb
from typing import Any
from zlib import crc32

import jinja2

from tui_transform.engine.core.errors import Location, TransformError, did_you_mean
from tui_transform.engine.templating.sandbox import ENVIRONMENT, PROGRAM_GLOBALS, ScopeContext
from tui_transform.engine.templating.scope import current_scope
from tui_transform.engine.templating.tags import point_at_tags

# Marshalled code by Jinja source. The parse cache keeps it between processes.
compiled_code: dict[str, bytes] = {}
_programs: dict[str, "Program"] = {}
_exchanges: list["_Exchange"] = []
_HEADING = Struct("II")  # an entry's size and checksum


class _Exchange:
    """A file to which processes append what they compile."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._position = 0

    def offer(self, source: str) -> None:
        entry = marshal.dumps((source, compiled_code[source]))
        with suppress(OSError):
            os.write(self._descriptor, _HEADING.pack(len(entry), crc32(entry)) + entry)

    def take(self) -> None:
        while len(heading := os.pread(self._descriptor, _HEADING.size, self._position)) == _HEADING.size:
            size, checksum = _HEADING.unpack(heading)
            entry = os.pread(self._descriptor, size, self._position + _HEADING.size)
            if not entry or crc32(entry) != checksum:  # it is being written, or the disk is full
                return
            compiled_code.update([marshal.loads(entry)])
            self._position += _HEADING.size + size


@contextmanager
def sharing_programs() -> Iterator[None]:
    """Processes that are forked inside the block do not compile what another of them has."""
    with TemporaryFile("a+b", buffering=0) as file:
        fcntl(file, F_SETFL, os.O_APPEND)
        _exchanges.append(_Exchange(file.fileno()))
        try:
            yield
        finally:
            _exchanges.pop().take()


class Program:
    def __init__(self, source: str) -> None:
        for exchange in _exchanges:
            exchange.take()
        if source in compiled_code:
            code = marshal.loads(compiled_code[source])
        else:
            code = ENVIRONMENT.compile(source)
            compiled_code[source] = marshal.dumps(code)
            for exchange in _exchanges:
                exchange.offer(source)
        self._namespace: dict[str, Any] = dict(PROGRAM_GLOBALS)
        exec(code, self._namespace)
        self.run: Callable[[ScopeContext], Iterator[Any]] = self._namespace["root"]
        self.blocks = {name: [block] for name, block in self._namespace["blocks"].items()}

    def explain(self, error: Exception, written: str, start: Location) -> TransformError:
        """Whatever the user's code raised, as our error at the tags it came from. `written` is that code."""
        explained = error if isinstance(error, TransformError) else _translate(error)
        explained.reached_from(Location(start.path, (start.line or 1) + self._line_of(error) - 1))
        return point_at_tags(explained, written, start)

    def _line_of(self, error: Exception) -> int:
        frames = [line for frame, line in walk_tb(error.__traceback__) if frame.f_globals is self._namespace]
        pairs = (pair.split("=") for pair in self._namespace["debug_info"].split("&") if pair)
        earlier = [int(jinja_line) for jinja_line, line in pairs if frames and int(line) <= frames[-1]]
        return earlier[-1] if earlier else 1


def program(source: str, start: Location) -> Program:
    if source not in _programs:
        try:
            _programs[source] = Program(source)
        except (jinja2.TemplateSyntaxError, SyntaxError) as error:
            # Python finds the few mistakes that Jinja does not, but its line numbers are no use.
            in_jinja = isinstance(error, jinja2.TemplateSyntaxError)
            line = (start.line or 1) + ((error.lineno or 1) - 1 if in_jinja else 0)
            raise TransformError(
                f"Invalid Jinja: {error.args[0]}", location=Location(start.path, line)
            ) from None
        except RecursionError:
            raise TransformError("The Jinja here nests too deeply.", location=start) from None
    return _programs[source]


def located_program(source: str, written: str, start: Location) -> Program:
    """The same, with a syntax error placed among the tags of the code as it was `written`."""
    try:
        return program(source, start)
    except TransformError as error:
        raise point_at_tags(error, written, start) from None


def _translate(error: Exception) -> TransformError:
    if isinstance(error, RecursionError):
        return TransformError(
            "Macros call each other too deeply.", hint="Look for a recursion that never ends."
        )
    if isinstance(error, MemoryError):
        return TransformError("This template needs more memory than there is.")
    if isinstance(error, jinja2.UndefinedError):
        scope = current_scope.get()
        name = re.fullmatch(r"'(\w+)' is undefined", str(error))
        suggestion = name and did_you_mean(name[1], [*scope.macros, *scope.providers])
        fallback = "If it is a package's macro, check that `tui-transform deps` has installed the package."
        return TransformError(str(error), hint=suggestion or (name and fallback))
    if isinstance(error, jinja2.TemplateError):
        return TransformError(str(error))
    return TransformError(f"{type(error).__name__}: {error}")
