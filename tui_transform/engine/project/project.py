"""A project's settings: its dbt_project.yml, profile, vars and installed packages."""

import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from stat import S_ISDIR
from typing import Any

from tui_transform.engine.adapters.adapter import Adapter
from tui_transform.engine.adapters.registry import USE_PLUGIN, USE_PLUGIN_VARIABLE, make_adapter
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.errors import ErrorKind, Location, TransformError
from tui_transform.engine.core.files.bounds import Bounds
from tui_transform.engine.core.files.project_files import ProjectFiles, Unsaved
from tui_transform.engine.core.files.yaml_files import line_of, with_keys_renamed
from tui_transform.engine.core.plain import listed
from tui_transform.engine.core.request import ProjectOptions, RunRequest
from tui_transform.engine.core.secret_names import is_address
from tui_transform.engine.project.command import CommandContext
from tui_transform.engine.project.environment import COMMAND, Environment
from tui_transform.engine.project.package import PROJECT_FILE, Package, check_required_version, render_package
from tui_transform.engine.project.profiles import find_profiles_file, read_profile
from tui_transform.engine.project.secrets import Secrets, credentials, passed_into_secrets, secret_vars
from tui_transform.engine.project.settings import (
    ProjectScope,
    SettingsScope,
    Var,
    read_settings,
    render_settings,
)
from tui_transform.engine.templating.file_guard import guard_files

_DESTINATION = ("name", "profile_name", "type", "account", "host", "port", "path", "database", "schema")
_NO_COMMAND = RunRequest(command=Command.PARSE)


def find_project_root(project_dir: str | None) -> Path:
    start = Path(project_dir or ".").expanduser().resolve()
    for folder in [start] if project_dir else [start, *start.parents]:
        if (folder / PROJECT_FILE).is_file():
            return folder
    raise TransformError(
        f"No {PROJECT_FILE} was found in {start}{'' if project_dir else ' or above it'}.",
        ErrorKind.RUNTIME,
        hint="Go to a dbt project, name one with --project-dir, or start one with `tui-transform init NAME`.",
    )


class ProjectFolder:
    """What can be read without a profile, which is all that `deps` and `clean` need."""

    def __init__(
        self,
        options: ProjectOptions,
        secrets: Secrets | None = None,
        environ: Mapping[str, str] | None = None,
        request: RunRequest = _NO_COMMAND,
        unsaved: Unsaved | None = None,
    ) -> None:
        """`secrets` is filled as they are found, so that an error here can be masked too."""
        self.options = options
        self.command = CommandContext(request)
        self.secrets = Secrets() if secrets is None else secrets
        self.secrets.add(secret_vars(options.vars))
        self.root = find_project_root(options.project_dir)
        self.files = ProjectFiles(self.root, unsaved)
        self.environment = Environment(self.root, environ, self.secrets, options.confinement)
        self.unrendered = read_settings(self.files, PROJECT_FILE)
        self.file_vars: dict[str, Any] = self.optional_file("vars.yml").get("vars") or {}
        if not isinstance(self.file_vars, dict):
            raise TransformError(
                "`vars` must be a mapping.", ErrorKind.RUNTIME, location=Location("vars.yml", 1)
            )
        if self.file_vars and self.unrendered.get("vars"):
            message = f"Vars are set both here and in {PROJECT_FILE}. Keep them in one of the two."
            raise TransformError(message, ErrorKind.RUNTIME, location=Location("vars.yml", 1))

    def optional_file(self, name: str) -> dict[str, Any]:
        return read_settings(self.files, name) if self.files.exists(name) else {}

    def scope(self, *, with_secrets: bool = False, **bindings: Any) -> SettingsScope:
        env_var = self.environment.secret_env_var if with_secrets else self.environment.env_var
        variables = Var(self.file_vars | self.options.vars)
        return ProjectScope(self.read_command, var=variables, env_var=env_var).bind(**bindings)

    @property
    def depends_on_command(self) -> bool:
        return COMMAND in self.environment.read

    def read_command(self) -> CommandContext:
        """Whatever is parsed with it is good for this command only."""
        self.environment.read.add(COMMAND)
        return self.command

    def setting(self, key: str, default: Any = None) -> Any:
        return render_settings(self.unrendered.get(key, default), self.scope(), Location(PROJECT_FILE))

    @cached_property
    def target_path(self) -> Path:
        return self.root / str(self.options.target_path or self.setting("target-path") or "target")

    @cached_property
    def log_path(self) -> Path:
        return self.root / str(self.options.log_path or self.setting("log-path") or "logs")

    @cached_property
    def packages_path(self) -> Path:
        return self.root / str(self.setting("packages-install-path") or "dbt_packages")


