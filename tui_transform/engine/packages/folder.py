"""Replacing the installed packages, all of them or none."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tui_transform.engine.core.errors import Location, refusal
from tui_transform.engine.packages.package import Package

_STAGING_PREFIX = ".installing-"


@contextmanager
def replacing_packages(root: Path, folder: Path, packages: Sequence[Package]) -> Iterator[None]:
    """Installs into `folder`, and puts the old packages back if that or the `with` body fails.

    Packages move one by one, since `folder` may be a mount point or hold other things.
    """
    _refuse_to_replace_sources(root, folder, packages)
    sources = [(package, package.files()) for package in packages]
    folder.mkdir(parents=True, exist_ok=True)
    names = {package.name for package in packages}
    outgoing = [path for path in folder.iterdir() if path.name in names or _was_installed(path)]
    with tempfile.TemporaryDirectory(prefix=_STAGING_PREFIX, dir=folder) as staging, ExitStack() as undo:
        moves = [(path, Path(staging, f"old-{path.name}")) for path in outgoing]
        for package, files in sources:
            staged = Path(staging, f"new-{package.name}")
            if package.requirement.kind == "local":
                staged.symlink_to(os.path.relpath(files, folder), target_is_directory=True)
            else:
                shutil.move(files, staged)
            moves.append((staged, folder / package.name))
        for origin, destination in moves:
            origin.rename(destination)
            undo.callback(destination.rename, origin)
        yield
        undo.pop_all()


def _was_installed(path: Path) -> bool:
    return path.is_symlink() or path.name.startswith(_STAGING_PREFIX) or (path / "dbt_project.yml").exists()


def _refuse_to_replace_sources(root: Path, folder: Path, packages: Sequence[Package]) -> None:
    if root.is_relative_to(folder):
        message = "packages-install-path holds the project itself, which installing would replace."
        raise refusal(message, at=Location("dbt_project.yml"))
    for package in packages:
        wanted = package.requirement
        if wanted.kind == "local" and package.files().is_relative_to(folder):
            message = f"{wanted.label} is inside {folder.name}, where installing would delete it."
            raise wanted.error(message, "Move it to a folder of its own.")
