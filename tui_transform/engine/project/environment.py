"""Environment variables as templates see them."""

import os
from collections.abc import Mapping
from io import StringIO
from pathlib import Path
from typing import Any

from tui_transform.engine.core.errors import ErrorKind, Location, TransformError
from tui_transform.engine.core.files.text import read_source
from tui_transform.engine.core.request import Confinement
from tui_transform.engine.project.secrets import Secrets, secret_vars, unmistakable_secrets
from tui_transform.engine.templating.scope import MISSING

SECRET_PREFIX = "DBT_ENV_SECRET"
# Stands among the variables for the command, so that a parse that read it is never reused.
COMMAND = "=command"


def dotenv(folder: Path) -> dict[str, str]:
    file = folder / ".env"
    if not file.is_file():
        return {}
    from dotenv import dotenv_values

    text = read_source(file, ".env")
    if "\0" in text:
        raise TransformError(
            "No variable can hold a NUL character.", ErrorKind.PARSING, location=Location(".env")
        )
    return {name: value for name, value in dotenv_values(stream=StringIO(text)).items() if value is not None}


class Environment:
    """The process's variables over those of the project's `.env`. Remembers which were asked for."""

    def __init__(
        self,
        root: Path,
        environ: Mapping[str, str] | None,
        secrets: Secrets,
        confinement: Confinement | None = None,
    ) -> None:
        self._confinement = confinement
        self.values = dotenv(root) | dict(os.environ if environ is None else environ)
        self.values[COMMAND] = os.urandom(8).hex()
        self.read: set[str] = set()
        self._secrets = secrets
        self._examined: set[str] = set()
        secrets.add(value for name, value in self.values.items() if name.startswith(SECRET_PREFIX))
        secrets.add(unmistakable_secrets(self.values))  # a Python model reads them without `env_var`

    def env_var(self, var: str, default: Any = MISSING) -> Any:
        if var.startswith(SECRET_PREFIX):
            message = f"'{var}' is a secret, so only profiles.yml and packages.yml may read it."
            raise TransformError(message, ErrorKind.PARSING)
        self.read.add(var)
        value = self.secret_env_var(var, default)
        if not (self._confinement and var in self.values):
            return value
        if var not in self._confinement.variables:
            raise TransformError(
                f"The project did not read '{var}' when the agent's server started, so it is hidden.",
                ErrorKind.PARSING,
                hint="If it should be read, start the server again.",
            )
        return self._secrets.mask(value)  # before a template can spell it differently

    def secret_env_var(self, var: str, default: Any = MISSING) -> Any:
        value = self.get(var)
        if value is None and default is MISSING:
            raise TransformError(f"The environment variable '{var}' is not set.", ErrorKind.PARSING)
        return default if value is None else value

    def get(self, name: str) -> str | None:
        """A variable that the project uses. If it is a secret, it is masked from now on."""
        if name not in self._examined:
            self._secrets.add(secret_vars({name: self.values.get(name)}))
            self._examined.add(name)
        return self.values.get(name)
