"""A `type: duckdb` profile, and the statements that set a database up from it."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from tui_transform.engine.adapters.profiles import checked_profile, profile_error
from tui_transform.engine.core.errors import refusal
from tui_transform.engine.warehouses.duckdb.syntax import is_quoted, literal, text_literal

IN_MEMORY = ":memory:"
# These change what queries see, or where they run.
UNSUPPORTED_KEYS = ("plugins", "filesystems", "remote", "flights", "extension_repositories", "capabilities")

_SCHEME = re.compile(r"\w{2,}:")
_FILE_BACKED = (None, "duckdb", "sqlite")
# MotherDuck takes these only at start-up. The last one locks the others.
_MOTHERDUCK_OPTIONS = ("motherduck_token", "motherduck_attach_mode", "motherduck_saas_mode")


class Attachment(Struct):
    path: str
    type: str | None = None
    alias: str | None = None
    secret: str | None = None
    read_only: bool = False
    options: dict[str, Any] = {}
    is_ducklake: bool = False

    @property
    def name(self) -> str:
        return self.alias or database_name(self.path)

    def statement(self, root: Path) -> str:
        fields = {"type": self.type, "secret": self.secret, "read_only": self.read_only or None}
        options = {key.lower(): value for key, value in self.options.items()}
        options |= {key: value for key, value in fields.items() if value}
        kind = options.get("type") and str(options["type"]).lower()
        path = located(self.path, root) if kind in _FILE_BACKED else self.path
        listed = ", ".join(_attach_option(*option) for option in options.items() if option[1] is not None)
        alias = f" as {self.alias}" if self.alias else ""
        return f"attach if not exists {text_literal(path)}{alias}" + (listed and f" ({listed})")


class Extension(Struct):
    name: str
    repo: str | None = None


class Retries(Struct):
    connect_attempts: int = 1
    query_attempts: int | None = None
    retryable_exceptions: tuple[str, ...] = ("IOException",)


class Profile(Struct):
    path: str = IN_MEMORY
    database: str = ""
    schema: str = "main"
    config_options: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    extensions: list[str | Extension] = []
    secrets: list[dict[str, Any]] = []
    attach: list[Attachment] = []
    external_root: str = "."
    use_credential_provider: Literal["aws"] | None = None
    disable_transactions: bool = False
    module_paths: list[str] = []
    retries: Retries = msgspec.field(default_factory=Retries)
    motherduck_token: str | None = None
    is_ducklake: bool = False

    def startup_options(self) -> dict[str, Any]:
        given = {_motherduck_name(key): value for key, value in self.settings.items()}
        if self.motherduck_token:
            given["motherduck_token"] = self.motherduck_token
        return self.config_options | {name: given[name] for name in _MOTHERDUCK_OPTIONS if given.get(name)}

    def session_settings(self) -> dict[str, Any]:
        settings = self.settings.items()
        return {key: value for key, value in settings if _motherduck_name(key) not in _MOTHERDUCK_OPTIONS}

    def is_ducklake_database(self, name: str | None) -> bool:
        databases = [Attachment(self.path, is_ducklake=self.is_ducklake), *self.attach]
        lakes = (one for one in databases if one.is_ducklake or "ducklake" in f"{one.type} {one.path[:9]}")
        return any(lake.name.lower() == str(name).lower() for lake in lakes)

    def secret_statements(self) -> Iterator[str]:
        chain = [{"type": "s3", "provider": "credential_chain"}] if self.use_credential_provider else []
        for number, secret in enumerate(self.secrets + chain, 1):
            fields = {key: value for key, value in secret.items() if value is not None}
            name = fields.pop("name", f"_dbt_secret_{number}")
            kind = "persistent secret" if fields.pop("persistent", False) is True else "secret"
            yield f"create or replace {kind} {name} ({', '.join(map(_secret_field, fields.items()))})"


def read_profile(output: Mapping[str, Any]) -> Profile:
    given = {key: value for key, value in output.items() if value is not None}
    profile = checked_profile(given, Profile, "DuckDB")
    own = database_name(profile.path)
    profile.database = profile.database or own
    known = {own.lower(), *(attached.name.lower() for attached in profile.attach)}
    if profile.database.lower() not in known:
        raise profile_error(
            f"The profile's database is '{profile.database}', but DuckDB calls the one at its path '{own}'.",
            "Leave `database` out, or name an attached database.",
        )
    return profile


def database_name(path: str) -> str:
    """What DuckDB calls the database at a path."""
    if not path or path.startswith(IN_MEMORY):
        return "memory"
    last_part = re.split(r"[/\\:]", path.partition("?")[0])[-1]
    name = last_part.lstrip(".").partition(".")[0] or "my_db"
    return f"{name}_db" if name in ("main", "temp", "system") else name


def is_local(path: str) -> bool:
    return bool(path) and not path.startswith(IN_MEMORY) and not _SCHEME.match(path)


def located(path: str, root: Path) -> str:
    """A file is found from the project's folder. URLs and the like are left alone."""
    return os.path.normpath(root / os.path.expanduser(path)) if is_local(path) else path


def make_folder_for(path: str) -> None:
    try:
        if is_local(path):
            Path(path).parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise refusal(f"The folder of {path} cannot be made: {error.strerror}.") from None


def _motherduck_name(key: str) -> str:
    return f"motherduck_{key.lower().removeprefix('motherduck_')}"


def _attach_option(key: str, value: Any) -> str:
    as_written = key in ("type", "secret") or (isinstance(value, str) and is_quoted(value))
    return f"{key} {value if as_written else literal(value)}"


def _secret_field(field: tuple[str, Any]) -> str:
    key, value = field
    if isinstance(value, Mapping):
        return f"{key} map {literal({name: str(item) for name, item in value.items()})}"
    if key in ("type", "provider", "extra_http_headers"):
        return f"{key} {value}"
    return f"{key} {literal(value if isinstance(value, list) else str(value))}"
