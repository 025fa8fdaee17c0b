"""A project's files as one parse sees them, and which have changed since another."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from msgspec import Struct

from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.files.project_files import ProjectFiles, Stamp
from tui_transform.engine.parse.digests import digest
from tui_transform.engine.project.discovery import SourceFile


class FileState(Struct, array_like=True, frozen=True, gc=False):
    stamp: Stamp | None  # None if the file was too fresh for its times to be trusted
    digest: str | None  # None if parsing did not read it


class Overtaken(Exception):
    """A file is no longer what the steps so far took it to be."""


class Sources:
    def __init__(
        self,
        files: ProjectFiles,
        names: Collection[str],
        before: dict[str, FileState],
        touched: Iterable[str],
    ) -> None:
        """Only the `touched` files can have changed. Every file that has come or gone is among `changed`."""
        self._files = files
        self._texts: dict[str, str] = {}
        self.states = dict(before)
        self.changed: set[str] = set()
        self.is_other_list = before.keys() != names
        for name in before.keys() - names if self.is_other_list else ():
            del self.states[name]
            self.changed.add(name)
        for name in touched:
            stamp = files.stamp(name)
            old = before.get(name)
            if old is None or stamp is None or stamp != old.stamp:
                self.states[name] = FileState(stamp, None)
                if old and old.digest:
                    with suppress(TransformError):  # its step will say why
                        self._text(name)
                if not (old and old.digest and old.digest == self.states[name].digest):
                    self.changed.add(name)

    def read(self, file: SourceFile) -> str:
        return self._text(file.shown)

    def learn(self, digests: dict[str, str]) -> None:
        """What these files held when they were read."""
        for name, found in digests.items():
            state = self.states[name]
            if state.digest not in (None, found):
                raise Overtaken
            self.states[name] = FileState(state.stamp, found)

    def _text(self, name: str) -> str:
        if name not in self._texts:
            try:
                text = self._files.read(name)
            except TransformError:
                if self.states[name].digest:
                    raise Overtaken from None
                raise
            self.learn({name: digest(text)})
            self._texts[name] = text
        return self._texts[name]
