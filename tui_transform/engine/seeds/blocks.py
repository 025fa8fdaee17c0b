"""A seed file's text, in blocks of whole lines."""

import csv
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from tui_transform.engine.core.files.project_files import ProjectFiles
from tui_transform.engine.core.files.text import cannot_read, changed_during_run, too_large
from tui_transform.engine.seeds.spool import Spool

Block = Callable[[], str]

MAX_SEED_BYTES = 512 * 2**20

_BLOCK_CHARACTERS = 2**19
_QUOTED_START = r'"(?:[^"]++|"")*+'

csv.field_size_limit(2**31 - 1)  # the file's size is limited instead


def read_blocks(files: ProjectFiles, name: str) -> list[Block]:
    """At least one. The file is read once, and the line ends at its end are left out."""
    spool = Spool()
    blocks = [spool.keep(text) for text in _decoded(files, name)]
    last = ""
    while blocks and not last:
        last = blocks.pop()().rstrip("\r\n")
    return [*blocks, lambda: last]


def _decoded(files: ProjectFiles, name: str) -> Iterator[str]:
    try:
        with io.TextIOWrapper(files.open_bytes(name), "utf-8", newline="") as file:
            if file.buffer.seek(0, os.SEEK_END) > MAX_SEED_BYTES:
                raise too_large(name, MAX_SEED_BYTES)
            file.seek(0)
            text = (file.read(_BLOCK_CHARACTERS) + file.readline()).removeprefix("\ufeff")
            if "\0" in text[:2]:  # UTF-16 without its mark
                raise UnicodeError
            while text:
                yield text
                text = file.read(_BLOCK_CHARACTERS) + file.readline()
    except OSError as error:
        raise cannot_read(name, error) from None
    except UnicodeError:
        files.read(name, limit=MAX_SEED_BYTES)  # which says what is wrong, and on which line
        raise changed_during_run(name) from None


def csv_rows(blocks: list[Block], delimiter: str, strict: bool, spaced: bool = False) -> Iterator[list[str]]:
    texts: Iterable[str] = (block() for block in blocks)
    quoting = (text for block in blocks if '"' in (text := block()))
    if delimiter != " " and any(f'{delimiter} "' in text or '" ' in text for text in quoting):
        texts = _without_spaces_around_quotes(texts, delimiter)
    lines = chain.from_iterable(io.StringIO(text, newline="") for text in texts)
    return csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=spaced)


def _without_spaces_around_quotes(texts: Iterable[str], delimiter: str) -> Iterator[str]:
    edge = rf"[^{re.escape(delimiter)}\r\n]"
    padded = rf'(?<!{edge}) *+({_QUOTED_START}") *+(?!{edge})'
    padded_or_open = re.compile(rf"{padded}|(?<!{edge})( *+{_QUOTED_START})\Z")
    done = ""  # the start of a line
    waiting: list[str] = []  # a quoted value that goes on in a later block
    for text in texts:
        waiting.append(text)
        if len(waiting) > 1 and '"' not in text:
            continue
        pieces = padded_or_open.split("".join(waiting))
        waiting = [pieces.pop(-2)] if len(pieces) > 1 and pieces[-2] else []
        done += "".join(filter(None, pieces))
        end = max(done.rfind("\n"), done.rfind("\r")) + 1
        yield done[:end]
        done = done[end:]
    yield done + re.sub(padded, r"\1", "".join(waiting))
