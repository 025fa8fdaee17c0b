"""Opening a database as its profile says."""

import time
from contextlib import suppress
from pathlib import Path

import duckdb

from tui_transform.engine.adapters.activity import pause
from tui_transform.engine.adapters.profiles import profile_error
from tui_transform.engine.warehouses.duckdb.errors import database_error, lock_error
from tui_transform.engine.warehouses.duckdb.profile import Extension, Profile, located, make_folder_for
from tui_transform.engine.warehouses.duckdb.session import retrying

# Long enough for an idle background worker to let go of the file.
LOCK_WAIT_SECONDS = 4.0


def open_database(profile: Profile, root: Path, lock_wait: float | None = None) -> duckdb.DuckDBPyConnection:
    deadline = time.monotonic() + (LOCK_WAIT_SECONDS if lock_wait is None else lock_wait)
    retries = profile.retries
    while True:
        try:
            return retrying(lambda: _open(profile, root), retries.connect_attempts, retries)
        except duckdb.Error as error:
            locked = lock_error(error)
            if not locked or time.monotonic() > deadline:
                raise locked or database_error(error) from None
        pause(0.1)


def load_catalog(database: duckdb.DuckDBPyConnection) -> None:
    """The first listing of a file's tables takes twice as long as any other."""
    with suppress(duckdb.Error), database.cursor() as cursor:
        cursor.execute("select count(*) from duckdb_tables()").fetchall()


def _open(profile: Profile, root: Path) -> duckdb.DuckDBPyConnection:
    path = located(profile.path, root)
    make_folder_for(path)
    database = duckdb.connect(path, config=profile.startup_options())
    try:
        _prepare(database, profile, root)
    except BaseException:
        database.close()
        raise
    return database


def _prepare(database: duckdb.DuckDBPyConnection, profile: Profile, root: Path) -> None:
    for extension in profile.extensions:
        _load(database, Extension(extension) if isinstance(extension, str) else extension)
    for number, statement in enumerate(profile.secret_statements(), 1):
        try:
            database.execute(statement)
        except duckdb.Error as error:
            reason = str(error).partition("\n")[0]  # the other lines quote the statement
            raise profile_error(f"Secret {number} of the profile cannot be created: {reason}") from None
    for attachment in profile.attach:
        database.execute(attachment.statement(root))


def _load(database: duckdb.DuckDBPyConnection, extension: Extension) -> None:
    """One that is built in, or already installed, needs no network."""
    try:
        database.load_extension(extension.name)
    except duckdb.Error:
        if extension.repo and not extension.repo.isidentifier():
            database.install_extension(extension.name, repository_url=extension.repo)
        else:
            database.install_extension(extension.name, repository=extension.repo)
        database.load_extension(extension.name)
