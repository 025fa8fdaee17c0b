"""Keeping the garbage collector away from a project's nodes."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused(freeze: bool) -> Iterator[None]:
    """Parsing makes millions of objects and little garbage, which the collector would scan again and again.

    With `freeze` it never scans them, so whatever is part of a circle by then is never freed.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if freeze:
            gc.freeze()
        if was_enabled:
            gc.enable()
