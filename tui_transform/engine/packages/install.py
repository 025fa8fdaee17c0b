"""The `deps` command: resolve, lock and install a project's packages."""

import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from tui_transform.engine.core.errors import refusal
from tui_transform.engine.core.files.text import read_source, write_atomically
from tui_transform.engine.packages.addition import with_package
from tui_transform.engine.packages.fetcher import Fetcher, project_name
from tui_transform.engine.packages.folder import replacing_packages
from tui_transform.engine.packages.lock_file import LOCK_FILE, LockFile
from tui_transform.engine.packages.requirements import Render, declaring_file, parse_requirements
from tui_transform.engine.packages.resolve import resolve


def install_packages(
    root: Path,
    install_path: Path,
    render: Render,
    report: Callable[[str], None],
    *,
    upgrade: bool = False,
    lock_only: bool = False,
    add: str | None = None,
    source: str = "hub",
) -> None:
    """Nothing in the project changes until every package has been fetched.

    `render` renders the Jinja in a loaded YAML value. `add` is `address@version`, from `source`.
    """
    root = root.resolve()
    file = declaring_file(root)
    text = read_source(file, file.name) if file.exists() else ""
    if add is not None:
        text = with_package(text, file.name, add, source, render)
    lock = LockFile(root, parse_requirements(text, file.name, render))
    if not lock.requirements and not (file.exists() and lock.path.exists()):
        report(f"{file.name} lists nothing to install.")
        return
    pins = {} if upgrade else lock.pins(render)
    try:
        with tempfile.TemporaryDirectory(prefix="tui-transform-") as scratch:
            fetcher = Fetcher(root, Path(scratch), pins, render, report)
            packages = resolve(lock.requirements, fetcher.choose, project_name(root))
            relock = not pins or pins != {package.requirement.key: package.pin for package in packages}
            folder = (root / install_path).resolve()
            with nullcontext() if lock_only else replacing_packages(root, folder, packages):
                if add is not None:
                    write_atomically(file.resolve(), text.encode())
                if relock:
                    lock.write(packages)
    except OSError as error:
        raise refusal(f"The packages cannot be installed: {error}") from None
    for package in packages:
        report(f"{'Locked' if lock_only else 'Installed'} {package}")
    if relock:
        report(f"Updated {LOCK_FILE}")
