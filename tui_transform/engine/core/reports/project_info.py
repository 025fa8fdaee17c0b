"""What a front end knows of a project's settings."""

from pathlib import Path

from msgspec import Struct


class ProjectInfo(Struct, frozen=True, kw_only=True):
    """Only the names of files, folders and targets, which are never masked. No other text belongs here."""

    name: str
    root: Path
    profiles_file: Path
    profile_name: str
    adapter_type: str
    bills_queries: bool  # the warehouse may
    target_name: str
    target_names: list[str]  # all that the profile has
    target_path: Path
    model_paths: list[str]
    asset_paths: list[str]
    source_folders: list[Path]  # those that are parsed, of installed packages too
    package_roots: list[Path]
    selects_tests_eagerly: bool  # a test comes with any one of its parents, unless a command says otherwise
