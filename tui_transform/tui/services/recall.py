"""The queries and conditions that were typed in a project, kept between sittings for this user alone."""

from contextlib import suppress
from pathlib import Path

import msgspec

from tui_transform.engine.core.files.text import write_atomically

_KEPT = 200


class Recall:
    """One that cannot be read or written is only empty."""

    def __init__(self, folder: Path, name: str) -> None:
        self._file = folder / f"{name}.json"

    def read(self) -> list[str]:
        """The latest comes last."""
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=list[str])
        except (OSError, ValueError):
            return []

    def add(self, text: str) -> None:
        if not (text := text.strip()):
            return
        texts = [*(earlier for earlier in self.read() if earlier != text), text]
        with suppress(OSError, ValueError):
            write_atomically(self._file, msgspec.json.encode(texts[-_KEPT:]))