class Project(ProjectFolder):
    def __init__(
        self,
        options: ProjectOptions,
        secrets: Secrets | None = None,
        environ: Mapping[str, str] | None = None,
        request: RunRequest = _NO_COMMAND,
        unsaved: Unsaved | None = None,
    ) -> None:
        super().__init__(options, secrets, environ, request, unsaved)
        profile_name = options.profile or self.setting("profile")
        if not profile_name:
            message = "The project names no `profile`."
            raise TransformError(message, ErrorKind.RUNTIME, location=Location(PROJECT_FILE, 1))
        folder = options.profiles_dir or self.environment.values.get("DBT_PROFILES_DIR")
        file = find_profiles_file(self.root, folder)
        self.profile = read_profile(
            self.root, file, str(profile_name), options, self.scope(with_secrets=True)
        )
        self.output = self.profile.output
        self.threads = self.profile.threads
        self.target_name = self.profile.target_name
        self.adapter_type = str(self.output["type"])
        self.secrets.add(credentials(self.output))
        if self.environment.values.get(USE_PLUGIN_VARIABLE):
            self.output[USE_PLUGIN] = self.environment.values[USE_PLUGIN_VARIABLE]
        self.warehouse = self._checked_adapter()  # for facts about it; this one never connects
        self.files.bounds = self.warehouse.bounds
        self.syntax = self.warehouse.syntax
        self.target = self._target(self.warehouse)
        self.package = self._package(self.root, "", self.unrendered)
        self.name = self.package.name
        self.settings = self.package.settings
        self.flags: dict[str, Any] = self.settings.get("flags") or self.profile.flags
        quoting = self.settings.get("quoting") or {}
        self.quoting: dict[str, Any] = with_keys_renamed(quoting, self.warehouse.key_aliases)
        self.packages = self._installed_packages()
        self._vars = {name: self._merge_vars(package) for name, package in self.packages.items()}
        self._find_secrets()

    def _find_secrets(self) -> None:
        given = self.environment.values | self.options.vars
        for variables in self._vars.values():
            self.secrets.add(str(given[name]) for name in passed_into_secrets(variables) if name in given)
        places = () if self.profile.secret_location else (self.target["database"], self.target["schema"])
        names = [*self.packages, self.profile.name, self.target_name, self.adapter_type, *places]
        self.secrets.leave_public(map(str, names))

    @property
    def destination(self) -> dict[str, Any]:
        """The fields of `target` that say where a run writes."""
        return {field: self.target.get(field) for field in _DESTINATION}

    def new_adapter(self, quoting: dict[str, Any] | None = None) -> Adapter:
        adapter = make_adapter(self.output, self.quoting if quoting is None else quoting, self.root)
        if confinement := self.options.confinement:
            guard_files()
            adapter.bounds = Bounds(self.root, self.profile.file, adapter.is_database_file)
            adapter.is_trusted = confinement.trusts_warehouse
        return adapter

    def vars_for(self, package: str) -> dict[str, Any]:
        return self._vars[package]

    def scope_for(self, package: str) -> SettingsScope:
        """What the Jinja in a package's property files sees."""
        return self.scope(var=Var(self.vars_for(package)), target=self.target, project_name=self.name)

    @cached_property
    def selectors(self) -> list[dict[str, Any]]:
        file = self.optional_file("selectors.yml")
        scope = self.scope(target=self.target)
        entries = listed(render_settings(file.get("selectors"), scope, Location("selectors.yml")))
        for entry in entries:
            if not isinstance(entry, dict) or not isinstance(entry.get("name"), str):
                place = Location("selectors.yml", line_of(entry) or line_of(file, "selectors"))
                raise TransformError("Each selector needs a `name`.", ErrorKind.RUNTIME, location=place)
        return entries

    @cached_property
    def catalogs(self) -> list[dict[str, Any]]:
        entries = self.optional_file("catalogs.yml").get("catalogs")
        return listed(render_settings(entries, self.scope(with_secrets=True), Location("catalogs.yml")))

    @cached_property
    def search_orders(self) -> dict[str, list[str]]:
        entries = self.settings.get("dispatch") or []
        return {entry["macro_namespace"]: listed(entry["search_order"]) for entry in entries}

    def _checked_adapter(self) -> Adapter:
        try:
            return self.new_adapter({})
        except TransformError as error:
            error.location = self.profile.place_of(error.message)
            raise

    def _target(self, adapter: Adapter) -> dict[str, Any]:
        names = {"name": self.target_name, "target_name": self.target_name, "profile_name": self.profile.name}
        fields = adapter.target_fields()
        if self.options.confinement:  # before a template can spell a secret differently
            fields = {key: value for key, value in fields.items() if not self._embeds_secret(value)}
        return fields | names | {"type": self.adapter_type, "threads": self.threads}

    def _embeds_secret(self, value: object) -> bool:
        is_word = isinstance(value, str) and not is_address(value)
        return not is_word and self.secrets.appear_in(str(value).encode())

    def _package(self, root: Path, folder: str, unrendered: dict[str, Any]) -> Package:
        scope = self.scope(target=self.target)
        if folder:  # as in dbt, `var` in an installed package's own settings always gives its default
            scope = scope.bind(var=Var({}))
        package = render_package(root, folder, unrendered, scope)
        flags = (self.package if folder else package).settings.get("flags") or self.profile.flags
        if self.options.version_check and flags.get("version_check", True):
            check_required_version(package)
        return package

    def _installed_packages(self) -> dict[str, Package]:
        packages = {self.name: self.package}
        for root in self._package_roots():
            folder = os.path.relpath(root, self.root) + "/"
            if not self.files.exists(folder + PROJECT_FILE):
                continue
            package = self._package(root, folder, read_settings(self.files, folder + PROJECT_FILE))
            if packages.setdefault(package.name, package) is not package:
                raise package.error(f"More than one package is named '{package.name}'.", "name")
        for name in ("packages.yml", "dependencies.yml"):
            wanted = len(listed(self.optional_file(name).get("packages")))
            if wanted >= len(packages):
                raise TransformError(
                    f"It lists {wanted} package(s), but {len(packages) - 1} are installed.",
                    location=Location(name, 1),
                    hint="Run `tui-transform deps` to install them.",
                )
        return packages

    def _package_roots(self) -> Iterator[Path]:
        """A package that cannot be read is an error, or its nodes would seem to have been deleted."""
        try:
            for folder in sorted(self.packages_path.iterdir()) if self.packages_path.is_dir() else ():
                if folder.name[0] != "." and S_ISDIR(folder.stat().st_mode) and os.listdir(folder):
                    yield folder
        except OSError as error:
            raise TransformError(
                f"The folder cannot be read: {error.strerror}.",
                location=Location(os.path.relpath(error.filename, self.root)),
                hint="Mend its permissions, or run `tui-transform deps` to install the packages again.",
            ) from None

    def _merge_vars(self, package: Package) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for given in (package.settings.get("vars") or {}, self.file_vars or self.settings.get("vars") or {}):
            scoped = given.get(package.name)
            merged |= given | (scoped if isinstance(scoped, dict) else {})
        return merged | self.options.vars
