"""The project's settings as packages reach them, through `ref.config` and `adapter.config`."""

from types import SimpleNamespace
from typing import Any

from tui_transform.engine.builtins.context.invocation import invocation_arguments
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.project.package import SOURCE_PATHS, Package


class _Vars:
    def __init__(self, values: dict[str, Any]) -> None:
        self.vars = values

    def to_dict(self) -> dict[str, Any]:
        return self.vars


def project_view(runtime: Runtime) -> Any:
    def view() -> SimpleNamespace:
        project = runtime.project
        return SimpleNamespace(
            **vars(_package_view(project.package)),
            dependencies={name: _package_view(package) for name, package in project.packages.items()},
            args=SimpleNamespace(**invocation_arguments(runtime)),
            credentials={} if project.options.confinement else runtime.adapter.target_fields(),
            cli_vars=project.options.vars,
            quoting=runtime.adapter.quoting,
            profile_name=project.profile.name,
            target_name=project.target_name,
            target_path=str(project.target_path),
            threads=project.threads,
        )

    return runtime.shared("project view", view)


def _package_view(package: Package) -> SimpleNamespace:
    return SimpleNamespace(
        **{key.replace("-", "_"): package.paths(key) for key in SOURCE_PATHS},
        project_name=package.name,
        project_root=str(package.root),
        version=package.settings.get("version"),
        vars=_Vars(package.settings.get("vars") or {}),
    )
