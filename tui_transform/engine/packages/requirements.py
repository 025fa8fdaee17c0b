"""What a project asks for in `packages.yml` or `dependencies.yml`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from tui_transform.engine.core.errors import ErrorKind, Location, TransformError, refusal
from tui_transform.engine.core.files.text import read_source
from tui_transform.engine.core.files.yaml_files import line_of, load_yaml, read_yaml, refuse_odd_keys
from tui_transform.engine.core.plain import listed
from tui_transform.engine.core.versions import parse_ranges
from tui_transform.engine.packages.urls import shareable, without_credentials

Render = Callable[[Any], Any]
Key = tuple[str, ...]

# Each kind of entry is named by the key that holds its address.
_REQUIRED = {"package": ["version"], "git": [], "tarball": ["name"], "local": []}
_OPTIONAL = {
    "package": ["install_prerelease", "name"],
    "git": ["revision", "subdirectory", "warn-unpinned", "name"],
    "tarball": [],
    "local": ["name"],
}
_SWITCHES = ("install_prerelease", "warn-unpinned")


@dataclass(frozen=True)
class Requirement:
    kind: str
    written: dict[str, Any]
    values: dict[str, Any]  # `written`, rendered
    location: Location
    revision: str | None

    @property
    def address(self) -> str:
        return str(self.values[self.kind])

    @property
    def label(self) -> str:
        """The address in the form that may be printed and committed."""
        return shareable(str(self.written[self.kind]))

    @property
    def ranges(self) -> list[str]:
        return as_texts(self.values.get("version"))

    @property
    def subdirectory(self) -> str:
        return str(self.values.get("subdirectory") or "")

    @property
    def key(self) -> Key:
        """Equal for the entries that mean one package, whatever version each wants."""
        if self.kind == "tarball":
            return self.kind, str(self.values["name"])
        address = without_credentials(self.address).rstrip("/").removesuffix(".git")
        return self.kind, address, self.subdirectory.strip("/")

    def error(self, message: str, hint: str | None = None) -> TransformError:
        return refusal(message, hint, at=self.location)


def as_texts(value: object) -> list[str]:
    return [str(item) for item in listed(value) if item is not None]


def declaring_file(folder: Path, prefix: str = "") -> Path:
    """The file that lists a project's packages, or that would. Messages put `prefix` before its name."""
    files = [folder / "packages.yml", folder / "dependencies.yml"]
    documents = {file: read_yaml(file, prefix + file.name) for file in files if file.exists()}
    listing = [file for file, document in documents.items() if "packages" in _mapping(document)]
    if len(listing) > 1:
        message = "packages.yml and dependencies.yml each have `packages`. Keep the list in one."
        raise _invalid(message, Location(prefix + files[1].name, line_of(documents[files[1]], "packages")))
    return (listing or files)[0]


def read_requirements(folder: Path, render: Render, prefix: str = "") -> list[Requirement]:
    file = declaring_file(folder, prefix)
    name = prefix + file.name
    return parse_requirements(read_source(file, name), name, render) if file.exists() else []


def parse_requirements(text: str, path: str, render: Render) -> list[Requirement]:
    document = load_yaml(text, path)
    entries = [] if document is None else _entries(document, path)
    if not entries:
        return []
    as_typed = yaml.load(text, yaml.CBaseLoader).get("packages", entries)
    return [
        requirement(entry, Location(path, line_of(entry) or line_of(entries)), render, _mapping(typed))
        for entry, typed in zip(entries, as_typed, strict=True)
    ]


def _entries(document: Any, path: str) -> list[Any]:
    if "packages" not in _mapping(document):
        raise _invalid("The file needs a list under the key 'packages'.", Location(path, line_of(document)))
    refuse_odd_keys(document, path)
    entries = document["packages"] or []
    if not isinstance(entries, list):
        raise _invalid("'packages' must be a list.", Location(path, line_of(document, "packages")))
    return entries


def requirement(
    entry: Any, location: Location, render: Render, as_typed: dict[str, Any] | None = None
) -> Requirement:
    """`as_typed` holds the entry's values before YAML reads the tag `1.10` as the number 1.1."""
    kind = _kind(entry, location)
    try:
        values = dict(render(dict(entry)))
        _check_values(values, kind)
    except TransformError as error:
        error.location = location
        raise
    revision = values.get("revision")
    if isinstance(entry.get("revision"), int | float) and as_typed:
        revision = as_typed.get("revision", revision)
    return Requirement(kind, dict(entry), values, location, None if revision is None else str(revision))


def _kind(entry: Any, location: Location) -> str:
    if "private" in _mapping(entry):
        raise _invalid("'private' packages are not supported.", location, "Use 'git' with the full address.")
    kinds = [kind for kind in _REQUIRED if kind in _mapping(entry)]
    if len(kinds) != 1:
        raise _invalid("A package needs exactly one of 'package', 'git', 'tarball' and 'local'.", location)
    refuse_odd_keys(entry, location.path, [*kinds, *_REQUIRED[kinds[0]], *_OPTIONAL[kinds[0]]])
    return kinds[0]


def _check_values(values: dict[str, Any], kind: str) -> None:
    for key in [kind, *_REQUIRED[kind]]:
        if values.get(key) in (None, "", []):
            raise _invalid(f"A '{kind}' entry needs a value for '{key}'.")
    for key, value in values.items():
        if key in _SWITCHES and not isinstance(value, bool | None):
            raise _invalid(f"'{key}' must be true or false.")
        if key != "version" and isinstance(value, dict | list):
            raise _invalid(f"'{key}' must be a single value.")
    parse_ranges(as_texts(values.get("version")))


def _mapping(value: object) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def _invalid(message: str, location: Location | None = None, hint: str | None = None) -> TransformError:
    return TransformError(message, ErrorKind.PARSING, location=location, hint=hint)
