"""Opening a database so that DuckDB itself keeps queries from other files, the network and credentials.

These settings hold for a whole open database, and cannot be undone. So it is opened for one query, and
never while this process has it open in the usual way.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import duckdb
from msgspec.structs import replace

from tui_transform.engine.core.errors import refusal
from tui_transform.engine.core.files.bounds import Bounds
from tui_transform.engine.core.secret_names import is_credential, secrets_inside
from tui_transform.engine.warehouses.duckdb.database import open_database
from tui_transform.engine.warehouses.duckdb.errors import database_error
from tui_transform.engine.warehouses.duckdb.profile import IN_MEMORY, Attachment, Profile, is_local, located
from tui_transform.engine.warehouses.duckdb.session import CONVENIENCES
from tui_transform.engine.warehouses.duckdb.syntax import literal, text_literal

# An extension can read files without asking DuckDB, and some take credentials from the environment.
_AT_START = {
    "autoload_known_extensions": False,
    "autoinstall_known_extensions": False,
    "allow_persistent_secrets": False,
    "allow_unredacted_secrets": False,
}
# What a profile has to say of remote services, or of what may be reached.
_LEFT_OUT = (
    "s3_",
    "azure_",
    "http_",
    "motherduck",
    "allow",
    "lock_",
    "enable_external_access",
    "access_mode",
    "temp_directory",  # which would be open to reading
)


def open_confined(profile: Profile, root: Path, bounds: Bounds) -> tuple[duckdb.DuckDBPyConnection, Profile]:
    """The profile that it returns has only the settings that each connection has yet to make."""
    profile = _confined_profile(profile, root)
    database = open_database(profile, root)
    try:
        return database, _lock(database, profile, bounds)
    except duckdb.Error as error:
        database.close()
        raise database_error(error) from None


def _confined_profile(profile: Profile, root: Path) -> Profile:
    if not (is_local(profile.path) or profile.path.startswith(IN_MEMORY)) or profile.is_ducklake:
        message = "A remote DuckDB database needs credentials that an agent's SQL could read."
        raise refusal(message, hint="To allow that, start with --trust-warehouse.")
    exists = os.path.isfile(located(profile.path, root))
    options = _harmless(profile.config_options) | _AT_START | ({"access_mode": "read_only"} if exists else {})
    return replace(
        profile,
        config_options=options,
        settings=_harmless(profile.settings),
        attach=[replace(one, read_only=True) for one in profile.attach if _is_plain_file(one, root)],
        extensions=[],
        secrets=[],
        use_credential_provider=None,
        motherduck_token=None,
    )


def _lock(database: duckdb.DuckDBPyConnection, profile: Profile, bounds: Bounds) -> Profile:
    local = dict(profile.settings)
    for key, value in profile.settings.items():
        with suppress(duckdb.Error):
            database.execute(f"set global {key} = {text_literal(str(value))}")
            del local[key]
    paths = bounds.paths()
    settings = {
        "http_proxy": "",  # it starts as the environment's
        "allowed_directories": [path for path in paths if path.endswith("/")],
        "allowed_paths": [path for path in paths if not path.endswith("/")],
        "allowed_configs": [*CONVENIENCES, "file_search_path", *local],
        "enable_external_access": False,
        "lock_configuration": True,
    }
    for key, value in settings.items():
        database.execute(f"set global {key} = {literal(value)}")
    return replace(profile, settings=local)


def _harmless(settings: dict[str, Any]) -> dict[str, Any]:
    return {
        key: value
        for key, value in settings.items()
        if not (key.lower().startswith(_LEFT_OUT) or is_credential(key) or any(secrets_inside(str(value))))
    }


def _is_plain_file(attachment: Attachment, root: Path) -> bool:
    is_ours = attachment.type in (None, "duckdb") and not (attachment.options or attachment.secret)
    return is_ours and is_local(attachment.path) and os.path.isfile(located(attachment.path, root))
