"""What git says has changed since this branch left the main one."""

import io
import os
import re
import subprocess
from pathlib import Path

from tui_transform.engine.core.errors import ErrorKind, TransformError
from tui_transform.engine.core.reports.changes import GitChanges

_USUAL_MAINS = ("main", "master")
_DIFF = ("diff", "--raw", "--no-abbrev", "--no-renames", "--relative", "-z")
_PARSED = re.compile(r"\.(?:sql|py|ya?ml|csv|md|j2|jinja2?|dbtignore)\Z", re.IGNORECASE)
# These say what to install, and a commit is parsed with the packages that are installed now.
_REQUIREMENTS = ("packages.yml", "dependencies.yml")


def git_changes(root: Path) -> GitChanges | None:
    """None outside a repository, in a folder that it ignores, and without git."""
    branch = _git(root, "branch", "--show-current")
    if branch is None or _git(root, "check-ignore", "-q", "dbt_project.yml") is not None:
        return None
    head = (_git(root, "rev-parse", "--verify", "-q", "HEAD") or "").strip()
    main, tips = _main_branch(root)
    shared = _git(root, "merge-base", "HEAD", *tips) if tips else None
    main = main if shared else None  # as in a shallow clone
    base = (shared or head).strip()
    new = _fields(root, "ls-files", "-z", "--others", "--exclude-standard", *([] if head else ["--cached"]))
    marks = _marks(root, base)
    dirty = bool(new or (marks if base == head else _marks(root, head)))
    return GitChanges(branch.strip() or head[:7], main, base or None, dirty, marks | dict.fromkeys(new, "A"))


def files_at_base(root: Path, changes: GitChanges) -> dict[Path, str | None]:
    """What each file that differs, and that parsing may read, held at the base. None if it was not there."""
    wanted = {path for path in changes.marks if _PARSED.search(path) and path not in _REQUIREMENTS}
    texts: dict[Path, str | None] = {Path(path): None for path in wanted if changes.marks[path] == "A"}
    blobs = {
        path: blob
        for path, (mode, _, blob, *_) in _differences(root, changes.base).items()
        if path in wanted and mode.startswith(":100")  # neither absent, a link nor a submodule
    }
    batch = io.BytesIO(
        _run(root, ("cat-file", "--batch"), "".join(f"{blob}\n" for blob in blobs.values())) or b""
    )
    for path in blobs:
        size = batch.readline().rpartition(b" ")[2].strip()
        if not size.isdigit():
            raise TransformError(f"git cannot read {path} as it was.", ErrorKind.RUNTIME)
        texts[Path(path)] = batch.read(int(size) + 1)[:-1].decode(errors="replace")
    return texts


def _main_branch(root: Path) -> tuple[str | None, list[str]]:
    """Its name, and its local and remote refs: either may be the one that is ahead."""
    listing = _git(root, "for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes/origin")
    refs = dict(line.split(" ") for line in (listing or "").splitlines())
    default = refs.get("refs/remotes/origin/HEAD", "").removeprefix("refs/remotes/origin/")
    for name in (default, *_USUAL_MAINS):
        if tips := [ref for ref in (f"refs/heads/{name}", f"refs/remotes/origin/{name}") if ref in refs]:
            return name, tips
    return None, []


def _marks(root: Path, commit: str) -> dict[str, str]:
    return {path: mark if mark in "AD" else "M" for path, (*_, mark) in _differences(root, commit).items()}


def _differences(root: Path, commit: str | None) -> dict[str, list[str]]:
    """By path: the old and the new mode, the old and the new blob, and git's letter for the change."""
    fields = _fields(root, *_DIFF, commit, "--") if commit else []
    return dict(zip(fields[1::2], map(str.split, fields[::2]), strict=True))


def _fields(root: Path, *arguments: str) -> list[str]:
    return (_git(root, *arguments) or "").split("\0")[:-1]


def _git(root: Path, *arguments: str) -> str | None:
    output = _run(root, arguments)
    return None if output is None else output.decode(errors="replace")


def _run(root: Path, arguments: tuple[str, ...], given: str = "") -> bytes | None:
    try:
        done = subprocess.run(
            ["git", *arguments],
            cwd=root,
            env=os.environ | {"GIT_OPTIONAL_LOCKS": "0"},  # never get in the way of the user's own git
            input=given.encode(),
            capture_output=True,
        )
    except OSError:
        return None
    return None if done.returncode else done.stdout
