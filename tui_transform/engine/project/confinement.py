"""What an agent may see of the environment: the variables that the project already names."""

import re
from collections.abc import Iterator
from contextlib import suppress

from tui_transform.engine.core.errors import ErrorKind, TransformError
from tui_transform.engine.project.discovery import discover
from tui_transform.engine.project.package import PROJECT_FILE
from tui_transform.engine.project.project import Project
from tui_transform.engine.project.secrets import secret_vars

_ENV_VAR = re.compile(r"""env_var\s*\(\s*\\?['"]+(\w+)""")


def named_variables(project: Project) -> set[str]:
    if any(secret_vars(project.options.vars)):
        hint = "Let the profile read it with env_var."
        raise TransformError("An agent could read the secret in --vars.", ErrorKind.RUNTIME, hint=hint)
    found: set[str] = set()
    for name in _templates(project):
        with suppress(TransformError):
            found.update(_ENV_VAR.findall(project.files.read(name)))
    return found


def _templates(project: Project) -> Iterator[str]:
    yield from ("vars.yml", "selectors.yml")
    for package in project.packages.values():
        yield package.folder + PROJECT_FILE
        yield from (file.shown for file in discover(project.files, package, True) if file.kind != "seed")
