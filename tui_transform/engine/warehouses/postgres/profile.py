"""A `type: postgres` profile."""

from collections.abc import Mapping
from typing import Annotated, Any

from msgspec import Meta, Struct

from tui_transform.engine.adapters.profiles import checked_profile, profile_error

_ALIASES = {"dbname": "database", "pass": "password"}


class Profile(Struct, frozen=True):
    host: str
    user: str
    database: str
    schema: str
    port: Annotated[int, Meta(ge=0, le=65535)] = 5432
    password: str | None = None  # without one, libpq looks in PGPASSWORD and ~/.pgpass
    role: str | None = None
    search_path: str | None = None
    connect_timeout: int = 10
    retries: Annotated[int, Meta(ge=0)] = 1
    keepalives_idle: int = 0  # the system's
    sslmode: str | None = None
    sslcert: str | None = None
    sslkey: str | None = None
    sslpassword: str | None = None
    sslrootcert: str | None = None
    application_name: str | None = "dbt"
    autocommit: bool = False

    def public_fields(self) -> dict[str, Any]:
        shown = {key: getattr(self, key) for key in self.__struct_fields__ if "password" not in key}
        return shown | {"dbname": self.database}


def read_profile(output: Mapping[str, Any]) -> Profile:
    for alias, key in _ALIASES.items():
        if alias in output and key in output:
            raise profile_error(f"The profile has both `{alias}` and `{key}`, which mean the same.")
    # YAML reads a password made of digits as a number.
    given = {
        _ALIASES.get(key, key): str(value) if type(value) is int else value
        for key, value in output.items()
        if value is not None
    }
    return checked_profile(given, Profile, "PostgreSQL")
